package design

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/config"
)

// An Origin is what a folder says of a plan beside its documents.
type Origin struct {
	// Files are those that were read or looked for, and the maps folder.
	Files []string `json:"-"`
	// Fixed holds a digest of each key that only a start reads.
	Fixed map[string]string `json:"fixed"`
	// Places holds, by module and then by key, the file and line of its settings. The key "" is their table.
	Places map[string]map[string]string `json:"places"`
}

func (o *Origin) watch(path string) {
	if !slices.Contains(o.Files, path) {
		o.Files = append(o.Files, path)
	}
}

func (o *Origin) fix(key string, value any) {
	o.Fixed[key] = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%#v", value)))
}

// sift returns a table's live keys, and notes the others.
func (o *Origin) sift(table string, keys map[string]any) map[string]any {
	for key, v := range keys {
		if !isLive(table, key) {
			o.fix(table+"."+key, v)
			delete(keys, key)
		}
	}
	return keys
}

func (o *Origin) placeSettings(f *config.File, modules map[string]ModuleSettings) {
	o.Places = map[string]map[string]string{}
	for name, m := range modules {
		table := "module." + name + ".settings"
		o.Places[name] = map[string]string{"": f.Place(table)}
		for key := range m.Settings {
			o.Places[name][key] = f.Place(table + "." + key)
		}
	}
}

// Place is the line of a module's settings that a complaint is about: that of the longest key which it names, or
// else that of their table. It is empty if the module has none.
func (o *Origin) Place(module, complaint string) string {
	var best string
	for _, key := range slices.Sorted(maps.Keys(o.Places[module])) {
		if len(key) > len(best) && strings.Contains(strings.ToLower(complaint), strings.ToLower(key)) {
			best = key
		}
	}
	return o.Places[module][best]
}

// NeedsRestart lists the keys that only a start reads, and that differ from those of the start.
func (o *Origin) NeedsRestart(started Origin) (keys []string) {
	for _, side := range []map[string]string{o.Fixed, started.Fixed} {
		for key := range side {
			if o.Fixed[key] != started.Fixed[key] {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// A Parcel is a plan as a deploy sends it.
type Parcel struct {
	Documents map[string][]byte `json:"documents"`
	Origin
}

// Parcel packs a plan that was read from a folder.
func (p *Plan) Parcel() Parcel {
	parcel := Parcel{map[string][]byte{}, p.Origin}
	for name, d := range p.Documents {
		parcel.Documents[name] = d.Data
	}
	return parcel
}

// Unpack is Compose for a parcel.
func (p *Plan) Unpack(parcel Parcel) (*Plan, error) {
	all := Documents{}
	for name, data := range parcel.Documents {
		all[name] = NewDocument(data)
	}
	next, err := p.Compose(all)
	if err != nil {
		return nil, err
	}
	next.Origin = parcel.Origin
	return next, nil
}
