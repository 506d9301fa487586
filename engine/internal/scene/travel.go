package scene

import (
	"slices"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A Spot is somewhere in the realm. An empty Map is the scene's first, and a zero position that map's start.
type Spot struct {
	Scene  string           `json:"scene"`
	Map    string           `json:"map"`
	X      float64          `json:"x"`
	Y      float64          `json:"y"`
	Facing protocol.Heading `json:"-"`
}

// place is where a player is, and where they stood before they went into an instance.
type place struct {
	Spot
	exit Spot
}

// write appends the place as a row's value.
func (p *place) write(w, scratch *abi.Writer) {
	scratch.Reset()
	for _, spot := range [...]*Spot{&p.Spot, &p.exit} {
		scratch.Text(spot.Scene).Text(spot.Map).F64(spot.X).F64(spot.Y).U8(uint8(spot.Facing))
	}
	w.U8(uint8(abi.Bytes)).Bytes(scratch.Done())
}

func readPlace(row Row) (p place) {
	_, _, v := row.Attribute()
	r := abi.Fields([]byte(v.Data))
	for _, spot := range [...]*Spot{&p.Spot, &p.exit} {
		*spot = Spot{r.Text(), r.Text(), r.F64(), r.F64(), protocol.Heading(r.U8())}
	}
	return p
}

// SavedSpot is where a player's rows say that they are.
func SavedSpot(rows []Row) Spot {
	if i := slices.IndexFunc(rows, func(r Row) bool { return r.Key == placeKey }); i >= 0 {
		return readPlace(rows[i]).Spot
	}
	return Spot{}
}

func (s *Scene) spotOf(e *entity) Spot {
	spot := Spot{Scene: s.cfg.Name, X: e.pos.X, Y: e.pos.Y, Facing: e.facing}
	if e.space != nil {
		spot.Map = e.space.Name
	}
	return spot
}

// Destination is where a loaded or travelling player is bound for.
func (p *Player) Destination() Spot { return p.place.Spot }

// Redirect binds a loaded or travelling player for another spot.
func (p *Player) Redirect(to Spot) { p.place.Spot = to }

// TakeExit binds a player whose destination is gone for their exit, and reports whether they had one.
func (p *Player) TakeExit() bool {
	p.place = place{Spot: p.place.exit}
	return p.place.Scene != ""
}

// Admit queues a loaded or travelling player's arrival. It reports false if the scene has finished.
func (s *Scene) Admit(p *Player) bool { return s.control(&admitOrder{p}) }

type admitOrder struct{ player *Player }

func (o *admitOrder) obey(s *Scene, _ *entity) { s.admit(o.player) }

func (s *Scene) admit(p *Player) {
	if s.life.finished {
		p.Abandon(protocol.CloseShutdown, "the server is stopping")
		return
	}
	if p.generation > s.modules.generation {
		// The player's state is newer than this scene's modules, whose switch is on its way.
		s.Admit(p)
		return
	}
	e := s.add(abi.Player, p.state)
	e.player, e.viewer, e.name, e.mode = p, &viewer{fresh: true}, p.Name, p.mode
	s.slotView(e.slot).player = true
	e.fresh, e.facing, e.index = p.first && !p.arrived, p.place.Facing, len(s.players)
	if p.ownSpeed {
		e.speed = p.speed
	}
	if s.cfg.Instance == nil {
		p.place.exit = Spot{}
	}
	e.gone = false
	if sp, at := s.space(p.place.Map), (maps.Point{X: p.place.X, Y: p.place.Y}); sp != nil {
		e.space, e.pos = sp, s.landing(sp, at)
	} else if len(s.spaces) > 0 {
		e.space, e.pos = s.spaces[0], s.start(s.spaces[0])
	}
	s.players, s.byPlayer[p.Player] = append(s.players, e), e
	s.file(e)
	s.adopt(e, p.committed)
	for i := range p.out.held {
		if h := &p.out.held[i]; h.wait > p.committed {
			h.wait = s.barrier()
		} else {
			h.wait = 0
		}
	}
	p.setScene(s)
	s.stall(e)
	s.saveSoon(e, e.fresh)
	s.migrateAll(e)

	if !p.arrived {
		p.arrived = true
		if s.Mirror() {
			p.status = abi.Away
		}
		var w abi.Writer
		s.raise(event{id: abi.EventConnect, entity: e, payload: w.Bool(p.first).Done()})
	}
	s.raise(event{id: abi.EventSceneEnter, entity: e})
	s.rezone(e)
}

// A departure is a player's way out of the scene: to another, or off the server.
type departure struct {
	to Spot
	// A final one ends the stay. Once the last output has gone, the session is
	// closed with closeCode and reason, or left to the lender of a loan.
	final     bool
	closeCode protocol.CloseCode
	reason    string
	loan      *lendOrder
	// begun is set once the leaving handlers run, which can no longer change the way.
	begun bool
}

func closeWith(code protocol.CloseCode, reason string) *departure {
	return &departure{final: true, closeCode: code, reason: reason}
}

func (p *Player) bidFarewell() {
	if d := p.farewell; d.loan != nil {
		d.loan.lender.Gone()
	} else {
		p.link.Close(d.closeCode, d.reason)
	}
}

var leaving = &refusal{code: protocol.RefusedLeaving, reason: "the session is ending"}

// leave sets a player's way out. Leaving the server outranks travelling.
func (e *entity) leave(d *departure) {
	if e.leaving == nil || !e.leaving.begun && !e.leaving.final {
		e.leaving = d
	}
}

// sendOff is leave outside a transaction.
func (s *Scene) sendOff(e *entity, d *departure) {
	e.leave(d)
	s.listDeparture(e)
}

func (s *Scene) listDeparture(e *entity) {
	if e.leaving != nil && !e.departs {
		e.departs = true
		s.departing = append(s.departing, e)
	}
}

// wayOut is how a player leaves this instance.
func (s *Scene) wayOut(e *entity) *departure {
	if s.Mirror() {
		return closeWith(protocol.CloseReturn, "the match is over")
	}
	return &departure{to: e.player.place.exit}
}

// departAll lets the listed players go, unless a copy that should hear of it is being replaced.
func (s *Scene) departAll() {
	n := 0
	for ; n < len(s.departing) && !s.restarting(); n++ {
		s.depart(s.departing[n])
	}
	s.departing = dropFirst(s.departing, n)
}

func (s *Scene) depart(e *entity) {
	p, d := e.player, e.leaving
	d.begun = true
	s.hurryEvents(e)
	s.leaveZones(e)
	s.raise(event{id: abi.EventSceneLeave, entity: e})
	if d.final {
		s.raise(event{id: abi.EventDisconnect, entity: e})
	}
	s.runEvents()

	here := s.spotOf(e)
	switch {
	case d.final:
		p.place.Spot = here
	case s.cfg.Instance == nil:
		p.place = place{d.to, here}
	default:
		p.place.Spot = d.to
	}
	if d.loan != nil {
		d.loan.finish(s, e)
	}
	p.mode, p.generation, p.speed, p.ownSpeed = e.mode, s.modules.generation, e.speed, e.speed != s.cfg.Speed
	e.gone = true
	s.saveSoon(e, true)
	s.blind(e)
	s.drop(e)
	last := s.players[len(s.players)-1]
	s.players[e.index], last.index = last, e.index
	s.players[len(s.players)-1] = nil
	s.players = s.players[:len(s.players)-1]
	delete(s.byPlayer, p.Player)

	// The errand leaves after this tick's batch, so no later save of the player can come before it.
	if !d.final {
		p.setScene(nil)
		s.gate.errands = append(s.gate.errands, heldErrand{0, Errand{Traveller: p}})
		return
	}
	for _, in := range p.shut(s.tape) {
		s.refuseFrame(p, in.number, in.messageID(), leaving, 0)
	}
	p.farewell = d
	s.gate.closing = append(s.gate.closing, p)
	s.gate.errands = append(s.gate.errands, heldErrand{0, Errand{Leaver: p}})
}
