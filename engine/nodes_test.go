//go:build postgres

package engine_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/hotbay-engine/hotbay/engine"
	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/engine/internal/cluster"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A flock is one realm on several nodes. Its scene home belongs on node a, and far on node b.
type flock struct {
	*testing.T
	settings, database string
	nats               *server.Server
}

const flockGame = `
[nodes]
balance = false
lease_ms = 20000
[[scene]]
name = "home"
maps = ["field.tmx"]
node = "a"
[[scene]]
name = "far"
maps = ["island.tmx"]
node = "b"
[[template]]
name = "cave"
maps = ["cave.tmx"]
`

func newFlock(t *testing.T) (f *flock, a, b *table) {
	f = &flock{T: t, database: storetest.Options(t).URL}
	var err error
	if f.nats, err = server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true}); err != nil {
		t.Fatal(err)
	}
	f.nats.Start()
	if t.Cleanup(f.nats.Shutdown); !f.nats.ReadyForConnections(duelPatience) {
		t.Fatal("NATS does not start")
	}
	f.settings = fmt.Sprintf("[store]\nurl = %q\n[nats]\nurl = %q\n%s", f.database, f.nats.ClientURL(), flockGame)
	a, b = f.node("a"), f.node("b")
	a.awaitNodes("a: home; b: far")
	b.awaitNodes("a: home; b: far")
	return f, a, b
}

func (f *flock) folder() *table {
	tb := newTable(f.T, f.settings)
	for _, name := range []string{"field", "island", "cave"} {
		tb.write("maps/"+name+".tmx", enginetest.Map(enginetest.Field(9, 9)))
	}
	tb.addModule("enginetest/testdata/a", "a.wasm")
	tb.write("modules/a/data/setup", "handle 300; listen; onconnect")
	return tb
}

func (tb *table) openNode(name string) (err error) {
	const anyPort = "127.0.0.1:0"
	o := engine.Options{KCP: anyPort, HTTP: anyPort, Admin: anyPort, Guests: true, Log: tb.Output(), Node: name}
	if cache, err := os.UserCacheDir(); err == nil {
		o.Cache = filepath.Join(cache, "hotbay", "test")
	}
	if tb.Server, err = engine.Start(tb.Context(), tb.dir, o); err == nil {
		tb.Cleanup(func() {
			if err := tb.Close(context.Background()); !errors.Is(err, engine.ErrExpelled) {
				tb.ok(err)
			}
		})
	}
	return err
}

func (f *flock) node(name string) *table {
	f.Helper()
	tb := f.folder()
	tb.ok(tb.openNode(name))
	return tb
}

// expel ends a node as the others do with one that has died.
func (f *flock) expel(tb *table, name string) {
	db, err := store.OpenPostgres(f.Context(), f.database, false)
	tb.ok(err)
	defer db.Close()
	tb.ok(db.Script(fmt.Sprintf(`BEGIN; UPDATE realm SET given = reserved; DELETE FROM nodes WHERE name = '%s';
DELETE FROM holders WHERE node NOT IN (SELECT id FROM nodes); COMMIT`, name)))
	<-tb.Lost()
	stopped, stop := context.WithCancel(f.Context())
	stop()
	_ = tb.Close(stopped) // it can save nothing
}

// awaitNodes waits until the permanent scenes are as "a: home; b: far" says.
func (tb *table) awaitNodes(want string) {
	tb.Helper()
	for end := time.Now().Add(duelPatience); ; time.Sleep(10 * time.Millisecond) {
		var nodes []struct {
			Name, State string
			Scenes      []string
		}
		tb.ok(json.Unmarshal([]byte(tb.admin(http.MethodGet, "/api/nodes")), &nodes))
		var lines []string
		for _, n := range nodes {
			if n.State == "down" {
				continue
			}
			lines = append(lines, n.Name+": "+strings.Join(slices.DeleteFunc(n.Scenes, func(s string) bool { return strings.Contains(s, "#") }), " "))
		}
		if got := strings.Join(lines, "; "); got == want {
			return
		} else if time.Now().After(end) {
			tb.Fatalf("the nodes are %q, want %q", got, want)
		}
	}
}

