package ailink

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/ai"
	"github.com/hotbay-engine/hotbay/engine/internal/bus"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	firstRetry = 100 * time.Millisecond
	// With joinTimeout, lastRetry keeps two tries at most 5 s apart.
	lastRetry   = 3 * time.Second
	joinTimeout = 2 * time.Second
)

// ServeOptions describe an AI server.
type ServeOptions struct {
	Bus         *bus.Bus
	Realm, Name string
	// Maps is empty for all.
	Maps     []string
	Patience time.Duration
	Pool     *ai.Pool
	Host     *plugins.Host
	// Catalog holds the AI server's own modules.
	Catalog *catalog.Catalog
	// AllowNative lets the realm send native code that is not among those.
	AllowNative bool
	Log         *slog.Logger

	node string
}

// AnnounceEvery is how often each node of a realm says that it is there.
const AnnounceEvery = time.Second

// Serve joins the realm, or each of its nodes, until ctx ends.
func Serve(ctx context.Context, o ServeOptions) {
	var serving sync.WaitGroup
	defer serving.Wait()
	announced := make(chan string, maxServers)
	stop, err := o.Bus.Subscribe(nodesSubject(o.Realm), func(m bus.Message) {
		select {
		case announced <- string(m.Data):
		default:
		}
	})
	if err != nil {
		o.Log.Error("the realm's nodes cannot be listened for", "error", err)
		return
	}
	defer stop()
	type link struct {
		heard time.Time
		end   context.CancelFunc
	}
	// The link without a name is to a realm that is one server.
	links := map[string]link{}
	for node, tick := "", time.Tick(AnnounceEvery); ctx.Err() == nil; {
		l := links[node]
		if l.end == nil && word.MatchString(cmp.Or(node, "0")) {
			var life context.Context
			life, l.end = context.WithCancel(ctx)
			own := o
			own.node = node
			serving.Go(func() { serveNode(life, own) })
		}
		if l.end != nil {
			links[node] = link{time.Now(), l.end}
		}
		for node = ""; node == "" && len(links) > 0 && ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case node = <-announced:
			case <-tick:
				maps.DeleteFunc(links, func(name string, l link) bool {
					gone := time.Since(l.heard) > o.Patience+2*AnnounceEvery && (name != "" || len(links) > 1)
					if gone {
						l.end()
					}
					return gone
				})
			}
		}
	}
}

// serveNode joins one server, again and again, until ctx ends.
func serveNode(ctx context.Context, o ServeOptions) {
	var told string
	for pause := firstRetry; ; pause = min(2*pause, lastRetry) {
		joined, err := serveSession(ctx, o)
		switch {
		case ctx.Err() != nil:
			return
		case joined:
			o.Log.Warn("the link to the realm is lost, and all NPCs are let go", "cause", err)
			pause, told = firstRetry, ""
		case err.Error() != told:
			o.Log.Warn("cannot join the realm yet, and will keep trying", "realm", o.Realm, "cause", err)
			told = err.Error()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// A session is the AI server's end of one, and all that it holds for the realm.
type session struct {
	*pipe
	ServeOptions
	id string
	// stale has a signal when wants or own has changed.
	stale chan struct{}

	state sync.Mutex
	wants wants
	// own and fetched hold modules by the hash that they are offered under.
	own, fetched map[string]*plugins.Module
	answered     offers
	workers      map[uint64]*ai.Worker
}

func serveSession(ctx context.Context, o ServeOptions) (joined bool, err error) {
	s := &session{
		pipe: newPipe(ctx, o.Bus), ServeOptions: o, id: rand.Text(), stale: make(chan struct{}, 1),
		fetched: map[string]*plugins.Module{}, workers: map[uint64]*ai.Worker{},
	}
	defer s.clear()
	stop, err := o.Bus.Subscribe(subject(s.id, "down"), func(m bus.Message) { s.receive(m.Data, s.obey) })
	if err != nil {
		return false, err
	}
	defer stop()
	if err := s.join(); err != nil {
		return false, err
	}
	o.Log.Info("joined the realm", "realm", o.Realm, "name", o.Name, "maps", o.Maps)
	var following sync.WaitGroup
	defer following.Wait()
	following.Go(s.followModules)
	return true, s.pump(subject(s.id, "up.records"), o.Patience)
}

func (s *session) join() error {
	ctx, cancel := context.WithTimeout(s.ctx, joinTimeout)
	defer cancel()
	request, err := json.Marshal(hello{version, s.id, s.Name, s.Maps})
	if err != nil {
		return err
	}
	refusal, err := s.Bus.Request(ctx, joinSubject(s.Realm, s.node), request)
	switch {
	case errors.Is(err, bus.ErrNobody):
		return fmt.Errorf("no realm named %q is on this NATS", s.Realm)
	case len(refusal) > 0:
		return errors.New(string(refusal))
	}
	return err
}

func (s *session) clear() {
	s.fail(nil)
	for _, w := range s.workers {
		w.Close()
	}
	release(s.own)
	release(s.fetched)
}

func release(modules map[string]*plugins.Module) {
	for _, m := range modules {
		m.Release()
	}
}

func (s *session) obey(r *abi.Reader) error {
	s.state.Lock()
	defer s.state.Unlock()
	switch r.Op() {
	case opWant:
		s.wants = wants{}
		s.askSync()
		return json.Unmarshal(r.Bytes(), &s.wants)
	case opThink:
		number, hash, scene := r.U64(), r.Bytes(), r.Bytes()
		if s.workers[number] == nil {
			s.hire(number, string(hash), string(scene))
		}
		// Without a worker, the module has just gone, and the realm has been sent word of that.
		if w := s.workers[number]; w != nil {
			w.Think(r.Bytes())
		}
	case opClose:
		if number := r.U64(); s.workers[number] != nil {
			s.workers[number].Close()
			delete(s.workers, number)
		}
	}
	return nil
}

func (s *session) hire(number uint64, hash, scene string) {
	job := ai.Job{
		Module: s.fetched[hash], Scene: scene,
		Intend: func(turns []byte) { s.send(opTurns, func(w *abi.Writer) { w.U64(number).Bytes(turns) }) },
		Report: func(f catalog.FaultReport) { s.sendJSON(opFault, f) },
	}
	if job.Module == nil {
		job.Module, job.Report = s.own[hash], s.Catalog.Report
	}
	if job.Module != nil {
		s.workers[number] = s.Pool.Open(job)
	}
}
