package bench

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"
)

func init() {
	register("cores", "8 busy scenes on one core and then on two, beside a loop that shares nothing", runCores)
}

// together runs every job at once on so many cores, and returns the seconds that they take.
func together(cores int, jobs []func()) float64 {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	var running sync.WaitGroup
	started := time.Now()
	for _, job := range jobs {
		running.Go(job)
	}
	running.Wait()
	return time.Since(started).Seconds()
}

func runCores(ctx context.Context, e *env) (Result, error) {
	const scenes = 8
	players, ticks, rounds := 1000, 100, 7
	if e.Short {
		players, ticks, rounds = 50, 20, 1
	}
	if runtime.NumCPU() < 2 {
		return nil, errors.New("it needs two cores")
	}
	host, m, err := e.openModule(ctx, echoSource)
	if err != nil {
		return nil, err
	}
	defer host.Close()
	var towns []*town
	var busy, plain []func()
	for range scenes {
		t, err := newTown(ctx, m, players)
		if err != nil {
			return nil, err
		}
		defer t.copy.Close()
		own := make([]uint64, 1<<12)
		towns, busy = append(towns, t), append(busy, func() {
			for range ticks {
				t.play()
			}
		})
		plain = append(plain, func() {
			for i, x := 0, uint64(1); i < 500*players*ticks; i++ {
				x = x*6364136223846793005 + 1
				own[x>>52] += x
			}
		})
	}
	together(2, busy)
	var gains, plainGains []float64
	for round := range rounds {
		e.progress("round %d of %d", round+1, rounds)
		gains, plainGains = append(gains, together(1, busy)/together(2, busy)), append(plainGains, together(1, plain)/together(2, plain))
	}
	for _, t := range towns {
		err = errors.Join(err, t.check(ctx))
	}
	gain, plainGain := percentile(gains, 0.5), percentile(plainGains, 0.5)
	return Result{"gain": gain, "baseline_gain": plainGain, "ratio": gain / plainGain}, err
}
