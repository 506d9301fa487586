package bench

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

func init() {
	register("transfer", "cross-realm matches, with each server and NATS killed and paused at every step", runTransfer)
}

// transferFleets is how many clusters run at once. They share nothing, and mostly wait for timeouts.
const transferFleets = 8

// transferFaults is every part in every way at every step, or for a short run each part and way at one.
func transferFaults(short bool) (faults []transferFault) {
	for i, step := range transferSteps {
		for j, part := range []string{"north", "mirror", "match", "nats"} {
			for k, way := range []string{faultPause, faultKill, faultRestart} {
				if !short || i == (10+9*j+4*k)%len(transferSteps) {
					faults = append(faults, transferFault{part, way, step})
				}
			}
		}
	}
	return faults
}

type transferRun struct {
	*env
	game       *gameFolder
	natsBinary string

	mu                  sync.Mutex
	cases               int
	tally               transferTally
	repeated, reordered int64
}

func runTransfer(ctx context.Context, e *env) (_ Result, err error) {
	r := &transferRun{env: e}
	if r.game, err = e.newGame(ctx, "transfer", "", "cmd/internal/bench/testdata/transfer"); err != nil {
		return nil, err
	}
	if r.natsBinary, err = buildNATS(ctx, e); err != nil {
		return nil, err
	}
	result, started := Result{}, time.Now()
	for _, w := range []wiring{outsideNATS, embeddedNATS} {
		rewards := r.tally.rewards
		if err := r.sail(ctx, w, 0, queueOf([]transferFault{{}})); err != nil {
			return nil, fmt.Errorf("with %s NATS: %w", w, err)
		}
		result["rewards_"+string(w)+"_nats"] = r.tally.rewards - rewards
	}
	faults := transferFaults(e.Short)
	queue, fleets := queueOf(faults), min(transferFleets, len(faults)/3)
	e.progress("%d faults, on %d clusters", len(faults), fleets)
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	err = inParallel(fleets, fleets, func(i int) error {
		if err := r.sail(ctx, proxiedNATS, i, queue); err != nil {
			fail(err)
		}
		return context.Cause(ctx)
	})
	t := r.tally
	for key, value := range (Result{
		"faults": t.faults, "double_owned": t.doubleOwned, "duplicated": t.duplicated, "lost": t.lost, "stranded": t.stranded,
		"steps": len(transferSteps), "stays": t.stays, "rewards": t.rewards, "repeated": r.repeated, "reordered": r.reordered,
		"home_max_s": t.slowestHome.Seconds(), "seconds": time.Since(started).Seconds(),
	}) {
		result[key] = value
	}
	if t.broken() {
		err = errors.Join(err, fmt.Errorf("promises are broken: %v", t))
	}
	return result, err
}

func queueOf(faults []transferFault) <-chan transferFault {
	queue := make(chan transferFault, len(faults))
	for _, f := range faults {
		queue <- f
	}
	close(queue)
	return queue
}

func (t transferTally) broken() bool { return t.doubleOwned+t.duplicated+t.lost+t.stranded > 0 }

func (t transferTally) String() string {
	return fmt.Sprintf("%d double-owned, %d duplicated, %d lost, %d stranded", t.doubleOwned, t.duplicated, t.lost, t.stranded)
}

// sail runs cases on one fleet until the queue is empty.
func (r *transferRun) sail(ctx context.Context, w wiring, number int, queue <-chan transferFault) error {
	f, err := launchFleet(ctx, r.game, r.natsBinary, w, number)
	defer f.close()
	if err != nil {
		return err
	}
	for fault := range queue {
		r.mu.Lock()
		r.cases++
		n := r.cases
		r.mu.Unlock()
		t, err := runTransferCase(ctx, f, fault, n)
		if r.add(t, f.proxy); err != nil {
			return fmt.Errorf("%v: %w", fault, err)
		}
		if t.broken() {
			r.progress("%v: %v", fault, t)
		} else if n%20 == 0 {
			r.progress("case %d: %v", n, fault)
		}
	}
	return nil
}

func (r *transferRun) add(t transferTally, proxy *busProxy) {
	r.mu.Lock()
	defer r.mu.Unlock()
	sum := r.tally
	r.tally = transferTally{
		sum.faults + t.faults, sum.doubleOwned + t.doubleOwned, sum.duplicated + t.duplicated, sum.lost + t.lost, sum.stranded + t.stranded,
		sum.rewards + t.rewards, sum.stays + t.stays, max(sum.slowestHome, t.slowestHome),
	}
	if proxy != nil {
		r.repeated, r.reordered = r.repeated+proxy.repeated.Swap(0), r.reordered+proxy.reordered.Swap(0)
	}
}
