package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/client"
)

func init() {
	register("ledger", "durable transactions with and without the ledger, and reading and pruning ten million entries", runLedger)
}

const (
	dailySource = "cmd/internal/bench/testdata/daily"
	dailyClaim  = 5000
	historyPage = 50
	// ledgerInFlight is enough for the processor to set the rate, and not the wait for a tick.
	ledgerInFlight = 64
)

func runLedger(ctx context.Context, e *env) (Result, error) {
	players, length, rounds, entries := 500, 5*time.Second, 3, 10_000_000
	if e.Short {
		players, length, rounds, entries = 50, time.Second/2, 1, 200_000
	}
	var with, without []float64
	for round := range 2 * rounds {
		enabled := round%2 == 0
		e.progress("%d players for %v, with the ledger: %v", players, length, enabled)
		rate, err := e.durableRate(ctx, fmt.Sprint("rate", round), enabled, players, length)
		if err != nil {
			return nil, err
		} else if enabled {
			with = append(with, rate)
		} else {
			without = append(without, rate)
		}
	}
	slices.Sort(with)
	slices.Sort(without)
	result := Result{"per_s": with[rounds/2], "baseline_per_s": without[rounds/2], "throughput_ratio": with[rounds/2] / without[rounds/2], "entries": entries}
	return result, e.readLedger(ctx, entries, result)
}

// durableRate is how many trades are acknowledged in a second.
func (e *env) durableRate(ctx context.Context, name string, enabled bool, players int, length time.Duration) (rate float64, err error) {
	game, err := e.newGame(ctx, name, fmt.Sprintf("%s[ledger]\nenabled = %v\n", storeSettings, enabled), barterSource)
	if err != nil {
		return 0, err
	}
	traders := newTraders(players, ledgerInFlight)
	err = withStoreTraders(ctx, game, traders, func(s *server) (err error) {
		rate, _, err = storeLoad(ctx, s, traders, length)
		return err
	})
	return rate, err
}

func (e *env) readLedger(ctx context.Context, entries int, result Result) error {
	const settings = "[[scene]]\nname = 'town'\n"
	g, err := e.newGame(ctx, "ledger", settings, dailySource)
	if err != nil {
		return err
	}
	fill, err := e.program(ctx, "engine/internal/microbench/fillledger")
	if err != nil {
		return err
	}
	e.progress("saving %d entries", entries)
	data := filepath.Join(g.dir, "data")
	if output, err := exec.CommandContext(ctx, fill, "-data", data, "-entries", fmt.Sprint(entries)).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	file, err := os.Stat(filepath.Join(data, "realm.db"))
	if err != nil {
		return err
	}
	result["bytes_per_entry"] = float64(file.Size()) / float64(entries)

	err = withClaimer(ctx, g, func(s *server, c *client.Client) (err error) {
		e.progress("reading them")
		if result["history_p99_ms"], err = readHistories(ctx, s, entries); err != nil {
			return err
		}
		if result["commit_p99_ms"], err = commitsDuring(ctx, c, func() error { return pause(ctx, 2*time.Second) }); err != nil {
			return err
		}
		result["commit_reading_p99_ms"], err = commitsDuring(ctx, c, func() error {
			var flows []struct{ Transactions int }
			began := time.Now()
			err := s.admin(ctx, "GET", "/api/ledger/summary?module=trade", nil, &flows)
			if result["summary_s"] = time.Since(began).Seconds(); err == nil && len(flows) != 10 {
				err = fmt.Errorf("the summary has %d rows, and two versions have traded five goods", len(flows))
			}
			return err
		})
		return err
	})
	if err = errors.Join(err, g.write("hotbay.toml", settings+"[ledger]\nkeep_mib = 1\n")); err != nil {
		return err
	}
	return withClaimer(ctx, g, func(s *server, c *client.Client) (err error) {
		e.progress("pruning the older half")
		result["commit_pruning_p99_ms"], err = commitsDuring(ctx, c, func() (err error) {
			for oldest := ""; !strings.Contains(oldest, `"version":"1.1.0"`) && err == nil; {
				err = errors.Join(pause(ctx, 100*time.Millisecond), s.admin(ctx, "GET", "/api/ledger?limit=1", nil, &oldest))
			}
			return err
		})
		return err
	})
}

func withClaimer(ctx context.Context, g *gameFolder, f func(*server, *client.Client) error) error {
	s, err := g.start(ctx)
	if err != nil {
		return err
	}
	defer s.kill()
	c, err := s.joinAsGuest(ctx, "claimer")
	if err == nil {
		defer abandon(c)
		go func() {
			for range c.Events() { // a client whose events are not taken stops reading
			}
		}()
		err = f(s, c)
	}
	return s.explain(err)
}

// readHistories gives the p99 of a page of one player's latest entries.
func readHistories(ctx context.Context, s *server, entries int) (float64, error) {
	var took []time.Duration
	lines := 0
	for i := range 200 {
		var page string
		began := time.Now()
		if err := s.admin(ctx, "GET", fmt.Sprintf("/api/ledger?newest=true&limit=%d&player=player%d", historyPage, i), nil, &page); err != nil {
			return 0, err
		}
		took, lines = append(took, time.Since(began)), lines+strings.Count(page, "\n")
	}
	if want := len(took) * min(historyPage, entries/100_000) / 2; lines < want {
		return 0, fmt.Errorf("the histories have %d lines, and should have over %d", lines, want)
	}
	return milliseconds(percentile(took, 0.99)), nil
}

// commitsDuring gives the p99 of a durable round trip while work runs.
func commitsDuring(ctx context.Context, c *client.Client, work func() error) (float64, error) {
	done := make(chan error, 1)
	go func() { done <- work() }()
	for took := []time.Duration(nil); ; {
		began := time.Now()
		if _, err := c.Request(ctx, dailyClaim, nil); err != nil {
			return 0, errors.Join(err, <-done)
		}
		took = append(took, time.Since(began))
		select {
		case err := <-done:
			return milliseconds(percentile(took, 0.99)), err
		case <-time.After(25 * time.Millisecond):
		}
	}
}
