//go:build clients

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate"
)

// manualProject makes a folder with a file for each snippet of a kind, named by its page and line, beside the
// project in testdata/manual that declares their free names.
func manualProject(t *testing.T, kind, ending string, wrap func(name, text string) string) string {
	files := map[string]string{}
	for _, s := range manual(t) {
		if s.kind == kind {
			name := fmt.Sprintf("%s_%d", strings.ReplaceAll(strings.TrimSuffix(s.page, ".md"), "-", "_"), s.line)
			files["page_"+name+ending] = wrap(name, s.text)
		}
	}
	if len(files) == 0 {
		t.Fatalf("the manual has no %s", kind)
	}
	dir := folderOf(t, files)
	copyInto(t, dir, "testdata/manual/"+kind)
	return dir
}

func copyInto(t *testing.T, dir, from string) {
	if err := os.CopyFS(dir, os.DirFS(from)); err != nil {
		t.Fatal(err)
	}
}

func generateInto(t *testing.T, dir, language, game string) {
	if _, err := generate.Into(t.Context(), game, generate.Target{Language: language, Dir: dir}); err != nil {
		t.Fatal(err)
	}
}

// compile also fails on a printed error, since Godot goes on after one.
func compile(t *testing.T, program string, args ...string) {
	out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	if err != nil || strings.Contains(string(out), "ERROR") {
		t.Fatalf("%s: %v\n%.8000s", program, err, out)
	}
}

func TestTheManualsTypeScriptCompiles(t *testing.T) {
	dir := manualProject(t, "ts", ".ts", func(_, text string) string { return text + "export {};\n" })
	copyInto(t, dir+"/client", checkout+"sdk/ts/src")
	generateInto(t, dir+"/messages", "ts", checkout+"modules")
	generateInto(t, dir+"/empty", "ts", templates+"empty")
	generateInto(t, dir+"/arena", "ts", templates+"arena")
	compile(t, "node", checkout+".web/node_modules/typescript/bin/tsc", "-p", dir)
}

func TestTheManualsCSharpCompiles(t *testing.T) {
	dir := manualProject(t, "csharp", ".cs", func(name, text string) string {
		if !strings.Contains(text, "class ") {
			text = "class Snippet : Context { async System.Threading.Tasks.Task Run() {\n" + text + "} }"
			text = "using System; using Hotbay; " + text
		}
		return "namespace page_" + name + " {\n" + text + "\n}\n"
	})
	copyInto(t, dir+"/client", checkout+"sdk/csharp/com.hotbay.client/Runtime")
	compile(t, "dotnet", "build", "-v", "quiet", "-clp:ErrorsOnly", dir)
}

var gdFunction = regexp.MustCompile(`(?m)^func `)

func TestTheManualsGodotScriptsCompile(t *testing.T) {
	dir := manualProject(t, "gdscript", ".gd", func(_, text string) string {
		if strings.HasPrefix(text, "extends ") {
			return text
		}
		if !gdFunction.MatchString(text) {
			text = "var figures: Dictionary[int, Node2D]\nfunc run() -> void:\n\t" + strings.ReplaceAll(text, "\n", "\n\t")
		}
		return "extends \"context.gd\"\n" + text
	})
	copyInto(t, dir+"/addons", checkout+"sdk/godot/addons")
	copyInto(t, dir+"/messages", templates+"empty/messages")
	generateInto(t, filepath.Join(dir, "generated"), "gdscript", dir)
	compile(t, os.Getenv("GODOT"), "--headless", "--path", dir, "--import")
	compile(t, os.Getenv("GODOT"), "--headless", "--path", dir, "--quit-after", "1", "--script", "load_all.gd")
}
