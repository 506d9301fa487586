package scene

import (
	"math"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// Rows come from the store, from a backup, and on a mirror from another server.
func FuzzAPlayerWithAnyRowsArrivesOnWalkableGround(f *testing.F) {
	place := saved.AttributeRow("", "", "", abi.BytesValue(new(abi.Writer).Text("test").Text("a").F64(3).F64(math.Inf(1)).Done()))
	post := saved.Post{ID: 1, From: saved.SceneOwner("test"), Message: 300, Payload: new(abi.Writer).Begin(abi.OpRemove).U64(1).Done()}.Row()
	timer := saved.AttributeRow("", "", "", abi.BytesValue(new(abi.Writer).I64(1).I64(50).U64(0).Text("payload").Done()))
	gold := saved.AttributeRow("", "public", "gold", abi.IntValue(5))
	f.Add(saved.PlaceKey, place.Value, gold.Key, gold.Value, false)
	f.Add(post.Key, post.Value, saved.TimerName+"\x00puppet\x00t", timer.Value, true)
	f.Add("\x00", gold.Value, "", gold.Value, true)
	a := terrain(f, "a", 16, func(x, y int) bool { return x == y })
	f.Fuzz(func(t *testing.T, key1 string, value1 []byte, key2 string, value2 []byte, borrowed bool) {
		st, c, who := newStage(t, world.DefaultSettings(), a), &client{t: t}, seat.Identity{Player: 1}
		if borrowed {
			who.Realm = "north"
		}
		c.Player = NewPlayer(who, c)
		st.Admit(c.Player, LoadCharacter(who, []saved.Row{{Key: key1, Value: value1}, {Key: key2, Value: value2}}))
		for range 4 {
			st.step()
		}
		if slot := st.Slot(who.Player); slot != entity.Nobody && st.inWall(slot) {
			t.Errorf("the player stands at %v", st.space.Body(slot).Pos)
		}
	})
}

func TestASavedPlayerWhoNowStandsInAWallIsMovedOut(t *testing.T) {
	st, c := newStage(t, world.DefaultSettings(), terrain(t, "a", 16, func(x, y int) bool { return x >= 3 && x <= 5 })), &client{t: t}
	c.Player = NewPlayer(seat.Identity{Player: 1}, c)
	st.Admit(c.Player, Character{Place: saved.Place{At: saved.Spot{Map: "a", X: 5.5, Y: 9.5}}})
	st.step()
	if at := st.space.Body(st.Slot(1)).Pos; at.X != 6.5 || at.Y != 9.5 {
		t.Errorf("they stand at %v", at)
	}
}
