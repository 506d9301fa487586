// Package ai owns the workers that run NPC behaviours off the tick, and decides
// which worker drives which NPCs: one in this server, or one on an AI server.
package ai

import (
	"cmp"
	"context"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/config"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// Settings are the table [ai] of hotbay.toml.
type Settings struct {
	// Workers is how many WASM copies think at once. 0 is one less than the cores.
	Workers int `toml:"workers"`
	// NPCsPerCopy keeps a guest's garbage collections short, and what one runaway takes with it small.
	NPCsPerCopy    int `toml:"npcs_per_copy"`
	DormantAfterMS int `toml:"dormant_after_ms"`
	// MemoryMiB and CallTimeoutMS stand in for those of [limits].
	MemoryMiB     int `toml:"memory_mib"`
	CallTimeoutMS int `toml:"call_timeout_ms"`
	// SilenceMS is how long the link between a realm and an AI server outlives a silence.
	SilenceMS int `toml:"silence_ms"`
}

// DefaultSettings are those of a game that says nothing.
func DefaultSettings() Settings {
	return Settings{NPCsPerCopy: 1000, DormantAfterMS: 10_000, MemoryMiB: 256, CallTimeoutMS: 2000, SilenceMS: 2000}
}

// Check reports what is out of range.
func (s Settings) Check(f *config.File) {
	config.Within(f, "ai.workers", s.Workers, 0, 1024)
	config.Within(f, "ai.npcs_per_copy", s.NPCsPerCopy, 1, 100_000)
	config.Within(f, "ai.dormant_after_ms", s.DormantAfterMS, 0, 86_400_000)
	config.Within(f, "ai.memory_mib", s.MemoryMiB, 16, 4095)
	config.Within(f, "ai.call_timeout_ms", s.CallTimeoutMS, 1, 600_000)
	config.Within(f, "ai.silence_ms", s.SilenceMS, 500, 600_000)
}

// A Pool shares the processor among workers.
type Pool struct {
	settings Settings
	// stepped workers think only in Worker.step.
	stepped bool
	slots   chan struct{}
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	// seed is the last that a copy of a stepped pool was given.
	seed atomic.Uint64
}

// NewPool makes a pool.
func NewPool(s Settings) *Pool {
	p := &Pool{settings: s, slots: make(chan struct{}, cmp.Or(s.Workers, max(runtime.GOMAXPROCS(0)-1, 1)))}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p
}

// nextSeed is all of a new WASM copy's randomness. Only a stepped pool's repeat.
func (p *Pool) nextSeed() uint64 {
	if p.stepped {
		return p.seed.Add(1)
	}
	return rand.Uint64()
}

// Close waits for the workers, which must have been closed, to free their copies.
func (p *Pool) Close() {
	p.cancel()
	p.running.Wait()
}

// A Job says what a worker runs and where its results go. Its functions return at once.
type Job struct {
	Module *plugins.Module
	Scene  string
	// Intend takes whole turns, and does not keep them.
	Intend func(turns []byte)
	Report func(catalog.FaultReport)
}

// Behaviours lists those that a module provides.
func Behaviours(m *plugins.Module) (names []string) {
	for _, p := range m.Manifest.Provides {
		if p.Role == abi.RoleBehaviour {
			names = append(names, p.Name)
		}
	}
	return names
}
