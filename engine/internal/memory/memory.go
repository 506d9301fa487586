// Package memory decides whether the machine, and the container if there is one, has room for another instance.
package memory

import (
	"fmt"
	"sync"

	"github.com/shirou/gopsutil/v4/mem"
)

const (
	// instanceBytes is what an instance is taken to need until it has opened, and shows in the measurement.
	instanceBytes = 16 << 20
	// A tenth of the memory, within these bounds, stays free for what is running already.
	minReserve, maxReserve = 64 << 20, 1 << 30
)

// Figures are in bytes.
type Figures struct{ Total, Free uint64 }

// Measure gives the figures of the machine, or of the container if that has less free.
func Measure() (Figures, error) {
	machine, err := mem.VirtualMemory()
	if err != nil {
		return Figures{}, err
	}
	if c, limited := container(machine.Total); limited && c.Free < machine.Available {
		return c, nil
	}
	return Figures{machine.Total, machine.Available}, nil
}

// A Guard admits instances while there is memory for them. It is safe for concurrent use.
type Guard struct {
	Measure func() (Figures, error)

	mu      sync.Mutex
	opening uint64
}

// Admit counts an instance as opening until opened is called, or says why there is no room for it.
// Where memory cannot be measured, it admits every one.
func (g *Guard) Admit() (opened func(), err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	f, err := g.Measure()
	needed := min(max(f.Total/10, minReserve), maxReserve) + (g.opening+1)*instanceBytes
	if err == nil && f.Free < needed {
		return nil, fmt.Errorf("the server is short of memory: %d MiB of %d are free, and it needs %d; try again later",
			f.Free>>20, f.Total>>20, needed>>20)
	}
	g.opening++
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.opening--
	}, nil
}
