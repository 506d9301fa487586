package maps

import (
	"fmt"
	"strings"
	"testing"
)

// treeTileset has one tile of 48 x 64 pixels, with a trunk of 16 x 16 at (16, 48).
const treeTileset = `<tileset firstgid="1" tilewidth="48" tileheight="64"><tile id="0" type="Tree">
<image source="tree.png" width="48" height="64"/>
<objectgroup><object x="16" y="48" width="16" height="16"/></objectgroup></tile></tileset>`

const trunk = `<object x="16" y="48" width="16" height="16"/>`

// field wraps tilesets and layers in a map of 8 x 8 cells of 16 pixels.
func field(parts ...string) string {
	return `<map orientation="orthogonal" width="8" height="8" tilewidth="16" tileheight="16">` + strings.Join(parts, "\n") + `</map>`
}

// tileAt25 is a tile layer of a field, with one tile in cell (2,5).
func tileAt25(attributes string, gid uint32) string {
	return fmt.Sprintf(`<layer %s width="8" height="8"><data encoding="csv">%s%d%s</data></layer>`,
		attributes, strings.Repeat("0,", 42), gid, strings.Repeat(",0", 21))
}

func objects(layer, attributes string) string {
	return fmt.Sprintf(`<objectgroup name=%q><object %s/></objectgroup>`, layer, attributes)
}

func walls(m *Map) string {
	var cells []string
	for y := range m.Grid.Height() {
		for x := range m.Grid.Width() {
			if !m.Grid.Walkable(Cell{x, y}) {
				cells = append(cells, fmt.Sprintf("%d,%d", x, y))
			}
		}
	}
	return strings.Join(cells, " ")
}

func treeWith(oldAndNew ...string) string {
	return strings.NewReplacer(oldAndNew...).Replace(treeTileset)
}

func TestATilesShapesFollowEveryFlip(t *testing.T) {
	offCentre := treeWith(`x="16"`, `x="0"`)
	for flips, want := range map[uint32][2]string{
		0:                            {"3,5", "2,5"},
		flipX:                        {"3,5", "4,5"},
		flipY:                        {"3,2", "2,2"},
		flipX | flipY:                {"3,2", "4,2"},
		flipDiagonal:                 {"5,4", "5,3"},
		flipDiagonal | flipX:         {"2,4", "2,3"},
		flipDiagonal | flipY:         {"5,4", "5,5"},
		flipDiagonal | flipX | flipY: {"2,4", "2,5"},
	} {
		for i, tileset := range []string{treeTileset, offCentre} {
			if got := walls(decodeText(t, field(tileset, tileAt25("", 1|flips)), Options{})); got != want[i] {
				t.Errorf("tree %d with the flips %#x blocks %s, want %s", i, flips, got, want[i])
			}
		}
	}
}

