package scene

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A request to a service is a timer, which holds the reply "timeout" until the real one takes its place and makes
// it due. So a request ends exactly once, and its end travels, waits and is saved as any timer does.

// The times of a request. docs/limits.md says what happens past them.
const (
	defaultTimeout = 10 * time.Second
	maxTimeout     = 5 * time.Minute
	// replyGrace is how much longer than its timeout a request waits, in case the server that was to answer has stopped.
	replyGrace = 5 * time.Second
)

// Timeout is the failure of a request that got no answer in time.
const Timeout = "timeout"

// Serve asks a service for a Module. The Reply goes to Player, or to the scene if that is 0.
type Serve struct {
	Service, Module string
	Payload         []byte
	Timeout         time.Duration
	Player, Cause   uint64
	// Key is for the Reply, and is empty if the module takes none.
	Key string
}

// A Reply is the end of a request.
type Reply struct {
	Key     string
	Answer  []byte
	Failure string
	// Missed, if set, is called if its player has left first.
	Missed func() `cbor:"-"`
}

// Reply queues the end of a request of the scene, an NPC or a borrowed player.
func (s *Scene) Reply(r *Reply) { s.order(r) }

// Reply queues the end of a request, wherever the player is.
func (p *Player) Reply(r *Reply) { p.order(r) }

// serve reads an OpRequest, and sets the timer that waits for its reply.
func (s *Scene) serve(r *abi.Reader) Serve {
	t, id := &s.tx, r.U64()
	holder := s.owner(id)
	q := Serve{Service: r.Text(), Payload: slices.Clone(r.Bytes()), Module: t.module.name(), Cause: t.cause}
	q.Timeout = min(cmp.Or(time.Duration(r.U32())*time.Millisecond, defaultTimeout), maxTimeout)
	note := r.Bytes()
	t.fits("a service's name", len(q.Service), attr.MaxNameBytes)
	t.fits("a request", len(q.Payload), protocol.MaxPayload)
	t.fits("a request's note", len(note), attr.MaxValueBytes)
	if t.err != nil || t.migrating || s.handler(abi.EventReply, q.Module) == nil {
		return q
	}
	// The scene holds the requests of those who may vanish for good.
	if s.residents.playerID(holder) == 0 || s.Mirror() {
		holder = entity.Scene
	}
	q.Player, q.Key = s.residents.playerID(holder), taggedKey(q.Module, replyTag, strconv.FormatUint(s.newID(), 16))
	pending := timerValue{dueMS: s.nowMS + (q.Timeout + replyGrace).Milliseconds(), cause: t.cause}
	pending.payload = new(abi.Writer).Text(s.runName()).U64(id).Text(q.Service).Bytes(note).Bytes(nil).Text(Timeout).Done()
	e := s.writeTimer(holder, q.Key, pending)
	s.attrs.Keep(e, abi.Lazy)
	t.pending = append(t.pending, attr.Write{Slot: holder, Entry: e})
	return q
}

// runName tells this scene from those of the same name before a restart, whose entities' IDs meant others.
func (s *Scene) runName() string { return s.cfg.Name + strconv.FormatUint(s.cfg.Seed, 16) }

// keepRequests makes the requests of a durable transaction durable too.
func (s *Scene) keepRequests() {
	for _, w := range s.tx.pending {
		s.attrs.Keep(w.Entry, abi.Durable)
		s.backUpRequest(w.Slot, w.Entry, w.Entry.Value)
	}
}

// backUpRequest saves or deletes a durable request of an instance as a row of the realm's first
// scene. No instance outlives its server, so after a restart that scene hears of the timeout.
func (s *Scene) backUpRequest(holder entity.Slot, e *attr.Entry, v abi.Value) {
	if holder == entity.Scene && s.cfg.Instance != nil && !s.Mirror() && e.Keeping == abi.Durable && isReply(e) {
		name, key := e.Names()
		s.tx.rows = append(s.tx.rows, saved.AttributeRow(saved.SceneOwner(s.cfg.World.Scenes[0].Name), name, key, v))
	}
}

func isReply(e *attr.Entry) bool {
	name, key := e.Names()
	_, tag, _ := splitTimerKey(key)
	return name == saved.TimerName && tag == replyTag
}

// replyMessage is the event for a request's timer. It is about the scene if the request's owner is gone.
func (s *Scene) replyMessage(holder entity.Slot, payload []byte) message {
	r := abi.Fields(payload)
	run, id := r.Text(), r.U64()
	if holder == entity.Scene && run == s.runName() {
		holder = cmp.Or(s.entities.Find(id), entity.Scene)
	}
	return message{id: abi.EventReply, subject: holder, payload: r.Rest()}
}

// answered is a request's timer with this reply in it, which is due at once.
func (o *Reply) answered(pending abi.Value) abi.Value {
	timer := readTimer(pending)
	r := abi.Fields(timer.payload)
	timer.payload = new(abi.Writer).Text(r.Text()).U64(r.U64()).Bytes(r.Bytes()).Bytes(r.Bytes()).Bytes(o.Answer).Text(o.Failure).Done()
	timer.dueMS = 0
	return timer.value(new(abi.Writer))
}

// Row finds the request among the rows of a player who is offline, and returns its row with the reply in it.
func (o *Reply) Row(rows []saved.Row) (saved.Row, bool) {
	for _, row := range rows {
		if name, key, v := row.Attribute(); name == saved.TimerName && key == o.Key {
			return saved.AttributeRow(row.Owner, name, key, o.answered(v)), true
		}
	}
	return saved.Row{}, false
}

func (o *Reply) missed() {
	if o.Missed != nil {
		o.Missed()
	}
}

func (o *Reply) obey(s *Scene, r *resident) {
	if pending := s.attrs.Value(r.slot, saved.TimerName, o.Key); pending.Kind != abi.None {
		s.begin(r.slot, 0)
		e := s.attrs.Write(r.slot, saved.TimerName, o.Key, o.answered(pending))
		s.backUpRequest(r.slot, e, e.Value)
		s.end(applyIfDown)
	}
}

// openRequests lists the timers of an instance's own requests, which end with it.
func (s *Scene) openRequests() (open []*timer) {
	for e := range s.attrs.Each(entity.Scene, saved.TimerName) {
		if t := s.timers.byEntry[e]; s.cfg.Instance != nil && t != nil && isReply(e) {
			open = append(open, t)
		}
	}
	return open
}

// awaitsReply reports that an instance which is closing should stay for a request, of which it would hear nothing otherwise.
// When the server is stopping, it stays only for the replies that have come, and that a late tick has not got to.
func (s *Scene) awaitsReply() bool {
	if s.cfg.Instance == nil || s.tick-s.life.Occupied > s.ticks(s.cfg.Instance.Linger+maxTimeout+replyGrace) {
		return false
	}
	return slices.ContainsFunc(s.openRequests(), func(t *timer) bool { return !s.life.Hurried || t.index >= 0 && t.dueMS <= s.nowMS })
}
