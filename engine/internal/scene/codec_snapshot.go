package scene

import (
	"cmp"
	"container/heap"
	stdmaps "maps"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/maps"
)

// config codes what New needs, but for the maps, which a journal holds by themselves.
func (c *codec) config(cfg *Config) {
	c.all(&cfg.Name, &cfg.Seed, &cfg.TickRate, &cfg.ViewRadius, &cfg.MaxInView, &cfg.Speed, &cfg.MaxEntities, &cfg.PathBudget, &cfg.PathRange)
	codeOptional(c, &cfg.Instance, func(i *Instance) { c.all(&i.Template, &i.Params, &i.Mirror, &i.Linger, &i.Lifetime) })
	codeOptional(c, &cfg.World, func(w *World) {
		zone := w.TimeZone.String()
		c.all(&w.Realm, &zone, &w.Templates)
		if codeList(c, &w.Scenes, func(l *Listing) { c.all(&l.Name, &l.Maps) }); c.reading() {
			w.TimeZone = time.FixedZone(zone, 0) // each tick brings its offset
		}
	})
	c.expect(cfg.World != nil && cfg.TickRate > 0 && cfg.TickRate <= 1000 && cfg.ViewRadius > 0 && cfg.ViewRadius < 1e6)
}

// A snapshot is all of a scene, between two ticks, on which anything in a later tick depends: the order
// of its lists too. It leaves out caches, counters, and output that is on its way.
type snapshot struct {
	*codec
	s *Scene
}

func (c snapshot) scene() {
	s := c.s
	random, _ := s.random.MarshalBinary()
	if c.all(&s.tick, &s.lastID, &s.free, &random); c.reading() {
		c.fail(s.random.UnmarshalBinary(random))
	}
	c.all(&s.life.occupied, &s.life.closing, &s.life.told, &s.views.round, &s.views.wasThin, &s.views.hiding, &s.motion.debt)
	codeList(c.codec, &s.calendar.shifts, func(shift *shift) { c.all(&shift.fromMS, &shift.offset) })
	c.modules()
	for _, sp := range s.spaces {
		c.doors(sp)
	}
	codeList(c.codec, &s.minds.crews, func(p **crew) {
		codeOptional(c.codec, p, func(crew *crew) {
			c.driver(&crew.Driver)
			c.all(&crew.running, &crew.unanswered)
		})
	})
	c.entity(&s.root)
	for _, list := range [...]*[]*entity{
		&s.slots, &s.players, &s.stalled, &s.departing, &s.motion.walkers, &s.motion.wishes[0], &s.motion.wishes[1], &s.posts.due, &s.posts.stuck,
	} {
		codeList(c.codec, list, c.entity)
	}
	codeMap(c.codec, &s.posts.poisoned, func(on *bool) { c.all(on) })
	c.timers()
	c.events()
	c.gate()
	c.mindLists()
	if c.reading() && c.err == nil {
		c.index()
	}
}

func (c snapshot) modules() {
	m := &c.s.modules
	l := Lineup{Generation: m.generation, Attributes: m.declared, Listened: m.listened, Schemas: m.schemas}
	brokenAt := map[string]uint64{}
	for _, b := range m.all {
		brokenAt[b.Hash] = b.brokenAt
	}
	for _, b := range m.bound {
		module := b.Module
		if module.Down = nil; b.down != nil {
			module.Down = &b.down.Module
		}
		l.Modules = append(l.Modules, module)
	}
	c.lineup(&l)
	if codeMap(c.codec, &brokenAt, func(tick *uint64) { c.all(tick) }); c.reading() && c.err == nil {
		c.s.bindAll(l)
		m.declared, c.s.posts.poisoned = l.Attributes, map[uint64]bool{}
		for _, b := range m.all {
			b.brokenAt = brokenAt[b.Hash]
		}
	}
}

func (c snapshot) doors(sp *space) {
	cells := sp.doorCells()
	if codeList(c.codec, &cells, func(at *maps.Cell) { c.all(&at.X, &at.Y) }); c.reading() {
		for _, at := range cells {
			sp.doors[at] = sp.Grid.Walkable(at)
		}
	}
}

