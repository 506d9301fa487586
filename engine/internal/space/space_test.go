package space_test

import (
	"fmt"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/space/spacetest"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func walkTo(f *spacetest.Field, slot entity.Slot, x, y float64) {
	f.Obey(slot, space.Move{Kind: abi.MoveTo, To: maps.Point{X: x, Y: y}, Frame: 1})
	f.Commit(0)
}

func run(t *testing.T, f *spacetest.Field, ticks int) {
	for range ticks {
		f.Advance()
		f.ClearDoors(f.Map(""))
		f.Commit(0)
		f.Search()
		for slot := range f.Entities.All() {
			if at := f.Body(slot).Place(); !f.Map("").Live.Walkable(at) {
				t.Fatalf("slot %d is in the wall at %v", slot, at)
			}
		}
	}
}

func TestAWalkerCrossesAZoneAndGoesRoundADoorThatShuts(t *testing.T) {
	f := spacetest.New(t, 16, nil, maps.Zone{X: 4, Width: 1, Height: 16})
	slot := f.Add(abi.Player, 1.5, 8.5)
	walkTo(f, slot, 14.5, 8.5)
	run(t, f, 5)
	f.SetBlocked(f.Map(""), true, maps.Cell{X: 9, Y: 8})
	f.Commit(0)
	run(t, f, 80)
	if at := f.Body(slot).Pos; at != (maps.Point{X: 14.5, Y: 8.5}) || fmt.Sprint(f.Events) != "[enter leave arrived]" {
		t.Errorf("it is at %v after %v", at, f.Events)
	}
}

func TestARollbackUndoesBodiesDoorsAndSpawns(t *testing.T) {
	f := spacetest.New(t, 64, nil)
	slot, m := f.Add(abi.NPC, 1.5, 1.5), f.Map("")
	f.ClearNews()
	f.Put(slot, m, space.Place{Point: maps.Point{X: 50, Y: 50}})
	f.Steer(slot, 0)
	f.SetBlocked(m, true, maps.Cell{X: 3, Y: 3})
	f.Spawn(f.Entities.Add(entity.Info{Kind: abi.Object}))
	f.Rollback()
	near := f.Within(m, maps.Point{X: 1, Y: 1}, 2)
	if len(near) != 1 || f.Body(slot).Moving() || m.Live.Blocked(maps.Cell{X: 3, Y: 3}) || f.Entities.Len() != 1 || len(f.Changed()) > 0 {
		t.Errorf("%v are near, and the body is %+v", near, f.Body(slot))
	}
}

func TestAFloodOfClicksDelaysPathsAndNoneIsLost(t *testing.T) {
	f := spacetest.New(t, 64, func(x, y int) bool { return x == 40 && y > 0 })
	for range 200 {
		walkTo(f, f.Add(abi.Player, 20.5, 30.5), 60, 60)
	}
	for tick := 0; f.Searches() < 200; tick++ {
		before := f.Searches()
		f.Search()
		if f.Searches()-before > 50 || tick > 1000 {
			t.Fatalf("tick %d made %d searches", tick, f.Searches()-before)
		}
	}
	for slot := range f.Entities.All() {
		if b := f.Body(slot); b.Frame != 1 || b.Gait != space.Walking {
			t.Fatalf("slot %d never set off", slot)
		}
	}
}
