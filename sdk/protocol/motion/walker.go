package motion

import (
	"math"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A Walker is the player's own entity at a tick, as a client works it out. It is a plain value, to be copied and run ahead.
type Walker struct {
	Tick   float64
	At     Point
	Height float64
	// Speed is the walking speed, and PushSpeed that of a push.
	Speed, PushSpeed float64
	// Path holds the points still ahead. Its items never change.
	Path []Point
	// Legs goes with a Path that the server has found on a mesh. On any other, the walker takes the ground's height.
	Legs []protocol.Leg
	// One who Steers does so towards Wanted, on Heading, as soon as no push is under way.
	Steers          bool
	Wanted, Heading protocol.Heading
	Pushed, Dashes  bool
	// Way is the direction in which it has last walked.
	Way Point
}

// NewWalker starts from a course of the player's, and the own record that came with it.
func NewWalker(c Course, own protocol.Own) Walker {
	w := Walker{
		Tick: float64(c.Tick), At: own.At, Speed: own.Speed, PushSpeed: c.Speed, Path: c.Path, Legs: c.Legs, Height: own.Height,
		Steers: c.Steered || own.Steers, Wanted: own.Wanted, Heading: c.Heading, Pushed: own.Pushed, Dashes: own.Dashes,
	}
	if w.Pushed {
		w.Path, w.Legs = []Point{own.End}, nil
	}
	return w
}

// Moving reports a walker that is under way.
func (w *Walker) Moving() bool { return w.Steers || len(w.Path) > 0 }

// Link is the one that the walker is taking, or 0.
func (w *Walker) Link() int {
	if len(w.Legs) == 0 {
		return 0
	}
	return w.Legs[0].Link
}

func (w *Walker) place() Place { return Place{Point: w.At, Height: w.Height} }

// An InputKind says which fields of an Input hold.
type InputKind string

// The kinds of input, each with its fields.
const (
	Steer InputKind = "steer" // Heading
	Stop  InputKind = "stop"
	Move  InputKind = "move" // To, Height
	Dash  InputKind = "dash" // Angle, Distance, Speed
)

// An Input is a frame of the client's that will change its player's course at the tick Due.
type Input struct {
	Kind                   InputKind
	Due                    uint64
	Heading                protocol.Heading
	To                     Point
	Height                 float64
	Angle, Distance, Speed float64
}

// Obey does what the server will do with an input, unless a module objects.
func (w *Walker) Obey(ground Ground, in Input) {
	switch {
	case w.Link() != 0:
	case in.Kind == Dash:
		dir := Point{X: math.Cos(in.Angle), Y: math.Sin(in.Angle)}
		run := max(ground.Cast(w.place(), dir, in.Distance+Clearance)-Clearance, 0)
		w.Path, w.Legs, w.PushSpeed = []Point{ground.Along(w.place(), dir, run).Point}, nil, in.Speed
		w.Pushed, w.Dashes = true, true
	case w.Pushed && w.Dashes && in.Kind != Move:
		w.Steers, w.Wanted = in.Kind == Steer, in.Heading
	case w.Pushed:
	case in.Kind == Stop:
		w.Steers, w.Path, w.Legs = false, nil, nil
	case in.Kind == Steer:
		w.Path, w.Legs, w.Wanted, w.Heading = nil, nil, in.Heading, in.Heading
		w.aim(ground, Clearance)
	default:
		// Any way but a straight one is for the server to find.
		if goal, clear := ground.Straight(w.place(), Place{Point: in.To, Height: in.Height}); clear {
			w.Steers, w.Path, w.Legs = false, []Point{goal}, nil
		}
	}
}

func (w *Walker) aim(ground Ground, reach float64) (run float64) {
	w.Heading, run = ground.Aim(w.place(), w.Wanted, w.Heading, reach)
	w.Steers, w.Way = run > 0, Direction(w.Heading)
	return run
}

// Advance moves the walker on to a later tick. Once that has had a fraction, the walker is only good for drawing.
func (w *Walker) Advance(ground Ground, tick float64, tickRate int) {
	for w.Tick < tick && w.Moving() && w.pace() > 0 {
		share := min(tick-w.Tick, 1)
		w.walk(ground, share*w.pace()/float64(tickRate))
		w.Tick += share
	}
	w.Tick = max(w.Tick, tick)
}

func (w *Walker) pace() float64 {
	if w.Pushed {
		return w.PushSpeed
	}
	return w.Speed
}

// walk covers one tick's distance, in strides of at most a cell.
func (w *Walker) walk(ground Ground, left float64) {
	for left > 1e-9 && w.Moving() {
		reach := min(left, 1)
		if len(w.Path) == 0 {
			run := w.aim(ground, reach)
			at := ground.Along(w.place(), w.Way, run)
			w.At, w.Height, left = at.Point, at.Height, left-run
			continue
		}
		left -= w.stride(ground, reach)
		if len(w.Path) == 0 && (w.Pushed || w.Steers) {
			w.Pushed, w.Dashes, w.Heading = false, false, w.Wanted
			return
		}
	}
}

// stride goes towards the path's next point, and returns how far.
func (w *Walker) stride(ground Ground, reach float64) float64 {
	from, to := w.place(), w.Path[0]
	var leg protocol.Leg
	if len(w.Legs) > 0 {
		leg = w.Legs[0]
	}
	if to != w.At && !w.Pushed {
		w.Way = Between(w.At, to)
	}
	run, at, told := LegLength(from, to, leg), Place{Point: to, Height: leg.Height}, len(w.Legs) > 0
	if run > reach+1e-9 {
		run, at = reach, Toward(from, to, leg, reach/run)
	} else {
		w.Path, w.Legs = w.Path[1:], w.Legs[min(len(w.Legs), 1):]
	}
	if !told {
		dir, _ := towards(w.At, to)
		at.Height = ground.Along(from, dir, run).Height
	}
	w.At, w.Height = at.Point, at.Height
	return run
}

// Ahead is the walker at a later tick, after those of the inputs, which are in order, that are due by then.
func (w Walker) Ahead(ground Ground, inputs []Input, tick float64, tickRate int) Walker {
	for _, in := range inputs {
		if float64(in.Due) > tick {
			break
		}
		w.Advance(ground, float64(in.Due), tickRate)
		w.Obey(ground, in)
	}
	w.Advance(ground, tick, tickRate)
	return w
}