// entity codes little of one that is gone. It still has a place in some lists, but a player's state has moved on.
func (c snapshot) entity(p **entity) {
	codeShared(c.codec, &c.entities, p, func(e *entity) {
		c.all(&e.id, &e.slot, &e.kind, &e.gone, &e.walking, &e.searching, &e.urgent, &e.lazy, &e.stalled, &e.posted, &e.stuck, &e.departs)
		codeOptional(c.codec, &e.leaving, func(d *departure) {
			c.all(&d.final, &d.closeCode, &d.reason, &d.begun)
			c.spot(&d.to)
			codeOptional(c.codec, &d.loan, func(o *lendOrder) { o.code(c.codec) })
		})
		if e.gone {
			return
		}
		c.all(&e.name, &e.typ, &e.zones, &e.filed.index, &e.watchers, &e.fresh, &e.mover, &e.index)
		c.body(&e.body)
		codeChoice(c.codec, c.s.spaces, &e.zoned)
		codeMap(c.codec, &e.hiddenFrom, func(on *bool) { c.all(on) })
		codeMap(c.codec, &e.behind, c.refusal)
		c.state(&e.state)
		c.tried(e)
		if c.player(&e.player); c.reading() && e.player != nil {
			e.player.state = e.state
		}
		codeOptional(c.codec, &e.viewer, func(v *viewer) { c.all(&v.seen, &v.fresh, &v.lags) })
		c.mind(&e.mind)
	})
}

func (c snapshot) body(b *body) {
	codeChoice(c.codec, c.s.spaces, &b.space)
	c.point(&b.pos)
	c.all(&b.speed, &b.facing, &b.keepsFacing, &b.mode, &b.placings, &b.wish.set, &b.wish.number)
	c.point(&b.wish.goal)
	c.all(&b.gait, &b.wanted, &b.heading, &b.pushSpeed, &b.turns, &b.ends, &b.outcome, &b.request)
	codeList(c.codec, &b.path, c.point)
	c.expect(b.speed <= maxSpeed && b.pushSpeed <= maxSpeed)
}

func (c snapshot) point(p *maps.Point) { c.all(&p.X, &p.Y) }

func (c snapshot) refusal(p **refusal) {
	if !c.flag(*p == tryLater) {
		codeOptional(c.codec, p, func(r *refusal) { c.all(&r.code, &r.reason, &r.module) })
	} else if c.reading() {
		*p = tryLater
	}
}

// cell codes one of an entity's cells by its key. One that the entity no longer has is read as a cell of nobody's.
func (c snapshot) cell(e *entity, p **cell) {
	if !c.expect(e != nil) {
		return
	}
	var key string
	if !c.reading() && !e.gone {
		if current, _ := e.state.cells.Get((*p).key); current == *p {
			key = current.key
		}
	}
	if c.all(&key); !c.reading() {
		return
	}
	if *p = new(cell); key != "" && c.expect(!e.gone) {
		*p, _ = e.state.cells.Get(key)
		c.expect(*p != nil)
	}
}

func (c snapshot) tried(e *entity) {
	cells := slices.SortedFunc(stdmaps.Keys(e.tried), func(a, b *cell) int { return cmp.Compare(a.key, b.key) })
	if codeList(c.codec, &cells, func(p **cell) { c.cell(e, p) }); c.reading() && len(cells) > 0 {
		e.tried = map[*cell]struct{}{}
		for _, post := range cells {
			e.tried[post] = struct{}{}
		}
	}
}

func (c snapshot) timers() {
	q := &c.s.timers
	c.all(&q.order)
	all := slices.AppendSeq(slices.Clone(q.heap), stdmaps.Keys(q.parked))
	slices.SortFunc(all, func(a, b *timer) int { return cmp.Compare(a.order, b.order) })
	codeList(c.codec, (*[]*timer)(&all), func(p **timer) {
		if c.reading() {
			*p = &timer{index: -1}
		}
		t := *p
		c.all(&t.dueMS, &t.order)
		c.entity(&t.owner)
		c.cell(t.owner, &t.cell)
		if parked := c.flag(t.index < 0); !c.reading() || c.err != nil {
			return
		} else if t.cell.timer = t; parked {
			q.park(t)
		} else {
			heap.Push(&q.heap, t)
		}
	})
}

