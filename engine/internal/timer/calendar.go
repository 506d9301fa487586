package timer

import "time"

// A Calendar lists the realm's offsets from UTC, from a year ago to ten years ahead. It is part
// of a journal's snapshot, so a replay does not depend on its own machine's time zone rules.
type Calendar struct {
	madeMS int64
	Shifts []Shift
}

// A Shift is an offset from UTC in seconds, and when it begins.
type Shift struct {
	FromMS int64
	Offset int32
}

const calendarLife = 24 * time.Hour

// Stale reports that the calendar is empty, or was made more than a day from now.
func (c *Calendar) Stale(now time.Time) bool {
	return c.Shifts == nil || now.Sub(time.UnixMilli(c.madeMS)).Abs() > calendarLife
}

// NewCalendar makes the calendar of now's time zone.
func NewCalendar(now time.Time) Calendar {
	c := Calendar{madeMS: now.UnixMilli()}
	for at, last := now.AddDate(-1, 0, 0), now.AddDate(10, 0, 0); at.Before(last); {
		_, offset := at.Zone()
		c.Shifts = append(c.Shifts, Shift{at.UnixMilli(), int32(offset)})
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
