package scene

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Patch is another build of a module, to be tried on recorded play.
type Patch struct {
	Manifest *abi.Manifest
	Start    func(scene string, seed uint64) (plugins.Copy, error)
	// Adds lets it run beside the recorded modules for as long as they have had none of its name.
	Adds bool

	// The replay counts the Calls into it, and sets Replaced to the latest version that it has stood in for.
	Calls    uint64
	Replaced *abi.Manifest
}

// patches puts other builds into recorded lineups. Each keeps the hash of the version that it
// stands in for, so that recorded swaps, replacements and strikes still find it.
type patches struct {
	r      *Replay
	byHash map[string]*Patch
	// recorded holds the manifests that patches have displaced in the lineup being read.
	recorded map[*Patch]*abi.Manifest
	// migrates is set if a patch has another schema than a version that it stands in for.
	migrates bool
}

func newPatches(r *Replay) patches {
	return patches{r: r, byHash: map[string]*Patch{}, recorded: map[*Patch]*abi.Manifest{}}
}

// claim gives a recorded module its patch's manifest, before its copy is started.
func (all *patches) claim(m *Module) {
	for _, p := range all.r.options.Patches {
		if p.Manifest.Name == m.Manifest.Name {
			all.migrates = all.migrates || p.Manifest.Schema != m.Manifest.Schema
			all.byHash[m.Hash], all.recorded[p], p.Replaced, m.Manifest = p, m.Manifest, m.Manifest, p.Manifest
		}
	}
}

// addedHash stands for the hash of a patch that the recording has had no version of.
func addedHash(p *Patch) string { return "+" + p.Manifest.Name }

// apply completes a lineup that has been read, with the patches' declarations and with the patches that are new modules.
func (all *patches) apply(l *Lineup) (err error) {
	defer clear(all.recorded)
	for _, p := range all.r.options.Patches {
		old := all.recorded[p]
		if old == nil && (p.Replaced != nil || !p.Adds) {
			continue
		}
		if old == nil {
			added := Module{Manifest: p.Manifest, Hash: addedHash(p)}
			if old = new(abi.Manifest); all.byHash[added.Hash] == nil {
				all.byHash[added.Hash], all.migrates = p, all.migrates || p.Manifest.Schema > 0
				if added.Copy, err = p.Start(all.r.Scene(), 0); err != nil {
					return err
				}
			}
			l.Modules = append(l.Modules, added)
			slices.SortStableFunc(l.Modules, func(a, b Module) int { return cmp.Compare(a.Manifest.Name, b.Manifest.Name) })
		}
		l.Attributes, l.Listened, l.Schemas = writable(l.Attributes), writable(l.Listened), writable(l.Schemas)
		for _, a := range old.Attributes {
			delete(l.Attributes, a.Name)
		}
		delete(l.Schemas, old.Name)
		l.Declare(p.Manifest)
	}
	// Another module may declare what a patch no longer does.
	for _, m := range l.Modules {
		for _, a := range m.Manifest.Attributes {
			if _, declared := l.Attributes[a.Name]; !declared && l.Attributes != nil {
				l.Attributes[a.Name] = a
			}
		}
	}
	return nil
}

func writable[K comparable, V any](m map[K]V) map[K]V {
	copied := map[K]V{}
	maps.Copy(copied, m)
	return copied
}

// firstOrders are those that bring a snapshot in line with the patches.
func (all *patches) firstOrders() []input {
	if o := all.r.options; len(o.Patches)+len(o.Restart) == 0 {
		return nil
	}
	return []input{{kind: inControl, order: &patchOrder{patches: all}}}
}

type patchOrder struct {
	bare
	*patches
}

func (o *patchOrder) obey(s *Scene, _ *entity) {
	if s.redeclare(); o.migrates {
		s.migrateEveryone(nil)
	}
	for _, b := range s.modules.bound {
		if p := o.byHash[b.Hash]; p != nil && p.Replaced == nil || slices.Contains(o.r.options.Restart, b.name()) {
			s.raise(event{id: abi.EventStart, module: b.name()})
		}
	}
}
