// Package engine runs a Hotbay server: Start a game's folder, and Close it.
// One process may run several.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/accounts"
	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/gateway"
	"github.com/hotbay-engine/hotbay/engine/internal/journal"
	"github.com/hotbay-engine/hotbay/engine/internal/keyfile"
	"github.com/hotbay-engine/hotbay/engine/internal/logs"
	"github.com/hotbay-engine/hotbay/engine/internal/maintenance"
	"github.com/hotbay-engine/hotbay/engine/internal/memory"
	"github.com/hotbay-engine/hotbay/engine/internal/operator"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/internal/folder"
	"github.com/hotbay-engine/hotbay/plugins"
)

// Options are what the command line adds to hotbay.toml. What is left empty comes from that file.
type Options struct {
	// KCP is a UDP address, and HTTP and Admin are TCP addresses. Port 0 is any free one.
	KCP, HTTP, Admin string
	// Data is the folder for all that is saved; "data" in the game's folder by default.
	Data string
	// Settings is another file to read in place of the game's hotbay.toml.
	Settings string
	// Cache is the folder for compiled modules, which servers may share; "cache" in Data by default.
	Cache string
	// Roles are any of realm, match and mirror.
	Roles []string
	// Node is this server's name among the nodes of its realm; the host's by default. NodeURL leads clients to its HTTP address
	// and NodeKCP to its UDP address, past any load balancer.
	Node, NodeURL, NodeKCP string
	// Guests lets clients log in by a name alone.
	Guests bool
	// ShowErrors gives clients the text of modules' errors, as `hotbay dev` does. Otherwise only a veto's reaches them.
	ShowErrors bool
	// ForceFolder lets the files of the modules folder break the schema, as `hotbay dev` does.
	ForceFolder bool
	// AllowProcessUpload lets the admin API load native code, which runs outside the sandbox.
	AllowProcessUpload bool
	// Token is the admin API's; by default HOTBAY_TOKEN, or else one that is made and kept in Data.
	Token string

	// Log takes the server's log, as text or as JSON, with debug lines if Verbose. It may be nil.
	Log              io.Writer
	LogJSON, Verbose bool
}

// A Server is a running game.
type Server struct {
	dir      string
	options  Options
	settings *settings
	started  time.Time
	ready    atomic.Bool

	logs        *logs.Handler
	log         *slog.Logger
	keys        *keyfile.Watcher
	store       *store.Store
	host        *plugins.Host
	catalog     *catalog.Catalog
	realm       *realm.Realm
	journals    *journal.Folder
	accounts    *accounts.Accounts
	maintenance *maintenance.Keeper
	gateway     *gateway.Gateway
	admin       *admin.Server
	operator    *operator.API
	// problems each list what the status should say of one piece of background work.
	problems []func() []string
	// pages serves the HTTP address, whose URL is httpURL.
	pages    *http.ServeMux
	listener net.Listener
	httpURL  string
	nodes    nodesPart
	cluster  clusterPart
	ai       aiPart

	// closers undo what Start did, and run in reverse.
	closers []func(context.Context) error
	closed  sync.Once
	err     error
}

// Start runs the game in dir, and returns once it takes players. ctx covers the start alone.
func Start(ctx context.Context, dir string, o Options) (*Server, error) {
	o.Data = cmp.Or(o.Data, filepath.Join(dir, "data"))
	s := &Server{dir: dir, options: o, started: time.Now(), pages: http.NewServeMux()}
	for _, step := range []func(context.Context) error{
		s.readSettings, s.openLog, s.watchKeys, s.openBus, s.openStore, s.joinNodes, s.openAccounts, s.openModules, s.openJournals,
		s.listen, s.beNode, s.followPlan, s.openCluster, s.openAI,
		s.startRealm, s.tendNode, s.keepMaintenance, s.startCluster, s.eraseDeleted, s.scheduleBackups, s.openWeb, s.openAdmin, s.serve,
	} {
		if err := step(ctx); err != nil {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
			defer cancel()
			return nil, errors.Join(err, s.Close(ctx))
		}
	}
	s.ready.Store(true)
	return s, nil
}

func (s *Server) onClose(f func(context.Context) error) { s.closers = append(s.closers, f) }

// onStop is onClose for what neither waits long nor fails.
func (s *Server) onStop(f func()) { s.onClose(func(context.Context) error { f(); return nil }) }

// Close tells the players, saves everything and stops. One of several nodes first moves its scenes to the others.
// If ctx ends first, it stops anyway; what players were told is saved either way. An error says what was cut short.
func (s *Server) Close(ctx context.Context) error {
	s.closed.Do(func() {
		if s.ready.Load() {
			s.drainToStop(ctx)
		}
		if s.ready.Swap(false) {
			s.log.Info("stopping: telling the players and saving")
		}
		for _, closer := range slices.Backward(s.closers) {
			s.err = errors.Join(s.err, closer(ctx))
		}
	})
	return s.err
}

// Lost is closed when another server has taken over the realm's database, or that has gone back to
// an earlier state. This server must then be closed, and StoreDown says which it was.
func (s *Server) Lost() <-chan struct{} { return s.store.Lost() }

