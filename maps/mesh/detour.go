package mesh

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Detour tile set is a header, and then each tile behind a few bytes that give its size. A tile is its
// header and then its vertices, polygons, links, detail meshes, detail vertices, detail triangles, tree of
// boxes and off-mesh connections. All numbers are little-endian.

const (
	setMagic    = "TESM"
	tileMagic   = "VAND"
	tileVersion = 7
)

// A setLayout is one way to save tiles. Nothing in the header says which, but the first tile's magic does.
type setLayout struct {
	magic             string
	countAt, header   int // offsets in the file
	sizeAt, tileStart int // offsets from the end of the tile before
}

var setLayouts = []setLayout{
	{setMagic, 8, 40, 4, 8},  // 32-bit references
	{setMagic, 8, 40, 8, 16}, // 64-bit references
	{setMagic, 8, 40, 8, 12}, // the same without padding
	{"", 4, 36, 4, 8},        // KBEngine
	{"", 4, 36, 8, 16},
}

func (s setLayout) fits(data []byte) bool {
	first := min(s.header+s.tileStart, len(data))
	return bytes.HasPrefix(data, []byte(s.magic)) && bytes.HasPrefix(data[first:], []byte(tileMagic))
}

func isDetour(head []byte) bool {
	return bytes.HasPrefix(head, []byte(setMagic)) || bytes.HasPrefix(head, []byte(tileMagic)) ||
		slices.ContainsFunc(setLayouts, func(s setLayout) bool { return s.fits(head) })
}

type tileHeader struct {
	Magic, Version, X, Y, Layer, UserID                                 uint32
	Polygons, Vertices, Links, Details, DetailVertices, DetailTriangles uint32
	Boxes, Connections, FirstConnection                                 uint32
	Height, Radius, Climb                                               float32
	Bounds                                                              [7]float32
}

type tilePolygon struct {
	FirstLink            uint32
	Vertices, Neighbours [6]uint16
	Flags                uint16
	Corners, AreaAndType uint8
}

func (p *tilePolygon) surface() Surface { return Surface{int(p.AreaAndType & 63), uint32(p.Flags), 1} }

type tileDetail struct {
	FirstVertex, FirstTriangle uint32
	Vertices, Triangles        uint8
	_                          [2]byte
}

type tileConnection struct {
	From, To    tileVertex
	Radius      float32
	Polygon     uint16
	Flags, Side uint8
	UserID      uint32
}

type tileVertex [3]float32

func (v tileVertex) point() Point { return Point{float64(v[0]), float64(v[1]), float64(v[2])} }

// A tile is the parts of a Detour tile that do not follow from others.
type tile struct {
	tileHeader
	vertices, detailVertices []tileVertex
	polygons                 []tilePolygon
	details                  []tileDetail
	detailTriangles          [][4]uint8
	connections              []tileConnection
}

var (
	errCutShort     = errors.New("the file ends in the middle of it; copy or save the mesh again")
	errDamagedTile  = errors.New("it names a vertex or polygon that it does not have; bake the mesh again")
	errOtherVariant = refuse("Unreal's variant of Detour, or another whose tiles have a changed layout", unrealWayOut)
)

func (l *loader) readDetour(_ string, data []byte) error {
	l.format, l.step, l.oneEnd = FormatDetour, 0, true
	tiles, err := splitTiles(data)
	if err != nil {
		return err
	}
	for i, data := range tiles {
		t, err := decodeTile(data)
		if err == nil {
			err = l.addTile(t)
		}
		if err != nil {
			return fmt.Errorf("tile %d: %w", i+1, err)
		}
	}
	// No filter of Detour's lets a walker onto a polygon without flags. If none has any, they were never set.
	if slices.ContainsFunc(l.faces, func(f face) bool { return f.surface.Flags != 0 }) {
		l.dropUnflagged()
	}
	return nil
}

func (l *loader) dropUnflagged() {
	links, dropped := len(l.links), 0
	l.links = slices.DeleteFunc(l.links, func(link draftLink) bool { return link.Flags == 0 })
	for i := range l.faces {
		if l.faces[i].surface.Flags == 0 {
			l.faces[i].points = nil
			dropped++
		}
	}
	if dropped > 0 || len(l.links) < links {
		l.warn("%d polygons and %d links have no flags, so nobody walks on them, as in Detour", dropped, links-len(l.links))
	}
}

func splitTiles(data []byte) (tiles [][]byte, err error) {
	if bytes.HasPrefix(data, []byte(tileMagic)) {
		return [][]byte{data}, nil
	}
	i := slices.IndexFunc(setLayouts, func(s setLayout) bool { return s.fits(data) })
	switch {
	case len(data) < 60:
		return nil, errors.New("the tile set has no tiles; bake the mesh, and save it again")
	case i < 0 && binary.LittleEndian.Uint32(data[4:]) > 0x8800:
		return nil, refuse("a tile set in recast4j's or DotRecast's own layout", "save it with cCompatibility set to true")
	case i < 0:
		return nil, errOtherVariant
	}
	layout := setLayouts[i]
	count, rest := binary.LittleEndian.Uint32(data[layout.countAt:]), data[layout.header:]
	if count > MaxPolygons {
		return nil, fmt.Errorf("the mesh has more than %d tiles; split it, or bake it with larger tiles", MaxPolygons)
	}
	for i := range count {
		if len(rest) < layout.tileStart {
			return nil, fmt.Errorf("tile %d of %d: %w", i+1, count, errCutShort)
		}
		size := binary.LittleEndian.Uint32(rest[layout.sizeAt:])
		rest = rest[layout.tileStart:]
		if size == 0 { // ends the list
			break
		}
		if int64(size) > int64(len(rest)) {
			return nil, fmt.Errorf("tile %d of %d: %w", i+1, count, errCutShort)
		}
		tiles, rest = append(tiles, rest[:size]), rest[size:]
	}
	return tiles, nil
}

