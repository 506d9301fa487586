package sdk

import (
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// ID is the NPC's entity.
func (n *Mind) ID() EntityID { return n.id }

// Type is the NPC's type, such as "wolf".
func (n *Mind) Type() string { return n.typ }

// Name is the NPC's name.
func (n *Mind) Name() string { return n.name }

// Group is the NPC's group.
func (n *Mind) Group() string { return n.group }

// Map is the map that the NPC is on.
func (n *Mind) Map() string { return n.mapName }

// Position is where the NPC is.
func (n *Mind) Position() Point { return n.at }

// Home is where the NPC was spawned, or where it came onto its map.
func (n *Mind) Home() Point { return n.home }

// Facing is where the NPC looks, in radians.
func (n *Mind) Facing() float64 { return n.facing }

// Ahead is the point at a distance in front of the NPC.
func (n *Mind) Ahead(distance float64) Point { return n.at.OnCircle(distance, n.facing) }

// Now is the time of the tick that woke the NPC, in UTC.
func (n *Mind) Now() time.Time { return time.UnixMilli(n.nowMS).UTC() }

// Rand is the NPC's own random source.
func (n *Mind) Rand() *rand.Rand { return n.random }

// Int reads one of the NPC's integer attributes.
func (n *Mind) Int(name string) int64 { return n.attributes.get(name, "").Int() }

// Float reads one of the NPC's floating-point attributes.
func (n *Mind) Float(name string) float64 { return n.attributes.get(name, "").Float() }

// Text reads one of the NPC's string attributes.
func (n *Mind) Text(name string) string { return n.attributes.get(name, "").Data }

// Value reads one of the NPC's attributes, or with a key one entry of a map
// attribute, as nil, an int64, a float64, a string or a []byte.
func (n *Mind) Value(name, key string) any { return n.attributes.get(name, key).Any() }

// Senses say what an NPC is told of its surroundings whenever it wakes. They start
// as the 8 nearest players within 10 cells, without attributes.
type Senses struct {
	// Radius is at most 64 cells. With 0 the NPC senses only its target.
	Radius float64
	// Kinds is Player if 0.
	Kinds Kind
	// Limit is how many of the nearest it is told of: 8 if 0, and at most 32.
	Limit int
	// Attributes are up to 16 plain attributes to read of each.
	Attributes []string
}

// Sense changes the NPC's senses, and waits a tick for them.
func (n *Mind) Sense(s Senses) {
	w := n.intend(abi.OpSense).F64(s.Radius).U8(uint8(s.Kinds)).U8(uint8(min(max(s.Limit, 0), 255))).U32(uint32(len(s.Attributes)))
	for _, name := range s.Attributes {
		w.Text(name)
	}
	n.sensed = slices.Clone(s.Attributes)
	n.Yield()
}

// A Sighting is an entity as an NPC sensed it. Its methods are valid until the NPC next blocks.
type Sighting struct {
	ID   EntityID
	Kind Kind
	At   Point

	typ, values []byte
	names       []string
}

// Type is the entity's type.
func (s Sighting) Type() string { return string(s.typ) }

func (s *Sighting) value(name string) abi.Value {
	r := abi.Fields(s.values)
	for _, sensed := range s.names {
		if v := r.Value(); sensed == name {
			return v
		}
	}
	return abi.Value{}
}

// Int reads an integer attribute that Senses names.
func (s Sighting) Int(name string) int64 { return s.value(name).Int() }

// Float reads a floating-point attribute that Senses names.
func (s Sighting) Float(name string) float64 { return s.value(name).Float() }

// Text reads a string attribute that Senses names.
func (s Sighting) Text(name string) string { return s.value(name).Data }

// Value is Mind.Value for an attribute that Senses names.
func (s Sighting) Value(name string) any { return s.value(name).Any() }

// sightingBytes is the least that one takes.
const sightingBytes = 29

// readSighting reads the ith of a wake-up.
func (n *Mind) readSighting(r *abi.Reader, i int) Sighting {
	s := Sighting{ID: EntityID(r.U64()), Kind: Kind(r.U8()), typ: r.Bytes(), At: readPoint(r), names: n.sensed}
	if i < len(n.heights) {
		s.At.Height = n.heights[i]
	}
	s.values = r.Rest()
	for range n.sensed {
		r.Value()
	}
	return s
}

// Near yields what the NPC senses, nearest first. Hidden entities, and those on another floor, are left out.
// A loop over it ends when its body has blocked.
func (n *Mind) Near() iter.Seq[Sighting] { return n.near }

func (n *Mind) near(yield func(Sighting) bool) {
	r, now := abi.Fields(n.sightings), n.nowMS
	targeted, count := r.Bool(), r.Count(sightingBytes)
	first := 0
	if targeted {
		n.readSighting(&r, 0)
		first = 1
	}
	for i := first; i < first+count && n.nowMS == now && yield(n.readSighting(&r, i)); i++ {
	}
}

// Target is the NPC's target at any distance, unless that is gone, hidden or on another map.
func (n *Mind) Target() (Sighting, bool) {
	if n.target == 0 {
		return Sighting{}, false
	}
	r := abi.Fields(n.sightings)
	targeted, count := r.Bool(), r.Count(sightingBytes)
	if targeted {
		count++
	}
	for i := range count {
		if s := n.readSighting(&r, i); s.ID == n.target {
			return s, true
		}
	}
	return Sighting{}, false
}

// SetTarget has the engine keep a target for the NPC; 0 is none. If that is not
// among those Near, it waits a tick, so that Target can tell of it.
func (n *Mind) SetTarget(id EntityID) {
	if id == n.target {
		return
	}
	n.target = id
	n.intend(abi.OpTarget).U64(uint64(id))
	if _, sensed := n.Target(); !sensed && id != 0 {
		n.Yield()
	}
}