// says runs a script, and checks the last thing that it tells.
func (tb *table) says(c *client.Client, script, want string) {
	tb.Helper()
	if told := tb.obey(c, script); len(told) == 0 || told[len(told)-1] != want {
		tb.Fatalf("%s: told %q, want %q", script, told, want)
	}
}

func (tb *table) hears(c *client.Client, want string) {
	tb.Helper()
	for string(tb.next(c, client.Message).Payload) != want {
	}
}

// count sends so many numbered messages, with whatever between gives, and checks that each is answered once and in order.
func (tb *table) count(c *client.Client, n int, between func(i int) string) {
	tb.Helper()
	for i := range n {
		_, err := c.Send(300, fmt.Appendf(nil, "add n 1; get n; %s", between(i)))
		tb.ok(err)
		time.Sleep(25 * time.Millisecond) // within the session's rate
	}
	for i := 1; i <= n; {
		e := tb.next(c, client.Message, client.Refused, client.Travelling)
		switch said := string(e.Payload); {
		case said == fmt.Sprint(i):
			i++
		case !strings.HasPrefix(said, "enter ") && !strings.HasPrefix(said, "leave "):
			tb.Fatalf("in place of answer %d came %+v %s", i, e, said)
		}
	}
}

func TestNodesLoseNoMessageOfAPlayerWhoKeepsCrossingThem(t *testing.T) {
	for _, bus := range []string{"up", "down"} {
		t.Run("the bus is "+bus, func(t *testing.T) {
			f, _, b := newFlock(t)
			if bus == "down" {
				f.nats.Shutdown()
			}
			ann := b.join("ann", client.Options{WebSocket: bus == "down"})
			b.says(ann, "say hi", "hi")
			b.count(ann, 40, func(i int) string {
				return [...]string{"teleport island 1 1", "", "", "teleport field 1 1", "", ""}[i%6]
			})
			if status := b.admin(http.MethodGet, "/api/status"); strings.Contains(status, "NATS cannot") != (bus == "down") {
				t.Errorf("the status is %s", status)
			}
		})
	}
}

func TestNodesPassOnPostsNoticesAndRequests(t *testing.T) {
	_, a, b := newFlock(t)
	ann, bob := a.join("ann", client.Options{}), a.join("bob", client.Options{})
	a.obey(bob, "teleport island 1 1")
	a.says(bob, "where", "island {1.0625 1.0625}")
	a.obey(ann, fmt.Sprintf("post %d {add gifts 1; say thanks}; toplayer %[1]d psst; torealm all; postscene far {put k/a 1}", bob.Player()))
	for heard := map[string]bool{}; !heard["thanks"] || !heard["psst"] || !heard["all"]; {
		heard[string(a.next(bob, client.Message).Payload)] = true
	}
	a.says(bob, "get gifts", "1")
	a.says(bob, "prefix k/ 9", "k/a=1")

	again := b.join("ann", client.Options{})
	if e := a.next(ann, client.Closed); !strings.Contains(e.Reason, "logged in again") {
		t.Errorf("her first session ended with %+v", e)
	}
	b.says(again, "say hi", "hi")
}

func TestNodesOpenOneInstanceForAKey(t *testing.T) {
	_, a, _ := newFlock(t)
	ann, bob := a.join("ann", client.Options{}), a.join("bob", client.Options{})
	a.obey(bob, "teleport island 1 1")
	a.says(bob, "say there", "there")
	for _, c := range []*client.Client{ann, bob} {
		_, err := c.Send(300, []byte("instance ours"))
		a.ok(err)
	}
	var entered []string
	for _, c := range []*client.Client{ann, bob} {
		said := ""
		for !strings.HasPrefix(said, "enter cave") {
			said = string(a.next(c, client.Message).Payload)
		}
		entered = append(entered, strings.Fields(said)[1])
	}
	if entered[0] != entered[1] {
		t.Errorf("they are in %q", entered)
	}
}

