package engine_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

// format1 stands for the game state that realms have saved. Once it has been released it is never written again.
const format1 = "testdata/format1/realm.db"

var writeFormat1 = flag.Bool("write-format1", false, "write "+format1)

func format1Table(t *testing.T, setup string) *table {
	tb := newTable(t, "[[scene]]\nname = 'home'\n[[scene]]\nname = 'far'\nmaps = ['island.tmx']")
	tb.write("maps/island.tmx", enginetest.Map(enginetest.Field(9, 9)))
	tb.addModule("enginetest/testdata/a", "a.wasm")
	tb.write("modules/a/data/setup", "handle 300; listen; migrate 1 {player {add migrated 1}};"+setup)
	return tb
}

// obey has the probe module run a script, and returns what the client is told until that is saved.
func (tb *table) obey(c *client.Client, script string) (told []string) {
	tb.Helper()
	_, err := c.Send(300, []byte(script+"; say done"))
	for tb.ok(err); ; {
		e := tb.next(c, client.Message, client.Refused)
		if e.Kind == client.Refused {
			tb.Fatal(e.Reason)
		} else if string(e.Payload) == "done" {
			return told
		}
		told = append(told, string(e.Payload))
	}
}

func generateFormat1(t *testing.T) {
	tb := format1Table(t, "")
	tb.ok(tb.open())
	ann, bob := tb.join("ann", client.Options{}), tb.join("bob", client.Options{})
	tb.obey(ann, "teleport island 3.5 6.5")
	tb.obey(ann, "add gold -7; kinds; mapset bag sword 1; mapset bag 箭 20; put k/a 1; put k/b 2; savedtimer t 5000 {add rang 1}; scenetimer s 5000 {put k/c 3}")
	tb.ok(ann.Close(t.Context()))
	tb.obey(bob, fmt.Sprintf("post %d {add gifts 1}", ann.Player()))
	tb.ok(tb.Close(context.Background()))
	data, err := os.ReadFile(filepath.Join(tb.DataDir(), "realm.db"))
	tb.ok(err)
	tb.ok(os.MkdirAll(filepath.Dir(format1), 0o755))
	tb.ok(os.WriteFile(format1, data, 0o644))
	t.Skip("written; its timers are due in 5 seconds")
}

func TestGameStateOfFormat1StillLoads(t *testing.T) {
	if *writeFormat1 {
		generateFormat1(t)
	}
	tb := format1Table(t, "migrate 2 {player {add migrated 10}}")
	data, err := os.ReadFile(format1)
	tb.ok(err)
	tb.write("data/realm.db", string(data))
	tb.ok(tb.open())
	ann := tb.join("ann", client.Options{})
	got := tb.obey(ann, "where; get gold; values; entries bag; prefix k/ 9; get rang; get gifts; get migrated")
	want := []string{"island {3.5 6.5}", "-7", "1.5 é [0 1] true false", "sword=1 箭=20", "k/a=1 k/b=2 k/c=3", "1", "1", "10"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
