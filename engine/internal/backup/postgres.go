package backup

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/hotbay-engine/hotbay/engine/internal/datadir"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

// copyFromPostgres writes one moment of a realm to a new SQLite file.
func copyFromPostgres(ctx context.Context, url string, seen *datadir.Witness, snapshot string) error {
	from, err := store.OpenPostgres(ctx, url, false)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := from.BeginSnapshot(); err != nil {
		return err
	}
	if h, err := from.Header(); err != nil || h.Format == 0 {
		return cmp.Or(err, seen.Check("postgres", h.State), errNoRealm)
	}
	if err := os.WriteFile(snapshot, nil, 0o600); err != nil {
		return err
	}
	// A context that can end would cost a goroutine for each row. The reading ends with ctx.
	to, err := store.OpenFile(context.WithoutCancel(ctx), snapshot, "mode=rw&_pragma=journal_mode(OFF)&_pragma=synchronous(OFF)")
	if err != nil {
		return err
	}
	defer to.Close()
	if err := to.Script("BEGIN"); err != nil {
		return err
	}
	if err := to.CopyRealm(from); err != nil {
		return err
	}
	return to.Script("COMMIT")
}

// A target is a PostgreSQL database that a restore has to itself, with what it held before.
type target struct {
	*store.Conn
	before store.Header
}

func openTarget(ctx context.Context, url string, force bool) (t target, err error) {
	if t.Conn, err = store.OpenPostgres(ctx, url, true); err != nil {
		return t, err
	}
	if t.before, err = t.Header(); err != nil {
		err = fmt.Errorf("%s: %w", t.Name(), err)
	} else if t.before.Format > 0 && !force {
		err = fmt.Errorf("%s holds a realm already; give --force to move it aside and restore", t.Name())
	}
	if err != nil {
		t.Close()
	}
	return t, err
}

// load puts an SQLite file's realm in place of the target's, in a transaction that it leaves open.
func (t target) load(ctx context.Context, path string) (aside string, err error) {
	from, err := store.OpenUntouched(context.WithoutCancel(ctx), path)
	if err != nil {
		return "", err
	}
	defer from.Close()
	if err := t.Script("BEGIN"); err != nil {
		return "", err
	}
	if aside, err = t.SetAside(); err != nil {
		return "", err
	}
	return aside, t.CopyRealm(from)
}
