package engine_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine"
	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/internal/relay"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const counterSource = "enginetest/testdata/counter"

// A table is a game on a real server, with players around it.
type table struct {
	*testing.T
	*engine.Server
	dir string
}

func (tb *table) ok(err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func (tb *table) write(path, content string) {
	tb.Helper()
	path = filepath.Join(tb.dir, path)
	tb.ok(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)))
}

func (tb *table) addModule(source, file string) {
	tb.Helper()
	built, err := enginetest.Build(source, false)
	tb.ok(err)
	code, err := os.ReadFile(built)
	tb.ok(err)
	tb.write("modules/"+file, string(code))
}

func newTable(t *testing.T, settings string) *table {
	tb := &table{T: t, dir: t.TempDir()}
	tb.write("hotbay.toml", settings)
	return tb
}

func (tb *table) open() (err error) {
	const anyPort = "127.0.0.1:0"
	o := engine.Options{KCP: anyPort, HTTP: anyPort, Admin: anyPort, Guests: true, Log: tb.Output()}
	if cache, err := os.UserCacheDir(); err == nil {
		o.Cache = filepath.Join(cache, "hotbay", "test")
	}
	if tb.Server, err = engine.Start(tb.Context(), tb.dir, o); err == nil {
		tb.Cleanup(func() { tb.ok(tb.Close(context.Background())) })
	}
	return err
}

func (tb *table) admin(method, path string) string {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), method, tb.AdminURL()+path, nil)
	tb.ok(err)
	request.Header.Set("Authorization", "Bearer "+tb.AdminToken())
	response, err := http.DefaultClient.Do(request)
	tb.ok(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if tb.ok(err); response.StatusCode/100 != 2 {
		tb.Fatalf("%s %s: %s", method, path, body)
	}
	return string(body)
}

func (tb *table) join(name string, o client.Options) *client.Client {
	tb.Helper()
	o.URL, o.Login = tb.URL(), protocol.LoginRequest{Guest: name}
	c, err := client.Dial(tb.Context(), o)
	tb.ok(err)
	tb.Cleanup(func() { _ = c.Close(tb.Context()) })
	tb.next(c, client.Joined)
	return c
}

// next skips to a client's next event of one of these kinds.
func (tb *table) next(c *client.Client, kinds ...client.EventKind) client.Event {
	tb.Helper()
	for giveUp := time.After(2 * time.Minute); ; {
		select {
		case e, open := <-c.Events():
			for _, kind := range kinds {
				if e.Kind == kind {
					return e
				}
			}
			if !open {
				tb.Fatalf("the session ended before %v: %v", kinds, c.Err())
			}
		case <-giveUp:
			tb.Fatalf("no %v came", kinds)
		}
	}
}

func (tb *table) click(c *client.Client) string {
	tb.Helper()
	_, err := c.Send(5000, nil)
	tb.ok(err)
	e := tb.next(c, client.Message, client.Refused)
	return string(e.Payload) + e.Reason
}

func TestAClientPredictsOnAMapThatHasChanged(t *testing.T) {
	start := enginetest.Zone{Kind: "start", Width: 1, Height: 1}
	const strip = "v 0 0 0\nv %d 0 0\nv %[1]d 0 1\nv 0 0 1\nf 1 2 3 4\n"
	for file, versions := range map[string][2]string{
		"hall.tmx": {enginetest.Map("."+strings.Repeat("#", 999), start), enginetest.Map(enginetest.Field(1000, 1), start)},
		"hall.obj": {fmt.Sprintf(strip, 1), fmt.Sprintf(strip, 1000)},
	} {
		t.Run(file, func(t *testing.T) { predictsAfterAChange(t, file, versions[0], versions[1]) })
	}
}

func predictsAfterAChange(t *testing.T, file, short, long string) {
	tb := newTable(t, "[defaults]\nspeed = 1\n[[scene]]\nname = 'a'\nmaps = ['"+file+"']")
	tb.write("maps/"+file, short)
	tb.ok(tb.open())
	c := tb.join("ann", client.Options{})
	before := c.World().Place().MapVersion
	tb.write("maps/"+file, long)
	for c.World().Place().MapVersion == before {
		tb.next(c, client.Refreshed)
	}

	// The server's word is in EntitiesAt. Only a prediction on the new map is drawn past the old wall, and ahead of that.
	_, err := c.Steer(0)
	tb.ok(err)
	for giveUp := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		x, _ := c.World().Position()
		if x > 1.5 && x > c.World().EntitiesAt(c.World().Tick())[0].X {
			break
		} else if time.Now().After(giveUp) {
			t.Fatalf("the player is drawn at %v", x)
		}
	}
}

