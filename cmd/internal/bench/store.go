package bench

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	_ "modernc.org/sqlite" // the baseline's driver, which is the server's too

	"github.com/hotbay-engine/hotbay/sdk/client"
)

func init() {
	register("store", "acknowledged trades between players a second, beside one commit for each", runStore)
}

const (
	storeInFlight          = 8
	barterSource           = "cmd/internal/bench/testdata/barter"
	barterBuy, barterAudit = 5100, 5102
	storeSettings          = `
[gateway]
message_rate = 10000
[[scene]]
name = "town"
maps = ["$ROOT/maps/sample/town.tmx"]
`
)

// A storeTrader is a player who keeps buying from the others.
type storeTrader struct {
	name string
	c    *client.Client
	// inFlight is how many messages it keeps unanswered.
	inFlight int
	// told is how many of its trades have been acknowledged.
	told int64
}

func newTraders(players, inFlight int) []storeTrader {
	traders := make([]storeTrader, players)
	for i := range traders {
		traders[i] = storeTrader{name: fmt.Sprint("player", i), inFlight: inFlight}
	}
	return traders
}

func runStore(ctx context.Context, e *env) (Result, error) {
	players, length := 500, 10*time.Second
	if e.Short {
		players, length = 50, time.Second
	}
	game, err := e.newGame(ctx, "store", storeSettings, barterSource)
	if err != nil {
		return nil, err
	}
	e.progress("one commit for each, for %v", length)
	baseline, err := storeBaseline(ctx, filepath.Join(game.dir, "baseline.db"), players, length)
	if err != nil {
		return nil, fmt.Errorf("the baseline: %w", err)
	}
	traders := newTraders(players, storeInFlight)
	result := Result{"players": players, "in_flight": storeInFlight, "baseline_per_s": baseline}
	e.progress("%d players with %d in flight each, for %v", players, storeInFlight, length)
	err = withStoreTraders(ctx, game, traders, func(s *server) error {
		perSecond, commitsPerSecond, err := storeLoad(ctx, s, traders, length)
		result["per_s"], result["commits_per_s"], result["ratio"] = perSecond, commitsPerSecond, perSecond/baseline
		return err
	})
	if err != nil {
		return result, err
	}

	e.progress("checking that what was acknowledged has outlived SIGKILL")
	return result, withStoreTraders(ctx, game, traders, func(*server) error { return auditTrades(ctx, traders, result) })
}

// auditTrades is an error unless every acknowledged trade is there, and none is half there.
func auditTrades(ctx context.Context, traders []storeTrader, result Result) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var lost, gold, items atomic.Int64
	err := inParallel(len(traders), len(traders), func(i int) error {
		if _, err := traders[i].c.Send(barterAudit, nil); err != nil {
			return err
		}
		answer, err := traders[i].next(ctx)
		if err != nil {
			return err
		}
		var trades, moreGold, moreItems int64
		_, err = fmt.Sscan(answer, &trades, &moreGold, &moreItems)
		lost.Add(max(0, traders[i].told-trades))
		gold.Add(moreGold)
		items.Add(moreItems)
		return err
	})
	result["lost"] = lost.Load()
	switch {
	case err != nil:
		return err
	case lost.Load() > 0:
		return fmt.Errorf("%d acknowledged trades were not saved", lost.Load())
	case gold.Load() != 0 || items.Load() != 0:
		return fmt.Errorf("trades were half saved: they made %d gold and %d items", gold.Load(), items.Load())
	}
	return nil
}

// withStoreTraders runs f on a new server with everyone logged in.
func withStoreTraders(ctx context.Context, game *gameFolder, traders []storeTrader, f func(*server) error) error {
	s, err := game.start(ctx)
	if err != nil {
		return err
	}
	defer func() {
		s.kill()
		for i := range traders {
			if c := &traders[i]; c.c != nil {
				abandon(c.c)
				c.c = nil
			}
		}
	}()
	err = inParallel(len(traders), 32, func(i int) (err error) {
		traders[i].c, err = s.joinAsGuest(ctx, traders[i].name)
		return err
	})
	if err == nil {
		err = f(s)
	}
	return s.explain(err)
}

// next waits for the module's next answer.
func (c *storeTrader) next(ctx context.Context) (string, error) {
	for {
		select {
		case event := <-c.c.Events():
			switch event.Kind {
			case client.Message:
				return string(event.Payload), nil
			case client.Refused, client.Closed, "":
				return "", fmt.Errorf("%s got no answer: %s: %s", c.name, event.Kind, event.Reason)
			}
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

func (c *storeTrader) trade(ctx context.Context, sellers []uint64, acknowledged *atomic.Int64) error {
	for flying := 0; ; flying-- {
		for ; flying < c.inFlight; flying++ {
			seller := sellers[rand.N(len(sellers))]
			for seller == c.c.Player() {
				seller = sellers[rand.N(len(sellers))]
			}
			if _, err := c.c.Send(barterBuy, binary.LittleEndian.AppendUint64(nil, seller)); err != nil {
				return err
			}
		}
		n, err := c.next(ctx)
		if err != nil {
			return err
		}
		c.told++
		if n != strconv.FormatInt(c.told, 10) {
			return fmt.Errorf("%s was told %s in place of %d", c.name, n, c.told)
		}
		acknowledged.Add(1)
	}
}

// storeLoad measures after a warm-up, and kills the server while it is still under load.
func storeLoad(ctx context.Context, s *server, traders []storeTrader, length time.Duration) (perSecond, commitsPerSecond float64, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	var acknowledged atomic.Int64
	var trading sync.WaitGroup
	defer trading.Wait()
	defer stop(nil)
	defer s.kill()
	sellers := make([]uint64, len(traders))
	for i := range traders {
		sellers[i] = traders[i].c.Player()
	}
	for i := range traders {
		trading.Go(func() { stop(traders[i].trade(ctx, sellers, &acknowledged)) })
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

// storeBaseline commits the five rows of each trade by themselves, as fast as the disk lets it: one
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
	save, err := db.PrepareContext(ctx, `INSERT OR REPLACE INTO state VALUES (?, ?, ?), (?, ?, ?), (?, ?, ?), (?, ?, ?), (?, ?, ?)`)
	if err != nil {
		return 0, err
	}
	defer save.Close()
	began, n := time.Now(), 0
	for ; time.Since(began) < length && ctx.Err() == nil; n++ {
		buyer, seller, item := fmt.Sprint("p:", n%players), fmt.Sprint("p:", rand.N(players)), fmt.Sprint("bag/item", rand.N(20))
		var rows []any
		for _, row := range [][2]string{{buyer, "gold"}, {buyer, item}, {buyer, "purchases"}, {seller, "gold"}, {seller, item}} {
			rows = append(rows, row[0], []byte(row[1]), strconv.AppendInt(nil, int64(n), 10))
		}
		if _, err := save.Exec(rows...); err != nil {
			return 0, err
		}
	}
	return float64(n) / time.Since(began).Seconds(), ctx.Err()
}
