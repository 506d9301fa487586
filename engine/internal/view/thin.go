package view

import (
	"github.com/hotbay-engine/hotbay/engine/internal/space"
)

// A strained scene thins its views: each is worked out only in its turn, and the motion of entities beyond half the
// radius is sent only then. Attributes, removals and hiding are never late.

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
