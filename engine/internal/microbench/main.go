// Command microbench measures one part of the engine, without sockets or a disk. hotbay-bench builds and runs it,
// giving the name and the .wasm files, and reads its figures as JSON from standard output.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/hotbay-engine/hotbay/plugins"
)

// Result is a benchmark's figures by key.
type Result map[string]any

// A benchmark's error is a promise that was broken, and may come with figures.
var benchmarks = map[string]func(context.Context, *env) (Result, error){
	"cores": runCores, "dispatch": runDispatch, "match": runMatch, "scene": runScene,
}

// env is what a running benchmark has to work with.
type env struct {
	Short   bool
	host    *plugins.Host
	sources []plugins.Source
}

func main() {
	log.SetFlags(0)
	short := flag.Bool("short", false, "run a small version")
	cache := flag.String("cache", "", "the folder for compiled modules")
	flag.Parse()
	result, err := run(flag.Arg(0), flag.Args()[min(1, flag.NArg()):], *cache, *short)
	answer := map[string]any{"result": result}
	if err != nil {
		answer["error"] = err.Error()
	}
	if err := json.NewEncoder(os.Stdout).Encode(answer); err != nil {
		log.Fatal(err)
	}
}

func run(name string, files []string, cache string, short bool) (Result, error) {
	if benchmarks[name] == nil {
		return nil, fmt.Errorf("no benchmark is named %q", name)
	}
	var sources []plugins.Source
	for _, file := range files {
		code, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		sources = append(sources, plugins.Source{Code: code})
	}
	host, err := plugins.NewHost(plugins.HostOptions{Dir: cache})
	if err != nil {
		return nil, err
	}
	defer host.Close()
	return benchmarks[name](context.Background(), &env{short, host, sources})
}

// openModules opens the benchmark's modules, with no settings.
func (e *env) openModules(ctx context.Context) (modules []*plugins.Module, err error) {
	for _, source := range e.sources {
		m, err := e.host.Open(ctx, source, func(string) []byte { return []byte("{}") })
		if err != nil {
			return nil, err
		}
		modules = append(modules, m)
	}
	return modules, nil
}

// percentile is the value that the share p of the samples do not exceed. It sorts them.
func percentile(samples []float64, p float64) float64 {
	slices.Sort(samples)
	return samples[min(int(p*float64(len(samples))), len(samples)-1)]
}
