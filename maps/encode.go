package maps

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Encode returns the map as a file in any format but LDtk. Of the options it uses only NameEncoding
// and NameSize, which for a map that was not read from a classic file is 128 by default.
//
// The classic format keeps of a zone only its ID, its script and the whole cells around it, and has
// no heights, areas, properties or cell size. Moving AI keeps only the grid. The others keep everything,
// except that Tiled has no Origin.
func (m *Map) Encode(format Format, o Options) ([]byte, error) {
	if err := m.validate(); err != nil {
		return nil, err
	}
	switch format {
	case FormatHotbay:
		return m.MarshalBinary()
	case FormatClassic:
		return encodeClassic(m, o)
	case FormatMovingAI:
		return encodeMovingAI(m), nil
	case FormatTiledXML, FormatTiledJSON:
		doc, err := newTiledDocument(m)
		if err != nil {
			return nil, err
		}
		if format == FormatTiledJSON {
			text, err := json.MarshalIndent(doc, "", " ")
			return append(text, '\n'), err
		}
		text, err := xml.MarshalIndent(doc, "", " ")
		return append(append([]byte(xml.Header), text...), '\n'), err
	}
	return nil, fmt.Errorf("the format %q cannot be written; use tmx, tmj, movingai, classic or hotbay", format)
}

// A tiledDocument is a Tiled map for writing, with the names of both its forms.
type tiledDocument struct {
	XMLName      xml.Name       `xml:"map" json:"-"`
	Type         string         `xml:"-" json:"type"`
	Version      string         `xml:"version,attr" json:"version"`
	Orientation  string         `xml:"orientation,attr" json:"orientation"`
	Width        int            `xml:"width,attr" json:"width"`
	Height       int            `xml:"height,attr" json:"height"`
	TileWidth    float64        `xml:"tilewidth,attr" json:"tilewidth"`
	TileHeight   float64        `xml:"tileheight,attr" json:"tileheight"`
	NextLayerID  int            `xml:"nextlayerid,attr" json:"nextlayerid"`
	NextObjectID int            `xml:"nextobjectid,attr" json:"nextobjectid"`
	Properties   []tiledValue   `xml:"properties>property" json:"properties,omitempty"`
	Tilesets     []tiledTileset `xml:"tileset" json:"tilesets"`
	Layers       []tiledPlane   `json:"layers"`
}

type tiledValue struct {
	Name  string `xml:"name,attr" json:"name"`
	Type  string `xml:"-" json:"type"`
	Value string `xml:"value,attr" json:"value"`
}

// A tiledTileset has no pictures, so Tiled shows a placeholder for each tile.
type tiledTileset struct {
	FirstID    int         `xml:"firstgid,attr" json:"firstgid"`
	Name       string      `xml:"name,attr" json:"name"`
	TileWidth  float64     `xml:"tilewidth,attr" json:"tilewidth"`
	TileHeight float64     `xml:"tileheight,attr" json:"tileheight"`
	Tiles      []tiledTile `xml:"tile" json:"tiles"`
}

type tiledTile struct {
	ID         int          `xml:"id,attr" json:"id"`
	Properties []tiledValue `xml:"properties>property" json:"properties,omitempty"`
}

type tiledPlane struct {
	XMLName    xml.Name `json:"-"`
	Type       string   `xml:"-" json:"type"`
	ID         int      `xml:"id,attr" json:"id"`
	Name       string   `xml:"name,attr" json:"name"`
	Width      int      `xml:"width,attr,omitempty" json:"width,omitempty"`
	Height     int      `xml:"height,attr,omitempty" json:"height,omitempty"`
	Opacity    int      `xml:"-" json:"opacity"`
	Visible    bool     `xml:"-" json:"visible"`
	*tiledData `xml:"-"`
	XMLData    *tiledData   `xml:"data" json:"-"`
	Objects    []tiledShape `xml:"object" json:"objects,omitzero"`
}

type tiledData struct {
	Encoding    string `xml:"encoding,attr" json:"encoding"`
	Compression string `xml:"compression,attr" json:"compression"`
	Data        string `xml:",chardata" json:"data"`
}

type tiledShape struct {
	ID         int          `xml:"id,attr" json:"id"`
	Name       string       `xml:"name,attr" json:"name"`
	Type       string       `xml:"type,attr" json:"type"`
	X          float64      `xml:"x,attr" json:"x"`
	Y          float64      `xml:"y,attr" json:"y"`
	Width      float64      `xml:"width,attr,omitempty" json:"width"`
	Height     float64      `xml:"height,attr,omitempty" json:"height"`
	Visible    bool         `xml:"-" json:"visible"`
	Properties []tiledValue `xml:"properties>property" json:"properties,omitempty"`
	Ellipse    tiledFlag    `xml:"ellipse,omitempty" json:"ellipse,omitempty"`
	Point      tiledFlag    `xml:"point,omitempty" json:"point,omitempty"`
	Polygon    tiledPoints  `xml:"polygon,omitempty" json:"polygon,omitempty"`
	Polyline   tiledPoints  `xml:"polyline,omitempty" json:"polyline,omitempty"`
}

// A tiledFlag is an empty element in XML.
type tiledFlag bool

func (tiledFlag) MarshalXML(e *xml.Encoder, start xml.StartElement) error {
	return e.EncodeElement("", start)
}

