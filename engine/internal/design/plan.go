// Package design owns all of a game that is no module and may change while it runs: its scenes, its maps, its
// modules' settings and its limits. A Plan is one version of that. It is read from a game's folder, or composed
// of documents, which are what a server stores and a deploy sends.
package design

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // so that time_zone works on a machine without zone files
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/engine/internal/config"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/internal/folder"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/maps/mesh"
	"github.com/hotbay-engine/hotbay/plugins"
)

// Settings are the tables of hotbay.toml that describe the game's world.
type Settings struct {
	Realm struct {
		Name         string `toml:"name"`
		ID           int    `toml:"id"`
		TimeZone     string `toml:"time_zone"`
		MaxPlayers   int    `toml:"max_players"`
		MaxInstances int    `toml:"max_instances"`
	} `toml:"realm"`
	Maps struct {
		CollisionLayers []string `toml:"collision_layers"`
		WalkableValues  []string `toml:"walkable_values"`
		NameSize        int      `toml:"name_size"`
	} `toml:"maps"`
	Defaults  world.Settings            `toml:"defaults"`
	Scenes    []SceneSettings           `toml:"scene"`
	Templates []TemplateSettings        `toml:"template"`
	Modules   map[string]ModuleSettings `toml:"module"`
}

// SceneSettings are one [[scene]] table.
type SceneSettings struct {
	Name string `toml:"name"`
	// Maps are paths from the game's folder, or bare names of files in its maps folder.
	Maps []string `toml:"maps"`
	// Without names modules that do not run here.
	Without []string `toml:"without"`
	// Node names the node that runs it whenever that is up.
	Node string `toml:"node"`
	// Past LayerPlayers, unless that is 0, further players go to other layers of a permanent scene. Those in a
	// group whose name starts with Together go to the same.
	LayerPlayers int    `toml:"layer_players"`
	Together     string `toml:"together"`
	world.Settings
}

// TemplateSettings are one [[template]] table.
type TemplateSettings struct {
	SceneSettings
	LingerSeconds   int `toml:"linger_seconds"`
	LifetimeSeconds int `toml:"lifetime_seconds"`
}

// ModuleSettings are one [module.NAME] table.
type ModuleSettings struct {
	// Scenes, if given, names the only scenes and templates that the module runs in.
	Scenes   []string       `toml:"scenes"`
	Settings map[string]any `toml:"settings"`
}

// DefaultSettings are those of an empty file.
func DefaultSettings() Settings {
	s := Settings{Defaults: world.DefaultSettings()}
	s.Realm.Name, s.Realm.ID, s.Realm.TimeZone, s.Realm.MaxPlayers, s.Realm.MaxInstances = "hotbay", 1, "UTC", 10_000, 500
	return s
}

// A Plan is settings that have been checked, with their maps loaded. It never changes once a catalog has it.
type Plan struct {
	Settings
	World *world.Info
	// Terrains holds the maps by name, and Warnings what their readers passed over.
	Terrains map[string]*space.Terrain
	Warnings []string

	// Limits holds those of the modules that the settings give. The rest are 0.
	Limits   plugins.Limits
	MinBuild int
	// Documents are what the plan can be composed of again.
	Documents Documents
	// Origin is known of a plan that was read from a folder.
	Origin Origin

	layouts        map[string]*Layout
	moduleSettings map[string][]byte
}

// A Layout is a scene or a template, ready to open.
type Layout struct {
	TemplateSettings
	Terrains []*space.Terrain
}

// maxRealmID keeps every ID that a realm gives out within 53 bits.
const maxRealmID = 4095

