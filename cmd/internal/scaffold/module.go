package scaffold

import (
	"bytes"
	"fmt"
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

// Module writes a module with a test into the game at or around dir. It returns
// the module's folder and the ID of the message that it answers.
func Module(dir, name string, process bool) (folder string, id int, err error) {
	if !moduleName.MatchString(name) {
		return "", 0, fmt.Errorf("%q cannot name a module; use up to 32 small letters, digits, - and _, beginning with a letter", name)
	} else if slices.Contains(reserved, name) {
		return "", 0, fmt.Errorf("%q is reserved; choose another name", name)
	}
	game, err := FindGame(dir)
	if err != nil {
		return "", 0, err
	}
	folder = filepath.Join(game, "modules", name)
	if _, err := os.Lstat(folder); err == nil {
		return "", 0, fmt.Errorf("%s exists already; choose another name", folder)
	}
	if id, err = unusedID(game); err != nil {
		return "", 0, err
	}
	files := tree{}
	for _, file := range []string{"main.go", "main_test.go"} {
		var text bytes.Buffer
		values := map[string]any{"Name": name, "Ask": id, "Answer": id + 1, "Process": process}
		if err := template.Must(template.ParseFS(common, "files/"+file+".tmpl")).Execute(&text, values); err != nil {
			return "", 0, err
		}
		files[file] = text.Bytes()
	}
	return folder, id, files.write(folder)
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

// unusedID begins the first block of free IDs that no module's code mentions.
func unusedID(game string) (int, error) {
	taken := map[int]bool{}
	scan := func(folder string, names []string) {
		for _, name := range names {
			code, _ := os.ReadFile(filepath.Join(folder, name))
			for _, number := range freeID.FindAll(code, -1) {
				id, _ := strconv.Atoi(string(number))
				taken[id/idStep] = true
			}
		}
	}
	sources, _ := fs.Glob(os.DirFS(game), "modules/*/*.go")
	scan(game, slices.DeleteFunc(sources, isTest))
	schema, _ := model.Find(filepath.Join(game, generate.Folder))
	scan(filepath.Join(game, generate.Folder), schema)
	for id := firstID; id < lastID; id += idStep {
		if !taken[id/idStep] {
			return id, nil
		}
	}
	return 0, fmt.Errorf("the IDs from %d to %d are all in use; copy a module's folder, and give it IDs of your own", firstID, lastID)
}
