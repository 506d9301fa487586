package scaffold

import (
	"bytes"
	"context"
	"fmt"
	"go/format"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"text/template"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate"
	"github.com/hotbay-engine/hotbay/cmd/internal/generate/model"
)

// The sample game leaves the IDs from firstID to lastID free. A new module takes idStep of them.
const (
	firstID = 5000
	lastID  = 5999
	idStep  = 10
)

var (
	moduleName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}$`)
	freeID     = regexp.MustCompile(`\b5\d\d\d\b`)
	// reserved holds the names that mean something else to Go or in a game.
	reserved = []string{"internal", "testdata", "vendor", "data"}
)

// A NewModule is what Module has written.
type NewModule struct {
	Dir string `json:"dir"`
	// ID is that of the message that it answers.
	ID int `json:"message"`
	// Schema is the file that describes its messages, and Request names the one that it answers.
	// Both are empty in a game without a schema.
	Schema  string `json:"schema,omitempty"`
	Request string `json:"request,omitempty"`
}

// Module writes a module with a test into the game at or around dir.
// If the game has a schema, the module's messages are added to that.
func Module(ctx context.Context, dir, name string, process bool) (NewModule, error) {
	if !moduleName.MatchString(name) {
		return NewModule{}, fmt.Errorf("%q cannot name a module; use up to 32 small letters, digits, - and _, beginning with a letter", name)
	} else if slices.Contains(reserved, name) {
		return NewModule{}, fmt.Errorf("%q is reserved; choose another name", name)
	}
	game, err := FindGame(dir)
	if err != nil {
		return NewModule{}, err
	}
	d := draft{Name: name, Process: process, game: game, folder: filepath.Join(game, "modules", name)}
	if _, err := os.Lstat(d.folder); err == nil {
		return NewModule{}, fmt.Errorf("%s exists already; choose another name", d.folder)
	}
	if generate.HasSchema(game) {
		return d.writeTyped(ctx)
	}
	if d.Ask, err = unusedID(game, &model.Schema{}); err != nil {
		return NewModule{}, err
	}
	return NewModule{Dir: d.folder, ID: d.Ask}, d.writeCode("raw")
}

// A draft holds what a module's templates are filled with.
type draft struct {
	Name    string
	Process bool
	Ask     int
	// Type starts the names of its types in the schema, and Import is the path of the generated package.
	Type, Import string

	game, folder string
}

// Answer is the ID of the message that answers.
func (d draft) Answer() int { return d.Ask + 1 }

func (d draft) fill(file string) ([]byte, error) {
	var text bytes.Buffer
	err := template.Must(template.ParseFS(common, "files/"+file+".tmpl")).Execute(&text, d)
	return text.Bytes(), err
}

func (d draft) writeCode(kind string) error {
	files := tree{}
	for _, file := range []string{"main.go", "main_test.go"} {
		code, err := d.fill(kind + "-" + file)
		if err != nil {
			return err
		}
		// The game's own path decides the order of the imports.
		if files[file], err = format.Source(code); err != nil {
			return err
		}
	}
	return files.write(d.folder)
}

// FindGame returns the folder of the game at or around dir.
func FindGame(dir string) (string, error) {
	if _, err := os.Stat(dir); err != nil {
		return "", err
	}
	for at := dir; ; at = filepath.Join(at, "..") {
		if _, err := os.Stat(filepath.Join(at, "hotbay.toml")); err == nil {
			return at, nil
		}
		if full, err := filepath.Abs(at); err != nil || full == filepath.Dir(full) {
			return "", fmt.Errorf("there is no hotbay.toml in %s or above it; go to a game's folder, or make one with `hotbay new`", dir)
		}
	}
}

// unusedID begins the first block of free IDs that neither the schema nor a module's code mentions.
func unusedID(game string, schema *model.Schema) (int, error) {
	taken := map[int]bool{}
	for _, m := range schema.WithID() {
		taken[int(m.ID)/idStep] = true
	}
	sources, _ := fs.Glob(os.DirFS(game), "modules/*/*.go")
	for _, name := range slices.DeleteFunc(sources, isTest) {
		code, _ := os.ReadFile(filepath.Join(game, name))
		for _, number := range freeID.FindAll(code, -1) {
			id, _ := strconv.Atoi(string(number))
			taken[id/idStep] = true
		}
	}
	for id := firstID; id < lastID; id += idStep {
		if !taken[id/idStep] {
			return id, nil
		}
	}
	return 0, fmt.Errorf("the IDs from %d to %d are all in use; copy a module's folder, and give it IDs of your own", firstID, lastID)
}
