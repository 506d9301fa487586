package sdk

import (
	"fmt"
	"math"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Point is a position in cells. A cell's centre is at +0.5.
//
// On a navigation mesh, X and Y are the editor's X and Z, and Height is its Y. A point that is given to the engine
// means the floor that is nearest to its Height. On a grid, Height is 0.
type Point struct {
	X, Y   float64
	Height float64 `json:",omitempty"`
}

// String prints the point as "{x y}", with its height after those unless that is 0.
func (p Point) String() string {
	if p.Height == 0 {
		return fmt.Sprintf("{%v %v}", p.X, p.Y)
	}
	return fmt.Sprintf("{%v %v %v}", p.X, p.Y, p.Height)
}

// readPoint reads x and y. A point's height stands at the end of its record.
func readPoint(r *abi.Reader) Point { return Point{X: r.F64(), Y: r.F64()} }

// readPlace reads a point with which its record ends.
func readPlace(r *abi.Reader) Point { return Point{r.F64(), r.F64(), r.F64()} }

// Distance is the straight distance to q, on the ground plan.
func (p Point) Distance(q Point) float64 { return math.Hypot(q.X-p.X, q.Y-p.Y) }

// AngleTo is the direction of q, in radians from +x towards +y.
func (p Point) AngleTo(q Point) float64 { return math.Atan2(q.Y-p.Y, q.X-p.X) }

// OnCircle is the point at a distance from p in a direction.
func (p Point) OnCircle(radius, angle float64) Point {
	return Point{p.X + radius*math.Cos(angle), p.Y + radius*math.Sin(angle), p.Height}
}

// Towards is the point at a distance from p on the line through q.
func (p Point) Towards(q Point, distance float64) Point { return p.OnCircle(distance, p.AngleTo(q)) }

// An Area is where to look for entities. The zero Area is the whole scene.
type Area struct {
	shape   abi.Shape
	mapName string
	n       [5]float64
	typ     string
	height  float64
}

// WholeMap is all of one map.
func WholeMap(mapName string) Area { return Area{mapName: mapName} }

// OfType is the entities of one type on a map, or in the whole scene if that is "".
// It costs no fuel for the others, however many there are.
func OfType(mapName, typ string) Area { return Area{shape: abi.OfType, mapName: mapName, typ: typ} }

// Circle is the area within a radius of a point. On a mesh it holds only those on that point's floor.
func Circle(mapName string, center Point, radius float64) Area {
	return Area{shape: abi.Circle, mapName: mapName, n: [5]float64{center.X, center.Y, radius}, height: center.Height}
}

// Rectangle is an upright rectangle, given by its top left corner. It reaches through all floors.
func Rectangle(mapName string, corner Point, width, height float64) Area {
	return Area{shape: abi.Rectangle, mapName: mapName, n: [5]float64{corner.X, corner.Y, width, height}}
}

// Cone is the slice of a circle that opens by an angle around a direction.
func Cone(mapName string, tip Point, radius, direction, opening float64) Area {
	return Area{shape: abi.Cone, mapName: mapName, n: [5]float64{tip.X, tip.Y, radius, direction, opening}, height: tip.Height}
}

// Find lists entities of the given kinds (0 for all) in an area, hidden ones too,
// nearest to its centre first. limit is at most 10,000, which 0 also stands for.
func (tx *Tx) Find(a Area, kinds Kind, limit int) []Entity {
	w := tx.begins(abi.OpFind).U8(uint8(a.shape)).U8(uint8(kinds)).Text(a.mapName)
	for _, n := range a.n {
		w.F64(n)
	}
	w.U32(uint32(max(limit, 0))).Text(a.typ).F64(a.height)
	return list(tx, func(r *abi.Reader) Entity { return Entity{tx, r.U64()} })
}

// Near lists the other entities of the given kinds within a radius, nearest first.
func (e Entity) Near(radius float64, kinds Kind) []Entity {
	info := e.Info()
	if info.Map == "" {
		return nil
	}
	found := e.tx.Find(Circle(info.Map, info.At, radius), kinds, 0)
	others := found[:0]
	for _, other := range found {
		if other.id != e.id {
			others = append(others, other)
		}
	}
	return others
}

func (tx *Tx) between(op abi.Op, mapName string, from, to Point) *abi.Writer {
	return tx.begins(op).Text(mapName).F64(from.X).F64(from.Y).F64(to.X).F64(to.Y).F64(from.Height).F64(to.Height)
}

// Path returns the turning points of the best way, from start to goal, or nil if there is none.
func (tx *Tx) Path(mapName string, from, to Point) []Point {
	tx.between(abi.OpPath, mapName, from, to)
	return list(tx, readPlace)
}

// LineOfSight reports whether no blocked cell lies between two points. On a mesh, a straight walk
// must lead from one to the other, so a bridge and the road under it do not see each other.
func (tx *Tx) LineOfSight(mapName string, from, to Point) bool {
	tx.between(abi.OpSight, mapName, from, to)
	r, _ := tx.ask()
	return r.Bool()
}

// Nearest returns the centre of the nearest walkable cell within a range of at
// most 64 cells, and its height. With a range of 0 it tells whether p is walkable.
// On a mesh it returns the nearest point of the ground.
func (tx *Tx) Nearest(mapName string, p Point, within int) (cell Point, height float64, found bool) {
	tx.begins(abi.OpNearest).Text(mapName).F64(p.X).F64(p.Y).U32(uint32(max(within, 0))).F64(p.Height)
	r, found := tx.ask()
	cell, height = readPoint(&r), r.F64()
	cell.Height = r.F64()
	return cell, height, found
}

// SetBlocked blocks or frees a cell of a map in this scene alone, as for a door.
// Walkers are rerouted, and whoever stands in it steps aside. It is not saved.
func (tx *Tx) SetBlocked(mapName string, x, y int, blocked bool) {
	tx.begins(abi.OpBlock).Text(mapName).I32(int32(x)).I32(int32(y)).Bool(blocked)
}

// SetZoneBlocked is SetBlocked for all cells, or all polygons of a mesh, whose middle a zone contains.
// A zone that has none, or more than 4,096, fails the transaction.
func (tx *Tx) SetZoneBlocked(z Zone, blocked bool) {
	tx.begins(abi.OpBlockZone).Text(z.Map).U32(uint32(z.Index)).Bool(blocked)
}
