package scaffold

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"text/template"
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
	game, err := findGame(dir)
	if err != nil {
		return "", 0, err
	}
	folder = filepath.Join(game, "modules", name)
	if _, err := os.Lstat(folder); err == nil {
		return "", 0, fmt.Errorf("%s exists already; choose another name", folder)
	}
	if id, err = unusedID(filepath.Dir(folder)); err != nil {
		return "", 0, err
	}
	files := tree{}
	for _, file := range []string{"main.go", "main_test.go"} {
		var text bytes.Buffer
		values := map[string]any{"Name": name, "Ask": id, "Answer": id + 1, "Process": process}
		if err := template.Must(template.ParseFS(templates, "templates/"+file+".tmpl")).Execute(&text, values); err != nil {
			return "", 0, err
		}
		files[file] = text.Bytes()
	}
	return folder, id, files.write(folder)
}

func findGame(dir string) (string, error) {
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
func unusedID(modules string) (int, error) {
	taken := map[int]bool{}
	sources, _ := os.ReadDir(modules)
	for _, source := range sources {
		files, _ := os.ReadDir(filepath.Join(modules, source.Name()))
		for _, file := range files {
			if filepath.Ext(file.Name()) != ".go" || isTest(file.Name()) {
				continue
			}
			code, _ := os.ReadFile(filepath.Join(modules, source.Name(), file.Name()))
			for _, number := range freeID.FindAll(code, -1) {
				id, _ := strconv.Atoi(string(number))
				taken[id/idStep] = true
			}
		}
	}
	for id := firstID; id < lastID; id += idStep {
		if !taken[id/idStep] {
			return id, nil
		}
	}
	return 0, fmt.Errorf("the IDs from %d to %d are all in use; copy a module's folder, and give it IDs of your own", firstID, lastID)
}
