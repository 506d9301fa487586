package mind

import (
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// hasRoom reports whether the tick has time for another turn.
func (all *Minds) hasRoom() bool {
	if all.obeyed >= leastIntents {
		all.obeyed = 0
		if all.World.Late() {
			all.roomAt = all.tick + 1
		}
	}
	return all.tick >= all.roomAt
}

// TakeTurns obeys a worker's records, which is the one way in which behaviours change a scene. It returns
// the turns that this tick has no time for. The time of day is for the counters alone.
func (all *Minds) TakeTurns(turns []byte, nowMS int64) (rest []byte) {
	var (
		m              *mind
		run            uint32
		taken, intents int
	)
	const header = 6
	for r, next := abi.Records(turns), turns; r.Next(); {
		rest, next = next, next[header+len(r.Rest()):]
		switch op := r.Op(); {
		case op == abi.OpTurn && !all.hasRoom():
			return rest
		case op == abi.OpTurn:
			if taken%prefetchRun == 0 {
				all.prefetchTurns(r)
			}
			taken++
			m, run, intents = all.at(all.Entities.Find(r.U64())), r.U32(), 0
			if m == nil || m.Run != run || !m.Phase.running() {
				m = nil
				all.stats.Stale++
			}
		case m == nil || m.Run != run || !m.Phase.running():
		case op == abi.OpEnded:
			all.restart(m, abi.Ending(r.U8()))
		case m.Phase != thinking:
		case op == abi.OpAwait:
			all.stats.countTurn(m.EventMS, nowMS)
			all.await(m, abi.Events(r.U8()), r.U32())
			m.Unread = r.U8()
		default:
			intents++
			all.obey(m, &r, intents)
		}
	}
	return nil
}

// prefetchTurns is prefetch for the turn that a reader stands on, and those after it.
func (all *Minds) prefetchTurns(r abi.Reader) {
	npcs := make([]entity.Ref, 0, prefetchRun)
	for more := true; more && len(npcs) < prefetchRun; more = r.Next() {
		if r.Op() == abi.OpTurn {
			npcs = append(npcs, entity.Ref{Slot: all.Entities.Find(r.U64())})
		}
	}
	all.prefetch(npcs)
}

// await ends a turn. A timeout counts from the wake-up, which is the behaviour's present.
func (all *Minds) await(m *mind, events abi.Events, timeoutMS uint32) {
	m.worker.unanswered--
	m.Phase, m.Awaited, m.EventMS = awaiting, events|abi.Due, 0
	if timeoutMS != abi.NoTimeout {
		m.WakeAt = m.WokeAt + (uint64(timeoutMS)*uint64(all.TickRate)+999)/1000
		if m.WakeAt <= all.tick {
			m.Events |= abi.Due
		} else {
			all.setAlarm(m, m.WakeAt)
		}
	}
	all.happen(m, m.Events)
}

// obey follows the nth intent of a turn, and restarts a behaviour that has made a mistake. A refusal is none.
func (all *Minds) obey(m *mind, r *abi.Reader, nth int) {
	module := m.worker.Module
	all.obeyed++
	err := all.intend(m, r)
	if nth > maxIntents {
		err = fmt.Errorf("it did more than %d things without waiting", maxIntents)
	}
	if err != nil && m.Phase.running() {
		id := all.Entities.ID(m.NPC.Slot)
		all.World.Log(module, slog.LevelWarn, fmt.Sprintf("behaviour %s of NPC %d is restarted: %v", m.Behaviour, id, err))
		all.restart(m, abi.Crashed)
	}
}

func usable(numbers ...float64) error {
	for _, n := range numbers {
		if !space.Usable(n) {
			return fmt.Errorf("%v is no usable position or distance", n)
		}
	}
	return nil
}

func (all *Minds) intend(m *mind, r *abi.Reader) (err error) {
	switch op := r.Op(); op {
	case abi.OpWalk:
		to := space.Place{Point: maps.Point{X: r.F64(), Y: r.F64()}, Height: r.F64()}
		err = usable(to.X, to.Y, to.Height)
		if err == nil {
			m.Events, m.FollowAt = m.Events&^abi.Moved, 0
			all.setOut(m, to, 0)
		}
	case abi.OpFollow:
		m.Followed, m.Within = r.U64(), r.F64()
		err = usable(m.Within)
		if err == nil {
			m.Events, m.Walking, m.Within = m.Events&^abi.Moved, false, max(m.Within, 0)
			all.follow(m)
		}
	case abi.OpStand:
		m.Events &^= abi.Moved
		all.stand(m)
	case abi.OpFace:
		x, y, b := r.F64(), r.F64(), all.Space.Body(m.NPC.Slot)
		err = usable(x, y)
		if err == nil && b.Gait != space.Pushed {
			all.World.Face(m.NPC.Slot, math.Atan2(y-b.Pos.Y, x-b.Pos.X))
		}
	case abi.OpAct:
		return all.act(m, r.U16(), r.Bytes(), r.Bool())
	case abi.OpTell:
		return all.tell(m, r.U64(), r.F64(), Letter{all.Entities.ID(m.NPC.Slot), r.U16(), r.Text()})
	case abi.OpSense:
		return all.sense(m, r)
	case abi.OpTarget:
		m.Target = r.U64()
	case abi.OpState:
		state := r.Bytes()
		m.State = strings.ToValidUTF8(string(state[:min(len(state), attr.MaxNameBytes)]), "\uFFFD")
		m.Trail = append(slices.Delete(m.Trail, 0, len(m.Trail)/maxTrail), m.State)
	case abi.OpNote:
		return m.note(r.Text(), r.Value())
	case abi.OpLog:
		all.World.Log(m.worker.Module, slog.Level(r.I32()), r.Text())
	default:
		return fmt.Errorf("operation %d is no intent", op)
	}
	return err
}

func (all *Minds) act(m *mind, id uint16, payload []byte, answer bool) error {
	if len(payload) > protocol.MaxPayload {
		return fmt.Errorf("a message is %d bytes long, and the limit is %d", len(payload), protocol.MaxPayload)
	}
	refusal, retry := all.World.Act(m.NPC.Slot, id, payload)
	all.World.Settle()
	if answer {
		m.Refusal, m.Retry = refusal, retry
		all.happen(m, abi.Answered)
	}
	return nil
}

// tell sends a letter to one NPC or, if to is 0, to the sender's group within a radius.
func (all *Minds) tell(m *mind, to uint64, radius float64, l Letter) error {
	if len(l.Payload) > maxLetterBytes || !(radius >= 0 && radius <= space.MaxRange) {
		return fmt.Errorf("a letter takes up to %d bytes and a radius up to %d", maxLetterBytes, space.MaxRange)
	}
	if other := all.at(all.Entities.Find(to)); other != nil && other.Phase != dormant {
		all.deliver(other, l)
	}
	on := all.Space.MapOf(m.NPC.Slot)
	if to != 0 || m.Group == "" || on == nil {
		return nil
	}
	for _, near := range all.Space.Within(on, all.Space.Body(m.NPC.Slot).Pos, radius) {
		if other := all.at(near.Slot); other != nil && other != m && other.Phase != dormant && other.Group == m.Group {
			all.deliver(other, l)
		}
	}
	return nil
}

func (m *mind) note(key string, v abi.Value) error {
	if v.Kind == abi.None {
		delete(m.Notes, key)
		return nil
	}
	size := attr.EntryBytes + len(key) + len(v.Data)
	for other, v := range m.Notes {
		if other != key {
			size += attr.EntryBytes + len(other) + len(v.Data)
		}
	}
	if size > maxNoteBytes {
		return fmt.Errorf("its notes would pass %d bytes", maxNoteBytes)
	}
	if m.Notes == nil {
		m.Notes = map[string]abi.Value{}
	}
	m.Notes[key] = v
	return nil
}

// setOut asks for a move on the behaviour's behalf.
func (all *Minds) setOut(m *mind, to space.Place, within float64) {
	m.Walking, m.Goal = false, to
	if all.World.Move(m.NPC.Slot, space.Move{Kind: abi.MoveTo, To: to.Point, Height: to.Height, Within: within}) {
		m.Walking = m.Phase.running()
	} else {
		all.stop(m, abi.Failed)
	}
	all.World.Settle()
}

// stand ends the NPC's walk, of which its behaviour hears no more.
func (all *Minds) stand(m *mind) {
	m.Walking, m.FollowAt = false, 0
	if b := all.Space.Body(m.NPC.Slot); !b.Gone && b.Moving() {
		all.World.Move(m.NPC.Slot, space.Move{Kind: abi.MoveStop})
		all.World.Settle()
	}
}

// stop ends the NPC's walk, and tells its behaviour how.
func (all *Minds) stop(m *mind, o abi.Outcome) {
	all.stand(m)
	all.endWalk(m, o)
}

// slowestFollow is the longest time between two looks at whoever is followed.
const slowestFollow = 500 * time.Millisecond

// follow looks at the followed entity, and again when the two could first have met.
func (all *Minds) follow(m *mind) {
	self, followed := all.Space.Body(m.NPC.Slot), all.sensible(m, m.Followed)
	if followed == entity.Nobody || self.Map == 0 {
		all.stop(m, abi.Failed)
		return
	}
	other := all.Space.Body(followed)
	gap, stands := space.Distance(self.Pos, other.Pos)-m.Within, !self.Moving()
	near := gap <= 0 || stands && gap <= 2*ground.Edge // no path ends on a cell's very border
	// One of the crowd goes on to the place that it has reserved, and has arrived there even if all nearer ones are taken.
	crowded, within := self.Room != 0, m.Within
	if other.Moving() {
		within /= 2
	}
	ended := m.Walking && stands && other.Place() == m.Goal
	switch {
	case near && (!crowded || stands || other.Moving()) && all.level(m, other.Place()),
		ended && crowded && ground.Sees(all.Space.MapOf(followed).Live, self.Place(), other.Place(), nil):
		all.stop(m, abi.Arrived)
		return
	case ended:
		all.stop(m, abi.Failed) // it is as near as a path can take it
		return
	case !m.Walking || stands || apart(other.Pos, m.Goal.Point, max(gap/4, 0.5)):
		all.setOut(m, other.Place(), min(within, space.MaxRange))
	}
	if m.Walking {
		ticks := max(gap, 0) * float64(all.TickRate) / max(self.Speed+other.Pace(), 1)
		m.FollowAt = all.tick + max(min(uint64(ticks), all.ticks(slowestFollow)), 1)
		all.setAlarm(m, m.FollowAt)
	}
}
