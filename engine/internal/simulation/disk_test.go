package simulation

import (
	"context"
	"database/sql"
	"errors"
	"hash/crc32"
	"path/filepath"
	"sync"
	"testing/synctest"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
)

// A weather is what happens to the store's attempts to commit.
type weather string

const (
	calm    weather = "calm"
	slow    weather = "slow"    // each takes a few ticks
	hanging weather = "hanging" // none begins
	mute    weather = "mute"    // one goes through, and the store does not hear of it
	failing weather = "failing" // each fails
	unsure  weather = "unsure"  // each goes through, and is reported as failed
	flaky   weather = "flaky"   // each is calm, failing or unsure
)

var errWeather = errors.New("the simulation has failed this commit")

// A disk is the real store as a realm.Store. The store's own goroutine decides
// what to commit, retry and refuse; its commits and callbacks are run by pump.
type disk struct {
	*store.Store
	r *run
	// reader is a connection of the simulation's own, so the store cannot colour what it shows.
	reader *sql.DB
	onPump func()

	weather weather
	until   time.Time

	attempts chan func() error
	outcomes chan error
	closed   chan struct{}
	// unreported is set while a commit has gone through and the store has not been told.
	unreported bool

	mu        sync.Mutex
	callbacks []func()
}

func openDisk(r *run, deliver func(saved.Post)) *disk {
	d := &disk{r: r, weather: calm, attempts: make(chan func() error), outcomes: make(chan error), closed: make(chan struct{})}
	var err error
	d.Store, err = store.Open(r.t.Context(), store.Options{
		Dir: r.dir, Realm: "simulation", RealmID: 1, AroundCommit: d.attempt, Ledger: store.DefaultLedgerSettings(),
		OnPost: func(p saved.Post) { d.later(func() { r.notePost(p); deliver(p) }) },
	})
	r.must(err)
	d.reader, err = sql.Open("sqlite", filepath.Join(r.dir, "realm.db"))
	r.must(err)
	r.audit(d.rows())
	return d
}

func (d *disk) close(ctx context.Context) {
	close(d.closed)
	d.r.must(d.reader.Close())
	_ = d.Close(ctx) // it reports what a crash leaves unsaved
}

func (d *disk) isClosed() bool {
	select {
	case <-d.closed:
		return true
	default:
		return false
	}
}

// attempt hands one of the store's attempts to pump.
func (d *disk) attempt(commit func() error) error {
	select {
	case d.attempts <- commit:
	case <-d.closed:
		return errWeather
	}
	select {
	case err := <-d.outcomes:
		return err
	case <-d.closed:
		return errWeather
	}
}

func (d *disk) later(f func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.callbacks = append(d.callbacks, f)
}

func (d *disk) Commit(b saved.Batch, done func()) {
	d.Store.Commit(b, func() { d.later(done) })
	d.watch()
	// A real store may answer in the middle of a tick.
	if d.r.chance(4) {
		d.pump()
	}
}

func (d *disk) Load(owner saved.OwnerID, done func([]saved.Row, error)) {
	d.Store.Load(owner, func(rows []saved.Row, err error) { d.later(func() { done(rows, err) }) })
	d.watch()
}

// watch waits until the store has done what it can, and notes if that leaves it down.
func (d *disk) watch() {
	synctest.Wait()
	if err := d.Down(); err != nil {
		d.r.lastDown, d.r.lastUnwell = time.Now(), time.Now()
		if !errors.Is(err, errWeather) && !d.isClosed() {
			d.r.reach("store stalled")
		}
	}
}

// pump lets the store do all that the weather allows.
func (d *disk) pump() {
	if d.onPump != nil {
		d.onPump()
	}
	if d.weather != calm {
		if d.r.lastUnwell = time.Now(); time.Now().After(d.until) {
			d.weather = calm
			d.r.note("the store is calm")
		}
	}
	for more := true; more && !d.isClosed(); {
		d.watch()
		d.mu.Lock()
		callbacks := d.callbacks
		d.callbacks = nil
		d.mu.Unlock()
		for _, f := range callbacks {
			f()
		}
		more = len(callbacks) > 0 || d.serve()
	}
}

// serve takes the store's attempt a step further, and reports whether it has.
func (d *disk) serve() bool {
	w := d.weather
	if w == hanging || w == mute && d.unreported || w == slow && !d.r.chance(12) {
		return false
	}
	if d.unreported {
		d.unreported = false
		d.outcomes <- nil
		return true
	}
	var commit func() error
	select {
	case commit = <-d.attempts:
	default:
		return false
	}
	if w == flaky {
		w = pick(d.r, calm, failing, unsure)
	}
	if w == failing {
		d.r.note("a commit fails")
		d.r.reach("commit failed")
		d.outcomes <- errWeather
		return true
	}
	if err := commit(); err != nil {
		d.r.fail("the database failed by itself: %v", err)
	}
	d.r.audit(d.rows())
	if d.unreported = w != unsure; w == unsure {
		d.r.reach("commit unknown")
		d.outcomes <- errWeather
	}
	return true
}

// rows reads all the game state that the database holds.
func (d *disk) rows() (all []saved.Row) {
	rows, err := d.reader.Query(`SELECT owner, key, value FROM state ORDER BY owner, key`)
	if err != nil {
		d.r.fail("the database cannot be read: %v", err)
		return nil
	}
	defer rows.Close()
	sum := crc32.NewIEEE()
	for err == nil && rows.Next() {
		var row saved.Row
		err = rows.Scan(&row.Owner, &row.Key, &row.Value)
		sum.Write(append([]byte(string(row.Owner)+row.Key), row.Value...))
		all = append(all, row)
	}
	if err = errors.Join(err, rows.Err()); err != nil {
		d.r.fail("the database cannot be read: %v", err)
	}
	d.r.note("the database holds %d rows, %08x", len(all), sum.Sum32())
	return all
}

// checkLedger holds the whole run's ledger against what is saved.
func (r *run) checkLedger() {
	d := r.server.disk
	entries, err := storetest.Entries(r.t.Context(), d.Store, ledger.Range{Whole: true})
	if err = errors.Join(err, storetest.Replay(entries, d.rows(), "pings")); err != nil {
		r.fail("%v", err)
	}
	for _, e := range entries {
		if e.Reason == "migration" && e.By.Module != "" {
			r.reach("migration in the ledger")
		}
	}
}

func (r *run) changeWeather() {
	r.setWeather(pick(r, slow, slow, hanging, mute, failing, unsure, flaky))
}

func (r *run) setWeather(w weather) {
	// The longest outlasts the store's patience with a hang.
	length := pick[time.Duration](r, 2, 5, 10, 20, 55) * tick
	r.note("the store is %s for %v", w, length)
	r.server.disk.weather, r.server.disk.until = w, time.Now().Add(length)
}

// calmDown steps until the store works, which it must come to by itself.
func (r *run) calmDown() {
	d := r.server.disk
	d.weather = calm
	end := time.Now().Add(2 * time.Second)
	for r.step(); d.Down() != nil && r.broken == ""; r.step() {
		if time.Now().After(end) {
			r.fail("the store does not recover: %v", d.Down())
		}
	}
	r.step()
	r.step() // by now the slowest scene knows
}
