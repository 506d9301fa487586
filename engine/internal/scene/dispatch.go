package scene

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A message is what a module is called with.
type message struct {
	id        uint16
	origin    abi.Origin
	subject   *entity
	payload   []byte
	from      uint64
	fromScene string
	// optional marks one that needs no subscriber.
	optional bool
}

// A route is who takes one ID, in order, and what it has cost so far.
type route struct {
	subscribers []subscriber
	MessageStats
}

type subscriber struct {
	*binding
	abi.Subscription
}

func (s *Scene) subscribed(id uint16) bool {
	r := s.modules.routes[id]
	return r != nil && len(r.subscribers) > 0
}

func (in *input) messageID() uint16 {
	if in.frame != protocol.FrameMessage {
		return protocol.MoveID
	}
	if len(in.payload) < 2 {
		return 0
	}
	return binary.LittleEndian.Uint16(in.payload)
}

var malformed = &refusal{code: protocol.RefusedUnknown, reason: "the frame is cut short or of an unknown type"}

// takeFrame obeys one of a client's frames or refuses it. It reports false if the frame must wait.
func (s *Scene) takeFrame(e *entity, in *input) bool {
	r, body := malformed, in.payload
	s.tx.wait = 0
	switch {
	case in.frame == protocol.FrameMessage && len(body) >= 2:
		r = s.act(e, in.messageID(), body[2:])
	case in.frame == protocol.FrameMove && len(body) >= 4:
		x, y := protocol.Position(body)
		r = s.requestMove(e, move{kind: abi.MoveTo, x: x, y: y, number: in.number})
	case in.frame == protocol.FrameSteer && len(body) >= 1:
		r = s.requestMove(e, move{kind: abi.MoveSteer, angle: protocol.Heading(body[0]).Angle(), number: in.number})
	case in.frame == protocol.FrameStop:
		r = s.requestMove(e, move{kind: abi.MoveStop, number: in.number})
	}
	if r == tryLater && s.restarting() {
		return false
	}
	if r != nil {
		s.stats.Refused++
		s.refuseFrame(e.player, in.number, in.messageID(), r, s.tx.wait)
	}
	return true
}

// act runs a message from a player's client or from an NPC, as one transaction.
func (s *Scene) act(e *entity, id uint16, payload []byte) *refusal {
	if id < abi.FirstMessage {
		return &refusal{code: protocol.RefusedForbidden, reason: fmt.Sprintf("IDs below %d are the engine's own", abi.FirstMessage)}
	}
	s.open(e, 0).client = true
	return s.transact(&message{id: id, origin: abi.OriginClient, subject: e, payload: payload}, refuseIfDown)
}

// takeNotice runs a message from another scene. It reports false if it must wait in a player's queue.
func (s *Scene) takeNotice(e *entity, n *Notice) bool {
	if s.runNotice(e, n, waitIfDown) != tryLater {
		return true
	}
	// A player's queue stands still for a copy's restart, but not for as long as the store is down.
	if e != s.root && s.restarting() {
		return false
	}
	s.events.waiting = s.keepEvent(s.events.waiting, event{entity: e, notice: n})
	return true
}

func (s *Scene) runNotice(e *entity, n *Notice, u urgency) *refusal {
	s.open(e, n.Cause)
	return s.transact(&message{id: n.ID, origin: abi.OriginNotice, subject: e, payload: n.Payload, from: n.From, fromScene: n.FromScene, optional: true}, u)
}

// transact gives a message to its subscribers and ends the open transaction.
func (s *Scene) transact(m *message, u urgency) *refusal {
	r := s.fanOut(m, 0)
	refused := s.end(u)
	s.count(r, m, &s.tx, refused)
	return refused
}

// fanOut calls a message's subscribers in order, until one refuses.
func (s *Scene) fanOut(m *message, depth int) *route {
	t, r, taken := &s.tx, s.modules.routes[m.id], false
	from := abi.FromModules
	if m.origin == abi.OriginClient {
		from = abi.FromClients
	}
	var subscribers []subscriber
	if r != nil {
		subscribers = r.subscribers
	}
	for _, sub := range subscribers {
		if m.id >= abi.FirstMessage && sub.Senders&from == 0 {
			continue
		}
		if s.Mirror() && !sub.OnMirror {
			if m.origin != abi.OriginClient {
				continue
			}
			t.refuse(&refusal{code: protocol.RefusedHomeOnly, reason: sub.name() + " works only at home, not on a mirror"})
			return r
		}
		taken = true
		if s.invoke(sub.binding, abi.OpEvent, m, depth); t.err != nil {
			return r
		}
	}
	switch {
	case taken || m.optional:
	case m.origin == abi.OriginClient && len(subscribers) > 0:
		t.refuse(&refusal{code: protocol.RefusedForbidden, reason: fmt.Sprintf("only modules may send message %d", m.id)})
	case m.origin == abi.OriginCall:
		t.refuse(&refusal{code: protocol.RefusedUnavailable, reason: fmt.Sprintf("it needs message %d, which no module takes here", m.id)})
	default:
		t.refuse(&refusal{code: protocol.RefusedUnknown, reason: fmt.Sprintf("no module takes message %d here", m.id)})
	}
	return r
}

