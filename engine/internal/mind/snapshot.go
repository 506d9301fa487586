package mind

import (
	"maps"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
)

// A Snapshot is the minds between two ticks, without their counters.
type Snapshot struct {
	Minds   []Mind
	Drivers []Assignment
	// Starting holds those who wait to start, and Wheel those to look at in the ticks of each remainder.
	Starting             []entity.Ref
	Wheel                [64][]entity.Ref
	DormantAfter, RoomAt uint64
	Obeyed               int
}

// An Assignment is a driver, the NPCs that it is Running, and its Queue of wake-ups.
type Assignment struct {
	Driver  Driver
	Running []entity.Slot
	Queue   []entity.Ref
}

func (m Mind) clone() Mind {
	m.Changed, m.Letters, m.Known = slices.Clone(m.Changed), slices.Clone(m.Letters), slices.Clone(m.Known)
	m.Trail, m.Notes = slices.Clone(m.Trail), maps.Clone(m.Notes)
	return m
}

// Snapshot copies the minds.
func (all *Minds) Snapshot() Snapshot {
	s := Snapshot{Starting: slices.Clone(all.starting), DormantAfter: all.dormantAfter, RoomAt: all.roomAt, Obeyed: all.obeyed}
	for i, due := range all.wheel {
		s.Wheel[i] = slices.Clone(due)
	}
	for _, w := range all.workers {
		s.Drivers = append(s.Drivers, Assignment{Driver: w.Driver, Queue: slices.Clone(w.queue)})
	}
	for slot := range all.Entities.All() {
		m := all.at(slot)
		if m == nil {
			continue
		}
		s.Minds = append(s.Minds, m.clone())
		if i := slices.Index(all.workers, m.worker); i >= 0 {
			s.Drivers[i].Running = append(s.Drivers[i].Running, slot)
		}
	}
	return s
}

// Restore fills new minds.
func (all *Minds) Restore(s Snapshot) {
	all.starting, all.dormantAfter, all.roomAt, all.obeyed = slices.Clone(s.Starting), s.DormantAfter, s.RoomAt, s.Obeyed
	for i, due := range s.Wheel {
		all.wheel[i] = slices.Clone(due)
	}
	for _, m := range s.Minds {
		all.add(m.clone())
		if m.Phase != dormant {
			all.stats.Awake++
		}
	}
	for _, a := range s.Drivers {
		w := &worker{Driver: a.Driver, queue: slices.Clone(a.Queue), running: len(a.Running)}
		all.workers = append(all.workers, w)
		for _, slot := range a.Running {
			m := all.at(slot)
			m.worker = w
			if m.Phase == thinking {
				w.unanswered++
			}
		}
	}
}
