package maps

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const project = `{"folders": ["."], "propertyTypes": [
	{"name": "Way", "type": "enum", "storageType": "string", "values": ["north", "south"]},
	{"name": "Place", "type": "class", "useAs": ["property"], "members": [
		{"name": "map", "type": "string", "value": "town"}, {"name": "x", "type": "int", "value": 1}]},
	{"name": "spawn", "type": "class", "useAs": ["object"], "members": [
		{"name": "count", "type": "int", "value": 5}, {"name": "way", "type": "string", "propertyType": "Way", "value": "south"},
		{"name": "home", "type": "class", "propertyType": "Place", "value": {"x": 2}}]},
	{"name": "Wall", "type": "class", "useAs": ["tile"], "members": [{"name": "collides", "type": "bool", "value": true}]},
	{"name": "Level", "type": "class", "useAs": ["map"], "members": [{"name": "music", "type": "file", "value": "a.ogg"}]}]}`

// loadAmong writes files into a folder, and loads the one named maps/east/a.tmx.
func loadAmong(t *testing.T, files map[string]string) (*Map, error) {
	dir := t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "maps/east"), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, "maps/east/a.tmx"), Options{})
}

func TestAClassGivesItsDefaultsFromTheNearestProject(t *testing.T) {
	text := strings.Replace(field(`<tileset firstgid="1"><tile id="0" type="Wall"/></tileset>`, tileAt25("", 1), `<objectgroup>
		<object type="spawn"/>
		<object class="spawn"><properties><property name="count" type="int" value="2"/>
			<property name="to" type="class" propertytype="Place"><properties><property name="x" type="int" value="9"/></properties></property>
		</properties></object></objectgroup>`), "<map ", `<map class="Level" `, 1)
	for _, files := range []map[string]string{
		{"game.tiled-project": project, "._game.tiled-project": "\x00\x05"},
		{"maps/east/.tiled-project": project, "game.tiled-project": strings.Replace(project, "5", "6", 1)},
		{"maps/a.tiled-project": project, "maps/a copy.tiled-project": project},
	} {
		files["maps/east/a.tmx"] = text
		m, err := loadAmong(t, files)
		if err != nil {
			t.Fatal(err)
		}
		want := map[string]string{"count": "5", "way": "south", "home.map": "town", "home.x": "2"}
		if !maps.Equal(m.Zones[0].Properties, want) || walls(m) != "2,5" || m.Properties["music"] != "a.ogg" {
			t.Errorf("got %s", content(m))
		}
		want["count"], want["to.map"], want["to.x"] = "2", "town", "9"
		if !maps.Equal(m.Zones[1].Properties, want) {
			t.Errorf("got %v", m.Zones[1].Properties)
		}
	}
}

func TestAnObjectsOwnClassSwitchesItsBlockingOff(t *testing.T) {
	const classes = `{"propertyTypes": [
		{"name": "Ghost", "type": "class", "members": [{"name": "collides", "type": "bool", "value": false}]},
		{"name": "Tree", "type": "class", "members": [{"name": "collides", "type": "bool", "value": false}]}]}`
	// The tile's class, Tree, takes nothing from the shapes that were drawn on the tile.
	for class, want := range map[string]string{`type="Ghost"`: "", "": "3,5"} {
		m, err := loadAmong(t, map[string]string{
			"a.tiled-project": classes, "maps/east/a.tmx": field(treeTileset, objects("Trees", `gid="1" x="32" y="96" `+class)),
		})
		if err != nil {
			t.Fatal(err)
		}
		if got := walls(m); got != want {
			t.Errorf("a tree with %q blocks %q, want %q", class, got, want)
		}
	}
}

func TestAnOlderProjectGivesDefaultsFromItsObjectTypes(t *testing.T) {
	for _, types := range []string{
		`<objecttypes><objecttype name="spawn"><property name="count" type="int" default="5"/></objecttype></objecttypes>`,
		`[{"name": "spawn", "properties": [{"name": "count", "type": "int", "value": 5}]}]`,
	} {
		m, err := loadAmong(t, map[string]string{
			"a.tiled-project": `{"objectTypesFile": "types"}`, "types": types, "maps/east/a.tmx": field(objects("", `type="spawn"`)),
		})
		if err != nil || m.Zones[0].Properties["count"] != "5" {
			t.Errorf("%s gave %+v, %v", types, m, err)
		}
	}
}

func TestAProjectThatCannotBeTrustedIsRefusedByName(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"a.tiled-project: line 1": {"a.tiled-project": "{"},
		`"spawn" is different in a.tiled-project`: {
			"a.tiled-project": project, "b.tiled-project": strings.Replace(project, "5", "6", 1),
		},
		`"spawn" holds itself`: {"a.tiled-project": strings.Replace(project, `"propertyType": "Place"`, `"propertyType": "spawn"`, 1)},
	} {
		files["maps/east/a.tmx"] = field(objects("", `type="spawn"`))
		if _, err := loadAmong(t, files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAListKeepsEveryItemAlikeFromXMLAndJSON(t *testing.T) {
	want := map[string]string{
		"loot": `["sword",3]`, "none": "[]", "chest.keys": `["a<b"]`,
		"mixed": `["3",true,0.5,"two\nlines",[1],{"map":"town","x":7}]`,
	}
	for _, text := range []string{
		field(`<properties>
			<property name="loot" type="list"><item value="sword"/><item type="int" value="3"/></property>
			<property name="none" type="list"/>
			<property name="chest" type="class"><properties><property name="keys" type="list"><item value="a&lt;b"/></property></properties></property>
			<property name="mixed" type="list"><item value="3"/><item type="bool" value="true"/><item type="float" value="0.50"/>
				<item>two` + "\n" + `lines</item><item type="list"><item type="object" value="1"/></item>
				<item type="class" propertytype="Place"><properties><property name="x" type="int" value="7"/></properties></item>
			</property></properties>`),
		`{"width": 8, "height": 8, "tilewidth": 16, "tileheight": 16, "type": "map", "properties": [
			{"name": "loot", "type": "list", "value": [{"type": "string", "value": "sword"}, {"type": "int", "value": 3}]},
			{"name": "none", "type": "list", "value": []},
			{"name": "chest", "type": "class", "value": {"keys": [{"type": "string", "value": "a<b"}]}},
			{"name": "mixed", "type": "list", "value": [{"type": "string", "value": "3"}, {"type": "bool", "value": true},
				{"type": "float", "value": 0.5}, {"type": "string", "value": "two\nlines"},
				{"type": "list", "value": [{"type": "object", "value": 1}]}, {"type": "class", "propertytype": "Place", "value": {"x": 7}}]}]}`,
	} {
		m, err := loadAmong(t, map[string]string{"a.tiled-project": project, "maps/east/a.tmx": text})
		if err != nil || !maps.Equal(m.Properties, want) {
			t.Errorf("%.10s gave %+v, %v", text, m, err)
		}
	}
}
