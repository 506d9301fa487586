//go:build postgres && unix

package drills

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/engine/internal/keyfile/keyfiletest"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	buy       = 5000
	fieldSide = 40
	// A wall covers the columns from wallFrom up to wallTo, but for the map's first two rows.
	wallFrom, wallTo = 12, 28
)

// stall gives the module's code under a version's label.
func (g *game) stall(version string) string {
	built, err := enginetest.Build("testdata/stall", false)
	g.ok(err)
	code, err := os.ReadFile(built)
	g.ok(err)
	return string(bytes.ReplaceAll(code, []byte("stall-1.0.0"), []byte("stall-"+version)))
}

// A bot walks about and buys five times a second. The server numbers its purchases, so a lost or a doubled one shows.
type bot struct {
	*client.Client
	bought atomic.Int64
	// told is the rest of the last answer, such as "1.0.0 sells for 5 in town".
	told atomic.Value
}

func (b *bot) play(g *game, random *rand.Rand, stop <-chan struct{}) {
	for beat := time.Tick(200 * time.Millisecond); ; {
		select {
		case <-stop:
			return
		case <-beat:
		}
		if random.IntN(10) == 0 {
			_, _ = b.Move(fieldSide*random.Float64(), fieldSide*random.Float64()) // a failure shows in the purchase
		}
		answer, err := b.Request(g.Context(), buy, nil)
		told, inOrder := strings.CutPrefix(string(answer.Payload), fmt.Sprint(b.bought.Add(1), " "))
		if err != nil || !inOrder {
			g.Errorf("purchase %d gives %q, %v", b.bought.Load(), answer.Payload, err)
			return
		}
		b.told.Store(told)
	}
}

func (b *bot) listen(g *game) {
	for e := range b.Events() {
		if e.Kind == client.Interrupted || e.Kind == client.Travelling || e.Kind == client.Closed && e.Code != protocol.CloseBye {
			g.Errorf("a bot is %s: %s", e.Kind, e.Reason)
		}
	}
}

// crowd has bots play, half of them over KCP, until the function that it returns is called.
func (g *game) crowd(size int) (bots []*bot, end func()) {
	var playing, listening sync.WaitGroup
	stop := make(chan struct{})
	for i := range size {
		b := &bot{Client: g.dial(client.Options{Login: protocol.LoginRequest{Guest: fmt.Sprint("bot", i)}, WebSocket: i%2 == 0})}
		listening.Go(func() { b.listen(g) })
		playing.Go(func() { b.play(g, rand.New(rand.NewPCG(uint64(i), 0)), stop) })
		bots = append(bots, b)
	}
	return bots, func() {
		close(stop)
		playing.Wait()
		for _, b := range bots {
			listening.Go(func() { _ = b.Close(g.Context()) })
		}
		listening.Wait()
	}
}

func (g *game) untilTold(bots []*bot, want string) {
	g.Helper()
	g.until("the bots are told "+want, func() bool {
		return !slices.ContainsFunc(bots, func(b *bot) bool { return b.told.Load() != want })
	})
}

// refuses saves a file with a mistake, which the status must name by its line, and then puts the file back.
func (g *game) refuses(file, good, bad string) {
	g.Helper()
	before, history := g.read(file), g.do("history")
	line := 1 + strings.Count(before[:strings.Index(before, good)], "\n")
	g.write(file, strings.Replace(before, good, bad, 1))
	var status struct{ Problems []string }
	hasProblems := func() bool {
		g.ok(json.Unmarshal([]byte(g.do("status", "--json")), &status))
		return len(status.Problems) > 0
	}
	g.until("the mistake is noticed", hasProblems)
	g.Log(status.Problems)
	if place := fmt.Sprintf(`%s:( line )?%d:`, filepath.Base(file), line); !regexp.MustCompile(place).MatchString(status.Problems[0]) {
		g.Errorf("%q does not name %s", status.Problems, place)
	}
	g.write(file, before)
	g.until("the problem is gone", func() bool { return !hasProblems() })
	if now := g.do("history"); now != history {
		g.Errorf("a mistake has changed the history to\n%s", now)
	}
}

