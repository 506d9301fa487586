package view

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/space/spacetest"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// rig is views on a field, with one player at 5.5, 5.5, whose link it is.
type rig struct {
	*Views
	field   *spacetest.Field
	player  entity.Slot
	told    []string
	watched int
}

func newRig(t *testing.T) *rig {
	r := &rig{field: spacetest.New(t, 64, nil)}
	entities := r.field.Entities
	gate := saved.NewGate(nil, entities, 20)
	r.Views = New(Config{
		Radius: 10, MaxInView: 2, Entities: entities, Space: r.field.Space, Gate: gate, Attributes: attr.NewTable(entities, gate),
		Watched: func(entity.Slot) { r.watched++ },
	})
	r.Attributes.Add(entity.Scene, "", nil, 0)
	r.Attributes.Declare(map[string]abi.Attribute{"hp": {Audience: abi.Public}, "gold": {Audience: abi.Owner}})
	r.player = r.add(abi.Player, 5.5, &seat.New(r).Outbox)
	return r
}

func (r *rig) add(kind abi.EntityKind, x float64, outbox *seat.Outbox) entity.Slot {
	slot := r.field.Add(kind, x, 5.5)
	r.Attributes.Add(slot, "", nil, 0)
	r.Add(slot, outbox)
	return slot
}

func (r *rig) Close(protocol.CloseCode, string) {}
func (r *rig) Address() string                  { return "" }

func (r *rig) Send(out seat.Output) {
	names := map[protocol.RecordKind]string{protocol.RecordEnter: "enter", protocol.RecordLeave: "leave", protocol.RecordAttr: "set"}
	var v protocol.ViewReader
	for v.Start(out.View); v.Next(); {
		if name := names[v.Record.Kind]; name != "" {
			r.told = append(r.told, fmt.Sprint(name, " ", v.Record.Slot))
		}
	}
}

func (r *rig) expect(t *testing.T, want string) {
	t.Helper()
	r.told = nil
	r.Views.Send(1, 0, false)
	r.Entities.Reclaim()
	if got := strings.Join(r.told, ", "); got != want {
		t.Errorf("the player is told %q, want %q", got, want)
	}
}

func TestAPlayerSeesTheNearestWhoAreNotHidden(t *testing.T) {
	r := newRig(t)
	near, _, _ := r.add(abi.NPC, 6.5, nil), r.add(abi.NPC, 7.5, nil), r.add(abi.NPC, 30.5, nil)
	r.expect(t, "enter 0, enter 2, enter 1")
	third := r.add(abi.NPC, 9.5, nil)
	r.expect(t, "")
	r.Hide(near, r.Entities.ID(r.player), true)
	r.expect(t, "enter 4, leave 1")
	r.Space.Put(third, r.Space.Map(""), space.Place{Point: maps.Point{X: 50, Y: 50}})
	r.Space.Commit(0)
	r.expect(t, "leave 4")
	if r.watched != 5 || r.Watchers(near) != 0 || r.Sees(r.player, near) {
		t.Errorf("watchers came or went %d times", r.watched)
	}
}

func TestAnAttributeReachesItsAudienceAlone(t *testing.T) {
	r := newRig(t)
	other := r.add(abi.NPC, 6.5, nil)
	r.expect(t, "enter 0, enter 1")
	r.Attributes.Begin()
	for _, name := range []string{"hp", "gold", "secret"} {
		r.Attributes.Write(r.player, name, "", abi.IntValue(1))
		r.Attributes.Write(other, name, "", abi.IntValue(1))
	}
	r.Attributes.Commit(false)
	r.expect(t, "set 0, set 0, set 1")
	r.Refresh(r.player)
	r.expect(t, "enter 0, set 0, set 0, enter 1, set 1")
}