func decodeTile(data []byte) (*tile, error) {
	t := new(tile)
	header, err := binary.Decode(data, binary.LittleEndian, &t.tileHeader)
	switch {
	case err != nil:
		return nil, errCutShort
	case !bytes.HasPrefix(data, []byte(tileMagic)):
		return nil, errors.New("it does not begin as a tile does; copy or save the mesh again")
	case t.Version&0xffff != tileVersion:
		return nil, fmt.Errorf("it has version %d, and Hotbay reads %d; bake it with a current Recast", t.Version, tileVersion)
	case t.Version != tileVersion: // Unreal's version has 16 bits
		return nil, errOtherVariant
	case t.Polygons > MaxPolygons:
		return nil, errTooManyPolygons
	case t.Vertices > MaxVertices:
		return nil, errTooManyVertices
	}
	// The size of the tile must add up, with links for references of either 32 or 64 bits.
	links := int64(len(data)-header) - 12*int64(t.Vertices) - 32*int64(t.Polygons) - 12*int64(t.Details) -
		12*int64(t.DetailVertices) - 4*int64(t.DetailTriangles) - 16*int64(t.Boxes) - 36*int64(t.Connections)
	if links != 12*int64(t.Links) && links != 16*int64(t.Links) {
		return nil, fmt.Errorf("its size does not fit its header, so it is damaged, or %w", errOtherVariant)
	}
	data = data[header:]
	t.vertices, data = take[tileVertex](data, t.Vertices)
	t.polygons, data = take[tilePolygon](data, t.Polygons)
	t.details, data = take[tileDetail](data[links:], t.Details)
	t.detailVertices, data = take[tileVertex](data, t.DetailVertices)
	t.detailTriangles, data = take[[4]uint8](data, t.DetailTriangles)
	t.connections, _ = take[tileConnection](data[16*t.Boxes:], t.Connections)
	return t, nil
}

// take decodes records that are known to be there.
func take[T any](data []byte, count uint32) (records []T, rest []byte) {
	records = make([]T, count)
	n, _ := binary.Decode(data, binary.LittleEndian, records)
	return records, data[n:]
}

func (l *loader) addTile(t *tile) error {
	const onBorder, bothWays = 0x8000, 1
	climb := float64(t.Climb)
	if !(math.Abs(climb) <= MaxCoordinate) {
		return fmt.Errorf("its walkable climb is %g; bake the mesh again", climb)
	}
	l.step = max(l.step, 2*climb) // Detour's own rule for joining tiles
	detailLeft := len(t.detailTriangles)
	for i, p := range t.polygons {
		if p.AreaAndType>>6 != 0 { // stands for a connection
			continue
		}
		if int(p.Corners) > len(p.Vertices) {
			return errDamagedTile
		}
		f := face{surface: p.surface()}
		for k, v := range p.Vertices[:p.Corners] {
			if int(v) >= len(t.vertices) {
				return errDamagedTile
			}
			f.points = append(f.points, t.vertices[v].point())
			if p.Neighbours[k]&onBorder == 0 {
				f.exact |= 1 << k
			}
		}
		if i < len(t.details) {
			f.detail = t.detailOf(t.details[i], f.points)
			detailLeft -= len(f.detail)
			if len(f.detail) < int(t.details[i].Triangles) || detailLeft < 0 {
				return errDamagedTile
			}
		}
		if err := l.addFace(f); err != nil {
			return err
		}
	}
	for _, c := range t.connections {
		if int(c.Polygon) >= len(t.polygons) {
			return errDamagedTile
		}
		link := Link{ID: int(c.UserID), BothWays: c.Flags&bothWays != 0, Surface: t.polygons[c.Polygon].surface()}
		link.From.Point, link.To.Point = c.From.point(), c.To.point()
		if err := l.addLink(draftLink{link, float64(c.Radius), max(climb, float64(c.Radius))}); err != nil {
			return err
		}
	}
	return nil
}

// detailOf returns nil if the detail mesh is damaged.
func (t *tile) detailOf(d tileDetail, corners []Point) [][3]Point {
	if int64(d.FirstTriangle)+int64(d.Triangles) > int64(len(t.detailTriangles)) {
		return nil
	}
	detail := make([][3]Point, d.Triangles)
	for i := range detail {
		for k, v := range t.detailTriangles[int(d.FirstTriangle)+i][:3] {
			own := int64(d.FirstVertex) + int64(v) - int64(len(corners))
			switch {
			case int(v) < len(corners):
				detail[i][k] = corners[v]
			case own < int64(len(t.detailVertices)) && t.detailVertices[own].point().within(MaxCoordinate):
				detail[i][k] = t.detailVertices[own].point()
			default:
				return nil
			}
		}
	}
	return detail
}
