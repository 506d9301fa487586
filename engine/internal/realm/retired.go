package realm

import (
	"maps"
	"sync"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
)

// retired sums, by hash, what the versions that still run have used in copies that are gone.
type retired struct {
	mu   sync.Mutex
	used map[string]module.Stats
}

func (t *retired) add(copies []module.Stats) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.used == nil {
		t.used = map[string]module.Stats{}
	}
	for _, st := range copies {
		sum := t.used[st.Hash]
		st.MemoryBytes = 0
		sum.Add(st)
		t.used[st.Hash] = sum
	}
}

// keep forgets the versions that a set lacks.
func (t *retired) keep(set *catalog.Set) {
	running := map[string]bool{}
	for _, e := range set.Modules {
		for _, m := range e.Versions() {
			running[m.Hash] = true
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.used, func(hash string, _ module.Stats) bool { return !running[hash] })
}

// Retired is what a version has used in scenes that have closed, or have gone on to another version.
func (r *Realm) Retired(hash string) module.Stats {
	r.retired.mu.Lock()
	defer r.retired.mu.Unlock()
	return r.retired.used[hash]
}
