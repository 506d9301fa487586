package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type file struct {
	data       []byte
	executable bool
}

// A tree holds files by their paths, with slashes.
type tree map[string]file

// add reads a file, or all in a folder, into the tree at name.
func (t tree) add(name, source string) error {
	return filepath.WalkDir(source, func(at string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		data, err := os.ReadFile(at)
		t[path.Join(name, filepath.ToSlash(strings.TrimPrefix(at, source)))] = file{data: data}
		return err
	})
}

// walk visits the files in order as if they were in the folder top, each after its folders, whose names end in a slash.
func (t tree) walk(top string, visit func(name string, mode fs.FileMode, data []byte) error) error {
	all := tree{}
	for name, f := range t {
		name = path.Join(top, name)
		all[name] = f
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			all[dir+"/"] = file{}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		mode := fs.FileMode(0o644)
		if strings.HasSuffix(name, "/") {
			mode = fs.ModeDir | 0o755
		} else if all[name].executable {
			mode = 0o755
		}
		if err := visit(name, mode, all[name].data); err != nil {
			return fmt.Errorf("packing %s: %w", name, err)
		}
	}
	return nil
}

func (t tree) tarGz(top string, when time.Time) ([]byte, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	w := tar.NewWriter(compressed)
	err := t.walk(top, func(name string, mode fs.FileMode, data []byte) error {
		if err := w.WriteHeader(&tar.Header{Name: name, Mode: int64(mode.Perm()), Size: int64(len(data)), ModTime: when}); err != nil {
			return err
		}
		_, err := w.Write(data)
		return err
	})
	err = errors.Join(err, w.Close(), compressed.Close())
	return out.Bytes(), err
}

func (t tree) zip(top string, when time.Time) ([]byte, error) {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	err := t.walk(top, func(name string, mode fs.FileMode, data []byte) error {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: when}
		header.SetMode(mode)
		entry, err := w.CreateHeader(header)
		if err == nil {
			_, err = entry.Write(data)
		}
		return err
	})
	err = errors.Join(err, w.Close())
	return out.Bytes(), err
}

// writeWhole leaves no part of a file under its name.
func writeWhole(name string, data []byte) error {
	part := filepath.Join(filepath.Dir(name), "."+filepath.Base(name))
	defer os.Remove(part)
	if err := os.WriteFile(part, data, 0o644); err != nil {
		return err
	}
	return os.Rename(part, name)
}

// writeChecksums lists every archive in the folder, those of earlier runs too, as sha256sum does.
func writeChecksums(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	var sums []byte
	for _, e := range entries {
		if !strings.HasSuffix(e.Name(), ".tar.gz") && !strings.HasSuffix(e.Name(), ".zip") {
			continue
		}
		data, err := os.ReadFile(filepath.Join(folder, e.Name()))
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), e.Name())
	}
	return writeWhole(filepath.Join(folder, "SHA256SUMS"), sums)
}
