package operator

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
)

func (api *API) opening(sc *scene.Scene) (closed func()) {
	api.mu.Lock()
	api.open[sc] = totals{}
	api.mu.Unlock()
	api.tracer.add(sc)
	return func() {
		api.tracer.remove(sc)
		api.mu.Lock()
		defer api.mu.Unlock()
		delete(api.open, sc)
		api.closed.add(totalsOf(sc.LastStats()))
		maps.DeleteFunc(api.closed.measures, func(m inspect.Measure, _ float64) bool { return m.Gauge })
	}
}

// totals are the counters that add up over scenes.
type totals struct {
	ticks, refused, faults, searches, dropped uint64
	messages                                  map[uint16]module.MessageStats
	measures                                  map[inspect.Measure]float64
}

func totalsOf(st inspect.Stats) totals {
	return totals{st.Tick, st.Refused, st.Faults, st.Searches, st.Dropped, st.Messages, st.Measures}
}

func (t *totals) add(o totals) {
	t.ticks, t.refused, t.faults = t.ticks+o.ticks, t.refused+o.refused, t.faults+o.faults
	t.searches, t.dropped = t.searches+o.searches, t.dropped+o.dropped
	if t.messages == nil {
		t.messages, t.measures = map[uint16]module.MessageStats{}, map[inspect.Measure]float64{}
	}
	for m, value := range o.measures {
		t.measures[m] += value
	}
	for id, m := range o.messages {
		sum := t.messages[id]
		t.messages[id] = module.MessageStats{Count: sum.Count + m.Count, Bytes: sum.Bytes + m.Bytes, Errors: sum.Errors + m.Errors, Time: sum.Time + m.Time}
	}
}

// survey asks every scene at once. Its list, by name, leaves out a scene that closes or
// does not answer; its totals cover every scene since the server started.
func (api *API) survey(ctx context.Context) ([]sceneRow, totals) {
	ctx, cancel := context.WithTimeout(ctx, surveyPatience)
	defer cancel()
	api.mu.Lock()
	scenes := slices.Collect(maps.Keys(api.open))
	api.mu.Unlock()
	rows := make([]sceneRow, len(scenes))
	var asking sync.WaitGroup
	for i, sc := range scenes {
		asking.Go(func() {
			if st, err := sc.Stats(ctx); err == nil {
				rows[i] = describeScene(sc, st)
			}
		})
	}
	asking.Wait()

	var sum totals
	api.mu.Lock()
	for i, sc := range scenes {
		if last, open := api.open[sc]; open && rows[i].Tick > last.ticks {
			api.open[sc] = totalsOf(rows[i].Stats)
		}
	}
	for _, t := range api.open {
		sum.add(t)
	}
	sum.add(api.closed)
	api.mu.Unlock()
	rows = slices.DeleteFunc(rows, func(r sceneRow) bool { return r.Name == "" })
	slices.SortFunc(rows, func(a, b sceneRow) int { return strings.Compare(a.Name, b.Name) })
	return rows, sum
}

type usage struct {
	module.Stats
	Copies int `json:"copies"`
}

func usageOf(scenes []sceneRow) map[string]usage {
	all := map[string]usage{}
	for _, sc := range scenes {
		for _, m := range sc.Modules {
			u := all[m.Name]
			u.Add(m)
			u.Copies++
			all[m.Name] = u
		}
	}
	return all
}

// A census is one node's survey, with what its scenes that are gone have used of some versions.
type (
	censusOrder struct{ Hashes []string }
	census      struct {
		Scenes   []sceneRow
		Messages map[uint16]module.MessageStats
		Retired  map[string]module.Stats
	}
)

func (api *API) ownCensus(ctx context.Context, o censusOrder) census {
	scenes, sum := api.survey(ctx)
	c := census{scenes, sum.messages, map[string]module.Stats{}}
	for i := range scenes {
		scenes[i].Node = api.Realm.Node.Name
	}
	for _, hash := range o.Hashes {
		c.Retired[hash] = api.Realm.Retired(hash)
	}
	return c
}

func (api *API) serveCensus(_ saved.NodeID, o censusOrder, reply func(census, error)) {
	go func() { reply(api.ownCensus(context.Background(), o), nil) }()
}

// census is that of the whole realm, but for any node that does not answer.
func (api *API) census(r *http.Request, hashes ...string) census {
	order := censusOrder{hashes}
	all := api.ownCensus(r.Context(), order)
	if _, spreads := admin.Echo(r); !spreads {
		return all
	}
	ctx, cancel := context.WithTimeout(r.Context(), surveyPatience)
	defer cancel()
	var mu sync.Mutex
	api.withPeers(func(to saved.NodeID) {
		c, _ := node.Call[census](ctx, api.Realm.Node, to, order) // it is empty then
		mu.Lock()
		defer mu.Unlock()
		all.Scenes = append(all.Scenes, c.Scenes...)
		(&totals{messages: all.Messages}).add(totals{messages: c.Messages})
		for hash, used := range c.Retired {
			used.Add(all.Retired[hash])
			all.Retired[hash] = used
		}
	})
	slices.SortFunc(all.Scenes, func(a, b sceneRow) int { return strings.Compare(a.Name, b.Name) })
	return all
}
