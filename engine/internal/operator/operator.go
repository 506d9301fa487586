// Package operator owns the admin API's routes, which look into a running server and act on it.
// routes.go lists them all.
package operator

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/accounts"
	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/ailink"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/cluster"
	"github.com/hotbay-engine/hotbay/engine/internal/gateway"
	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/journal"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/logs"
	"github.com/hotbay-engine/hotbay/engine/internal/maintenance"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

const (
	// surveyPatience is how long a question to every scene waits for the slowest.
	surveyPatience = 3 * time.Second
	// patience is how long a request waits for one scene, or for the store.
	patience     = 15 * time.Second
	longPatience = 5 * time.Minute
)

// Options are the parts of a server that an operator reaches.
type Options struct {
	Realm    *realm.Realm
	Catalog  *catalog.Catalog
	Accounts *accounts.Accounts
	Store    *store.Store
	Gateway  *gateway.Gateway
	Journals *journal.Folder
	Cluster  *cluster.Node
	// AI is nil on a server that is no realm.
	AI          *ailink.Hub
	Logs        *logs.Handler
	Maintenance *maintenance.Keeper
	Console     http.Handler
	// Status describes the realm, and says whether it takes players.
	Status func() (status any, ready bool)
	// Drain moves all that this node has to the others.
	Drain func(context.Context) error
	// Problems each list some of those that the status shows.
	Problems []func() []string
	// Away is an error for a player who is lent to a mirror.
	Away func(seat.Identity) error
}

// An API answers operators. Its methods may be called from any goroutine.
type API struct {
	Options
	tracer  tracer
	started time.Time
	// uploads has a place for each upload that is being read.
	uploads chan struct{}

	mu sync.Mutex
	// open holds each scene's latest answer, and closed the sum of the scenes that are gone.
	// A scene moves from one to the other under the lock, so a total never falls.
	open   map[*scene.Scene]totals
	closed totals
}

// New makes an API that observes the realm.
func New(o Options) *API {
	api := &API{Options: o, started: time.Now(), uploads: make(chan struct{}, maxUploads), open: map[*scene.Scene]totals{}}
	o.Realm.Observe(realm.Observer{Opening: api.opening})
	node.Serve(o.Realm.Node, api.serveDrain)
	for _, sc := range o.Realm.Scenes() {
		api.opening(sc)
	}
	return api
}

// classify gives an error its status.
func classify(err error) error {
	if _, ok := errors.AsType[*admin.Error](err); ok || err == nil {
		return err
	}
	switch {
	case errors.Is(err, accounts.ErrNotFound), errors.Is(err, scene.ErrClosed), errors.Is(err, scene.ErrLeft):
		return admin.Errorf(http.StatusNotFound, "%v", err)
	case errors.Is(err, accounts.ErrBadBan), errors.Is(err, realm.ErrBadMailing):
		return badRequest("%v", err)
	case errors.Is(err, ledger.ErrGone):
		return admin.Errorf(http.StatusGone, "%v", err)
	}
	return admin.Errorf(http.StatusServiceUnavailable, "a scene or the database does not answer (%v); see `hotbay status`", err)
}

func badRequest(format string, args ...any) error {
	return admin.Errorf(http.StatusBadRequest, format, args...)
}

func unprocessable(format string, args ...any) error {
	return admin.Errorf(http.StatusUnprocessableEntity, format, args...)
}

// operatorOf names whoever has made a request.
func operatorOf(r *http.Request) string { return admin.Caller(r).Name }

// limitOf checks a query's limit, where 0 stands for the usual one.
func limitOf(asked uint, usual, most int) (int, error) {
	switch {
	case asked == 0:
		return usual, nil
	case asked > uint(most):
		return 0, badRequest("limit: %d is too many; ask for %d at most", asked, most)
	}
	return int(asked), nil
}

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

// usage sums, by module, what its copies in the open scenes have used.
func (api *API) usage(ctx context.Context) map[string]any {
	scenes, _ := api.survey(ctx)
	all := map[string]any{}
	for name, u := range usageOf(scenes) {
		all[name] = u
	}
	return all
}
