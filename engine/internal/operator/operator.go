// Package operator owns the admin API's routes, which look into a running server and act on it.
// routes.go lists them all.
package operator

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/accounts"
	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/ailink"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/cluster"
	"github.com/hotbay-engine/hotbay/engine/internal/gateway"
	"github.com/hotbay-engine/hotbay/engine/internal/journal"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/logs"
	"github.com/hotbay-engine/hotbay/engine/internal/maintenance"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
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
}

// An API answers operators. Its methods may be called from any goroutine.
type API struct {
	Options
	tracer tracer
	// awayFollowers holds an awayFollower by its name.
	awayFollowers sync.Map
	relay         *relay
	started       time.Time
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
	node.Serve(o.Realm.Node, api.serveCensus)
	node.Serve(o.Realm.Node, api.serveBans)
	o.Realm.OnChange(bansTopic, api.reloadBans)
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
	if _, ok := errors.AsType[admin.Elsewhere](err); ok {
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
