package main

import (
	"context"
	"errors"
	"log"
	"runtime"
	"sync"
	"time"
)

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
	m, err := e.openModule(ctx)
	if err != nil {
		return nil, err
	}
	var crowds []*crowd
	var busy, plain []func()
	for range scenes {
		t, err := newCrowd(ctx, m, players)
		if err != nil {
			return nil, err
		}
		defer t.copy.Close()
		own := make([]uint64, 1<<12)
		crowds, busy = append(crowds, t), append(busy, func() {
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
		log.Printf("round %d of %d", round+1, rounds)
		gains, plainGains = append(gains, together(1, busy)/together(2, busy)), append(plainGains, together(1, plain)/together(2, plain))
	}
	for _, t := range crowds {
		err = errors.Join(err, t.check(ctx))
	}
	gain, plainGain := percentile(gains, 0.5), percentile(plainGains, 0.5)
	return Result{"gain": gain, "baseline_gain": plainGain, "ratio": gain / plainGain}, err
}
