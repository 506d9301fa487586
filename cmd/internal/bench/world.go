package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/internal/town"
)

func init() {
	register("world", "2,000 KCP bots and 4,000 NPCs in one scene, beside a bare UDP loop", runWorld)
}

func runWorld(ctx context.Context, e *env) (Result, error) {
	players, d := 2000, 30*time.Second
	if e.Short {
		players, d = 40, 2*time.Second
	}
	npcs := 2 * players
	side := town.Side(players + npcs)
	settings := fmt.Sprintf("[module.aiherd.settings]\ncount = %d\nside = %d\nbehaviour = 'herd'", npcs, side)
	g, err := e.newGame(ctx, "world", settings, echoSource, "cmd/internal/bench/testdata/aiherd")
	if err != nil {
		return nil, err
	}
	if err := g.writeField(side, 0, town.Blocked); err != nil {
		return nil, err
	}
	e.progress("%d bots and %d NPCs", players, npcs)
	result := Result{}
	r, err := g.swarmOn(ctx, players, d, func(s *server) *swarm {
		return s.newSwarm(time.Second, func(b *swarmBot, n int) {
			if b.ask(5002, 0); n%3 == 0 {
				b.stroll(side)
			}
		})
	}, func(sw *swarm) error {
		seen := 0
		for _, b := range sw.bots {
			seen += len(b.World().Entities()) - 1
		}
		load, err := sw.server.load(ctx)
		result = Result{
			"players": load.Players, "npcs": load.Entities - load.Players, "interruptions": sw.interruptions.Load(),
			"disconnects": sw.disconnects.Load(), "refusals": sw.refusals.Load(), "in_view": float64(seen) / float64(players),
		}
		return err
	})
	result["thinned"], result["answers_per_player_per_s"] = r.thinned, r.answers
	result["tick_p99_ms"], result["ticks_per_s"], result["cpu"], result["rss_mib"], result["rtt_p99_ms"] = r.tickP99MS, r.ticksPerSecond, r.cpu, r.rssMiB, r.tripP99MS
	result["datagrams_per_player_per_s"], result["bytes_per_player_per_s"] = r.packetsIn, r.bytesIn
	if err != nil {
		return result, err
	}
	e.progress("the same datagrams through a bare loop")
	r.packetsIn, r.bytesIn = min(r.packetsIn, 22), r.bytesIn*min(22/r.packetsIn, 1)
	floor, delivered, err := floorCPU(ctx, e, players, r, d/2)
	if err == nil && delivered < 0.95*r.packetsIn {
		err = fmt.Errorf("the bare loop delivered %.1f of %.1f datagrams a second; run it on a quieter machine", delivered, r.packetsIn)
	}
	result["floor_cpu"], result["floor_datagrams_per_player_per_s"], result["ratio"] = floor, delivered, r.cpu/max(floor, 1e-3)
	if r.thinned {
		err = errors.Join(err, errors.New("the scene was strained and thinned its views, so these are the figures of a lighter job"))
	}
	return result, err
}

// floorCPU moves a reading's datagrams, in both directions, between as many sockets and the floor program.
func floorCPU(ctx context.Context, e *env, peers int, r reading, d time.Duration) (cores, delivered float64, err error) {
	program := filepath.Join(e.dir, executable("floor"))
	build := exec.CommandContext(ctx, "go", "build", "-o", program, "./cmd/internal/bench/testdata/floor")
	build.Dir = e.root
	if output, err := build.CombinedOutput(); err != nil {
		return 0, 0, fmt.Errorf("%w\n%s", err, output)
	}
	floor, err := startChild(exec.Command(program, "-rate", fmt.Sprint(r.packetsIn), "-size", fmt.Sprint(int(r.bytesIn/r.packetsIn))))
	if err != nil {
		return 0, 0, err
	}
	defer floor.kill()
	address, err := floor.line(ctx, "")
	if err != nil {
		return 0, 0, err
	}
	var running sync.WaitGroup
	defer running.Wait()
	var received atomic.Int64
	datagram, gap := make([]byte, int(r.bytesOut/r.packetsOut)), time.Duration(float64(time.Second)/r.packetsOut)
	for range peers {
		conn, err := net.Dial("udp4", address)
		if err != nil {
			return 0, 0, err
		}
		defer conn.Close()
		running.Go(func() {
			for buffer := make([]byte, 1500); ; received.Add(1) {
				if _, err := conn.Read(buffer); err != nil {
					return
				}
			}
		})
		running.Go(func() {
			for next := time.Now().Add(rand.N(gap)); ; next = next.Add(gap) {
				time.Sleep(time.Until(next))
				if _, err := conn.Write(datagram); err != nil {
					return
				}
			}
		})
	}
	if err := pause(ctx, d/4+gap); err != nil {
		return 0, 0, err
	}
	before := received.Load()
	cores, err = floor.cores(func() error { return pause(ctx, d) })
	return cores, float64(received.Load()-before) / d.Seconds() / float64(peers), err
}
