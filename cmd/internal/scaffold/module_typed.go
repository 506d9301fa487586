package scaffold

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate"
	"github.com/hotbay-engine/hotbay/cmd/internal/generate/model"
)

// typeSuffixes end the names of the types in typed.proto.tmpl.
var typeSuffixes = []string{"Request", "Response", "Player"}

var modulePath = regexp.MustCompile(`(?m)^\s*module\s+"?([^"\s]+)`)

// writeTyped adds a file to the schema, generates its code, and writes a module that uses it.
func (d draft) writeTyped(ctx context.Context) (made NewModule, err error) {
	root := filepath.Join(d.game, generate.Folder)
	schema, err := model.Load(ctx, root)
	if err != nil {
		return made, fmt.Errorf("%w:\n%w", generate.ErrSchema, err)
	}
	if d.Ask, err = unusedID(d.game, schema); err != nil {
		return made, err
	}
	if d.Import, err = importPath(root); err != nil {
		return made, err
	}
	stem := d.Name
	for n := 2; isTaken(root, stem, schema); n++ {
		stem = fmt.Sprint(d.Name, n)
	}
	d.Type = model.Pascal(stem)
	text, err := d.fill("typed.proto")
	if err != nil {
		return made, err
	}
	file := filepath.Join(root, stem+".proto")
	if err = os.WriteFile(file, text, 0o644); err == nil {
		_, err = generate.Game(ctx, d.game)
	}
	if err == nil {
		err = d.writeCode("typed")
	}
	if err != nil {
		_ = os.Remove(file)
		return made, err
	}
	return NewModule{Dir: d.folder, ID: d.Ask, Schema: file, Request: d.Type + "Request"}, nil
}

// isTaken reports whether the game, or Hotbay itself, has that file or a type that would be in it.
func isTaken(root, stem string, schema *model.Schema) bool {
	if _, err := os.Lstat(filepath.Join(root, stem+".proto")); err == nil || stem == "hotbay" {
		return true
	}
	return slices.ContainsFunc(schema.Types(), func(n *model.Named) bool {
		suffix, found := strings.CutPrefix(n.Name, model.Pascal(stem))
		return found && slices.Contains(typeSuffixes, suffix)
	})
}

// importPath is the path by which Go imports the package in dir.
func importPath(dir string) (string, error) {
	at, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for below := ""; ; at = filepath.Dir(at) {
		mod, _ := os.ReadFile(filepath.Join(at, "go.mod"))
		if match := modulePath.FindSubmatch(mod); match != nil {
			return path.Join(string(match[1]), below), nil
		} else if at == filepath.Dir(at) {
			return "", fmt.Errorf("there is no go.mod above %s; run `go mod init` in the game's folder", dir)
		}
		below = path.Join(filepath.Base(at), below)
	}
}