func TestAPriceAWallASceneAndTheCertificateChangeUnder200Bots(t *testing.T) {
	g := newGame(t, "")
	g.tls = &tls.Config{RootCAs: x509.NewCertPool()}
	certificates := map[string][2]string{}
	for _, name := range []string{"first", "second"} {
		cert, key := keyfiletest.Certificate(t, name, time.Hour)
		certificates[name] = [2]string{cert, key}
		g.tls.RootCAs.AppendCertsFromPEM([]byte(cert))
	}
	certify := func(name string) {
		g.write("cert.pem", certificates[name][0])
		g.write("key.pem", certificates[name][1])
	}
	const settings = `[listen]
cert_file = "cert.pem"
key_file = "key.pem"
[module.stall.settings]
price = 5
[[scene]]
name = "town"
maps = ["field.tmx"]
`
	drawn := func(rows string) string { return strings.ReplaceAll(enginetest.Map(rows), "><", ">\n<") }
	wallRow := strings.Repeat(".", wallFrom) + strings.Repeat("#", wallTo-wallFrom) + strings.Repeat(".", fieldSide-wallTo) + "\n"
	field, walled := drawn(enginetest.Field(fieldSide, fieldSide)), drawn(enginetest.Field(fieldSide, 2)+strings.Repeat(wallRow, fieldSide-2))
	certify("first")
	g.write("hotbay.toml", settings)
	g.write("maps/field.tmx", field)
	g.write("modules/stall.wasm", g.stall("1.0.0"))
	g.start()
	bots, end := g.crowd(200)
	defer end()
	const usual = "1.0.0 sells for 5 in town"
	g.untilTold(bots, usual)

	g.write("hotbay.toml", strings.Replace(settings, "price = 5", "price = 7", 1))
	g.untilTold(bots, "1.0.0 sells for 7 in town")
	g.write("hotbay.toml", settings)
	g.untilTold(bots, usual)
	g.refuses("hotbay.toml", "price = 5", `price = "five"`)
	g.refuses("hotbay.toml", "price = 5", "price = 5,50")

	inWall := func() bool {
		return slices.ContainsFunc(bots, func(b *bot) bool {
			x, y := b.World().Position()
			return x > wallFrom+1 && x < wallTo-1 && y > 3
		})
	}
	g.until("a bot stands where the wall will", inWall)
	g.write("maps/field.tmx", walled)
	g.until("no bot stands in the wall", func() bool { return !inWall() })
	g.do("rollback", "map:field")
	g.until("a bot walks where the wall was", inWall)
	g.refuses("maps/field.tmx", `<data encoding="csv">`, `<data encoding=csv>`)
	g.write("maps/field.tmx", field)

	g.write("hotbay.toml", settings+"[[scene]]\nname = 'desert'\nmaps = ['field.tmx']\n")
	g.untilSays("desert", "scene", "list")
	for i := range 20 {
		g.do("player", "move", fmt.Sprint("bot", i), "desert")
	}
	g.untilTold(bots[:20], "1.0.0 sells for 5 in desert")
	g.refuses("hotbay.toml", "maps = ['field.tmx']", "maps = ['dunes.tmx']")
	g.write("hotbay.toml", settings)
	g.untilTold(bots, usual)

	shown := func() string {
		conn, err := tls.Dial("tcp", strings.TrimPrefix(g.url, "https://"), g.tls)
		g.ok(err)
		defer conn.Close()
		return conn.ConnectionState().PeerCertificates[0].Subject.CommonName
	}
	for _, name := range []string{"second", "first"} {
		certify(name)
		g.until("the certificate is the "+name, func() bool { return shown() == name })
	}
	g.refuses("cert.pem", "-----\nM", "-----\n!")
	if shown() != "first" {
		t.Error("a damaged certificate has replaced the good one")
	}

	var purchases int64
	for _, b := range bots {
		sofar := b.bought.Load()
		g.until("every bot plays on", func() bool { return b.bought.Load() > sofar })
		purchases += sofar
	}
	t.Logf("%d purchases were answered in order", purchases)
}

func TestAFaultyCanaryIsRolledBackAndAGoodOnePromotedAcrossRestarts(t *testing.T) {
	onBothBackEnds(t, func(g *game) {
		g.configure("[module.stall.settings]\nprice = 5\n[[scene]]\nname = 'town'\n[[scene]]\nname = 'lab'\n")
		g.write("modules/stall.wasm", g.stall("1.0.0"))
		g.write("bad.wasm", g.stall("1.0.6"))
		g.write("good.wasm", g.stall("1.1.0"))
		var ann, bob *client.Client
		restart := func() {
			g.kill()
			g.start()
			ann, bob = g.logIn(protocol.LoginRequest{Guest: "Ann"}), g.logIn(protocol.LoginRequest{Guest: "Bob"})
		}
		bought := map[uint64]int{}
		// buys checks which version sells to a player, where "" stands for a fault.
		buys := func(c *client.Client, version, scene string) {
			g.Helper()
			answer, err := c.Request(g.Context(), buy, nil)
			if version == "" && err != nil {
				return
			}
			bought[c.Player()]++
			if want := fmt.Sprint(bought[c.Player()], " ", version, " sells for 5 in ", scene); string(answer.Payload) != want {
				g.Fatalf("got %q and %v, want %q", answer.Payload, err, want)
			}
		}
		sell := func(inTown, inLab string) {
			g.Helper()
			buys(ann, inTown, "town")
			buys(bob, inLab, "lab")
		}
		compared := func(wantFaults int) {
			g.Helper()
			var list []struct{ Old, Canary struct{ Calls, Faults int } }
			g.ok(json.Unmarshal([]byte(g.do("module", "canaries", "--json")), &list))
			if len(list) != 1 || list[0].Old.Calls == 0 || list[0].Old.Faults != 0 || list[0].Canary.Calls == 0 || list[0].Canary.Faults != wantFaults {
				g.Fatalf("the comparison is %+v, and the canary has had %d faults", list, wantFaults)
			}
		}
		restart()
		g.do("player", "move", "Bob", "lab")
		g.untilSays("lab", "player", "show", "Bob")

		g.do("module", "load", "bad.wasm", "--canary", "lab")
		sell("1.0.0", "")
		sell("1.0.0", "")
		compared(2)
		g.Log(g.do("module", "canaries"))
		restart()
		sell("1.0.0", "")
		compared(1)
		g.do("module", "rollback", "stall")
		sell("1.0.0", "1.0.0")
		restart()
		sell("1.0.0", "1.0.0")

		g.do("module", "load", "good.wasm", "--canary", "lab")
		sell("1.0.0", "1.1.0")
		restart()
		sell("1.0.0", "1.1.0")
		compared(0)
		g.do("module", "promote", "stall")
		sell("1.1.0", "1.1.0")
		restart()
		sell("1.1.0", "1.1.0")
	})
}
