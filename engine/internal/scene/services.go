package scene

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/host"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A request to a service is a timer, which holds the reply "timeout" until the real one takes its place and makes
// it due. So a request ends exactly once, and its end travels, waits and is saved as any timer does.

// replyGrace is how much longer than its timeout a request waits, in case the server that was to answer has stopped.
const replyGrace = 5 * time.Second

// Timeout is the failure of a request that got no answer in time.
const Timeout = "timeout"

// A Reply is the end of a request.
type Reply struct {
	Key     string
	Answer  []byte
	Failure string
	// Missed, if set, is called if its player has left first.
	Missed func() `cbor:"-"`
}

// Reply queues the end of a request, wherever the player is.
func (p *Player) Reply(r *Reply) { p.order(r) }

// await sets the timer that waits for a request's reply, if its module takes replies.
func (s *Scene) await(holder entity.Slot, q *request.Serve, note []byte) {
	t, id := &s.tx, s.entities.ID(holder)
	if s.modules.Handler(abi.EventReply, q.Module, s.Mirror()) == nil || s.format1() {
		return
	}
	// The scene holds the requests of those who may vanish for good.
	if s.residents.playerID(holder) == 0 || s.Mirror() {
		holder = entity.Scene
	}
	q.Player, q.Key = s.residents.playerID(holder), timer.Key(q.Module, timer.ReplyTag, strconv.FormatUint(s.newID(), 16))
	if q.Player != 0 {
		q.Account = s.residents.at(holder).player.Account
	}
	pending := timer.Value{DueMS: s.nowMS + (q.Timeout + replyGrace).Milliseconds(), Cause: t.Cause}
	pending.Payload = new(abi.Writer).Text(s.runName()).U64(id).Text(q.Service).Bytes(note).Bytes(nil).Text(Timeout).Done()
	e := s.writeTimer(holder, q.Key, pending)
	s.attrs.Keep(e, abi.Lazy)
	t.Pending = append(t.Pending, attr.Write{Slot: holder, Entry: e})
}

// runName tells this scene from those of the same name before a restart, whose entities' IDs meant others.
func (s *Scene) runName() string { return s.cfg.Name + strconv.FormatUint(s.cfg.Seed, 16) }

// keepRequests makes the requests of a durable transaction durable too.
func (s *Scene) keepRequests() {
	for _, w := range s.tx.Pending {
		s.attrs.Keep(w.Entry, abi.Durable)
		s.backUpRequest(w.Slot, w.Entry, w.Entry.Value)
	}
}

// backUpRequest saves or deletes the copy of an instance's durable request. If the instance is lost, the realm posts that
// to its first scene.
func (s *Scene) backUpRequest(holder entity.Slot, e *attr.Entry, v abi.Value) {
	if holder == entity.Scene && s.cfg.Instance != nil && !s.Mirror() && e.Keeping == abi.Durable && timer.IsReply(e) {
		_, key := e.Names()
		s.tx.Rows = append(s.tx.Rows, saved.AttributeRow(saved.RequestsOwner, s.cfg.Name, key, v))
	}
}

// OrphanedRequest is the post that gives a scene the request of which a row is the copy.
func OrphanedRequest(id uint64, to string, row saved.Row) saved.Post {
	_, key, pending := row.Attribute()
	payload := new(abi.Writer).Text(key).Value(pending).Done()
	return saved.Post{ID: id, To: saved.SceneOwner(to), Message: abi.EventReply, Payload: payload}
}

// adoptRequest consumes such a post, which becomes the request's timer again.
func (s *Scene) adoptRequest(e *attr.Entry, post saved.Post) bool {
	r := abi.Fields(post.Payload)
	key, pending := r.Text(), r.Value()
	s.begin(entity.Scene, 0).Source.Reason = "a request of an instance that is gone"
	s.attrs.Erase(entity.Scene, e)
	s.attrs.Keep(s.attrs.Write(entity.Scene, saved.TimerName, key, pending), abi.Durable)
	return s.end(waitIfDown) == nil
}

// replyMessage is the event for a request's timer. It is about the scene if the request's owner is gone.
func (s *Scene) replyMessage(holder entity.Slot, payload []byte) txn.Message {
	r := abi.Fields(payload)
	run, id := r.Text(), r.U64()
	if holder == entity.Scene && run == s.runName() {
		holder = cmp.Or(s.entities.Find(id), entity.Scene)
	}
	return txn.Message{ID: abi.EventReply, Subject: holder, Payload: r.Rest()}
}

// answered is a request's timer with this reply in it, which is due at once.
func (o *Reply) answered(pending abi.Value) abi.Value {
	value := timer.Read(pending)
	r := abi.Fields(value.Payload)
	value.Payload = new(abi.Writer).Text(r.Text()).U64(r.U64()).Bytes(r.Bytes()).Bytes(r.Bytes()).Bytes(o.Answer).Text(o.Failure).Done()
	value.DueMS = 0
	return value.Encode(new(abi.Writer))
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
func (s *Scene) openRequests() (open []*attr.Entry) {
	for e := range s.attrs.Each(entity.Scene, saved.TimerName) {
		if s.cfg.Instance != nil && !e.Deleted() && timer.IsReply(e) {
			open = append(open, e)
		}
	}
	return open
}

// awaitsReply reports that an instance which is closing should stay for a request, of which it would hear nothing otherwise.
// When the server is stopping, it stays only for the replies that have come, and that a late tick has not got to.
func (s *Scene) awaitsReply() bool {
	if s.cfg.Instance == nil || s.tick-s.life.Occupied > s.ticks(s.cfg.Instance.Linger+host.MaxTimeout+replyGrace) {
		return false
	}
	return slices.ContainsFunc(s.openRequests(), func(e *attr.Entry) bool { return !s.life.Hurried || s.timers.Ready(e, s.nowMS) })
}
