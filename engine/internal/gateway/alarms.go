package gateway

import (
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

// alarmGrain is how late an alarm may ring. Those within it ring together, which bounds how often the list is read.
const alarmGrain = 5 * time.Millisecond

// alarms says when each session of one sender must next be serviced. Most are put off in every tick and
// never ring, so setting one only writes a number, and a single timer stands for the earliest.
type alarms struct {
	timer *time.Timer

	mu       sync.Mutex
	times    []time.Duration
	sessions []*session // each knows its place here, counted from 1
	ringAt   time.Duration
}

func newAlarms() *alarms { return &alarms{timer: time.NewTimer(link.Never), ringAt: link.Never} }

// set replaces a session's alarm.
func (a *alarms) set(s *session, now, due time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s.alarm == 0 {
		a.times, a.sessions = append(a.times, due), append(a.sessions, s)
		s.alarm = len(a.sessions)
	}
	a.times[s.alarm-1] = due
	a.ringBy(now, due)
}

func (a *alarms) ringBy(now, due time.Duration) {
	if due < a.ringAt-alarmGrain {
		a.ringAt = due + alarmGrain
		a.timer.Reset(a.ringAt - now)
	}
}

func (a *alarms) remove(s *session) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s.alarm == 0 {
		return
	}
	place, last := s.alarm-1, len(a.sessions)-1
	a.times[place], a.sessions[place] = a.times[last], a.sessions[last]
	a.sessions[place].alarm, a.sessions[last] = s.alarm, nil
	a.times, a.sessions, s.alarm = a.times[:last], a.sessions[:last], 0
}

// ring appends the sessions whose time has come. It follows each firing of the timer.
func (a *alarms) ring(now time.Duration, due []*session) []*session {
	a.mu.Lock()
	defer a.mu.Unlock()
	next := link.Never
	for i, at := range a.times {
		if at <= now {
			due, a.times[i] = append(due, a.sessions[i]), link.Never
		} else {
			next = min(next, at)
		}
	}
	a.ringAt = link.Never
	a.ringBy(now, next)
	return due
}
