package plugins

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

var errReleased = errors.New("the module has been unloaded")

// A Module is one version of a module, ready to start copies. Its fields must
// not be changed. It is safe for concurrent use.
type Module struct {
	Manifest abi.Manifest
	// Hash is the Source's. An attached module has no code, and a new hash each time.
	Hash string
	// Runtime is WASM or Process.
	Runtime string
	// CodeHash is the hash of the code without the Files, or empty if there is none.
	CodeHash string
	Files    map[string][]byte
	// Settings is the JSON object that every copy is set up with.
	Settings []byte
	Limits   Limits
	// Key starts with Hash, and also tells apart the modules of one source whose Settings or Limits differ.
	Key string

	host     *Host
	code     *code
	log      *moduleLog
	services services
	refs     int // guarded by the host's mutex
}

// StartOptions say what a copy is for.
type StartOptions struct {
	Role  abi.Role
	Scene string
	// Seed is all of a WASM copy's randomness. The same seed and calls give the same results and fuel.
	Seed uint64
	// Now is where a WASM copy's clock stands during set-up: 1970 if zero.
	Now time.Time
	// Limits, if set, override the module's for this copy.
	Limits *Limits
	// FuelOnly lifts the limit on a WASM call's processor time, so that no result depends on the machine's speed.
	FuelOnly bool
}

// env is what a program needs to start a copy.
type env struct {
	limits   Limits
	seed     uint64
	now      time.Time
	log      *moduleLog
	scene    string
	role     abi.Role
	fuelOnly bool
	freed    func(Copy)
}

// A startingCopy is a Copy that can also be called under the limits for set-up.
type startingCopy interface {
	Copy
	setUp(input []byte, x Exchanger) error
}

// Source is what the module was opened from. It reads the code anew, which is not kept on the heap, and needs no reference.
func (m *Module) Source() Source {
	if m.CodeHash == "" {
		return Source{Files: m.Files}
	}
	return Source{m.code.bytes.read(), m.Files}
}

// Retain adds a reference. The caller must hold one already.
func (m *Module) Retain() {
	m.host.mu.Lock()
	defer m.host.mu.Unlock()
	if m.refs > 0 {
		m.refs++
	}
}

// Release drops a reference. Each copy and each request holds one of its own.
// The last frees the code and ends the services' process, so keep it off the tick.
func (m *Module) Release() {
	m.host.mu.Lock()
	m.refs--
	last := m.refs == 0
	m.host.mu.Unlock()
	if last {
		m.free()
	}
}

// hold adds a reference unless the last is gone.
func (m *Module) hold() error {
	m.host.mu.Lock()
	defer m.host.mu.Unlock()
	if m.refs <= 0 {
		return errReleased
	}
	m.refs++
	return nil
}

func (m *Module) free() {
	h := m.host
	h.mu.Lock()
	m.refs = 0
	h.mu.Unlock()
	// Until its services have ended, the module stays where the host's Close finds it.
	m.services.close()
	h.mu.Lock()
	_, open := h.modules[m]
	delete(h.modules, m)
	h.mu.Unlock()
	if open {
		h.release(m.code)
	}
}

// describe completes a module that holds a reference to its code.
func (h *Host) describe(ctx context.Context, m *Module, settings func(string) []byte) (_ *Module, err error) {
	m.host, m.refs, m.log = h, 1, newModuleLog(h.log, m.Limits)
	m.services.init(m)
	h.mu.Lock()
	h.modules[m] = struct{}{}
	h.mu.Unlock()
	defer func() {
		if err != nil {
			m.Release()
		}
	}()

	c, err := m.launch(ctx, StartOptions{})
	if err != nil {
		return nil, err
	}
	defer c.Close()
	identity, err := m.ask(ctx, c, new(abi.Writer).Begin(abi.OpIdentify).Done())
	if err != nil {
		return nil, err
	}
	if err := checkIdentity(identity); err != nil {
		return nil, err
	}
	m.log.name(identity.Name)
	if settings != nil {
		m.Settings = settings(identity.Name)
	}
	if len(m.Settings) == 0 {
		m.Settings = []byte("{}")
	}
	m.Key = fmt.Sprintf("%s+%.6x", m.Hash, sha256.Sum256(fmt.Append(nil, m.Limits, m.Settings)))
	if m.Manifest, err = m.ask(ctx, c, m.setupInput(StartOptions{})); err == nil {
		err = checkManifest(m.Manifest, identity, m.Runtime)
	}
	if err != nil {
		return nil, &SetupError{identity.Name, err}
	}
	return m, nil
}

