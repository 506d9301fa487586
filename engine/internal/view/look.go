package view

import (
	"encoding/binary"
	"math"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A looker works out views on one core. Beside its own memory, it changes only the viewers that it is given.
type looker struct {
	*Views
	finding
	out  []byte
	near []space.Neighbour
	// marks, by slot and less the mark of the look under way, say how each entity stands with the viewer.
	marks []uint32
	mark  uint32
	sink  entity.Slot // takes what a prefetch has read
	_     cpu.CacheLinePad
}

const (
	wasSeen = iota
	wasSeenBehind
	stillSeen
	marksPerLook
)

func (l *looker) sendTo(players []entity.Slot) {
	l.marks = entity.Extend(l.marks, len(l.targets))
	for i, player := range players {
		if i%prefetchRun == 0 {
			l.prefetch(players[i:min(i+prefetchRun, len(players))])
		}
		viewer := l.viewers.At(player)
		if viewer.Wait > l.Gate.Committed() && !l.Gate.Down() && viewer.Fresh {
			continue
		}
		out := seat.Output{Fresh: viewer.Fresh}
		out.View = l.look(player, viewer)
		if viewer.Paused {
			out = seat.Output{}
		}
		if out.View != nil {
			l.sent++
		}
		viewer.expecting = false
		viewer.outbox.Flush(l.Gate, out)
	}
}

const prefetchRun = 16

// prefetch reads what some players' views will need. In a loop this tight the cache
// misses overlap, where the views themselves would wait for each in turn.
func (l *looker) prefetch(players []entity.Slot) {
	const slotsPerLine = 16
	for _, player := range players {
		viewer := l.viewers.At(player)
		if viewer.outbox.Held() || l.Space.Body(player).Pos.X < 0 {
			l.sink++
		}
		for i := 0; i < len(viewer.Seen); i += slotsPerLine {
			l.sink += viewer.Seen[i]
		}
	}
}

// look returns a player's view frame, or nil if there is nothing new.
func (l *looker) look(player entity.Slot, viewer *viewer) []byte {
	out := binary.AppendUvarint(l.out[:0], l.tick)
	empty, fresh, on := len(out), viewer.Fresh, l.Space.MapOf(player)
	if fresh {
		for _, slot := range viewer.Seen {
			l.watch(slot, -1)
		}
		viewer.Seen, viewer.Lags, viewer.Fresh = viewer.Seen[:0], viewer.Lags[:0], false
		out = l.appendReset(out, player)
	} else {
		out = l.appendOwnNews(out, player, on)
	}
	due := fresh || (l.tick+uint64(number(player)))%turnTicks == 0 || l.inTurns && viewer.expecting
	lagging := l.thin || l.wasThin || len(viewer.Lags) > 0
	switch {
	case on == nil:
	case !due && (l.thin || l.inTurns && !lagging):
		out = l.glance(out, player, &viewer.Viewer)
	case fresh || lagging || l.Space.Stirred(on, l.Space.Body(player).Pos, l.Radius, turnTicks):
		out = l.appendOthers(out, player, &viewer.Viewer)
	}
	l.out = out
	if len(out) == empty {
		return nil
	}
	return out
}

func (l *looker) watch(slot entity.Slot, change int32) {
	if !l.targets[slot].player {
		l.watches = append(l.watches, watchChange{slot, change})
	}
}

// glance appends the news of those in a view, without working it out anew unless one of them is withdrawn.
func (l *looker) glance(out []byte, player entity.Slot, viewer *Viewer) []byte {
	if l.thin && len(viewer.Lags) != len(viewer.Seen) {
		return l.appendOthers(out, player, viewer)
	}
	start, noted := len(out), l.noted
	for i, slot := range viewer.Seen {
		if noted[slot/64]&(1<<(slot%64)) == 0 {
			continue
		}
		switch t := &l.targets[slot]; {
		case t.withdrawn:
			return l.appendOthers(out[:start], player, viewer)
		case t.news.end == t.news.start:
		case l.thin && viewer.Lags[i] != near && !t.attributes:
			viewer.Lags[i] = behind
		default:
			out = append(out, l.records[t.news.start:t.news.end]...)
		}
	}
	return out
}

// markSeen starts a look.
func (l *looker) markSeen(viewer *Viewer) {
	if l.mark > 1<<31 {
		l.mark = 0
		clear(l.marks)
	}
	l.mark += marksPerLook
	for _, slot := range viewer.Seen {
		l.marks[slot] = l.mark + wasSeen
	}
	for i, lag := range viewer.Lags {
		if lag == behind {
			l.marks[viewer.Seen[i]] = l.mark + wasSeenBehind
		}
	}
}

// loyalty is what the square of the distance counts for of one who is in a view that cannot hold all who are near.
// Without it, a crowd would keep leaving and entering each of its views.
const loyalty = 0.5

// visible lists whom a player sees now. It follows markSeen.
func (l *looker) visible(player entity.Slot, viewer *Viewer) []space.Neighbour {
	// In a crowd, a look a little further than the last one reached mostly finds enough who are nearer than any beyond it.
	const further = 1.2
	if radius := math.Sqrt(float64(viewer.Reach) * further / loyalty); l.inTurns && viewer.Reach > 0 && radius < l.Radius {
		near, last := l.nearest(player, viewer, radius), float32(radius*radius*loyalty)
		if viewer.Reach > 0 && viewer.Reach < last {
			return near
		}
	}
	return l.nearest(player, viewer, l.Radius)
}

// nearest lists as many within a radius as a view holds, and sets its Reach.
func (l *looker) nearest(player entity.Slot, viewer *Viewer, radius float64) []space.Neighbour {
	l.near = l.Space.Gather(l.near, l.Space.MapOf(player), l.Space.Body(player).Pos, radius)
	near, self, last := l.near, 0, len(l.near)-1
	for near[self].Slot != player {
		self++
	}
	near[self] = near[last]
	near, viewer.Reach = near[:last], 0
	if len(l.hidden) > 0 {
		near = slices.DeleteFunc(near, func(n space.Neighbour) bool { return l.Hidden(n.Slot, player) })
	}
	if !l.inTurns || len(near) <= l.MaxInView {
		return space.Nearest(near, l.MaxInView)
	}
	for i := range near {
		if l.marks[near[i].Slot] >= l.mark {
			near[i].Squared *= loyalty
		}
	}
	near = space.Nearest(near, l.MaxInView)
	for _, other := range near {
		viewer.Reach = max(viewer.Reach, other.Squared)
	}
	return near
}

// appendOthers works a view out anew, and appends how it differs from the last.
func (l *looker) appendOthers(out []byte, player entity.Slot, viewer *Viewer) []byte {
	l.markSeen(viewer)
	now, mark, marks, noted, kept := l.visible(player, viewer), l.mark, l.marks, l.noted, 0
	for _, other := range now {
		slot := other.Slot
		if marks[slot] != mark+wasSeen {
			if marks[slot] != mark+wasSeenBehind {
				out = l.appendIntro(out, slot)
				l.watch(slot, 1)
				continue
			}
			out = l.appendMotion(out, slot, space.NewGait|space.NewRadius|space.NewCourse)
		}
		marks[slot] = mark + stillSeen
		kept++
		if noted[slot/64]&(1<<(slot%64)) != 0 {
			news := l.targets[slot].news
			out = append(out, l.records[news.start:news.end]...)
		}
	}
	if kept < len(viewer.Seen) {
		for _, slot := range viewer.Seen {
			if marks[slot] != mark+stillSeen {
				out = protocol.AppendLeave(out, number(slot))
				l.watch(slot, -1)
			}
		}
	}
	l.setLags(viewer, now)
	if kept < len(viewer.Seen) || kept < len(now) || l.thin {
		seen := viewer.Seen[:0]
		for _, other := range now {
			seen = append(seen, other.Slot)
		}
		viewer.Seen = seen
	}
	return out
}
