package journal

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A library holds the modules that a journal has shown so far, and starts their copies.
type library struct {
	ctx  context.Context
	host *plugins.Host
	// compiling has room for one module for each core.
	compiling chan struct{}
	versions  map[string]*version // by hash
}

type version struct {
	code
	// open is nil unless it is compiled or being compiled.
	open func() (*plugins.Module, error)
	used bool
}

func newLibrary(ctx context.Context, host *plugins.Host) *library {
	return &library{ctx, host, make(chan struct{}, runtime.GOMAXPROCS(0)), map[string]*version{}}
}

// add starts to compile a module at once, beside the others that a snapshot needs.
func (l *library) add(c code) {
	v := &version{code: c}
	l.versions[c.source.Hash()] = v
	l.compile(v)
}

func (l *library) compile(v *version) {
	open := sync.OnceValues(func() (*plugins.Module, error) {
		l.compiling <- struct{}{}
		defer func() { <-l.compiling }()
		return l.host.Open(l.ctx, v.source, func(string) []byte { return v.settings })
	})
	v.open = open
	go func() { _, _ = open() }()
}

// start starts a copy, and lets go of the compiled code of the module's earlier versions. Their copies keep it for as long as they run.
func (l *library) start(hash, scene string, seed uint64) (plugins.Copy, error) {
	v := l.versions[hash]
	if v == nil {
		return nil, fmt.Errorf("%w: it lacks the code of version %.12s", errDamaged, hash)
	}
	v.used = true
	if v.open == nil {
		l.compile(v)
	}
	m, err := v.open()
	if err != nil {
		return nil, fmt.Errorf("the recorded module %s does not load: %w", v.name, err)
	}
	for _, other := range l.versions {
		if other != v && other.name == v.name && other.used {
			if earlier, err := other.open(); err == nil {
				earlier.Release()
			}
			other.open, other.used = nil, false
		}
	}
	return l.startCopy(m, scene, seed)
}

func (l *library) startCopy(m *plugins.Module, scene string, seed uint64) (plugins.Copy, error) {
	return m.Start(l.ctx, plugins.StartOptions{Role: abi.RoleScene, Scene: scene, Seed: seed, FuelOnly: true})
}