func TestAClientWalksAroundWallsIntoAWarpAndAnotherSeesItLeave(t *testing.T) {
	shared, _ := filepath.Abs("../../shared/data/tiled/tmw/maps")
	for _, test := range []struct {
		name, from, to string
		x, y           float64
	}{
		{"own maps", "in.tmx", "out.tmx", 0.5, 0.5},
		{"The Mana World", filepath.Join(shared, "009-1.tmx"), filepath.Join(shared, "008-1.tmx"), 48.5, 24.5},
	} {
		t.Run(test.name, func(t *testing.T) {
			if _, err := os.Stat(test.from); err != nil && filepath.IsAbs(test.from) {
				t.Skip("../shared/data is absent")
			}
			tb := newTable(t, fmt.Sprintf("[defaults]\nspeed = 30\n[[scene]]\nname = 'a'\nmaps = ['%s']\n[[scene]]\nname = 'b'\nmaps = ['%s']", test.from, test.to))
			warp := enginetest.Zone{Kind: "warp", Width: 1, Height: 1, Properties: map[string]string{"dest_map": "out", "dest_x": "1", "dest_y": "1"}}
			tb.write("maps/in.tmx", enginetest.Map(".#..... .#..... .#..... .......", warp))
			tb.write("maps/out.tmx", enginetest.Map(enginetest.Field(3, 3)))
			tb.addModule("../modules/warps", "warps.wasm")
			tb.ok(tb.open())
			watcher, walker := tb.join("watcher", client.Options{WebSocket: true}), tb.join("walker", client.Options{})
			id := tb.next(watcher, client.Enter).Entity
			_, err := walker.Move(test.x, test.y)
			tb.ok(err)
			if e := tb.next(watcher, client.Move); e.Entity != id || len(e.Path) < 2 {
				t.Errorf("the watcher saw %+v, and not a path with a turn", e)
			}
			if e := tb.next(walker, client.Joined); e.Scene != "b" || e.Map+".tmx" != filepath.Base(test.to) {
				t.Errorf("the walker arrived at %+v", e)
			}
			if e := tb.next(watcher, client.Leave); e.Entity != id {
				t.Errorf("the watcher saw %+v", e)
			}
		})
	}
}

func TestAModuleIsDroppedInPulledOutAndBroughtBackUnderOneSession(t *testing.T) {
	tb := newTable(t, "")
	tb.ok(tb.open())
	ann := tb.join("ann", client.Options{})
	tb.addModule(counterSource, "counter.wasm")
	for tb.click(ann) != "1" {
		if ann.Err() != nil || tb.Context().Err() != nil {
			t.Fatal("the dropped file was never loaded")
		}
	}
	got := []string{tb.click(ann), tb.click(ann)}
	tb.admin("DELETE", "/api/modules/counter")
	got = append(got, tb.click(ann))
	tb.admin("POST", "/api/modules/counter/rollback")
	if got := strings.Join(append(got, tb.click(ann)), ", "); got != "2, 3, no module takes message 5000 here, 4" {
		t.Errorf("got %s", got)
	}
}

func TestCountsArriveOnceAndInOrderOverALossyLinkThatChangesItsPort(t *testing.T) {
	tb := newTable(t, "[gateway]\nmessage_rate = 1000\nmessage_burst = 1000")
	tb.addModule(counterSource, "counter.wasm")
	tb.ok(tb.open())
	r, err := relay.New(tb.KCPAddr(), relay.Faults{Drop: 0.2, Repeat: 0.1, Reorder: 0.2, Seed: 1})
	tb.ok(err)
	t.Cleanup(func() { r.Close() })
	ann := tb.join("ann", client.Options{Via: r.Via})
	const batch = 25
	for n := 0; n < 8*batch; n += batch {
		for i := range batch {
			_, err := ann.Send(5000, make([]byte, 40*i))
			tb.ok(err)
		}
		if n == 3*batch {
			r.ChangePorts()
		}
		for i := range batch {
			if e := tb.next(ann, client.Message, client.Refused); string(e.Payload) != strconv.Itoa(n+i+1) {
				t.Fatalf("answer %d is %+v", n+i+1, e)
			}
		}
	}
}

func TestAModulesFolderIsFoundInAnyLetterCase(t *testing.T) {
	tb := newTable(t, "")
	tb.write("Modules/BROKEN.WASM", "no module")
	tb.ok(tb.open())
	if status := tb.admin(http.MethodGet, "/api/status"); !strings.Contains(status, "BROKEN.WASM") {
		t.Errorf("the file is not named in %s", status)
	}
}

