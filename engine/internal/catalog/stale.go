package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
)

// A folder does not follow a deploy, or a save on another node. A document that is edited in it afterwards still has the
// old values of all that was changed there, and would bring them back. Such a save is refused.

// baseOf is what a document was in this folder before its latest edit. If that was before the start, it has only a
// hash, which may be short or empty.
func (c *Catalog) baseOf(s state, name string) *design.Document {
	return cmp.Or(c.seen[name], &design.Document{Hash: cmp.Or(c.lastRun.files[name], s.Saved[name])})
}

func sameHash(a, b string) bool { return short(a) == short(b) }

// hasMissed reports that a document was changed elsewhere since a folder had it with a hash. A rollback of the folder's
// own version is no such change.
func (r record) hasMissed(base string) bool {
	if r.Current == nil || sameHash(r.Current.Hash, base) {
		return false
	}
	for _, change := range slices.Backward(r.History) {
		if change.Action != RolledBack {
			return !sameHash(change.Hash, base)
		}
	}
	return true
}

// checkStale says what the folder's documents would undo, or returns nil.
func (d *draft) checkStale(ctx context.Context, offered *design.Plan) error {
	var stale []error
	for _, name := range slices.Sorted(maps.Keys(offered.Documents)) {
		doc, r, base := offered.Documents[name], d.state.Documents[name], d.c.baseOf(d.state, name)
		if d.c.knows(d.state, name, doc) || !r.hasMissed(base.Hash) || r.Current.Hash == doc.Hash {
			continue
		}
		if name != design.SettingsName {
			stale = append(stale, fmt.Errorf("%s was changed elsewhere, and this folder's file would undo that; "+
				"copy the current file here before you edit it, or send this one with `hotbay deploy`", name))
		} else if keys := undone(d.c.contentOf(ctx, r, base), d.plan.Documents[name], doc); len(keys) > 0 {
			stale = append(stale, fmt.Errorf("%s would undo what was changed elsewhere (%s); "+
				"bring the file up to date, or send it as it is with `hotbay deploy`", name, listOf(keys)))
		}
	}
	return errors.Join(stale...)
}

// contentOf is a base with its data, or nil if that is not kept.
func (c *Catalog) contentOf(ctx context.Context, r record, base *design.Document) *design.Document {
	if base.Data != nil {
		return base
	}
	i := slices.IndexFunc(r.Earlier, func(v version) bool { return sameHash(v.Hash, base.Hash) })
	if i < 0 {
		return nil
	}
	doc, _ := c.archive.document(ctx, r.Earlier[i]) // one that cannot be read is not kept
	return doc
}

// undone lists the keys that a save would change though its author has not edited them. Without a base, that may be any.
func undone(base, running, saved *design.Document) []string {
	keys := design.Differences(running, saved)
	if base == nil {
		return keys
	}
	edited := design.Differences(base, saved)
	return slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(edited, key) })
}

// offerAtStart is offer for the folder's first plan. If that is stale, its changes are left for the watcher to refuse.
func (d *draft) offerAtStart(ctx context.Context, plan *design.Plan) {
	if d.checkStale(ctx, plan) == nil {
		d.offer(plan)
		return
	}
	d.seen = design.Documents{}
	for name, doc := range plan.Documents {
		d.seen[name] = doc
		if !d.c.knows(d.state, name, doc) {
			d.seen[name] = d.c.baseOf(d.state, name)
		}
	}
}
