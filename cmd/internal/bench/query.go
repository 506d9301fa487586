package bench

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the server's driver

	"github.com/hotbay-engine/hotbay/cmd/internal/localpg"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

func init() {
	register("query", "ranks and searches among a million players, beside a tenth of that, on SQLite and PostgreSQL", runQuery)
}

const (
	queryScoreID  = 5000
	querySettings = "[[scene]]\nname = 'main'\n[[scene]]\nname = 'world'\n"
	// Each scorer changes their score ten times a second. One in queryAskEvery of them also asks ten queries a second.
	queryAskEvery = 16
)

// queryKinds are the module's queries, with the entries that each must find.
var queryKinds = []struct {
	name    string
	id      uint16
	entries int
}{{"top", 5001, 100}, {"rank", 5002, 6}, {"listings", 5003, 20}}

// A queryReading is how one realm has answered.
type queryReading struct {
	p50MS, p99MS                      [3]float64 // by kind
	changesPerS, buildSeconds, rssMiB float64
}

func runQuery(ctx context.Context, e *env) (Result, error) {
	players, scorers, d := 1_000_000, 200, 25*time.Second
	if e.Short {
		players, scorers, d = 150_000, 16, time.Second
	}
	pg, err := localpg.Start(ctx, lastingAddress())
	if err != nil && !errors.Is(err, localpg.ErrMissing) {
		return nil, err
	}
	backends := map[string]*localpg.Server{"sqlite": nil}
	if pg == nil {
		e.progress("PostgreSQL is not installed, so only SQLite is measured")
	} else {
		defer pg.Remove()
		backends["postgres"] = pg
	}
	result := Result{"players": players, "listings": players / 5}
	var worstMS, worstRatio, worstGrowth float64
	for name, pg := range backends {
		var at [2]queryReading
		for i, n := range []int{players / 10, players} {
			e.progress("%s with %d players", name, n)
			if at[i], err = e.readQueries(ctx, pg, fmt.Sprint(name, n), n, scorers, d); err != nil {
				return result, err
			}
			e.progress("%+.4v", at[i])
		}
		for k, kind := range queryKinds {
			prefix := name + "_" + kind.name
			result[prefix+"_p50_ms"], result[prefix+"_p99_ms"], result[prefix+"_tenth_p99_ms"] = at[1].p50MS[k], at[1].p99MS[k], at[0].p99MS[k]
			worstMS, worstRatio = max(worstMS, at[1].p99MS[k]), max(worstRatio, at[1].p99MS[k]/at[0].p99MS[k])
		}
		result[name+"_changes_per_s"], result[name+"_build_s"] = at[1].changesPerS, at[1].buildSeconds
		result[name+"_growth_mib"], worstGrowth = at[1].rssMiB-at[0].rssMiB, max(worstGrowth, at[1].rssMiB-at[0].rssMiB)
	}
	result["query_p99_ms"], result["ratio_10x"], result["growth_mib"] = worstMS, worstRatio, worstGrowth
	return result, nil
}

// newSchema makes an empty one, and returns the URL that leads to it.
func newSchema(ctx context.Context, pg *localpg.Server, name string) (string, error) {
	db, err := sql.Open("pgx", pg.URL)
	if err != nil {
		return "", err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, "CREATE SCHEMA "+name)
	return pg.URL + "&search_path=" + name, err
}

