package scene

import (
	"math"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

type gait uint8

const (
	standing gait = iota
	walking       // along path
	steering      // towards heading
	pushed        // along path, at pushSpeed
)

// course is how an entity moves.
type course struct {
	gait gait
	// path holds the points still ahead. Its items never change, so a copy of the slice undoes.
	path []maps.Point
	// wanted is the direction asked for, and heading the one taken, which may slide along a wall.
	wanted, heading protocol.Heading
	pushSpeed       float64
	// turns counts changes of course, and ends those of them that ended a motion, the last with outcome.
	turns, ends uint32
	outcome     abi.Outcome
	// request is the number of the client's frame that the course obeys.
	request uint64
}

type motions struct {
	walkers []*entity
	// wishes holds the entities that wait for a path: players, then the rest.
	wishes [2][]*entity
	// debt is the searching done beyond earlier ticks' budgets.
	debt int
	sink float64
}

// A move is a client's or an NPC's request.
type move struct {
	kind        abi.MoveKind
	x, y, angle float64
	number      uint64
}

var (
	noMap       = &refusal{code: protocol.RefusedNoPath, reason: "this scene has no map"}
	beingPushed = &refusal{code: protocol.RefusedByModule, reason: "being pushed"}
)

// requestMove asks the modules, and obeys unless one objects.
func (s *Scene) requestMove(e *entity, m move) *refusal {
	switch {
	case e.space == nil:
		return noMap
	case e.gait == pushed:
		return beingPushed
	}
	t := s.open(e, 0)
	t.client = true
	msg := message{id: abi.EventMove, subject: e, optional: true}
	var r *route
	if m.kind != abi.MoveStop && s.subscribed(abi.EventMove) {
		s.fields.Reset()
		msg.payload = t.keep(s.fields.U8(uint8(m.kind)).F64(m.x).F64(m.y).F64(m.angle).Done())
		r = s.fanOut(&msg, 0)
	}
	s.touch(e)
	switch m.kind {
	case abi.MoveTo:
		e.wish = wish{true, maps.Point{X: m.x, Y: m.y}, m.number}
	case abi.MoveSteer:
		s.steer(e, protocol.HeadingOf(m.angle))
		e.request = m.number
	case abi.MoveStop:
		s.halt(e)
		e.request = m.number
	}
	refused := s.end(refuseIfDown)
	s.count(r, &msg, t, refused)
	return refused
}

func (b *body) moving() bool { return b.gait != standing || b.wish.set }

func (b *body) pace() float64 {
	if b.gait == pushed {
		return b.pushSpeed
	}
	return b.speed
}

// turn starts a new course.
func (b *body) turn(g gait, path []maps.Point) {
	b.gait, b.path, b.wish, b.keepsFacing = g, path, wish{}, g == pushed
	b.turns++
	b.faceAhead()
}

func (b *body) faceAhead() {
	if len(b.path) > 0 && !b.keepsFacing && b.path[0] != b.pos {
		b.facing = protocol.HeadingOf(math.Atan2(b.path[0].Y-b.pos.Y, b.path[0].X-b.pos.X))
	}
}

// finish ends the motion, with an event to follow.
func (b *body) finish(o abi.Outcome) {
	b.turn(standing, nil)
	b.ends, b.outcome = b.ends+1, o
}

func (s *Scene) halt(e *entity) {
	if s.touch(e); e.moving() {
		e.finish(abi.Stopped)
	}
}

func (s *Scene) steer(e *entity, h protocol.Heading) {
	s.touch(e)
	e.turn(steering, nil)
	e.wanted, e.heading, e.facing = h, h, h
	if e.aim(clearance) == 0 {
		e.finish(abi.Failed)
	}
}

func (s *Scene) shove(e *entity, angle, distance, speed float64) {
	s.halt(e)
	dir := maps.Point{X: math.Cos(angle), Y: math.Sin(angle)}
	run := max(e.space.grid.Cast(e.pos, dir, distance+clearance)-clearance, 0)
	e.turn(pushed, []maps.Point{along(e.pos, dir, run)})
	e.pushSpeed = speed
}

// put places an entity without walking.
func (s *Scene) put(e *entity, sp *space, p maps.Point) {
	s.halt(e)
	if e.space = sp; e.kind == abi.Object && p != (maps.Point{}) {
		e.pos = sp.inside(p)
	} else {
		e.pos = s.landing(sp, p)
	}
	e.placings++
	s.file(e)
}

// commitBody sets off all that follows from the change of a body since old.
func (s *Scene) commitBody(e *entity, old *body) {
	if e.gone {
		s.drop(e)
		return
	}
	if old.gone {
		s.raise(event{id: abi.EventSpawn, entity: e, cause: s.tx.cause})
	}
	if e.player == nil && (e.turns != old.turns || e.wish != old.wish || e.placings != old.placings) {
		e.mover = s.tx.cause
	}
	s.moved(e, old)
	if e.placings != old.placings {
		s.rezone(e)
	}
	if e.player != nil {
		e.viewer.fresh = e.viewer.fresh || e.space != old.space
		s.saveSoon(e, s.tx.durable)
		s.listDeparture(e)
	}
}

// moved tells the lists, the views and the modules of a change of course.
func (s *Scene) moved(e *entity, old *body) {
	m := &s.motion
	if e.gait != standing && !e.walking {
		e.walking, m.walkers = true, append(m.walkers, e)
	}
	if e.wish.set && !e.searching {
		queue := &m.wishes[1]
		if e.player != nil {
			queue = &m.wishes[0]
		}
		e.searching, *queue = true, append(*queue, e)
	}
	gait := e.pace() != old.pace() || e.mode != old.mode || e.keepsFacing != old.keepsFacing || e.keepsFacing && e.facing != old.facing
	motion := e.turns != old.turns || e.placings != old.placings || e.gait == standing && e.facing != old.facing
	if gait || motion || e.request != old.request {
		c := s.note(e)
		c.gait, c.motion, c.request = c.gait || gait, true, c.request || e.request != old.request
	}
	if e.ends != old.ends {
		s.ended(e)
	}
}

var outcomes = [...][]byte{{byte(abi.Arrived)}, {byte(abi.Failed)}, {byte(abi.Stopped)}}

func (s *Scene) ended(e *entity) {
	s.raise(event{id: abi.EventArrive, entity: e, payload: outcomes[e.outcome], cause: e.mover})
	s.mindArrived(e, e.outcome)
}

// advance moves everyone who is under way by one tick.
func (s *Scene) advance() {
	m := &s.motion
	for i, n := 0, len(m.walkers); i < n; i++ {
		if i%warmAhead == 0 {
			m.warm(m.walkers[i:min(i+warmAhead, n)])
		}
		if e := m.walkers[i]; !e.gone {
			s.walk(e)
		}
	}
	kept := m.walkers[:0]
	for _, e := range m.walkers {
		if e.walking = !e.gone && e.gait != standing; e.walking {
			kept = append(kept, e)
		}
	}
	clear(m.walkers[len(kept):])
	m.walkers = kept
}

// warm is views.warm for walkers.
func (m *motions) warm(walkers []*entity) {
	for _, e := range walkers {
		if m.sink += float64(e.filed.bucket) + float64(e.index) + float64(e.slot); len(e.path) > 0 {
			m.sink += e.path[0].X
		}
	}
}

// walk goes in strides of at most a cell, and lets handlers see each zone as it is
// reached, so that the first warp on a fast entity's way is the one that takes it.
func (s *Scene) walk(e *entity) {
	if e.player != nil {
		s.saveSoon(e, false)
	}
	for left := e.pace() / float64(s.cfg.TickRate); left > 1e-9 && e.gait != standing; {
		from := e.pos
		var gone float64
		if e.gait == steering {
			gone = s.strideAhead(e, min(left, 1))
		} else {
			gone = s.strideOnPath(e, min(left, 1))
		}
		left -= gone
		s.file(e)
		s.crossZones(e, from)
		if e.gait == standing {
			s.ended(e)
		}
		if len(s.events.queue) > 0 {
			turns, placings := e.turns, e.placings
			if s.settle(); e.gone || e.turns != turns || e.placings != placings {
				return
			}
		}
	}
}

// rest ends a motion that has run its course. A destination asked for meanwhile still stands.
func (s *Scene) rest(e *entity, o abi.Outcome) {
	wish, c := e.wish, s.note(e)
	c.gait, c.motion = c.gait || e.keepsFacing, true
	e.finish(o)
	e.wish = wish
}

func (s *Scene) strideOnPath(e *entity, reach float64) float64 {
	dx, dy := e.path[0].X-e.pos.X, e.path[0].Y-e.pos.Y
	distance := math.Sqrt(float64(dx*dx) + float64(dy*dy))
	if distance > reach+1e-9 {
		e.pos = along(e.pos, maps.Point{X: dx, Y: dy}, reach/distance)
		return reach
	}
	e.pos, e.path = e.path[0], e.path[1:]
	if e.faceAhead(); len(e.path) == 0 {
		// Clients know where a path ends, so its end costs no record unless the gait changes with it.
		if wish := e.wish; !e.keepsFacing {
			e.finish(abi.Arrived)
			e.wish = wish
		} else {
			s.rest(e, abi.Arrived)
		}
	}
	return distance
}

func (s *Scene) strideAhead(e *entity, reach float64) float64 {
	heading := e.heading
	run := e.aim(reach)
	if run == 0 {
		s.rest(e, abi.Failed)
		return 0
	}
	if e.heading != heading {
		s.note(e).motion = true
	}
	e.pos = along(e.pos, directions[e.heading], run)
	return run
}

const (
	clearance = 1.0 / 8 // how far before a wall a straight motion ends
	leastRun  = 1.0 / 64
	// A steering entity slides along a wall that it meets at more than this cosine, and
	// leaves the wall again when this many cells are free in the direction that it wants.
	slideCosine, slideUntil = 0.3, 0.5
)

// aim picks a steering entity's heading, and returns how far it can go on it, up to reach.
func (b *body) aim(reach float64) float64 {
	free := func(h protocol.Heading) float64 {
		return b.space.grid.Cast(b.pos, directions[h], max(reach, slideUntil)+2*clearance) - clearance
	}
	need := leastRun
	if b.heading != b.wanted {
		need = slideUntil
	}
	// The two axes around the wanted direction, the nearer first.
	near := (b.wanted + 32) &^ 63
	far := near + 64
	if int8(b.wanted-near) < 0 {
		far = near - 64
	}
	for i, h := range [...]protocol.Heading{b.wanted, near, far} {
		if i > 0 && (h == b.wanted || directions[h-b.wanted].X < slideCosine) {
			continue
		}
		if run := free(h); run >= need {
			if b.heading = h; !b.keepsFacing {
				b.facing = h
			}
			return min(run, reach)
		}
		need = leastRun
	}
	return 0
}

// along is p moved by dir times n. The conversions keep every platform from fusing the operations.
func along(p, dir maps.Point, n float64) maps.Point {
	return maps.Point{X: p.X + float64(dir.X*n), Y: p.Y + float64(dir.Y*n)}
}

var directions = func() (table [256]maps.Point) {
	for h := range table {
		sin, cos := math.Sincos(protocol.Heading(h).Angle())
		// Rounding makes the axes exact and the table the same on every platform.
		table[h] = maps.Point{X: math.Round(cos*1e12) / 1e12, Y: math.Round(sin*1e12) / 1e12}
	}
	return table
}()
