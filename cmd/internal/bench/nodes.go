package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"
)

func init() {
	register("nodes", "600 bots on three nodes through drains, and through faults of the nodes, NATS and PostgreSQL, beside one node", runNodes)
}

// A nodesRun is one realm's life on a rack.
type nodesRun struct {
	*env
	rack   *rack
	crowd  nodeCrowd
	record *nodeRecord
	result Result

	// deaths are timed under the default lease. The many other faults have a short one, so that each can outlast it and
	// be brief. Each measurement takes span.
	deaths, faults   []fault
	shortLease, span time.Duration
	struck           int
}

func runNodes(ctx context.Context, e *env) (Result, error) {
	seed, pairs := rand.Uint64(), 300
	r := &nodesRun{env: e, result: Result{}, shortLease: time.Second, span: 10 * time.Second}
	r.faults = allFaults(96, rand.New(rand.NewPCG(seed, 0)))
	r.deaths = []fault{{aNode, killed, anyTime, 0}, {aNode, paused, anyTime, 1}, {aNode, cutOff, anyTime, 2}, {aNode, killed, anyTime, 1}}
	if e.Short {
		pairs, r.shortLease, r.span, r.deaths, r.faults = 20, 2*time.Second, time.Second, r.deaths[1:2], r.faults[:5]
	}
	game, err := newNodesGame(ctx, e)
	if err != nil {
		return nil, err
	}
	r.rack, err = newRack(ctx, game)
	defer r.rack.close()
	if err != nil {
		return nil, err
	}
	if err := r.rack.start(ctx, r.rack.nodes[0]); err != nil {
		return nil, err
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer r.crowd.dismiss()
	defer abort(nil)
	r.record = newNodeRecord(abort)
	err = r.crowd.gather(ctx, pairs, r.rack.urls(), r.record, seed)
	for _, part := range []func(context.Context) error{r.compareCPU, r.compareBus, r.upgrade, r.timeFailover, r.strikeAll, r.audit} {
		if err == nil {
			err = cmp.Or(part(ctx), r.record.verdict())
		}
	}
	r.record.addFigures(r.result)
	r.result["players"], r.result["faults"] = 2*pairs, r.struck
	if err != nil {
		err = errors.Join(context.Cause(ctx), err)
	}
	return r.result, err
}

func newNodesGame(ctx context.Context, e *env) (*gameFolder, error) {
	game, err := e.newGame(ctx, "nodes", "", "modules/inventory", "modules/trade", "modules/mail", "modules/auction",
		"cmd/internal/bench/testdata/crash", "cmd/internal/bench/testdata/witness")
	for i := 0; i < nodeFields && err == nil; i++ {
		if err = game.writeField(nodeFieldSide, 0, func(int, int) bool { return false }); err == nil {
			err = os.Rename(filepath.Join(game.dir, "maps/field.hbmap"), filepath.Join(game.dir, fmt.Sprintf("maps/field%d.hbmap", i)))
		}
	}
	return game, err
}

// measure gives the cores that the nodes use, and the bytes that they send to the bus in a second.
func (r *nodesRun) measure(ctx context.Context) (cores, busRate float64, err error) {
	rest(ctx, r.span/4)
	began := time.Now()
	cpuBefore, busBefore, first := r.rack.usage()
	rest(ctx, r.span)
	cpu, bus, err := r.rack.usage()
	seconds := time.Since(began).Seconds()
	return (cpu - cpuBefore).Seconds() / seconds, float64(bus-busBefore) / seconds, errors.Join(first, err, ctx.Err())
}

// compareCPU begins with one node, and ends with three.
func (r *nodesRun) compareCPU(ctx context.Context) error {
	r.progress("%d bots on one node, and then on three", len(r.crowd.bots))
	one, _, err := r.measure(ctx)
	for _, n := range r.rack.nodes[1:] {
		err = cmp.Or(err, r.rack.start(ctx, n))
	}
	if err := cmp.Or(err, r.rack.awaitWhole(ctx, true)); err != nil {
		return err
	}
	before, began := r.rack.saving(ctx), time.Now()
	three, bus, err := r.measure(ctx)
	after, seconds := r.rack.saving(ctx), time.Since(began).Seconds()
	r.result["commits_per_s"] = (after.Commits - before.Commits) / seconds
	r.result["commit_ms"] = 1000 * (after.Seconds - before.Seconds) / (after.Commits - before.Commits)
	r.result["rows_per_s"], r.result["posts_per_s"] = (after.Rows-before.Rows)/seconds, (after.Posts-before.Posts)/seconds
	r.result["cpu_one_node"], r.result["cpu_three_nodes"], r.result["cpu_ratio"] = one, three, three/one
	r.result["bus_bytes_per_s"] = bus
	return err
}

// compareBus has the bots only walk and ping, and then do so three times as often.
func (r *nodesRun) compareBus(ctx context.Context) error {
	r.crowd.dealing.Lock()
	defer r.crowd.dealing.Unlock()
	defer r.crowd.pace.Store(int64(usualPace))
	_, calm, first := r.measure(ctx)
	r.crowd.pace.Store(int64(usualPace / 3))
	_, busy, err := r.measure(ctx)
	r.result["bus_bytes_per_s_walking"], r.result["bus_bytes_per_s_walking_thrice"] = calm, busy
	return errors.Join(first, err)
}

// upgrade stops and starts each node in turn, as a new release would be rolled out.
func (r *nodesRun) upgrade(ctx context.Context) error {
	r.progress("draining and restarting each node")
	rest(ctx, r.span/4)
	r.record.takeLongestWait()
	for _, n := range r.rack.nodes {
		if err := n.run.stop(); err != nil {
			return err
		}
		if err := r.rack.start(ctx, n); err != nil {
			return err
		}
		if err := r.rack.awaitWhole(ctx, true); err != nil {
			return err
		}
	}
	err := r.crowd.awaitPlaying(ctx, time.Now())
	// No fault has come yet, so all that has been counted since the start is harm.
	disconnects, dropped := r.record.disconnects.Load(), r.record.dropped.Load()
	r.result["drain_disconnects"], r.result["drain_dropped"] = disconnects, dropped
	r.result["drain_refused_by_store"] = r.record.stalled.Load()
	r.result["drain_pause_max_s"] = r.record.takeLongestWait().Seconds()
	if err == nil && disconnects+dropped > 0 {
		err = fmt.Errorf("while nodes were drained, %d sessions ended and %d messages were dropped (%v)", disconnects, dropped, r.record.reason.Load())
	}
	return err
}

// timeFailover leaves each node dead until all play again.
func (r *nodesRun) timeFailover(ctx context.Context) error {
	var longest time.Duration
	for _, f := range r.deaths {
		err := r.suffer(ctx, f, func() error {
			died := time.Now()
			// A node that is cut off may go on answering until its lease is over.
			err := r.crowd.awaitPlaying(ctx, died.Add(4*time.Second))
			r.progress("%v: all play again after %.1f s", f, time.Since(died).Seconds())
			longest = max(longest, time.Since(died))
			return err
		})
		if err == nil {
			err = r.rack.awaitWhole(ctx, true)
		}
		if r.result["failover_max_s"] = longest.Seconds(); err != nil {
			return err
		}
	}
	return nil
}

// suffer has a fault last for as long as meanwhile does, and returns once the realm is whole and all play.
func (r *nodesRun) suffer(ctx context.Context, f fault, meanwhile func() error) error {
	mend, err := r.rack.strike(ctx, f)
	if err == nil {
		r.struck++
		err = meanwhile()
	}
	mended := time.Now()
	if mend != nil {
		err = errors.Join(err, mend())
	}
	if err == nil {
		err = r.rack.awaitWhole(ctx, false)
	}
	if err == nil {
		err = r.crowd.awaitPlaying(ctx, mended)
	}
	if err := errors.Join(err, r.record.verdict()); err != nil {
		return fmt.Errorf("fault %d, %v: %w", r.struck, f, err)
	}
	return nil
}

// restartAll kills the whole realm, so that it must go on from what is saved.
func (r *nodesRun) restartAll(ctx context.Context) error {
	r.rack.killAll()
	if err := r.rack.startAll(ctx); err != nil {
		return err
	}
	if err := r.rack.awaitWhole(ctx, false); err != nil {
		return err
	}
	return r.crowd.awaitPlaying(ctx, time.Now())
}

func (r *nodesRun) strikeAll(ctx context.Context) error {
	r.rack.lease = fmt.Sprint("lease_ms = ", r.shortLease.Milliseconds())
	err := r.restartAll(ctx)
	for i := 0; i < len(r.faults) && err == nil; i++ {
		f, began := r.faults[i], time.Now()
		err = r.suffer(ctx, f, func() error {
			// What is killed is sometimes back at once, and sometimes only after the lease.
			if f.harm != killed || rand.IntN(2) == 0 {
				rest(ctx, r.shortLease*8/5)
			}
			return nil
		})
		r.progress("fault %d, %v: %.1f s", r.struck, f, time.Since(began).Seconds())
	}
	return err
}

func (r *nodesRun) audit(ctx context.Context) error {
	r.crowd.dealing.Lock()
	context.AfterFunc(ctx, r.crowd.dealing.Unlock)
	r.rack.lease = ""
	if err := r.restartAll(ctx); err != nil {
		return err
	}
	found, err := r.crowd.goods(ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, b := range r.crowd.bots {
		names = append(names, b.name)
	}
	r.record.countGoods(names, found)
	return nil
}
