package catalog

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/plugins"
)

// A versionStore keeps sources by their hash: each as a tar file of "code" and "data/...",
// or in memory where there is no folder.
type versionStore struct {
	dir    string
	memory map[string]plugins.Source
	// sound holds the files that this run has written or verified.
	sound map[string]bool
}

func openVersionStore(dir string) (*versionStore, error) {
	if dir == "" {
		return &versionStore{memory: map[string]plugins.Source{}}, nil
	}
	v := &versionStore{dir: filepath.Join(dir, "versions"), sound: map[string]bool{}}
	if err := os.MkdirAll(v.dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the folder for module versions: %w", err)
	}
	return v, nil
}

func (v *versionStore) path(hash string) string {
	return filepath.Join(v.dir, filepath.Base(hash)+".tar")
}

func (v *versionStore) put(hash string, src plugins.Source) error {
	if v.dir == "" {
		v.memory[hash] = src
		return nil
	}
	if _, err := os.Stat(v.path(hash)); err == nil && v.sound[hash] {
		return nil
	}
	if err := writeDurably(v.path(hash), func(w io.Writer) error { return pack(w, src) }); err != nil {
		return fmt.Errorf("storing the module: %w", err)
	}
	v.sound[hash] = true
	return nil
}

func (v *versionStore) get(hash string) (plugins.Source, error) {
	if v.dir == "" {
		return v.memory[hash], nil
	}
	f, err := os.Open(v.path(hash))
	if err != nil {
		return plugins.Source{}, fmt.Errorf("its stored copy is lost (%w); load it again", err)
	}
	defer f.Close()
	src, err := unpack(f)
	if v.sound[hash] = err == nil && src.Hash() == hash; !v.sound[hash] {
		return plugins.Source{}, fmt.Errorf("its stored copy %s is damaged; load it again", f.Name())
	}
	return src, nil
}

// keep removes every other version, and what a crash left half written.
func (v *versionStore) keep(hashes map[string]bool) error {
	if v.dir == "" {
		maps.DeleteFunc(v.memory, func(hash string, _ plugins.Source) bool { return !hashes[hash] })
		return nil
	}
	maps.DeleteFunc(v.sound, func(hash string, _ bool) bool { return !hashes[hash] })
	files, err := os.ReadDir(v.dir)
	for _, f := range files {
		hash, isVersion := strings.CutSuffix(f.Name(), ".tar")
		if isVersion && !hashes[hash] || strings.HasSuffix(f.Name(), ".tar.tmp") {
			err = errors.Join(err, os.Remove(filepath.Join(v.dir, f.Name())))
		}
	}
	return err
}

func pack(w io.Writer, src plugins.Source) error {
	archive := tar.NewWriter(w)
	add := func(name string, data []byte) error {
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(data))}); err != nil {
			return err
		}
		_, err := archive.Write(data)
		return err
	}
	if err := add("code", src.Code); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(src.Files)) {
		if err := add("data/"+name, src.Files[name]); err != nil {
			return err
		}
	}
	return archive.Close()
}

func unpack(r io.Reader) (plugins.Source, error) {
	src := plugins.Source{Files: map[string][]byte{}}
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return src, nil
		} else if err != nil {
			return src, err
		}
		data, err := io.ReadAll(io.LimitReader(archive, maxFileBytes))
		if err != nil {
			return src, err
		}
		if name, isData := strings.CutPrefix(header.Name, "data/"); isData {
			src.Files[name] = data
		} else {
			src.Code = data
		}
	}
}
