// Package viewer shows any game in a browser: its maps as JSON, and a plain page for a game that has none of its own.
package viewer

import (
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"sync"

	"github.com/hotbay-engine/hotbay/engine/internal/bundle"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/maps"
)

//go:embed page
var page embed.FS

// Page holds the sources of the plain page, which knows maps, entities and messages, and no game.
func Page() fs.FS {
	files, _ := fs.Sub(page, "page") // fails only for an invalid name
	return files
}

// Maps answers a route that has the wildcard "name", with the maps that there are at the time.
// Each version of a map is encoded once, at its first request.
func Maps(current func() map[string]*space.Terrain) http.Handler {
	type version struct {
		terrain *space.Terrain
		file    func() *bundle.File
	}
	var encoded sync.Map // versions by name
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Maps need no login, and a page from the player's home realm must be able to draw a mirror's.
		w.Header().Set("Access-Control-Allow-Origin", "*")
		name := r.PathValue("name")
		t := current()[name]
		if t == nil {
			encoded.Delete(name)
			http.Error(w, "this server has no such map", http.StatusNotFound)
			return
		}
		known, _ := encoded.Load(name)
		v, _ := known.(version)
		if v.terrain != t {
			v = version{t, sync.OnceValue(func() *bundle.File { return bundle.NewFile("application/json", encode(name, t.Map)) })}
			encoded.Store(name, v)
		}
		v.file().ServeHTTP(w, r)
	})
}

// A zone leaves out its properties, which are the modules' business and may be secrets of the game.
type zone struct {
	Name   string       `json:"name"`
	Kind   string       `json:"kind"`
	X      float64      `json:"x"`
	Y      float64      `json:"y"`
	Width  float64      `json:"width"`
	Height float64      `json:"height"`
	Shape  string       `json:"shape"`
	Points [][2]float64 `json:"points,omitempty"`
}

func encode(name string, m *maps.Map) []byte {
	w, h := m.Grid.Width(), m.Grid.Height()
	blocked := make([]byte, (w*h+7)/8)
	for i := range w * h {
		if !m.Grid.Walkable(maps.Cell{X: i % w, Y: i / w}) {
			blocked[i/8] |= 1 << (i % 8)
		}
	}
	zones := make([]zone, len(m.Zones))
	for i, z := range m.Zones {
		zones[i] = zone{z.Name, z.Kind, z.X, z.Y, z.Width, z.Height, z.Shape.String(), nil}
		for _, p := range z.Points {
			zones[i].Points = append(zones[i].Points, [2]float64{p.X, p.Y})
		}
	}
	// Only a number that is not finite could fail, and a map that was loaded has none.
	data, _ := json.Marshal(struct {
		Name     string    `json:"name"`
		Width    int       `json:"width"`
		Height   int       `json:"height"`
		CellSize float64   `json:"cell_size"`
		Blocked  []byte    `json:"blocked"`
		Heights  []float32 `json:"heights,omitempty"`
		Zones    []zone    `json:"zones"`
	}{name, w, h, m.CellSize, blocked, m.Heights, zones})
	return data
}
