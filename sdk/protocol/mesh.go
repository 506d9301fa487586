package protocol

import (
	"encoding/binary"
	"math"
)

// On a mesh, a place is three varints in 32nds of a unit: x, y and the height. x and y are the editor's X and Z.
const (
	placeSteps = 32
	slopeSteps = 1024
	// MaxCoordinate bounds every coordinate and height on a mesh, on either side of zero.
	MaxCoordinate = 1 << 21
)

// A Place is a point with its height, which on a mesh tells a bridge from the road under it. On a grid the height is 0.
type Place struct {
	Point
	Height float64
}

// A Leg says more of the way to one point of a path on a mesh.
type Leg struct {
	// Height is the point's. It changes evenly along the leg.
	Height float64
	// Link counts the map's links from 1, and is 0 for a leg that is walked.
	Link int `cbor:",omitempty"`
}

func toPlaceSteps(v float64) int64 { return int64(math.Floor(v*placeSteps + 0.5)) }

// RoundedOnMesh is a coordinate or a height as a place carries it.
func RoundedOnMesh(v float64) float64 { return float64(toPlaceSteps(v)) / placeSteps }

// RoundedSlope is a rise for each unit of length, as a course carries it.
func RoundedSlope(slope float64) float64 { return math.Round(slope*slopeSteps) / slopeSteps }

// AppendPlace appends a place, which is also the body of a FrameMoveTo.
func AppendPlace(dst []byte, p Place) []byte {
	for _, v := range [...]float64{p.X, p.Y, p.Height} {
		dst = binary.AppendVarint(dst, toPlaceSteps(v))
	}
	return dst
}

// ParsePlace reads the body of a FrameMoveTo.
func ParsePlace(body []byte) (Place, error) {
	r := reader{b: body}
	p := r.place(Place{})
	if len(r.b) > 0 {
		r.fail()
	}
	return p, r.err
}

// place reads a place that is given as the way from another.
func (r *reader) place(from Place) Place {
	next := func(v float64) float64 { return r.coordinate(v + float64(r.varint())/placeSteps) }
	return Place{Point{next(from.X), next(from.Y)}, next(from.Height)}
}

func (r *reader) coordinate(v float64) float64 {
	if !(math.Abs(v) <= MaxCoordinate) {
		r.fail()
		return 0
	}
	return v
}

// A course record stands for a stand, a path or a steer on a mesh. Its body starts with that op and a place.
func beginCourse(body []byte, op byte, at Place) []byte { return AppendPlace(append(body, op), at) }

// AppendMeshStand is AppendStand on a mesh.
func AppendMeshStand(dst []byte, slot uint32, at Place, facing Heading) []byte {
	return appendSized(dst, slot, subCourse, append(beginCourse(make([]byte, 0, 32), opStand, at), byte(facing)))
}

// AppendMeshSteer is AppendSteer on a mesh, where the entity rises by slope for each unit that it goes.
func AppendMeshSteer(dst []byte, slot uint32, at Place, heading Heading, slope float64) []byte {
	body := append(beginCourse(make([]byte, 0, 32), opSteer, at), byte(heading))
	return appendSized(dst, slot, subCourse, binary.AppendVarint(body, int64(math.Round(slope*slopeSteps))))
}

// AppendMeshPath is AppendPath on a mesh, with a leg for each point.
func AppendMeshPath[P ~struct{ X, Y float64 }](dst []byte, slot uint32, at Place, points []P, legs []Leg) []byte {
	body := binary.AppendUvarint(beginCourse(make([]byte, 0, 256), opPath, at), uint64(len(points)))
	for i, point := range points {
		next := Place{Point(struct{ X, Y float64 }(point)), legs[i].Height}
		body = binary.AppendVarint(body, toPlaceSteps(next.X)-toPlaceSteps(at.X))
		body = binary.AppendVarint(body, toPlaceSteps(next.Y)-toPlaceSteps(at.Y))
		body = binary.AppendVarint(body, toPlaceSteps(next.Height)-toPlaceSteps(at.Height))
		body, at = binary.AppendUvarint(body, uint64(legs[i].Link)), next
	}
	return appendSized(dst, slot, subCourse, body)
}

// course reads the body of a course record, and reports whether it knows its kind.
func (r *reader) course(rec *Record) bool {
	op := r.u8()
	if r.err == nil && op != opStand && op != opPath && op != opSteer {
		return false
	}
	at := r.place(Place{})
	rec.X, rec.Y, rec.Height, rec.Slope = at.X, at.Y, at.Height, 0
	rec.Points, rec.Legs = rec.Points[:0], rec.Legs[:0]
	switch op {
	case opStand:
		rec.Kind, rec.Heading = RecordStand, Heading(r.u8())
	case opSteer:
		rec.Kind, rec.Heading, rec.Slope = RecordSteer, Heading(r.u8()), float64(r.varint())/slopeSteps
	default:
		rec.Kind = RecordPath
		for n := r.uvarint(); n > 0 && r.err == nil; n-- {
			at = r.place(at)
			rec.Points, rec.Legs = append(rec.Points, at.Point), append(rec.Legs, Leg{at.Height, r.count()})
		}
	}
	return true
}
