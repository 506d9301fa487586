package scene

import (
	"testing"
	"time"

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

// herd makes NPCs of the IDs from 1 on, at 5.5, 5.5.
func herd(t testing.TB, npcs int, alwaysOn bool) (*stage, *mute) {
	st, w := newStage(t, DefaultSettings(), terrain(t, "field", 32, func(x, _ int) bool { return x == 20 })), &mute{records: map[abi.Op]int{}}
	st.Drive([]*Driver{{Worker: w, Behaviours: []string{"b"}}}, time.Second)
	for i := range npcs {
		if i == maxInbox/2 {
			st.step()
		}
		st.order(func(w *abi.Writer) {
			w.Begin(abi.OpSpawn).U8(uint8(abi.NPC)).Text("t").Text("").Text("").F64(5.5).F64(5.5).F64(0).Text("b").Text("g").Bool(alwaysOn)
		})
	}
	st.step()
	st.step()
	return st, w
}

// order has the puppet obey records in the next tick.
func (st *stage) order(write func(*abi.Writer)) {
	var w abi.Writer
	write(&w)
	st.Notify(&Notice{ID: 300, Payload: w.Done()})
}

// turn is one that walks away and then waits for the next tick.
func turn(npc uint64, run uint32) []byte {
	var w abi.Writer
	return w.Begin(abi.OpTurn).U64(npc).U32(run).Begin(abi.OpWalk).F64(15).F64(15).Begin(abi.OpAwait).U8(0).U32(0).Done()
}

func TestDormantNPCsAreOnNoListThatATickReads(t *testing.T) {
	st, w := herd(t, 100, false)
	all := &st.minds
	listed := len(all.starting) + len(all.crews[0].queue) + len(st.inbox.inputs) + len(st.motion.walkers) + len(w.records)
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
	if c := st.minds.crews[0]; w.records[abi.OpBegin] != maxUnanswered || len(w.records) != 1 || len(c.queue) != 1 {
		t.Fatalf("it was sent %v, and %d wait", w.records, len(c.queue))
	}
	st.Intend(turn(1, 1))
	if st.step(); w.records[abi.OpBegin] != maxUnanswered+1 || len(w.records) != 1 {
		t.Errorf("the one that waited longest was not next: %v", w.records)
	}
}

func TestLateAndRepeatedTurnsAreDropped(t *testing.T) {
	st, _ := herd(t, 3, true)
	st.order(func(w *abi.Writer) { w.Begin(abi.OpRemove).U64(2) })
	st.Drive([]*Driver{{Worker: &mute{records: map[abi.Op]int{}}, Behaviours: []string{"b"}}}, time.Second)
	st.step()
	st.step()
	for _, late := range [][]byte{turn(1, 1), turn(2, 1), turn(3, 2), turn(3, 2)} {
		st.Intend(late)
	}
	st.step()
	if stats := st.minds.stats; stats.Turns != 1 || stats.Stale != 2 || st.find(1).moving() || !st.find(3).moving() {
		t.Errorf("got %+v", stats)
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
	st.deadline = time.Unix(1, 0)
	if st.takeTurns(w.Done()); st.minds.stats.Turns != 1 {
		t.Fatalf("a late tick took %d turns", st.minds.stats.Turns)
	}
	st.deadline = time.Time{}
	if st.step(); st.minds.stats.Turns != 3 || st.minds.crews[0].unanswered != 0 {
		t.Errorf("got %+v", st.minds.stats)
	}
}

func TestSightingsFollowChangesHidingAndTheReuseOfSlots(t *testing.T) {
	st, w := herd(t, 2, true)
	look := func() (id uint64, hp int64) {
		st.step()
		var out abi.Writer
		st.Intend(out.Begin(abi.OpTurn).U64(1).U32(1).Begin(abi.OpSense).F64(5).U8(uint8(abi.NPC | abi.Object)).U8(1).U32(1).Text("hp").Begin(abi.OpAwait).U8(0).U32(0).Done())
		st.step()
		const beforeSightings = 8 + 4 + 8 + 1 + 3*8 + 1 + 4 + 1 + 4 + 4 + 8 + 1 + 4
		r := abi.Fields(w.last[beforeSightings:])
		id, _, _, _, _ = r.U64(), r.U8(), r.Text(), r.F64(), r.F64()
		return id, r.Value().Int()
	}
	for i, step := range []struct {
		change func(*abi.Writer)
		id     uint64
		hp     int64
	}{
		{func(w *abi.Writer) { w.Begin(abi.OpSet).U64(2).Text("hp").Text("").Value(abi.IntValue(5)) }, 2, 5},
		{func(w *abi.Writer) { w.Begin(abi.OpSet).U64(2).Text("hp").Text("").Value(abi.IntValue(4)) }, 2, 4},
		{func(w *abi.Writer) { w.Begin(abi.OpHide).U64(2).U64(1).Bool(true) }, 0, 0},
		{func(w *abi.Writer) { w.Begin(abi.OpRemove).U64(2) }, 0, 0},
		{func(w *abi.Writer) {
			w.Begin(abi.OpSpawn).U8(uint8(abi.Object)).Text("").Text("").Text("").F64(6).F64(6)
		}, 3, 0},
	} {
		st.order(step.change)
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
	var remove, act abi.Writer
	f.Add(act.Begin(abi.OpTurn).U64(1).U32(1).Begin(abi.OpAct).U16(300).Bytes(remove.Begin(abi.OpRemove).U64(1).Done()).Bool(true).Begin(abi.OpAwait).Done())
	f.Fuzz(func(t *testing.T, turns []byte) {
		st, _ := herd(t, 3, true)
		for range 4 {
			st.Intend(turns)
			st.step()
		}
		var running, unanswered int
		for _, e := range st.entities {
			if m := e.mind; m != nil && m.phase.running() {
				if running++; m.phase == thinking {
					unanswered++
				}
			}
			if e.kind == abi.NPC && !e.space.grid.Walkable(e.pos.Cell()) {
				t.Errorf("an NPC is in a wall, at %v", e.pos)
			}
		}
		if c := st.minds.crews[0]; c.running != running || c.unanswered != unanswered {
			t.Errorf("%d run and %d think, but the books say %d and %d", running, unanswered, c.running, c.unanswered)
		}
	})
}

func TestNPCsThatComeAndGoLeaveNothingOnTheListsOfAWorkerThatNeverAnswers(t *testing.T) {
	st, _ := herd(t, 0, true)
	c := st.minds.crews[0]
	c.unanswered = maxUnanswered
	const each = 2 * maxBeginsPerTick
	for round := range uint64(10) {
		st.order(func(w *abi.Writer) {
			for range each {
				w.Begin(abi.OpSpawn).U8(uint8(abi.NPC)).Text("").Text("").Text("").F64(5).F64(5).F64(0).Text("b").Text("").Bool(true)
			}
			for id := range min(round, 1) * each {
				w.Begin(abi.OpRemove).U64((round-1)*each + id + 1)
			}
		})
		st.step()
		st.step()
	}
	if len(st.minds.starting) > each || len(c.queue) > 3*each {
		t.Errorf("%d NPCs leave %d to start and %d to wake", st.minds.stats.NPCs, len(st.minds.starting), len(c.queue))
	}
}