func (c snapshot) events() {
	q := &c.s.events
	c.all(&q.retry)
	for _, list := range [...]*[]event{&q.queue, &q.postponed, &q.waiting} {
		codeList(c.codec, list, func(ev *event) {
			c.all(&ev.id, &ev.payload, &ev.module, &ev.cause, &ev.depth)
			c.entity(&ev.entity)
			c.notice(&ev.notice)
		})
	}
}

func (c snapshot) gate() {
	g := &c.s.gate
	c.all(&g.committed)
	c.refusal(&g.down)
	codeList(c.codec, &g.urgent, c.entity)
	codeList(c.codec, &g.lazy, func(l *lazySave) {
		c.entity(&l.entity)
		c.all(&l.due)
	})
	codeList(c.codec, &g.shows, func(h *heldShow) {
		c.all(&h.wait)
		c.entity(&h.entity)
		c.cell(h.entity, &h.cell)
		c.value(&h.value)
	})
	// Only their number matters to the scene.
	codeList(c.codec, &g.errands, func(h *heldErrand) { c.all(&h.wait) })
}

func (c snapshot) mind(p **mind) {
	codeShared(c.codec, &c.minds, p, func(m *mind) {
		c.entity(&m.e)
		codeChoice(c.codec, c.s.minds.crews, &m.crew)
		codeChoice(c.codec, c.s.spaces, &m.space)
		c.all(&m.run, &m.phase, &m.events, &m.awaited, &m.outcome, &m.walking, &m.retry, &m.alwaysOn, &m.queued)
		c.all(&m.alarm, &m.wakeAt, &m.followAt, &m.dormantAt, &m.wokeAt, &m.eventMS, &m.target, &m.followed, &m.within, &m.refusal, &m.changed)
		c.all(&m.behaviour, &m.group, &m.state, &m.trail, &m.crashes, &m.crashedAt)
		c.point(&m.goal)
		c.point(&m.home)
		codeShared(c.codec, &c.senses, &m.senses, func(n *senses) { c.all(&n.radius, &n.kinds, &n.limit, &n.keys) })
		codeList(c.codec, &m.letters, func(l *letter) { c.all(&l.from, &l.id, &l.payload) })
		codeList(c.codec, &m.known, func(a *acquaintance) { c.all(&a.id, &a.tick) })
		codeMap(c.codec, &m.notes, c.value)
	})
}

func (c snapshot) mindLists() {
	all := &c.s.minds
	c.all(&all.dormantAfter, &all.obeyed, &all.roomAt)
	codeList(c.codec, &all.starting, c.mind)
	for i := range all.wheel {
		codeList(c.codec, &all.wheel[i], c.mind)
	}
	for _, crew := range all.crews {
		if c.expect(crew != nil) {
			codeList(c.codec, &crew.queue, c.mind)
		}
	}
}

// index builds what follows from all that has been read.
func (c snapshot) index() {
	s := c.s
	var here []*entity
	for slot, e := range s.slots {
		if e != nil && c.expect(!e.gone && int(e.slot) == slot) {
			here = append(here, e)
		}
	}
	// Filing them in this order gives each bucket the order that it had.
	slices.SortStableFunc(here, func(a, b *entity) int { return cmp.Compare(a.filed.index, b.filed.index) })
	for _, e := range here {
		s.entities[e.id] = e
		s.file(e)
		view := s.slotView(e.slot)
		if view.player, view.hiding = e.player != nil, len(e.hiddenFrom) > 0; view.player {
			s.byPlayer[e.player.Player] = e
		}
		if m := e.mind; m != nil {
			if s.minds.stats.NPCs++; m.phase != dormant {
				s.minds.stats.Awake++
			}
			s.indexMind(m)
		}
	}
	s.forgetHistory()
}

// forgetHistory drops the caches whose contents could tell a live scene from its snapshot.
func (s *Scene) forgetHistory() {
	s.finder = maps.Finder{Range: s.finder.Range, Limit: s.finder.Limit}
	for _, sp := range s.spaces {
		sp.grid = sp.Grid.Clone()
		for _, at := range sp.doorCells() {
			sp.grid.SetBlocked(at, sp.doors[at])
		}
		for i := range sp.buckets {
			sp.buckets[i].stirred = 0
		}
	}
	for _, e := range s.slots {
		if e != nil && e.mind != nil {
			e.mind.other, e.mind.otherID = nil, 0
		}
	}
}
