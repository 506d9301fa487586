package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/plugins"
)

// planOf composes the documents that a record says are running. It takes them from base and from atHand where those
// have them, and returns base itself if nothing differs.
func (c *Catalog) planOf(ctx context.Context, s state, base *design.Plan, atHand design.Documents) (*design.Plan, error) {
	all := design.Documents{}
	for name, r := range s.Documents {
		switch running, given := base.Documents[name], atHand[name]; {
		case r.Current == nil:
		case running != nil && running.Hash == r.Current.Hash:
			all[name] = running
		case given != nil && given.Hash == r.Current.Hash:
			all[name] = given
		default:
			d, err := c.archive.document(ctx, *r.Current)
			if err != nil {
				return nil, err
			}
			all[name] = d
		}
	}
	for name, running := range base.Documents {
		if all[name] != running {
			return base.Compose(all)
		}
	}
	return base, nil
}

func versionOfDocument(name string, d *design.Document) version {
	v := version{Name: name, Version: d.Hash[:shortestHash], Runtime: "map", Hash: d.Hash}
	if name == design.SettingsName {
		v.Runtime = "settings"
	}
	return v
}

// offer makes a plan's documents the current ones. The folder offers only those that have changed in it, so that a
// wall which is moved there does not undo the settings of a deploy.
func (d *draft) offer(offered *design.Plan) {
	d.origin, d.seen = &offered.Origin, design.Documents{}
	for _, name := range slices.Sorted(maps.Keys(offered.Documents)) {
		doc, r := offered.Documents[name], d.state.Documents[name]
		if d.by == byFolder {
			d.seen[name] = doc
			d.c.noteInFolder(&d.state, name, doc.Hash)
			if d.c.knows(d.state, name, doc) {
				continue
			}
			d.state.Saved[name] = doc.Hash
		}
		action := Loaded
		if r.Current != nil && r.Current.Hash == doc.Hash {
			continue
		} else if r.Current != nil {
			action, r.Earlier = Replaced, pushed(r.Earlier, *r.Current, maxEarlier)
		}
		d.c.archive.putDocument(doc)
		d.putDocument(r, action, name, doc)
	}
}

// knows reports that a document of the folder is no change of it.
func (c *Catalog) knows(s state, name string, doc *design.Document) bool {
	if c.phase == serving {
		return c.seen[name] != nil && sameHash(c.seen[name].Hash, doc.Hash)
	}
	return s.Saved[name] == doc.Hash || c.passesOver(s, name, doc.Hash)
}

func (d *draft) putDocument(r record, action Action, name string, doc *design.Document) {
	v := versionOfDocument(name, doc)
	change := d.newChange(name, action, v)
	if name == design.SettingsName && action != Loaded {
		change.Keys = design.Differences(d.plan.Documents[name], doc)
	}
	r.Current = &v
	d.enter(r, change)
}

// redesign is offer, and gives the draft the plan that results.
func (d *draft) redesign(ctx context.Context, offered *design.Plan) (err error) {
	d.offer(offered)
	d.plan, err = d.c.planOf(ctx, d.state, d.plan, offered.Documents)
	return err
}

func (d *draft) rollbackDocument(ctx context.Context, name string) error {
	r, to := d.state.Documents[name], d.previous(name)
	if to == nil {
		return fmt.Errorf("%s has no earlier version", name)
	}
	doc, err := d.c.archive.document(ctx, *to)
	if err != nil {
		return err
	}
	r.Earlier = r.Earlier[:len(r.Earlier)-1]
	d.putDocument(r, RolledBack, name, doc)
	d.plan, err = d.c.planOf(ctx, d.state, d.plan, design.Documents{name: doc})
	return err
}

// refit opens the modules again whose settings or limits the draft has changed. That may be what one in quarantine
// or one that failed has lacked, so those get a new chance.
func (d *draft) refit(ctx context.Context) error {
	if d.plan == d.c.now.Load().plan {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(d.state.Modules)) {
		r := d.state.Modules[name]
		_, failed := d.failed[name]
		if r.Current == nil || d.debugged[name] || !failed && d.c.fits(d.live[name].Module, d.plan) {
			continue
		}
		r.Quarantined = false
		entry, err := d.c.revive(ctx, d.plan, r)
		if err != nil && failed {
			d.failed[name] = d.locate(err).Error()
			continue
		} else if err != nil {
			return err
		}
		r.Manifest = encodeManifest(entry.Module.Manifest)
		d.state.Modules[name], d.live[name] = r, entry
		delete(d.failed, name)
	}
	return nil
}

// locate adds the line of a module's settings to its refusal of them.
func (d *draft) locate(err error) error {
	failed, inSetup := errors.AsType[*plugins.SetupError](err)
	if !inSetup || d.origin == nil {
		return err
	}
	if place := d.origin.Place(failed.Module, failed.Err.Error()); place != "" {
		return fmt.Errorf("%s: %w", place, err)
	}
	return err
}

// retuned reports that the latest change of the settings, which a rollback would undo, was to a module's own and is on probation.
func (s *snapshot) retuned(module string) bool {
	last, changed := s.lastChange(design.SettingsName)
	own := func(key string) bool { return strings.HasPrefix(key, "module."+module+".settings.") }
	return changed && last.onProbation() && slices.ContainsFunc(last.Keys, own)
}

// Documents describes the settings and the maps that are in use, by name.
func (c *Catalog) Documents() []DocumentInfo {
	s := c.now.Load()
	list := []DocumentInfo{}
	for _, name := range slices.Sorted(maps.Keys(s.plan.Documents)) {
		last, _ := s.lastChange(name)
		info := DocumentInfo{Change: last}
		if previous := s.previous(name); previous != nil {
			info.PreviousHash = previous.Hash
		}
		list = append(list, info)
	}
	return list
}

// DocumentInfo is the change that has brought a document's version.
type DocumentInfo struct {
	Change
	// PreviousHash is that of the version which a rollback returns to.
	PreviousHash string `json:"previous_hash,omitempty"`
}
