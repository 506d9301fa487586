//go:build postgres && unix

package drills

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// released is the commit of Hotbay 1.0.
const released = "c3de939"

func TestTheReleasesBackupGoesToPostgreSQLAndBackWithEveryRowTheSame(t *testing.T) {
	t.Parallel()
	old, checkout := newGame(t, ""), t.TempDir()
	_, err := run(root, "bash", "-c", `set -o pipefail; git archive "$1" | tar -x -C "$2"`, "-", released, checkout)
	old.ok(err)
	old.program, err = build(checkout, "hotbay-released")
	old.ok(err)
	old.useSample("directory", "inventory", "mail")
	old.do("build")
	old.start()
	ann := protocol.LoginRequest{Name: "Ånn", Password: "correct horse", Register: true}
	id := old.logIn(ann).Player()
	ann.Register = false
	old.logIn(protocol.LoginRequest{Guest: "Bob"})
	old.do("player", "set", "Ånn", "gold", "500")
	old.do("message", "send", "1400", `{"to": "Bob", "text": "hello"}`, "--as", "Ånn")
	old.untilSays("hello", "player", "show", "Bob")
	old.do("player", "ban", "Bob", "--reason", "spam")
	old.do("player", "kick", "Ånn")
	old.kill()
	file := filepath.Join(t.TempDir(), "released.zip")
	old.do("backup", "-o", file)
	want := storetest.Dump(t, old.data(), "")

	// Each realm is compared before a server has run on it, since a start migrates it.
	move := func(storeURL string) *game {
		g := newGame(t, storeURL)
		g.configure(sampleScenes)
		g.do("restore", file, ".")
		if got := storetest.Dump(t, g.data(), storeURL); !slices.Equal(got, want) {
			t.Fatalf("the rows are\n%.300q\nand were\n%.300q", got, want)
		}
		t.Logf("%d rows are the same", len(want))
		file = filepath.Join(t.TempDir(), "moved.zip")
		g.do("backup", "-o", file)
		g.ok(os.CopyFS(filepath.Join(g.dir, "modules"), os.DirFS(filepath.Join(old.dir, "modules"))))
		g.start()
		if g.logIn(ann).Player() != id || !strings.Contains(g.do("player", "show", "Bob"), "hello") || !strings.Contains(g.do("player", "bans"), "spam") {
			t.Error("a player, a letter or a ban is lost")
		}
		if history := g.do("module", "history", "mail"); strings.Count(history, "\n") != 2 {
			t.Errorf("the record of modules is lost, or has changed:\n%s", history)
		}
		g.kill()
		return g
	}
	onPostgres := move(storetest.Options(t).URL)
	move("")

	// The same for what this release has made of it, with the modules in the database.
	want, file = storetest.Dump(t, "", onPostgres.storeURL), filepath.Join(t.TempDir(), "migrated.zip")
	onPostgres.do("backup", "-o", file)
	move("")
	move(storetest.Options(t).URL)
}

func TestAScheduledBackupOfARunningServerRestores(t *testing.T) {
	onBothBackEnds(t, func(g *game) {
		ann := protocol.LoginRequest{Guest: "Ann"}
		g.configure(sampleScenes)
		g.start()
		id := g.logIn(ann).Player()
		g.kill()
		g.configure("[backup]\nfolder = 'backups'\n" + sampleScenes)
		g.start()
		var files []string
		g.until("a backup is written", func() bool {
			files, _ = filepath.Glob(filepath.Join(g.dir, "backups", "realm-1-*.zip")) // the pattern is good
			return len(files) > 0
		})
		g.do("account", "delete", "Ann", "--yes")
		g.kill()
		g.do("restore", files[0], ".", "--force")
		g.start()
		if g.logIn(ann).Player() != id {
			g.Error("the player has not come back")
		}
	})
}
