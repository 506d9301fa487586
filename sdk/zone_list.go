package sdk

import (
	"encoding/binary"
	"math"
	"runtime"
	"slices"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// Zones lists the zones of one of the scene's maps; "" is its first.
// Like every call that names a map, it fails the transaction if the scene has no such map.
//
// A call is given the fuel to read each map's zones once. ZonesOfKind and ZoneNamed are faster on a large map.
func (tx *Tx) Zones(mapName string) []Zone {
	list := tx.listZones(mapName)
	if len(list) > hugeZoneList {
		runtime.GC() // a copy has no room for these zones beside the garbage of earlier calls
	}
	count := 0
	for at := 0; at < len(list); at = list.next(at) {
		count++
	}
	zones, text := slices.Grow([]Zone(nil), count)[:count], string(list)
	for i, at := 0, 0; i < count; i, at = i+1, list.next(at) {
		list.read(&zones[i], at, text)
	}
	return zones
}

// ZonesOfKind is Zones for those of one kind, which is in lower case.
func (tx *Tx) ZonesOfKind(mapName, kind string) (zones []Zone) {
	list := tx.listZones(mapName)
	for at := 0; at < len(list); at = list.next(at) {
		if list.textIs(list.afterText(list.name(at)), kind) {
			zones = append(zones, list.zone(at))
		}
	}
	return zones
}

// ZoneNamed finds the first of a map's zones that has a name.
func (tx *Tx) ZoneNamed(mapName, name string) (Zone, bool) {
	list := tx.listZones(mapName)
	for at := 0; at < len(list); at = list.next(at) {
		if list.textIs(list.name(at), name) {
			return list.zone(at), true
		}
	}
	return Zone{}, false
}

// A zoneList is the records that answer OpZones, in the layout that readZone reads.
//
// It is walked by offsets. A large reply starts the collector, and while that runs, each pointer that
// an abi.Reader writes costs so much fuel that passing over a large map's zones would use up a call.
type zoneList []byte

const (
	recordHeaderBytes = 6
	zoneNumbersBytes  = 12 // its index, ID and script
	zoneBoxBytes      = 32
	zoneHeightBytes   = 16
	hugeZoneList      = 2 << 20
)

func (tx *Tx) listZones(mapName string) zoneList {
	tx.begins(abi.OpZones).Text(mapName)
	reply := tx.m.conn.Exchange(tx.m.out.Done())
	tx.m.out.Reset()
	return reply
}

func (l zoneList) u32(at int) int { return int(binary.LittleEndian.Uint32(l[at:])) }

func (l zoneList) f64(at int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(l[at:]))
}

func (l zoneList) afterText(at int) int { return at + 4 + l.u32(at) }

func (l zoneList) textIs(at int, s string) bool { return string(l[at+4:l.afterText(at)]) == s }

// next and name take the offset of a record, and return that of the next record and of the zone's name.
func (l zoneList) next(record int) int { return record + recordHeaderBytes + l.u32(record) }
func (l zoneList) name(record int) int {
	return l.afterText(record+recordHeaderBytes) + zoneNumbersBytes
}

// zone copies one zone out of the list.
func (l zoneList) zone(record int) (z Zone) {
	one := l[record:l.next(record)]
	one.read(&z, 0, string(one))
	return z
}

// read cuts a zone's strings out of text, which is a copy of the list.
func (l zoneList) read(z *Zone, record int, text string) {
	name := l.name(record)
	numbers, kind := name-zoneNumbersBytes, l.afterText(name)
	box := l.afterText(kind)
	z.Map, z.Name, z.Kind = text[record+recordHeaderBytes+4:numbers], text[name+4:kind], text[kind+4:box]
	z.Index, z.ID, z.Script = l.u32(numbers), int(int32(l.u32(numbers+4))), int(int32(l.u32(numbers+8)))
	z.X, z.Y, z.Width, z.Height = l.f64(box), l.f64(box+8), l.f64(box+16), l.f64(box+24)

	count, key := l.u32(box+zoneBoxBytes), box+zoneBoxBytes+4
	if count > 0 {
		z.Properties = make(map[string]string, count)
	}
	for range count {
		value := l.afterText(key)
		end := l.afterText(value)
		z.Properties[text[key+4:value]] = text[value+4 : end]
		key = end
	}
	if key+zoneHeightBytes <= l.next(record) {
		z.Bottom, z.Top = l.f64(key), l.f64(key+8)
	}
}
