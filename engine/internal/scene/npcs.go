package scene

import (
	"cmp"
	"log/slog"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/mind"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
)

// Drive queues a change of the NPCs' drivers. See mind.Minds.Drive.
func (s *Scene) Drive(drivers []mind.Driver, dormantAfter time.Duration) {
	s.order(&Drive{drivers, dormantAfter})
}

// Drive is the order of Scene.Drive.
type Drive struct {
	Drivers      []mind.Driver
	DormantAfter time.Duration
}

func (o *Drive) obey(s *Scene, _ *resident) { s.minds.Drive(o.Drivers, o.DormantAfter) }

// spareTurns holds *Turns, since fresh buffers would be most of a busy scene's garbage.
var spareTurns = sync.Pool{New: func() any { return new(Turns) }}

// Intend queues a copy of a worker's turns for the next tick. Since an
// NPC owes one turn at most, they are bounded by the wake-ups that were sent.
func (s *Scene) Intend(records []byte) {
	o := spareTurns.Get().(*Turns)
	o.Records = append(o.Records[:0], records...)
	s.order(o)
}

// Turns is the order of Intend.
type Turns struct{ Records []byte }

func (o *Turns) obey(s *Scene, _ *resident) {
	nowMS := s.nowMS
	if !s.deadline.IsZero() {
		nowMS = time.Now().UnixMilli()
	}
	if rest := s.minds.TakeTurns(o.Records, nowMS); rest != nil {
		s.Intend(rest)
	}
	spareTurns.Put(o)
}

// Tend is the order by which a tick has the next one look at the NPCs that are due.
type Tend struct{}

func (*Tend) obey(s *Scene, _ *resident) { s.minds.Tend() }

func (s *Scene) think() {
	if s.life.Closing {
		return
	}
	if s.minds.Awake() {
		s.order(&Tend{})
	}
	s.minds.Think()
}

// actor is the scene as its mind.World.
type actor Scene

func (w *actor) Move(npc entity.Slot, m space.Move) bool {
	s := (*Scene)(w)
	return s.withMigrations(func() *txn.Refusal { return s.requestMove(npc, m) }) == nil
}
func (w *actor) Settle()    { (*Scene)(w).settle() }
func (w *actor) Late() bool { return (*Scene)(w).late() }

func (w *actor) Log(module string, level slog.Level, line string) {
	(*Scene)(w).moduleLog(module, level, line)
}

func (w *actor) Face(npc entity.Slot, angle float64) {
	s := (*Scene)(w)
	s.begin(npc, 0)
	s.space.Face(npc, angle)
	s.end(applyIfDown)
}

func (w *actor) Act(npc entity.Slot, id uint16, payload []byte) (refusal string, retry bool) {
	s := (*Scene)(w)
	refused := s.withMigrations(func() *txn.Refusal { return s.act(npc, id, payload) })
	if refused == nil {
		return "", false
	}
	return cmp.Or(refused.Reason, "refused"), refused == txn.TryLater
}
