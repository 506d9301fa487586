package simulation

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing/synctest"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/datadir"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
	"github.com/hotbay-engine/hotbay/sdk/abi"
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

// openDisk gives each place a folder of its own. The database is in the first one's, and the others link to it.
func openDisk(s *server, place int) *disk {
	r := s.r
	d := &disk{r: r, weather: calm, attempts: make(chan func() error), outcomes: make(chan error), closed: make(chan struct{})}
	o := store.Options{
		Dir: filepath.Join(r.dir, s.name), Realm: "simulation", RealmID: 1, AroundCommit: d.attempt, Ledger: store.DefaultLedgerSettings(),
		OnPost: func(p saved.Post) { d.later(func() { s.deliver(p) }) },
	}
	if r.shared() {
		o.Node = &store.NodeOptions{Name: s.name, Protocol: node.Protocol, Beat: s.node.Beat(), OnRoll: func(roll saved.Roll) {
			d.later(func() { roll.Revision = r.newest().Revision(); s.node.OnRoll(roll) })
		}}
	}
	if place > 0 && r.servers[place] == nil {
		r.must(os.Mkdir(o.Dir, 0o700))
		for _, name := range datadir.DatabaseFiles {
			r.must(os.Symlink(filepath.Join(r.dir, "node0", name), filepath.Join(o.Dir, name)))
		}
	}
	var err error
	d.Store, err = store.Open(r.t.Context(), o)
	r.must(err)
	d.reader, err = sql.Open("sqlite", filepath.Join(o.Dir, datadir.Database))
	r.must(err)
	return d
}

func (s *server) deliver(p saved.Post) {
	if to, isLetter := p.To.Node(); isLetter {
		s.r.reach("a letter between nodes")
		s.node.OnLetter(to, p.Payload)
		return
	}
	s.r.notePost(p)
	s.realm.Deliver(p)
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
	d.Store.Commit(b, func() {
		if done != nil {
			d.later(done)
		}
	})
	d.watch()
	// A real store may answer in the middle of a tick. A node also commits under the realm's lock, which the answer needs.
	if !d.r.shared() && d.r.chance(4) {
		d.pump()
	}
}

func (d *disk) Claim(c saved.Claim, done func(saved.Holding, error)) {
	d.Store.Claim(c, func(h saved.Holding, err error) { d.later(func() { done(h, err) }) })
	d.watch()
}

func (d *disk) Fetch() {
	d.Store.Fetch()
	d.watch()
}

func (d *disk) Expel(m saved.Member) {
	d.Store.Expel(m)
	d.watch()
}

// during makes a call that waits for one commit.
func (d *disk) during(call func()) {
	var calling sync.WaitGroup
	calling.Go(call)
	d.pump()
	calling.Wait()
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
	if err := commit(); errors.Is(err, store.ErrExpelled) {
		d.outcomes <- err
		return true
	} else if err != nil {
		d.r.fail("the database failed by itself: %v", err)
	}
	d.audit()
	if d.unreported = w != unsure; w == unsure {
		d.r.reach("commit unknown")
		d.outcomes <- errWeather
	}
	return true
}

// audit checks the state that the database is in.
func (d *disk) audit() {
	d.r.audit(d.rows())
	if !d.r.shared() {
		return
	}
	var roll string
	d.r.must(d.reader.QueryRow(`SELECT json_group_array(id) FROM nodes`).Scan(&roll))
	var listed []saved.NodeID
	d.r.must(json.Unmarshal([]byte(roll), &listed))
	d.r.followRoll(listed)
}

// rows reads all the game state that the database holds, with the posts that are on their way between nodes.
func (d *disk) rows() (all []saved.Row) {
	rows, err := d.reader.Query(`SELECT owner, key, value FROM state UNION ALL SELECT owner, '', value FROM deliveries ORDER BY 1, 2, 3`)
	if err != nil {
		d.r.fail("the database cannot be read: %v", err)
		return nil
	}
	defer rows.Close()
	sum := crc32.NewIEEE()
	for err == nil && rows.Next() {
		var row saved.Row
		err = rows.Scan(&row.Owner, &row.Key, &row.Value)
		if _, isLetter := row.Owner.Node(); isLetter {
			continue
		} else if fields := abi.Fields(row.Value); row.Key == "" {
			row = saved.ReadPost(row.Owner, fields.Value()).Row()
		}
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
	d := r.living()[0].disk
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
	if all := r.open(); len(all) > 0 {
		pick(r, all...).disk.setWeather(pick(r, slow, slow, hanging, mute, failing, unsure, flaky), r.spell())
	}
}

// spell is how long a weather lasts. The longest outlasts the store's patience with a hang.
func (r *run) spell() time.Duration { return pick[time.Duration](r, 2, 5, 10, 20, 55) * tick }

func (d *disk) setWeather(w weather, length time.Duration) {
	d.r.note("a store is %s for %v", w, length)
	d.weather, d.until = w, time.Now().Add(length)
}

// calmDown steps until every server runs and its store works, which that must come to by itself.
func (r *run) calmDown() {
	r.bus.until = time.Time{}
	for _, s := range r.servers {
		s.disk.weather, s.comesBack = calm, time.Time{}
	}
	unwell := func(s *server) bool { return s.dead || s.expelled || s.disk.Down() != nil || s.moves > 0 }
	limit := time.Duration(2*len(r.servers)) * time.Second
	end := time.Now().Add(limit)
	for r.step(); slices.ContainsFunc(r.servers, unwell) && r.broken == ""; r.step() {
		if time.Now().After(end) {
			r.fail("a store does not recover, or a scene's move does not end")
		}
		if slices.ContainsFunc(r.servers, func(s *server) bool { return s.dead }) {
			r.revive()
			end = time.Now().Add(limit)
		}
	}
	r.step()
	r.step() // by now the slowest scene knows
}