var namePattern = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_-]*$`)

// NewPlan checks settings that were read from f, and loads the maps of the game in dir.
// Mistakes are noted in f, and then the plan must not be used.
func NewPlan(s Settings, f *config.File, dir string) *Plan {
	p := emptyPlan(s)
	mapsDir, err := folder.Find(dir, "maps")
	if err != nil {
		f.Errorf("", "%w", err)
		return p
	}
	p.Origin.Files = []string{f.Path(), mapsDir}
	if len(s.Scenes) == 0 {
		p.Scenes = []SceneSettings{{Name: "main", Maps: mapFiles(mapsDir, func(string) bool { return false })}}
	}
	p.check(f, mapLoader{p, dir, filepath.Base(mapsDir), map[string]*space.Terrain{}}.load)
	if f.Err() == nil {
		p.document(f)
	}
	return p
}

// Parse is NewPlan for the text of a hotbay.toml. It passes over the tables that are no part of a plan.
func Parse(text, dir string) (*Plan, error) {
	s := DefaultSettings()
	f, err := config.Parse(SettingsName, []byte(text), &s, false)
	if err != nil {
		return nil, err
	}
	p := NewPlan(s, f, dir)
	return p, f.Err()
}

func emptyPlan(s Settings) *Plan {
	return &Plan{
		Settings: s, World: &world.Info{Realm: s.Realm.Name}, Terrains: map[string]*space.Terrain{},
		layouts: map[string]*Layout{}, moduleSettings: map[string][]byte{},
	}
}

// A mapSource gives the map that an item of a scene's maps stands for.
type mapSource func(item string) (*space.Terrain, error)

// check completes the plan from its settings.
func (p *Plan) check(f *config.File, load mapSource) {
	s := p.Settings
	checkName(f, "realm.name", s.Realm.Name)
	config.Within(f, "realm.id", s.Realm.ID, 1, maxRealmID)
	config.Within(f, "realm.max_players", s.Realm.MaxPlayers, 1, 1_000_000)
	config.Within(f, "realm.max_instances", s.Realm.MaxInstances, 0, 100_000)
	var err error
	if p.World.TimeZone, err = time.LoadLocation(s.Realm.TimeZone); err != nil {
		f.Errorf("realm.time_zone", "time_zone %q is unknown; use a name such as \"Europe/Berlin\" or \"UTC\"", s.Realm.TimeZone)
	}
	checkScene(f, "defaults", s.Defaults)
	if f.Err() != nil {
		return
	}
	for i, settings := range p.Scenes {
		l := p.addLayout(f, load, fmt.Sprintf("scene.%d", i), TemplateSettings{SceneSettings: settings})
		listing := world.Listing{Name: l.Name, Layered: l.LayerPlayers > 0}
		for _, t := range l.Terrains {
			listing.Maps = append(listing.Maps, t.Name)
		}
		p.World.Scenes = append(p.World.Scenes, listing)
	}
	for i, settings := range s.Templates {
		table := fmt.Sprintf("template.%d", i)
		if settings.LayerPlayers != 0 {
			f.Errorf(table+".layer_players", "only a [[scene]] has layers; an instance's players are chosen by its key")
		}
		inherit(f, table+".linger_seconds", &settings.LingerSeconds, 30)
		inherit(f, table+".lifetime_seconds", &settings.LifetimeSeconds, 3600)
		config.Within(f, table+".linger_seconds", settings.LingerSeconds, 1, 86_400)
		config.Within(f, table+".lifetime_seconds", settings.LifetimeSeconds, 1, 30*86_400)
		p.World.Templates = append(p.World.Templates, p.addLayout(f, load, table, settings).Name)
	}
	for name, m := range s.Modules {
		for _, in := range m.Scenes {
			if p.layouts[in] == nil {
				f.Errorf("module."+name+".scenes", "there is no scene or template %q", in)
			}
		}
		if len(m.Settings) == 0 {
			continue
		}
		if p.moduleSettings[name], err = json.Marshal(m.Settings); err != nil {
			f.Errorf("module."+name+".settings", "a module's settings must fit JSON: %v", err)
		}
	}
}

func checkName(f *config.File, key, name string) {
	if !namePattern.MatchString(name) || utf8.RuneCountInString(name) > 64 {
		f.Errorf(key, "the name %q must be 1 to 64 letters, digits, - and _", name)
	}
}

func checkScene(f *config.File, table string, s world.Settings) {
	config.Within(f, table+".tick_rate", s.TickRate, 1, 120)
	config.Within(f, table+".view_radius", s.ViewRadius, 1, 8192)
	config.Within(f, table+".max_in_view", s.MaxInView, 1, 4096)
	config.Within(f, table+".speed", s.Speed, 0.01, 1000)
	config.Within(f, table+".max_entities", s.MaxEntities, 1, 1_000_000)
	config.Within(f, table+".path_budget", s.PathBudget, 100, 10_000_000)
	config.Within(f, table+".path_range", s.PathRange, 0, 64)
	config.Within(f, table+".look_back_ms", s.LookBackMS, 0, 1000)
}

func inherit[T comparable](f *config.File, key string, v *T, fallback T) {
	var zero T
	if *v == zero && !f.Has(key) {
		*v = fallback
	}
}

func (p *Plan) addLayout(f *config.File, load mapSource, table string, s TemplateSettings) *Layout {
	d := p.Defaults
	checkName(f, table+".name", s.Name)
	if p.layouts[s.Name] != nil {
		f.Errorf(table+".name", "two scenes or templates are named %q", s.Name)
	}
	inherit(f, table+".tick_rate", &s.TickRate, d.TickRate)
	inherit(f, table+".view_radius", &s.ViewRadius, d.ViewRadius)
	inherit(f, table+".max_in_view", &s.MaxInView, d.MaxInView)
	inherit(f, table+".speed", &s.Speed, d.Speed)
	inherit(f, table+".max_entities", &s.MaxEntities, d.MaxEntities)
	inherit(f, table+".path_budget", &s.PathBudget, d.PathBudget)
	inherit(f, table+".path_range", &s.PathRange, d.PathRange)
	inherit(f, table+".look_back_ms", &s.LookBackMS, d.LookBackMS)
	inherit(f, table+".together", &s.Together, "party")
	checkScene(f, table, s.Settings)
	config.Within(f, table+".layer_players", s.LayerPlayers, 0, 1_000_000)
	l := &Layout{TemplateSettings: s}
	for _, file := range s.Maps {
		switch t, err := load(file); {
		case err != nil:
			f.Errorf(table+".maps", "%w", err)
		case slices.Contains(l.Terrains, t):
			f.Errorf(table+".maps", "the map %s is listed twice", t.Name)
		default:
			l.Terrains = append(l.Terrains, t)
		}
	}
	p.layouts[s.Name] = l
	return l
}

// ModuleSettings is a module's settings as a JSON object.
func (p *Plan) ModuleSettings(module string) []byte {
	if settings, ok := p.moduleSettings[module]; ok {
		return settings
	}
	return []byte("{}")
}

// NamedModules lists the modules that the settings speak of.
func (p *Plan) NamedModules() (names []string) {
	for name := range p.Modules {
		names = append(names, name)
	}
	for _, l := range p.layouts {
		names = append(names, l.Without...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Layout finds that of a scene, a template, a layer or an instance by its name, or nil.
func (p *Plan) Layout(name string) *Layout { return p.layouts[world.Base(name)] }

// HasScene reports whether there is a permanent scene of a name, or may be a layer of one.
func (p *Plan) HasScene(name string) bool {
	return slices.ContainsFunc(p.World.Scenes, func(l world.Listing) bool { return l.Is(name) })
}

// Runs reports whether the settings let a module run in a layout.
func (p *Plan) Runs(module string, l *Layout) bool {
	only := p.Modules[module].Scenes
	return !slices.Contains(l.Without, module) && (only == nil || slices.Contains(only, l.Name))
}

type mapLoader struct {
	plan   *Plan
	dir    string
	maps   string // the maps folder, from dir
	byPath map[string]*space.Terrain
}

// load reads a map once, however many scenes name it. Its name is its file's, without the ending, or its LDtk level's.
func (l mapLoader) load(file string) (*space.Terrain, error) {
	path := filepath.Clean(filepath.FromSlash(strings.ReplaceAll(file, `\`, "/")))
	if filepath.Base(path) == path {
		path = filepath.Join(l.maps, path)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(l.dir, path)
	}
	if t := l.byPath[path]; t != nil {
		return t, nil
	}
	t, err := l.read(path)
	if _, statErr := os.Stat(path); err != nil && errors.Is(statErr, fs.ErrNotExist) && !strings.Contains(file, "#") {
		return nil, fmt.Errorf("there is no map file %s; the folder has: %s", path, strings.Join(mapFiles(filepath.Dir(path), mesh.Recognize), ", "))
	} else if err != nil {
		return nil, err
	}
	if l.plan.Terrains[t.Name] != nil {
		return nil, fmt.Errorf("two map files are named %s; rename one", t.Name)
	}
	for _, warning := range t.Warnings {
		l.plan.Warnings = append(l.plan.Warnings, path+": "+warning)
	}
	l.byPath[path], l.plan.Terrains[t.Name] = t, t
	return t, nil
}

// read takes a file for a grid, or else for a mesh.
func (l mapLoader) read(path string) (*space.Terrain, error) {
	o := l.plan.Maps
	m, level, err := mesh.LoadAny(path, maps.Options{
		CollisionLayers: o.CollisionLayers, WalkableValues: o.WalkableValues, NameSize: o.NameSize,
		NameEncoding: "utf-8", // a map is known by its file's name, so the one in it needs no warning
		OnRead:       l.plan.Origin.watch,
	})
	if err != nil {
		return nil, err
	}
	if level != nil {
		return space.NewMeshTerrain(level)
	}
	base := filepath.Base(path)
	m.Name = strings.TrimSuffix(base, filepath.Ext(base))
	if i := strings.LastIndexByte(base, '#'); i >= 0 && m.Format == maps.FormatLDtk {
		m.Name = base[i+1:]
	}
	t, err := space.NewTerrain(m)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// mapFiles lists a folder's grids, and its other files that count too.
func mapFiles(dir string, counts func(path string) bool) (files []string) {
	entries, _ := os.ReadDir(dir) // a game may have no maps folder
	for _, entry := range entries {
		isGrid := slices.Contains([]string{".tmx", ".tmj", ".ldtk", ".map", ".hbmap"}, strings.ToLower(filepath.Ext(entry.Name())))
		if !folder.IsScratch(entry.Name()) && (isGrid || counts(filepath.Join(dir, entry.Name()))) {
			files = append(files, entry.Name())
		}
	}
	return files
}

// FastestTickRate is the highest tick rate of any scene or template.
func (p *Plan) FastestTickRate() (rate int) {
	for _, l := range p.layouts {
		rate = max(rate, l.TickRate)
	}
	return rate
}
