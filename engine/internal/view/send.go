package view

import (
	"github.com/hotbay-engine/hotbay/engine/internal/crew"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
)

// In a scene with more than fewPlayers, who sees whom is worked out for each player once in turnTicks. So one who walks
// into or out of a view may do so that much later. All else is as prompt as ever: news of those in view, and whoever
// appears, is put somewhere, hidden or removed.
const fewPlayers, turnTicks = 128, 4

// viewsInPiece is how many views one hand of a crew takes at a time.
const viewsInPiece = 256

// A finding is what the views of one piece mean for the rest of the scene.
type finding struct {
	sent    int
	watches []watchChange
}

type watchChange struct {
	slot   entity.Slot
	change int32
}

// Send gives each player this tick's view, with the frames that no longer wait. It returns how many had news.
// With everyTick, no view waits for its turn unless it is thinned.
func (v *Views) Send(tick uint64, nowMS int64, everyTick bool) (sent int) {
	v.tick, v.nowMS, v.inTurns = tick, nowMS, !everyTick && len(v.Entities.Players()) > fewPlayers
	v.gatherNews()
	v.sortPlayers()
	n := len(v.Entities.Players())
	v.findings = entity.Extend(v.findings, crew.Pieces(n, viewsInPiece))
	crew.Do(n, viewsInPiece, v.onPiece)
	for i, f := range v.findings {
		for _, w := range f.watches {
			v.watch(w.slot, w.change)
		}
		sent, v.findings[i] = sent+f.sent, finding{watches: f.watches[:0]}
	}
	v.clearNews()
	return sent
}

func (v *Views) sendPiece(p crew.Piece) {
	l := &v.lookers[p.Hand]
	l.Views, l.finding = v, v.findings[p.Number]
	l.sendTo(v.Entities.Players()[p.From:p.To])
	v.findings[p.Number] = l.finding
}

func (v *Views) gatherNews() {
	if v.inTurns {
		for _, slot := range v.encoded { // so far, those who have been hidden or shown
			v.announce(slot)
		}
		for _, slot := range v.Space.Placed() {
			v.withdraw(slot)
			v.announce(slot)
		}
	}
	for _, slot := range v.Attributes.Changed() {
		v.encodeNews(slot, true)
	}
	for _, slot := range v.Space.Changed() {
		v.encodeNews(slot, false)
	}
	for _, slot := range v.Entities.Removed() {
		v.withdraw(slot)
	}
}

// announce has an entity that has not come on foot looked for at once: by itself, and by all near it whose views have room.
func (v *Views) announce(slot entity.Slot) {
	on := v.Space.MapOf(slot)
	if on == nil || !v.Entities.Present(slot) {
		return
	}
	for _, near := range v.Space.Within(on, v.Space.Body(slot).Pos, v.Radius) {
		if v.targets[near.Slot].player {
			viewer := v.viewers.At(near.Slot)
			viewer.expecting = viewer.expecting || near.Slot == slot || len(viewer.Seen) < v.MaxInView
		}
	}
}

func (v *Views) clearNews() {
	for _, slot := range v.encoded {
		t := &v.targets[slot]
		t.news, t.changed, t.attributes, t.withdrawn, v.noted[slot/64] = span{}, false, false, false, 0
	}
	for _, slot := range v.Entities.Removed() {
		delete(v.hidden, slot)
		if v.targets[slot].player {
			v.viewers.Reset(slot)
		}
	}
	v.encoded, v.records, v.wasThin = v.encoded[:0], v.records[:0], v.thin
	v.Space.ClearNews()
	v.Attributes.ClearNews()
}

// sortPlayers now and then puts neighbours side by side, so that one's view finds
// in the processor's cache what the last one's brought there.
func (v *Views) sortPlayers() {
	const fewest, everyTicks = 256, 32
	if len(v.Entities.Players()) >= fewest && v.tick%everyTicks == 0 {
		v.Entities.SortPlayers(v.Space.Bucket)
	}
}
