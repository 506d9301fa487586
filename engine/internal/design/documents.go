package design

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/hotbay-engine/hotbay/engine/internal/config"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/plugins"
)

// A document is named SettingsName, or MapPrefix and its map's name. No module can have such a name.
const (
	SettingsName = "hotbay.toml"
	MapPrefix    = "map:"
)

// IsDocument tells a document's name from a module's.
func IsDocument(name string) bool { return name == SettingsName || strings.HasPrefix(name, MapPrefix) }

// A Document is the part of hotbay.toml that can change without a restart, or one map with all that its files say.
type Document struct {
	Data []byte
	Hash string
	// terrain spares a map that was read from its files a second reading.
	terrain *space.Terrain
}

// NewDocument takes data over.
func NewDocument(data []byte) *Document {
	return &Document{Data: data, Hash: fmt.Sprintf("%x", sha256.Sum256(data))}
}

// Documents holds some by name.
type Documents map[string]*Document

// liveKeys holds, by table, the keys that the settings' document has. nil stands for all.
var liveKeys = map[string][]string{
	"defaults": nil, "scene": nil, "template": nil, "module": nil, "limits": nil,
	"realm": {"max_players", "max_instances"}, "gateway": {"min_build"},
}

func isLive(table, key string) bool {
	keys, listed := liveKeys[table]
	return listed && (keys == nil || slices.Contains(keys, key)) && table+"."+key != "limits.cache_mib"
}

// document gives a plan that was read from f its documents and its origin.
func (p *Plan) document(f *config.File) {
	live := map[string]any{}
	p.Origin.Fixed = map[string]string{}
	for table, content := range lowered(f.Tables()) {
		keys, isTable := content.(map[string]any)
		switch {
		case table == "maps": // it has had its say on the maps' documents
		case table == "module":
			live[table] = content
		case isTable:
			live[table] = p.Origin.sift(table, lowered(keys))
		case table == "scene" || table == "template":
			live[table] = content
		default:
			p.Origin.fix(table, content)
		}
	}
	maps.DeleteFunc(live, func(_ string, v any) bool { keys, isTable := v.(map[string]any); return isTable && len(keys) == 0 })
	if given, _ := live["scene"].([]any); len(given) == 0 {
		live["scene"] = []any{map[string]any{"name": p.Scenes[0].Name}}
	}
	p.nameMaps(live["scene"])
	p.nameMaps(live["template"])
	p.Origin.placeSettings(f, p.Modules)

	text, err := toml.Marshal(live)
	p.Documents = Documents{SettingsName: NewDocument(text)}
	for name, t := range p.Terrains {
		data, unfit := t.MarshalBinary()
		err = cmp.Or(err, unfit)
		d := NewDocument(data)
		d.terrain, t.Version = t, d.Hash
		p.Documents[MapPrefix+name] = d
	}
	if err = cmp.Or(err, p.readLimits()); err != nil {
		f.Errorf("", "%w", err)
	}
}

// lowered is a table with its keys in lower case, as the decoder takes them.
func lowered(table map[string]any) map[string]any {
	low := make(map[string]any, len(table))
	for key, v := range table {
		low[strings.ToLower(key)] = v
	}
	return low
}

// nameMaps puts the names of their maps in place of the paths in an array of scenes or templates.
func (p *Plan) nameMaps(array any) {
	tables, _ := array.([]any)
	for i := range tables {
		table := lowered(tables[i].(map[string]any))
		names := []string{}
		for _, t := range p.layouts[table["name"].(string)].Terrains {
			names = append(names, t.Name)
		}
		table["maps"], tables[i] = names, table
	}
}

func (p *Plan) readLimits() error {
	var given struct {
		Limits  plugins.Limits `toml:"limits"`
		Gateway struct {
			MinBuild int `toml:"min_build"`
		} `toml:"gateway"`
	}
	err := toml.Unmarshal(p.Documents[SettingsName].Data, &given)
	p.Limits, p.MinBuild = given.Limits, given.Gateway.MinBuild
	return err
}

// Compose makes the plan of some documents, for the realm of this one. It shares the maps that are the same in both.
func (p *Plan) Compose(all Documents) (*Plan, error) {
	if all[SettingsName] == nil {
		return nil, errors.New("the settings are missing")
	}
	s := DefaultSettings()
	f, err := config.Parse(SettingsName, all[SettingsName].Data, &s, false)
	if err != nil {
		return nil, err
	}
	f.Unseen = true
	s.Realm.Name, s.Realm.ID, s.Realm.TimeZone = p.Realm.Name, p.Realm.ID, p.Realm.TimeZone
	next := emptyPlan(s)
	next.World.ShowErrors, next.Documents = p.World.ShowErrors, Documents{SettingsName: all[SettingsName]}
	if len(s.Scenes) == 0 {
		return nil, errors.New("the settings have no scene")
	}
	next.check(f, func(name string) (*space.Terrain, error) {
		if t := next.Terrains[name]; t != nil {
			return t, nil
		}
		d, err := withTerrain(name, all[MapPrefix+name], p.Documents[MapPrefix+name])
		if err != nil {
			return nil, err
		}
		next.Documents[MapPrefix+name], next.Terrains[name] = d, d.terrain
		return d.terrain, nil
	})
	return next, cmp.Or(f.Err(), next.readLimits())
}

// withTerrain is a map's document, ready for scenes. running may be nil.
func withTerrain(name string, d, running *Document) (*Document, error) {
	switch {
	case d == nil:
		return nil, fmt.Errorf("the server has no map %q; deploy it, or save its file again", name)
	case running != nil && running.Hash == d.Hash:
		return running, nil
	case d.terrain != nil:
		return d, nil
	}
	t, err := space.UnmarshalTerrain(d.Data)
	if err != nil {
		return nil, fmt.Errorf("map %s: %w", name, err)
	}
	if t.Name != name {
		return nil, fmt.Errorf("map %s calls itself %.64q", name, t.Name)
	}
	t.Version = d.Hash
	return &Document{d.Data, d.Hash, t}, nil
}

// Differences lists the keys that two versions of the settings' document give differently. A scene's or a
// template's keys are under its name. Values are left out, since a module's settings may hold secrets.
func Differences(a, b *Document) (keys []string) {
	before, after := flatten(a), flatten(b)
	for key := range before {
		if _, kept := after[key]; !kept {
			keys = append(keys, key)
		}
	}
	for key, v := range after {
		if before[key] != v {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func flatten(d *Document) map[string]string {
	var tables map[string]any
	if d == nil || toml.Unmarshal(d.Data, &tables) != nil {
		return nil
	}
	flat := map[string]string{}
	var add func(path string, v any)
	add = func(path string, v any) {
		if table, isTable := v.(map[string]any); isTable {
			for key, item := range table {
				add(path+"."+key, item)
			}
		} else {
			flat[path] = fmt.Sprintf("%#v", v)
		}
	}
	for name, content := range tables {
		array, isArray := content.([]any)
		if !isArray {
			add(name, content)
		}
		for i, item := range array {
			table, _ := item.(map[string]any)
			path := fmt.Sprint(name, ".", table["name"])
			add(path, table)
			if name == "scene" && i == 0 {
				flat["the first scene"] = path
			}
		}
	}
	return flat
}
