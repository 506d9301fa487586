package sdk

import "github.com/hotbay-engine/hotbay/sdk/abi"

// A Zone is a hot area of a map.
type Zone struct {
	Map string
	// Index is its place in the map's list, and is unique there. ID and Script come from the map's file.
	Index, ID, Script int
	Name, Kind        string
	// X, Y, Width and Height are its bounding box, in cells.
	X, Y, Width, Height float64
	Properties          map[string]string
	// On a mesh it reaches from the height Bottom to Top.
	Bottom, Top float64
}

// Center is the middle of the zone's bounding box.
func (z Zone) Center() Point { return z.At(0.5, 0.5) }

// At is the point at two shares, from 0 to 1, of the width and the height of the zone's box. On a mesh it is halfway up the zone.
func (z Zone) At(across, down float64) Point {
	return Point{z.X + across*z.Width, z.Y + down*z.Height, (z.Bottom + z.Top) / 2}
}

func readZone(r *abi.Reader) Zone {
	z := Zone{r.Text(), int(r.U32()), int(r.I32()), int(r.I32()), r.Text(), r.Text(), r.F64(), r.F64(), r.F64(), r.F64(), nil, 0, 0}
	if n := r.Count(8); n > 0 {
		z.Properties = make(map[string]string, n)
		for range n {
			key := r.Text()
			z.Properties[key] = r.Text()
		}
	}
	z.Bottom, z.Top = r.F64(), r.F64()
	return z
}

// Zones lists the zones that the entity stands in, in the order of its map's list.
func (e Entity) Zones() []Zone {
	e.begins(abi.OpZonesOf)
	return list(e.tx, readZone)
}

// ZoneOfKind finds the first zone of a kind that the entity stands in.
func (e Entity) ZoneOfKind(kind string) (Zone, bool) {
	for _, z := range e.Zones() {
		if z.Kind == kind {
			return z, true
		}
	}
	return Zone{}, false
}

// Area is the zone's exact shape.
func (z Zone) Area() Area {
	return Area{shape: abi.InZone, mapName: z.Map, n: [5]float64{float64(z.Index)}}
}

// A ZoneEvent is an entity's entering or leaving a zone.
type ZoneEvent struct {
	Entity Entity
	Zone   Zone
	// Placed is set when the entity did not walk: it logged in or out, spawned or teleported.
	Placed bool
}

func (m *Module) onZone(id uint16, h func(*Tx, ZoneEvent) error, options []Option) {
	m.on(id, options, func(tx *Tx, e Entity, r *abi.Reader) error {
		placed := r.Bool()
		return h(tx, ZoneEvent{e, readZone(r), placed})
	})
}

// OnZoneEnter runs when a player or an NPC enters a zone, however briefly.
func (m *Module) OnZoneEnter(h func(tx *Tx, ev ZoneEvent) error, options ...Option) {
	m.onZone(abi.EventZoneEnter, h, options)
}

// OnZoneLeave runs when a player or an NPC leaves a zone. An NPC that is removed leaves none.
func (m *Module) OnZoneLeave(h func(tx *Tx, ev ZoneEvent) error, options ...Option) {
	m.onZone(abi.EventZoneLeave, h, options)
}
