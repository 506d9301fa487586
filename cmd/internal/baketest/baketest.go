// Package baketest checks that Hotbay reads a baked navigation mesh as the tool that baked it does.
//
// The tool prints a survey of its mesh. It has a line "middle X Y Z" for each polygon, in the order of the file, and
// then lines "pair FROM TO CONNECTED", which count those polygons from 0. The tool asks for a way to each polygon from
// one polygon of every island that it has met so far, which settles all pairs, and from that polygon to a few seeded others.
package baketest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/maps/mesh"
)

// A Level is geometry to bake, with walls and ceilings.
type Level struct {
	Path  string // of an OBJ file
	Apart bool   // it has ground that cannot be reached from the rest
}

// EachLevel runs a subtest for each level of the outside test data, and skips those that are absent.
// It is for the tests of a package in cmd/internal.
func EachLevel(t *testing.T, test func(*testing.T, Level)) {
	for _, name := range []string{"bridge", "dungeon", "nav_test"} {
		t.Run(name, func(t *testing.T) {
			path, err := filepath.Abs("../../../../shared/data/navmesh/geometry/" + name + ".obj")
			if err != nil {
				t.Fatal(err)
			}
			if _, err := os.Stat(path); err != nil {
				t.Skipf("the outside test data is absent: %v", err)
			}
			test(t, Level{Path: path, Apart: name != "bridge"})
		})
	}
}

type pair struct {
	from, to  int
	connected bool
}

// parse passes over whatever else the tool has printed.
func parse(survey string) (middles []mesh.Point, pairs []pair) {
	for line := range strings.Lines(survey) {
		var middle mesh.Point
		if _, err := fmt.Sscanf(line, "middle %g %g %g", &middle.X, &middle.Y, &middle.Z); err == nil {
			middles = append(middles, middle)
		}
		var p pair
		if _, err := fmt.Sscanf(line, "pair %d %d %t", &p.from, &p.to, &p.connected); err == nil {
			pairs = append(pairs, p)
		}
	}
	return middles, pairs
}

// Agree fails the test unless the mesh in a file has the survey's polygons, and both Reachable and Find give the
// survey's answer for every pair. Some pairs must be connected and, if apart is set, some must not.
func Agree(t *testing.T, file, survey string, apart bool) {
	t.Helper()
	m, err := mesh.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, warning := range m.Warnings {
		t.Errorf("the mesh loads with a warning: %s", warning)
	}
	middles, pairs := parse(survey)
	if len(middles) != m.Polygons || len(pairs) < m.Polygons {
		t.Fatalf("the mesh has %d polygons, and the survey %d, with %d pairs:\n%.2000s", m.Polygons, len(middles), len(pairs), survey)
	}
	var finder mesh.Finder
	places := make([]mesh.Pos, len(middles))
	for i, middle := range middles {
		var found bool
		places[i], found = finder.Nearest(m, middle)
		if !found || places[i].Polygon != i {
			t.Errorf("the middle of polygon %d is %v, and the nearest ground is %+v", i, middle, places[i])
		}
	}
	connected, disagreements := 0, 0
	for _, p := range pairs {
		if p.connected {
			connected++
		}
		from, to := places[p.from], places[p.to]
		reachable := finder.Reachable(m, from, to)
		_, err := finder.Find(m, from, to)
		if reachable == p.connected && (p.connected && err == nil || !p.connected && errors.Is(err, mesh.ErrNoPath)) {
			continue
		}
		disagreements++
		if disagreements <= 10 {
			t.Errorf("from %v to %v, the tool says %v, Reachable %v, and Find's error is %v", from, to, p.connected, reachable, err)
		}
	}
	t.Logf("%d polygons, %d islands, %d pairs, %d connected, %d disagreements", m.Polygons, m.Islands(), len(pairs), connected, disagreements)
	if connected == 0 || apart && connected == len(pairs) {
		t.Error("the tool gives one answer for all pairs")
	}
}
