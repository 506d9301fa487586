package view

import (
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
)

// A strained scene thins its views: who sees whom is worked out only every few
// ticks, and the motion of entities beyond half the radius is sent only then.
// Attributes, removals and hiding are never late.
const thinTicks = 4

// A Lag is how up to date a viewer is kept on one entity.
type Lag uint8

const (
	near Lag = iota
	far
	behind // it is far, and news of its motion has been skipped
)

// Thin reports whether views are thinned.
func (v *Views) Thin() bool { return v.thin }

// SetThin thins views, or ends that.
func (v *Views) SetThin(thin bool) { v.thin = thin }

func (v *Views) setLags(viewer *Viewer, seen []space.Neighbour) {
	viewer.Lags = viewer.Lags[:0]
	if !v.thin {
		return
	}
	half := float32(v.Radius * v.Radius / 4)
	for _, other := range seen {
		lag := near
		if other.Squared > half {
			lag = far
		}
		viewer.Lags = append(viewer.Lags, lag)
	}
}

// glance appends the news that cannot wait for a viewer's turn, or all of it if someone in the view is withdrawn.
func (v *Views) glance(out []byte, player entity.Slot, viewer *Viewer) []byte {
	if len(viewer.Lags) != len(viewer.Seen) {
		return v.appendOthers(out, player, viewer)
	}
	start := len(out)
	for i, slot := range viewer.Seen {
		switch t := &v.targets[slot]; {
		case t.withdrawn:
			return v.appendOthers(out[:start], player, viewer)
		case t.news.end == t.news.start:
		case viewer.Lags[i] != near && !t.attributes:
			viewer.Lags[i] = behind
		default:
			out = append(out, v.records[t.news.start:t.news.end]...)
		}
	}
	return out
}
