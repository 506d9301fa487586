package bench

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/internal/town"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func init() {
	register("overload", "1,000 logins in 10 s, then twice the work that their scene can do, then recovery", runOverload)
}

// sceneLoad is the part of /api/scenes that says how the one scene copes.
type sceneLoad struct {
	Players, Entities int
	Strain            float64
	Thinned           bool
	Messages          map[string]struct {
		Count  float64
		TimeNS float64 `json:"time_ns"`
	}
}

func (s *server) load(ctx context.Context) (sceneLoad, error) {
	var scenes []sceneLoad
	if err := s.admin(ctx, "GET", "/api/scenes", nil, &scenes); err != nil || len(scenes) != 1 {
		return sceneLoad{}, errors.Join(err, errors.New("the scene does not answer"))
	}
	return scenes[0], nil
}

// runOverload has each bot ask for a loop every second. It times a short loop, and
// then sets the length so that the loops alone would take two seconds of every one.
func runOverload(ctx context.Context, e *env) (Result, error) {
	const trialLoop = 50_000
	players, d := 1000, 10*time.Second
	if e.Short {
		players, d = 200, 2*time.Second
	}
	g, err := e.newGame(ctx, "overload", "[limits]\nfuel = 200_000_000", echoSource)
	if err != nil {
		return nil, err
	}
	side := town.Side(players)
	if err := g.writeField(side, 0, town.Blocked); err != nil {
		return nil, err
	}
	s, err := g.start(ctx)
	if err != nil {
		return nil, err
	}
	defer s.kill()
	var loop atomic.Uint64
	loop.Store(trialLoop)
	sw := s.newSwarm(time.Second, func(b *swarmBot, n int) {
		if b.ask(5004, loop.Load()); n%3 == 0 {
			b.stroll(side)
		}
	})
	defer sw.stop()

	e.progress("%d logins at once", players)
	started := time.Now()
	if err := inParallel(players, players, func(i int) error { return sw.add(ctx, i, true) }); err != nil {
		return nil, s.explain(err)
	}
	result := Result{"logins": players, "login_seconds": time.Since(started).Seconds()}
	ticks, errTicks := s.timing(ctx, "main", sceneTiming{})
	result["login_tick_max_ms"] = milliseconds(percentile(ticks.TickNS, 1))
	early, errEarly := s.load(ctx)
	calm, errCalm := sw.measure(ctx, d/2)
	before, errLoad := s.load(ctx)
	if err := errors.Join(errTicks, errEarly, errCalm, errLoad); err != nil {
		return result, err
	}

	e.progress("twice the load that fits")
	from, to := early.Messages["5004"], before.Messages["5004"]
	loop.Store(uint64(trialLoop * 2e9 / float64(players) / ((to.TimeNS - from.TimeNS) / (to.Count - from.Count))))
	busy, errBusy := sw.measure(ctx, 2*d)
	during, errLoad := s.load(ctx)
	latecomer, errLogin := s.joinAsGuest(ctx, "latecomer")
	if errLogin == nil {
		abandon(latecomer)
	}
	refusal, _ := errors.AsType[*client.CloseError](errLogin)
	if err := errors.Join(errBusy, errLoad); err != nil {
		return result, err
	}
	result["served_share"], result["ticks_per_s"], result["thinned"] = busy.answers/calm.answers, busy.ticksPerSecond, during.Thinned
	result["rss_mib"], result["calm_rss_mib"], result["login_refused"] = busy.rssMiB, calm.rssMiB, refusal != nil && refusal.Code == protocol.CloseRefused
	if busy.answers > 0.6*calm.answers {
		return result, errors.New("the load was not twice what fits; run it on a quieter machine")
	}
	if !during.Thinned || result["login_refused"] == false || busy.rssMiB > 2*calm.rssMiB {
		return result, errors.New("under overload the scene must thin its views, refuse logins and keep its memory")
	}

	e.progress("recovery")
	loop.Store(trialLoop)
	started = time.Now()
	for now := during; now.Thinned; {
		if now, err = s.load(ctx); errors.Join(err, pause(ctx, 250*time.Millisecond)) != nil || time.Since(started) > patience {
			return result, errors.Join(err, fmt.Errorf("the scene has not recovered: its strain is %.2f", now.Strain))
		}
	}
	err = sw.add(ctx, players+1, true)
	result["recovery_seconds"], result["disconnects"] = time.Since(started).Seconds(), sw.disconnects.Load()
	return result, errors.Join(err, sw.intact())
}
