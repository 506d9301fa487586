package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hotbay-engine/hotbay/internal/folder"
	"github.com/hotbay-engine/hotbay/plugins"
)

// copyMark is in a data folder that Module made, and so may replace.
const copyMark = ".copied-by-hotbay"

// ReadData reads a module's data files. A folder that does not exist has none.
func ReadData(dir string) (map[string][]byte, error) {
	_, noData := os.Stat(dir)
	_, noGame := os.Stat(filepath.Join(dir, "..", "hotbay.toml"))
	if noData == nil && noGame == nil && filepath.Base(dir) == "data" {
		return nil, fmt.Errorf("%s holds a server's data, not a module's data files; give the module another name or place", dir)
	}
	return folder.Read(dir)
}

// Module builds one source folder into a file, and copies its data files to that file's data folder.
// It builds a process if asked to, or if the source is constrained to !wasip1.
func Module(ctx context.Context, src, file string, process bool) (Result, error) {
	start := time.Now()
	isModule, onlyProcess := plugins.Classify(src)
	if !isModule {
		return Result{}, fmt.Errorf("%s is not a module's source folder, with a Go package main; make one with `hotbay module new NAME`", src)
	}
	process = process || onlyProcess
	if stem, wasm := folder.CutSuffix(file, ".wasm"); process && wasm {
		return Result{}, fmt.Errorf("%s builds as a process, which must not be called .wasm; use -o %s.plugin", src, stem)
	}
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return Result{}, fmt.Errorf("%s is not a file; give -o the name of the file to write", file)
	}
	from, err := folder.Find(src, "data")
	if err != nil {
		return Result{}, err
	}
	to, err := folder.DataDir(file)
	if err != nil {
		return Result{}, err
	}
	files, err := ReadData(from)
	if err != nil {
		return Result{}, err
	}
	fromInfo, _ := os.Stat(from)
	toInfo, absent := os.Stat(to)
	_, unmarked := os.Stat(filepath.Join(to, copyMark))
	inPlace, foreign := os.SameFile(fromInfo, toInfo), absent == nil && unmarked != nil
	if len(files) > 0 && foreign && !inPlace {
		return Result{}, fmt.Errorf("the data files of %s belong in %s, which holds others; move that away, or choose another -o", file, to)
	}

	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return Result{}, err
	}
	stage, err := os.MkdirTemp(filepath.Dir(file), ".build-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(stage)
	built := filepath.Join(stage, "module")
	if err := plugins.Build(ctx, src, built, process); err != nil {
		return Result{}, err
	}
	if !inPlace && !foreign {
		if err := replaceData(to, files); err != nil {
			return Result{}, fmt.Errorf("copying the data files: %w", err)
		}
	}
	result := Result{Name: filepath.Base(src), File: file, Runtime: "wasm", State: Built, Seconds: time.Since(start).Round(time.Millisecond).Seconds()}
	if process {
		result.Runtime = "process"
	}
	return result, os.Rename(built, file)
}

func replaceData(dir string, files map[string][]byte) error {
	if _, err := os.Stat(dir); err == nil {
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
	if len(files) == 0 {
		return nil
	}
	write := func(name string, data []byte) error {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		return os.WriteFile(path, data, 0o644)
	}
	err := write(copyMark, nil)
	for name, data := range files {
		err = errors.Join(err, write(name, data))
	}
	return err
}
