package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/hotbay-engine/hotbay/engine"
	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/engine/internal/cluster"
	"github.com/hotbay-engine/hotbay/internal/relay"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// The messages of the module in cmd/internal/bench/testdata/transfer.
const (
	duelSignUp uint16 = 5000 + iota
	duelCancel
	duelAct
	duelStrike
	duelLeave
	duelAudit
	duelSet
	duelSurvey
)

const duelPatience = 2 * time.Minute

// Nothing times out by itself in these tests, however slow the machine, unless a test says so.
const (
	duelCalm  = "[cluster]\nheartbeat_ms = 50\nsilence_ms = 60000\nlease_ms = 60000\nmargin_ms = 3000\nhandover_ms = 60000\npatience_ms = 120000\n"
	duelHasty = "[cluster]\nheartbeat_ms = 50\nsilence_ms = 1000\nlease_ms = 60000\nmargin_ms = 3000\nhandover_ms = 60000\npatience_ms = 1000\n"
	duelGame  = `
[[scene]]
name = "town"
[[template]]
name = "arena"
[[activity]]
name = "duel"
attributes = ["level", "pass"]
carry = ["bag[potion]"]
[[activity]]
name = "chess"
`
)

// duelNATS starts a NATS server, and returns the table that names it.
func duelNATS(t *testing.T) string {
	t.Helper()
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true})
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	if t.Cleanup(s.Shutdown); !s.ReadyForConnections(duelPatience) {
		t.Fatal("NATS does not start")
	}
	return fmt.Sprintf("[nats]\nurl = %q\n", s.ClientURL())
}

type duelServer struct {
	*engine.Server
	t       *testing.T
	dir     string
	options engine.Options
}

// startDuel runs a server of the duel game. roles has commas, or is empty for all.
func startDuel(t *testing.T, name string, id int, roles string, tables ...string) *duelServer {
	t.Helper()
	s := newDuel(t, name, id, roles, tables...)
	s.start()
	return s
}

func newDuel(t *testing.T, name string, id int, roles string, tables ...string) *duelServer {
	t.Helper()
	built, err := enginetest.Build("../cmd/internal/bench/testdata/transfer", false)
	if err != nil {
		t.Fatal(err)
	}
	code, err := os.ReadFile(built)
	if err != nil {
		t.Fatal(err)
	}
	const anyPort = "127.0.0.1:0"
	s := &duelServer{t: t, dir: t.TempDir(), options: engine.Options{KCP: anyPort, HTTP: anyPort, Admin: anyPort, Guests: true, Log: t.Output()}}
	if cache, err := os.UserCacheDir(); err == nil {
		s.options.Cache = filepath.Join(cache, "hotbay", "test")
	}
	if roles != "" {
		s.options.Roles = strings.Split(roles, ",")
	}
	settings := fmt.Sprintf("[realm]\nname = %q\nid = %d\n%s%s", name, id, duelGame, strings.Join(tables, "\n"))
	for path, content := range map[string][]byte{"hotbay.toml": []byte(settings), "modules/transfer.wasm": code} {
		path = filepath.Join(s.dir, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	t.Cleanup(s.stop)
	return s
}

func (s *duelServer) start() {
	s.t.Helper()
	var err error
	if s.Server, err = engine.Start(s.t.Context(), s.dir, s.options); err != nil {
		s.t.Fatal(err)
	}
	s.options.HTTP = strings.TrimPrefix(s.URL(), "http://")
}

func (s *duelServer) stop() {
	if s.Server == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), duelPatience)
	defer cancel()
	if err := s.Close(ctx); err != nil {
		s.t.Error(err)
	}
}

// admin returns the answer to a request that must succeed.
func (s *duelServer) admin(method, path, body string) string {
	s.t.Helper()
	request, _ := http.NewRequestWithContext(s.t.Context(), method, s.AdminURL()+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+s.AdminToken())
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		s.t.Fatalf("%s %s: %s %s %v", method, path, response.Status, answer, err)
	}
	return string(answer)
}

// await polls the cluster's status until it is as wanted.
func (s *duelServer) await(what string, wanted func(cluster.Status) bool) (status cluster.Status) {
	s.t.Helper()
	for deadline := time.Now().Add(duelPatience); ; time.Sleep(20 * time.Millisecond) {
		status = cluster.Status{}
		err := json.Unmarshal([]byte(s.admin(http.MethodGet, "/api/cluster", "")), &status)
		if err == nil && wanted(status) {
			return status
		} else if err != nil || time.Now().After(deadline) {
			s.t.Fatalf("waiting for %s: %v, %+v", what, err, status)
		}
	}
}

type duellist struct {
	*client.Client
	t *testing.T
	// statuses are those seen so far, each with its code after a colon.
	statuses []string
}

