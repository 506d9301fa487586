package protocol

import (
	"encoding/binary"
	"math"
)

// A position is two u16, x then y, in sixteenths of a cell.
const (
	positionSteps = 16
	// MaxMapSide is the widest and tallest map, in cells, that a position can address.
	MaxMapSide = 4096
)

func toSteps(cells float64) uint16 {
	if !(cells > 0) {
		return 0
	}
	return uint16(min(cells*positionSteps+0.5, math.MaxUint16))
}

// Rounded is a point as a position carries it.
func Rounded(p Point) Point {
	return Point{float64(toSteps(p.X)) / positionSteps, float64(toSteps(p.Y)) / positionSteps}
}

// AppendPosition appends a position given in cells.
func AppendPosition(dst []byte, x, y float64) []byte {
	return binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(dst, toSteps(x)), toSteps(y))
}

// Position reads the position in the first four bytes of b.
func Position(b []byte) (x, y float64) {
	return float64(binary.LittleEndian.Uint16(b)) / positionSteps, float64(binary.LittleEndian.Uint16(b[2:])) / positionSteps
}

// A Heading is a direction in 256ths of a turn, from +x towards +y.
type Heading uint8

// HeadingOf is the heading nearest to an angle in radians.
func HeadingOf(angle float64) Heading {
	return Heading(int64(math.Round(math.Mod(angle, 2*math.Pi) * 128 / math.Pi)))
}

// Angle is the heading in radians.
func (h Heading) Angle() float64 { return float64(h) * math.Pi / 128 }
