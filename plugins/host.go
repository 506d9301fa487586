// Package plugins runs modules: as metered WASM in this process, or as
// go-plugin child processes. A Host opens a Source as a Module, and a Module
// starts a Copy for each scene or worker. docs/abi.md describes what a module sees.
package plugins

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
)

var errHostClosed = errors.New("the module host is closed")

// HostOptions configure a Host.
type HostOptions struct {
	// Dir holds the compile cache and running executables. Several hosts may
	// share it. If empty, a temporary folder is used and removed by Close.
	Dir    string
	Limits Limits
	// Logger gets modules' output. If nil, that is discarded.
	Logger *slog.Logger
}

// A Host opens modules, and owns all that they start. It is safe for concurrent use.
type Host struct {
	dir       string
	temporary bool
	limits    Limits
	log       *slog.Logger
	spawner   spawner
	// alive ends when the host closes, and with it every set-up under way.
	alive context.Context
	stop  context.CancelFunc
	work  sync.WaitGroup
	// compiling counts the modules that are being compiled, which share the cores.
	compiling atomic.Int32

	mu      sync.Mutex
	closed  bool
	codes   map[[sha256.Size]byte]*code
	modules map[*Module]struct{}
	copies  map[Copy]struct{}
}

// A program is a module's code, ready to run.
type program interface {
	// start makes a copy that is not yet set up. If it succeeds, the copy calls
	// its env's freed once it no longer needs the program.
	start(ctx context.Context, e env) (startingCopy, error)
	free()
}

// code is a program that all modules with the same bytes share.
type code struct {
	program
	sum   [sha256.Size]byte
	bytes *shelved
	refs  int // guarded by the host's mutex
	ready chan struct{}
	err   error
}

// NewHost makes a host. Close it when it is no longer needed.
func NewHost(o HostOptions) (*Host, error) {
	limits, err := o.Limits.over(DefaultLimits())
	if err != nil {
		return nil, err
	}
	h := &Host{
		temporary: o.Dir == "", limits: limits, log: o.Logger,
		codes: map[[sha256.Size]byte]*code{}, modules: map[*Module]struct{}{}, copies: map[Copy]struct{}{},
	}
	if h.log == nil {
		h.log = slog.New(slog.DiscardHandler)
	}
	if h.temporary {
		o.Dir, err = os.MkdirTemp("", "hotbay-modules-")
	} else {
		err = os.MkdirAll(o.Dir, 0o700)
	}
	if err == nil {
		h.dir, err = filepath.Abs(o.Dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make the folder for compiled modules: %w", err)
	}
	h.removeLeftExecutables()
	h.alive, h.stop = context.WithCancel(context.Background())
	return h, nil
}

// Close ends every copy and process and frees every module, released or not.
func (h *Host) Close() {
	h.mu.Lock()
	h.closed = true
	copies := slices.Collect(maps.Keys(h.copies))
	h.mu.Unlock()
	h.stop()
	for _, c := range copies {
		c.Close()
	}
	h.work.Wait()

	h.mu.Lock()
	modules := slices.Collect(maps.Keys(h.modules))
	h.mu.Unlock()
	for _, m := range modules {
		m.free()
	}
	h.spawner.stop()
	if h.temporary {
		_ = os.RemoveAll(h.dir)
	}
}

// begin admits work that Close must wait for. Its context also ends with the host.
func (h *Host) begin(ctx context.Context) (_ context.Context, end func(), _ error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, nil, errHostClosed
	}
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	h.work.Add(1)
	ctx, cancel := context.WithCancel(ctx)
	unhook := context.AfterFunc(h.alive, cancel)
	return ctx, func() { unhook(); cancel(); h.work.Done() }, nil
}

// Open checks and compiles a module, and sets up one copy to learn its manifest.
// settings gives the JSON object for a module's name; it, or its result, may be
// nil. The module has one reference, which is the caller's to release.
func (h *Host) Open(ctx context.Context, src Source, settings func(module string) []byte) (*Module, error) {
	return h.OpenUnder(ctx, Limits{}, src, settings)
}

// Limits fills the fields of own that are 0 with the host's, and checks the rest.
func (h *Host) Limits(own Limits) (Limits, error) { return own.over(h.limits) }

// OpenUnder is Open for a module with limits of its own.
func (h *Host) OpenUnder(ctx context.Context, own Limits, src Source, settings func(module string) []byte) (*Module, error) {
	limits, err := h.Limits(own)
	if err != nil {
		return nil, err
	}
	ctx, end, err := h.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	if err := errors.Join(src.checkCode(limits), src.checkFiles(limits)); err != nil {
		return nil, err
	}
	c, err := h.load(ctx, src, limits)
	if err != nil {
		return nil, err
	}
	m := &Module{Hash: src.Hash(), CodeHash: Source{Code: src.Code}.Hash(), Runtime: src.Runtime(), Files: src.Files, Limits: limits, code: c}
	return h.describe(ctx, m, settings)
}

// load returns a reference to the source's code, compiling it unless that is done or under way.
func (h *Host) load(ctx context.Context, src Source, limits Limits) (*code, error) {
	sum := sha256.Sum256(src.Code)
	h.mu.Lock()
	c := h.codes[sum]
	if c == nil {
		// The compiler cannot be interrupted, so it runs aside, on a reference of its own.
		c = &code{sum: sum, refs: 1, ready: make(chan struct{})}
		h.codes[sum] = c
		h.work.Go(func() {
			defer h.release(c)
			defer close(c.ready)
			c.bytes = shelve(h.dir, src.Code)
			if src.Runtime() == WASM {
				c.program, c.err = h.compile(src.Code, c.bytes, limits)
			} else {
				c.program, c.err = h.install(src.Code, sum)
			}
		})
	}
	c.refs++
	h.mu.Unlock()

	var err error
	select {
	case <-c.ready:
		err = c.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		h.release(c)
		return nil, err
	}
	return c, nil
}

func (h *Host) release(c *code) {
	h.mu.Lock()
	c.refs--
	last := c.refs == 0
	if last {
		delete(h.codes, c.sum)
	}
	h.mu.Unlock()
	if last && c.err == nil {
		c.free()
	}
}
