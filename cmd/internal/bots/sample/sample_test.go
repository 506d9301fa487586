package sample

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/cmd/internal/bots"
	"github.com/hotbay-engine/hotbay/engine"
	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const root = "../../../.."

// Everyone runs, and one kill wins, so that the test is short.
const settings = `
[[scene]]
name = "town"
maps = ['%[1]s/town.tmx']
speed = 40
[[scene]]
name = "forest"
maps = ['%[1]s/forest.tmx']
speed = 40
[[template]]
name = "battleground"
maps = ['%[1]s/battleground.tmx']
speed = 40
[[activity]]
name = "battleground"
attributes = ["level", "max_hp", "damage"]
carry = ["bag[potion]"]
[module.battleground.settings]
team_size = 1
goal = 1
`

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func writeGame(t *testing.T) string {
	dir := t.TempDir()
	files := map[string][]byte{"hotbay.toml": fmt.Appendf(nil, settings, must(filepath.Abs(root+"/maps/sample"))(t))}
	for _, name := range []string{"battleground", "chat", "combat", "inventory", "monster", "rules", "shop", "spawns", "trade", "warps"} {
		source := filepath.Join(root, "modules", name)
		files["modules/"+name+".wasm"] = must(os.ReadFile(must(enginetest.Build(source, false))(t)))(t)
		for _, path := range must(filepath.Glob(filepath.Join(source, "data", "*")))(t) {
			files["modules/"+name+"/data/"+filepath.Base(path)] = must(os.ReadFile(path))(t)
		}
	}
	for path, content := range files {
		path = filepath.Join(dir, path)
		must(0, os.MkdirAll(filepath.Dir(path), 0o755))(t)
		must(0, os.WriteFile(path, content, 0o644))(t)
	}
	return dir
}

func TestBotsAwaitTheServerPlayAllOfTheGameAndGiveAPersonAMatch(t *testing.T) {
	dir := writeGame(t)
	ctx, stop := context.WithTimeout(t.Context(), 8*time.Minute)
	defer stop()

	// The first login finds a port that hangs up, and only then does the server start there.
	early := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	address := early.Addr().String()
	troupe, options := new(Troupe), client.Options{URL: "http://" + address, OwnEventsOnly: true}
	var report bots.Report
	ended := make(chan error, 1)
	go func() {
		var err error
		report, err = bots.Run(ctx, bots.Options{Client: options, Count: 18, Names: Names, Await: time.Hour, Behaviour: troupe.Behaviour})
		ended <- err
		stop()
	}()
	must(early.Accept())(t).Close()
	early.Close()
	o := engine.Options{HTTP: address, KCP: "127.0.0.1:0", Admin: "127.0.0.1:0", Guests: true, Log: t.Output()}
	if cache, err := os.UserCacheDir(); err == nil {
		o.Cache = filepath.Join(cache, "hotbay", "test")
	}
	server := must(engine.Start(ctx, dir, o))(t)
	defer server.Close(context.Background())

	until := func(what string, done func() bool) {
		t.Helper()
		for !done() {
			select {
			case <-ctx.Done():
				t.Fatalf("gave up waiting until %s: %+v, %v", what, troupe.Tally(), <-ended)
			case <-time.After(50 * time.Millisecond):
			}
		}
	}
	until("a bot waits for a match", func() bool { return troupe.challenger.Load() != nil })
	options.Login = protocol.LoginRequest{Guest: "ada"}
	ada := must(client.Dial(ctx, options))(t)
	must(client.Send(ada, &messages.BattleJoin{}))(t)
	until("a bot has beaten ada, who stands still", func() bool {
		for len(ada.Events()) > 0 {
			if over, is := client.As[messages.BattleOver](<-ada.Events()); is {
				if winner := over.GetScore().Winner; winner == over.Team || winner == "draw" {
					t.Errorf("ada is %s, and the winner is %s", over.Team, winner)
				}
				return true
			}
		}
		return false
	})
	must(0, ada.Close(ctx))(t)
	until("they have done everything, and another waits", func() bool {
		n := troupe.Tally()
		return min(n.Lines, n.Sales, n.Trades, n.Kills, n.Battles) > 0 && troupe.challenger.Load() != nil
	})
	stop()
	if err := <-ended; err != nil || report.Connected != 18 || report.Disconnects != 0 {
		t.Errorf("%+v, %v", report, err)
	}
}
