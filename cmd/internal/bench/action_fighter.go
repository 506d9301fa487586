package bench

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/hotbay-engine/hotbay/cmd/internal/scaffold/templates/arena/messages"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A fighter plays the arena at 60 frames a second as a restless player would. It turns or stops about
// three times a second, uses each move as soon as it is ready, and spreads its shots over the whole of its target.
type fighter struct {
	*client.Client
	name   string
	random *rand.Rand
	walls  *maps.Grid
	tally  *fightTally
	// One who lies aims at where others were, and has a forger date its shots back to then.
	lies bool

	rules *messages.Rules
	next  struct{ turn, aim, shot, rocket, dash time.Time }
	// verdicts holds what to make of the answer to each shot that has none yet.
	verdicts []func(target uint64)
}

func newFighter(i int, walls *maps.Grid, tally *fightTally) *fighter {
	return &fighter{name: fmt.Sprint("bot", i), random: rand.New(rand.NewPCG(uint64(i), 0)), walls: walls, tally: tally}
}

func (f *fighter) play(ctx context.Context, o client.Options) (err error) {
	o.Login, o.OwnEventsOnly = protocol.LoginRequest{Guest: f.name}, true
	if f.Client, err = client.Dial(ctx, o); err != nil {
		return err
	}
	defer abandon(f.Client)
	frames := time.NewTicker(time.Second / 60)
	defer frames.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case now := <-frames.C:
			f.frame(now)
		case e := <-f.Events():
			if e.Kind == client.Closed {
				return fmt.Errorf("%s was disconnected: %s", f.name, e.Reason)
			}
			f.hear(e)
		}
	}
}

func (f *fighter) hear(e client.Event) {
	if rules, ok := client.As[messages.Rules](e); ok {
		f.rules = rules
	}
	verdict, answered := client.As[messages.Verdict](e)
	if e.Kind == client.Refused && e.ID == new(messages.Shoot).MessageID() {
		verdict, answered = &messages.Verdict{}, true
	}
	if answered {
		judge := f.verdicts[0]
		f.verdicts = f.verdicts[1:]
		f.tally.note(func() { judge(verdict.Target) })
	}
}

// due reports that the time for something has come, and then puts it off by a wait and up to as much again.
func (f *fighter) due(next *time.Time, now time.Time, waitMS int32) bool {
	if now.Before(*next) {
		return false
	}
	*next = now.Add(time.Duration(waitMS+f.random.Int32N(waitMS)) * time.Millisecond)
	return true
}

// frame ignores the errors of its sends, since a client that has failed shows as a disconnect.
func (f *fighter) frame(now time.Time) {
	self, there := f.World().Self()
	if !there || f.rules == nil {
		return
	}
	if f.due(&f.next.turn, now, 200) {
		f.turn(self)
	}
	angle := f.random.Float64() * 2 * math.Pi
	if f.due(&f.next.aim, now, 40) {
		_, _ = client.Send(f.Client, &messages.Aim{Angle: float32(angle)})
	}
	if messages.FighterOf(self).Health() == 0 {
		return
	}
	if f.due(&f.next.shot, now, f.rules.ShotCooldownMs) {
		f.shoot(self.ID)
	}
	if f.due(&f.next.rocket, now, f.rules.RocketCooldownMs) {
		_, _ = client.Send(f.Client, &messages.Launch{Angle: angle})
	}
	if f.due(&f.next.dash, now, f.rules.DashCooldownMs) {
		id, payload := sdk.Encode(&messages.Dash{Angle: angle})
		_, _ = f.SendDash(id, payload, client.Dash{Angle: angle, Distance: f.rules.DashDistance, Speed: f.rules.DashSpeed})
	}
}

func (f *fighter) turn(self client.Entity) {
	if f.random.IntN(5) == 0 {
		_, _ = f.Stop()
		return
	}
	angle := float64(f.random.IntN(8)) * math.Pi / 4
	_, _ = f.Steer(angle)
	if !self.Moving && !f.lies && f.walls.Cast(pointOf(self), unit(angle), 1) == 1 {
		drawn, _ := f.World().Self()
		f.tally.note(func() { f.tally.starts.add(drawn.Moving) })
	}
}

func (f *fighter) shoot(own uint64) {
	screen := f.World().Entities()
	var from maps.Point
	for _, e := range screen {
		if e.ID == own {
			from = pointOf(e)
		}
	}
	if f.lies {
		screen = f.World().EntitiesAt(f.World().Tick() - forgedTicks)
	}
	target, distance := client.Entity{}, f.rules.Range
	for _, e := range screen {
		d := math.Hypot(e.X-from.X, e.Y-from.Y)
		if e.Kind == abi.Player && e.ID != own && e.Radius > 0 && d < distance && f.walls.LineOfSight(from, pointOf(e)) {
			target, distance = e, d
		}
	}
	if target.ID == 0 {
		return
	}
	angle := math.Atan2(target.Y-from.Y, target.X-from.X) + math.Atan2(1.2*target.Radius*(2*f.random.Float64()-1), distance)
	expected := f.firstHit(from, angle, screen, own, 0)
	judge := func(hit uint64) { f.tally.hits.add(hit == expected) }
	switch {
	case f.lies && (expected == 0 || f.withinLimit(from, angle, expected)):
		return
	case f.lies:
		judge = func(hit uint64) { f.tally.lies.add(hit == expected) }
	case expected == 0:
		judge = func(hit uint64) { f.tally.misses.add(hit == 0) }
	}
	f.verdicts = append(f.verdicts, judge)
	_, _ = client.Send(f.Client, &messages.Shoot{Angle: angle})
}

// withinLimit reports that a shot comes near a target at some time that the server may look back to.
func (f *fighter) withinLimit(from maps.Point, angle float64, target uint64) bool {
	const limitTicks, margin = 15, 0.3
	for back := range limitTicks + 1 {
		for _, e := range f.World().EntitiesAt(f.World().Tick() - float64(back)) {
			if e.ID == target && f.firstHit(from, angle, []client.Entity{e}, 0, margin) != 0 {
				return true
			}
		}
	}
	return false
}

// firstHit is the entity that a shot touches first on a screen, or 0. Each body counts as wider by a margin.
func (f *fighter) firstHit(from maps.Point, angle float64, screen []client.Entity, own uint64, margin float64) (hit uint64) {
	way := unit(angle)
	reach := f.walls.Cast(from, way, f.rules.Range)
	for _, e := range screen {
		dx, dy, radius := e.X-from.X, e.Y-from.Y, e.Radius+margin
		ahead, aside := dx*way.X+dy*way.Y, dy*way.X-dx*way.Y
		if e.ID == own || e.Radius == 0 || math.Abs(aside) > radius {
			continue
		}
		half := math.Sqrt(radius*radius - aside*aside)
		if entry := max(ahead-half, 0); ahead+half >= 0 && entry < reach {
			hit, reach = e.ID, entry
		}
	}
	return hit
}

func pointOf(e client.Entity) maps.Point { return maps.Point{X: e.X, Y: e.Y} }

func unit(angle float64) maps.Point { return maps.Point{X: math.Cos(angle), Y: math.Sin(angle)} }