// A SetupError is Open's error for a module that gave its name, and then failed to set up.
type SetupError struct {
	Module string
	Err    error
}

func (e *SetupError) Error() string { return fmt.Sprintf("module %s: %v", e.Module, e.Err) }
func (e *SetupError) Unwrap() error { return e.Err }

// Placeholder stands for a version that cannot be opened. It has the manifest, but no code, so no copy of it starts.
func (h *Host) Placeholder(manifest abi.Manifest, hash, runtime string) *Module {
	return &Module{Manifest: manifest, Hash: hash, Key: hash, Runtime: runtime, host: h}
}

// Start makes a copy and sets it up. If the module faults there, the error wraps a *Fault.
func (m *Module) Start(ctx context.Context, o StartOptions) (Copy, error) {
	ctx, end, err := m.host.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	c, err := m.launch(ctx, o)
	if err == nil {
		if err = m.setUp(ctx, c, o); err == nil {
			return c, nil
		}
		c.Close()
	}
	return nil, fmt.Errorf("module %s: %w", m.Manifest.Name, err)
}

// launch starts a copy that holds the module and its code, and that the host closes at the latest.
func (m *Module) launch(ctx context.Context, o StartOptions) (_ startingCopy, err error) {
	h := m.host
	e := env{limits: m.Limits, seed: o.Seed, now: o.Now, log: m.log, scene: o.Scene, role: o.Role, fuelOnly: o.FuelOnly}
	if o.Limits != nil {
		if e.limits, err = o.Limits.over(m.Limits); err != nil {
			return nil, err
		}
	}
	if err := m.hold(); err != nil {
		return nil, err
	}
	h.mu.Lock()
	m.code.refs++
	h.mu.Unlock()
	e.freed = func(c Copy) {
		m.Release()
		h.release(m.code)
		h.mu.Lock()
		delete(h.copies, c)
		h.mu.Unlock()
	}
	c, err := m.code.start(ctx, e)
	if err != nil {
		e.freed(nil)
		return nil, err
	}
	h.mu.Lock()
	h.copies[c] = struct{}{}
	closed := h.closed
	h.mu.Unlock()
	if closed {
		c.Close()
		return nil, errHostClosed
	}
	return c, nil
}

func (m *Module) setUp(ctx context.Context, c startingCopy, o StartOptions) error {
	manifest, err := m.ask(ctx, c, m.setupInput(o))
	if err == nil && !reflect.DeepEqual(manifest, m.Manifest) {
		err = errors.New("its set-up gave another manifest than when it was loaded; subscribe, declare and provide the same things in every copy")
	}
	if c, isWASM := c.(*wasmCopy); isWASM && err == nil {
		err = c.share()
	}
	return err
}

func (m *Module) setupInput(o StartOptions) []byte {
	var w abi.Writer
	w.Begin(abi.OpSetup).U8(uint8(o.Role)).Text(o.Scene).Bytes(m.Settings)
	for _, path := range (Source{Files: m.Files}).paths() {
		w.Begin(abi.OpFile).Text(path).Bytes(m.Files[path])
	}
	return w.Done()
}

// ask makes a call whose answer is a manifest. If ctx ends meanwhile, it closes the copy.
func (m *Module) ask(ctx context.Context, c startingCopy, input []byte) (abi.Manifest, error) {
	answer := setupAnswer{log: m.log}
	unhook := context.AfterFunc(ctx, c.Close)
	err := c.setUp(input, &answer)
	switch {
	case !unhook():
		c.Close()
		err = fmt.Errorf("its set-up was interrupted: %w", ctx.Err())
	case answer.err != nil:
		err = answer.err
	case err != nil:
		err = fmt.Errorf("its set-up failed: %w", err)
	}
	answer.manifest = sorted(answer.manifest)
	return answer.manifest, err
}
