package viewer

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/bundle"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/ts"
)

func get(h http.Handler, path string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
	return w
}

func TestAMapIsServedAsTheProtocolSaysAndWithoutItsProperties(t *testing.T) {
	grid, err := maps.NewGrid(5, 2, func(x, y int) bool { return x == 1 && y == 0 || x == 4 && y == 1 })
	if err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	town, _ := space.NewTerrain(&maps.Map{Grid: grid, CellSize: 32, Zones: []maps.Zone{{
		Name: "gate", Kind: "warp", Shape: maps.ShapePolygon, Width: 2, Height: 1,
		Points: []maps.Point{{}, {X: 2}, {X: 0.5, Y: 1}}, Properties: map[string]string{"password": "secret"},
	}}})
	all := map[string]*space.Terrain{"old town": town}
	older, _ := space.NewTerrain(&maps.Map{Grid: grid, CellSize: 16})
	town.Version, older.Version = "0123456789abcdef", "older"
	inUse := func(_, version string) *space.Terrain { return map[string]*space.Terrain{"older": older}[version] }
	mux.Handle("GET /maps/{name}", Maps(func() map[string]*space.Terrain { return all }, inUse))

	const want = `{"name":"old town","width":5,"height":2,"cell_size":32,"blocked":"AgI=","zones":[` +
		`{"name":"gate","kind":"warp","x":0,"y":0,"width":2,"height":1,"shape":"polygon","points":[[0,0],[2,0],[0.5,1]]}]}`
	if w := get(mux, "/maps/old%20town"); w.Body.String() != want || w.Header().Get("Access-Control-Allow-Origin") != "*" {
		t.Errorf("got %s with %v", w.Body, w.Header())
	}
	for version, part := range map[string]string{"0123456789ab": want, "older": `"cell_size":16`, "newer": "no such map"} {
		w := get(mux, "/maps/old%20town?v="+version)
		if !strings.Contains(w.Body.String(), part) || !strings.HasPrefix(w.Header().Get("Cache-Control"), "no-") {
			t.Errorf("version %s is %s with %v", version, w.Body, w.Header())
		}
	}
	if w := get(mux, "/maps/..%2Fhotbay.toml"); w.Code != http.StatusNotFound {
		t.Errorf("an unknown map has status %d", w.Code)
	}
}

func TestThePlainPageAndTheSampleGamesBundleWithGoAlone(t *testing.T) {
	for name, files := range map[string]fs.FS{"plain": Page(), "web": os.DirFS("../../../modules/web")} {
		page := bundle.New(bundle.Options{Name: name, Files: files, Libraries: map[string]fs.FS{"@hotbay/client": ts.Source()}})
		if w := get(page, "/main.js"); w.Code != http.StatusOK || !strings.Contains(w.Body.String(), "WebSocket") {
			t.Errorf("%s: status %d: %.500s", name, w.Code, w.Body)
		}
	}
}
