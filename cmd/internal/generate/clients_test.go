//go:build clients

package generate

import (
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hotbay-engine/hotbay/engine"
	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

// project makes a folder with testdata's program for a language, and the zoo's code in its folder "messages".
func project(t *testing.T, language string) string {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/"+language)))
	_, err := Into(t.Context(), zoo, Target{Language: language, Dir: filepath.Join(dir, "messages")})
	check(t, err)
	return dir
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%.4000s", program, err, out)
	}
	return string(out)
}

func inRepository(t *testing.T, path string) string {
	path, err := filepath.Abs("../../../" + path)
	check(t, err)
	return path
}

// exchange runs a program that reads trials.txt and writes results.txt. Each has a line of hex for each trial, and "!" is a refusal.
func exchange(t *testing.T, dir, program string, args ...string) string {
	all := trials(t, 100)
	var input []byte
	for _, trial := range all {
		input = fmt.Appendf(input, "%x\n", trial.input)
	}
	check(t, os.WriteFile(filepath.Join(dir, "trials.txt"), input, 0o644))
	out := run(t, dir, program, args...)
	text, err := os.ReadFile(filepath.Join(dir, "results.txt"))
	if err != nil {
		t.Fatalf("%v\n%.4000s", err, out)
	}
	var results [][]byte
	for line := range strings.Lines(string(text)) {
		result, err := hex.DecodeString(strings.TrimSpace(line))
		if err != nil {
			result = nil
		}
		results = append(results, result)
	}
	judge(t, all, results)
	return out
}

func TestTypeScriptAgreesWithProtobuf(t *testing.T) {
	dir, modules := project(t, "ts"), inRepository(t, ".web/node_modules")
	run(t, dir, "node", modules+"/typescript/bin/tsc", "--typeRoots", modules+"/@types")
	exchange(t, dir, "node", "echo.js")
}

func TestCSharpAgreesWithProtobuf(t *testing.T) {
	dir := project(t, "csharp")
	run(t, dir, "dotnet", "build", "-o", "out", "-v", "quiet", "-p:Runtime="+inRepository(t, "sdk/csharp/com.hotbay.client/Runtime"))
	exchange(t, dir, "dotnet", "out/Echo.dll", serveZoo(t))
}

// serveZoo runs the keeper module, and returns the server's URL.
func serveZoo(t *testing.T) string {
	built, err := enginetest.Build(zoo+"/modules/keeper", false)
	check(t, err)
	code, err := os.ReadFile(built)
	check(t, err)
	game := t.TempDir()
	check(t, os.CopyFS(game, fstest.MapFS{
		"hotbay.toml":         {Data: []byte(`scene = [{name = "park", maps = ["park.tmx"]}]`)},
		"maps/park.tmx":       {Data: []byte(enginetest.Map(".... ...."))},
		"modules/keeper.wasm": {Data: code},
	}))
	const anyPort = "127.0.0.1:0"
	server, err := engine.Start(t.Context(), game, engine.Options{KCP: anyPort, HTTP: anyPort, Admin: anyPort, Guests: true})
	check(t, err)
	t.Cleanup(func() { check(t, server.Close(context.Background())) })
	return server.URL()
}

func TestGodotAgreesWithProtobuf(t *testing.T) {
	godot := os.Getenv("GODOT")
	if godot == "" {
		t.Fatal("GODOT is not set; run .ci/godot")
	}
	// Godot goes on after an error in a script, and the project makes every warning one.
	if out := exchange(t, project(t, "gdscript"), godot, "--headless", "--quit-after", "1", "--script", "echo.gd"); strings.Contains(out, "ERROR") {
		t.Errorf("%.4000s", out)
	}
}
