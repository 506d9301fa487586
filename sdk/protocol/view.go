package protocol

import (
	"encoding/binary"
	"math"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A view record starts with uvarint(slot<<3 | op). A slot is a small number that
// stands for an entity from its enter record to its leave record. What a record
// says holds at its frame's tick. A text is a uvarint length and the bytes.
const (
	opSized   = 0 // u8 sub-op, uvarint size, body; unknown sub-ops and extra bytes are skipped
	opLeave   = 1
	opStand   = 2 // position, u8 facing
	opPath    = 3 // position, uvarint count, then each point's dx, dy from the one before as varints of 1/16 cell
	opSteer   = 4 // position, u8 heading; goes on until the next record
	opGait    = 5 // uvarint speed in 1/256 cell a second, u8 mode, u8 flags (1: keeps its facing while moving), u8 facing
	opAttr    = 6 // text name, text key, u8 abi.Kind, then a varint, an f64, a text or nothing
	opRequest = 7 // uvarint number of the client's frame that the slot's motion obeys

	subReset  = 0 // slot is the player's own: text scene, text map, uvarint ticks a second, width, height, UTC ms, u8 flags, text version
	subEnter  = 1 // uvarint entity, u8 abi.EntityKind, uvarint player, text name, text type, text realm
	subCell   = 2 // slot 0: uvarint x, uvarint y, u8 blocked
	subOwn    = 3 // an Own: f64 x, f64 y, u8 wanted, u8 flags, uvarint speed, uvarint taken, and if pushed f64 x, f64 y
	subBody   = 4 // uvarint radius in 1/256 cell
	subStep   = 5 // slot 0, empty: the frame was sent between its tick and the next
	subCourse = 6 // a stand, a path or a steer on a mesh

	// SpeedSteps is how many units of a gait's speed make one cell a second, and of a radius one cell.
	SpeedSteps = 256
)

// Reset starts a fresh view: the client forgets every entity and changed cell.
// In a scene without a map, Map is empty.
type Reset struct {
	Scene, Map    string
	TickRate      int
	Width, Height int
	TimeMS        int64 // the UTC time of the frame's tick
	// Mesh is set if the map is a navigation mesh. Width and Height are then those of the box around it.
	Mesh bool
	// MapVersion changes whenever the map does.
	MapVersion string
}

// Enter introduces an entity. Its gait, motion and attributes follow in the same frame.
type Enter struct {
	Entity     uint64
	Kind       abi.EntityKind
	Player     uint64
	Name, Type string
	Realm      string // a borrowed player's home, on a mirror
}

// Own follows each record of the player's own motion, with what a prediction needs beside it.
type Own struct {
	// At is the exact position, and End that of a push's end.
	At, End Point
	// Wanted is the direction that is steered for, where the course may slide along a wall.
	Wanted Heading
	// A push that Dashes takes requests to steer and to stop. If it Steers, the entity goes on towards Wanted after it.
	Pushed, Dashes, Steers bool
	// Placed says that the player was put here without walking.
	Placed bool
	// Speed is the walking speed, also during a push.
	Speed float64
	// Taken is the number of the client's last frame that the course allows for.
	Taken uint64
	// Height counts for a player who is OnMesh.
	OnMesh bool
	Height float64
}

// AppendOwn appends an own record.
func AppendOwn(dst []byte, slot uint32, o Own) []byte {
	point := func(b []byte, p Point) []byte {
		return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b, math.Float64bits(p.X)), math.Float64bits(p.Y))
	}
	flags := flag(o.Pushed) | flag(o.Dashes)<<1 | flag(o.Steers)<<2 | flag(o.Placed)<<3 | flag(o.OnMesh)<<4
	b := append(point(make([]byte, 0, 64), o.At), byte(o.Wanted), flags)
	b = binary.AppendUvarint(binary.AppendUvarint(b, uint64(math.Round(o.Speed*SpeedSteps))), o.Taken)
	if o.Pushed {
		b = point(b, o.End)
	}
	if o.OnMesh {
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(o.Height))
	}
	return appendSized(dst, slot, subOwn, b)
}

// AppendBody appends the record of an entity's radius, in cells.
func AppendBody(dst []byte, slot uint32, radius float64) []byte {
	return appendSized(dst, slot, subBody, binary.AppendUvarint(make([]byte, 0, 16), uint64(math.Round(radius*SpeedSteps))))
}

// AppendStep appends the record which says that a frame was sent between two ticks.
func AppendStep(dst []byte) []byte { return appendSized(dst, 0, subStep, nil) }

