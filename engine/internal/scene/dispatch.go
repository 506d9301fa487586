package scene

import (
	"errors"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A message is what a module is called with.
type message struct {
	id        uint16
	origin    abi.Origin
	subject   entity.Slot
	payload   []byte
	from      uint64
	fromScene string
	// optional marks one that needs no subscriber.
	optional bool
	// A post that has returned is for the module that sent it, if that is known, and says why.
	module, why string
}

// senders is the kind of subscription that takes the message.
func (m *message) senders() abi.Senders {
	switch m.origin {
	case abi.OriginClient:
		return abi.FromClients
	case abi.OriginReturnedPost:
		return abi.FromReturns
	}
	return abi.FromModules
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

func (s *Scene) subscribers(id uint16) []subscriber {
	if r := s.modules.routes[id]; r != nil {
		return r.subscribers
	}
	return nil
}

// act runs a message from a player's client or from an NPC, as one transaction.
func (s *Scene) act(sender entity.Slot, id uint16, payload []byte) *refusal {
	if id < abi.FirstMessage {
		return refusalf(protocol.RefusedForbidden, "IDs below %d are the engine's own", abi.FirstMessage)
	}
	s.begin(sender, 0).client = true
	return s.transact(&message{id: id, origin: abi.OriginClient, subject: sender, payload: payload}, refuseIfDown)
}

// transact gives a message to its subscribers and ends the open transaction.
func (s *Scene) transact(m *message, u urgency) *refusal {
	r := s.fanOut(m, 0)
	refused := s.end(u)
	s.count(r, m, s.tx.time, refused)
	return refused
}

// fanOut calls a message's subscribers in order, until one refuses. It returns their route, which may be nil.
func (s *Scene) fanOut(m *message, depth int) *route {
	t, r, taken := &s.tx, s.modules.routes[m.id], false
	var subscribers []subscriber
	if r != nil {
		subscribers = r.subscribers
	}
	for _, sub := range subscribers {
		m := *m
		if m.origin == abi.OriginClient && sub.Senders&abi.FromClients == 0 && s.entities.Kind(m.subject) == abi.NPC {
			m.origin = abi.OriginCall // a behaviour is a module too
		}
		switch homeOnly := s.Mirror() && !sub.OnMirror; {
		case m.id >= abi.FirstMessage && sub.Senders&m.senders() == 0, m.module != "" && m.module != sub.name():
			continue
		case homeOnly && m.origin != abi.OriginClient:
			continue
		case homeOnly:
			t.refuse(refusalf(protocol.RefusedHomeOnly, "%s works only at home, not on a mirror", sub.name()))
		default:
			taken = true
			s.invoke(sub.binding, abi.OpEvent, &m, depth)
		}
		if t.err != nil {
			return r
		}
	}
	switch {
	case taken || m.optional:
	case m.origin == abi.OriginClient && len(subscribers) > 0:
		t.refuse(refusalf(protocol.RefusedForbidden, "only modules may send message %d", m.id))
	case m.origin == abi.OriginCall:
		t.refuse(refusalf(protocol.RefusedUnavailable, "it needs message %d, which no module takes here", m.id))
	default:
		t.refuse(refusalf(protocol.RefusedUnknown, "no module takes message %d here", m.id))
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
	subject := s.entities.ID(m.subject)
	seed := b.dice.throw(s.tick, m.id, subject)
	s.call.Reset()
	s.call.Begin(op).U16(m.id).U64(subject).Bytes(m.payload).U8(uint8(m.origin)).U64(m.from).Text(m.fromScene).
		U64(s.tick).I64(s.nowMS).I32(s.utcOffset).U64(seed)
	if m.why != "" {
		s.call.Text(m.why)
	}

	first := len(t.calls)
	t.module, t.message = b, m.id
	var err error
	if s.journal == nil {
		err = s.callCopy(b, (*exchanger)(s))
	} else {
		err = s.journalCall(b, m, seed)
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
		r := s.fanOut(&call, depth+1)
		s.count(r, &call, t.time-before, t.err)
	}
}

// callCopy hands s.call to a module's copy.
func (s *Scene) callCopy(b *binding, x plugins.Exchanger) error {
	t := &s.tx
	fuel, metered := b.burnt()
	started := time.Since(epoch)
	err := b.Copy.Call(s.now, s.call.Done(), x)
	spent := time.Since(epoch) - started
	b.calls++
	b.time += spent
	t.time += spent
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
func (s *Scene) bars(b *binding, subject entity.Slot) *refusal {
	t := &s.tx
	if t.client {
		if left := s.throttled(t.subject, b); left > 0 {
			return refusalf(protocol.RefusedRate, "your messages made %s fail repeatedly; try again in %v", b.name(), left)
		}
	}
	switch {
	case b.Quarantined:
		return refusalf(protocol.RefusedUnavailable, "%s is quarantined, since it has failed", b.name())
	case b.Copy == nil:
		return tryLater
	case t.migrating:
		return nil
	}
	return s.behind(subject, b)
}

// A Fault is a copy's abnormal end.
type Fault struct {
	*plugins.Fault
	Copy         *Copy
	Module, Hash string
	Message      uint16
	// Player is whose action led to it, or 0 if the module did it by itself. Account is set if they are here.
	Player, Account uint64
}

// AsFault describes the error of a call.
func AsFault(err error) *plugins.Fault {
	if f, ok := errors.AsType[*plugins.Fault](err); ok {
		return f
	}
	return &plugins.Fault{Kind: "trap", Message: err.Error()}
}

func (s *Scene) fault(b *binding, id uint16, err error) {
	t := &s.tx
	f := Fault{Fault: AsFault(err), Copy: b.Copy, Module: b.name(), Hash: b.Hash, Message: id, Player: t.cause}
	if r := s.residents.byPlayer[t.cause]; r != nil {
		f.Account = r.player.Account
		r.character.Strikes.add(b.Hash, s.nowMS)
	}
	b.fuel += b.Copy.Usage().Fuel
	b.Copy, b.brokenAt = nil, s.tick
	s.stats.Faults++
	// A fault outranks any refusal before it: its message must never be delivered again.
	t.err = refusalf(protocol.RefusedFault, "%s failed (%s), and nothing was changed", b.name(), f.Kind)
	s.cfg.Realm.Fault(f)
}

// restarting reports that a copy has lately faulted and its replacement is worth waiting for.
func (s *Scene) restarting() bool {
	return slices.ContainsFunc(s.modules.all, func(b *binding) bool {
		return b.Copy == nil && !b.Quarantined && s.tick-b.brokenAt < s.ticks(restartPatience)
	})
}
