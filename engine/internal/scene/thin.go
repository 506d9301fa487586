package scene

// A strained scene thins its views: who sees whom is worked out only every few
// ticks, and the motion of entities beyond half the radius is sent only then.
// Attributes, removals and hiding are never late.
const (
	thinTicks = 4
	// Thinning lowers the strain, so it ends well below where it begins.
	thinAbove, thinBelow = 0.5, 0.2
)

// lag is how up to date a viewer is kept on one entity.
type lag uint8

const (
	lagNone lag = iota // it is near
	lagFar
	lagBehind // it is far, and news of its motion has been skipped
)

func (s *Scene) adapt() {
	v := &s.views
	switch strain := s.Strain(); {
	case !v.thin && strain > thinAbove:
		v.thin = true
		s.log.Warn("the scene is strained, so far entities update less often", "players", len(s.players), "entities", len(s.entities))
	case v.thin && strain < thinBelow:
		v.thin = false
		s.log.Info("the scene is no longer strained")
	}
}

func (s *Scene) appendLags(lags []lag, seen []neighbour) []lag {
	half := float32(s.cfg.ViewRadius * s.cfg.ViewRadius / 4)
	for _, other := range seen {
		l := lagNone
		if other.squared > half {
			l = lagFar
		}
		lags = append(lags, l)
	}
	return lags
}

// glance appends the news that cannot wait for a viewer's turn. It appends nothing and reports false if a full look is needed.
func (s *Scene) glance(out []byte, viewer *viewer) ([]byte, bool) {
	if len(viewer.lags) != len(viewer.seen) {
		return out, false
	}
	v, start := &s.views, len(out)
	for i, slot := range viewer.seen {
		switch sv := &v.bySlot[slot]; {
		case sv.withdrawn:
			return out[:start], false
		case sv.news.end == sv.news.start:
		case viewer.lags[i] != lagNone && sv.motionOnly:
			viewer.lags[i] = lagBehind
		default:
			out = append(out, v.records[sv.news.start:sv.news.end]...)
		}
	}
	return out, true
}
