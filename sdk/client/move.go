package client

import (
	"fmt"
	"math"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

// Move asks to walk to a point, in cells. The Move or Refused event that answers it repeats the number, unless
// a later request overtakes it within a tick. On a mesh, it takes the floor that is nearest to the player's height.
func (c *Client) Move(x, y float64) (uint64, error) {
	if c.world.Place().Mesh {
		return c.MoveTo(x, y, c.world.height())
	}
	if !(x >= 0 && x <= protocol.MaxMapSide && y >= 0 && y <= protocol.MaxMapSide) {
		return 0, fmt.Errorf("(%v, %v) is on no map; give cells from 0 to %d", x, y, protocol.MaxMapSide)
	}
	return c.queue(&motion.Input{Kind: motion.Move, To: motion.Point{X: x, Y: y}}, func(b []byte) []byte {
		return protocol.AppendPosition(protocol.AppendHeader(b, protocol.FrameMove, 4), x, y)
	})
}

// MoveTo is Move for the floor of a mesh that is nearest to a height.
func (c *Client) MoveTo(x, y, height float64) (uint64, error) {
	if !(max(math.Abs(x), math.Abs(y), math.Abs(height)) <= protocol.MaxCoordinate) {
		return 0, fmt.Errorf("(%v, %v) at the height %v is on no map; stay within %d of zero", x, y, height, protocol.MaxCoordinate)
	}
	to := motion.Place{Point: motion.Point{X: x, Y: y}, Height: height}
	return c.queue(&motion.Input{Kind: motion.Move, To: to.Point, Height: height}, func(b []byte) []byte {
		return protocol.AppendFrame(b, protocol.FrameMoveTo, protocol.AppendPlace(nil, to))
	})
}

// Steer asks to keep walking at an angle, in radians from +x towards +y.
func (c *Client) Steer(angle float64) (uint64, error) {
	if math.IsNaN(angle) || math.IsInf(angle, 0) {
		return 0, fmt.Errorf("%v is no direction; give an angle", angle)
	}
	heading := protocol.HeadingOf(angle)
	return c.queue(&motion.Input{Kind: motion.Steer, Heading: heading}, func(b []byte) []byte {
		return append(protocol.AppendHeader(b, protocol.FrameSteer, 1), byte(heading))
	})
}

// Stop asks to stand still.
func (c *Client) Stop() (uint64, error) {
	return c.queue(&motion.Input{Kind: motion.Stop}, func(b []byte) []byte { return protocol.AppendHeader(b, protocol.FrameStop, 0) })
}

// A Dash is what a handler will give to Entity.Dash: an angle in radians, a distance in cells, and cells a second.
type Dash struct{ Angle, Distance, Speed float64 }

// SendDash is Send for a message whose handler makes the player dash. The dash is drawn at once.
func (c *Client) SendDash(id uint16, payload []byte, d Dash) (uint64, error) {
	if len(payload) > protocol.MaxPayload {
		return 0, ErrTooLarge
	}
	if sum := d.Angle + d.Distance + d.Speed; math.IsNaN(sum) || math.IsInf(sum, 0) || d.Distance < 0 || d.Speed <= 0 {
		return 0, fmt.Errorf("%+v is no dash; give an angle, a distance and a speed above 0", d)
	}
	in := motion.Input{Kind: motion.Dash, Angle: d.Angle, Distance: d.Distance, Speed: d.Speed}
	return c.queue(&in, func(b []byte) []byte { return protocol.AppendMessage(b, id, payload) })
}
