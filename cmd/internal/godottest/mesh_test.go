//go:build clients

package godottest

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay"
	"github.com/hotbay-engine/hotbay/cmd/internal/generate"
	"github.com/hotbay-engine/hotbay/cmd/internal/scaffold"
	"github.com/hotbay-engine/hotbay/maps/mesh"
)

// meshGame makes a game from the mesh template, and returns its folder and that of its Godot project.
func meshGame(t *testing.T) (game, project string) {
	game = t.TempDir()
	project = filepath.Join(game, "godot")
	ok(t, scaffold.Game(game, "mesh", hotbay.Source()))
	ok(t, os.CopyFS(filepath.Join(project, "tests"), os.DirFS("testdata/mesh")))
	importStrictly(t, project)
	return game, project
}

func TestGodotWalksTheMeshTemplate(t *testing.T) {
	game, project := meshGame(t)
	result, err := generate.Into(t.Context(), game, generate.Target{Language: "gdscript", Dir: filepath.Join(project, "messages")})
	ok(t, err)
	if len(result.Written)+len(result.Removed) > 0 {
		t.Error("the template's godot/messages is out of date; in its folder, run: hotbay generate . --lang gdscript -o godot/messages")
	}
	write(t, filepath.Join(game, "modules/flock.wasm"), build(t, "../scaffold/templates/mesh/modules/flock"))
	server := serve(t, game)
	output, err := godot(t, project, t.Output(), "--script", "tests/walk.gd", "--", server.URL())
	if err != nil || !strings.Contains(output, "has walked it all") || complaint.MatchString(output) {
		t.Errorf("the walk ended with %v", err)
	}
}

func TestGodotAndHotbayAgreeOnWhatABakeConnects(t *testing.T) {
	_, project := meshGame(t)
	output, err := godot(t, project, io.Discard, "--script", "tests/bake.gd")
	if err != nil {
		t.Fatalf("the bake ended with %v:\n%s", err, output)
	}
	level, err := mesh.Load(filepath.Join(project, "level.tscn"))
	ok(t, err)
	var finder mesh.Finder
	answers := map[bool]int{}
	for line := range strings.Lines(output) {
		var a, b mesh.Point
		var connected bool
		if _, err := fmt.Sscanf(line, "pair %g %g %g %g %g %g %t", &a.X, &a.Y, &a.Z, &b.X, &b.Y, &b.Z, &connected); err != nil {
			continue
		}
		answers[connected]++
		from, _ := finder.Nearest(level, a)
		to, _ := finder.Nearest(level, b)
		if finder.Reachable(level, from, to) != connected {
			t.Errorf("from %v to %v, Godot says %v", a, b, connected)
		}
	}
	if answers[true] == 0 || answers[false] == 0 {
		t.Errorf("Godot's answers were %v:\n%s", answers, output)
	}
}
