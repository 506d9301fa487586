package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
)

func init() {
	register("crash", "trades, mail, auctions and a guild's bank while the server is killed, checked against the bots' own record", runCrash)
}

// Quick ticks and slow commits mean that a kill nearly always finds something applied and not yet saved.
const crashSettings = `
[defaults]
tick_rate = 100
[store]
commit_delay_ms = 10
[gateway]
message_rate = 1000

[[scene]]
name = "town"
maps = ["$ROOT/maps/sample/town.tmx"]
[[scene]]
name = "forest"
maps = ["$ROOT/maps/sample/forest.tmx"]
[[scene]]
name = "world"

[module.inventory.settings]
slots = 1000
start_gold = 0
start_potions = 0
[module.mail.settings]
mailbox = 1000
letters_per_day = 1000000
`

// A crashRun is one realm's life through many kills.
type crashRun struct {
	game   *gameFolder
	random *rand.Rand
	pairs  []*crashPair
	record *crashRecord
	market *crashMarket
	// startTime is how long the latest start took.
	startTime time.Duration

	kills, duringStart, duringLogin int
}

func runCrash(ctx context.Context, e *env) (Result, error) {
	kills, pairs := 100, 12
	if e.Short {
		kills, pairs = 6, 6
	}
	game, err := e.newGame(ctx, "crash", crashSettings, "modules/inventory", "modules/trade", "modules/mail",
		"modules/auction", "modules/guilds", "cmd/internal/bench/testdata/crash")
	if err != nil {
		return nil, err
	}
	seed := rand.Uint64()
	r := &crashRun{game: game, random: rand.New(rand.NewPCG(seed, 0)), record: newCrashRecord(), startTime: 200 * time.Millisecond}
	r.market = newCrashMarket(rand.New(rand.NewPCG(seed, 1<<32)))
	for i := range pairs {
		r.pairs = append(r.pairs, newCrashPair(r, i, rand.New(rand.NewPCG(seed, uint64(i+1)))))
	}
	err = r.run(ctx, kills)
	result := r.record.figures()
	result["kills"], result["kills_during_start"], result["kills_during_login"] = r.kills, r.duringStart, r.duringLogin
	result["market"] = Result{"audits": r.market.audits, "bids": r.market.bids, "contested": r.market.contested, "banked": r.market.banked}
	if err != nil {
		err = fmt.Errorf("after %d kills: %w", r.kills, err)
	}
	return result, err
}

// run stops at the first audit that fails, since the record means nothing after that.
func (r *crashRun) run(ctx context.Context, kills int) error {
	// The first kill falls on the making of the database.
	if err := r.killDuringStart(ctx); err != nil {
		return err
	}
	if err := r.serve(ctx, r.mint); err != nil {
		return err
	}
	for r.kills < kills {
		var err error
		switch r.kills % 10 {
		case 2, 7:
			err = r.killDuringStart(ctx)
		case 4:
			err = r.serve(ctx, r.killDuringLogin)
		default:
			err = r.serve(ctx, r.killDuringPlay)
		}
		if err != nil {
			return err
		}
		if r.kills%10 == 0 {
			r.game.env.progress("%d of %d kills, %d acknowledged", r.kills, kills, r.record.acknowledged)
		}
	}
	return r.serve(ctx, func(ctx context.Context, s *server) error {
		if err := r.audit(ctx, s, r.pairs); err != nil {
			return err
		}
		return s.stop()
	})
}

// serve runs f on a new server, and leaves neither the server nor a client behind.
func (r *crashRun) serve(ctx context.Context, f func(context.Context, *server) error) error {
	began := time.Now()
	s, err := r.game.start(ctx)
	if err != nil {
		return err
	}
	r.startTime = time.Since(began)
	defer s.kill()
	defer r.market.abandon()
	for _, p := range r.pairs {
		defer p.abandon()
	}
	return s.explain(f(ctx, s))
}

func (r *crashRun) each(pairs []*crashPair, f func(*crashPair) error) error {
	return inParallel(len(pairs), len(pairs), func(i int) error { return f(pairs[i]) })
}

// killWithin kills the server at a random moment of the coming stretch of time.
func (r *crashRun) killWithin(ctx context.Context, s *server, d time.Duration) error {
	defer s.kill()
	select {
	case <-time.After(time.Duration(r.random.Int64N(int64(d)))):
		r.kills++
		return nil
	case <-s.ended:
		return errors.Join(errors.New("the server ended by itself"), s.exit)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *crashRun) killDuringStart(ctx context.Context) error {
	s, err := r.game.launch()
	if err != nil {
		return err
	}
	if err := r.killWithin(ctx, s, r.startTime); err != nil {
		return s.explain(err)
	}
	if s.adminURL == "" {
		r.duringStart++
	}
	return nil
}

// killDuringLogin falls on players who are being loaded, and on the posts that have waited for them.
func (r *crashRun) killDuringLogin(ctx context.Context, s *server) error {
	ctx, cancel := context.WithCancel(ctx)
	var joining sync.WaitGroup
	defer joining.Wait()
	defer cancel()
	for _, p := range r.pairs {
		joining.Go(func() { _ = p.join(ctx, s) }) // the kill cuts it short
	}
	r.duringLogin++
	return r.killWithin(ctx, s, 100*time.Millisecond)
}

func (r *crashRun) mint(ctx context.Context, s *server) error {
	if err := r.each(r.pairs, func(p *crashPair) error { return p.mint(ctx, s) }); err != nil {
		return err
	}
	return r.market.found(ctx, s)
}

// audit logs pairs in and compares what they have with the record.
func (r *crashRun) audit(ctx context.Context, s *server, pairs []*crashPair) error {
	err := r.each(pairs, func(p *crashPair) error {
		if err := p.join(ctx, s); err != nil {
			return err
		}
		return p.awaitMail(ctx)
	})
	if err != nil {
		return err
	}
	found := map[string]crashHoldings{}
	for _, p := range pairs {
		for _, b := range p.bots {
			if found[b.name], err = b.holdings(); err != nil {
				return err
			}
		}
	}
	return errors.Join(r.record.audit(found), r.market.audit(ctx, s))
}

func (r *crashRun) killDuringPlay(ctx context.Context, s *server) error {
	// Whoever played at the last kill is audited. Whoever sleeps on is not, so that their mail waits through several.
	var audited, playing, leaving []*crashPair
	for i, p := range r.pairs {
		played, chance := !p.asleep, 0.7
		if played {
			chance = 0.2
		}
		if p.asleep = i >= 2 && r.random.Float64() < chance; !p.asleep {
			audited, playing = append(audited, p), append(playing, p)
		} else if played {
			audited, leaving = append(audited, p), append(leaving, p)
		}
	}
	if err := r.audit(ctx, s, audited); err != nil {
		return err
	}
	if err := r.each(leaving, func(p *crashPair) error { return p.leave(ctx) }); err != nil {
		return err
	}

	// The kill is timed by progress, so that a slow machine tests as much as a quick one.
	enough := r.record.after(1 + r.random.IntN(300))
	play, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	for _, p := range playing {
		running.Go(func() { stop(p.play(play)) })
	}
	running.Go(func() { stop(r.market.play(play)) })
	select {
	case <-enough:
	case <-play.Done():
	case <-time.After(patience):
		stop(errors.New("the bots get nothing done"))
	}
	err := errors.Join(context.Cause(play), r.killWithin(ctx, s, 30*time.Millisecond))
	// What is already on its way to the bots counts as told.
	time.Sleep(30 * time.Millisecond)
	stop(nil)
	running.Wait()
	return err
}
