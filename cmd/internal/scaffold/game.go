// Package scaffold writes a new game, and a new module in a game.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	hotbayPath = "github.com/hotbay-engine/hotbay"
	// gamePath is a new game's Go module path. Nothing imports a game, so it need not be unique.
	gamePath = "game"
	// vendored is where a game holds Hotbay's source.
	vendored = ".hotbay"
)

// common holds what every game gets, and the text of a new module.
//
//go:embed files
var common embed.FS

// A tree holds files' contents by their paths, with slashes.
type tree map[string][]byte

// Game writes one of the Templates into dir, which must be new or empty, with Hotbay's source.
func Game(dir, template string, source fs.FS) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; name a new or empty folder", err)
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != ".git" }) {
		return fmt.Errorf("%s is not empty; name a new or empty folder", dir)
	}
	files, err := gameFiles(template, source)
	if err != nil {
		return err
	}
	return files.write(dir)
}

// UpdateSDK replaces Hotbay's source in the game at or around dir, and returns the folder that holds it.
func UpdateSDK(dir string, source fs.FS) (string, error) {
	game, err := FindGame(dir)
	if err != nil {
		return "", err
	}
	if mod, _ := os.ReadFile(filepath.Join(game, "go.mod")); !strings.Contains(string(mod), "./"+vendored) {
		return "", fmt.Errorf("%s has no go.mod that takes Hotbay from %s, as `hotbay new` writes one; update Hotbay as any other Go module", game, vendored)
	}
	files, err := gameFiles(Sample, source)
	if err != nil {
		return "", err
	}
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return !strings.HasPrefix(name, vendored+"/") })
	stage, err := os.MkdirTemp(game, ".update-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(stage)
	if err := files.write(stage); err != nil {
		return "", err
	}
	folder := filepath.Join(game, vendored)
	if err := os.Rename(folder, filepath.Join(stage, "old")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return folder, os.Rename(filepath.Join(stage, vendored), folder)
}

func read(files fs.FS) (tree, error) {
	all := tree{}
	return all, fs.WalkDir(files, ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			all[name], err = fs.ReadFile(files, name)
		}
		return err
	})
}

func gameFiles(template string, source fs.FS) (tree, error) {
	all, err := read(source)
	if err != nil {
		return nil, fmt.Errorf("reading the source that this program carries: %w", err)
	}
	own, err := templateFiles(template, all)
	if err != nil {
		return nil, err
	}
	game := tree{"go.mod": goMod(all["go.mod"]), "go.sum": all["go.sum"]}
	game["README.md"], _ = common.ReadFile("files/README.md")
	game[".gitignore"], _ = common.ReadFile("files/gitignore")
	game["tsconfig.json"], _ = common.ReadFile("files/tsconfig.json.tmpl")
	maps.Copy(game, own)
	_, hasGodot := own["godot/project.godot"]
	if hasGodot {
		game["godot/.gitignore"] = []byte("/.godot/\n")
	}
	for name, data := range all {
		inAddon := strings.HasPrefix(name, "sdk/godot/addons/")
		if inAddon || strings.HasPrefix(name, "sdk/ts/src/") {
			game[vendored+"/"+name] = data
		}
		if inAddon && hasGodot {
			game[strings.TrimPrefix(name, "sdk/")] = data
		}
	}
	for _, name := range append(library(all), "go.mod", "go.sum", "LICENSE") {
		game[vendored+"/"+name] = all[name]
	}
	return game, nil
}

// library lists the files of the packages that a game may import, and of all that those import.
func library(all tree) (files []string) {
	packages := map[string][]string{}
	for name := range all {
		if path.Ext(name) == ".go" && !isTest(name) {
			packages[path.Dir(name)] = append(packages[path.Dir(name)], name)
		}
	}
	var add func(dir string)
	add = func(dir string) {
		names := packages[dir]
		delete(packages, dir)
		files = append(files, names...)
		for _, name := range names {
			// A file that does not parse is still written, for the compiler to explain.
			file, _ := parser.ParseFile(token.NewFileSet(), name, all[name], parser.ImportsOnly)
			for _, spec := range file.Imports {
				if dir, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), hotbayPath+"/"); ours {
					add(dir)
				}
			}
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(packages)) {
		if dir == "maps" || dir == "plugins" || dir == "engine/enginetest" || strings.HasPrefix(dir+"/", "sdk/") {
			add(dir)
		}
	}
	return files
}

var (
	goVersion   = regexp.MustCompile(`(?m)^go \S+`)
	requirement = regexp.MustCompile(`(?m)^(?:require |\t)(\S+ v\S+)(?: // indirect)?\r?$`)
)

// goMod repeats Hotbay's requirements. With all of them listed, Go never loads the
// module graph, and so downloads only what a build really imports.
func goMod(hotbay []byte) []byte {
	mod := fmt.Appendf(nil, "module %s\n\n%s\n\nrequire %s v0.0.0\n\nreplace %[3]s => ./%s\n\nrequire (\n", gamePath, goVersion.Find(hotbay), hotbayPath, vendored)
	var lines []string
	for _, match := range requirement.FindAllSubmatch(hotbay, -1) {
		lines = append(lines, fmt.Sprintf("\t%s // indirect\n", match[1]))
	}
	slices.Sort(lines)
	return append(mod, strings.Join(lines, "")+")\n"...)
}

// write puts the files into dir, which holds none of their top-level names. If it fails, it takes them out again.
func (t tree) write(dir string) (err error) {
	_, absent := os.Stat(dir)
	for _, name := range slices.Sorted(maps.Keys(t)) {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if err = os.MkdirAll(filepath.Dir(file), 0o755); err == nil {
			err = os.WriteFile(file, t[name], 0o644)
		}
		if err != nil {
			break
		}
	}
	if err == nil {
		return nil
	}
	for name := range t {
		top, _, _ := strings.Cut(name, "/")
		_ = os.RemoveAll(filepath.Join(dir, top))
	}
	if errors.Is(absent, fs.ErrNotExist) {
		_ = os.Remove(dir)
	}
	return err
}

func isTest(name string) bool { return strings.HasSuffix(name, "_test.go") }