// readQueries fills a realm, gives it the module with its indexes, and reads it once those are built.
func (e *env) readQueries(ctx context.Context, pg *localpg.Server, name string, players, scorers int, d time.Duration) (r queryReading, err error) {
	settings, driver, source := querySettings, "sqlite", filepath.Join(e.dir, name, "data", "realm.db")+"?_pragma=cache_size(-262144)"
	if pg != nil {
		if source, err = newSchema(ctx, pg, name); err != nil {
			return r, err
		}
		settings, driver = fmt.Sprintf("%s[store]\nurl = %q\n", settings, source), "pgx"
	}
	g, err := e.newGame(ctx, name, settings)
	if err != nil {
		return r, err
	}
	s, err := g.start(ctx)
	if err == nil {
		err = s.stop()
	}
	if err == nil {
		err = errors.Join(fillRealm(ctx, driver, source, players), g.addModule(ctx, "cmd/internal/bench/testdata/query", false))
	}
	if err == nil {
		s, err = g.start(ctx)
	}
	if err != nil {
		return r, err
	}
	defer s.kill()
	began := time.Now()
	if err := awaitIndexes(ctx, s); err != nil {
		return r, s.explain(err)
	}
	r.buildSeconds = time.Since(began).Seconds()
	err = r.measure(ctx, s, scorers, d)
	return r, s.explain(err)
}

func askRandomly(ctx context.Context, c *client.Client, id uint16) (client.Answer, error) {
	return c.Request(ctx, id, binary.LittleEndian.AppendUint64(nil, rand.Uint64()))
}

func awaitIndexes(ctx context.Context, s *server) error {
	c, err := s.joinAsGuest(ctx, "first")
	if err != nil {
		return err
	}
	defer abandon(c)
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	for _, kind := range queryKinds {
		for _, err = askRandomly(ctx, c, kind.id); err != nil; _, err = askRandomly(ctx, c, kind.id) {
			if !strings.Contains(err.Error(), "being built") || pause(ctx, 200*time.Millisecond) != nil {
				return err
			}
		}
	}
	return nil
}

// measure times queries as their clients see them, while all clients change their scores.
func (r *queryReading) measure(ctx context.Context, s *server, scorers int, d time.Duration) error {
	ctx, stop := context.WithCancelCause(ctx)
	var playing sync.WaitGroup
	defer playing.Wait()
	defer stop(nil)
	var mu sync.Mutex
	var trips [3][]time.Duration
	var changes atomic.Int64
	// every calls f ten times a second, until it fails.
	every := func(f func(n int) error) {
		playing.Go(func() {
			next := time.Now().Add(rand.N(100 * time.Millisecond))
			for n := 0; pause(ctx, time.Until(next)) == nil; n, next = n+1, next.Add(100*time.Millisecond) {
				if err := f(n); err != nil {
					stop(err)
				}
			}
		})
	}
	for i := range scorers {
		c, err := s.joinAsGuest(ctx, fmt.Sprint("bot", i))
		if err != nil {
			return err
		}
		defer abandon(c)
		if _, err := askRandomly(ctx, c, queryScoreID); err != nil {
			return err
		}
		every(func(int) error {
			_, err := askRandomly(ctx, c, queryScoreID)
			changes.Add(1)
			return err
		})
		if i%queryAskEvery != 0 {
			continue
		}
		every(func(n int) error {
			k, began := n%len(queryKinds), time.Now()
			answer, err := askRandomly(ctx, c, queryKinds[k].id)
			if err == nil && int(binary.LittleEndian.Uint32(answer.Payload)) < queryKinds[k].entries {
				err = fmt.Errorf("the query %s has found %d entries", queryKinds[k].name, binary.LittleEndian.Uint32(answer.Payload))
			}
			mu.Lock()
			defer mu.Unlock()
			trips[k] = append(trips[k], time.Since(began))
			return err
		})
	}
	warm := pause(ctx, d/5)
	mu.Lock()
	trips = [3][]time.Duration{}
	mu.Unlock()
	before := changes.Load()
	if errors.Join(warm, pause(ctx, d)) != nil {
		return context.Cause(ctx)
	}
	used, err := s.footprint()
	r.changesPerS, r.rssMiB = float64(changes.Load()-before)/d.Seconds(), float64(used.rssBytes)/(1<<20)
	mu.Lock()
	defer mu.Unlock()
	for k := range trips {
		r.p50MS[k], r.p99MS[k] = milliseconds(percentile(trips[k], 0.5)), milliseconds(percentile(trips[k], 0.99))
	}
	return err
}
