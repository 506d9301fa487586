package plugins

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	// A process that fails is started again after a pause, which doubles until a request succeeds.
	firstBackOff = 50 * time.Millisecond
	maxBackOff   = 5 * time.Second
	// overdueGrace is how long a service may run on after its request has ended,
	// before its process counts as stuck.
	overdueGrace = 2 * time.Second
)

// ErrBusy is Serve's error when a module's queue of requests is full.
var ErrBusy = errors.New("too many requests are waiting; ask less often, or raise service_calls or service_queue")

var errBystander = errors.New("its process ended while it served this request and others; ask again")

// services runs a module's requests in one process, each on a connection and copy of its own.
type services struct {
	module   *Module
	slots    chan struct{} // one for each request that runs
	opening  chan struct{} // held while a process or a copy starts, so set-ups never overlap
	admitted atomic.Int64
	alive    context.Context
	stop     context.CancelFunc
	calls    sync.WaitGroup

	mu      sync.Mutex
	current *server
	backOff time.Duration
	retryAt time.Time
}

// A server is a process that takes requests. Once it is no longer the current
// one, it ends with its last request. The services' mutex guards it.
type server struct {
	*process
	idle  []*socketCopy
	users int
	// suspects counts the requests that may have ended the process: the players'
	// that are under way or were lost with it, and the one that was blamed.
	suspects int
}

func (s *services) init(m *Module) {
	s.module, s.slots, s.opening = m, make(chan struct{}, m.Limits.ServiceCalls), make(chan struct{}, 1)
	s.alive, s.stop = context.WithCancel(m.host.alive)
}

// A Failure is the error that a service has answered with.
type Failure struct {
	Reason string
	Veto   bool
}

func (f *Failure) Error() string { return f.Reason }

// Serve asks one of a process module's services, and waits until it answers or
// ctx ends. An OpFail gives a *Failure. If the process faults
// the error wraps a *Fault, and if ctx ends it is ctx's. Of the requests without a
// player that are lost with the process, at most one gets a *Fault, and none if a
// player's request was under way, since that may have been the cause.
func (m *Module) Serve(ctx context.Context, service string, payload []byte, player uint64) ([]byte, error) {
	if !slices.ContainsFunc(m.Manifest.Provides, func(p abi.Provision) bool { return p.Role == abi.RoleService && p.Name == service }) {
		return nil, fmt.Errorf("module %s has no service %.80q", m.Manifest.Name, service)
	}
	s, limits := &m.services, m.Limits
	defer s.admitted.Add(-1)
	if s.admitted.Add(1) > int64(limits.ServiceCalls)+int64(limits.ServiceQueue) {
		return nil, fmt.Errorf("module %s: %w", m.Manifest.Name, ErrBusy)
	}
	ctx, end, err := m.host.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	if err := m.hold(); err != nil {
		return nil, err
	}
	defer m.Release()
	select {
	case s.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}

	// The request runs aside, because a caller that gives up must not cost the others their process.
	answer, done := &serviceAnswer{log: m.log}, make(chan error, 1)
	request := serviceRequest{service, slices.Clone(payload), player}
	s.calls.Go(func() {
		defer func() { <-s.slots }()
		done <- s.run(ctx, request, answer)
	})
	select {
	case err = <-done:
	case <-ctx.Done():
	}
	// A service that obeys its timeout fails at the same moment, with an error of its own.
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		return nil, context.DeadlineExceeded
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("module %s: %w", m.Manifest.Name, err)
	}
	return answer.reply, answer.err
}

type serviceRequest struct {
	service string
	payload []byte
	player  uint64
}

func (s *services) run(ctx context.Context, r serviceRequest, answer *serviceAnswer) error {
	srv, c, err := s.take(ctx)
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		s.give(srv, c, false)
		return err
	}
	var timeoutMS int64
	if deadline, ok := ctx.Deadline(); ok {
		timeoutMS = min(max(time.Until(deadline).Milliseconds(), 0)+1, math.MaxUint32)
	}
	input := new(abi.Writer).Begin(abi.OpServe).Text(r.service).Bytes(r.payload).U32(uint32(timeoutMS)).U64(r.player).Done()

	s.suspect(srv, r, 1)
	finished := make(chan error, 1)
	go func() { finished <- c.run(0, input, answer) }()
	var overdue <-chan time.Time
	for ended := ctx.Done(); ; {
		select {
		case <-ended:
			ended, overdue = nil, time.After(overdueGrace)
			continue
		case <-overdue:
		case <-s.alive.Done():
		case err = <-finished:
			return s.finish(srv, c, r, err)
		}
		c.Close()
		s.give(srv, nil, true)
		return <-finished
	}
}

