package client

import (
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	// smoothing is by what share one frame moves an average.
	smoothing = 16
	// A reading follows its target within about easeTime, but jumps to one that is further off than maxEased.
	easeTime = time.Second
	maxEased = 250 * time.Millisecond
)

// A clock tells the scene's tick by the times at which view frames arrive. docs/motion.md gives its rules.
type clock struct {
	rate   int
	latest uint64
	// origin is the local time of tick 0, going by the frames that came soonest.
	origin time.Duration
	// late is how long after that frames arrive on average, and spread by how much that varies.
	late, spread time.Duration
	trip         time.Duration
	// drawnOrigin and ownOrigin are origin for those who are drawn behind, and for the player, who runs ahead.
	drawnOrigin, ownOrigin, easedAt time.Duration
}

func (c *clock) originOf(now time.Duration, tick uint64) time.Duration {
	return now - time.Duration(float64(tick)/float64(c.rate)*float64(time.Second))
}

// start takes a frame with a reset record.
func (c *clock) start(now time.Duration, tick uint64, rate int) {
	c.rate, c.latest = rate, tick
	c.origin = c.originOf(now, tick)
	c.jump(now)
}

// follow takes any other frame that was sent at a tick.
func (c *clock) follow(now time.Duration, tick uint64) {
	c.ease(now)
	origin := c.originOf(now, tick)
	late := min(max(origin-c.origin, 0), protocol.MaxDrawDelay)
	c.late += (late - c.late) / smoothing
	c.spread += ((late - c.late).Abs() - c.spread) / smoothing
	c.origin = min(origin, c.origin+(origin-c.origin)/smoothing)
	c.latest = tick
}

// delay is how far behind the newest tick others are drawn.
func (c *clock) delay() time.Duration { return min(c.late+2*c.spread, protocol.MaxDrawDelay) }

func (c *clock) targets() (drawn, own time.Duration) {
	period := time.Second / time.Duration(max(c.rate, 1))
	return c.origin + c.delay(), c.origin - c.trip - c.delay()/2 - period
}

func (c *clock) jump(now time.Duration) {
	c.drawnOrigin, c.ownOrigin = c.targets()
	c.easedAt = now
}

func (c *clock) ease(now time.Duration) {
	share := min(float64(now-c.easedAt)/float64(easeTime), 1)
	towards := func(reading *time.Duration, target time.Duration) {
		if (target - *reading).Abs() > maxEased {
			*reading = target
		}
		*reading += time.Duration(float64(target-*reading) * share)
	}
	drawn, own := c.targets()
	towards(&c.drawnOrigin, drawn)
	towards(&c.ownOrigin, own)
	c.easedAt = now
}

func (c *clock) since(now, origin time.Duration) float64 {
	return (now - origin).Seconds() * float64(c.rate)
}

// newest is the tick that a frame would have if it arrived now.
func (c *clock) newest(now time.Duration) float64 {
	return max(float64(c.latest), c.since(now, c.origin))
}

// ticks gives the tick at which others are drawn, and that at which the player is.
func (c *clock) ticks(now time.Duration) (drawn, own float64) {
	c.ease(now)
	return c.since(now, c.drawnOrigin), max(float64(c.latest), c.since(now, c.ownOrigin))
}
