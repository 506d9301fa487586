//go:build clients

package engine_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/internal/relay"
	"github.com/hotbay-engine/hotbay/internal/servertest"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// csharpBin is where .ci/dotnet builds what these tests run.
const csharpBin = "../sdk/csharp/.build/bin"

// The yard is so small that everyone in it sees the same entities.
const (
	csharpYard = `type octile
height 10
width 12
map
............
............
.....@......
.....@......
.....@......
.....@......
............
............
............
............
`
	csharpSettings = `
[realm]
name = "csharp"
[gateway]
min_build = 7
message_rate = 1000
message_burst = 2000
logins_per_minute = 1000
[[scene]]
name = "yard"
maps = ["yard.map"]
[[template]]
name = "battleground"
maps = [%q]
[[activity]]
name = "battleground"
attributes = ["level", "max_hp", "damage"]
[module.battleground.settings]
team_size = 1
seconds = 600
`
)

// The library is built twice: for Unity's .NET Standard, with its own cipher, and for .NET 8, with the platform's.
func TestCSharpClientPlaysOnARealServer(t *testing.T) {
	for _, framework := range []string{"netstandard2.1", "net8.0"} {
		t.Run(framework, func(t *testing.T) {
			t.Parallel()
			tb := csharpServer(t, fmt.Sprintf(csharpSettings, csharpMap(t, "battleground")),
				"../sdk/csharp/Tests/testdata/probe", "../modules/battleground", "../modules/rules", "../modules/combat", "../modules/inventory")
			program := t.TempDir()
			tb.ok(os.CopyFS(program, os.DirFS(filepath.Join(csharpBin, "Hotbay.Tests/release"))))
			library, err := os.ReadFile(filepath.Join(csharpBin, "Hotbay.Client", "release_"+framework, "Hotbay.Client.dll"))
			tb.ok(err)
			tb.ok(os.WriteFile(filepath.Join(program, "Hotbay.Client.dll"), library, 0o644))

			cmd := exec.CommandContext(t.Context(), "dotnet", filepath.Join(program, "Hotbay.Tests.dll"), "../docs/protocol.md", csharpRig(tb), os.Getenv("CSHARP_RUN"))
			cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
			tb.ok(cmd.Run())
		})
	}
}

func TestCSharpSamplePlaysTheFirstQuest(t *testing.T) {
	tb := csharpServer(t, fmt.Sprintf("[[scene]]\nname = \"town\"\nmaps = [%q]\n", csharpMap(t, "town")), "../modules/chat", "../modules/inventory", "../modules/quests")
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "dotnet", filepath.Join(csharpBin, "Hotbay.Sample/release/Hotbay.Sample.dll"), "Ada", tb.URL())
	cmd.Stdin = strings.NewReader("say hello\ndance\ngo rowan\ntalk rowan\naccept welcome\ngo mira\ntalk mira\ngo rowan\nhandin welcome\n")
	output, err := cmd.CombinedOutput()
	for _, want := range []string{"You are in town.", "[near] Ada: hello", "Try: look", "accept welcome:", "Accepted: ", "Done: ", "(Closed)"} {
		if err != nil || !strings.Contains(string(output), want) {
			t.Fatalf("the sample ended with %v, and should have printed %q:\n%s", err, want, output)
		}
	}
}

func csharpMap(t *testing.T, name string) string {
	path, err := filepath.Abs("../maps/sample/" + name + ".tmx")
	if err != nil {
		t.Fatal(err)
	}
	return filepath.ToSlash(path)
}

func csharpServer(t *testing.T, settings string, modules ...string) *table {
	tb := csharpGame(t, settings, modules...)
	tb.ok(tb.open())
	return tb
}

func csharpGame(t *testing.T, settings string, modules ...string) *table {
	if _, err := os.Stat(csharpBin); err != nil {
		t.Fatal("the C# client is not built; run .ci/dotnet")
	}
	tb := newTable(t, settings)
	tb.write("maps/yard.map", csharpYard)
	for _, source := range modules {
		name := filepath.Base(source)
		tb.addModule(source, name+".wasm")
		data := filepath.Join(source, "data")
		if _, err := os.Stat(data); err == nil {
			tb.ok(os.CopyFS(filepath.Join(tb.dir, "modules", name, "data"), os.DirFS(data)))
		}
	}
	return tb
}

