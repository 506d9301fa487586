package mind

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/space/spacetest"
	"github.com/hotbay-engine/hotbay/engine/internal/view"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A mute is a worker that never answers, and keeps count of what it was sent.
type mute struct {
	records map[abi.Op]int
	last    []byte // the fields of the latest record
}

func (w *mute) Think(batch []byte) {
	for r := abi.Records(batch); r.Next(); {
		w.records[r.Op()]++
		w.last = append(w.last[:0], r.Rest()...)
	}
}

// rig is minds on a field, and their World, which allows every move. An Act of the ID 0 removes its NPC.
type rig struct {
	*Minds
	field *spacetest.Field
	late  bool
	log   []string
}

func (r *rig) Settle()                              {}
func (r *rig) Face(entity.Slot, float64)            {}
func (r *rig) Late() bool                           { return r.late }
func (r *rig) Log(_ string, _ slog.Level, l string) { r.log = append(r.log, l) }

func (r *rig) Move(npc entity.Slot, m space.Move) bool {
	r.Space.Obey(npc, m)
	r.Space.Commit(0)
	return true
}

func (r *rig) Act(npc entity.Slot, id uint16, _ []byte) (string, bool) {
	if id == 0 {
		r.remove(r.Entities.ID(npc))
	}
	return "", false
}

func (r *rig) spawn(kind abi.EntityKind, alwaysOn bool) {
	slot := r.field.Add(kind, 5.5, 5.5)
	r.Attributes.Add(slot, "", nil, 0)
	r.Views.Add(slot, nil)
	if kind == abi.NPC {
		r.Add(slot, "b", "g", alwaysOn)
	}
}

func (r *rig) remove(id uint64) {
	slot := r.Entities.Find(id)
	r.Space.Remove(slot)
	r.Space.Commit(0)
	r.Remove(slot)
}

func (r *rig) setHP(id uint64, hp int64) {
	r.Attributes.Write(r.Entities.Find(id), "hp", "", abi.IntValue(hp))
	r.Changed(r.Entities.Find(id), "hp\x00")
}

// step runs a tick that takes some turns.
func (r *rig) step(turns ...[]byte) {
	r.Begin(r.tick+1, 0)
	r.Tend()
	for _, records := range turns {
		r.TakeTurns(records, 0)
	}
	r.Views.Send(r.tick, 0, false)
	r.Think()
	r.Entities.Reclaim()
}

// herd makes NPCs of the IDs from 1 on, at 5.5, 5.5.
func herd(t testing.TB, npcs int, alwaysOn bool) (*rig, *mute) {
	r, w := &rig{field: spacetest.New(t, 32, nil)}, &mute{records: map[abi.Op]int{}}
	entities := r.field.Entities
	attrs := attr.NewTable(entities, saved.NewGate(nil, entities, 20))
	views := view.New(view.Config{Entities: entities, Space: r.field.Space, Attributes: attrs})
	r.Minds = New(Config{TickRate: 20, Entities: entities, Space: r.field.Space, Attributes: attrs, Views: views, World: r})
	r.Drive([]Driver{{Worker: w, Behaviours: []string{"b"}}}, time.Second)
	for range npcs {
		r.spawn(abi.NPC, alwaysOn)
	}
	r.step()
	return r, w
}

// turn is one that walks away and then waits for the next tick.
func turn(npc uint64, run uint32) []byte {
	var w abi.Writer
	return w.Begin(abi.OpTurn).U64(npc).U32(run).Begin(abi.OpWalk).F64(15).F64(15).Begin(abi.OpAwait).U8(0).U32(0).Done()
}

func TestDormantNPCsAreOnNoListThatATickReads(t *testing.T) {
	st, w := herd(t, 100, false)
	all := st.Minds
	listed := len(all.starting) + len(all.workers[0].queue) + len(w.records)
	for _, slot := range all.wheel {
		listed += len(slot)
	}
	if all.stats.NPCs != 100 || listed != 0 {
		t.Errorf("%d NPCs leave %d items", all.stats.NPCs, listed)
	}
}

func TestAWorkerThatNeverAnswersIsSentNoMoreThanItsLimit(t *testing.T) {
	st, w := herd(t, maxUnanswered+1, true)
	for range 50 {
		st.step()
	}
	if c := st.workers[0]; w.records[abi.OpBegin] != maxUnanswered || len(w.records) != 1 || len(c.queue) != 1 {
		t.Fatalf("it was sent %v, and %d wait", w.records, len(c.queue))
	}
	if st.step(turn(1, 1)); w.records[abi.OpBegin] != maxUnanswered+1 || len(w.records) != 1 {
		t.Errorf("the one that waited longest was not next: %v", w.records)
	}
}

func TestLateAndRepeatedTurnsAreDropped(t *testing.T) {
	st, _ := herd(t, 3, true)
	st.remove(2)
	st.Drive([]Driver{{ID: 2, Worker: &mute{records: map[abi.Op]int{}}, Behaviours: []string{"b"}}}, time.Second)
	st.step()
	st.step(turn(1, 1), turn(2, 1), turn(3, 2), turn(3, 2))
	moving := func(id uint64) bool { return st.Space.Body(st.Entities.Find(id)).Moving() }
	if stats := st.stats; stats.Turns != 1 || stats.Stale != 2 || moving(1) || !moving(3) {
		t.Errorf("got %+v", stats)
	}
}