func TestNodesDrainWithTheirPlayersNPCsTimersAndInstances(t *testing.T) {
	f, a, b := newFlock(t)
	ann, bob := a.join("ann", client.Options{}), a.join("bob", client.Options{})
	a.obey(bob, "instance his")
	for !strings.HasPrefix(string(a.next(bob, client.Message).Payload), "enter cave") {
	}
	a.obey(bob, "put k/loot 7")
	a.obey(ann, "spawn wolf 3 3; timer t 3000 {say rang}")
	done := make(chan struct{})
	go func() {
		defer close(done)
		b.admin(http.MethodPost, "/api/nodes/a/drain")
		a.ok(a.Close(context.Background()))
	}()
	a.count(bob, 60, func(int) string { return "" })
	<-done
	b.awaitNodes("b: far home")
	a.hears(ann, "rang")
	a.says(ann, "circle 3 3 2", "[wolf]")

	c := f.node("c")
	b.ok(b.Close(context.Background()))
	c.awaitNodes("c: far home")
	c.says(bob, "prefix k/ 9; params", "his")
	c.says(bob, "prefix k/ 9", "k/loot=7")
	c.says(ann, "circle 3 3 2", "[wolf]")
}

func TestNodesMoveAPinnedSceneOnlyWhileItsOwnNodeTakesNone(t *testing.T) {
	f, a, _ := newFlock(t)
	a.answers(http.StatusConflict, "", http.MethodPost, "/api/scenes/far/move", `{"node": "a"}`)
	a.admin(http.MethodPost, "/api/nodes/b/drain")
	c := f.node("c")
	c.answers(http.StatusOK, "", http.MethodPost, "/api/scenes/far/move", `{"node": "c"}`)
	c.awaitNodes("a: home; b: ; c: far")
}

func TestNodesNameATickRateThatAnotherNodesSceneCannotTakeOn(t *testing.T) {
	f, a, _ := newFlock(t)
	next := f.folder()
	next.write("hotbay.toml", strings.Replace(f.settings, `node = "b"`, "node = 'b'\ntick_rate = 7", 1))
	design, _, err := engine.PackDesign(next.dir, "")
	a.ok(err)
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	a.ok(errors.Join(form.WriteField("design", string(design)), form.Close()))
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, a.AdminURL()+"/api/deploy?dry_run=true", &body)
	a.ok(err)
	request.Header = http.Header{"Authorization": {"Bearer " + a.AdminToken()}, "Content-Type": {form.FormDataContentType()}}
	response, err := http.DefaultClient.Do(request)
	a.ok(err)
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); !strings.Contains(string(answer), `"needs_restart":["scene.far.tick_rate"]`) {
		t.Errorf("the answer is %s", answer)
	}
}

func TestNodesGiveAMovedSceneItsNewTickRate(t *testing.T) {
	f, a, b := newFlock(t)
	ann := a.join("ann", client.Options{})
	a.obey(ann, "spawn wolf 3 3")
	a.write("hotbay.toml", strings.Replace(f.settings, `node = "a"`, "node = 'a'\ntick_rate = 50", 1))
	a.ReadModules(t.Context())
	if status := b.admin(http.MethodGet, "/api/status"); !strings.Contains(status, "scene.home.tick_rate") {
		t.Errorf("before the restart, the status is %s", status)
	}
	a.ok(a.Close(context.Background()))
	b.says(ann, "circle 3 3 2", "[wolf]")
	b.eventually("50", func() string { return fmt.Sprint(ann.World().Place().TickRate) })
	if status := b.admin(http.MethodGet, "/api/status"); strings.Contains(status, "tick_rate") {
		t.Errorf("after it, the status is %s", status)
	}
}

