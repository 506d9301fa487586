package bench

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/internal/town"
	"github.com/hotbay-engine/hotbay/plugins"
)

// afterSwap is how long a scene is watched after a migrating swap, for the work that the swap has left it.
const afterSwap = 4 * time.Second

// migratingSwaps swaps in new code that rewrites the bag of every player of a full scene, and one key of its large store.
// The pause is the scene's longest tick from the upload until afterSwap after it, beside that of as long a time at rest.
// Each swap is followed by a recording, which takes a snapshot of the same store.
func (e *env) migratingSwaps(ctx context.Context, result Result) error {
	players, listings, swaps, watch := 2000, 1_000_000, 3, afterSwap
	if e.Short {
		players, listings, swaps, watch = 20, 4000, 1, afterSwap/2
	}
	g, err := e.newGame(ctx, "migrate", "", swapSource)
	if err != nil {
		return err
	}
	code, errCode := g.swapCode()
	if err := errors.Join(errCode, g.writeField(town.Side(players), 0, town.Blocked)); err != nil {
		return err
	}
	s, err := g.start(ctx)
	if err != nil {
		return err
	}
	defer s.kill()
	e.progress("%d listings and %d players; the admin API is at %s", listings, players, s.adminURL)
	if err := s.addListings(ctx, listings); err != nil {
		return s.explain(err)
	}
	var ledger swapLedger
	finish, err := ledger.play(ctx, s, players, time.Second)
	defer finish()
	if err = errors.Join(err, pause(ctx, watch)); err != nil {
		return err
	}
	var resting, migrating, recording []float64
	for n := 1; n <= swaps; n++ {
		began := time.Now()
		during, err := s.longestTick(ctx, func() error {
			return errors.Join(s.upload(ctx, plugins.Source{Code: code.build(n, n)}), pause(ctx, watch))
		})
		if err != nil {
			return s.explain(err)
		}
		atRest, err := s.longestTick(ctx, func() error { return pause(ctx, time.Since(began)) })
		if err != nil {
			return err
		}
		recorded, err := s.longestTick(ctx, func() error { return s.record(ctx, watch) })
		if err != nil {
			return s.explain(err)
		}
		e.progress("the longest tick of a migrating swap took %.1f ms, of a recording %.1f ms, and at rest %.1f ms", during, recorded, atRest)
		resting, migrating, recording = append(resting, atRest), append(migrating, during), append(recording, recorded)
	}
	finish()
	result["migrating_players"], result["migrating_store_keys"] = players, listings
	result["migrating_pause_ms"], result["resting_pause_ms"] = slices.Max(migrating), slices.Max(resting)
	result["recording_pause_ms"] = slices.Max(recording)
	return s.explain(ledger.err(1 + swaps))
}

// record has the one scene record its snapshot, and then its ticks for a time.
func (s *server) record(ctx context.Context, length time.Duration) error {
	const route = "/api/scenes/main/recording"
	if err := s.admin(ctx, http.MethodPost, route, struct{}{}, nil); err != nil {
		return err
	}
	return errors.Join(pause(ctx, length), s.admin(ctx, http.MethodDelete, route, nil, nil))
}

func (s *server) addListings(ctx context.Context, listings int) error {
	c, err := s.joinAsGuest(ctx, "merchant")
	if err != nil {
		return err
	}
	defer abandon(c)
	go func() {
		for range c.Events() {
		}
	}()
	for listed := 0; listed < listings; {
		answer, err := c.Request(ctx, 5002, nil)
		if err == nil {
			err = pause(ctx, 20*time.Millisecond) // within a client's rate of messages
		}
		if err != nil {
			return fmt.Errorf("after %d listings: %w", listed, err)
		}
		listed = int(binary.LittleEndian.Uint64(answer.Payload))
	}
	return nil
}

// longestTick is the milliseconds of the one scene's longest tick while f runs.
func (s *server) longestTick(ctx context.Context, f func() error) (float64, error) {
	before, err := s.timing(ctx, "main", sceneTiming{})
	if err == nil {
		err = f()
	}
	if err != nil {
		return 0, err
	}
	after, err := s.timing(ctx, "main", before)
	return milliseconds(percentile(after.TickNS, 1)), err
}
