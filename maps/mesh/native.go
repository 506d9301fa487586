package mesh

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
)

// A marshalled mesh is nativeMagic, a version byte, and one zlib stream of a nativeMesh as JSON.
// That is what its reader found, from which the same mesh is built again.
const (
	nativeMagic    = "\x89HBMESH\n"
	nativeVersion  = 1
	maxNativeBytes = 2 * MaxFileBytes
)

type nativeMesh struct {
	Name               string
	Format             Format
	Faces              []nativeFace
	Links              []nativeLink
	Zones              []Zone
	AreaNames          [MaxAreas]string
	Weld, Step, Margin float64
	OneEnd             bool
}

type nativeFace struct {
	Points []Point
	Detail [][3]Point `json:",omitempty"`
	Surface
	Region int   `json:",omitempty"`
	Exact  uint8 `json:",omitempty"`
}

type nativeLink struct {
	Link
	Radius, Climb float64
}

// IsMarshalled reports whether data begins as the result of MarshalBinary does.
func IsMarshalled(data []byte) bool { return bytes.HasPrefix(data, []byte(nativeMagic)) }

// MarshalBinary returns the mesh in a form that needs no other file, without what Block has closed.
// Equal meshes give equal bytes.
func (m *Mesh) MarshalBinary() ([]byte, error) {
	d := m.source
	finite := func(v float64) float64 { return min(v, math.MaxFloat64) }
	n := nativeMesh{m.Name, d.format, nil, nil, d.zones, d.areaNames, d.weld, finite(d.step), d.margin, d.oneEnd}
	for _, f := range d.faces {
		n.Faces = append(n.Faces, nativeFace{f.points, f.detail, f.surface, f.region, f.exact})
	}
	for _, l := range d.links {
		n.Links = append(n.Links, nativeLink{l.Link, finite(l.radius), finite(l.climb)})
	}
	out := bytes.NewBuffer(append([]byte(nativeMagic), nativeVersion))
	packer := zlib.NewWriter(out)
	err := errors.Join(json.NewEncoder(packer).Encode(n), packer.Close())
	return out.Bytes(), err
}

// Unmarshal reads what MarshalBinary wrote.
func Unmarshal(data []byte) (*Mesh, error) {
	packed, ok := bytes.CutPrefix(data, append([]byte(nativeMagic), nativeVersion))
	if !ok {
		return nil, errors.New("this is no mesh that this program has written; upgrade it")
	}
	var n nativeMesh
	unpacked, err := zlib.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(unpacked, maxNativeBytes)).Decode(&n)
	}
	var d *draft
	if err == nil {
		d, err = n.draft()
	}
	if err != nil {
		return nil, fmt.Errorf("the mesh was cut short or is corrupt: %w", err)
	}
	m, err := d.build()
	if err == nil {
		m.Name = n.Name
	}
	return m, err
}

func (n *nativeMesh) draft() (d *draft, err error) {
	d = &draft{format: n.Format, areaNames: n.AreaNames, weld: n.Weld, step: n.Step, margin: n.Margin, oneEnd: n.OneEnd}
	if min(n.Weld, n.Margin) < 0 || max(n.Weld, n.Margin) > 1 || len(n.Faces) > MaxPolygons {
		return nil, errors.New("it is beyond a limit")
	}
	for _, f := range n.Faces {
		read := face{f.Points, f.Detail, f.Surface, f.Region, f.Exact}
		if len(f.Points) > 0 {
			err = cmp.Or(err, d.addFace(read))
		} else if read.surface.Area >= 0 && read.surface.Area < MaxAreas {
			d.faces = append(d.faces, read)
		}
	}
	for _, l := range n.Links {
		err = cmp.Or(err, d.addLink(draftLink{l.Link, l.Radius, l.Climb}))
	}
	for _, z := range n.Zones {
		err = cmp.Or(err, d.addZone(z))
	}
	return d, err
}
