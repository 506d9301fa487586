package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/internal/schema"
	"github.com/hotbay-engine/hotbay/plugins"
)

const (
	// StateFormat is the format of the record that this release writes.
	StateFormat = 2
	// maxEarlier is how many versions of a module a rollback can reach.
	maxEarlier = 10
	// maxHistory is how many changes of a module are remembered.
	maxHistory = 50
	// maxKeys is how many changed keys of the settings a line of the history lists.
	maxKeys = 100
)

// state is the durable record. Its slices and pointers are shared between
// snapshots, so they are replaced and never edited.
type state struct {
	Format int `json:"format"`
	// Revision counts the times that it was written, and Generation those of them that were swaps.
	Revision   uint64            `json:"revision"`
	Generation uint64            `json:"generation"`
	Modules    map[string]record `json:"modules"`
	// Documents holds the settings and the maps, and Saved the hash that each had in the folder when that last took effect.
	Documents map[string]record `json:"documents"`
	Saved     map[string]string `json:"saved"`
	// Files holds the content that each file of the folder had when it last took effect.
	Files map[string]seenFile `json:"files"`
	// Folders holds what each node's own folder had, the last to change last.
	Folders []nodeFolder `json:"folders,omitempty"`
	// Refused holds the files of the folder that were refused while no version of their module ran.
	Refused map[string]refusedFile `json:"refused,omitempty"`
	// Bases holds, by the name of a file on the shelf, that of the file without which it cannot be read.
	Bases map[string]string `json:"bases,omitempty"`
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
	Canary  *trial    `json:"canary,omitempty"`
}

type version struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Runtime string `json:"runtime"`
	Hash    string `json:"hash"`
	Schema  uint32 `json:"schema"`
	DownTo  uint32 `json:"down_to"`
	File    string `json:"file,omitempty"` // in the folder; "" for an upload
	// Code is the hash of a module's code alone.
	Code string `json:"code,omitempty"`
}

func versionOf(m *plugins.Module, file string) version {
	return version{m.Manifest.Name, m.Manifest.Version, m.Runtime, m.Hash, m.Manifest.Schema, m.Manifest.DownTo, file, m.CodeHash}
}

// pushed returns a new slice of the last items, ending with item, and no more than limit.
func pushed[T any](items []T, item T, limit int) []T {
	return slices.Concat(items[max(0, len(items)+1-limit):], []T{item})
}

func (s state) clone() state {
	s.Modules, s.Documents, s.Saved = cloned(s.Modules), cloned(s.Documents), cloned(s.Saved)
	s.Files, s.Refused = cloned(s.Files), cloned(s.Refused)
	return s
}

// cloned is never nil.
func cloned[V any](m map[string]V) map[string]V {
	c := make(map[string]V, len(m))
	maps.Copy(c, m)
	return c
}

// records is where the record of a name belongs.
func (s state) records(name string) map[string]record {
	if design.IsDocument(name) {
		return s.Documents
	}
	return s.Modules
}

// versions lists all that a record needs stored.
func (r record) versions() []version {
	all := slices.Clone(r.Earlier)
	for _, v := range []*version{r.Current, r.Newest} {
		if v != nil {
			all = append(all, *v)
		}
	}
	if r.Canary != nil {
		all = append(all, r.Canary.Version)
	}
	return all
}

func parseState(data []byte) (s state, err error) {
	// A field of the wrong type does not stop the decoding, so a newer format is still recognised.
	err = json.Unmarshal(data, &s)
	switch {
	case s.Format > StateFormat:
		return state{}, fmt.Errorf("written in format %d by a newer Hotbay, and this one reads format %d; upgrade the server", s.Format, StateFormat)
	case err == nil && (s.Format < 1 || s.Modules == nil || s.Files == nil):
		err = errors.New("a part is missing")
	}
	for name, r := range s.Modules {
		if r.Current != nil && (r.Current.Name != name || r.Newest == nil) {
			err = fmt.Errorf("module %q is inconsistent", name)
		}
	}
	if err != nil {
		return state{}, fmt.Errorf("damaged (%w); restore it from a backup", err)
	}
	return s.clone(), nil
}
