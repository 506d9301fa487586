package scene

import (
	"math"
	"reflect"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// Rows come from the store, from a backup, and on a mirror from another server.
func FuzzAPlayerWithAnyRowsArrivesOnWalkableGround(f *testing.F) {
	var w, scratch abi.Writer
	(&place{Spot: Spot{Scene: "test", Map: "a", X: 3, Y: math.Inf(1)}}).write(&w, &scratch)
	post := Post{ID: 1, From: SceneOwner("test"), Message: 300, Payload: new(abi.Writer).Begin(abi.OpRemove).U64(1).Done()}.Row()
	timer := AttributeRow("", "", "", abi.BytesValue(new(abi.Writer).I64(1).I64(50).U64(0).Text("payload").Done()))
	gold := AttributeRow("", "public", "gold", abi.IntValue(5))
	f.Add(placeKey, w.Done(), gold.Key, gold.Value, false)
	f.Add(post.Key, post.Value, timerName+"puppet\x00t", timer.Value, true)
	f.Add("\x00", gold.Value, "", gold.Value, true)
	a := terrain(f, "a", 16, func(x, y int) bool { return x == y })
	f.Fuzz(func(t *testing.T, key1 string, value1 []byte, key2 string, value2 []byte, borrowed bool) {
		st, c, who := newStage(t, DefaultSettings(), a), &client{t: t}, Identity{Player: 1}
		if borrowed {
			who.Realm = "north"
		}
		c.Player = NewPlayer(who, c)
		c.Load([]Row{{Key: key1, Value: value1}, {Key: key2, Value: value2}}, nil)
		st.Admit(c.Player)
		for range 4 {
			st.step()
		}
		if e := st.byPlayer[who.Player]; e != nil && !e.space.grid.Walkable(e.pos.Cell()) {
			t.Errorf("the player stands at %v", e.pos)
		}
	})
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
		post := readPost(row.Owner, v)
		_, _, saved := post.Row().Attribute()
		if again := readPost(row.Owner, saved); !reflect.DeepEqual(again.Row(), post.Row()) {
			t.Errorf("%+v became %+v", post, again)
		}
		var first, second, scratch abi.Writer
		p := readPlace(row)
		p.write(&first, &scratch)
		p = readPlace(Row{Value: first.Done()})
		if p.write(&second, &scratch); string(first.Done()) != string(second.Done()) {
			t.Errorf("the place %x became %x", first.Done(), second.Done())
		}
		if id, ok := row.Owner.Player(); ok {
			if again, _ := PlayerOwner(id).Player(); again != id {
				t.Errorf("player %d became %d", id, again)
			}
		}
	})
}
