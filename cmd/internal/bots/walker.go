package bots

import (
	"cmp"
	"math"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	walkEvery = 3 * time.Second
	// rethinkWait is how soon a Walker tries another way after a dead end.
	rethinkWait = 300 * time.Millisecond
	// A destination is between these many cells away.
	nearest, farthest = 6, 16
	// wander is the deviation, in radians, of one destination's direction from the last.
	wander = 0.4
)

// A Walker picks destinations near where it stands. It keeps roughly to one
// direction until something stops it, so that a crowd spreads over the map. Embed
// it to add to what it does.
type Walker struct {
	// Every is the time between destinations; 0 means 3 s.
	Every time.Duration

	started   bool
	direction float64
	fromX     float64
	fromY     float64
}

// Act implements Behaviour.
func (w *Walker) Act(b *Bot) time.Duration {
	every := cmp.Or(w.Every, walkEvery)
	if !w.started {
		// Bots that log in together should not act together.
		w.started = true
		w.turn(b)
		return time.Duration(b.Random.Int64N(int64(every)))
	}
	place := b.Client.World().Place()
	if place.Map == "" {
		return every
	}
	x, y := b.Client.World().Position()
	if math.Hypot(x-w.fromX, y-w.fromY) < 1 {
		w.turn(b)
	}
	w.fromX, w.fromY = x, y
	w.direction += b.Random.NormFloat64() * wander
	far := nearest + b.Random.Float64()*(farthest-nearest)
	toX, toY := x+far*math.Cos(w.direction), y+far*math.Sin(w.direction)
	inX, inY := min(max(toX, 0.5), float64(place.Width)-0.5), min(max(toY, 0.5), float64(place.Height)-0.5)
	if inX != toX || inY != toY {
		w.turn(b)
	}
	b.Move(inX, inY)
	return every
}

// Event implements Behaviour.
func (w *Walker) Event(b *Bot, e client.Event) {
	if e.Kind == client.Refused && e.Refusal == protocol.RefusedNoPath {
		w.turn(b)
		b.ActIn(rethinkWait)
	}
}

func (w *Walker) turn(b *Bot) { w.direction = b.Random.Float64() * 2 * math.Pi }
