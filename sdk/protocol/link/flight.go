package link

import (
	"slices"
	"time"
)

const (
	firstTimeout = 200 * time.Millisecond
	maxTimeout   = time.Minute
)

// A flight is the sending half of a KCP link: the pushes that the peer may still lack, and when each is sent again.
type flight struct {
	// pushes are numbered from first, and data holds their pieces of the stream end to end.
	pushes []push
	first  uint32
	data   []byte
	// room is how many pushes the peer can take.
	room int
	// dueAt is the earliest sendAt.
	dueAt time.Duration

	// trip is the smoothed round trip, and spread its mean deviation. A timeout waits at least patience beyond the trip.
	trip, spread, patience time.Duration
	measured               bool
}

type push struct {
	// sendAt is when it next leaves, or Never once it is acknowledged.
	sendAt, timeout time.Duration
	ts              uint32
	size            uint16
	state           pushState
	// repeats is how often it may yet be repeated, and repeated says that the flush under way does so.
	repeats  uint8
	repeated bool
}

type pushState uint8

const (
	unsent pushState = iota
	sent
	overtaken // one that left after it has been acknowledged first
	resent    // for that reason, which counts only once until its timeout
)

func (f *flight) open() bool { return len(f.pushes) < f.room }

// take cuts as much of the stream into pushes as there is room for, and returns how much.
func (f *flight) take(stream []byte, repeats uint8) (taken int) {
	for taken < len(stream) && f.open() {
		size := min(len(stream)-taken, segmentData)
		f.pushes = append(f.pushes, push{size: uint16(size), repeats: repeats})
		taken += size
	}
	f.data = append(f.data, stream[:taken]...)
	return taken
}

// dueBytes is the size of the segments that must leave now.
func (f *flight) dueBytes(now time.Duration) (bytes int) {
	for i := range f.pushes {
		if p := &f.pushes[i]; p.sendAt <= now {
			bytes += segmentHead + int(p.size)
		}
	}
	return bytes
}

// send packs the pushes that are due or repeated.
func (f *flight) send(now time.Duration, out *packer, emit func(body []byte)) {
	data := f.data
	f.dueAt = Never
	for i := range f.pushes {
		p := &f.pushes[i]
		due := p.sendAt <= now
		if due {
			p.leave(now, f.timeout())
		}
		if due || p.repeated {
			out.add(emit, cmdPush, stamp(now), f.first+uint32(i), data[:p.size])
		}
		data, p.repeated = data[p.size:], false
		f.dueAt = min(f.dueAt, p.sendAt)
	}
}

func (p *push) leave(now, timeout time.Duration) {
	switch p.state {
	case unsent:
		p.state, p.timeout = sent, timeout
	case overtaken:
		p.state, p.timeout = resent, timeout
	case sent, resent:
		p.state, p.timeout = sent, p.timeout+timeout/2
	}
	p.ts, p.sendAt = stamp(now), now+p.timeout
}

func (f *flight) timeout() time.Duration {
	if !f.measured {
		return firstTimeout
	}
	return min(f.trip+max(f.patience, 4*f.spread), maxTimeout)
}

// hear takes what any segment says of its sender's window.
func (f *flight) hear(s segment) {
	f.room = min(s.wnd(), window)
	for i := 0; i < len(f.pushes) && before(f.first+uint32(i), s.una()); i++ {
		f.pushes[i].sendAt = Never
	}
}

// acknowledge takes an ack. The pushes that it has overtaken are due at once.
func (f *flight) acknowledge(now time.Duration, sn, ts uint32) {
	i := sn - f.first
	if i >= uint32(len(f.pushes)) {
		return
	}
	f.pushes[i].sendAt = Never
	for j := range i {
		if p := &f.pushes[j]; p.sendAt != Never && p.state == sent && !before(ts, p.ts) {
			p.state, p.sendAt = overtaken, now
		}
	}
}

// measure takes the round trip of a push that left at ts.
func (f *flight) measure(now time.Duration, ts uint32) {
	if before(stamp(now), ts) {
		return
	}
	trip := time.Duration(stamp(now)-ts) * time.Millisecond
	if !f.measured {
		f.trip, f.spread, f.measured = trip, trip/2, true
		return
	}
	deviation, weight := (trip - f.trip).Abs(), time.Duration(4)
	if trip < f.trip-f.spread {
		weight = 32 // a quick answer is no reason to wait longer
	}
	f.spread += (deviation - f.spread) / weight
	f.trip += (trip - f.trip) / 8
}

// settle drops the acknowledged pushes at the front.
func (f *flight) settle() {
	landed, bytes := 0, 0
	for ; landed < len(f.pushes) && f.pushes[landed].sendAt == Never; landed++ {
		bytes += int(f.pushes[landed].size)
	}
	f.pushes, f.first = slices.Delete(f.pushes, 0, landed), f.first+uint32(landed)
	if bytes == len(f.data) {
		f.data = Emptied(f.data)
	} else if bytes > 0 {
		f.data = f.data[:copy(f.data, f.data[bytes:])]
	}
	f.dueAt = Never
	for i := range f.pushes {
		f.dueAt = min(f.dueAt, f.pushes[i].sendAt)
	}
}
