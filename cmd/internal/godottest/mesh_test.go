//go:build clients

package godottest

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay"
	"github.com/hotbay-engine/hotbay/cmd/internal/baketest"
	"github.com/hotbay-engine/hotbay/cmd/internal/generate"
	"github.com/hotbay-engine/hotbay/cmd/internal/scaffold"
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

// bake runs a script that bakes a mesh, and returns its survey. A script that fails never quits by itself.
func bake(t *testing.T, project, script string) string {
	output, err := godot(t, project, io.Discard, "--quit-after", "100", "--script", script)
	if err != nil || strings.Contains(output, "ERROR") {
		t.Fatalf("the bake ended with %v: %q", err, complaint.FindAllString(output, 10))
	}
	return output
}

func TestGodotAndHotbayAgreeOnWhatABakeConnects(t *testing.T) {
	t.Run("template", func(t *testing.T) {
		_, project := meshGame(t)
		baketest.Agree(t, filepath.Join(project, "level.tscn"), bake(t, project, "tests/bake.gd"), true)
	})
	baketest.EachLevel(t, func(t *testing.T, level baketest.Level) {
		project := t.TempDir()
		model, err := os.ReadFile(level.Path)
		ok(t, err)
		write(t, filepath.Join(project, "level.obj"), string(model))
		write(t, filepath.Join(project, "project.godot"), "config_version=5\n")
		for _, script := range []string{"bake_obj.gd", "survey.gd"} {
			text, err := os.ReadFile(filepath.Join("testdata/mesh", script))
			ok(t, err)
			write(t, filepath.Join(project, script), string(text))
		}
		importStrictly(t, project)
		baketest.Agree(t, filepath.Join(project, "level.tres"), bake(t, project, "bake_obj.gd"), level.Apart)
	})
}
