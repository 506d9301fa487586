//go:build unix

package engine_test

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// The messages of the counter and of chat.
const (
	durableClick, durableCount = 5000, 5001
	durableSay, durableHeard   = 1000, 1001
)

// These share one build of the real binary, since signals and file locks need a process.
func TestWhatAPlayerWasToldIsSaved(t *testing.T) {
	shared := t.TempDir()
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", shared, "../cmd/hotbay").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	t.Run("the counter never repeats a number after SIGKILL", func(t *testing.T) {
		g, told := newDurableGame(t, shared, 20), 0
		for range 4 {
			g.start()
			ann := g.join("ann")
			for range 8 {
				ann.send(durableClick, "")
			}
			first := ann.count()
			if g.end(syscall.SIGKILL); first <= told {
				t.Fatalf("it answered %d, and %d before it was killed", first, told)
			}
			told = first
			for _, event := range ann.rest() {
				if event.Kind == client.Message {
					told++
				}
			}
		}
	})

	t.Run("a scene keeps its tick while every commit takes 500 ms", func(t *testing.T) {
		g := newDurableGame(t, shared, 500)
		g.start()
		ann := g.join("ann")
		ann.click(1)
		commits, ticks := g.store().Commits, g.tick()
		for n := 2; n <= 5; n++ {
			ann.click(n)
		}
		ticks = g.tick() - ticks
		commits = g.store().Commits - commits
		// Ten ticks fit into a commit. A scene that waited for each would have had two, and a busy machine costs a few.
		if t.Logf("%d ticks in %d commits", ticks, commits); commits < 4 || ticks < 4*commits {
			t.Error("the scene has waited for the store, or an answer has not")
		}
	})

	t.Run("SIGTERM tells the players, saves everything and exits with 0", func(t *testing.T) {
		g := newDurableGame(t, shared, 200)
		g.start()
		ann := g.join("ann")
		ann.walk(7.5, 1.5)
		// The signal comes while these wait for their commit.
		for range 5 {
			ann.send(durableClick, "")
		}
		g.until("the scene has taken them", func() bool { return g.scene().Messages[durableClick].Count == 5 })
		if code := g.end(syscall.SIGTERM); code != 0 {
			t.Errorf("the exit code is %d", code)
		}
		for want := 1; want <= 5; want++ {
			if got := ann.count(); got != want {
				t.Errorf("answer %d is %d", want, got)
			}
		}
		if last := ann.await(client.Closed); last.Code != protocol.CloseShutdown || last.Reason == "" {
			t.Errorf("the session ended with %v: %q", last.Code, last.Reason)
		}
		g.start()
		ann = g.join("ann")
		ann.click(6)
		if x, y := ann.World().Position(); x != 7.5 || y != 1.5 {
			t.Errorf("ann is back at %v, %v", x, y)
		}
	})

	t.Run("SIGTERM ends each of 400 waiting requests once", func(t *testing.T) {
		const ask, countEnds, enterInstance = 5010, 5011, 5014
		g := newDurableGame(t, shared, 0)
		built, err := enginetest.Build("testdata/slow", false)
		g.must(err)
		code, err := os.ReadFile(built)
		g.must(errors.Join(err, os.WriteFile(filepath.Join(g.dir, "modules", "slow.plugin"), code, 0o755)))
		g.start()
		ann := g.join("ann")
		ann.send(ask, "50 player")
		ann.send(ask, "50 scene")
		ann.send(enterInstance, "")
		for range 3 {
			ann.await(client.Message)
		}
		// These are more than a tick that is late fires.
		ann.send(ask, "300 instance")
		ann.await(client.Message)
		if code := g.end(syscall.SIGTERM); code != 0 || !strings.Contains(g.log.String(), "requests to services end with a timeout") {
			t.Errorf("the exit code is %d, or the log says nothing of the requests", code)
		}
		g.start()
		ann = g.join("ann")
		// The player's replies, and then their posts, take a tick and a commit each.
		for n := range 5 {
			ann.click(n + 1)
		}
		ann.send(countEnds, "")
		if got := string(ann.await(client.Message).Payload); got != "400 requests, 400 ends" {
			t.Error(got)
		}
	})

	t.Run("a crash of the engine leaves every goroutine's trace, and what was told is saved", func(t *testing.T) {
		g := newDurableGame(t, shared, 0)
		g.start()
		g.join("ann").click(1)
		g.end(syscall.SIGABRT)
		g.start()
		g.join("ann").click(2)
		g.end(syscall.SIGTERM)
		dumps, _ := filepath.Glob(filepath.Join(g.dir, "data", "crash-*.txt"))
		if len(dumps) != 1 {
			t.Fatalf("the dumps are %q", dumps)
		}
		dump, err := os.ReadFile(dumps[0])
		if g.must(err); !strings.Contains(string(dump), "scene.(*Scene).Run") {
			t.Errorf("the dump lacks the scene's goroutine:\n%s", dump)
		}
	})

	t.Run("a locked database refuses only what is durable, until it is free", func(t *testing.T) {
		g := newDurableGame(t, shared, 0)
		g.start()
		ann, bob := g.join("ann"), g.join("bob")
		ann.click(1)
		unlock := g.lockDatabase()

		// This one is applied and waits, unless a save of the scene's own has met the lock first.
		ann.send(durableClick, "")
		g.until("the store is down", func() bool { return strings.Contains(g.store().Down, "locked") })
		if ready, said := g.readiness(); ready || !strings.Contains(said, "the store is down") {
			t.Errorf("ready is %v, with:\n%s", ready, said)
		}
		g.tick()
		last, waiting := ann.send(durableClick, ""), 1
		refusal := ann.await(client.Refused)
		if refusal.Number != last {
			waiting, refusal = 0, ann.await(client.Refused)
		}
		if refusal.Refusal != protocol.RefusedStore || !strings.Contains(refusal.Reason, "the database is locked") {
			t.Errorf("the refusal is %v: %q", refusal.Refusal, refusal.Reason)
		}

		ann.walk(7.5, 1.5)
		self, _ := ann.World().Self()
		g.until("bob has seen ann walk", func() bool { e, _ := bob.World().Entity(self.ID); return e.X == 7.5 })
		ann.send(durableSay, "\n\x0astill here") // a Say's protobuf
		for _, p := range []durablePlayer{ann, bob} {
			if got := p.await(client.Message); got.ID != durableHeard {
				t.Fatalf("got message %d %q while nothing could be saved", got.ID, got.Payload)
			}
		}

		unlock()
		g.until("the store is up", func() bool { return g.store().Down == "" })
		if ready, said := g.readiness(); !ready {
			t.Errorf("not ready, with:\n%s", said)
		}
		g.tick()
		if waiting == 1 && ann.count() != 2 {
			t.Error("the answer that waited is wrong")
		}
		ann.click(2 + waiting)
		g.end(syscall.SIGKILL)
		g.start()
		g.join("ann").click(3 + waiting)
	})
}

