package operator

import (
	"net/http"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/mind"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

const (
	usualEntities = 2000
	maxEntities   = 20_000
	// recentTicks is how many ticks a scene's percentiles cover.
	recentTicks = 200
)

func (api *API) scenes(r *http.Request, _ admin.None) ([]sceneRow, error) {
	return api.census(r).Scenes, nil
}

func (api *API) scene(name string) (*scene.Scene, error) {
	if sc := api.Realm.Scene(name); sc != nil {
		return sc, nil
	}
	if holder, open := api.Realm.Holders()[name]; open && api.on(holder) != nil {
		return nil, api.on(holder)
	}
	return nil, admin.Errorf(http.StatusNotFound, "no scene %q is open; `hotbay scene list` names those that are", name)
}

type sceneRow struct {
	inspect.Stats
	Node    string        `json:"node,omitempty" doc:"the one that runs it, in a realm of several"`
	Period  time.Duration `json:"period_ns" doc:"the time between two ticks"`
	TickP50 time.Duration `json:"tick_p50_ns" doc:"over the latest 200 ticks, as are the next two"`
	TickP99 time.Duration `json:"tick_p99_ns"`
	TickMax time.Duration `json:"tick_max_ns"`
}

func describeScene(sc *scene.Scene, st inspect.Stats) sceneRow {
	row := sceneRow{Stats: st, Period: sc.Period()}
	row.Maps = append([]string{}, st.Maps...)
	if ticks := st.Ticks.Since(st.Ticks.Count - min(st.Ticks.Count, recentTicks)); len(ticks) > 0 {
		slices.Sort(ticks)
		last := len(ticks) - 1
		row.TickP50, row.TickP99, row.TickMax = ticks[last/2], ticks[last*99/100], ticks[last]
	}
	return row
}

type timingQuery struct {
	Name   string `path:"name"`
	Ticks  uint64 `query:"ticks" doc:"leave out this many ticks, as counted by an earlier answer"`
	Pauses uint64 `query:"pauses" doc:"the same for swaps"`
}

// timing has counts since the scene opened, and the latest times, oldest first.
type timing struct {
	Ticks   uint64          `json:"ticks"`
	Pauses  uint64          `json:"pauses"`
	TickNS  []time.Duration `json:"tick_ns"`
	PauseNS []time.Duration `json:"pause_ns"`
}

func (api *API) timing(r *http.Request, q timingQuery) (timing, error) {
	sc, err := api.scene(q.Name)
	if err != nil {
		return timing{}, err
	}
	st, err := sc.Stats(r.Context())
	return timing{st.Ticks.Count, st.Pauses.Count, st.Ticks.Since(q.Ticks), st.Pauses.Since(q.Pauses)}, err
}

type terrainQuery struct {
	Name string `path:"name"`
	Map  string `path:"map"`
}

type terrain struct {
	Name    string           `json:"name"`
	Width   int              `json:"width"`
	Height  int              `json:"height"`
	Blocked []byte           `json:"blocked,omitempty" doc:"a bit for each cell, row by row, lowest bit first; without the doors"`
	Zones   []zone           `json:"zones"`
	X       int              `json:"x" doc:"with y, the corner at which the map begins"`
	Y       int              `json:"y"`
	Mesh    *motion.MeshData `json:"mesh,omitempty" doc:"in place of blocked, as docs/protocol.md gives it"`
	Links   [][2][2]float64  `json:"links,omitempty" doc:"the x and y of each one's start and end"`
}

type zone struct {
	ID         int               `json:"id"`
	Name       string            `json:"name"`
	Kind       string            `json:"kind"`
	Shape      string            `json:"shape"`
	X          float64           `json:"x"`
	Y          float64           `json:"y"`
	Width      float64           `json:"width"`
	Height     float64           `json:"height"`
	Points     [][2]float64      `json:"points,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
}

func noMap(sceneName, name string) error {
	return admin.Errorf(http.StatusNotFound, "scene %s has no map %q; `hotbay scene list` names its maps", sceneName, name)
}

func (api *API) terrain(_ *http.Request, q terrainQuery) (terrain, error) {
	sc, err := api.scene(q.Name)
	if err != nil {
		return terrain{}, err
	}
	m := sc.Terrain(q.Map)
	if m == nil {
		return terrain{}, noMap(q.Name, q.Map)
	}
	out := terrain{Name: m.Name, X: m.Low.X, Y: m.Low.Y, Width: m.Size.X, Height: m.Size.Y, Blocked: m.Walls(), Zones: []zone{}}
	if m.Mesh != nil {
		out.Mesh = new(m.Mesh.Data())
		for _, l := range m.Mesh.Links {
			out.Links = append(out.Links, [2][2]float64{{l.From.X, l.From.Z}, {l.To.X, l.To.Z}})
		}
	}
	for _, z := range m.Zones {
		shown := zone{z.ID, z.Name, z.Kind, z.Shape.String(), z.X, z.Y, z.Width, z.Height, nil, z.Properties}
		for _, p := range z.Points {
			shown.Points = append(shown.Points, [2]float64{p.X, p.Y})
		}
		out.Zones = append(out.Zones, shown)
	}
	return out, nil
}

type entitiesQuery struct {
	Name  string `path:"name"`
	Map   string `query:"map" doc:"only those on this map; the doors are this map's, or else the first's"`
	Limit uint   `query:"limit" doc:"2,000 by default, and 20,000 at most"`
}

func (api *API) entities(r *http.Request, q entitiesQuery) (none inspect.MapState, err error) {
	sc, err := api.scene(q.Name)
	if err != nil {
		return none, err
	}
	if q.Map != "" && sc.Terrain(q.Map) == nil {
		return none, noMap(q.Name, q.Map)
	}
	limit, err := limitOf(q.Limit, usualEntities, maxEntities)
	if err != nil {
		return none, err
	}
	return sc.MapState(r.Context(), q.Map, limit)
}

type entityQuery struct {
	Name string `path:"name"`
	ID   uint64 `path:"id"`
}

type entity struct {
	inspect.EntityInfo
	AI *mind.Info `json:"ai,omitempty" doc:"of an NPC with a behaviour"`
}

func (api *API) entity(r *http.Request, q entityQuery) (entity, error) {
	sc, err := api.scene(q.Name)
	if err != nil {
		return entity{}, err
	}
	info, err := sc.Inspect(r.Context(), 0, q.ID)
	if err != nil {
		return entity{}, err
	}
	if info == nil {
		return entity{}, admin.Errorf(http.StatusNotFound, "scene %s has no entity %d; it may have gone", q.Name, q.ID)
	}
	out := entity{EntityInfo: *info}
	out.Attributes = api.shownValues(info.Attributes)
	if q.ID == 0 {
		out.Kind = "scene"
	} else if info.Kind == "npc" {
		if out.AI, err = sc.InspectMind(r.Context(), q.ID); out.AI != nil {
			out.AI.Notes = api.shownValues(out.AI.Notes)
		}
	}
	return out, err
}
