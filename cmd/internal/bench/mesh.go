package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/hotbay-engine/hotbay/maps/mesh"
)

func init() {
	register("mesh", "paths on navigation meshes, beside C++ Detour", runMesh)
}

// meshFigures are one mesh's. Times are the mean of a query, in the best of several passes.
type meshFigures struct {
	Name     string  `json:"name"`
	Polygons int     `json:"polygons"`
	ReadyMS  float64 `json:"ready_ms"`
	FindUS   float64 `json:"hotbay_us"`
	// The same queries with one polygon in a hundred blocked, which makes most of them search.
	BlockedUS float64 `json:"blocked_us"`
	DetourUS  float64 `json:"detour_us,omitempty"`
	Speedup   float64 `json:"speedup,omitempty"`
	// Longer counts our paths that are longer than Detour's, and those that only Detour finds.
	Longer int `json:"longer"`
	// OnlyOurs counts the paths that Detour does not find.
	OnlyOurs    int     `json:"only_ours"`
	LengthRatio float64 `json:"length_ratio,omitempty"` // of all our paths to all of Detour's
}

type meshQuery struct{ from, to mesh.Point }

func runMesh(ctx context.Context, e *env) (Result, error) {
	queries, rounds, polygons := 1000, 5, 10_000
	if e.Short {
		queries, rounds, polygons = 50, 1, 400
	}
	detour, err := e.buildDetour(ctx)
	if err != nil {
		return nil, err
	}
	files, err := e.meshFiles(polygons)
	if err != nil {
		return nil, err
	}
	var (
		figures []meshFigures
		logs    float64
		longer  int
		least   = math.Inf(1)
	)
	const columns = "%-36s %8v %9.4v %10.4v %10.4v %7.3v %11.4v"
	e.progress("%-36s %8s %9s %10s %10s %7s %11s",
		"mesh", "polygons", "ready ms", "Detour µs", "Hotbay µs", "times", "blocked µs")
	for _, file := range files {
		f, err := e.measureMesh(ctx, detour, file, queries, rounds)
		if err != nil {
			return Result{"meshes": figures}, fmt.Errorf("%s: %w", filepath.Base(file), err)
		}
		e.progress(columns, f.Name, f.Polygons, f.ReadyMS, f.DetourUS, f.FindUS, f.Speedup, f.BlockedUS)
		figures = append(figures, f)
		logs, longer, least = logs+math.Log(f.Speedup), longer+f.Longer, min(least, f.Speedup)
	}
	result := Result{"meshes": figures, "queries_per_mesh": queries, "ready_polygons": polygons, "ready_ms": figures[0].ReadyMS}
	if detour != "" {
		result["speedup_geomean"], result["speedup_min"], result["longer"] = math.Exp(logs/float64(len(figures))), least, longer
	}
	if longer > 0 {
		return result, fmt.Errorf("%d paths are longer than Detour's, or are not found", longer)
	}
	return result, nil
}

// buildDetour compiles the peer and returns its path. Without Detour or a compiler it says so and returns "".
func (e *env) buildDetour(ctx context.Context) (string, error) {
	probe := exec.CommandContext(ctx, "c++", "-E", "-x", "c++", "-include", "recastnavigation/DetourNavMesh.h", os.DevNull)
	if probe.Run() != nil {
		e.progress("the comparison with Detour is skipped; on Debian, it needs the packages g++ and librecast-dev")
		return "", ctx.Err()
	}
	program, source := filepath.Join(e.dir, "detour"), filepath.Join(e.root, "cmd/internal/bench/testdata/detour/detour.cpp")
	if output, err := exec.CommandContext(ctx, "c++", "-O2", "-o", program, source, "-lDetour").CombinedOutput(); err != nil {
		return "", fmt.Errorf("compiling Detour's driver: %w\n%s", err, output)
	}
	return program, nil
}

