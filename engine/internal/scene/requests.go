package scene

import (
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A Request is what a scene asks of its realm: a Serve, or one of the types below. It leaves the scene once its transaction is saved.
type Request any

// Travel takes a player to where their character is bound for.
type Travel struct {
	Player    *Player
	Character Character
}

// Left says that a player has left the server, and that their last save is with the store.
type Left struct {
	Player  *Player
	Strikes Strikes
}

// Closing says that this instance should get no more players.
type Closing struct{}

// Send takes a notice to a Player, to a Scene or to all, as its Route says.
type Send struct {
	Route  abi.Route
	Player uint64
	Scene  string
	Notice *Notice
}

// EnterInstance opens an instance unless it is open, and brings players there.
type EnterInstance struct {
	Template, Key string
	Params        []byte
	Players       []uint64
}

// FileTicket signs players up for a match. From is the player that its transaction was about.
type FileTicket struct {
	Activity, Template string
	Data               []byte
	Members            []Member
	From               uint64
}

// A Member is one player on a ticket.
type Member struct {
	Player uint64
	Level  int32
	Power  int64
}

// CancelTicket withdraws a player's sign-up.
type CancelTicket struct{ Player uint64 }

// then is the scene's own business, which waits among the requests and which the realm never sees.
type then func()

type heldRequest struct {
	wait uint64
	Request
}

// hold queues a request until the commit of a tick is safe.
func (s *Scene) hold(wait uint64, r Request) { s.outgoing = append(s.outgoing, heldRequest{wait, r}) }

// request adds a request, which the running module has made by a record, to the transaction.
func (s *Scene) request(r Request, op abi.Op, record []byte) {
	t := &s.tx
	if len(s.outgoing) >= maxOutgoing {
		t.overloaded("too many messages to other scenes are waiting")
		return
	}
	t.requests = append(t.requests, r)
	if s.journal != nil {
		t.effects = append(t.effects, Effect{EffectRequest, s.residents.playerID(t.subject), t.module.name(), uint16(op), t.keep(record)})
	}
}

// askRealm reads and checks a module's record that the realm obeys.
func (s *Scene) askRealm(r *abi.Reader) {
	t, op, record := &s.tx, r.Op(), r.Rest()
	switch {
	case op == abi.OpRequest:
		s.request(s.serve(r), op, record)
	case s.Mirror():
		t.refuse(&refusal{code: protocol.RefusedHomeOnly, reason: "instances and sign-ups work only at home, not on a mirror"})
	case op == abi.OpEnterInstance:
		s.request(s.readEnterInstance(r), op, record)
	case op == abi.OpFileTicket:
		s.request(s.readFileTicket(r), op, record)
	default:
		s.request(CancelTicket{r.U64()}, op, record)
	}
}

func (s *Scene) readEnterInstance(r *abi.Reader) EnterInstance {
	t, enter := &s.tx, EnterInstance{Template: r.Text(), Key: r.Text(), Params: slices.Clone(r.Bytes())}
	if !slices.Contains(s.cfg.World.Templates, enter.Template) {
		t.fail("hotbay.toml has no template %q", clip(enter.Template, attr.MaxNameBytes))
	}
	t.fits("an instance's key", len(enter.Key), attr.MaxNameBytes)
	t.fits("an instance's parameters", len(enter.Params), attr.MaxValueBytes)
	for range t.group(r.Count(8)) {
		enter.Players = append(enter.Players, r.U64())
	}
	return enter
}

func (s *Scene) readFileTicket(r *abi.Reader) FileTicket {
	t := &s.tx
	ticket := FileTicket{Activity: r.Text(), Template: r.Text(), Data: slices.Clone(r.Bytes()), From: s.residents.playerID(t.subject)}
	t.fits("an activity's name", len(ticket.Activity), attr.MaxNameBytes)
	t.fits("a template's name", len(ticket.Template), attr.MaxNameBytes)
	t.fits("a ticket's data", len(ticket.Data), maxTicketBytes)
	for range t.group(r.Count(20)) {
		ticket.Members = append(ticket.Members, Member{r.U64(), r.I32(), r.I64()})
	}
	return ticket
}

// group returns the size of a group, or dooms the transaction and returns 0.
func (t *tx) group(players int) int {
	if players < 1 || players > maxGroup {
		t.fail("a group takes 1 to %d players, not %d", maxGroup, players)
		return 0
	}
	return players
}

// deliver sends out what no longer waits, but for the output of the players who are here.
func (s *Scene) deliver() {
	s.packDeparted()
	kept := s.outgoing[:0]
	for _, h := range s.outgoing {
		if !s.gate.Passes(h.wait, len(kept) > 0) {
			kept = append(kept, h)
		} else if f, own := h.Request.(then); own {
			f()
		} else {
			s.cfg.Realm.Carry(h.Request)
		}
	}
	clear(s.outgoing[len(kept):])
	s.outgoing = kept
	s.residents.closing = slices.DeleteFunc(s.residents.closing, s.bidFarewell)
}