func TestLettersThatAFullMailboxOrASwapDropsAreCounted(t *testing.T) {
	st, _ := herd(t, 1, true)
	wait := func(unread uint8) []byte {
		return new(abi.Writer).Begin(abi.OpTurn).U64(1).U32(1).Begin(abi.OpAwait).U8(uint8(abi.Mailed)).U32(abi.NoTimeout).U8(unread).Done()
	}
	st.step(wait(maxLetters - 2))
	for range 5 {
		st.Mail(st.Entities.Find(1), Letter{ID: 300})
	}
	st.step()
	if st.stats.LostLetters != 3 {
		t.Errorf("%d were counted for a full mailbox", st.stats.LostLetters)
	}
	st.step(wait(10))
	st.Drive(nil, time.Second)
	if st.stats.LostLetters != 13 {
		t.Errorf("%d were counted after a swap", st.stats.LostLetters)
	}
}

func TestTurnsThatALateTickHasNoTimeForWaitForTheNext(t *testing.T) {
	st, _ := herd(t, 3, true)
	var w abi.Writer
	for npc := range uint64(3) {
		w.Begin(abi.OpTurn).U64(npc + 1).U32(1)
		for range leastIntents {
			w.Begin(abi.OpAct).U16(300).Bytes(nil).Bool(false)
		}
		w.Begin(abi.OpAwait).U8(0).U32(abi.NoTimeout)
	}
	st.late = true
	rest := st.TakeTurns(w.Done(), 0)
	if st.stats.Turns != 1 {
		t.Fatalf("a late tick took %d turns", st.stats.Turns)
	}
	st.late = false
	if st.step(rest); st.stats.Turns != 3 || st.workers[0].unanswered != 0 {
		t.Errorf("got %+v", st.stats)
	}
}

func TestSightingsFollowChangesHidingAndTheReuseOfSlots(t *testing.T) {
	st, w := herd(t, 2, true)
	look := func() (id uint64, hp int64) {
		st.step()
		var out abi.Writer
		st.step(out.Begin(abi.OpTurn).U64(1).U32(1).Begin(abi.OpSense).F64(5).U8(uint8(abi.NPC | abi.Object)).U8(1).U32(1).Text("hp").Begin(abi.OpAwait).U8(0).U32(0).Done())
		const beforeSightings = 8 + 4 + 8 + 1 + 3*8 + 1 + 4 + 1 + 4 + 4 + 8 + 1 + 4
		r := abi.Fields(w.last[beforeSightings:])
		id, _, _, _, _ = r.U64(), r.U8(), r.Text(), r.F64(), r.F64()
		return id, r.Value().Int()
	}
	for i, step := range []struct {
		change func()
		id     uint64
		hp     int64
	}{
		{func() { st.setHP(2, 5) }, 2, 5},
		{func() { st.setHP(2, 4) }, 2, 4},
		{func() { st.Views.Hide(st.Entities.Find(2), 1, true) }, 0, 0},
		{func() { st.remove(2) }, 0, 0},
		{func() { st.spawn(abi.Object, false) }, 3, 0},
	} {
		step.change()
		if id, hp := look(); id != step.id || hp != step.hp {
			t.Errorf("after change %d it senses entity %d with %d hp", i, id, hp)
		}
	}
}

func FuzzAnyTurnsLeaveTheBooksInOrder(f *testing.F) {
	var w abi.Writer
	f.Add(turn(1, 1))
	w.Begin(abi.OpTurn).U64(1).U32(1).Begin(abi.OpFollow).U64(2).F64(0).Begin(abi.OpTell).U64(0).F64(3).U16(300).Text("hi").
		Begin(abi.OpSense).F64(5).U8(2).U8(3).U32(1).Text("hp").Begin(abi.OpNote).Text("k").Value(abi.IntValue(1)).
		Begin(abi.OpFace).F64(1).F64(1).Begin(abi.OpAwait).U8(255).U32(100).Begin(abi.OpTurn).U64(2).U32(1).Begin(abi.OpEnded).U8(1)
	f.Add(w.Done())
	var act abi.Writer
	f.Add(act.Begin(abi.OpTurn).U64(1).U32(1).Begin(abi.OpAct).U16(0).Bytes(nil).Bool(true).Begin(abi.OpAwait).Done())
	f.Fuzz(func(t *testing.T, turns []byte) {
		st, _ := herd(t, 3, true)
		for range 4 {
			st.step(turns)
		}
		var running, unanswered int
		for slot := range st.Entities.All() {
			if st.at(slot).Phase.running() {
				running++
			}
			if st.at(slot).Phase == thinking {
				unanswered++
			}
		}
		if c := st.workers[0]; c.running != running || c.unanswered != unanswered {
			t.Errorf("%d run and %d think, but the books say %d and %d", running, unanswered, c.running, c.unanswered)
		}
	})
}

func TestNPCsThatComeAndGoLeaveNothingOnTheListsOfAWorkerThatNeverAnswers(t *testing.T) {
	st, _ := herd(t, 0, true)
	c := st.workers[0]
	c.unanswered = maxUnanswered
	const each = 2 * maxBeginsPerTick
	for round := range uint64(10) {
		for range each {
			st.spawn(abi.NPC, true)
		}
		for id := range min(round, 1) * each {
			st.remove((round-1)*each + id + 1)
		}
		st.step()
		st.step()
	}
	if len(st.starting) > each || len(c.queue) > 3*each {
		t.Errorf("%d NPCs leave %d to start and %d to wake", st.stats.NPCs, len(st.starting), len(c.queue))
	}
}

func TestAMisspeltBehaviourIsLoggedOnce(t *testing.T) {
	st, _ := herd(t, 0, true)
	for range 3 {
		st.spawn(abi.Object, false)
		st.Add(st.Entities.Find(uint64(st.Entities.Len())), "wlof", "", true)
	}
	st.step()
	if len(st.log) != 1 || !strings.Contains(st.log[0], `"wlof"`) {
		t.Errorf("the log has %q", st.log)
	}
}
