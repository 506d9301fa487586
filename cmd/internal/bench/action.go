package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/internal/relay"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

func init() {
	register("action", "32 bots play the arena over a bad link, with and without looking back", runAction)
}

// farLink has a round trip of 150 ms. Each datagram, in each direction, is up to 20 ms early or late, and 2% are lost.
var farLink = relay.Faults{Delay: 75 * time.Millisecond, Jitter: 20 * time.Millisecond, Drop: 0.02, Seed: 1}

func runAction(ctx context.Context, e *env) (Result, error) {
	bots, d := 32, time.Minute
	if e.Short {
		bots, d = 6, 4*time.Second
	}
	g, err := e.newTemplateGame(ctx, "arena", "")
	if err != nil {
		return nil, err
	}
	arena, err := maps.Load(filepath.Join(g.dir, "maps", "arena.tmx"), maps.Options{})
	if err != nil {
		return nil, err
	}
	settings, err := os.ReadFile(filepath.Join(g.dir, "hotbay.toml"))
	if err != nil {
		return nil, err
	}
	// play has clients for all fighters, so the game's own bots stay away.
	play := func(defaults string, d time.Duration) (*fightTally, error) {
		if err := g.write("hotbay.toml", strings.Replace(string(settings), "bots = 3", "bots = 0", 1)+defaults); err != nil {
			return nil, err
		}
		return g.fight(ctx, arena.Grid, bots, d)
	}
	e.progress("%d bots and a liar, for %v", bots, d)
	with, err := play("", d)
	if err != nil {
		return nil, err
	}
	e.progress("the same without looking back, for %v", d/2)
	without, err := play("[defaults]\nlook_back_ms = 0\n", d/2)
	if err != nil {
		return nil, err
	}
	result := Result{
		"corrections": len(with.corrections), "correction_p99_cells": percentile(with.corrections, 0.99),
		"correction_max_cells": percentile(with.corrections, 1), "starts_in_the_input_frame": with.starts.share(),
		"hits_on_screen": with.hits.of, "hit_agreement": with.hits.share(), "hit_agreement_without": without.hits.share(),
		"miss_agreement": with.misses.share(), "lies": with.lies.of, "lies_that_gained": with.lies.n,
	}
	if with.lies.n > 0 {
		err = fmt.Errorf("a client that lied about its time hit %d targets where they were before the limit", with.lies.n)
	}
	return result, err
}

// A count is how many of some cases have gone one way.
type count struct{ n, of int }

func (c *count) add(yes bool) {
	c.of++
	if yes {
		c.n++
	}
}

func (c *count) share() float64 { return float64(c.n) / float64(max(c.of, 1)) }

// A fightTally is what all fighters have seen since the warm-up.
type fightTally struct {
	mu   sync.Mutex
	open bool
	// corrections holds, for each word of the server's on a player's motion, how far it has moved the prediction.
	corrections []float64
	// starts counts the inputs that have set a player off at once, and hits and misses the shots that the server saw likewise.
	starts, hits, misses count
	// lies counts the liar's hits, of shots that could only hit further back than the limit.
	lies count
}

func (t *fightTally) note(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open {
		change()
	}
}

func (t *fightTally) setOpen(open bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open = open
}

// fight has bots play on a new server over the bad link, and one more who lies about what they see.
func (g *gameFolder) fight(ctx context.Context, walls *maps.Grid, bots int, d time.Duration) (*fightTally, error) {
	s, err := g.start(ctx)
	if err != nil {
		return nil, err
	}
	defer s.kill()
	way, err := relay.New(s.kcp, farLink)
	if err != nil {
		return nil, err
	}
	defer way.Close()
	forger := newForger(s.url)
	defer forger.Close()

	ctx, stop := context.WithCancelCause(ctx)
	var playing sync.WaitGroup
	defer playing.Wait()
	defer stop(nil)
	tally := &fightTally{}
	for i := range bots + 1 {
		f, o := newFighter(i, walls, tally), client.Options{URL: s.url, Via: way.Via}
		o.OnCorrection = func(cells float64) { tally.note(func() { tally.corrections = append(tally.corrections, cells) }) }
		if i == bots {
			f.lies, o = true, client.Options{URL: forger.URL, WebSocket: true}
		}
		playing.Go(func() { stop(f.play(ctx, o)) })
	}
	err = pause(ctx, 3*time.Second)
	tally.setOpen(true)
	err = errors.Join(err, pause(ctx, d))
	tally.setOpen(false)
	if err != nil {
		return nil, s.explain(context.Cause(ctx))
	}
	return tally, nil
}
