package client

import (
	"math"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

const (
	// blendTime is the time in which a correction fades to 1/e of itself.
	blendTime = 100 * time.Millisecond
	// An input that the server has not answered after two round trips and inputPatience counts as ignored.
	inputPatience = 500 * time.Millisecond
	maxInputs     = 256
)

// A prediction runs the player's own entity ahead of the server. docs/motion.md gives its rules.
type prediction struct {
	clock *clock
	// walls is nil until the map has come, and known is set once the server has told the player's course.
	walls motion.Ground
	known bool
	// confirmed is the player at the latest tick that the server has told of.
	confirmed motion.Walker
	// inputs are those that the server has yet to allow for, and receipts go with them.
	inputs   []motion.Input
	receipts []receipt
	// offset is what the drawn position had yet to make up at the time offsetAt.
	offset   motion.Point
	offsetAt time.Duration
}

type receipt struct {
	number  uint64
	expires time.Duration
}

func (p *prediction) active() bool { return p.known && p.walls != nil }

func (p *prediction) ahead(now time.Duration) motion.Walker {
	_, tick := p.clock.ticks(now)
	return p.confirmed.Ahead(p.walls, p.inputs, tick, p.clock.rate)
}

func (p *prediction) blended(now time.Duration, at motion.Point) motion.Point {
	return motion.Along(at, p.offset, math.Exp(-float64(now-p.offsetAt)/float64(blendTime)))
}

// drawn is the player as they are to be drawn.
func (p *prediction) drawn(now time.Duration) motion.Walker {
	if len(p.receipts) > 0 && now >= p.receipts[0].expires {
		p.correct(now, func() { p.drop(0, 1) })
	}
	w := p.ahead(now)
	w.At = p.blended(now, w.At)
	return w
}

// correct makes a change without moving the drawn position, and returns how far it has moved the predicted one.
func (p *prediction) correct(now time.Duration, change func()) (cells float64) {
	if !p.active() {
		change()
		return 0
	}
	before := p.ahead(now).At
	drawn := p.blended(now, before)
	change()
	if !p.active() {
		return 0
	}
	after := p.ahead(now).At
	p.offset, p.offsetAt = motion.Between(after, drawn), now
	return motion.Distance(before, after)
}

// add predicts an input, and returns the tick at which it is due, or 0 if it is not predicted.
func (p *prediction) add(now time.Duration, number uint64, in motion.Input) (due uint64) {
	if !p.active() || len(p.inputs) == maxInputs {
		return 0
	}
	// An input holds from the start of the tick under way, so that it shows at once. A stop
	// holds from its end, since the player would otherwise be drawn back.
	_, tick := p.clock.ticks(now)
	in.Due = uint64(tick)
	if in.Kind == motion.Stop {
		in.Due++
	}
	if n := len(p.inputs); n > 0 {
		in.Due = max(in.Due, p.inputs[n-1].Due)
	}
	p.correct(now, func() {
		p.inputs = append(p.inputs, in)
		p.receipts = append(p.receipts, receipt{number, now + 2*p.clock.trip + inputPatience})
	})
	return in.Due
}

func (p *prediction) drop(from, to int) {
	p.inputs, p.receipts = slices.Delete(p.inputs, from, to), slices.Delete(p.receipts, from, to)
}

// find returns the place of the first input whose number is no lower, and whether that is its number.
func (p *prediction) find(number uint64) (int, bool) {
	return slices.BinarySearchFunc(p.receipts, number, func(r receipt, n uint64) int { return int(int64(r.number - n)) })
}

// confirm takes a course of the server's, which allows for the frames up to a number.
func (p *prediction) confirm(w motion.Walker, taken uint64) {
	n, _ := p.find(taken + 1)
	p.drop(0, n)
	p.confirmed, p.known = w, true
}
