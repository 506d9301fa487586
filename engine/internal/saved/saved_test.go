package saved

import (
	"reflect"
	"slices"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

type disk struct {
	batches []Batch
	done    []func()
}

func (d *disk) Down() error { return nil }

func (d *disk) Commit(b Batch, done func()) {
	d.batches, d.done = append(d.batches, b), append(d.done, done)
}

func TestOutputPassesOnceItsTicksBatchIsSafe(t *testing.T) {
	d := &disk{}
	g := NewGate(d, entity.NewTable(), 20)
	g.Begin(7, false)
	wait := g.Barrier()
	if !g.Save(nil) || g.Follow(g.Confirmed()) || g.Passes(wait, false) || !g.Passes(0, false) || g.Passes(0, true) {
		t.Fatal("output passes before its commit, or out of its order")
	}
	g.Begin(8, true)
	if !g.Passes(0, true) {
		t.Error("a store that is down holds up what does not need it")
	}
	d.done[0]()
	if !g.Follow(g.Confirmed()) || !g.Passes(wait, false) || g.Rebase(99, 99) != 0 || g.Rebase(100, 99) != 8 {
		t.Error("output waits after its commit")
	}
}

func TestLazyChangesAreSavedWithinFiveSecondsAndUrgentOnesAtOnce(t *testing.T) {
	d, entities := &disk{}, entity.NewTable()
	g := NewGate(d, entities, 20)
	lazy, urgent, unkept := entities.Add(entity.Info{}), entities.Add(entity.Info{}), entities.Add(entity.Info{})
	g.Add(lazy, true)
	g.Add(urgent, true)
	g.Add(unkept, false)
	place := Place{At: Spot{Scene: "town", X: 1.5, Facing: 3}, Exit: Spot{Map: "cave"}}
	var savedAt []uint64
	for tick := uint64(1); tick <= 200; tick++ {
		g.Begin(tick, false)
		if tick == 1 {
			g.SaveSoon(lazy, false)
			g.SaveSoon(urgent, true)
			g.SaveSoon(unkept, true)
		}
		if g.Save(func(slot entity.Slot) { g.PutPlace(PlayerOwner(uint64(slot)), &place) }) {
			savedAt = append(savedAt, tick)
		}
	}
	if !slices.Equal(savedAt, []uint64{1, 80}) || len(d.batches[0].Rows) != 1 || d.batches[1].Rows[0].Owner != PlayerOwner(uint64(lazy)) {
		t.Fatalf("the ticks %v saved %v", savedAt, d.batches)
	}
	if got, found := PlaceAmong(d.batches[0].Rows); !found || got != place {
		t.Errorf("the place is read back as %+v", got)
	}
}

func FuzzWhatIsReadOfARowIsSavedUnchanged(f *testing.F) {
	f.Add("p:7", "bag\x00potion", Post{ID: 1, From: "s:town", Message: 300, Payload: []byte("hi")}.Row().Value)
	f.Add("s:town", "gold\x00", AttributeRow("", "", "", abi.FloatValue(1.5)).Value)
	f.Fuzz(func(t *testing.T, owner, key string, value []byte) {
		row := Row{OwnerID(owner), key, value}
		name, mapKey, v := row.Attribute()
		if n, k, again := AttributeRow(row.Owner, name, mapKey, v).Attribute(); n != name || k != mapKey || again != v {
			t.Errorf("%q[%q] = %v became %q[%q] = %v", name, mapKey, v, n, k, again)
		}
		post := ReadPost(row.Owner, v)
		_, _, saved := post.Row().Attribute()
		if again := ReadPost(row.Owner, saved); !reflect.DeepEqual(again.Row(), post.Row()) {
			t.Errorf("%+v became %+v", post, again)
		}
		if id, ok := row.Owner.Player(); ok {
			if again, _ := PlayerOwner(id).Player(); again != id {
				t.Errorf("player %d became %d", id, again)
			}
		}
	})
}
