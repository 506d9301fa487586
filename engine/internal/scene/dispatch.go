package scene

import (
	"fmt"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/host"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// act runs a message from a player's client or from an NPC, as one transaction.
func (s *Scene) act(sender entity.Slot, id uint16, payload []byte) *txn.Refusal {
	s.begin(sender, 0)
	return s.actOpen(abi.OriginClient, id, payload)
}

// actOpen is act for a transaction that has been begun.
func (s *Scene) actOpen(origin abi.Origin, id uint16, payload []byte) *txn.Refusal {
	if id < abi.FirstMessage {
		return txn.Refusalf(protocol.RefusedForbidden, "IDs below %d are the engine's own", abi.FirstMessage)
	}
	s.tx.Client = true
	return s.transact(&txn.Message{ID: id, Origin: origin, Subject: s.tx.Subject, Payload: payload}, refuseIfDown)
}

// transact gives a message to its subscribers and ends the open transaction.
func (s *Scene) transact(m *txn.Message, u urgency) *txn.Refusal {
	r := s.fanOut(m, 0)
	refused := s.end(u)
	s.count(r, m, s.tx.Time, refused)
	return refused
}

// fanOut calls a message's subscribers in order, until one refuses. It returns their route, which may be nil.
func (s *Scene) fanOut(m *txn.Message, depth int) *module.Route {
	t, r, taken := &s.tx, s.modules.Routes[m.ID], false
	var subscribers []module.Subscriber
	if r != nil {
		subscribers = r.Subscribers
	}
	for _, sub := range subscribers {
		m := *m
		senders := s.presentTo(sub, &m)
		switch homeOnly := s.Mirror() && !sub.OnMirror; {
		case m.ID >= abi.FirstMessage && sub.Senders&senders == 0, m.Module != "" && m.Module != sub.Name():
			continue
		case homeOnly && m.Origin != abi.OriginClient:
			continue
		case homeOnly:
			t.Refuse(txn.Refusalf(protocol.RefusedHomeOnly, "%s works only at home, not on a mirror", sub.Name()))
		default:
			taken = true
			s.invoke(sub.Binding, abi.OpEvent, &m, depth)
		}
		if t.Err != nil {
			return r
		}
	}
	switch {
	case taken || m.Optional:
	case m.Origin == abi.OriginClient && len(subscribers) > 0:
		t.Refuse(txn.Refusalf(protocol.RefusedForbidden, whoMaySend(subscribers), m.ID))
	case m.Origin == abi.OriginCall:
		t.Refuse(txn.Refusalf(protocol.RefusedUnavailable, "it needs message %d, which no module takes here", m.ID))
	default:
		t.Refuse(txn.Refusalf(protocol.RefusedUnknown, "no module takes message %d here", m.ID))
	}
	return r
}

// whoMaySend is the format of the refusal of a client's message that none of its subscribers takes.
func whoMaySend(subscribers []module.Subscriber) string {
	if slices.ContainsFunc(subscribers, func(sub module.Subscriber) bool { return sub.Senders&abi.FromLatest != 0 }) {
		return "message %d is taken only as a latest-wins message"
	}
	return "only modules may send message %d"
}

// presentTo gives a message the origin that a subscriber sees, and returns the kind of subscription that takes it.
func (s *Scene) presentTo(sub module.Subscriber, m *txn.Message) abi.Senders {
	switch {
	case s.format1() && m.Origin == abi.OriginReturnedPost:
		return abi.FromModules
	case m.Origin == abi.OriginClient && sub.Senders&abi.FromClients == 0 && s.entities.Kind(m.Subject) == abi.NPC && !s.format1():
		m.Origin = abi.OriginCall // a behaviour is a module too
	}
	return m.Origin.Senders()
}

// invoke calls one module, and then the modules that it has called.
func (s *Scene) invoke(b *module.Binding, op abi.Op, m *txn.Message, depth int) {
	t := &s.tx
	if r := s.blocked(b, m.Subject); r != nil {
		t.Refuse(r)
		return
	}
	subject := s.entities.ID(m.Subject)
	seed := b.Seed(s.tick, m.ID, subject)
	nowMS := s.nowMS
	if q := s.inquiries.of(t.Waiter); q != nil {
		nowMS = q.NowMS
	}
	s.call.Reset()
	s.call.Begin(op).U16(m.ID).U64(subject).Bytes(m.Payload).U8(uint8(m.Origin)).U64(m.From).Text(m.FromScene).
		U64(s.tick).I64(nowMS).I32(s.utcOffset).U64(seed)
	if m.Why != "" {
		s.call.Text(m.Why)
	}

	if s.cfg.Ledger {
		s.noteTurn(b, m, depth)
	}
	first := len(t.Calls)
	t.Module, t.Message, t.Aside = b.Name(), m.ID, m.Aside
	var err error
	if s.journal == nil {
		err = s.callCopy(b, s.host)
	} else {
		err = s.journalCall(b, m, seed)
	}
	if err != nil {
		s.fault(b, m.ID, err)
		return
	}
	if t.Err != nil && !t.Asked {
		b.Refused()
	}
	for i, last := first, len(t.Calls); i < last && t.Err == nil; i++ {
		if depth == maxCallDepth {
			t.Module = b.Name()
			t.Fail("modules call each other more than %d deep", maxCallDepth)
			return
		}
		call, before := t.Calls[i], t.Time
		r := s.fanOut(&call, depth+1)
		s.count(r, &call, t.Time-before, t.Err)
	}
}

// callCopy hands s.call to a module's copy.
func (s *Scene) callCopy(b *module.Binding, x plugins.Exchanger) error {
	t := &s.tx
	spent, charged, err := b.Call(s.now, s.call.Done(), x)
	t.Time += spent
	t.Charged += charged
	// Fuel and deadlines bound one call, and this bounds a long chain of them.
	if err == nil && len(t.Calls) > freeCalls && t.Charged > maxTxTime && !s.deadline.IsZero() {
		err = host.Flood(fmt.Sprint("calls between modules for more than ", maxTxTime))
	}
	return err
}

// blocked says why a module cannot be called now, or nil.
func (s *Scene) blocked(b *module.Binding, subject entity.Slot) *txn.Refusal {
	t := &s.tx
	if t.Client {
		if left := s.throttled(t.Subject, b); left > 0 {
			return txn.Refusalf(protocol.RefusedRate, "your messages made %s fail repeatedly; try again in %v", b.Name(), left)
		}
	}
	switch {
	case b.Quarantined && s.format1():
		return txn.Refusalf(protocol.RefusedUnavailable, "%s is quarantined after repeated faults", b.Name())
	case b.Quarantined:
		return txn.Refusalf(protocol.RefusedUnavailable, "%s is quarantined, since it has failed", b.Name())
	case b.Copy == nil:
		return txn.TryLater
	case t.Migrating:
		return nil
	}
	return s.behind(subject, b.Name())
}

func (s *Scene) fault(b *module.Binding, id uint16, err error) {
	t := &s.tx
	f := module.Fault{Fault: module.AsFault(err), Copy: b.Copy, Module: b.Name(), Hash: b.Hash, Message: id, Player: t.Cause}
	// One that has met an unmigrated player has read nothing of theirs, and may have tripped over that.
	f.Blameless = t.Err == txn.TryLater && len(s.migrations.met) > 0
	if f.Blameless {
		b.Break(s.tick)
		s.cfg.Realm.Fault(f)
		return
	}
	if r := s.residents.byPlayer[t.Cause]; r != nil {
		f.Account = r.player.Account
		r.character.Strikes.add(b.Hash, s.nowMS)
	}
	b.Break(s.tick)
	s.stats.Faults++
	// A fault outranks any refusal before it: its message must never be delivered again.
	t.Err = txn.Refusalf(protocol.RefusedFault, "%s failed (%s), and nothing was changed", b.Name(), f.Kind)
	s.cfg.Realm.Fault(f)
}

// restarting reports that a copy has lately faulted and its replacement is worth waiting for.
func (s *Scene) restarting() bool { return s.modules.Broken(s.tick, s.ticks(restartPatience)) }
