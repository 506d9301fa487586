package bench

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	_ "modernc.org/sqlite" // the baseline's driver, which is the server's too

	"github.com/hotbay-engine/hotbay/sdk/client"
)

func init() {
	register("store", "acknowledged durable transactions a second, beside one commit for each", runStore)
}

const (
	storeInFlight = 8
	storeClick    = 5000
	storeSettings = `
[gateway]
message_rate = 10000
[[scene]]
name = "town"
maps = ["$ROOT/maps/sample/town.tmx"]
`
)

// A storeClicker is a player who keeps the counter busy.
type storeClicker struct {
	name string
	c    *client.Client
	// inFlight is how many messages it keeps unanswered.
	inFlight int
	// told is the last number that it got.
	told int64
}

func newClickers(players, inFlight int) []storeClicker {
	clickers := make([]storeClicker, players)
	for i := range clickers {
		clickers[i] = storeClicker{name: fmt.Sprint("player", i), inFlight: inFlight}
	}
	return clickers
}

func runStore(ctx context.Context, e *env) (Result, error) {
	players, length := 500, 10*time.Second
	if e.Short {
		players, length = 50, time.Second
	}
	game, err := e.newGame(ctx, "store", storeSettings, counterSource)
	if err != nil {
		return nil, err
	}
	e.progress("one commit for each, for %v", length)
	baseline, err := storeBaseline(ctx, filepath.Join(game.dir, "baseline.db"), players, length)
	if err != nil {
		return nil, fmt.Errorf("the baseline: %w", err)
	}
	clickers := newClickers(players, storeInFlight)
	result := Result{"players": players, "in_flight": storeInFlight, "baseline_per_s": baseline}
	e.progress("%d players with %d in flight each, for %v", players, storeInFlight, length)
	err = withStoreClickers(ctx, game, clickers, func(s *server) error {
		perSecond, commitsPerSecond, err := storeLoad(ctx, s, clickers, length)
		result["per_s"], result["commits_per_s"], result["ratio"] = perSecond, commitsPerSecond, perSecond/baseline
		return err
	})
	if err != nil {
		return result, err
	}

	e.progress("checking that what was acknowledged has outlived SIGKILL")
	var lost atomic.Int64
	err = withStoreClickers(ctx, game, clickers, func(*server) error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		return inParallel(players, players, func(i int) error {
			if _, err := clickers[i].c.Send(storeClick, nil); err != nil {
				return err
			}
			n, err := clickers[i].next(ctx)
			if err == nil {
				lost.Add(max(0, clickers[i].told+1-n))
			}
			return err
		})
	})
	if result["lost"] = lost.Load(); lost.Load() > 0 {
		err = errors.Join(err, fmt.Errorf("%d acknowledged transactions were not saved", lost.Load()))
	}
	return result, err
}

// withStoreClickers runs f on a new server with everyone logged in.
func withStoreClickers(ctx context.Context, game *gameFolder, clickers []storeClicker, f func(*server) error) error {
	s, err := game.start(ctx)
	if err != nil {
		return err
	}
	defer func() {
		s.kill()
		for i := range clickers {
			if c := &clickers[i]; c.c != nil {
				abandon(c.c)
				c.c = nil
			}
		}
	}()
	err = inParallel(len(clickers), 32, func(i int) (err error) {
		clickers[i].c, err = s.joinAsGuest(ctx, clickers[i].name)
		return err
	})
	if err == nil {
		err = f(s)
	}
	return s.explain(err)
}

// next waits for the counter's next answer.
func (c *storeClicker) next(ctx context.Context) (int64, error) {
	for {
		select {
		case event := <-c.c.Events():
			switch event.Kind {
			case client.Message:
				return strconv.ParseInt(string(event.Payload), 10, 64)
			case client.Refused, client.Closed, "":
				return 0, fmt.Errorf("%s got no answer: %s: %s", c.name, event.Kind, event.Reason)
			}
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

func (c *storeClicker) click(ctx context.Context, acknowledged *atomic.Int64) error {
	for flying := 0; ; flying-- {
		for ; flying < c.inFlight; flying++ {
			if _, err := c.c.Send(storeClick, nil); err != nil {
				return err
			}
		}
		n, err := c.next(ctx)
		if err != nil {
			return err
		}
		if c.told++; n != c.told {
			return fmt.Errorf("%s was told %d in place of %d", c.name, n, c.told)
		}
		acknowledged.Add(1)
	}
}

// storeLoad measures after a warm-up, and kills the server while it is still under load.
func storeLoad(ctx context.Context, s *server, clickers []storeClicker, length time.Duration) (perSecond, commitsPerSecond float64, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	var acknowledged atomic.Int64
	var clicking sync.WaitGroup
	defer clicking.Wait()
	defer stop(nil)
	defer s.kill()
	for i := range clickers {
		clicking.Go(func() { stop(clickers[i].click(ctx, &acknowledged)) })
	}
	var at [2]time.Time
	var counts [2]int64
	var status [2]struct {
		Realm struct{ Store struct{ Commits uint64 } }
	}
	for i, pause := range []time.Duration{length / 5, length} {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return 0, 0, context.Cause(ctx)
		}
		if err := s.admin(ctx, "GET", "/api/status", nil, &status[i]); err != nil {
			return 0, 0, errors.Join(context.Cause(ctx), err)
		}
		at[i], counts[i] = time.Now(), acknowledged.Load()
	}
	seconds := at[1].Sub(at[0]).Seconds()
	return float64(counts[1]-counts[0]) / seconds, float64(status[1].Realm.Store.Commits-status[0].Realm.Store.Commits) / seconds, nil
}

// storeBaseline commits each transaction by itself, as fast as the disk lets it: one
// prepared statement on one connection, with no network, scene or module in the way.
func storeBaseline(ctx context.Context, path string, players int, length time.Duration) (perSecond float64, err error) {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	_, err = db.ExecContext(ctx, `PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = 1;
		CREATE TABLE state (owner TEXT NOT NULL, key BLOB NOT NULL, value BLOB NOT NULL, PRIMARY KEY (owner, key)) WITHOUT ROWID`)
	if err != nil {
		return 0, err
	}
	save, err := db.PrepareContext(ctx, `INSERT OR REPLACE INTO state VALUES (?, ?, ?)`)
	if err != nil {
		return 0, err
	}
	defer save.Close()
	began, n := time.Now(), 0
	for ; time.Since(began) < length && ctx.Err() == nil; n++ {
		if _, err := save.Exec(fmt.Sprint("p:", n%players), []byte("clicks"), strconv.AppendInt(nil, int64(n), 10)); err != nil {
			return 0, err
		}
	}
	return float64(n) / time.Since(began).Seconds(), ctx.Err()
}
