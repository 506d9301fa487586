package main

import (
	"context"
	"encoding/binary"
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

// chatAndBarter has each player say a line to those who see them in one second, and buy from another in the next.
func chatAndBarter(t *crowd) func(player, second int) []byte {
	const say, buy, line = 1000, 5100, "Anyone for the battleground?"
	// The line is field 1 of the sample game's Say.
	speech := append(binary.LittleEndian.AppendUint16(nil, say), 1<<3|2, byte(len(line)))
	speech = append(speech, line...)
	return func(player, second int) []byte {
		if (player+second)%2 == 0 {
			return speech
		}
		seller := t.seats[(player+1+t.random.IntN(len(t.seats)-1))%len(t.seats)]
		return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint16(nil, buy), seller.Player)
	}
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
	modules, err := e.openModules(ctx)
	if err != nil {
		return nil, err
	}
	var crowds []*crowd
	var busy, plain []func()
	for range scenes {
		t, err := newCrowd(ctx, modules, players)
		if err != nil {
			return nil, err
		}
		defer t.copies.Close()
		t.message = chatAndBarter(t)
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
