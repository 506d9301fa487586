package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hotbay-engine/hotbay/internal/schema"
	"github.com/hotbay-engine/hotbay/plugins"
)

const (
	stateFile = "state.json"
	// StateFormat is the format of stateFile that this release writes.
	StateFormat = 1
	// maxEarlier is how many versions of a module a rollback can reach.
	maxEarlier = 10
	// maxHistory is how many changes of a module are remembered.
	maxHistory = 50
)

// state is the durable record. Its slices and pointers are shared between
// snapshots, so they are replaced and never edited.
type state struct {
	Format  int               `json:"format"`
	Modules map[string]record `json:"modules"`
	// Files holds the content that each file of the folder had when it last took effect.
	Files map[string]seenFile `json:"files"`
	// Refused holds the files of the folder that were refused while no version of their module ran.
	Refused map[string]refusedFile `json:"refused,omitempty"`
	// Schema remembers the schemas that have run.
	Schema schema.Record `json:"schema,omitzero"`
}

type refusedFile struct {
	Module string `json:"module,omitempty"` // "" if it never gave its name
	// Required is set if the game was started with it, and so must not be played without it.
	Required bool `json:"required,omitempty"`
}

type seenFile struct {
	Hash   string `json:"hash"`
	Module string `json:"module"`
}

type record struct {
	Current     *version `json:"current,omitempty"` // nil when unloaded
	Quarantined bool     `json:"quarantined,omitempty"`
	// Manifest is Current's, as ABI records, for a start at which that cannot be opened. It may be missing.
	Manifest []byte `json:"manifest,omitempty"`
	// Rejected holds the versions that were rolled back, which the folder may not bring back.
	Rejected []rejection `json:"rejected,omitempty"`
	// Newest is the last version with the highest schema that ever ran, which saved data may therefore have.
	Newest  *version  `json:"newest,omitempty"`
	Earlier []version `json:"earlier,omitempty"` // oldest first
	History []Change  `json:"history,omitempty"` // oldest first
}

type version struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Runtime string `json:"runtime"`
	Hash    string `json:"hash"`
	Schema  uint32 `json:"schema"`
	DownTo  uint32 `json:"down_to"`
	File    string `json:"file,omitempty"` // in the folder; "" for an upload
}

func versionOf(m *plugins.Module, file string) version {
	return version{m.Manifest.Name, m.Manifest.Version, m.Runtime, m.Hash, m.Manifest.Schema, m.Manifest.DownTo, file}
}

// pushed returns a new slice of the last items, ending with item, and no more than limit.
func pushed[T any](items []T, item T, limit int) []T {
	return slices.Concat(items[max(0, len(items)+1-limit):], []T{item})
}

func readState(dir string) (state, error) {
	empty := state{StateFormat, map[string]record{}, map[string]seenFile{}, map[string]refusedFile{}, schema.Record{}}
	if dir == "" {
		return empty, nil
	}
	path := filepath.Join(dir, stateFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return empty, nil
	} else if err != nil {
		return state{}, fmt.Errorf("reading the record of loaded modules: %w", err)
	}
	s, err := parseState(data)
	if err != nil {
		return state{}, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func parseState(data []byte) (s state, err error) {
	// A field of the wrong type does not stop the decoding, so a newer format is still recognised.
	err = json.Unmarshal(data, &s)
	switch {
	case s.Format > StateFormat:
		return state{}, fmt.Errorf("written in format %d by a newer Hotbay, and this one reads format %d; upgrade the server", s.Format, StateFormat)
	case err == nil && (s.Format != StateFormat || s.Modules == nil || s.Files == nil):
		err = errors.New("a part is missing")
	}
	for name, r := range s.Modules {
		if r.Current != nil && (r.Current.Name != name || r.Newest == nil) {
			err = fmt.Errorf("module %q is inconsistent", name)
		}
	}
	if err != nil {
		return state{}, fmt.Errorf("damaged (%w); restore it from a backup, or move its folder away to start from the game's modules folder", err)
	}
	if s.Refused == nil {
		s.Refused = map[string]refusedFile{}
	}
	return s, nil
}

func writeState(dir string, s state) error {
	if dir == "" {
		return nil
	}
	err := writeDurably(filepath.Join(dir, stateFile), func(w io.Writer) error { return json.NewEncoder(w).Encode(s) })
	if err != nil {
		return fmt.Errorf("recording the loaded modules: %w", err)
	}
	return nil
}

// writeDurably replaces a file whole or not at all. One goroutine writes a path at a time.
func writeDurably(path string, write func(io.Writer) error) error {
	f, err := os.OpenFile(path+".tmp", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(write(f), f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
		return err
	}
	// The rename has taken effect, so an error now must not be reported as a change
	// that did not happen; and Windows cannot sync a folder at all.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
	return nil
}
