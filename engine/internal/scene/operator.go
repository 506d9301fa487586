package scene

import (
	"cmp"
	"errors"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/amend"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A Message is run for an operator. For a player it runs as if their client had sent it, after all that the client has sent; the
// client gets the answers, but hears nothing of a refusal. For a scene it runs as if another scene's module had sent it.
type Message struct {
	ID       uint16
	Payload  []byte
	Operator string `cbor:",omitempty"`
	// Module is set for an abi.EventCommand, and is the only one that gets it.
	Module string `cbor:",omitempty"`
	// Done is called on the scene's goroutine, once its effects are safe or it is refused. Only a command has an answer.
	Done func(answer []byte, err error) `cbor:"-"`
}

// Act runs a message for the player.
func (p *Player) Act(m Message) { p.order(&m) }

// Tell runs a message for the scene.
func (s *Scene) Tell(m Message) {
	if !s.order(&m) {
		m.Done(nil, ErrClosed)
	}
}

func (o *Message) missed() { outcome[[]byte](o.Done).tell(nil, ErrLeft) }

func (o *Message) obey(s *Scene, r *resident) {
	waiter := s.inquiries.numbered(0)
	waiter.Entity = s.entities.Ref(r.slot)
	o.run(s, waiter)
}

func (o *Message) run(s *Scene, waiter txn.Waiter) {
	r := s.residents.at(waiter.Entity.Slot)
	if r == nil || r.gone || !s.entities.Holds(waiter.Entity) {
		o.missed()
		return
	}
	t := s.begin(r.slot, 0)
	t.Waiter, t.Source.Operator = waiter, o.Operator
	m := txn.Message{ID: o.ID, Subject: r.slot, Payload: o.Payload}
	var refused *txn.Refusal
	switch b := s.modules.Handler(o.ID, o.Module, s.Mirror()); {
	case b != nil:
		command := abi.Fields(o.Payload)
		t.Source.Reason = "command " + command.Text()
		refused = s.transactWith(b, &m, refuseIfDown)
	case o.Module != "":
		refused = txn.Refusalf(protocol.RefusedUnknown, "%s does not run in scene %s", o.Module, s.cfg.Name)
	case r.player != nil:
		refused = s.actOpen(abi.OriginClient, o.ID, o.Payload)
	default:
		m.Origin = abi.OriginNotice
		refused = s.transact(&m, refuseIfDown)
	}
	if s.catchUp(refused) {
		o.run(s, waiter)
	} else if t.Asked {
		s.inquiries.of(waiter).Message = o
	} else {
		outcome[[]byte](o.Done).give(s, t.Answer, refused)
	}
}

// Amend changes the player for an operator. done is as for a Message.
func (p *Player) Amend(a amend.Amendment, done func([]amend.Change, error)) { p.order(&Amend{a, done}) }

// Amend changes the scene's own rows in the same way.
func (s *Scene) Amend(a amend.Amendment, done func([]amend.Change, error)) {
	if !s.order(&Amend{a, done}) {
		done(nil, ErrClosed)
	}
}

// Amend is the order of those two.
type Amend struct {
	Amendment amend.Amendment
	done      outcome[[]amend.Change]
}

func (o *Amend) missed() { o.done.tell(nil, ErrLeft) }

func (o *Amend) obey(s *Scene, r *resident) {
	a := &o.Amendment
	changes, err := a.Changes(func(key string) abi.Value {
		name, key, _ := saved.Row{Key: key}.Attribute()
		return s.attrs.Value(r.slot, name, key)
	})
	if a.Checked {
		err = cmp.Or(a.Check(s.savedRows(r), s.attrs.Declared()), err)
	}
	forgets := len(a.Forget) > 0
	if forgets {
		changes = s.mentions(r, a)
	}
	if err != nil || forgets && len(changes) == 0 {
		o.done.tell(nil, err)
		return
	}
	t := s.begin(r.slot, 0)
	t.Durable, t.Source = true, ledger.Source{Reason: a.Reason, Operator: a.Operator}
	for _, c := range changes {
		name, key, _ := saved.Row{Key: c.Key}.Attribute()
		if e := s.host.Write(r.slot, name, key, c.New); e != nil && name == saved.TimerName && !forgets {
			s.attrs.Keep(e, abi.Durable)
		}
	}
	if a.To != "" {
		s.host.Teleport(r.slot, saved.Spot{Scene: a.To})
	}
	refused := s.end(refuseIfDown)
	if refused == nil && !s.format1() {
		s.gate.SaveSoon(r.slot, true)
		s.posts.expect(r)
	}
	if refused == nil && a.Checked {
		s.migrateAll(r)
	}
	if a.Retry || a.Checked {
		s.forgiveFaults()
		r.tried = nil
	}
	o.done.give(s, changes, refused)
}

// mentions lists what an amendment makes a resident forget. What a player is told of their groups follows by itself.
func (s *Scene) mentions(r *resident, a *amend.Amendment) (changes []amend.Change) {
	for e := range s.attrs.Each(r.slot, "") {
		if !strings.HasPrefix(e.Key, protocol.GroupPrefix) {
			changes = a.Forgotten(changes, e.Key, e.Value)
		}
	}
	return changes
}

// savedRows lists what a resident has that is or will be saved.
func (s *Scene) savedRows(r *resident) (rows []saved.Row) {
	for e := range s.attrs.Each(r.slot, "") {
		if !e.Deleted() && e.Keeping != abi.Unsaved {
			rows = append(rows, e.Row(""))
		}
	}
	return rows
}

// An outcome is how an operator hears what came of an order. It is nil in a replay.
type outcome[T any] func(T, error)

func (done outcome[T]) tell(result T, err error) {
	if done != nil {
		done(result, err)
	}
}

// give reports the outcome of the transaction that has just ended.
func (done outcome[T]) give(s *Scene, result T, refused *txn.Refusal) {
	if refused != nil {
		done.tell(*new(T), errors.New(refused.Reason))
	} else {
		s.hold(s.attrs.Wait(), then(func() { done.tell(result, nil) }))
	}
}
