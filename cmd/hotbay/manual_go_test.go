package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
)

const ourModule = "github.com/hotbay-engine/hotbay/"

// goImports are the packages that a snippet may use without importing them.
var goImports = []string{
	"context", "errors", "fmt", "log", "math", "strconv", "testing", "time",
	ourModule + "sdk", ourModule + "sdk/typed", ourModule + "sdk/client", ourModule + "sdk/protocol",
	ourModule + "maps", ourModule + "maps/mesh", ourModule + "engine/enginetest",
}

// goGames holds the messages of each game that the manual draws on, with the free names that only its snippets use.
var goGames = [][2]string{
	{ourModule + "modules/messages", "var (gift *messages.Give; search *messages.AuctionSearch)"},
	{ourModule + "cmd/internal/scaffold/templates/empty/messages", ""},
	{ourModule + "cmd/internal/scaffold/templates/arena/messages",
		"var (dash *messages.Dash; launch *messages.Launch; rules *messages.Rules)"},
}

// goContext declares the names that snippets take for granted.
const goContext = `
var (
	m  *sdk.Module
	tx *sdk.Tx
	msg sdk.Message
	player, ogre, wolf, guard, cart sdk.Entity
	id, winner, leader, friend sdk.PlayerID
	ids []sdk.PlayerID
	price, today int64
	t *testing.T
	g *enginetest.Game
	ann, bob *enginetest.Player
	payOut func(*sdk.Tx, sdk.Timer) error
	hurt func(tx *sdk.Tx, by, target sdk.Entity, damage int32)
)
const deliverLetter, letterFailed = 5000, 5001
`

var goPositions = token.NewFileSet()

// goPackages reads the types of packages from what the compiler has written, with one build for all snippets.
var goPackages = sync.OnceValues(func() (types.Importer, error) {
	list := exec.Command("go", append([]string{"list", "-export", "-f", "{{.ImportPath}}\t{{.Export}}"}, goImports...)...)
	for _, game := range goGames {
		list.Args = append(list.Args, game[0])
	}
	list.Stderr = os.Stderr
	out, err := list.Output()
	files := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), "\t")
		files[path] = file
	}
	return importer.ForCompiler(goPositions, "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(files[path])
	}), err
})

// checkGo demands that declarations or statements have the right types with the messages of one of the games.
func checkGo(s snippet) error {
	packages, err := goPackages()
	if err != nil {
		return err
	}
	code := fmt.Sprintf("\n//line %s\n%s", s, s.text)
	if !strings.HasPrefix(s.text, "func ") && !strings.HasPrefix(s.text, "import ") {
		code = "func _() error {" + code + "\nreturn nil }"
	}
	var fewest []error
	for _, game := range goGames {
		head := fmt.Sprintf("package main\nimport (%q; \"%s\")\n", game[0], strings.Join(goImports, `"; "`))
		own := head
		if strings.HasPrefix(s.text, "import ") {
			own = "package main\nimport (\"context\"; \"fmt\")\n"
		}
		mistakes := typeErrors(packages, own+code, head+game[1]+goContext)
		if len(mistakes) == 0 {
			return nil
		}
		if fewest == nil || len(mistakes) < len(fewest) {
			fewest = mistakes
		}
	}
	return errors.Join(fewest...)
}

func typeErrors(packages types.Importer, sources ...string) (mistakes []error) {
	var files []*ast.File
	for _, source := range sources {
		file, err := parser.ParseFile(goPositions, "context.go", source, 0)
		if err != nil {
			return []error{err}
		}
		files = append(files, file)
	}
	config := types.Config{Importer: packages, Error: func(err error) {
		if !strings.Contains(err.Error(), "and not used") { // A snippet ends before it uses its results.
			mistakes = append(mistakes, err)
		}
	}}
	_, _ = config.Check("main", goPositions, files, nil) // Error has had each mistake.
	return mistakes
}