func TestATilesShapesLieWhereTheEditorDrawsThem(t *testing.T) {
	const fits = `firstgid="1" tilerendersize="grid"`
	for name, c := range map[string]struct{ tileset, layer, want string }{
		"in a collision layer":  {treeTileset, `name="Collision"`, "3,5"},
		"a drawing offset":      {treeWith(`<tile `, `<tileoffset x="-16" y="16"/><tile `), "", "2,6"},
		"a layer's offset":      {treeTileset, `offsetx="24" offsety="-16"`, "4,4 5,4"},
		"a layer's position":    {treeTileset, `x="1" y="2"`, "4,7"},
		"drawn at grid size":    {treeWith(`firstgid="1"`, fits), "", "2,5"},
		"part of a picture":     {treeWith(`type="Tree"`, `height="80"`), "", "3,4"},
		"two shapes":            {treeWith(trunk, trunk+`<object width="4" height="4"><ellipse/></object>`), "", "2,2 3,5"},
		"a turned shape":        {treeWith(trunk, `<object x="16" y="16" width="32" height="16" rotation="90"/>`), "", "2,3 2,4"},
		"a pixel too large":     {treeWith(trunk, `<object x="15" y="47" width="18" height="18"/>`), "", "3,5"},
		"meant to overhang":     {treeWith(trunk, `<object x="16" y="48" width="16" height="24"/>`), "", "3,5 3,6"},
		"a line along its foot": {treeWith(trunk, `<object y="64"><polyline points="0,0 48,0"/></object>`), "", "2,5 3,5 4,5"},
		"a thin wall":           {treeWith(trunk, `<object x="15" y="48" width="1" height="16"/>`), "", "2,5"},
		"only collides": {treeWith(`<objectgroup>`+trunk+`</objectgroup>`,
			`<properties><property name="collides" value="true"/></properties>`), "", "2,5"},
	} {
		if got := walls(decodeText(t, field(c.tileset, tileAt25(c.layer, 1)), Options{})); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestATileObjectBlocksByItsShapesAndIsAZoneOutsideCollisionLayers(t *testing.T) {
	const template = `<template><tileset firstgid="7" source="trees"/><object gid="7" width="48" height="64"/></template>`
	keepsAspect := treeWith(`firstgid="1"`, `firstgid="1" fillmode="preserve-aspect-fit"`)
	for _, c := range []struct{ tileset, object, want string }{
		{treeTileset, `gid="1" x="32" y="96"`, "3,5"},
		{treeTileset, `gid="1" x="32" y="96" width="48" height="64"`, "3,5"},
		{treeTileset, `gid="1" x="40" y="96" width="24" height="32"`, "3,5"},
		{treeTileset, `gid="1" x="16" y="96" width="96" height="64"`, "3,5 4,5"},
		{treeTileset, `gid="1" x="48" y="64" rotation="90"`, "3,5"},
		{treeTileset, `gid="1073741825" x="32" y="96"`, "3,2"},
		{"", `template="tree" x="32" y="96"`, "3,5"},
		{keepsAspect, `gid="1" x="16" y="96" width="80" height="64"`, "3,5"},
		{treeWith(`firstgid="1"`, `firstgid="1" objectalignment="topleft"`), `gid="1" x="32" y="32"`, "3,5"},
		{treeWith(`<tile `, `<tileoffset x="8"/><tile `), `gid="1" x="0" y="96" width="96" height="64"`, "3,5 4,5"},
	} {
		for layer, zones := range map[string]int{"Trees": 1, "Collision": 0} {
			files := map[string]string{"main": field(c.tileset, objects(layer, c.object)), "tree": template, "trees": treeTileset}
			m, err := decodeFiles(files, Options{})
			if err != nil {
				t.Fatal(err)
			}
			if walls(m) != c.want || len(m.Zones) != zones || zones > 0 && m.Zones[0].Kind != "tree" || len(m.Warnings) > 0 {
				t.Errorf("%s in %s blocks %s, want %s; zones %+v, warnings %q", c.object, layer, walls(m), c.want, m.Zones, m.Warnings)
			}
		}
	}
}

func TestCollidesSwitchesOneTileObjectOnOrOff(t *testing.T) {
	for _, c := range []struct{ gid, collides, want string }{{"1", "false", ""}, {"2", "true", "2,5"}} {
		object := `<objectgroup><object gid="` + c.gid + `" x="32" y="96" width="16" height="16"><properties>
			<property name="collides" type="bool" value="` + c.collides + `"/></properties></object></objectgroup>`
		if m := decodeText(t, field(treeTileset, object), Options{}); walls(m) != c.want || len(m.Zones) != 1 {
			t.Errorf("%+v: got %s", c, content(m))
		}
	}
}

func TestAnIsometricTileBlocksTheGroundUnderItsShapes(t *testing.T) {
	for _, tileset := range []string{
		`<tile id="0"><objectgroup><object x="32" y="32"><polygon points="0,0 32,16 0,32 -32,16"/></object></objectgroup></tile>`,
		`<grid orientation="isometric" width="64" height="32"/>
		<tile id="0"><objectgroup><object width="32" height="32"/></objectgroup></tile>`,
	} {
		for _, layer := range []string{tileAt25("", 1), objects("Rocks", `gid="1" x="96" y="192"`)} {
			m := decodeText(t, `<map orientation="isometric" width="8" height="8" tilewidth="64" tileheight="32">
				<tileset firstgid="1" tilewidth="64" tileheight="64">`+tileset+`</tileset>`+layer+`</map>`, Options{})
			if walls(m) != "2,5" {
				t.Errorf("%s in %.20s blocks %s", tileset, layer, walls(m))
			}
		}
	}
}

func TestACapsuleHasRoundEndsAsAWallAndAsAZone(t *testing.T) {
	for _, text := range []string{
		`<map width="14" height="8" tilewidth="8" tileheight="8"><objectgroup name="%s">
			<object width="112" height="64"><capsule/></object></objectgroup></map>`,
		`{"width": 14, "height": 8, "tilewidth": 8, "tileheight": 8, "layers": [{"type": "objectgroup", "name": "%s",
			"objects": [{"width": 112, "height": 64, "capsule": true, "visible": true, "opacity": 1}]}]}`,
	} {
		end, middle := ".############. ", strings.Repeat("############## ", 6)
		if got := picture(decodeText(t, fmt.Sprintf(text, "collision"), Options{}).Grid); got+" " != end+middle+end {
			t.Errorf("the wall is %s", got)
		}
		z := decodeText(t, fmt.Sprintf(text, "zones"), Options{}).Zones[0]
		// The second point is outside an ellipse of this size.
		if z.Contains(Point{1, 1}) || !z.Contains(Point{4, 0.1}) || !z.Contains(Point{13.9, 4}) || z.Width != 14 || z.Height != 8 {
			t.Errorf("the zone is %+v", z)
		}
	}
}

func TestALayerThatSaysItHasNoCollisionBlocksNothing(t *testing.T) {
	for name, blocks := range map[string]bool{
		"Decor (no collision)": false, "NonCollision": false, "non-collision": false, "NOCOLLISION": false, "TreesNoCollisions": false,
		"decor_no_collision": false, "without collision": false, "Collisionless": false, "collision: off": false,
		"Decor (w/o collision)": false, "Zero collision": false,
		"Collision": true, "Piano collision": true, "CannonCollision": true, "casino_collisions": true, "Collision offices": true,
	} {
		for _, layer := range []string{tileAt25(`name="`+name+`"`, 1), tileAt25(`name="`+name+`"`, 2), objects(name, `gid="1" x="32" y="96"`)} {
			for _, text := range []string{field(treeTileset, layer), field(treeTileset, `<group name="Collision">`, layer, `</group>`)} {
				if got := walls(decodeText(t, text, Options{})); blocks != (got != "") {
					t.Errorf("%.60s blocks %q", layer, got)
				}
			}
		}
	}
	named := Options{CollisionLayers: []string{"noncollision"}}
	if got := walls(decodeText(t, field(tileAt25(`name="NonCollision"`, 1)), named)); got != "2,5" {
		t.Errorf("named as a collision layer, it blocks %q", got)
	}
}

func TestWhatIsLeftOutOfAMapIsNamed(t *testing.T) {
	m := decodeText(t, field(`<editorsettings/><imagelayer name="Sky"/><imagelayer name="Collision"/><meshlayer name="Walls"/>`), Options{})
	if len(m.Warnings) != 2 || !strings.Contains(m.Warnings[0], "an image layer blocks nothing") || !strings.Contains(m.Warnings[1], `"meshlayer"`) {
		t.Errorf("got %q", m.Warnings)
	}
}