// A durableGame has the counter and chat, and one server at a time.
type durableGame struct {
	t           *testing.T
	ctx         context.Context
	shared, dir string
	server      *exec.Cmd
	log         strings.Builder // to be read once the server has ended
	urls        struct{ HTTP, Admin string }
}

const durableToken = "operator-token-of-this-test"

func newDurableGame(t *testing.T, shared string, commitDelayMS int) *durableGame {
	g := &durableGame{t: t, shared: shared, dir: t.TempDir()}
	files := map[string][]byte{
		"hotbay.toml": fmt.Appendf(nil, `scene = [{name = 'town', maps = ['a.tmx']}]
			template = [{name = 'room', maps = ['a.tmx']}]
			store.commit_delay_ms = %d`, commitDelayMS),
		"maps/a.tmx": []byte(enginetest.Map(enginetest.Field(10, 3))),
	}
	for name, source := range map[string]string{"counter": counterSource, "chat": "../modules/chat"} {
		built, err := enginetest.Build(source, false)
		g.must(err)
		files["modules/"+name+".wasm"], err = os.ReadFile(built)
		g.must(err)
	}
	for path, content := range files {
		path = filepath.Join(g.dir, path)
		g.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)))
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	g.ctx = ctx
	return g
}

func (g *durableGame) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g *durableGame) start() {
	g.t.Helper()
	const anyPort = "127.0.0.1:0"
	server := exec.CommandContext(g.ctx, filepath.Join(g.shared, "hotbay"), "serve", g.dir, "--json", "--guests",
		"--kcp", anyPort, "--http", anyPort, "--admin", anyPort, "--cache", filepath.Join(g.shared, "cache"))
	server.Env, server.Stderr = append(os.Environ(), "HOTBAY_TOKEN="+durableToken), io.MultiWriter(g.t.Output(), &g.log)
	output, err := server.StdoutPipe()
	g.must(err)
	g.must(server.Start())
	g.t.Cleanup(func() { _ = server.Wait() }) // the end of the test's context kills it
	ready, err := bufio.NewReader(output).ReadBytes('\n')
	g.must(errors.Join(err, json.Unmarshal(ready, &g.urls)))
	g.server = server
}

// end signals the server and returns its exit code.
func (g *durableGame) end(signal os.Signal) int {
	g.t.Helper()
	g.must(g.server.Process.Signal(signal))
	_ = g.server.Wait() // the code says it all
	return g.server.ProcessState.ExitCode()
}