func TestNodesEndTheRequestsOfLostInstancesOnceAndOfNoOthers(t *testing.T) {
	f, a, b := newFlock(t)
	f.node("c")
	b.write("modules/a/data/setup", "handle 300; listen; onconnect; onreply {put k/ends 1}")
	b.write("modules/b/data/setup", "service")
	b.write("modules/b.plugin", string(b.built("b", true)))
	b.ReadModules(t.Context())
	var players []*client.Client
	for _, node := range []string{"b", "a"} {
		c := b.join("on"+node, client.Options{})
		b.obey(c, "instance "+node)
		said := ""
		for !strings.HasPrefix(said, "enter cave") {
			said = string(b.next(c, client.Message).Payload)
		}
		b.answers(http.StatusOK, "", http.MethodPost, "/api/scenes/"+url.PathEscape(strings.Fields(said)[1])+"/move", `{"node": "`+node+`"}`)
		players = append(players, c)
	}
	for _, c := range players {
		b.says(c, "add gold 1; spawn post 3 3; as post {request slow 5000}; say asked", "asked")
	}
	f.expel(a, "a") // with the first scene, and one of the instances

	home := b.join("ann", client.Options{})
	ends := func(c *client.Client) string {
		told := b.obey(c, "prefix k/ 9")
		return told[len(told)-1]
	}
	// Both requests are due before this timer, with their 5 seconds of grace.
	b.obey(home, "timer t 10000 {say later}")
	b.hears(home, "later")
	for _, c := range []*client.Client{players[0], home} {
		b.eventually("true", func() string { return fmt.Sprint(ends(c) != "") })
		if got := ends(c); got != "k/ends=1" {
			t.Errorf("%s has %s", c.World().Place().Scene, got)
		}
	}
}

func TestNodesNameAWrongRealmNameAnUnknownPinAndAnUnknownScene(t *testing.T) {
	f, a, _ := newFlock(t)
	if got := a.answers(http.StatusNotFound, "", http.MethodPost, "/api/scenes/nope/move", `{"node": "a"}`); !strings.Contains(got, "node list") {
		t.Errorf("moving no scene: %s", got)
	}
	if status := a.admin(http.MethodGet, "/api/status"); strings.Contains(status, "pinned") {
		t.Errorf("with good pins, the status is %s", status)
	}
	a.write("hotbay.toml", strings.Replace(f.settings, `node = "b"`, `node = "bee"`, 1))
	a.ReadModules(t.Context())
	if status := a.admin(http.MethodGet, "/api/status"); !strings.Contains(status, `far is pinned to node \"bee\"`) {
		t.Errorf("with a bad one, the status is %s", status)
	}
	f.settings += "[realm]\nname = 'other'"
	if err := f.folder().openNode("c"); err == nil || !strings.Contains(err.Error(), `realm.name is "other"`) {
		t.Errorf("a node with another realm name: %v", err)
	}
}

func TestNodesAllTakeASwapAlsoOneThatWasAway(t *testing.T) {
	f, a, b := newFlock(t)
	ann := a.join("ann", client.Options{})
	a.obey(ann, "teleport island 1 1")
	a.write("hotbay.toml", f.settings+"[module.a.settings]\nprice = 5")
	for told := []string{""}; told[len(told)-1] != `{"price":5}`; time.Sleep(50 * time.Millisecond) {
		told = a.obey(ann, "settings")
	}
	f.node("c") // whose folder has the old settings
	b.ok(b.Close(context.Background()))
	a.ok(a.Close(context.Background()))
	a.says(ann, "settings", `{"price":5}`)
}

func TestNodesRefuseANamesakeAndAServerWithoutTheirBus(t *testing.T) {
	f, _, _ := newFlock(t)
	if err := f.folder().openNode("a"); err == nil || !strings.Contains(err.Error(), "named a is running") {
		t.Errorf("a namesake: %v", err)
	}
	f.settings = strings.Replace(f.settings, fmt.Sprintf("url = %q", f.nats.ClientURL()), "", 1)
	if err := f.folder().openNode(""); err == nil || !strings.Contains(err.Error(), "another server is using") {
		t.Errorf("a server by itself: %v", err)
	}
}