// invoke calls one module, and then the modules that it has called.
func (s *Scene) invoke(b *binding, op abi.Op, m *message, depth int) {
	t := &s.tx
	if r := s.bars(b, m.subject); r != nil {
		t.refuse(r)
		return
	}
	var subject uint64
	if m.subject != nil {
		subject = m.subject.id
	}
	seed := b.dice.throw(s.tick, m.id, subject)
	s.call.Reset()
	s.call.Begin(op).U16(m.id).U64(subject).Bytes(m.payload).U8(uint8(m.origin)).U64(m.from).Text(m.fromScene).
		U64(s.tick).I64(s.nowMS).I32(s.utcOffset).U64(seed)

	first := len(t.calls)
	t.module = b
	var err error
	if s.tape == nil {
		err = s.callCopy(b, (*exchanger)(s))
	} else {
		err = s.tape.call(b, callOutput(b, m), seed)
	}
	if err != nil {
		s.fault(b, m.id, err)
		return
	}
	for i, last := first, len(t.calls); i < last && t.err == nil; i++ {
		if depth == maxCallDepth {
			t.module = b
			t.fail("modules call each other more than %d deep", maxCallDepth)
			return
		}
		call, before := t.calls[i], t.time
		if r := s.fanOut(&call, depth+1); r != nil && t.err != tryLater {
			r.add(&call, t.time-before, t.err)
		}
		if s.trace != nil && t.err != tryLater {
			s.traceHandled(&call, t.time-before, t.err)
		}
	}
}

// callCopy hands s.call to a module's copy.
func (s *Scene) callCopy(b *binding, x plugins.Exchanger) error {
	t := &s.tx
	fuel, metered := b.burnt()
	started := time.Since(epoch)
	err := b.Copy.Call(s.now, s.call.Done(), x)
	spent := time.Since(epoch) - started
	b.calls, b.time, t.time = b.calls+1, b.time+spent, t.time+spent
	// WASM answers for no more time than its fuel explains. The rest was a wait for a core, or a pause of the machine.
	if after, _ := b.burnt(); metered {
		spent = min(spent, time.Duration(after-fuel)*timePerFuel)
	}
	t.charged += spent
	// Fuel and deadlines bound one call, and this bounds a long chain of them.
	if err == nil && len(t.calls) > freeCalls && t.charged > maxTxTime && !s.deadline.IsZero() {
		err = flood("calls between modules for more than %v", maxTxTime)
	}
	return err
}

// burnt is the fuel that a copy has used so far. WASM has burnt some in its set-up. A process never
// does, and its usage is dear to read, so it is asked once.
func (b *binding) burnt() (fuel uint64, metered bool) {
	if !b.unmetered {
		fuel = b.Copy.Usage().Fuel
		b.unmetered = fuel == 0
	}
	return fuel, !b.unmetered
}

// epoch turns the monotonic clock, which is the cheaper one to read, into a number.
var epoch = time.Now()

// bars says why a module cannot be called now, or nil.
func (s *Scene) bars(b *binding, subject *entity) *refusal {
	t := &s.tx
	if t.client {
		if left := s.throttled(t.subject, b); left > 0 {
			return &refusal{code: protocol.RefusedRate, reason: fmt.Sprintf("your messages made %s fail repeatedly; try again in %v", b.name(), left)}
		}
	}
	switch {
	case b.Quarantined:
		return &refusal{code: protocol.RefusedUnavailable, reason: b.name() + " is quarantined after repeated faults"}
	case b.Copy == nil:
		return tryLater
	case subject != nil && subject.behind != nil && !t.migrating:
		return subject.behind[b.name()]
	}
	return nil
}

// A Fault is a copy's abnormal end.
type Fault struct {
	*plugins.Fault
	Copy         plugins.Copy
	Module, Hash string
	Message      uint16
	// Player is whose action led to it, or 0 if the module did it by itself. Account is set if they are here.
	Player, Account uint64
}

func asFault(err error) *plugins.Fault {
	if f, ok := errors.AsType[*plugins.Fault](err); ok {
		return f
	}
	return &plugins.Fault{Kind: "trap", Message: err.Error()}
}

func (s *Scene) fault(b *binding, id uint16, err error) {
	t := &s.tx
	f := Fault{Fault: asFault(err), Copy: b.Copy, Module: b.name(), Hash: b.Hash, Message: id, Player: t.cause}
	if e := s.byPlayer[t.cause]; e != nil {
		f.Account = e.player.Account
		s.strike(e.player, b.Hash)
	}
	b.fuel += b.Copy.Usage().Fuel
	b.Copy, b.brokenAt = nil, s.tick
	s.stats.Faults++
	// A fault outranks any refusal before it: its message must never be delivered again.
	t.err = &refusal{code: protocol.RefusedFault, reason: fmt.Sprintf("%s failed (%s), and nothing was changed", b.name(), f.Kind)}
	s.cfg.Realm.Fault(s, f)
}

// restarting reports that a copy has lately faulted and its replacement is worth waiting for.
func (s *Scene) restarting() bool {
	for _, b := range s.modules.all {
		if b.Copy == nil && !b.Quarantined && s.tick-b.brokenAt < s.ticks(restartPatience) {
			return true
		}
	}
	return false
}
