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
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

//go:embed page
var page embed.FS

// Page holds the sources of the plain page, which knows maps, entities and messages, and no game.
func Page() fs.FS {
	files, _ := fs.Sub(page, "page") // fails only for an invalid name
	return files
}

// Maps answers a route that has the wildcard "name", with the maps that there are at the time. A request may ask for a
// version, and never gets another. inUse finds one that is not current but has a scene on it, as in the middle of a swap.
// Each version of a map is encoded once, at its first request.
func Maps(current func() map[string]*space.Terrain, inUse func(name, version string) *space.Terrain) http.Handler {
	type key struct {
		name    string
		current bool
	}
	type version struct {
		terrain *space.Terrain
		file    func() *bundle.File
	}
	var encoded sync.Map // versions by key
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Maps need no login, and a page from the player's home realm must be able to draw a mirror's.
		w.Header().Set("Access-Control-Allow-Origin", "*")
		k, wanted := key{r.PathValue("name"), true}, r.URL.Query().Get("v")
		t := current()[k.name]
		if wanted != "" && (t == nil || t.ShortVersion() != wanted) {
			k.current, t = false, inUse(k.name, wanted)
		}
		if t == nil {
			encoded.Delete(k)
			w.Header().Set("Cache-Control", "no-store")
			http.Error(w, "this server has no such map, or not in that version", http.StatusNotFound)
			return
		}
		known, _ := encoded.Load(k)
		v, _ := known.(version)
		if v.terrain != t {
			v = version{t, sync.OnceValue(func() *bundle.File { return bundle.NewFile("application/json", encode(k.name, t)) })}
			encoded.Store(k, v)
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
	// On a mesh it has a bottom and a top.
	Bottom *float64 `json:"bottom,omitempty"`
	Top    *float64 `json:"top,omitempty"`
}

type link struct {
	ID       int        `json:"id"`
	Name     string     `json:"name"`
	Area     int        `json:"area"`
	From     [3]float64 `json:"from"`
	To       [3]float64 `json:"to"`
	BothWays bool       `json:"both_ways"`
}

// A file is a map as clients fetch it. A grid has Blocked, and a mesh has Mesh.
type file struct {
	Name     string           `json:"name"`
	Width    int              `json:"width"`
	Height   int              `json:"height"`
	CellSize float64          `json:"cell_size"`
	Blocked  []byte           `json:"blocked,omitempty"`
	Heights  []float32        `json:"heights,omitempty"`
	Zones    []zone           `json:"zones"`
	Mesh     *motion.MeshData `json:"mesh,omitempty"`
	Links    []link           `json:"links,omitempty"`
}

func encode(name string, t *space.Terrain) []byte {
	f := file{Name: name, Width: t.Size.X, Height: t.Size.Y, CellSize: t.CellSize, Blocked: t.Walls(), Heights: t.Heights}
	f.Zones = make([]zone, len(t.Zones))
	for i, z := range t.Zones {
		f.Zones[i] = zone{Name: z.Name, Kind: z.Kind, X: z.X, Y: z.Y, Width: z.Width, Height: z.Height, Shape: z.Shape.String()}
		for _, p := range z.Points {
			f.Zones[i].Points = append(f.Zones[i].Points, [2]float64{p.X, p.Y})
		}
	}
	if m := t.Mesh; m != nil {
		f.CellSize, f.Mesh = 1, new(m.Data())
		for i := range m.Zones {
			f.Zones[i].Bottom, f.Zones[i].Top = &m.Zones[i].Bottom, &m.Zones[i].Top
		}
		for _, l := range m.Links {
			from, to := [3]float64{l.From.X, l.From.Z, l.From.Y}, [3]float64{l.To.X, l.To.Z, l.To.Y}
			f.Links = append(f.Links, link{l.ID, l.Name, l.Area, from, to, l.BothWays})
		}
	}
	data, _ := json.Marshal(f) // only a number that is not finite could fail, and a map that was loaded has none
	return data
}