// StoreDown says why nothing can be saved just now, or is nil.
func (s *Server) StoreDown() error { return s.store.Down() }

// URL is where clients log in, and where the playable page is.
func (s *Server) URL() string { return s.httpURL }

// KCPAddr is the UDP address that clients play on.
func (s *Server) KCPAddr() string { return s.gateway.Addr().String() }

// AdminURL is where the admin API and the console are.
func (s *Server) AdminURL() string { return s.admin.URL() }

// AdminToken is the operator's token.
func (s *Server) AdminToken() string { return s.admin.Token(admin.Operator) }

// ReadModules swaps in what has been saved in the game's folder, without waiting for the server to notice it.
func (s *Server) ReadModules(ctx context.Context) { s.catalog.CatchUp(ctx) }

// DataDir is the folder for all that is saved.
func (s *Server) DataDir() string { return s.options.Data }

func (s *Server) openLog(context.Context) error {
	o := logs.Options{JSON: s.options.LogJSON}
	if s.options.Verbose {
		o.Level = slog.LevelDebug
	}
	s.logs = logs.New(cmp.Or(s.options.Log, io.Discard), o)
	s.log = slog.New(s.logs)
	s.onStop(s.logs.Close)
	for _, warning := range s.settings.plan.Warnings {
		s.log.Warn(warning)
	}
	return nil
}

func (s *Server) watchKeys(ctx context.Context) error {
	s.keys = keyfile.NewWatcher(s.log)
	s.problems = append(s.problems, s.keys.Problems)
	s.keep(ctx, s.keys.Run)
	return nil
}

func (s *Server) openStore(ctx context.Context) (err error) {
	shared, err := s.newNode()
	if err != nil {
		return err
	}
	s.store, err = store.Open(ctx, store.Options{
		Settings: s.settings.Store.Settings, Dir: s.options.Data, Realm: s.settings.Realm.Name, RealmID: s.settings.Realm.ID, Logger: s.log,
		Ledger:      s.settings.Ledger,
		CommitDelay: time.Duration(s.settings.Store.CommitDelayMS) * time.Millisecond,
		OnPost:      s.deliver, Node: shared,
	})
	if err != nil {
		return err
	}
	s.onClose(s.store.Close)
	return nil
}

func (s *Server) openModules(ctx context.Context) (err error) {
	limits := plugins.Limits{CacheMiB: s.settings.Limits.CacheMiB} // the plan gives each module the others
	if s.host, err = plugins.NewHost(plugins.HostOptions{Dir: cacheOf(s.dir, s.options), Limits: limits, Logger: s.log}); err != nil {
		return err
	}
	s.onStop(s.host.Close)
	modules, err := folder.Find(s.dir, "modules")
	if err != nil {
		return err
	}
	s.settings.plan.World.ShowErrors = s.options.ShowErrors
	s.catalog, err = catalog.Open(ctx, catalog.Options{
		Host: s.host, Folder: modules, Dir: filepath.Join(s.options.Data, "modules"),
		Plan: s.settings.plan, Replan: s.replan, Shelf: s.store, AllowProcessUpload: s.options.AllowProcessUpload, Logger: s.log,
		Audit: s.auditSwap, ForceFolder: s.options.ForceFolder,
		Peers: s.peers(), Node: s.nodes.Name, Joining: s.nodes.joining,
	})
	if err != nil {
		return err
	}
	s.onStop(s.catalog.Close)
	s.catalog.Judge()
	if err := s.catalog.Missing(); err != nil {
		s.log.Error("a module that the game needs has failed", "error", err)
	}
	if _, err := memory.Measure(); err != nil {
		s.log.Warn("free memory cannot be measured, so only max_instances limits instances", "error", err)
	}
	guard := &memory.Guard{Measure: memory.Measure}
	s.realm = realm.New(realm.Options{
		Store: s.store, Catalog: s.catalog, Log: s.log, Ledger: s.settings.Ledger.Enabled, Room: guard.Admit,
		Node: s.nodes.Node, Sharing: realm.Sharing{Claim: s.store.Claim, Resume: s.resume},
	})
	s.nodes.realm.Store(s.realm)
	s.realm.Observe(realm.Observer{Admit: func(p *scene.Player) error { return s.accounts.Banned(p.Identity, p.Link().Address()) }})
	return nil
}

func (s *Server) startRealm(ctx context.Context) error {
	s.onClose(s.realm.Close)
	if err := s.realm.Start(ctx, s.hasRole("realm")); err != nil {
		return fmt.Errorf("the realm cannot start: %w", err)
	}
	s.catalog.Watch(context.WithoutCancel(ctx))
	return nil
}

func (s *Server) keepMaintenance(ctx context.Context) (err error) {
	if s.maintenance, err = maintenance.New(ctx, s.realm); err != nil {
		return fmt.Errorf("the realm's maintenance cannot be read: %w", err)
	}
	s.keep(ctx, s.maintenance.Run)
	return nil
}

// keep has run go on until its place among the closers, where its context ends.
func (s *Server) keep(ctx context.Context, run func(context.Context)) {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	s.onStop(running.Wait)
	s.onStop(stop)
}
