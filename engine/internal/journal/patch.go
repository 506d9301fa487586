package journal

import (
	"cmp"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A patch is another build of a module, to be tried on recorded play. It keeps the hash of the
// version that it stands in for, so that recorded swaps, replacements and strikes still find it.
type patch struct {
	manifest *abi.Manifest
	start    func(scene string, seed uint64) (plugins.Copy, error)
	// adds lets it run beside the recorded modules for as long as they have had none of its name.
	adds bool

	// The replay counts the calls into it, and sets replaced to the latest version that it has stood in for.
	calls    uint64
	replaced *abi.Manifest
}

// patched is what patches have done to one replay.
type patched struct {
	byHash map[string]*patch
	// migrates is set if a patch has another schema than a version that it stands in for.
	migrates bool
}

// applyPatches puts the patches into a recorded lineup, with their declarations.
func (r *replayer) applyPatches(l *module.Lineup) {
	for _, p := range r.patches {
		i := slices.IndexFunc(l.Modules, func(m module.Version) bool { return m.Manifest.Name == p.manifest.Name })
		if i >= 0 {
			p.replaced = l.Modules[i].Manifest
		} else if p.adds && p.replaced == nil {
			i = r.addModule(l, p.manifest.Name)
		} else {
			continue
		}
		m := &l.Modules[i]
		r.byHash[m.Hash], r.migrates = p, r.migrates || p.manifest.Schema != m.Manifest.Schema
		for _, a := range m.Manifest.Attributes {
			delete(l.Attributes, a.Name)
		}
		delete(l.Schemas, m.Manifest.Name)
		m.Manifest = p.manifest
		l.Declare(p.manifest)
	}
	// Another module may declare what a patch no longer does.
	for _, m := range l.Modules {
		for _, a := range m.Manifest.Attributes {
			if _, declared := l.Attributes[a.Name]; !declared && l.Attributes != nil {
				l.Attributes[a.Name] = a
			}
		}
	}
}

// addModule makes room in a lineup for a patch that the recording has had no version of, and returns its index.
func (r *replayer) addModule(l *module.Lineup, name string) int {
	added := module.Version{Manifest: &abi.Manifest{Name: name}, Hash: "+" + name}
	if r.byHash[added.Hash] == nil {
		added.Copy = &module.Copy{Repeatable: true}
	}
	i, _ := slices.BinarySearchFunc(l.Modules, name, func(m module.Version, name string) int { return cmp.Compare(m.Manifest.Name, name) })
	l.Modules = slices.Insert(l.Modules, i, added)
	return i
}

// reload is the order that brings a snapshot in line with the patches.
func (r *replayer) reload(l *module.Lineup) *scene.Reload {
	o := &scene.Reload{Migrate: r.migrates}
	for _, m := range l.Modules {
		if p := r.byHash[m.Hash]; p != nil && p.replaced == nil || slices.Contains(r.restart, m.Manifest.Name) {
			o.Start = append(o.Start, m.Manifest.Name)
		}
	}
	return o
}