// duelNodes starts a realm of two nodes, and a mirror.
func duelNodes(t *testing.T) (a, b *duelServer) {
	nats, database := duelNATS(t), fmt.Sprintf("[store]\nurl = %q\n[nodes]\nlease_ms = 20000\n", storetest.Options(t).URL)
	startDuel(t, "hub", 3, "match,mirror", nats, duelCalm)
	var nodes []*duelServer
	for _, name := range []string{"a", "b"} {
		s := newDuel(t, "north", 1, "realm", nats, database, duelCalm)
		s.options.Node = name
		s.start()
		nodes = append(nodes, s)
	}
	return nodes[0], nodes[1]
}

func TestNodesKickAndRenamePlayersWhoAreAwayInAMatch(t *testing.T) {
	a, b := duelNodes(t)
	ada, bob := a.join("ada"), a.join("bob")
	meet(ada, bob)
	b.await("both loans", func(st cluster.Status) bool { return len(st.Loans) == 2 })
	b.admin(http.MethodPost, "/api/accounts/bob/rename", `{"name":"rob"}`)
	b.admin(http.MethodPost, "/api/players/ada/kick", `{"reason":"cool off"}`)
	if e := ada.until("her end", func(e client.Event) bool { return e.Kind == client.Closed }); e.Code != protocol.CloseKicked || e.Reason != "cool off" {
		t.Errorf("her session ended with %+v", e)
	}
	a.join("ada")
	if got := bob.ask(duelSurvey, ""); !strings.Contains(got, "bob@north") {
		t.Errorf("renamed in his match, he finds %q", got)
	}
	bob.say(duelLeave, "")
	bob.enters("town")
	if got := a.admin(http.MethodGet, "/api/players", ""); !strings.Contains(got, `"rob"`) {
		t.Errorf("once he is home, these are online: %s", got)
	}
}

func TestNodesTakePlayersToAMatchAndBackAlsoWhenTheLenderHasGone(t *testing.T) {
	a, b := duelNodes(t)
	ada, bob := b.join("ada"), b.join("bob") // the town is on a, which leads
	meet(ada, bob)
	first := ada.ask(duelStrike, "a")
	b.await("both loans", func(st cluster.Status) bool { return len(st.Loans) == 2 })
	a.stop()
	second := ada.ask(duelStrike, "b")
	ada.goesHome()
	bob.goesHome()
	ada.expect(duelAudit, fmt.Sprintf("999 998 %s=1 %s=1", first, second))
	meet(ada, bob)
}

func TestNodesEachShowAndOperateTheWholeRealm(t *testing.T) {
	_, a, b := newFlock(t)
	ann := b.join("ann", client.Options{})
	b.obey(ann, "add gold 7")
	b.admin(http.MethodPost, "/api/scenes/home/recording")
	b.admin(http.MethodDelete, "/api/scenes/home/recording")
	for path, want := range map[string]string{
		"/api/players": `"node":"a"`, "/api/players/ann": "gold", "/api/scenes": `"home"`, "/api/scenes/home/entities": `"ann"`,
		"/api/journals": `"node":"a"`, "/api/status": `"players":1`,
	} {
		if got := b.admin(http.MethodGet, path); !strings.Contains(got, want) {
			t.Errorf("%s lacks %s: %s", path, want, got)
		}
	}
	var journals []struct{ Name string }
	b.ok(json.Unmarshal([]byte(b.admin(http.MethodGet, "/api/journals")), &journals))
	path := "/api/journals/" + journals[0].Name
	if file := b.admin(http.MethodGet, path); file == "" || file != a.admin(http.MethodGet, path) {
		t.Error("the nodes give different journals")
	}
	b.admin(http.MethodPost, "/api/players/ann/kick")
	if e := b.next(ann, client.Closed); e.Code != protocol.CloseKicked {
		t.Errorf("her session ended with %+v", e)
	}
}
