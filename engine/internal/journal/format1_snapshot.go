package journal

import (
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/mind"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/engine/internal/view"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A snapshot1 reads a snapshot of format 1, in which entities, minds and senses are shared.
type snapshot1 struct {
	*format1
	scene.Snapshot
	entities []*entity.Ref
	minds    []*mind.Mind
	senses   []*mind.Senses
}

func (s *snapshot1) snapshot() *scene.Snapshot {
	f := s.format1
	s.config(&s.Config)
	s.Views.Viewers, s.Views.Hidden = map[entity.Slot]view.Viewer{}, map[entity.Slot]map[uint64]bool{}
	f.read(&s.Tick, &s.Entities.LastID)
	s.Entities.Free = list1(f, s.slot)
	f.read(&s.Space.Random, &s.Life.Occupied, &s.Life.Closing, &s.Life.Told, new(int), &s.Views.WasThin, new(bool), &s.Space.Debt)
	s.Calendar = list1(f, func(shift *timer.Shift) { f.read(&shift.FromMS, &shift.Offset) })
	s.Lineup, s.BrokenAt = f.lineup(), plainMap1[string, uint64](f)
	for range f.maps {
		s.Space.Doors = append(s.Space.Doors, list1(f, func(c *maps.Cell) { f.read(&c.X, &c.Y) }))
	}
	s.Minds.Drivers = list1(f, func(a *mind.Assignment) {
		f.expect(f.flag())
		f.driver(&a.Driver)
		f.read(new(int), new(int))
	})

	s.entity(new(entity.Ref)) // the scene itself
	s.Entities.Slots = list1(f, func(o *entity.Occupant) { s.occupant(new(entity.Ref), o) })
	for _, list := range [...]*[]entity.Slot{&s.Entities.Players, &s.Stalled, &s.Departing} {
		*list = list1(f, s.slotOfEntity)
	}
	for _, list := range [...]*[]entity.Ref{&s.Space.Walkers, &s.Space.Seekers[0], &s.Space.Seekers[1]} {
		*list = list1(f, s.entity)
	}
	s.PostsDue, s.PostsStuck, s.Poisoned = list1(f, s.slotOfEntity), list1(f, s.slotOfEntity), plainMap1[uint64, bool](f)
	s.timersAndEvents()
	s.gate()

	f.read(&s.Minds.DormantAfter, &s.Minds.Obeyed, &s.Minds.RoomAt)
	s.Minds.Starting = list1(f, s.mind)
	for i := range s.Minds.Wheel {
		s.Minds.Wheel[i] = list1(f, s.mind)
	}
	for i := range s.Minds.Drivers {
		s.Minds.Drivers[i].Queue = list1(f, s.mind)
	}
	return &s.Snapshot
}

func (s *snapshot1) config(c *scene.Config) {
	f := s.format1
	f.read(&c.Name, &c.Seed, &c.TickRate, &c.ViewRadius, &c.MaxInView, &c.Speed, &c.MaxEntities, &c.PathBudget, &c.PathRange)
	c.Instance = optional1(f, func(i *world.Instance) { f.read(&i.Template, &i.Params, &i.Mirror, &i.Linger, &i.Lifetime) })
	c.World = optional1(f, func(w *world.Info) {
		w.ShowErrors, w.Format1 = true, true
		f.read(&w.Realm, &s.TimeZone, &w.Templates)
		w.Scenes = list1(f, func(l *world.Listing) { f.read(&l.Name, &l.Maps) })
	})
}

func (s *snapshot1) timersAndEvents() {
	f := s.format1
	f.read(&s.LastTimer)
	s.Timers = list1(f, func(t *timer.Listed) {
		f.read(new(int64), &t.Order)
		s.slotOfEntity(&t.Owner)
		f.read(&t.Key, &t.Parked)
	})
	f.read(&s.Retry)
	for _, list := range [...]*[]scene.Event{&s.Events, &s.Postponed, &s.Waiting} {
		*list = list1(f, func(ev *scene.Event) {
			f.read(&ev.ID, &ev.Payload, &ev.Module, &ev.Cause, &ev.Depth)
			s.entity(&ev.Entity)
			ev.Notice, _ = f.notice()
		})
	}
}

func (s *snapshot1) gate() {
	f := s.format1
	f.read(&s.Gate.Committed)
	s.refusal(&s.Down)
	list1(f, s.entity) // those to be saved in this tick, of whom there are none between two
	s.Gate.Lazy = list1(f, func(l *saved.LazySave) {
		s.entity(&l.Entity)
		f.read(&l.Due)
	})
	held := list1(f, func(h *attr.Held) {
		f.read(&h.Wait)
		s.slotOfEntity(&h.Slot)
		h.Key, h.Value = plain[string](f), f.value()
	})
	s.Attributes.Held = slices.DeleteFunc(held, func(h attr.Held) bool { return h.Key == "" })
	f.read(&s.Outgoing)
}

// refusal reads the reason, which is empty for none and for "try later".
func (s *snapshot1) refusal(reason *string) {
	if tryLater := s.flag(); !tryLater && s.flag() {
		s.read(new(int), reason, new(string))
	}
}

func (s *snapshot1) slot(slot *entity.Slot) { *slot = entity.First + entity.Slot(s.number()) }
func (s *snapshot1) point(p *maps.Point)    { s.read(&p.X, &p.Y) }
func (s *snapshot1) entity(ref *entity.Ref) { s.occupant(ref, new(entity.Occupant)) }

func (s *snapshot1) slotOfEntity(slot *entity.Slot) {
	var ref entity.Ref
	s.entity(&ref)
	*slot = ref.Slot
}

// occupant reads a mention of an entity. The first fills o, and adds the entity to the parts unless it is gone.
func (s *snapshot1) occupant(ref *entity.Ref, o *entity.Occupant) {
	f := s.format1
	found := shared1(f, &s.entities, func(ref *entity.Ref) {
		var gone, listed bool
		o.ID = f.number()
		s.slot(&ref.Slot)
		f.read(&o.Kind, &gone, &listed, &listed, &listed, &listed, &listed, &listed, &listed, &listed)
		leaving := optional1(f, func(d *scene.Departure) {
			f.read(&d.Final, &d.Code, &d.Reason, &d.Begun)
			f.spot(&d.To)
			d.Loan = optional1(f, func(l *scene.Lend) { l.Terms = f.terms() })
		})
		if gone {
			*ref = entity.Stale
			return
		}
		if o.ID == 0 {
			ref.Slot = entity.Scene
		}
		s.parts(ref.Slot, o, leaving)
	})
	if found != nil {
		*ref = *found
	}
}

func (s *snapshot1) parts(slot entity.Slot, o *entity.Occupant, leaving *scene.Departure) {
	f, p, r := s.format1, space.Placed{Slot: slot}, scene.Resident{Slot: slot, Leaving: leaving, Tried: map[string]bool{}}
	f.read(&o.Name, &o.Type, &p.Zones, &p.Rank, new(int), &r.Fresh, &p.Cause, new(int))
	f.read(&p.Map, &p.Pos.X, &p.Pos.Y, &p.Speed, &p.Facing, &p.KeepsFacing, &p.Mode, &p.Placings)
	f.read(&p.HasGoal, &p.Goal.Frame, &p.Goal.At.X, &p.Goal.At.Y)
	f.read(&p.Gait, &p.Wanted, &p.Heading, &p.PushSpeed, &p.Turns, &p.Ends, &p.Outcome, &p.Frame)
	p.Path = list1(f, s.point)
	f.read(&p.Zoned)
	if hidden := plainMap1[uint64, bool](f); len(hidden) > 0 {
		s.Views.Hidden[slot] = hidden
	}
	r.Behind = map1[string](f, s.refusal)
	s.Attributes.Sets = append(s.Attributes.Sets, attr.Set{Slot: slot, Owner: plain[saved.OwnerID](f), Entries: attr.Separate(list1(f, f.entry))})
	for _, key := range plain[[]string](f) {
		r.Tried[key] = true
	}
	r.Admit = optional1(f, f.player)
	if isPlayer := f.flag(); isPlayer {
		o.Player, o.Realm = r.Admit.Identity.Player, r.Admit.Identity.Realm
		s.Views.Viewers[slot] = view.Viewer{
			Seen: list1(f, s.slot), Fresh: f.flag(), Lags: plain[[]view.Lag](f), Paused: r.Admit.Character.Paused,
		}
	}
	s.mind(new(entity.Ref))
	if slot != entity.Scene {
		s.Space.Bodies = append(s.Space.Bodies, p)
	}
	if slot == entity.Scene || r.Admit != nil {
		s.Residents = append(s.Residents, r)
	}
}

// mind reads a mention of a mind as its NPC. The first adds it, unless the NPC is gone.
func (s *snapshot1) mind(npc *entity.Ref) {
	f := s.format1
	m := shared1(f, &s.minds, func(m *mind.Mind) {
		s.entity(&m.NPC)
		driver := f.number()
		f.read(&m.Map, &m.Run, &m.Phase, &m.Events, &m.Awaited, &m.Outcome, &m.Walking, &m.Retry, &m.AlwaysOn, &m.Queued)
		f.read(&m.Alarm, &m.WakeAt, &m.FollowAt, &m.DormantAt, &m.WokeAt, &m.EventMS, &m.Target, &m.Followed, &m.Within)
		f.read(&m.Refusal, &m.Changed, &m.Behaviour, &m.Group, &m.State, &m.Trail, &m.Crashes, &m.CrashedAt)
		f.read(&m.Goal.X, &m.Goal.Y, &m.Home.X, &m.Home.Y)
		m.Senses = shared1(f, &s.senses, func(n *mind.Senses) {
			f.read(&n.Radius, &n.Kinds, &n.Limit)
			n.Attributes = list1(f, func(name *string) { *name = strings.TrimSuffix(plain[string](f), "\x00") })
		})
		m.Letters = list1(f, func(l *mind.Letter) { f.read(&l.From, &l.ID, &l.Payload) })
		m.Known = list1(f, func(a *mind.Acquaintance) { f.read(&a.ID, &a.Tick) })
		m.Notes = map1[string](f, func(v *abi.Value) { *v = f.value() })
		if m.NPC != entity.Stale {
			s.Minds.Minds = append(s.Minds.Minds, *m)
		}
		if driver > 0 {
			s.Minds.Drivers[driver-1].Running = append(s.Minds.Drivers[driver-1].Running, m.NPC.Slot)
		}
	})
	if m != nil {
		*npc = m.NPC
	}
}
