// Package bench holds Hotbay's benchmarks. Each runs beside its baseline in the
// same run, sends only to loopback, and stops by itself.
package bench

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Options say how to run a benchmark.
type Options struct {
	// Short runs a small version, which checks the promises and says little of speed.
	Short bool
	// Cache, unless empty, is a folder that keeps compiled modules from run to run.
	Cache string
	// Progress takes lines for people. It may be nil.
	Progress io.Writer
}

// Result is a benchmark's figures by key.
type Result map[string]any

// A Benchmark is a name and what it measures.
type Benchmark struct {
	Name, About string
	run         func(ctx context.Context, e *env) (Result, error)
}

// benchmarks is filled at start by the file of each.
var benchmarks = map[string]Benchmark{}

func register(name, about string, run func(context.Context, *env) (Result, error)) {
	benchmarks[name] = Benchmark{name, about, run}
}

// List returns the benchmarks in the order of their names.
func List() []Benchmark {
	return slices.SortedFunc(maps.Values(benchmarks), func(a, b Benchmark) int { return strings.Compare(a.Name, b.Name) })
}

// Run runs one benchmark from inside a Hotbay checkout. A missed speed target is
// no error. A broken promise about messages or data is, and comes with the figures.
func Run(ctx context.Context, name string, o Options) (Result, error) {
	b, ok := benchmarks[name]
	if !ok {
		return nil, fmt.Errorf("no benchmark is named %q; there are %s", name, strings.Join(slices.Sorted(maps.Keys(benchmarks)), ", "))
	}
	return inCheckout(ctx, o, b.run)
}

func inCheckout(ctx context.Context, o Options, run func(context.Context, *env) (Result, error)) (Result, error) {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/hotbay-engine/hotbay").Output()
	if err != nil {
		return nil, fmt.Errorf("benchmarks build what they measure, so run them in a Hotbay checkout, with Go on the PATH: %w", err)
	}
	dir, err := os.MkdirTemp("", "hotbay-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	return run(ctx, &env{o, strings.TrimSpace(string(root)), dir})
}

// env is what a running benchmark has to work with.
type env struct {
	Options
	root string // the checkout
	dir  string // an empty folder, removed afterwards
}

// cache is the folder for compiled modules. Short runs share the tests' own, and leave them less to compile.
func (e *env) cache() string {
	if e.Cache != "" {
		return e.Cache
	}
	if dir, err := os.UserCacheDir(); err == nil && e.Short {
		return filepath.Join(dir, "hotbay", "test")
	}
	return filepath.Join(e.dir, "cache")
}

func (e *env) progress(format string, args ...any) {
	if e.Progress != nil {
		fmt.Fprintf(e.Progress, format+"\n", args...)
	}
}

// shared is the path of outside test data, which may be absent.
func (e *env) shared(path string) string { return filepath.Join(e.root, "..", "shared", "data", path) }

// percentile is the value that the share p of the samples do not exceed. It sorts them.
func percentile[T ~int | ~int64 | ~float64](samples []T, p float64) T {
	if len(samples) == 0 {
		return 0
	}
	slices.Sort(samples)
	return samples[min(int(p*float64(len(samples))), len(samples)-1)]
}

func milliseconds[T ~int64](ns T) float64 { return float64(ns) / 1e6 }
