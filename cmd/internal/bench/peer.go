package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

func init() {
	register("echo", "1,000 clients echo ten messages a second, beside Colyseus", runEcho)
	register("crowd", "the bytes that 300 players in one view cost, beside Colyseus", runCrowd)
}

// installPeer puts Colyseus into the run's folder and returns that. Without Node it says so and returns "".
func (e *env) installPeer(ctx context.Context) (string, error) {
	if _, err := exec.LookPath("npm"); err != nil {
		e.progress("Node is not installed, so the comparison with Colyseus is skipped")
		return "", nil
	}
	e.progress("installing Colyseus")
	dir := filepath.Join(e.dir, "colyseus")
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(e.root, "cmd/internal/bench/testdata/colyseus"))); err != nil {
		return "", err
	}
	install := exec.CommandContext(ctx, "npm", "install", "--no-audit", "--no-fund", "--ignore-scripts")
	install.Dir = dir
	if output, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("npm install: %w\n%s", err, output)
	}
	return dir, nil
}

// measurePeer reads a fresh Colyseus server under one of its clients' workloads.
func measurePeer(ctx context.Context, dir, mode string, clients int, d time.Duration) (r reading, err error) {
	node := func(args ...string) (*child, error) {
		cmd := exec.Command("node", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "NODE_ENV=production")
		return startChild(cmd)
	}
	peer, err := node("server.js")
	if err != nil {
		return r, err
	}
	defer peer.kill()
	url, err := peer.line(ctx, "listening ")
	if err != nil {
		return r, err
	}
	bots, err := node("--no-experimental-websocket", "clients.js", url, mode, fmt.Sprint(clients), fmt.Sprint(d.Seconds()))
	if err != nil {
		return r, err
	}
	defer bots.kill()
	if _, err := bots.line(ctx, "measuring"); err != nil {
		return r, err
	}
	var figures struct{ Bytes, Answers, P50, P99 float64 }
	r.cpu, err = peer.cores(func() error {
		line, err := bots.line(ctx, "figures ")
		if err != nil {
			return err
		}
		return json.Unmarshal([]byte(line), &figures)
	})
	r.bytesIn, r.answers, r.tripP50MS, r.tripP99MS = figures.Bytes, figures.Answers, figures.P50, figures.P99
	return r, err
}

// median is the middle value of one figure of some readings.
func median(readings []reading, figure func(reading) float64) float64 {
	var values []float64
	for _, r := range readings {
		values = append(values, figure(r))
	}
	return percentile(values, 0.5)
}

func runEcho(ctx context.Context, e *env) (Result, error) {
	clients, pairs, d := 1000, 3, 10*time.Second
	if e.Short {
		clients, pairs, d = 20, 1, time.Second
	}
	g, err := e.newGame(ctx, "echo", "", echoSource)
	if err != nil {
		return nil, err
	}
	peer, err := e.installPeer(ctx)
	if err != nil {
		return nil, err
	}
	readings, ratios := map[string][]reading{}, []float64{}
	for pair := range pairs {
		for _, prefix := range []string{"", "peer_", "websocket_"} {
			var r reading
			if prefix != "peer_" {
				r, err = g.swarmOn(ctx, clients, d, func(s *server) *swarm {
					sw := s.newSwarm(100*time.Millisecond, func(b *swarmBot, _ int) { b.ask(5000, 0) })
					sw.webSocket = prefix != ""
					return sw
				}, nil)
			} else if peer == "" {
				continue
			} else if r, err = measurePeer(ctx, peer, "echo", clients, d); r.cpu > 0 {
				ratios = append(ratios, readings[""][pair].cpu/r.cpu)
			}
			if err != nil {
				return nil, err
			}
			if r.answers < 9.5 && !e.Short {
				return nil, fmt.Errorf("%sclients got %.1f of 10 echoes a second, so the work would not be equal; run it on a quieter machine", prefix, r.answers)
			}
			e.progress("pair %d: %scpu %.2f", pair+1, prefix, r.cpu)
			readings[prefix] = append(readings[prefix], r)
		}
	}
	result := Result{}
	for prefix, list := range readings {
		result[prefix+"cpu"] = median(list, func(r reading) float64 { return r.cpu })
		result[prefix+"echoes_per_client_per_s"] = median(list, func(r reading) float64 { return r.answers })
		result[prefix+"rtt_p50_ms"] = median(list, func(r reading) float64 { return r.tripP50MS })
		result[prefix+"rtt_p99_ms"] = median(list, func(r reading) float64 { return r.tripP99MS })
	}
	if len(ratios) > 0 {
		result["ratio"] = percentile(ratios, 0.5)
	}
	return result, nil
}

func runCrowd(ctx context.Context, e *env) (Result, error) {
	players, d := 300, 15*time.Second
	if e.Short {
		players, d = 10, 3*time.Second
	}
	g, err := e.newGame(ctx, "crowd", fmt.Sprintf("[defaults]\nview_radius = 1000\nmax_in_view = %d", players))
	if err != nil {
		return nil, err
	}
	if err := g.writeField(512, 200, func(int, int) bool { return false }); err != nil {
		return nil, err
	}
	peer, err := e.installPeer(ctx)
	if err != nil {
		return nil, err
	}
	// A client that has failed shows as a disconnect. A destination is further than 3 s of walking.
	turn := func(b *swarmBot, _ int) { _, _ = b.Steer(b.random.Float64() * 2 * math.Pi) }
	walk := func(b *swarmBot, _ int) {
		x, y := b.World().Position()
		sin, cos := math.Sincos(b.random.Float64() * 2 * math.Pi)
		_, _ = b.Move(x+20*cos, y+20*sin)
	}
	allInView := func(sw *swarm) error {
		for _, b := range sw.bots {
			seen, moving := b.World().Entities(), 0
			for _, other := range seen {
				if other.Moving {
					moving++
				}
			}
			if len(seen) != players || moving < players*9/10 || sw.refusals.Load() > 0 {
				return fmt.Errorf("a bot sees %d of %d players, %d of them moving, after %d refusals", len(seen), players, moving, sw.refusals.Load())
			}
		}
		return nil
	}
	result := Result{}
	var cpu, peerCPU float64
	for _, w := range []struct {
		mode string
		beat time.Duration
		act  func(*swarmBot, int)
	}{{"turning", 200 * time.Millisecond, turn}, {"walking", 3 * time.Second, walk}} {
		e.progress("%s", w.mode)
		ours, err := g.swarmOn(ctx, players, d, func(s *server) *swarm { return s.newSwarm(w.beat, w.act) }, allInView)
		if ours.thinned {
			err = errors.New("the scene was strained and thinned its views, so its bytes say too little; run it on a quieter machine")
		}
		if err != nil {
			return nil, err
		}
		if result["bytes_"+w.mode], result["cpu_"+w.mode] = ours.bytesIn, ours.cpu; peer == "" {
			continue
		}
		theirs, err := measurePeer(ctx, peer, w.mode, players, d)
		if err != nil {
			return nil, err
		}
		cpu, peerCPU = cpu+ours.cpu, peerCPU+theirs.cpu
		result["peer_bytes_"+w.mode], result["peer_cpu_"+w.mode] = theirs.bytesIn, theirs.cpu
		result["bytes_ratio_"+w.mode], result["cpu_ratio"] = ours.bytesIn/theirs.bytesIn, cpu/max(peerCPU, 1e-3)
	}
	return result, nil
}