func (s *duelServer) join(name string) *duellist {
	s.t.Helper()
	return s.joinAt(s.URL(), name)
}

func (s *duelServer) joinAt(url, name string) *duellist {
	s.t.Helper()
	return s.dial(client.Options{URL: url}, name)
}

func (s *duelServer) dial(o client.Options, name string) *duellist {
	s.t.Helper()
	d, err := s.tryDial(o, name)
	if err != nil {
		s.t.Fatal(err)
	}
	d.enters("town")
	return d
}

// rejoin logs in until the mirror has noticed that the player's client is gone.
func (s *duelServer) rejoin(name string) *duellist {
	s.t.Helper()
	for end := time.Now().Add(duelPatience); ; time.Sleep(50 * time.Millisecond) {
		d, err := s.tryDial(client.Options{URL: s.URL()}, name)
		if refusal, _ := errors.AsType[*protocol.LoginError](err); err == nil {
			d.enters("arena")
			return d
		} else if refusal == nil || refusal.Code != protocol.LoginAway || time.Now().After(end) {
			s.t.Fatal(err)
		}
	}
}

// joinFragile also returns what ends the client as a crash would, without a word to the server that it is on by then.
func (s *duelServer) joinFragile(name string) (d *duellist, crash func()) {
	s.t.Helper()
	var line atomic.Pointer[relay.Relay]
	d = s.dial(client.Options{URL: s.URL(), Via: func(address string) string {
		next, err := relay.New(address, relay.Faults{})
		if err != nil {
			s.t.Error(err)
			return address
		}
		s.t.Cleanup(func() { next.Close() })
		line.Store(next)
		return next.Via(address)
	}}, name)
	return d, func() {
		line.Load().SetDown(true)
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		_ = d.Close(ended) // it reports having given up
	}
}

func (s *duelServer) tryDial(o client.Options, name string) (*duellist, error) {
	o.Login, o.OwnEventsOnly = protocol.LoginRequest{Guest: name}, true
	c, err := client.Dial(s.t.Context(), o)
	if err != nil {
		return nil, err
	}
	d := &duellist{Client: c, t: s.t}
	s.t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = c.Close(ctx) // its server may be gone
	})
	return d, nil
}

func (d *duellist) until(what string, wanted func(client.Event) bool) client.Event {
	d.t.Helper()
	for timeout := time.After(duelPatience); ; {
		select {
		case e, open := <-d.Events():
			if e.Kind == client.Status {
				d.statuses = append(d.statuses, strings.TrimSuffix(e.Status.Status+":"+e.Status.Code, ":"))
			}
			if wanted(e) {
				return e
			} else if !open {
				d.t.Fatalf("waiting for %s after %v: %v", what, d.statuses, d.Err())
			}
		case <-timeout:
			d.t.Fatalf("still waiting for %s after %v", what, d.statuses)
		}
	}
}

func (d *duellist) enters(scene string) {
	d.t.Helper()
	d.until(scene, func(e client.Event) bool { return e.Kind == client.Joined && strings.HasPrefix(e.Scene, scene) })
}

func (d *duellist) becomes(status string) {
	d.t.Helper()
	d.until(status, func(e client.Event) bool { return e.Kind == client.Status && d.statuses[len(d.statuses)-1] == status })
}

func (d *duellist) say(id uint16, text string) {
	d.t.Helper()
	if _, err := d.Send(id, []byte(text)); err != nil {
		d.t.Fatal(err)
	}
}

// ask returns the answer to a message, or the reason for its refusal.
func (d *duellist) ask(id uint16, text string) string {
	d.t.Helper()
	d.say(id, text)
	e := d.until(fmt.Sprint("an answer to ", id), func(e client.Event) bool {
		return e.ID == id && (e.Kind == client.Message || e.Kind == client.Refused)
	})
	return string(e.Payload) + e.Reason
}

func (d *duellist) expect(id uint16, want string) {
	d.t.Helper()
	if got := d.ask(id, ""); got != want {
		d.t.Errorf("the answer to %d is %q, want %q", id, got, want)
	}
}

// meet signs two players up, in this order, and waits until both are on the mirror.
func meet(a, b *duellist) {
	a.t.Helper()
	a.say(duelSignUp, "duel")
	a.becomes("matching")
	b.say(duelSignUp, "duel")
	a.enters("arena")
	b.enters("arena")
}

func (d *duellist) goesHome() {
	d.t.Helper()
	d.say(duelLeave, "")
	d.enters("town")
	d.becomes("idle")
}

// appendSettings adds tables for the server's next start.
func (s *duelServer) appendSettings(tables string) {
	s.t.Helper()
	path := filepath.Join(s.dir, "hotbay.toml")
	settings, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, append(settings, tables...), 0o644)
	}
	if err != nil {
		s.t.Fatal(err)
	}
}