type tiledPoints []tiledPoint

type tiledPoint struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

func (points tiledPoints) MarshalXML(e *xml.Encoder, start xml.StartElement) error {
	var pairs []string
	for _, p := range points {
		pairs = append(pairs, fmt.Sprintf("%v,%v", p.X, p.Y))
	}
	start.Attr = []xml.Attr{{Name: xml.Name{Local: "points"}, Value: strings.Join(pairs, " ")}}
	return e.EncodeElement("", start)
}

// tiledValues lists properties in order, after adding the extra ones that are not empty or zero.
func tiledValues(properties, extra map[string]string) (values []tiledValue) {
	maps.DeleteFunc(extra, func(name, value string) bool { return value == "" || name != "zone_id" && value == "0" })
	all := map[string]string{}
	maps.Copy(all, properties)
	maps.Copy(all, extra)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		values = append(values, tiledValue{name, "string", all[name]})
	}
	return values
}

// maxHeightTiles keeps a written file within what the reader takes.
const maxHeightTiles = 1 << 16

func newTiledDocument(m *Map) (*tiledDocument, error) {
	g, size := m.Grid, max(float64(floor(m.CellSize+0.5)), 1) // Tiled's tiles are whole pixels
	doc := &tiledDocument{Type: "map", Version: "1.10", Orientation: "orthogonal", Width: g.width, Height: g.height,
		TileWidth: size, TileHeight: size, NextObjectID: 1,
		Properties: tiledValues(m.Properties, map[string]string{"map_name": m.Name, "map_id": strconv.Itoa(m.ID)})}
	addLayer := func(name string, gid func(i int) uint32) {
		ids := make([]byte, 0, 4*g.width*g.height)
		for i := range g.width * g.height {
			ids = binary.LittleEndian.AppendUint32(ids, gid(i))
		}
		data := &tiledData{"base64", "zlib", base64.StdEncoding.EncodeToString(deflate(nil, ids))}
		doc.Layers = append(doc.Layers, tiledPlane{XMLName: xml.Name{Local: "layer"}, Type: "tilelayer", ID: len(doc.Layers) + 1,
			Name: name, Width: g.width, Height: g.height, Opacity: 1, Visible: true, tiledData: data, XMLData: data})
	}
	tiles := []tiledTile{{}} // the wall
	if m.Heights != nil {
		gids := map[float32]uint32{}
		for _, h := range m.Heights {
			if gids[h] == 0 {
				tiles = append(tiles, tiledTile{len(tiles), []tiledValue{{"height", "string", fmt.Sprint(h)}}})
				gids[h] = uint32(len(tiles))
			}
			if len(gids) > maxHeightTiles {
				return nil, fmt.Errorf("the map has more than %d different heights, each of which would be a tile; use the hotbay format", maxHeightTiles)
			}
		}
		addLayer("heights", func(i int) uint32 { return gids[m.Heights[i]] })
	}
	if len(m.Areas) > 0 {
		before := uint32(len(tiles))
		for _, a := range m.Areas {
			tiles = append(tiles, tiledTile{len(tiles), []tiledValue{{"path_area", "string", a.Name}, {"path_cost", "string", fmt.Sprint(a.Cost)}}})
		}
		addLayer("areas", func(i int) uint32 { return (before + uint32(m.CellAreas[i])) * uint32(min(m.CellAreas[i], 1)) })
	}
	addLayer("collision", func(i int) uint32 {
		if g.rows.has(i%g.width, i/g.width) {
			return 1
		}
		return 0
	})
	doc.Tilesets = []tiledTileset{{1, "cells", size, size, tiles}}

	for _, z := range m.Zones {
		if z.ID < far {
			doc.NextObjectID = max(doc.NextObjectID, z.ID+1)
		}
	}
	shapes, used := []tiledShape{}, map[int]bool{}
	for _, z := range m.Zones {
		s := tiledShape{ID: z.ID, Name: z.Name, Type: z.Kind, X: z.X * size, Y: z.Y * size, Visible: true,
			Ellipse: z.Shape == ShapeEllipse, Point: z.Shape == ShapePoint}
		extra := map[string]string{"script": strconv.Itoa(z.Script)}
		if z.ID < 1 || z.ID >= far || used[z.ID] { // Tiled's own IDs are positive and unique
			s.ID, extra["zone_id"] = doc.NextObjectID, strconv.Itoa(z.ID)
			doc.NextObjectID++
		}
		if scriptOf(z.Properties) == z.Script {
			delete(extra, "script")
		}
		used[z.ID], s.Properties = true, tiledValues(z.Properties, extra)
		var points tiledPoints
		for _, p := range z.Points {
			points = append(points, tiledPoint{(p.X - z.X) * size, (p.Y - z.Y) * size})
		}
		switch z.Shape {
		case ShapePolygon:
			s.Polygon = points
		case ShapePolyline:
			s.Polyline = points
		default:
			s.Width, s.Height = z.Width*size, z.Height*size
		}
		shapes = append(shapes, s)
	}
	doc.Layers = append(doc.Layers, tiledPlane{XMLName: xml.Name{Local: "objectgroup"}, Type: "objectgroup", ID: len(doc.Layers) + 1,
		Name: "zones", Opacity: 1, Visible: true, Objects: shapes})
	doc.NextLayerID = len(doc.Layers) + 1
	return doc, nil
}