func TestAServiceModuleCanVetoALogin(t *testing.T) {
	tb := newTable(t, "[realm]\nmax_players = 1\n[limits]\nsetup_timeout_ms = 60000")
	tb.addModule("testdata/doorman", map[bool]string{false: "doorman.plugin", true: "doorman.plugin.exe"}[runtime.GOOS == "windows"])
	tb.ok(tb.open())
	refusal := func(name string) string {
		var refused *protocol.LoginError
		if _, err := client.Dial(t.Context(), client.Options{URL: tb.URL(), Login: protocol.LoginRequest{Guest: name}}); !errors.As(err, &refused) {
			t.Fatalf("%s: %v", name, err)
		}
		return refused.Code + ": " + refused.Message
	}
	if got := refusal("mallory"); got != "vetoed: not from 127.0.0.1" {
		t.Error(got)
	}
	if got := refusal("unlucky"); got != "vetoed: the login check has failed" {
		t.Error(got)
	}
	tb.join("ann", client.Options{})
	if got := refusal("bob"); !strings.HasPrefix(got, "full: ") {
		t.Error(got)
	}
	tb.join("ann", client.Options{})
}

func TestABusySceneRefusesOnlyTheLoginsThatAreBoundForIt(t *testing.T) {
	const goToCave, beBusy = 5012, 5013
	tb := newTable(t, "scene = [{name = 'town', maps = ['town.tmx']}, {name = 'cave', maps = ['cave.tmx']}]\nlimits.call_timeout_ms = 60000")
	tb.write("maps/town.tmx", enginetest.Map(enginetest.Field(3, 3)))
	tb.write("maps/cave.tmx", enginetest.Map(enginetest.Field(3, 3)))
	tb.addModule("testdata/slow", map[bool]string{false: "slow.plugin", true: "slow.plugin.exe"}[runtime.GOOS == "windows"])
	tb.ok(tb.open())
	ann, bob := tb.join("ann", client.Options{}), tb.join("bob", client.Options{})
	for _, c := range []*client.Client{ann, bob} {
		_, err := c.Send(goToCave, nil)
		tb.ok(err)
		tb.next(c, client.Message)
	}
	tb.ok(bob.Close(t.Context()))
	_, err := ann.Send(beBusy, nil)
	tb.ok(err)
	tb.next(ann, client.Message)

	bob, err = client.Dial(t.Context(), client.Options{URL: tb.URL(), Login: protocol.LoginRequest{Guest: "bob"}})
	tb.ok(err)
	if end := tb.next(bob, client.Closed, client.Joined); end.Code != protocol.CloseRefused || !strings.Contains(end.Reason, "overloaded") {
		t.Errorf("a login to the busy scene got %s %v %q", end.Kind, end.Code, end.Reason)
	}
	tb.join("cy", client.Options{})
	tb.join("ann", client.Options{})
}

func TestCertificateFilesTurnOnTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	tb := newTable(t, "[listen]\ncert_file = 'cert.pem'\nkey_file = 'key.pem'")
	tb.ok(err)
	tb.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	tb.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	tb.ok(tb.open())
	if !strings.HasPrefix(tb.URL(), "https:") || !strings.HasPrefix(tb.AdminURL(), "https:") {
		t.Fatalf("the addresses are %s and %s", tb.URL(), tb.AdminURL())
	}
	roots := x509.NewCertPool()
	roots.AddCert(lender.Certificate())
	tb.join("ann", client.Options{TLS: &tls.Config{RootCAs: roots}})
	tb.join("bob", client.Options{TLS: &tls.Config{RootCAs: roots}, WebSocket: true})
}

func TestAMistakeInTheSettingsIsNamedWithItsLine(t *testing.T) {
	for settings, want := range map[string]string{
		"[realm]\ntitle = 'x'":            "hotbay.toml:2: unknown key realm.title",
		"\ufeff[realm]\r\n\r\nid = 'one'": "hotbay.toml:3: this key takes a whole number",
		"[realm]\nid = 0":                 "hotbay.toml:2: id is 0",
		"[realm]\nname = 'x\n":            "hotbay.toml:2:",
		"[realm]\n\ntime_zone = 'Mars'":   "hotbay.toml:3: time_zone",
		"[[scene]]\nname = 'a'\n[[scene]]\nname = 'b'\ntick_rate = 0": "hotbay.toml:5: tick_rate is 0",
		"[[scene]]\nname = 'a'\n[[template]]\nname = 'a'":             "hotbay.toml:4: two scenes",
		"[[scene]]\nname = 'a'\nmaps = ['lost.tmx']":                  "hotbay.toml:3: there is no map file",
		"[module.x]\nscenes = ['nowhere']":                            "hotbay.toml:2: there is no scene",
		"\n[gateway]\nmessage_rate = -1":                              "hotbay.toml:3: message_rate is -1",
		"[listen]\nhttp = '7700'":                                     "hotbay.toml:2: http is",
		"[limits]\nmemory_mib = -1":                                   "hotbay.toml:2: memory_mib",
		"# caf\xe9":                                                   "hotbay.toml:1: the text is not UTF-8",
	} {
		if err := newTable(t, settings).open(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", settings, err, want)
		}
	}
}
