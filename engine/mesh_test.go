package engine_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func bridgeTable(t *testing.T) *table {
	tb := newTable(t, "[defaults]\nspeed = 40\nview_radius = 60\n[[scene]]\nname = 'a'\nmaps = ['bridge.obj']")
	for _, name := range []string{"bridge.obj", "bridge.obj.toml"} {
		text, err := os.ReadFile("../maps/mesh/testdata/" + name)
		tb.ok(err)
		tb.write("maps/"+name, string(text))
	}
	tb.ok(tb.open())
	return tb
}

func TestAClientWalksOverABridgeAndAnotherIsToldOfItsJump(t *testing.T) {
	tb := bridgeTable(t)
	watcher, walker := tb.join("watcher", client.Options{WebSocket: true}), tb.join("walker", client.Options{})
	// A steer starts with the tick under way, and so a little before the path's end.
	standsAt := func(y, height float64) {
		t.Helper()
		for giveUp := time.Now().Add(2 * time.Minute); ; time.Sleep(5 * time.Millisecond) {
			self, _ := walker.World().Self()
			if !self.Moving && math.Abs(self.X) < 1 && math.Abs(self.Y-y)+math.Abs(self.Height-height) < 0.01 {
				return
			} else if time.Now().After(giveUp) {
				t.Fatalf("the walker is at %+v", self)
			}
		}
	}
	_, err := walker.MoveTo(0, -5, 4)
	tb.ok(err)
	if e := tb.next(watcher, client.Move); len(e.Legs) != len(e.Path) || e.Legs[len(e.Legs)-1].Height != 4 {
		t.Errorf("the watcher saw %+v", e)
	}
	standsAt(-5, 4)
	_, err = walker.Steer(-math.Pi / 2)
	tb.ok(err)
	standsAt(-13.875, 4)

	_, err = walker.MoveTo(0, -5, 0)
	tb.ok(err)
	e := tb.next(watcher, client.Move)
	for len(e.Path) == 0 {
		e = tb.next(watcher, client.Move)
	}
	if len(e.Legs) != 3 || e.Legs[1] != (protocol.Leg{Link: 1}) {
		t.Errorf("the watcher saw %+v, and no link", e)
	}
	standsAt(-5, 0)
	if got := tb.admin("GET", "/api/scenes/a/maps/bridge"); !strings.Contains(got, `"triangles"`) {
		t.Errorf("the console gets %s", got)
	}
}

func TestAClientThatKnowsNoMeshesIsToldThatItIsTooOld(t *testing.T) {
	tb := bridgeTable(t)
	server, err := url.Parse(tb.URL())
	tb.ok(err)
	aging := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(server)
		if r.Out.Body != nil {
			body, _ := io.ReadAll(r.Out.Body)
			r.Out.Body = io.NopCloser(bytes.NewReader(bytes.Replace(body, []byte(`"meshes"`), []byte(`"cannot"`), 1)))
		}
	}})
	defer aging.Close()
	c, err := client.Dial(t.Context(), client.Options{URL: aging.URL, Login: protocol.LoginRequest{Guest: "old"}})
	if err == nil {
		if e := tb.next(c, client.Joined, client.Closed); e.Code != protocol.CloseRefused {
			t.Errorf("got %+v", e)
		}
		err = c.Err()
	}
	if err == nil || !strings.Contains(err.Error(), "too old") {
		t.Errorf("got %v", err)
	}
}

func TestAMeshAndTheFileBesideItGoLiveWhenTheyAreSaved(t *testing.T) {
	floor := func(height int) string {
		return fmt.Sprintf("v -9 %d -9\nv 9 %[1]d -9\nv 9 %[1]d 9\nv -9 %[1]d 9\nf 1 2 3 4\n", height)
	}
	tb := newTable(t, "[[scene]]\nname = 'a'\nmaps = ['levels/hall.obj']")
	tb.write("levels/hall.obj", floor(1))
	tb.ok(tb.open())
	ann := tb.join("ann", client.Options{})
	expect := func(height float64, hasZone bool) {
		t.Helper()
		if e := tb.next(ann, client.Refreshed); e.Height != height {
			t.Errorf("ann is at the height %v, and not %v", e.Height, height)
		}
		if got := tb.admin("GET", "/api/scenes/a/maps/hall"); strings.Contains(got, "Altar") != hasZone {
			t.Errorf("the map is %s", got)
		}
	}
	tb.write("levels/hall.obj", floor(5))
	expect(5, false)
	tb.write("levels/hall.obj.toml", "[[zone]]\nname = 'Altar'\ncenter = [0, 5, 0]")
	expect(5, true)
	tb.ok(os.Remove(filepath.Join(tb.dir, "levels/hall.obj.toml")))
	expect(5, false)
	tb.admin("POST", "/api/history/map:hall/rollback")
	expect(5, true)
}
