package sdk

import "github.com/hotbay-engine/hotbay/sdk/abi"

// Seen is the scene as it was on the screen of the client whose message is being handled, up to the scene's
// look_back_ms ago. It holds the sender and those in their view, as they are now if the client has not said what it saw.
// For anything but a player's own message, it is the whole scene as it is now.
type Seen struct{ tx *Tx }

// Seen looks back to what the sender saw.
func (tx *Tx) Seen() Seen { return Seen{tx} }

func (s Seen) next() *Tx {
	s.tx.begins(abi.OpAsSeen)
	return s.tx
}

// Position is where an entity was drawn.
func (s Seen) Position(e Entity) Point {
	if e.id == 0 {
		return Point{}
	}
	return s.next().Entity(e.ID()).Position()
}

// Find is Tx.Find among those that were drawn in an area.
func (s Seen) Find(a Area, kinds Kind, limit int) []Entity { return s.next().Find(a, kinds, limit) }

// LineOfSight is Tx.LineOfSight with the doors as they were.
func (s Seen) LineOfSight(mapName string, from, to Point) bool {
	return s.next().LineOfSight(mapName, from, to)
}

// Cast is Tx.Cast with the bodies where they were drawn, and the doors as they were.
func (s Seen) Cast(ray Ray) Hit { return s.next().Cast(ray) }
