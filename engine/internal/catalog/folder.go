package catalog

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hotbay-engine/hotbay/internal/folder"
	"github.com/hotbay-engine/hotbay/plugins"
)

// maxFileBytes is the most that is read for one module of the folder, code and data together.
const maxFileBytes = folder.MaxBytes

// A moduleFile is a built module in the folder, with its data files.
type moduleFile struct {
	path string
	data []folder.File
	// stamp changes with the name, size or time of any of the files.
	stamp string
	err   error
	// unfinished marks a file that is to be left as it is for now.
	unfinished bool
}

func listFolder(dir string) (map[string]moduleFile, error) {
	files := map[string]moduleFile{}
	if dir == "" {
		return files, nil
	}
	paths, err := folder.Modules(dir)
	for _, path := range paths {
		f := moduleFile{path: path}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			f.survey(info)
			files[filepath.Base(path)] = f
		}
	}
	return files, err
}

func (f *moduleFile) survey(code fs.FileInfo) {
	stamp := sha256.New()
	add := func(name string, info fs.FileInfo) {
		fmt.Fprintln(stamp, name, info.Size(), info.Mode(), info.ModTime().UnixNano())
	}
	add("", code)
	var dataDir string
	dataDir, f.err = folder.DataDir(f.path)
	if f.err == nil {
		f.data, f.err = folder.List(dataDir)
	}
	for _, file := range f.data {
		add(file.Path, file.Info)
	}
	f.stamp = fmt.Sprintf("%x %v", stamp.Sum(nil), f.err)
}

// changed reports whether the files differ from their stamp by now.
func (f moduleFile) changed() bool {
	again := moduleFile{path: f.path}
	if info, err := os.Stat(f.path); err == nil {
		again.survey(info)
	}
	return again.stamp != f.stamp
}

func (f moduleFile) beingWritten() bool {
	return hasWriter(f.path) || slices.ContainsFunc(f.data, func(file folder.File) bool { return hasWriter(file.Source) })
}

func (f moduleFile) read() (src plugins.Source, err error) {
	if f.err != nil {
		return src, f.err
	}
	left := int64(maxFileBytes)
	read := func(path string) ([]byte, error) {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		data, err := io.ReadAll(io.LimitReader(file, left+1))
		if left -= int64(len(data)); left < 0 {
			return nil, fmt.Errorf("with its data files it is over %d MiB; make it smaller", maxFileBytes>>20)
		}
		return data, err
	}
	if src.Code, err = read(f.path); err != nil {
		return src, err
	}
	// The name is a promise: what is called .wasm never runs outside the sandbox.
	if _, isWASM := folder.CutSuffix(f.path, ".wasm"); isWASM && src.Runtime() == plugins.Process {
		return src, errors.New("this is a native program, not WASM; call it NAME.plugin if it is to run as a process")
	}
	src.Files = make(map[string][]byte, len(f.data))
	for _, file := range f.data {
		if src.Files[file.Path], err = read(file.Source); err != nil {
			return src, err
		}
	}
	return src, nil
}