func (e *env) measureMesh(ctx context.Context, detour, file string, count, rounds int) (meshFigures, error) {
	f := meshFigures{Name: filepath.Base(file), ReadyMS: math.Inf(1)}
	var m *mesh.Mesh
	for range rounds {
		start := time.Now()
		loaded, err := mesh.Load(file)
		if err != nil {
			return f, err
		}
		m, f.Polygons, f.ReadyMS = loaded, loaded.Polygons, min(f.ReadyMS, milliseconds(time.Since(start)))
	}
	queries := meshQueries(m, count)
	// The contenders take turns and each keeps its best pass, so that a busy spell hurts none.
	var (
		ours, theirs []float64
		finder       mesh.Finder
	)
	for range rounds {
		for range pathPasses {
			ours = append(ours, timeMesh(&finder, m, queries))
		}
		if detour == "" {
			continue
		}
		answers, us, err := e.askDetour(ctx, detour, file, queries)
		if err != nil {
			return f, err
		}
		theirs = append(theirs, us)
		f.compare(m, answers)
	}
	f.FindUS = slices.Min(ours)
	if detour != "" {
		f.DetourUS = slices.Min(theirs)
		f.Speedup = f.DetourUS / f.FindUS
	}
	var doors []int
	for p := 50; p < m.Polygons; p += 100 {
		doors = append(doors, p)
	}
	m.Block(true, doors...)
	f.BlockedUS = min(timeMesh(&finder, m, queries), timeMesh(&finder, m, queries))
	return f, ctx.Err()
}

func findOnMesh(f *mesh.Finder, m *mesh.Mesh, q meshQuery) (mesh.Path, error) {
	from, okFrom := f.Nearest(m, q.from)
	to, okTo := f.Nearest(m, q.to)
	if !okFrom || !okTo {
		return mesh.Path{}, errors.New("an end is not on the mesh")
	}
	return f.Find(m, from, to)
}

// timeMesh returns the mean microseconds of a query.
func timeMesh(f *mesh.Finder, m *mesh.Mesh, queries []meshQuery) float64 {
	start := time.Now()
	for _, q := range queries {
		_, _ = findOnMesh(f, m, q) // compare judges the answers
	}
	return max(time.Since(start), 1).Seconds() * 1e6 / float64(len(queries))
}

// A detourAnswer has the ends that Detour chose, and a length of -1 if it found no whole path.
type detourAnswer struct {
	meshQuery
	length float64
}

func (e *env) askDetour(ctx context.Context, detour, file string, queries []meshQuery) ([]detourAnswer, float64, error) {
	var text []byte
	for _, q := range queries {
		text = fmt.Appendln(text, q.from.X, q.from.Y, q.from.Z, q.to.X, q.to.Y, q.to.Z)
	}
	input := filepath.Join(e.dir, "queries")
	if err := os.WriteFile(input, text, 0o600); err != nil {
		return nil, 0, err
	}
	cmd := exec.CommandContext(ctx, detour, file, input, strconv.Itoa(pathPasses))
	cmd.Stderr = e.Progress
	output, err := cmd.Output()
	if err != nil {
		return nil, 0, fmt.Errorf("running Detour: %w", err)
	}
	answers, lines := make([]detourAnswer, len(queries)), bytes.NewReader(output)
	for i := range answers {
		a := &answers[i]
		if _, err := fmt.Fscan(lines, &a.length, &a.from.X, &a.from.Y, &a.from.Z, &a.to.X, &a.to.Y, &a.to.Z); err != nil {
			return nil, 0, fmt.Errorf("reading Detour's answers: %w", err)
		}
	}
	var ns float64
	_, err = fmt.Fscan(lines, &ns)
	return answers, ns / 1000, err
}

func (f *meshFigures) compare(m *mesh.Mesh, answers []detourAnswer) {
	var (
		finder       mesh.Finder
		ours, theirs float64
	)
	f.Longer, f.OnlyOurs = 0, 0
	for _, a := range answers {
		path, err := findOnMesh(&finder, m, a.meshQuery)
		switch {
		case a.length < 0 && err == nil:
			f.OnlyOurs++
		case a.length < 0:
		case err != nil || path.Length > a.length*(1+1e-6)+1e-3: // Detour's floats have 24 bits
			f.Longer++
		default:
			ours, theirs = ours+path.Length, theirs+a.length
		}
	}
	f.LengthRatio = ours / max(theirs, 1e-9)
}