// finish returns a copy after its request, and completes the request's error.
func (s *services) finish(srv *server, c *socketCopy, r serviceRequest, err error) error {
	f, _ := errors.AsType[*Fault](err)
	lost := f != nil && f.Kind == "exit"
	if !lost {
		s.suspect(srv, r, -1)
	}
	if err == nil {
		s.mu.Lock()
		s.backOff = 0
		s.mu.Unlock()
		s.give(srv, c, false)
		return nil
	}
	c.Close()
	if lost && srv.child != nil {
		select {
		case <-srv.child.exited:
			err = s.mourn(srv)
		case <-time.After(overdueGrace):
		}
	}
	s.give(srv, nil, lost)
	if lost && r.player == 0 && !s.blame(srv) {
		return errBystander
	}
	return err
}

// suspect counts a player's request in or out.
func (s *services) suspect(srv *server, r serviceRequest, change int) {
	if r.player != 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		srv.suspects += change
	}
}

// blame reports, once for a process that has ended, that the module itself is at fault.
func (s *services) blame(srv *server) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	srv.suspects++
	return srv.suspects == 1
}

// mourn logs why a process has died, and returns that.
func (s *services) mourn(srv *server) *Fault {
	f := srv.child.exitFault()
	s.module.log.write(slog.LevelError, "", fmt.Appendf(nil, "the services' process failed: %v\n%s", f, f.Stack))
	return f
}

// take returns a copy that is set up and free, starting what is missing.
func (s *services) take(ctx context.Context) (*server, *socketCopy, error) {
	srv, c := s.borrow()
	if c != nil {
		return srv, c, nil
	} else if srv != nil {
		s.give(srv, nil, false)
	}
	select {
	case s.opening <- struct{}{}:
		defer func() { <-s.opening }()
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	if srv, c = s.borrow(); c != nil {
		return srv, c, nil
	}
	m := s.module
	e := env{limits: m.Limits, log: m.log}
	var err error
	if srv == nil {
		if srv, err = s.launch(ctx, e); err != nil {
			return nil, nil, err
		}
	}
	// What is started here serves later requests too, so it does not end with this one.
	if c, err = srv.connect(s.alive, e); err == nil {
		if err = m.setUp(s.alive, c, StartOptions{Role: abi.RoleService}); err == nil {
			return srv, c, nil
		}
		c.Close()
	}
	s.give(srv, nil, true)
	return nil, nil, startFault(err)
}

// startFault makes a failure to start a *Fault, so that no caller takes it for the service's answer.
func startFault(err error) error {
	if _, ok := errors.AsType[*Fault](err); ok {
		return err
	}
	return &Fault{Kind: "exit", Message: err.Error()}
}

// borrow returns the current server, if one lives, and one of its idle copies, if it has any.
func (s *services) borrow() (srv *server, c *socketCopy) {
	s.mu.Lock()
	if srv = s.current; srv != nil {
		srv.users++
		if last := len(srv.idle) - 1; last >= 0 {
			c, srv.idle = srv.idle[last], srv.idle[:last]
		}
	}
	s.mu.Unlock()
	if srv != nil && srv.child != nil && srv.child.dead() {
		_ = s.mourn(srv)
		s.give(srv, c, true)
		return nil, nil
	}
	return srv, c
}

func (s *services) launch(ctx context.Context, e env) (*server, error) {
	s.mu.Lock()
	pause := time.Until(s.retryAt)
	s.mu.Unlock()
	select {
	case <-time.After(pause):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p, err := s.module.code.program.(launcher).launch(s.alive, e)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.delay()
		return nil, startFault(err)
	}
	s.current = &server{process: p, users: 1}
	return s.current, nil
}

func (s *services) delay() {
	s.backOff = min(max(2*s.backOff, firstBackOff), maxBackOff)
	s.retryAt = time.Now().Add(s.backOff)
}

// give ends one use of a server. c, if any, is idle again. A server that has failed takes no more requests.
func (s *services) give(srv *server, c *socketCopy, failed bool) {
	s.mu.Lock()
	if c != nil {
		srv.idle = append(srv.idle, c)
	}
	if failed && srv == s.current {
		s.current = nil
		s.delay()
	}
	srv.users--
	last := srv.users == 0 && srv != s.current
	s.mu.Unlock()
	if last {
		for _, c := range srv.idle {
			c.Close()
		}
		srv.close()
	}
}

// close follows the last Serve.
func (s *services) close() {
	s.stop()
	s.calls.Wait()
	if srv, c := s.borrow(); srv != nil {
		s.give(srv, c, true)
	}
}

// serviceAnswer gathers what a module says to OpServe.
type serviceAnswer struct {
	log   *moduleLog
	reply []byte
	err   error
}

func (a *serviceAnswer) Exchange(records []byte) ([]byte, error) {
	r := abi.Records(records)
	for r.Next() {
		switch r.Op() {
		case abi.OpLog:
			a.log.record(&r)
		case abi.OpResult:
			a.reply = slices.Clone(r.Bytes())
		case abi.OpFail:
			a.reply, a.err = nil, &Failure{clip(r.Bytes(), maxReasonBytes), r.Bool()}
		default:
			return nil, &Fault{Kind: "trap", Message: fmt.Sprintf("a service sent record %d; it may only answer, fail or log", r.Op())}
		}
	}
	return nil, r.Err()
}
