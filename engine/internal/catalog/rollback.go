package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/plugins"
)

// shortestHash is how many digits of a hash name a version.
const shortestHash = 8

// Rollback is RollbackTo for whichever version is the one before.
func (c *Catalog) Rollback(ctx context.Context, name string) (Change, error) {
	return c.RollbackTo(ctx, name, "")
}

// RollbackTo returns a module or a document to the version before the one that runs, or undoes an unload or a canary.
// Each further rollback goes one version further back. It is an ErrConflict unless that version has the label or the hash
// expected. With none expected, it is one if the engine's own rollback was the last change, which the caller may have missed.
func (c *Catalog) RollbackTo(ctx context.Context, name, expected string) (Change, error) {
	return only(c.change(ctx, byOperator, func(ctx context.Context, d *draft) error {
		if err := d.expect(name, expected); err != nil {
			return err
		}
		return d.rollback(ctx, name)
	}))
}

// previous is the version that a rollback returns to, or nil.
func (s *snapshot) previous(name string) *version {
	r := s.state.records(name)[name]
	if s.debugged[name] || r.Canary != nil {
		return r.Current
	}
	if len(r.Earlier) == 0 {
		return nil
	}
	return &r.Earlier[len(r.Earlier)-1]
}

func (s *snapshot) lastChange(name string) (last Change, changed bool) {
	history := s.state.records(name)[name].History
	if len(history) == 0 {
		return last, false
	}
	return history[len(history)-1], true
}

func (v *version) is(labelOrHash string) bool {
	return v.Version == labelOrHash || len(labelOrHash) >= shortestHash && strings.HasPrefix(v.Hash, labelOrHash)
}

func (d *draft) expect(name, expected string) error {
	to := d.previous(name)
	last, changed := d.lastChange(name)
	if to == nil || !changed || to.is(expected) {
		return nil
	}
	switch {
	case last.By == byFaults && last.Action == RolledBack:
		return fmt.Errorf("%w: the engine has rolled %s back to %s by itself; to go further back, to %s, name that version (--to %s)",
			ErrConflict, name, last.Version, to.Version, short(to.Hash))
	case expected != "":
		return fmt.Errorf("%w: a rollback would now run %s %s (%s), not %.64q; see `hotbay history %[2]s`",
			ErrConflict, name, to.Version, short(to.Hash), expected)
	}
	return nil
}

func (d *draft) rollback(ctx context.Context, name string) error {
	r, known := d.state.records(name)[name]
	to := d.previous(name)
	switch {
	case !known:
		return unknown(name)
	case design.IsDocument(name):
		return d.rollbackDocument(ctx, name)
	case r.Canary != nil:
		d.endTrial(name)
		return nil
	case to == nil && d.debugged[name]:
		return d.unload(name)
	case to == nil:
		return fmt.Errorf("module %s has no earlier version; load another, or unload it", name)
	}
	entry, err := d.c.entryOf(ctx, d.plan, r, *to)
	if err != nil {
		return err
	}
	if !d.debugged[name] {
		r.Earlier = r.Earlier[:len(r.Earlier)-1]
	}
	if !d.debugged[name] && r.Current != nil {
		r.Rejected = pushed(r.Rejected, rejectionOf(*r.Current, entry.Module), maxEarlier)
	}
	d.put(name, r, RolledBack, *to, entry)
	return nil
}

// A rejection knows a version that was rolled back, also once it is built again or has other data files.
// Its label and its code count only if they tell it from the version that was returned to.
type rejection struct {
	Hash    string `json:"hash"`
	Version string `json:"version,omitempty"`
	Code    string `json:"code,omitempty"`
}

func rejectionOf(bad version, good *plugins.Module) rejection {
	x := rejection{Hash: bad.Hash}
	if bad.Version != good.Manifest.Version {
		x.Version = bad.Version
	}
	if bad.Code != good.CodeHash {
		x.Code = bad.Code
	}
	return x
}

func (x rejection) covers(m *plugins.Module) bool {
	return x.Hash == m.Hash || x.Version == m.Manifest.Version || x.Code != "" && x.Code == m.CodeHash
}

func (r record) rejects(m *plugins.Module) bool {
	return slices.ContainsFunc(r.Rejected, func(x rejection) bool { return x.covers(m) })
}
