package scene

import (
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Admit queues a loaded or travelling player's arrival, and takes their character over. It reports false if the scene has finished.
func (s *Scene) Admit(p *Player, c Character) bool { return s.order(admission(p, c)) }

// Admit is the order of Scene.Admit.
type Admit struct {
	Identity  seat.Identity
	Character Character
	// Pending is the input that the last scene had taken and did not get to.
	Pending []seat.Input
	player  *Player
}

func admission(p *Player, c Character) *Admit {
	pending := slices.Clone(p.seat.Pending())
	for i := range pending {
		pending[i].Payload = slices.Clone(pending[i].Payload)
	}
	return &Admit{p.Identity, c, pending, p}
}

// who returns the player, whom a replay has to make up.
func (o *Admit) who() *Player {
	if o.player == nil {
		o.player = NewPlayer(o.Identity, Nowhere{})
		o.player.seat.SetPending(o.Pending)
	}
	return o.player
}

func (o *Admit) obey(s *Scene, _ *resident) {
	switch {
	case s.life.finished:
		o.who().Abandon(protocol.CloseShutdown, "the server is stopping")
	case o.Character.Generation > s.modules.Generation:
		s.order(o) // the player's state is newer than this scene's modules, whose switch is on its way
	case !s.format1() && s.late():
		s.order(o) // a rush of logins must not hold up those who are playing
	default:
		s.admit(o.who(), o.Character)
	}
}

func (s *Scene) admit(p *Player, c Character) {
	slot := s.entities.Add(entity.Info{Kind: abi.Player, Player: p.Player, Name: p.Name, Realm: p.Realm})
	r := s.seatPlayer(slot, p, c)
	r.fresh, r.character.Arrived = c.First && !c.Arrived, true
	if s.cfg.Instance == nil {
		r.character.Place.Exit = saved.Spot{}
	}
	at := c.Place.At
	body := space.Body{Pos: maps.Point{X: at.X, Y: at.Y}, Height: at.Height, Speed: s.space.Speed(), Facing: at.Facing, Mode: c.Mode}
	if c.OwnSpeed {
		body.Speed = c.Speed
	}
	s.space.Enter(slot, s.space.Map(at.Map), body)
	s.views.Pause(slot, c.Paused)
	var owner saved.OwnerID
	if p.Realm == "" {
		owner = saved.PlayerOwner(p.Player)
	}
	s.adopt(r, owner, attr.Separate(c.Attributes), c.Committed)
	s.attrs.SetAccount(slot, saved.AccountOwner(p.Account))
	r.seat.Rebase(s.gate, c.Committed)
	s.boundHolds(r.seat.Pending()) // what is left over asks for the last scene's ticks
	r.seat.Attach(r)
	s.residents.stall(r)
	s.gate.SaveSoon(slot, r.fresh)
	if back := c.LeftMS - s.nowMS; back > time.Second.Milliseconds() {
		s.followClock(back, slot)
	}
	s.migrateAll(r)

	ref := s.entities.Ref(slot)
	if !c.Arrived {
		if s.Mirror() {
			r.character.Status = abi.Away
		}
		s.raise(Event{ID: abi.EventConnect, Entity: ref, Payload: new(abi.Writer).Bool(c.First).Done()})
	}
	s.raise(Event{ID: abi.EventSceneEnter, Entity: ref})
	s.space.Rezone(slot)
	s.checkClient(r)
}

// A Departure is a player's way out of the scene: To another, or off the server.
type Departure struct {
	To saved.Spot
	// A Final one ends the stay. Once the last output has gone, the session is
	// closed with Code and Reason, or left to the lender of a Loan.
	Final  bool
	Code   protocol.CloseCode
	Reason string
	Loan   *Lend
	// Begun is set once the leaving handlers run, which can no longer change the way.
	Begun bool
}

func closeWith(code protocol.CloseCode, reason string) *Departure {
	return &Departure{Final: true, Code: code, Reason: reason}
}

var leaving = &txn.Refusal{Code: protocol.RefusedLeaving, Reason: "the session is ending"}

// setDeparture sets a player's way out. Leaving the server outranks travelling.
func (r *resident) setDeparture(d *Departure) {
	if r.leaving == nil || !r.leaving.Begun && !r.leaving.Final {
		r.leaving = d
	}
}

// leave has a player go once the open transaction commits.
func (s *Scene) leave(player entity.Slot, d *Departure) {
	r := s.residents.at(player)
	before := r.leaving
	s.tx.Undo = append(s.tx.Undo, func() { r.leaving = before })
	s.space.Touch(r.slot)
	r.setDeparture(d)
}

// sendOff is leave outside a transaction.
func (s *Scene) sendOff(r *resident, d *Departure) {
	r.setDeparture(d)
	s.residents.listDeparture(r)
}

func (all *residents) listDeparture(r *resident) {
	if r.leaving != nil && !r.departs {
		r.departs = true
		all.departing = append(all.departing, r)
	}
}

// wayOut is how a player leaves this scene for good.
func (s *Scene) wayOut(r *resident) *Departure {
	if s.cfg.Instance == nil {
		return &Departure{To: s.spotOf(r.slot)} // the realm finds another scene with this map
	}
	if s.Mirror() {
		return closeWith(protocol.CloseReturn, "the match is over")
	}
	return &Departure{To: r.character.Place.Exit}
}

// departAll lets the listed players go, unless a copy that should hear of it is being replaced.
func (s *Scene) departAll() {
	all, n := &s.residents, 0
	for ; n < len(all.departing) && !s.restarting(); n++ {
		s.depart(all.departing[n])
	}
	all.departing = slices.Delete(all.departing, 0, n)
}

func (s *Scene) depart(r *resident) {
	d, ref := r.leaving, s.entities.Ref(r.slot)
	d.Begun = true
	s.events.hurry(ref)
	s.space.LeaveZones(r.slot)
	s.raise(Event{ID: abi.EventSceneLeave, Entity: ref})
	if d.Final {
		r.player.gone.Store(true)
		s.raise(Event{ID: abi.EventDisconnect, Entity: ref})
	}
	s.runEvents()

	switch place, here := &r.character.Place, s.spotOf(r.slot); {
	case d.Final:
		place.At = here
	case s.cfg.Instance == nil:
		place.At, place.Exit = d.To, here
	default:
		place.At = d.To
	}
	if d.Loan != nil {
		d.Loan.finish(s, r)
	}
	s.unseat(r)

	// The request leaves after this tick's batch, so no later save of the player can come before it.
	if !d.Final {
		r.seat.Detach()
		s.hold(0, then(func() { s.handOver(r) }))
		return
	}
	for _, in := range r.player.shut(s.journal) {
		s.refuseFrame(r, in.Number, in.MessageID(), leaving, 0)
	}
	s.residents.closing = append(s.residents.closing, r)
	s.hold(0, Left{r.player, r.character.Strikes})
}

// unseat takes a player out of the scene's parts. Their attributes stay until they have been saved.
func (s *Scene) unseat(r *resident) {
	c, b := &r.character, s.space.Body(r.slot)
	c.Mode, c.Speed, c.OwnSpeed = b.Mode, b.Speed, b.Speed != s.space.Speed()
	c.Generation, c.LeftMS, c.Paused = s.modules.Generation, s.nowMS, s.views.Viewer(r.slot).Paused
	r.gone = true
	delete(s.residents.byPlayer, r.id)
	s.gate.SaveSoon(r.slot, true)
	s.views.Blind(r.slot)
	s.space.Leave(r.slot)
	(*observer)(s).Removed(r.slot)
}

// packDeparted gives those who have just left their attributes back, if anyone may still need them.
func (s *Scene) packDeparted() {
	for _, slot := range s.entities.Removed() {
		if r := s.residents.at(slot); r != nil && r.character.Attributes == nil && (!r.leaving.Final || s.Mirror()) {
			r.character.Attributes = s.attrs.Export(slot)
		}
	}
}

func (s *Scene) handOver(r *resident) {
	r.seat.Flush(s.gate, seat.Output{})
	r.character.Committed = s.gate.Committed()
	s.cfg.Realm.Carry(Travel{r.player, r.character})
}

// closeSession closes the session of a player who has left, and reports false if their last output must wait first.
func (s *Scene) closeSession(r *resident) bool {
	r.seat.Flush(s.gate, seat.Output{})
	switch d := r.leaving; {
	case r.seat.Held() && s.down == nil:
		return false
	case d.Loan != nil:
		d.Loan.to().Gone()
	default:
		r.seat.Link().Close(d.Code, d.Reason)
	}
	return true
}
