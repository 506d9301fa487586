package scene

import (
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A scene moves to another node as the snapshot that a journal starts with, and a player as their character.

// packing is a scene's way to such a snapshot. refused is set once it is ordered. The scene then saves all that it has, in
// the batch after, and is frozen from the end of that tick until that is safe.
type packing struct {
	refused func()
	after   uint64
	frozen  bool
}

// Packed is the last that a scene asks of its realm before it moves. All that it has told anyone is saved by then.
type Packed struct {
	Snapshot *Snapshot
	Players  []*Player
}

// Pack has the scene finish with a Packed, for a node that has started the modules of a generation. If the scene has
// others, or is about to close, or the store is down, refused is called instead.
func (s *Scene) Pack(generation uint64, refused func()) {
	if !s.order(&Pack{generation, refused}) {
		refused()
	}
}

// Pack is the order of Scene.Pack.
type Pack struct {
	generation uint64
	refused    func()
}

func (o *Pack) obey(s *Scene, _ *resident) {
	switch {
	case s.replayed:
	case s.life.finished || s.modules.Generation != o.generation:
		o.refused()
	default:
		s.endJournal("the scene moved to another node")
		s.packing.refused = o.refused
	}
}

// stay calls off a move that has been ordered in this tick.
func (p *packing) stay() {
	if p.refused != nil && !p.frozen {
		p.refused()
		*p = packing{}
	}
}

// saveForMove comes before a tick's batch, since a snapshot does not say what is unsaved. A player who is about to be
// lent has their lender on this node, so the scene stays.
func (s *Scene) saveForMove() {
	lent := func(r *resident) bool { return !r.gone && r.leaving != nil && r.leaving.Loan != nil }
	if s.packing.refused == nil {
		return
	} else if s.life.Closing || s.down != nil || slices.ContainsFunc(s.residents.departing, lent) {
		s.packing.stay()
		return
	}
	for _, r := range s.everyone() {
		s.gate.SaveSoon(r.slot, true)
	}
	s.packing.after = s.gate.Barrier()
}

// pack is all that a frozen scene does.
func (s *Scene) pack() {
	s.chained, s.busy = false, false // so that the commit wakes it
	s.followStore()
	s.deliver()
	s.Answer()
	if s.gate.Committed() < s.packing.after || len(s.outgoing)+len(s.residents.closing) > 0 {
		return
	}
	for _, q := range s.inquiries.list() {
		if q.Message != nil {
			q.Message.missed()
			s.inquiries.forget(q.Waiter)
		}
	}
	packed := Packed{Snapshot: s.Snapshot()}
	for _, r := range s.everyone()[1:] {
		packed.Players = append(packed.Players, r.player)
	}
	s.life.finished = true
	s.cfg.Realm.Carry(packed)
}

// Unload takes from the inbox of a packed scene what must follow it, and those who were about to arrive. It is closed
// for anything further. Retire answers the rest.
func (s *Scene) Unload() (inputs []seat.Input, arrivals []Travel) {
	b := &s.inbox
	b.mu.Lock()
	defer b.mu.Unlock()
	var rest []seat.Input
	for _, in := range slices.Concat(b.inputs, b.later) {
		switch o := in.Order.(type) {
		case *Admit:
			arrivals = append(arrivals, Travel{o.who(), o.Character})
		case *request.Notice, *Deliver, *Answered, *Reply, *Stop:
			inputs = append(inputs, in)
		case *Message, *Amend:
			miss(o)
		default:
			rest = append(rest, in)
		}
	}
	b.inputs, b.later, b.closed = nil, rest, true
	return inputs, arrivals
}

// Pass queues a notice, or an order that waits for no outcome and may have come from another node.
func (s *Scene) Pass(o any) { s.inbox.put(o) }

// Unload ends the stay on this node of a player who is in no running scene, and whose last save is safe. It sends them
// all their output, and returns the input that must follow them, and the function that tells of the orders which cannot.
func (p *Player) Unload() (inputs []seat.Input, tellMissed func()) {
	p.seat.FlushAll()
	var missed []any
	for _, in := range slices.Concat(p.seat.Close()) {
		switch in.Order.(type) {
		case *Show, *Share, *Pause, *Refresh: // their next node has these anew
		case interface{ missed() }:
			missed = append(missed, in.Order)
		default:
			inputs = append(inputs, in)
		}
	}
	return inputs, func() {
		for _, o := range missed {
			miss(o)
		}
	}
}

// Load gives a player on their next node the input that has followed them.
func (p *Player) Load(inputs []seat.Input) { p.seat.Restore(inputs) }

func ofGroup(e attr.Entry) bool { return strings.HasPrefix(e.Key, protocol.GroupPrefix) }

// Abroad makes a character fit for another node, once all that they did on this one is safe.
func (c *Character) Abroad() {
	c.Attributes, c.Shares = slices.DeleteFunc(c.Attributes, ofGroup), nil
	c.Committed, c.Paused = ^uint64(0), true
}

// Unpack makes a scene of another node's Packed, whose copies the caller has completed. cfg is the scene's on this node,
// and players holds its players here, by ID.
func Unpack(snap *Snapshot, cfg Config, players map[uint64]*Player) (*Scene, error) {
	rate := snap.Config.TickRate
	cfg.Seed = snap.Config.Seed
	if cfg.Instance != nil {
		cfg.TickRate = rate // its lifetime is counted in ticks
	}
	snap.Config = cfg
	snap.retime(rate)
	for _, r := range snap.Residents {
		if r.Admit != nil {
			r.Admit.player = players[r.Admit.Identity.Player]
		}
	}
	s, err := restore(snap)
	if err != nil {
		return nil, err
	}
	s.minds.Drive(nil, 0) // their workers have stayed behind
	if cfg.TickRate != rate {
		s.history.Restart()
	}
	for _, r := range s.everyone()[1:] {
		s.views.Pause(r.slot, true)
		s.views.Refresh(r.slot)
		r.seat.Attach(r)
		s.residents.stall(r)
		s.forgetGroups(r)
	}
	return s, nil
}

// retime keeps the ticks that were noted at another rate as far from the present, in time, as they were.
// Clients and behaviours need nothing of the kind, since they start afresh after a move.
func (snap *Snapshot) retime(oldRate int) {
	now, rate := int64(snap.Tick), int64(snap.Config.TickRate)
	retimed := func(tick uint64) uint64 { return uint64(max(now+(int64(tick)-now)*rate/int64(oldRate), 0)) }
	snap.Life.Occupied = retimed(snap.Life.Occupied)
	for i, lazy := range snap.Gate.Lazy {
		snap.Gate.Lazy[i].Due = retimed(lazy.Due)
	}
	for i, q := range snap.Inquiries {
		snap.Inquiries[i].Tick = retimed(q.Tick)
	}
	for hash, tick := range snap.BrokenAt {
		snap.BrokenAt[hash] = retimed(tick)
	}
}

// forgetGroups has a player's groups shown anew, since they may have changed on the way.
func (s *Scene) forgetGroups(r *resident) {
	var orders []seat.Input
	for e := range s.attrs.Each(r.slot, protocol.GroupPrefix) {
		name, _ := e.Names()
		if last := len(orders) - 1; last < 0 || orders[last].Order.(*Show).Attribute != name {
			orders = append(orders, seat.Input{Order: &Show{Attribute: name}})
		}
	}
	r.character.Shares = nil
	r.seat.Restore(orders)
}
