package main

import (
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

func warp(x float64, to, destX string) enginetest.Zone {
	return enginetest.Zone{Name: "to " + to, Kind: "warp", X: x, Width: 1, Height: 3, Properties: map[string]string{"dest_map": to, "dest_x": destX, "dest_y": "1"}}
}

func start(t *testing.T) *enginetest.Game {
	return enginetest.New(t, enginetest.Options{
		Modules: []string{"."},
		Settings: `
			[[scene]]
			name = "home"
			maps = ["a.tmx", "b.tmx"]
			[[scene]]
			name = "away"
			maps = ["c.tmx"]`,
		Files: map[string]string{
			"maps/a.tmx": enginetest.Map(enginetest.Field(10, 3), warp(9, "b", "0"), warp(0, "atlantis", "1")),
			"maps/b.tmx": enginetest.Map(enginetest.Field(10, 3), warp(0, "a", "9"), warp(9, "c.tmx", "4")),
			"maps/c.tmx": enginetest.Map(enginetest.Field(10, 3), warp(9, "a", "left")),
		},
	})
}

func TestWalkingIntoAWarpLeadsToOtherMapsAndScenes(t *testing.T) {
	g := start(t)
	ann, bob := g.Join("ann"), g.Join("bob")
	ann.Walk(9.5, 1.5)
	if e := ann.Entity(); e.Scene != "home" || e.Map != "b" || e.X != 0.5 || e.Y != 1.5 {
		t.Fatalf("after the first warp, which ends inside another: %+v", e)
	}
	if _, seen := bob.Seen("ann"); seen {
		t.Error("bob still sees ann")
	}
	ann.Walk(9.5, 1.5)
	if e := ann.Entity(); e.Scene != "away" || e.Map != "c" || e.X != 4.5 {
		t.Fatalf("after the second warp: %+v", e)
	}
}

func TestABrokenWarpIsAWarningAndLeadsNowhere(t *testing.T) {
	g := start(t)
	for _, want := range []string{`no map \"atlantis\"`, `not \"left\"`} {
		if !strings.Contains(g.Log(), want) {
			t.Errorf("the log lacks %s", want)
		}
	}
	ann := g.Join("ann")
	ann.Walk(0.5, 1.5)
	if e := ann.Entity(); e.Map != "a" || e.X != 0.5 {
		t.Errorf("ann is at %+v", e)
	}
}
