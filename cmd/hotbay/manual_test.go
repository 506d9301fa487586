package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/gopher-lua/parse"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate"
	"github.com/hotbay-engine/hotbay/engine"
	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/maps/mesh"
)

const (
	checkout  = "../../"
	templates = checkout + "cmd/internal/scaffold/templates/"
)

// A snippet is a piece of code in the manual. Its kind is what follows its opening fence. An indented block is of the
// kind "sh", and a piece within a sentence is "inline".
type snippet struct {
	page       string
	line       int
	kind, text string
}

func (s snippet) String() string { return fmt.Sprintf("%s:%d", s.page, s.line) }

var (
	fencedBlock   = regexp.MustCompile("(?ms)^ *```([^\n]*)\n(.*?)^ *```$")
	indentedBlock = regexp.MustCompile(`\n\n()((?: {4}.*\n)+)`)
	inlineCode    = regexp.MustCompile("`()([^`\n]+)`")
)

func snippetsOf(page, text string) (all []snippet) {
	for _, form := range []struct {
		pattern *regexp.Regexp
		kind    string
	}{{fencedBlock, ""}, {indentedBlock, "sh"}, {inlineCode, "inline"}} {
		for _, at := range form.pattern.FindAllStringSubmatchIndex(text, -1) {
			line := 1 + strings.Count(text[:at[4]], "\n")
			all = append(all, snippet{page, line, form.kind + text[at[2]:at[3]], text[at[4]:at[5]]})
		}
		text = form.pattern.ReplaceAllStringFunc(text, func(found string) string {
			return strings.Repeat("\n", strings.Count(found, "\n"))
		})
	}
	return all
}

func manual(t *testing.T) (all []snippet) {
	pages, _ := filepath.Glob(checkout + "docs/*.md")
	if len(pages) == 0 {
		t.Fatal("docs/ has no pages")
	}
	for _, page := range append(pages, checkout+"README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, snippetsOf(filepath.Base(page), string(text))...)
	}
	return all
}

// checkSnippet checks a snippet by its kind. A path after the language, as in "go engine/x.go", marks a quotation.
func checkSnippet(t *testing.T, s snippet) error {
	switch s.kind {
	case "sh":
		if strings.HasPrefix(strings.TrimSpace(s.text), "{") { // Clients read protocol.md's first fenced JSON as vectors.
			return json.Unmarshal([]byte(s.text), new(any))
		}
		return checkShell(s.text)
	case "inline":
		return checkMention(s.text)
	case "go":
		return checkGo(s)
	case "toml":
		return checkSettings(t, s.text)
	case "toml companion":
		dir := folderOf(t, map[string]string{"a.obj": "v 0 0 0\nv 9 0 0\nv 0 0 9\nf 1 2 3\n", "a.obj.toml": s.text})
		_, err := mesh.Load(filepath.Join(dir, "a.obj"))
		return err
	case "proto":
		if !strings.HasPrefix(s.text, "syntax") {
			s.text = `syntax = "proto3"; import "hotbay.proto"; ` + s.text
		}
		_, err := generate.Game(t.Context(), folderOf(t, map[string]string{"messages/a.proto": s.text}))
		return err
	case "lua":
		_, err := parse.Parse(strings.NewReader(s.text), s.page)
		return err
	case "json":
		return json.Unmarshal([]byte(s.text), new(any))
	case "ts", "csharp", "gdscript": // manual_clients_test.go compiles these.
		return nil
	case "text": // a diagram, a layout, or what a program prints
		return nil
	case "output":
		if s.page == "tutorial.md" { // .ci/tutorial compares it with what is printed.
			return nil
		}
	}
	if _, file, quoted := strings.Cut(s.kind, " "); quoted {
		return checkQuotation(file, s.text)
	}
	return fmt.Errorf("nothing checks a block of the kind %q; name its language, or text if it is no code", s.kind)
}

func folderOf(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

var tiledMap = regexp.MustCompile(`\w+\.tmx`)

// checkSettings reads the text as the hotbay.toml of a game that has every map which it names.
func checkSettings(t *testing.T, text string) error {
	files := map[string]string{"hotbay.toml": text}
	for _, name := range append(tiledMap.FindAllString(text, -1), "main.tmx") {
		files["maps/"+name] = enginetest.Map(enginetest.Field(4, 4))
	}
	game := folderOf(t, files)
	if err := os.CopyFS(filepath.Join(game, "godot"), os.DirFS(templates+"mesh/godot")); err != nil {
		return err
	}
	_, _, err := engine.PackDesign(game, "")
	return err
}

// checkQuotation demands that a file of the repository has each line of the text, in that order.
func checkQuotation(file, text string) error {
	source, err := os.ReadFile(checkout + file)
	if err != nil {
		return err
	}
	rest := strings.Join(strings.Fields(string(source)), " ")
	for line := range strings.Lines(text) {
		_, after, found := strings.Cut(rest, strings.Join(strings.Fields(line), " "))
		if !found {
			return fmt.Errorf("%s lacks the line %q", file, line)
		}
		rest = after
	}
	return nil
}

func TestEverySnippetOfTheManualIsRight(t *testing.T) {
	t.Setenv("HOTBAY_NATS_TOKEN", "the secret that cluster.md asks for")
	counts := map[string]int{}
	for _, s := range manual(t) {
		counts[s.kind]++
		if err := checkSnippet(t, s); err != nil {
			t.Errorf("%s: %v", s, err)
		}
	}
	t.Log(counts)
}

func TestAWrongSnippetIsNoticed(t *testing.T) {
	fenced := func(kind, text string) string { return "```" + kind + "\n" + text + "\n```\n" }
	for page, want := range map[string]string{
		fenced("", "hotbay status"):                  "nothing checks",
		fenced("rust", "fn main() {}"):               "nothing checks",
		fenced("output", "done"):                     "nothing checks",
		fenced("go", "tx.Vault()"):                   "tx.Vault undefined",
		fenced("go", "_ = messages.Give{Gems: 1}"):   "unknown field Gems",
		fenced("go", "if { …"):                       "page.md:2",
		fenced("go go.mod", "module other"):          "lacks the line",
		fenced("toml", "[realm]\nnick = 'a'"):        "nick",
		fenced("toml companion", "mirror = true"):    "mirror",
		fenced("proto", "message A { words a = 1;}"): "words",
		fenced("lua", "if a then"):                   "syntax error",
		fenced("json", "{a}"):                        "invalid character",
		fenced("sh", "echo a | hotbay client --nam"): "unknown flag",
		"Run:\n\n    hotbay module rollback\n":       "an argument is missing",
		"Run:\n\n    $ hotbay plugin list\n    a\n":  "no command",
		"Run:\n\n    make sail\n":                    "no target",
		"Run:\n\n    go test ./nowhere\n":            "nowhere",
		"Run:\n\n    go run ./cmd/hotbay-bench x\n":  "no benchmark",
		"See:\n\n    u8 kind\n":                      "no known program",
		"Run `hotbay module send FILE`.":             "no command",
		"Run `hotbay build [DIR] [--fastest]`.":      "unknown flag",
	} {
		found := snippetsOf("page.md", page)
		if len(found) != 1 {
			t.Errorf("%q has the snippets %v, want one", page, found)
		} else if err := checkSnippet(t, found[0]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %q", page, err, want)
		}
	}
}
