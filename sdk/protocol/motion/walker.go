package motion

import (
	"math"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A Walker is the player's own entity at a tick, as a client works it out. It is a plain value, to be copied and run ahead.
type Walker struct {
	Tick float64
	At   Point
	// Speed is the walking speed, and PushSpeed that of a push.
	Speed, PushSpeed float64
	// Path holds the points still ahead. Its items never change.
	Path []Point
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
		Tick: float64(c.Tick), At: own.At, Speed: own.Speed, PushSpeed: c.Speed, Path: c.Path,
		Steers: c.Steered || own.Steers, Wanted: own.Wanted, Heading: c.Heading, Pushed: own.Pushed, Dashes: own.Dashes,
	}
	if w.Pushed {
		w.Path = []Point{own.End}
	}
	return w
}

// Moving reports a walker that is under way.
func (w *Walker) Moving() bool { return w.Steers || len(w.Path) > 0 }

// An InputKind says which fields of an Input hold.
type InputKind string

// The kinds of input, each with its fields.
const (
	Steer InputKind = "steer" // Heading
	Stop  InputKind = "stop"
	Move  InputKind = "move" // To
	Dash  InputKind = "dash" // Angle, Distance, Speed
)

// An Input is a frame of the client's that will change its player's course at the tick Due.
type Input struct {
	Kind                   InputKind
	Due                    uint64
	Heading                protocol.Heading
	To                     Point
	Angle, Distance, Speed float64
}

// Obey does what the server will do with an input, unless a module objects.
func (w *Walker) Obey(walls Walls, in Input) {
	switch {
	case in.Kind == Dash:
		dir := Point{X: math.Cos(in.Angle), Y: math.Sin(in.Angle)}
		run := max(walls.Cast(w.At, dir, in.Distance+Clearance)-Clearance, 0)
		w.Path, w.PushSpeed = []Point{Along(w.At, dir, run)}, in.Speed
		w.Pushed, w.Dashes = true, true
	case w.Pushed && w.Dashes && in.Kind != Move:
		w.Steers, w.Wanted = in.Kind == Steer, in.Heading
	case w.Pushed:
	case in.Kind == Stop:
		w.Steers, w.Path = false, nil
	case in.Kind == Steer:
		w.Path, w.Wanted, w.Heading = nil, in.Heading, in.Heading
		w.aim(walls, Clearance)
	default:
		w.walkTo(walls, in.To)
	}
}

// walkTo sets off if the straight line is clear. Any other way is for the server to find.
func (w *Walker) walkTo(walls Walls, goal Point) {
	const edge = 1.0 / 16
	offBorders := func(v float64) float64 { return max(v, math.Floor(v)+edge) }
	goal = protocol.Rounded(goal)
	goal = Point{X: offBorders(goal.X), Y: offBorders(goal.Y)}
	way, length := Between(w.At, goal), Distance(w.At, goal)
	if length == 0 || walls.Cast(w.At, Point{X: way.X / length, Y: way.Y / length}, length) >= length {
		w.Steers, w.Path = false, []Point{goal}
	}
}

func (w *Walker) aim(walls Walls, reach float64) (run float64) {
	free := func(dir Point, limit float64) float64 { return walls.Cast(w.At, dir, limit) }
	w.Heading, run = Aim(free, w.Wanted, w.Heading, reach)
	w.Steers, w.Way = run > 0, Direction(w.Heading)
	return run
}

// Advance moves the walker on to a later tick. Once that has had a fraction, the walker is only good for drawing.
func (w *Walker) Advance(walls Walls, tick float64, tickRate int) {
	for w.Tick < tick && w.Moving() && w.pace() > 0 {
		share := min(tick-w.Tick, 1)
		w.walk(walls, share*w.pace()/float64(tickRate))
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
func (w *Walker) walk(walls Walls, left float64) {
	for left > 1e-9 && w.Moving() {
		reach := min(left, 1)
		if len(w.Path) == 0 {
			run := w.aim(walls, reach)
			w.At, left = Along(w.At, w.Way, run), left-run
			continue
		}
		way, length := Between(w.At, w.Path[0]), Distance(w.At, w.Path[0])
		if length > 0 && !w.Pushed {
			w.Way = way
		}
		if length > reach+1e-9 {
			w.At, left = Along(w.At, way, reach/length), left-reach
			continue
		}
		w.At, w.Path, left = w.Path[0], w.Path[1:], left-length
		if w.Pushed {
			w.Pushed, w.Dashes, w.Heading = false, false, w.Wanted
			return
		}
	}
}

// Ahead is the walker at a later tick, after those of the inputs, which are in order, that are due by then.
func (w Walker) Ahead(walls Walls, inputs []Input, tick float64, tickRate int) Walker {
	for _, in := range inputs {
		if float64(in.Due) > tick {
			break
		}
		w.Advance(walls, float64(in.Due), tickRate)
		w.Obey(walls, in)
	}
	w.Advance(walls, tick, tickRate)
	return w
}
