package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/engine/internal/match"
)

const matchTeamSize = 5

// matchTickets are for teams of five. Seven in ten are single and the rest parties of up to five. Power is log-normal, and
// varies within a party too. None has waited a second, so the rule's tolerance is still near its narrowest.
func matchTickets(n int, activity string, now time.Time, seed uint64) []match.Ticket {
	random, tickets, player := rand.New(rand.NewPCG(seed, 7)), make([]match.Ticket, n), uint64(0)
	format := []byte{1 << 3, matchTeamSize} // the sample's Format, whose field 1 is the teams' size
	for i := range tickets {
		t := match.Ticket{ID: uint64(i + 1), Realm: fmt.Sprint("realm", random.IntN(8)), Activity: activity, Template: activity, Data: format}
		t.Since = now.Add(-time.Second * time.Duration(n-i) / time.Duration(n))
		size, roll, class := 1, random.IntN(100), 0.5*random.NormFloat64()
		for _, share := range []int{70, 85, 93, 97} {
			if roll >= share {
				size++
			}
		}
		for range size {
			player++
			power := 1000 * math.Exp(class+0.2*random.NormFloat64())
			t.Members = append(t.Members, match.Member{Player: player, Account: player, Realm: t.Realm, Level: 1 + int(power/100), Power: int64(power), Sequence: 1})
		}
		tickets[i] = t
	}
	return tickets
}

// A matchRig is the real service, on a clock that stands still.
type matchRig struct {
	service *match.Service
	catalog *catalog.Catalog
	now     time.Time
	results []match.Result
	ended   map[match.Code]int
}

// matchFigures are one round's.
type matchFigures struct {
	ms, matchedShare float64
	// imbalance is the mean difference between a match's two teams' total power.
	imbalance float64
}

// round files tickets, times one round with its encoding and checks, and then empties the queue.
func (r *matchRig) round(ctx context.Context, n int, activity string, seed uint64) (f matchFigures, err error) {
	tickets := matchTickets(n, activity, r.now, seed)
	r.results, r.ended = nil, map[match.Code]int{}
	r.service.File(tickets)
	runtime.GC()
	began := time.Now()
	r.service.Round(ctx)
	f.ms = time.Since(began).Seconds() * 1000
	if faults := r.catalog.Faults(""); len(faults) > 0 {
		return f, fmt.Errorf("the rule faulted: %w", faults[0].Fault)
	}

	matched := map[uint64]bool{}
	for _, result := range r.results {
		var power [2]int64
		if len(result.Teams) != len(power) {
			return f, fmt.Errorf("a match has %d teams", len(result.Teams))
		}
		for side, team := range result.Teams {
			players := 0
			for _, t := range team {
				if matched[t.ID] {
					return f, fmt.Errorf("ticket %d was matched twice", t.ID)
				}
				matched[t.ID], players = true, players+len(t.Members)
				for _, m := range t.Members {
					power[side] += m.Power
				}
			}
			if players != matchTeamSize {
				return f, fmt.Errorf("a team has %d players", players)
			}
		}
		f.imbalance += math.Abs(float64(power[0]-power[1])) / float64(len(r.results))
	}
	f.matchedShare = float64(len(matched)) / float64(n)
	for _, t := range tickets {
		r.service.Cancel(t.ID)
	}
	if len(matched) == 0 || len(matched)+r.ended[match.Cancelled] != n {
		return f, errors.Join(ctx.Err(), fmt.Errorf("of %d tickets %d were matched, and the others ended so: %v", n, len(matched), r.ended))
	}
	return f, nil
}

func runMatch(ctx context.Context, e *env) (Result, error) {
	small, passes := 10_000, 7
	if e.Short {
		small, passes = 2000, 3
	}
	r := &matchRig{now: time.Now()}
	// Each size has a queue and so a copy of its own, or the small rounds would never have to collect the heap that the large ones grew.
	plan, err := design.Parse(`scene = [{name = "main"}]
module.rules.settings.activities = {pvp = "pvp", crowded = "pvp", fcfs = "fcfs"}`, "")
	if err != nil {
		return nil, err
	}
	if r.catalog, err = catalog.Open(ctx, catalog.Options{Host: e.host, Plan: plan}); err != nil {
		return nil, err
	}
	defer r.catalog.Close()
	if _, err := r.catalog.Load(ctx, e.sources...); err != nil {
		return nil, err
	}
	r.service = match.New(match.Options{
		Settings: match.DefaultSettings(), Catalog: r.catalog, Now: func() time.Time { return r.now },
		Place: func(result match.Result) { r.results = append(r.results, result) },
		End:   func(_ match.Ticket, code match.Code) { r.ended[code]++ },
	})
	defer r.service.Close()
	detach, err := r.catalog.Attach(ctx, r.service)
	if err != nil {
		return nil, err
	}
	defer detach()
	return r.measure(ctx, small, passes)
}

// measure gives the median of the passes for a time, and the worst for a quality. Each pass has its own tickets.
func (r *matchRig) measure(ctx context.Context, small, passes int) (Result, error) {
	var smallMS, largeMS, baselineMS []float64
	share, ratio, imbalance, baselineImbalance := 1.0, 0.0, 0.0, 0.0
	for pass := range uint64(passes) {
		pvp, err1 := r.round(ctx, small, "pvp", pass)
		fcfs, err2 := r.round(ctx, small, "fcfs", pass)
		large, err3 := r.round(ctx, 10*small, "crowded", pass)
		if err := errors.Join(err1, err2, err3); err != nil {
			return nil, err
		}
		log.Printf("%d tickets: %.1f ms, %.2f%% matched, teams %.1f apart (first come: %.1f ms, %.1f apart); ten times as many: %.1f ms",
			small, pvp.ms, 100*pvp.matchedShare, pvp.imbalance, fcfs.ms, fcfs.imbalance, large.ms)
		smallMS, largeMS, baselineMS = append(smallMS, pvp.ms), append(largeMS, large.ms), append(baselineMS, fcfs.ms)
		share, ratio = min(share, pvp.matchedShare, large.matchedShare), max(ratio, pvp.imbalance/fcfs.imbalance)
		imbalance, baselineImbalance = imbalance+pvp.imbalance/float64(passes), baselineImbalance+fcfs.imbalance/float64(passes)
	}
	first := smallMS[0] // which also starts the rule's copy
	return Result{
		"tickets": small, "matched_share": share, "imbalance_ratio": ratio, "imbalance": imbalance, "fcfs_imbalance": baselineImbalance,
		"round_ms_10k": percentile(smallMS, 0.5), "round_ms_100k": percentile(largeMS, 0.5), "first_round_ms_10k": first,
		"ratio_10x": percentile(largeMS, 0.5) / percentile(smallMS, 0.5), "fcfs_round_ms_10k": percentile(baselineMS, 0.5),
	}, nil
}
