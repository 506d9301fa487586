package scene

import "time"

// A calendar lists the realm's offsets from UTC, from a year ago to ten years ahead. It is part
// of a journal's snapshot, so a replay does not depend on its own machine's time zone rules.
type calendar struct {
	madeMS int64
	shifts []Shift
}

// A Shift is an offset from UTC in seconds, and when it begins.
type Shift struct {
	FromMS int64
	Offset int32
}

const calendarLife = 24 * time.Hour

func (s *Scene) shifts() []Shift {
	c := &s.calendar
	if s.journal == nil && (c.shifts == nil || s.now.Sub(time.UnixMilli(c.madeMS)).Abs() > calendarLife) {
		*c = newCalendar(s.now.In(s.cfg.World.TimeZone))
	}
	return c.shifts
}

func newCalendar(now time.Time) calendar {
	c := calendar{madeMS: now.UnixMilli()}
	for at, last := now.AddDate(-1, 0, 0), now.AddDate(10, 0, 0); at.Before(last); {
		_, offset := at.Zone()
		c.shifts = append(c.shifts, Shift{at.UnixMilli(), int32(offset)})
		_, next := at.ZoneBounds()
		if next.IsZero() {
			break
		}
		if !next.After(at) { // ZoneBounds stands still on the last day of a leap year
			next = at.Add(24 * time.Hour)
		}
		at = next
	}
	return c
}
