package main

import (
	"math"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/cmd/internal/scaffold/templates/mesh/messages"
	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

func TestOnlyOneWhoWalksOnTheBridgeCrossesIt(t *testing.T) {
	ann := enginetest.Start(t, ".").Join("ann")
	ann.WalkTo(0, -4, 0)
	if got := messages.PlayerOf(ann).Crossings(); got != 0 {
		t.Errorf("under the bridge, ann has %d crossings", got)
	}
	ann.WalkTo(0, -4, 3)
	if got := messages.PlayerOf(ann).Crossings(); got != 1 {
		t.Errorf("on the bridge, ann has %d crossings", got)
	}
}

func TestSheepGatherAroundOneWhoWhistles(t *testing.T) {
	g := enginetest.Start(t, ".")
	ann := g.Join("ann")
	ann.WalkTo(-13, 0, 3)
	enginetest.Do(ann, &messages.Whistle{})
	g.Advance(25 * time.Second)

	shepherd, sheep := ann.Entity(), g.Entities("valley", "sheep")
	if len(sheep) != 12 {
		t.Fatalf("there are %d sheep", len(sheep))
	}
	for i, s := range sheep {
		if math.Hypot(s.X-shepherd.X, s.Y-shepherd.Y) > 3 || s.Height < 2 {
			t.Errorf("a sheep has stayed away: %+v", s)
		}
		for _, other := range sheep[:i] {
			if math.Hypot(s.X-other.X, s.Y-other.Y) < 2*crowd.Radius {
				t.Errorf("two sheep stand in each other at %v, %v", s.X, s.Y)
			}
		}
	}
}
