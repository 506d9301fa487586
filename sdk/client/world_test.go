package client

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/internal/vectors"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func views(t testing.TB) []vectors.View { return vectors.Read(t, "../../docs/protocol.md").Views }

func apply(t *testing.T, w *World, body []byte, ownOnly bool) (events []Event) {
	t.Helper()
	if err := w.apply(0, body, ownOnly, &events); err != nil {
		t.Fatal(err)
	}
	return events
}

func TestEntitiesMoveAsThePageSays(t *testing.T) {
	var w World
	for _, v := range views(t) {
		apply(t, &w, v.Hex, false)
		for _, want := range v.World {
			all := w.EntitiesAt(want.At)
			got := all[slices.IndexFunc(all, func(e Entity) bool { return e.ID == want.Entity })]
			if math.Hypot(got.X-want.X, got.Y-want.Y) > 1e-9 || got.Moving != want.Moving || protocol.HeadingOf(got.Facing) != protocol.Heading(want.Facing) {
				t.Errorf("got %+v, want %+v", got, want)
			}
		}
	}
}

func TestAViewBecomesEventsAndAttributes(t *testing.T) {
	var w World
	v := views(t)
	got := apply(t, &w, v[0].Hex, false)
	before, _ := w.Self()
	got = append(got, apply(t, &w, v[1].Hex, false)...)
	want := []Event{
		{Kind: Joined, Scene: "town", Map: "square", Entity: 7, X: 12.5, Y: 30.5},
		{Kind: Attribute, Entity: 7, Name: "gold", Value: abi.IntValue(-300)},
		{Kind: Attribute, Entity: 7, Name: "bag", Key: "potion", Value: abi.StringValue("red")},
		{Kind: Enter, Entity: 300, EntityKind: abi.NPC, Name: "Wolf", Type: "wolf", X: 20, Y: 30},
		{Kind: Move, Entity: 300, X: 20, Y: 30, Moving: true},
		{Kind: Attribute, Entity: 300, Name: "scale", Value: abi.FloatValue(1.5)},
		{Kind: Attribute, Entity: 300, Name: "skin", Value: abi.BytesValue([]byte{0, 255})},
		{Kind: Cell, X: 130, Y: 4, Blocked: true},
		{Kind: Move, Entity: 7, X: 12.5, Y: 30.5, Moving: true, Number: 1, Path: []protocol.Point{{X: 15.5, Y: 34.5}, {X: 10.5, Y: 34.5}}},
		{Kind: Attribute, Entity: 7, Name: "bag", Key: "potion"},
		{Kind: Leave, Entity: 300},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	after, _ := w.Self()
	_, inView := w.Entity(300)
	blocked, _ := w.Cell(130, 4)
	if before.Maps["bag"]["potion"].Data != "red" || len(after.Maps) != 0 || after.Attrs["gold"].Int() != -300 || inView || !blocked {
		t.Errorf("before %+v, after %+v, wolf %v, cell %v", before, after, inView, blocked)
	}
}

// stand appends an NPC that enters at some distance from the player of the page's first view.
func stand(body []byte, slot uint32, id uint64, away float64) []byte {
	body = protocol.AppendEnter(body, slot, protocol.Enter{Entity: id, Kind: abi.NPC})
	return protocol.AppendStand(body, slot, 12.5+away, 30.5, 0)
}

func TestANewcomerHasNothingOfThoseWhoHaveLeft(t *testing.T) {
	var w World
	apply(t, &w, views(t)[0].Hex, true)
	apply(t, &w, protocol.AppendAttr(stand([]byte{9}, 50, 1000, 1), 50, "rage", "", abi.IntValue(3)), true)
	gone, _ := w.Entity(1000)
	apply(t, &w, stand(protocol.AppendLeave([]byte{10}, 50), 51, 1001, 2), true)
	if got, _ := w.Entity(1001); len(got.Attrs) > 0 || got.X != 14.5 || gone.Attrs["rage"].Int() != 3 {
		t.Errorf("the newcomer is %+v, and the copy of the one who left %+v", got, gone)
	}
}

func TestNearestIsTheClosestOtherThatIsWanted(t *testing.T) {
	var w World
	apply(t, &w, views(t)[0].Hex, true)
	apply(t, &w, stand(stand(stand([]byte{9}, 50, 1003, 3), 51, 1001, 1), 52, 1002, 2), true)
	for _, c := range []struct {
		within         float64
		unwanted, want uint64
	}{{5, 0, 1001}, {5, 1001, 1002}, {1.5, 1001, 0}} {
		got, found := w.Nearest(c.within, func(e Entity) bool { return e.ID != c.unwanted && e.Type != "wolf" })
		if got.ID != c.want || found != (c.want != 0) {
			t.Errorf("%+v gave %d, %t", c, got.ID, found)
		}
	}
}

func TestOnlyANewPlaceOrSessionIsJoined(t *testing.T) {
	var w World
	fresh := views(t)[0].Hex
	for i, want := range []EventKind{Joined, Refreshed, Joined} {
		if i == 2 {
			w.newSession()
		}
		events := apply(t, &w, fresh, true)
		if events[0].Kind != want || slices.ContainsFunc(events, func(e Event) bool { return e.Entity == 300 }) || len(w.Entities()) != 2 {
			t.Errorf("view %d gave %+v", i, events)
		}
	}
}

func FuzzNoViewBreaksTheWorld(f *testing.F) {
	v := views(f)
	f.Add([]byte(v[0].Hex), []byte(v[1].Hex))
	f.Add([]byte(v[1].Hex), []byte(v[0].Hex))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var w World
		var events []Event
		if w.apply(0, first, false, &events) != nil || w.apply(0, second, false, &events) != nil {
			return
		}
		for _, e := range w.Entities() {
			if math.IsNaN(e.X + e.Y + e.Facing) {
				t.Errorf("got %+v", e)
			}
		}
	})
}
