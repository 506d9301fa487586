// Package build compiles a game's modules into its modules folder, once or on
// every save, and keeps a built module's data files beside it.
package build

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	gobuild "go/build"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/plugins"
)

// ledgerFile, in the modules folder, says what was built from what.
const ledgerFile = ".built.json"

// What can become of a module.
const (
	Built     = "built"
	Unchanged = "unchanged"
	Failed    = "failed"
	Removed   = "removed" // its source is gone
)

// A Result is what became of one module.
type Result struct {
	Name    string  `json:"name"`
	File    string  `json:"file"`
	Runtime string  `json:"runtime"`
	State   string  `json:"state"`
	Seconds float64 `json:"seconds"`
	Error   string  `json:"error,omitempty"`
}

// A unit is one module's source folder.
type unit struct {
	name, dir string
	process   bool
	// inputs is a digest of all that the build reads, or "" if that is not known.
	inputs string
}

func (u unit) file() string {
	switch {
	case !u.process:
		return u.name + ".wasm"
	case gobuild.Default.GOOS == "windows":
		return u.name + ".plugin.exe"
	}
	return u.name + ".plugin"
}

func runtimeOf(file string) string {
	if strings.HasSuffix(file, ".wasm") {
		return "wasm"
	}
	return "process"
}

// An entry of the ledger describes a built file.
type entry struct {
	Name   string `json:"name"`
	Inputs string `json:"inputs"`
	Stamp  string `json:"stamp"`
}

func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// Game builds those modules of a game whose source has changed. The files appear
// together at the end, so that a running server swaps them as one. A module that
// does not compile is a failed Result, and keeps its last file. Begin, if not nil,
// is told which modules are about to be compiled. Processes are built for the
// platform that GOOS and GOARCH name in the environment, or else for this one.
func Game(ctx context.Context, game string, begin func(names []string)) ([]Result, error) {
	folder := filepath.Join(game, "modules")
	units, err := findUnits(folder)
	if err != nil {
		return nil, err
	}
	if err := digest(ctx, folder, units); err != nil {
		return nil, err
	}
	ledger := map[string]entry{}
	if data, err := os.ReadFile(filepath.Join(folder, ledgerFile)); err == nil {
		var read map[string]entry
		_ = json.Unmarshal(data, &read) // a damaged ledger only costs a rebuild
		maps.Copy(ledger, read)
	}
	stage, err := os.MkdirTemp(folder, ".build-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(stage)

	results := make([]Result, len(units))
	var stale []int
	var names []string
	for i, u := range units {
		results[i] = Result{Name: u.name, File: filepath.Join(folder, u.file()), Runtime: runtimeOf(u.file()), State: Unchanged}
		if u.inputs == "" || ledger[u.file()] != (entry{u.name, u.inputs, stampOf(results[i].File)}) {
			stale, names = append(stale, i), append(names, u.name)
		}
	}
	if begin != nil && len(stale) > 0 {
		begin(names)
	}
	compile(ctx, units, stale, stage, results)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(stale) > 0 {
		// What was saved during the build may or may not be in it, so it must not count as built.
		after := slices.Clone(units)
		_ = digest(ctx, folder, after)
		for i := range units {
			if after[i].inputs != units[i].inputs {
				units[i].inputs = ""
			}
		}
	}
	for i, u := range units {
		if results[i].State != Built {
			continue
		}
		if err := os.Rename(filepath.Join(stage, u.file()), results[i].File); err != nil {
			results[i].State, results[i].Error = Failed, err.Error()
			continue
		}
		ledger[u.file()] = entry{u.name, u.inputs, stampOf(results[i].File)}
	}
	results = append(results, sweep(folder, ledger, results)...)
	data, _ := json.Marshal(ledger)
	return results, os.WriteFile(filepath.Join(folder, ledgerFile), data, 0o644)
}

// compile builds the first module of each runtime before the others, which
// would all compile the same standard library into an empty cache.
func compile(ctx context.Context, units []unit, stale []int, stage string, results []Result) {
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	one := func(i int) {
		slots <- struct{}{}
		defer func() { <-slots }()
		start := time.Now()
		results[i].State = Built
		if err := plugins.Build(ctx, units[i].dir, filepath.Join(stage, units[i].file()), units[i].process); err != nil {
			results[i].State, results[i].Error = Failed, err.Error()
		}
		results[i].Seconds = time.Since(start).Round(time.Millisecond).Seconds()
	}
	var builds sync.WaitGroup
	for _, process := range []bool{false, true} {
		alike := slices.DeleteFunc(slices.Clone(stale), func(i int) bool { return units[i].process != process })
		if len(alike) > 0 {
			builds.Go(func() {
				one(alike[0])
				for _, i := range alike[1:] {
					builds.Go(func() { one(i) })
				}
			})
		}
	}
	builds.Wait()
}

// sweep removes the files that were built here from a source that is gone, or that now builds for the other runtime.
func sweep(folder string, ledger map[string]entry, results []Result) (removed []Result) {
	for _, file := range slices.Sorted(maps.Keys(ledger)) {
		e, path := ledger[file], filepath.Join(folder, filepath.Base(file))
		if slices.ContainsFunc(results, func(r Result) bool { return r.File == path || r.Name == e.Name && r.State == Failed }) {
			continue
		}
		delete(ledger, file)
		if stampOf(path) == e.Stamp && os.Remove(path) == nil {
			removed = append(removed, Result{Name: e.Name, File: path, Runtime: runtimeOf(file), State: Removed})
		}
	}
	return removed
}

func findUnits(folder string) (units []unit, err error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a game: it has no modules folder; make a game with `hotbay new`, or build one module with -o FILE", filepath.Dir(folder))
	} else if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), ".") || strings.HasPrefix(e.Name(), "_") || e.Name() == "testdata" {
			continue
		}
		dir := filepath.Join(folder, e.Name())
		if isModule, process := plugins.Classify(dir); isModule {
			units = append(units, unit{name: e.Name(), dir: dir, process: process})
		}
	}
	return units, nil
}
