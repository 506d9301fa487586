package link

import "time"

const (
	// lossyFor is how long a link counts as lossy after a gap in either direction.
	lossyFor = time.Minute
	// An eager side repeats a push eagerRepeats times, repeatGap apart. The other does so once.
	eagerRepeats = 2
	repeatGap    = 10 * time.Millisecond
)

// repeats sends pushes again before anyone has missed them, since a resend costs a round trip in which the stream stands still.
// On a lossy link, new pushes take the earlier ones along that fit their datagram. An eager side, which is
// a client with little to say, spends further datagrams on it, and does so on any link for what is hurried.
type repeats struct {
	eager, hurried    bool
	lossyUntil, dueAt time.Duration
}

func (r *repeats) noteLoss(now time.Duration) { r.lossyUntil = now + lossyFor }

// times is how often a new push may be repeated.
func (r *repeats) times(now time.Duration) uint8 {
	switch {
	case r.eager:
		return eagerRepeats
	case now < r.lossyUntil:
		return 1
	}
	return 0
}

// choose marks the pushes that are repeated now, oldest first. room is the bytes that one datagram has for pushes.
func (r *repeats) choose(now time.Duration, f *flight, room int) {
	if now < r.dueAt && !r.hurried && now >= r.lossyUntil {
		return
	}
	leaving := f.dueBytes(now)
	if now < r.dueAt && leaving == 0 {
		return
	}
	if room -= leaving; r.eager {
		room = mtu
	}
	r.hurried, r.dueAt = false, Never
	for i := range f.pushes {
		p := &f.pushes[i]
		if p.repeats == 0 || p.sendAt == Never {
			continue
		}
		if p.state != unsent {
			p.repeats--
		}
		if bytes := segmentHead + int(p.size); p.sendAt > now && bytes <= room {
			p.repeated, room = true, room-bytes
		}
		if r.eager && p.repeats > 0 {
			r.dueAt = now + repeatGap
		}
	}
}