func (g *durableGame) get(path string, answer any) {
	g.t.Helper()
	request, err := http.NewRequestWithContext(g.ctx, http.MethodGet, g.urls.Admin+path, nil)
	g.must(err)
	request.Header.Set("Authorization", "Bearer "+durableToken)
	response, err := http.DefaultClient.Do(request)
	g.must(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		g.t.Fatalf("%s: %s", path, response.Status)
	}
	g.must(json.NewDecoder(response.Body).Decode(answer))
}

func (g *durableGame) store() store.Stats {
	g.t.Helper()
	var status struct{ Realm struct{ Store store.Stats } }
	g.get("/api/status", &status)
	return status.Realm.Store
}

// readiness asks hotbay status and /readyz, which must agree, and returns what the first said.
func (g *durableGame) readiness() (ready bool, said string) {
	g.t.Helper()
	status := exec.CommandContext(g.ctx, filepath.Join(g.shared, "hotbay"), "status", "--admin", g.urls.Admin, "--token", durableToken)
	output, failure := status.CombinedOutput()
	response, err := http.Get(g.urls.Admin + "/readyz")
	g.must(err)
	defer response.Body.Close()
	if (response.StatusCode == http.StatusOK) != (failure == nil) {
		g.t.Errorf("/readyz says %s, and hotbay status %v", response.Status, failure)
	}
	return failure == nil, string(output)
}

// scene is answered at the end of a tick.
func (g *durableGame) scene() inspect.Stats {
	g.t.Helper()
	var scenes []inspect.Stats
	g.until("the scene answers", func() bool { g.get("/api/scenes", &scenes); return len(scenes) > 0 })
	return scenes[0]
}

func (g *durableGame) tick() uint64 { g.t.Helper(); return g.scene().Tick }

func (g *durableGame) until(what string, done func() bool) {
	g.t.Helper()
	for !done() {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-g.ctx.Done():
			g.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// lockDatabase holds SQLite's write lock, as an operator's open transaction would.
func (g *durableGame) lockDatabase() (unlock func()) {
	g.t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(g.dir, "data", "realm.db")+"?_txlock=immediate&_pragma=busy_timeout(60000)")
	g.must(err)
	g.t.Cleanup(func() { db.Close() })
	tx, err := db.BeginTx(g.ctx, nil)
	g.must(err)
	return func() { g.must(errors.Join(tx.Rollback(), db.Close())) }
}

type durablePlayer struct {
	*client.Client
	g *durableGame
}

func (g *durableGame) join(name string) durablePlayer {
	g.t.Helper()
	c, err := client.Dial(g.ctx, client.Options{ComebackWait: -1, URL: g.urls.HTTP, Login: protocol.LoginRequest{Guest: name}})
	g.must(err)
	p := durablePlayer{c, g}
	g.t.Cleanup(func() { p.rest() })
	p.await(client.Joined)
	return p
}

// rest ends the client at once, and returns the events that it had not been asked for.
func (p durablePlayer) rest() (events []client.Event) {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	_ = p.Close(ended) // it reports having given up
	for event := range p.Events() {
		events = append(events, event)
	}
	return events
}

func (p durablePlayer) send(id uint16, payload string) uint64 {
	p.g.t.Helper()
	number, err := p.Send(id, []byte(payload))
	p.g.must(err)
	return number
}

// await returns the next event of a kind. A message, a refusal or the session's end before it fails the test.
func (p durablePlayer) await(kind client.EventKind) client.Event {
	p.g.t.Helper()
	for {
		select {
		case event := <-p.Events():
			switch event.Kind {
			case kind:
				return event
			case client.Message, client.Refused, client.Closed, "":
				p.g.t.Fatalf("waited for %s, and got %s %d %q %s", kind, event.Kind, event.ID, event.Payload, event.Reason)
			}
		case <-p.g.ctx.Done():
			p.g.t.Fatalf("gave up waiting for %s", kind)
		}
	}
}

func (p durablePlayer) count() int {
	p.g.t.Helper()
	event := p.await(client.Message)
	n, err := strconv.Atoi(string(event.Payload))
	if err != nil || event.ID != durableCount {
		p.g.t.Fatalf("the counter answered %d %q", event.ID, event.Payload)
	}
	return n
}

func (p durablePlayer) click(want int) {
	p.g.t.Helper()
	p.send(durableClick, "")
	if got := p.count(); got != want {
		p.g.t.Fatalf("the counter answered %d, want %d", got, want)
	}
}

// walk returns when the server has had the player arrive, which the client's own clock may put a little earlier.
func (p durablePlayer) walk(x, y float64) {
	p.g.t.Helper()
	_, err := p.Move(x, y)
	p.g.must(err)
	p.g.until("the player has arrived", func() bool { atX, atY := p.World().Position(); return atX == x && atY == y })
	arrival := p.World().Tick()
	p.g.until("the scene has caught up", func() bool { return float64(p.g.tick()) > arrival })
}
