package enginetest

import (
	"fmt"
	"html"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
)

// An Entity is a player, an NPC or an object as the server has it.
type Entity struct {
	ID uint64
	// Kind is "player", "npc" or "object".
	Kind       string
	Name, Type string
	Scene, Map string
	X, Y       float64
	Moving     bool
	Attributes Attributes
	// Height is that of its feet on a mesh.
	Height float64
}

// Attributes are int64, float64, string and []byte values by name. One key of a map attribute is "name/key".
type Attributes map[string]any

// Int is an integer attribute, or 0.
func (a Attributes) Int(name string) int64 { n, _ := a[name].(int64); return n }

// Text is a string or bytes attribute, or "".
func (a Attributes) Text(name string) string {
	if b, ok := a[name].([]byte); ok {
		return string(b)
	}
	s, _ := a[name].(string)
	return s
}

// String prints the attributes as a map, with bytes as quoted text.
func (a Attributes) String() string {
	shown := maps.Clone(map[string]any(a))
	for name, value := range a {
		if b, ok := value.([]byte); ok {
			shown[name] = strconv.Quote(string(b))
		}
	}
	return fmt.Sprint(shown)
}

// Scenes lists the open scenes. An instance is named "template#number".
func (g *Game) Scenes() (names []string) {
	for _, s := range g.realm.Scenes() {
		names = append(names, s.Name())
	}
	return names
}

func (g *Game) scene(name string) *scene.Scene {
	g.t.Helper()
	s := g.realm.Scene(name)
	if s == nil {
		g.t.Fatalf("no scene %q is open; there are %v", name, g.Scenes())
	}
	return s
}

func (g *Game) inspect(s *scene.Scene, player, entity uint64) (Entity, bool) {
	g.t.Helper()
	var info *inspect.EntityInfo
	var err error
	g.realm.Scheduler.Ask(s, func() { info, err = s.Inspect(g.t.Context(), player, entity) })
	if g.must(err); info == nil {
		return Entity{}, false
	}
	return Entity{info.ID, info.Kind, info.Name, info.Type, info.Scene, info.Map, info.X, info.Y, info.Moving, info.Attributes, info.Height}, true
}

// Entity describes one entity of a scene, if it is there.
func (g *Game) Entity(sceneName string, id uint64) (Entity, bool) {
	g.t.Helper()
	return g.inspect(g.scene(sceneName), 0, id)
}

// Entities lists a scene's entities of one type, or all of them for "".
func (g *Game) Entities(sceneName, typ string) (list []Entity) {
	g.t.Helper()
	s := g.scene(sceneName)
	var infos []inspect.EntityInfo
	var err error
	g.realm.Scheduler.Ask(s, func() { infos, err = s.Entities(g.t.Context(), "", math.MaxInt) })
	g.must(err)
	for _, info := range infos {
		if typ == "" || info.Type == typ {
			e, _ := g.inspect(s, 0, info.ID)
			list = append(list, e)
		}
	}
	return list
}

// Store is a scene's key-value store.
func (g *Game) Store(sceneName string) Attributes {
	g.t.Helper()
	e, _ := g.Entity(sceneName, 0)
	return e.Attributes
}

// A Zone is a rectangle of a Map, in cells.
type Zone struct {
	Name, Kind          string
	X, Y, Width, Height float64
	Properties          map[string]string
}

// Map returns the text of a .tmx file, for Options.Files. Each line of rows is a row of cells, where # is blocked.
func Map(rows string, zones ...Zone) string {
	lines := strings.Fields(rows)
	var b strings.Builder
	size := fmt.Sprintf(`width="%d" height="%d"`, len(lines[0]), len(lines))
	fmt.Fprintf(&b, `<map orientation="orthogonal" %s tilewidth="1" tileheight="1"><tileset firstgid="1" name="t" tilewidth="1" tileheight="1" tilecount="1"/>`, size)
	cells := strings.Split(strings.Join(lines, ""), "")
	for i, cell := range cells {
		if cells[i] = "0"; cell == "#" {
			cells[i] = "1"
		}
	}
	fmt.Fprintf(&b, `<layer name="collision" %s><data encoding="csv">%s</data></layer><objectgroup name="zones">`, size, strings.Join(cells, ","))
	for i, z := range zones {
		fmt.Fprintf(&b, `<object id="%d" name="%s" type="%s" x="%v" y="%v" width="%v" height="%v"><properties>`,
			i+1, html.EscapeString(z.Name), html.EscapeString(z.Kind), z.X, z.Y, z.Width, z.Height)
		for name, value := range z.Properties {
			fmt.Fprintf(&b, `<property name="%s" value="%s"/>`, html.EscapeString(name), html.EscapeString(value))
		}
		b.WriteString(`</properties></object>`)
	}
	return b.String() + `</objectgroup></map>`
}

// Field is rows for Map: open ground of a width and a height.
func Field(width, height int) string { return strings.Repeat(strings.Repeat(".", width)+"\n", height) }