// csharpSpares runs the hotbay program for the tests that end it or change its maps, and adds their routes to the rig.
func csharpSpares(t *testing.T, rig *http.ServeMux) {
	const settings = "[realm]\nmax_players = 2\n[[scene]]\nname = 'yard'\nmaps = ['yard.map']\n"
	program := servertest.Build(t, "..")
	spare := servertest.Serve(t, program, csharpGame(t, settings, "../sdk/csharp/Tests/testdata/probe").dir)
	walled := strings.Replace(csharpYard, "\n.", "\n@", 1)
	servertest.Offer(rig, spare, servertest.Bridge(t, program, ".."), "maps/yard.map", walled)
}

// csharpRig serves what Tests/Rig.cs asks for, and returns its URL.
func csharpRig(tb *table) string {
	beside, err := client.Dial(tb.Context(), client.Options{URL: tb.URL(), Login: protocol.LoginRequest{Guest: "gopher", Build: 7}})
	tb.ok(err)
	var reading sync.WaitGroup
	reading.Go(func() {
		for range beside.Events() { //nolint:revive // only its World is wanted
		}
	})
	tb.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		tb.ok(beside.Close(ctx))
		reading.Wait()
	})

	routes := http.NewServeMux()
	csharpSpares(tb.T, routes)
	var mu sync.Mutex
	var latest *relay.Relay
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		number := func(key string) float64 {
			n, _ := strconv.ParseFloat(r.FormValue(key), 64) // 0 if it is absent
			return n
		}
		switch r.URL.Path {
		case "/url":
			fmt.Fprint(w, tb.URL())
		case "/relay":
			loss, delay := number("loss"), time.Duration(number("delay"))*time.Millisecond
			next, err := relay.New(tb.KCPAddr(), relay.Faults{Drop: loss, Repeat: loss / 4, Reorder: loss / 4, Delay: delay, Seed: 9})
			if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			tb.Cleanup(next.Close)
			latest = next
			fmt.Fprint(w, next.Addr())
		case "/down", "/up":
			latest.SetDown(r.URL.Path == "/down")
		case "/ports":
			latest.ChangePorts()
		case "/dropped":
			fmt.Fprint(w, latest.Stats().Dropped)
		case "/world":
			for _, e := range beside.World().EntitiesAt(number("tick")) {
				fmt.Fprintln(w, csharpDescribe(e))
			}
		default:
			http.NotFound(w, r)
		}
	})
	rig := httptest.NewServer(routes)
	tb.Cleanup(rig.Close)
	return rig.URL
}

// csharpDescribe matches Describe in Tests/PlayTests.cs. It rounds at an odd fraction, which no sixteenth of a cell is near.
func csharpDescribe(e client.Entity) string {
	rounded := func(v float64) int { return int(math.Floor(v*100 + 0.4321)) }
	values := map[string]abi.Value{}
	maps.Copy(values, e.Attrs)
	for name, entries := range e.Maps {
		for key, v := range entries {
			values[name+"/"+key] = v
		}
	}
	var attributes []string
	for name, v := range values {
		value := v.Any()
		if v.Kind == abi.Bytes {
			value = base64.StdEncoding.EncodeToString([]byte(v.Data))
		}
		if e.Player == 0 || name == "echoes" {
			attributes = append(attributes, fmt.Sprintf("%s=%v", name, value))
		}
	}
	slices.Sort(attributes)
	return fmt.Sprintf("%d %d %d %s %s at %d %d facing %d %d speed %d mode %d %t %s", e.ID, e.Kind, e.Player, e.Name, e.Type, rounded(e.X), rounded(e.Y),
		rounded(math.Cos(e.Facing)), rounded(math.Sin(e.Facing)), rounded(e.Speed), e.Mode, e.Moving, strings.Join(attributes, " "))
}