func appendHead(dst []byte, slot uint32, op uint64) []byte {
	return binary.AppendUvarint(dst, uint64(slot)<<3|op)
}

func appendText(dst []byte, s string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

func appendSized(dst []byte, slot uint32, sub byte, body []byte) []byte {
	dst = append(appendHead(dst, slot, opSized), sub)
	return append(binary.AppendUvarint(dst, uint64(len(body))), body...)
}

func flag(v bool) byte {
	if v {
		return 1
	}
	return 0
}

// AppendReset appends a reset record; self is the player's own slot.
func AppendReset(dst []byte, self uint32, r Reset) []byte {
	b := appendText(appendText(make([]byte, 0, 256), r.Scene), r.Map)
	for _, n := range [...]int64{int64(r.TickRate), int64(r.Width), int64(r.Height), r.TimeMS} {
		b = binary.AppendUvarint(b, uint64(n))
	}
	if r.Mesh || r.MapVersion != "" {
		b = append(b, flag(r.Mesh))
	}
	if r.MapVersion != "" {
		b = appendText(b, r.MapVersion)
	}
	return appendSized(dst, self, subReset, b)
}

// AppendEnter appends an enter record.
func AppendEnter(dst []byte, slot uint32, e Enter) []byte {
	b := append(binary.AppendUvarint(make([]byte, 0, 512), e.Entity), byte(e.Kind))
	b = appendText(appendText(appendText(binary.AppendUvarint(b, e.Player), e.Name), e.Type), e.Realm)
	return appendSized(dst, slot, subEnter, b)
}

// AppendCell appends a record of a cell that a module blocked or freed. On a mesh, x is a polygon and y is 0.
func AppendCell(dst []byte, x, y int, blocked bool) []byte {
	b := binary.AppendUvarint(binary.AppendUvarint(make([]byte, 0, 32), uint64(x)), uint64(y))
	return appendSized(dst, 0, subCell, append(b, flag(blocked)))
}

// AppendLeave appends a leave record.
func AppendLeave(dst []byte, slot uint32) []byte { return appendHead(dst, slot, opLeave) }

// AppendStand appends the record of an entity at rest.
func AppendStand(dst []byte, slot uint32, x, y float64, facing Heading) []byte {
	return append(AppendPosition(appendHead(dst, slot, opStand), x, y), byte(facing))
}

// AppendSteer appends the record of an entity that moves in a straight line.
func AppendSteer(dst []byte, slot uint32, x, y float64, heading Heading) []byte {
	return append(AppendPosition(appendHead(dst, slot, opSteer), x, y), byte(heading))
}

// AppendPath appends the record of an entity that walks from x, y through points and stops at the last.
func AppendPath[P ~struct{ X, Y float64 }](dst []byte, slot uint32, x, y float64, points []P) []byte {
	dst = binary.AppendUvarint(AppendPosition(appendHead(dst, slot, opPath), x, y), uint64(len(points)))
	lastX, lastY := int64(toSteps(x)), int64(toSteps(y))
	for _, point := range points {
		p := struct{ X, Y float64 }(point)
		nextX, nextY := int64(toSteps(p.X)), int64(toSteps(p.Y))
		dst = binary.AppendVarint(binary.AppendVarint(dst, nextX-lastX), nextY-lastY)
		lastX, lastY = nextX, nextY
	}
	return dst
}

// AppendGait appends an entity's speed, in cells a second, and its mode. A motion
// record always follows it. Unless keepsFacing, a moving entity faces its way.
func AppendGait(dst []byte, slot uint32, speed float64, mode uint8, keepsFacing bool, facing Heading) []byte {
	dst = binary.AppendUvarint(appendHead(dst, slot, opGait), uint64(math.Round(speed*SpeedSteps)))
	return append(dst, mode, flag(keepsFacing), byte(facing))
}

// AppendAttr appends an attribute, or one key of a map attribute. A value of kind None deletes it.
func AppendAttr(dst []byte, slot uint32, name, key string, v abi.Value) []byte {
	dst = append(appendText(appendText(appendHead(dst, slot, opAttr), name), key), byte(v.Kind))
	switch v.Kind {
	case abi.Int:
		return binary.AppendVarint(dst, v.Int())
	case abi.Float:
		return binary.LittleEndian.AppendUint64(dst, v.Bits)
	case abi.String, abi.Bytes:
		return appendText(dst, v.Data)
	}
	return dst
}

// AppendRequest tells a player which of its move requests its motion now obeys.
// It stands before that motion's record.
func AppendRequest(dst []byte, slot uint32, number uint64) []byte {
	return binary.AppendUvarint(appendHead(dst, slot, opRequest), number)
}
