package scaffold

import (
	"embed"
	"fmt"
	"go/format"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Sample is the default template. It is the game in Hotbay's modules folder.
const Sample = "sample"

// Each folder in templates is a game as it stands, without a go.mod, so that it is built, linted and tested with
// Hotbay. A new folder is a new template. Its generated code is committed, and a test keeps that up to date.
//
//go:embed templates
var templates embed.FS

const templatesPath = hotbayPath + "/cmd/internal/scaffold/templates/"

// Templates lists the games that Game can write.
func Templates() []string {
	names := []string{Sample}
	folders, _ := templates.ReadDir("templates")
	for _, folder := range folders {
		names = append(names, folder.Name())
	}
	return names
}

// templateFiles gives a template's own files, with the paths and imports that they have in a new game.
func templateFiles(template string, source tree) (tree, error) {
	if template == Sample {
		game := sampleFiles(source)
		return game, game.rewriteGo(strings.NewReplacer(
			`"`+hotbayPath+"/modules/messages", `"`+gamePath+"/messages",
			`"`+hotbayPath+"/modules/", `"`+gamePath+"/modules/",
			"maps/sample/", "maps/",
		))
	}
	if !slices.Contains(Templates(), template) {
		return nil, fmt.Errorf("there is no template %q; use one of %s", template, strings.Join(Templates(), ", "))
	}
	folder, _ := fs.Sub(templates, "templates/"+template)
	game, err := read(folder)
	if err != nil {
		return nil, err
	}
	return game, game.rewriteGo(strings.NewReplacer(`"`+templatesPath+template+"/", `"`+gamePath+"/"))
}

func sampleFiles(source tree) tree {
	game := tree{}
	for name, data := range source {
		switch {
		case name == "modules/hotbay.toml":
			game["hotbay.toml"] = []byte(strings.NewReplacer("../maps/sample", "maps", "maps/sample", "maps").Replace(string(data)))
		case strings.HasPrefix(name, "maps/sample/"):
			game["maps/"+strings.TrimPrefix(name, "maps/sample/")] = data
		case strings.HasPrefix(name, "modules/web/"), strings.HasPrefix(name, "modules/messages/"):
			game[strings.TrimPrefix(name, "modules/")] = data
		case strings.HasPrefix(name, "modules/"):
			game[name] = data
		}
	}
	return game
}

// rewriteGo edits every Go file, and sorts its imports again.
func (t tree) rewriteGo(edit *strings.Replacer) (err error) {
	for name, data := range t {
		if path.Ext(name) != ".go" {
			continue
		}
		if t[name], err = format.Source([]byte(edit.Replace(string(data)))); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
