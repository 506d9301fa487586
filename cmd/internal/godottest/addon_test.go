//go:build clients

// Package godottest runs sdk/godot in real Godot, against a real server. Start it by .ci/godot.
package godottest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate"
)

const (
	repository = "../../.."
	template   = "../scaffold/templates/empty"
)

// warnings are errors in the tests' copy of the project. The first seven are off in a new project.
var warnings = strings.Fields(`untyped_declaration unsafe_property_access unsafe_method_access unsafe_cast unsafe_call_argument
	unsafe_void_return missing_await unused_variable unused_local_constant unused_private_class_variable unused_parameter
	unused_signal unreachable_code unreachable_pattern shadowed_variable shadowed_variable_base_class shadowed_global_identifier
	standalone_expression incompatible_ternary redundant_await integer_division narrowing_conversion int_as_enum_without_cast
	int_as_enum_without_match enum_variable_without_default confusable_local_declaration confusable_local_usage
	confusable_capture_reassignment static_called_on_instance unassigned_variable`)

// Godot goes on after an error, and only prints it. Those that the addon logs for a bad call are tested for.
var (
	complaint = regexp.MustCompile(`(?m)^.*(ERROR|WARNING).*$`)
	expected  = "ERROR: Hotbay: "
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	ok(t, os.MkdirAll(filepath.Dir(path), 0o755))
	ok(t, os.WriteFile(path, []byte(content), 0o644))
}

// godot runs a project headless, with a home of its own, and returns what it has printed.
func godot(t *testing.T, project string, log io.Writer, args ...string) (string, error) {
	t.Helper()
	program := os.Getenv("GODOT")
	if program == "" {
		t.Fatal("GODOT is not set; run .ci/godot")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, append([]string{"--headless", "--path", project}, args...)...)
	home := filepath.Join(project, ".home")
	cmd.Env = append(os.Environ(), "XDG_CONFIG_HOME="+home, "XDG_DATA_HOME="+home, "XDG_CACHE_HOME="+home)
	var output bytes.Buffer
	cmd.Stdout = io.MultiWriter(&output, log)
	cmd.Stderr = cmd.Stdout
	err := cmd.Run()
	return output.String(), err
}

// strictProject copies sdk/godot, and adds the probe's messages.
func strictProject(t *testing.T) string {
	project := t.TempDir()
	ok(t, os.CopyFS(project, os.DirFS(repository+"/sdk/godot")))
	ok(t, os.RemoveAll(filepath.Join(project, ".godot")))
	ok(t, os.Remove(filepath.Join(project, "tests", ".gdignore")))
	probe := generate.Target{Language: "gdscript", Dir: filepath.Join(project, "tests", "probe"), Name: "Probe"}
	_, err := generate.Into(t.Context(), "testdata/probe", probe)
	ok(t, err)
	importStrictly(t, project)
	return project
}

// importStrictly has Godot list a project's classes, and makes warnings errors from then on.
func importStrictly(t *testing.T, project string) {
	if output, err := godot(t, project, io.Discard, "--import"); err != nil {
		t.Fatalf("the import ended with %v:\n%s", err, output)
	}

	// By default, Godot has no warnings for addons.
	settings := "[debug]\ngdscript/warnings/exclude_addons=false\ngdscript/warnings/directory_rules={}\n"
	for _, warning := range warnings {
		settings += fmt.Sprintf("gdscript/warnings/%s=2\n", warning)
	}
	write(t, filepath.Join(project, "override.cfg"), settings)
}

func TestGodotAddonPlaysOnARealServer(t *testing.T) {
	project := strictProject(t)
	docs, err := filepath.Abs(repository + "/docs")
	ok(t, err)
	args := []string{"--script", "tests/run.gd", "--", docs, startRig(t)}
	if word := os.Getenv("GODOT_RUN"); word != "" {
		args = append(args, word)
	}
	output, err := godot(t, project, t.Output(), args...)
	if err != nil || !strings.Contains(output, " passed, 0 failed") {
		t.Errorf("the tests ended with %v", err)
	}
	for _, line := range complaint.FindAllString(output, -1) {
		if !strings.HasPrefix(line, expected) {
			t.Errorf("Godot has printed: %s", line)
		}
	}

	write(t, filepath.Join(project, "addons/hotbay/untyped.gd"), "extends Node\nvar untyped = 1\n")
	output, _ = godot(t, project, io.Discard, "--check-only", "--script", "addons/hotbay/untyped.gd")
	if !strings.Contains(output, "no static type") {
		t.Errorf("Godot's check takes an untyped declaration in the addon:\n%s", output)
	}
}

func TestGodotProjectHasTheEmptyTemplatesMessages(t *testing.T) {
	copied := t.TempDir()
	ok(t, os.CopyFS(copied, os.DirFS(repository+"/sdk/godot/game/messages")))
	result, err := generate.Into(t.Context(), template, generate.Target{Language: "gdscript", Dir: copied})
	ok(t, err)
	if len(result.Written)+len(result.Removed) > 0 {
		t.Error("sdk/godot/game/messages is out of date; run: " +
			"go run ./cmd/hotbay generate cmd/internal/scaffold/templates/empty --lang gdscript -o sdk/godot/game/messages")
	}
}
