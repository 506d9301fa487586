package bench

import (
	"context"
	"fmt"
	"path/filepath"
	"time"
)

func init() {
	register("latency", "the round trip of 100 clients' messages, beside Colyseus and beside a bare commit", runLatency)
}

func runLatency(ctx context.Context, e *env) (Result, error) {
	clients, rounds, d := 100, 3, 8*time.Second
	if e.Short {
		clients, rounds, d = 10, 1, time.Second
	}
	g, err := e.newGame(ctx, "latency", "", echoSource)
	if err != nil {
		return nil, err
	}
	peer, err := e.installPeer(ctx)
	if err != nil {
		return nil, err
	}
	ours := func(id uint16, webSocket bool) (reading, error) {
		return g.swarmOn(ctx, clients, d, func(s *server) *swarm {
			sw := s.newSwarm(100*time.Millisecond, func(b *swarmBot, _ int) { b.ask(id, 0) })
			sw.webSocket = webSocket
			return sw
		}, nil)
	}
	type workload struct {
		prefix string
		read   func() (reading, error)
	}
	workloads := []workload{
		{"", func() (reading, error) { return ours(5000, false) }},
		{"websocket_", func() (reading, error) { return ours(5000, true) }},
		{"durable_", func() (reading, error) { return ours(5006, false) }},
	}
	if peer != "" {
		workloads = append(workloads, workload{"peer_", func() (reading, error) { return measurePeer(ctx, peer, "echo", clients, d) }})
	}
	readings, commitsMS := map[string][]reading{}, []float64{}
	for round := range rounds {
		for _, w := range workloads {
			r, err := w.read()
			if err == nil && r.answers < 9.5 && !e.Short {
				err = fmt.Errorf("%sclients got %.1f of 10 answers a second; run it on a quieter machine", w.prefix, r.answers)
			}
			if err != nil {
				return nil, err
			}
			e.progress("round %d: %srtt %.2f ms, and %.2f at p99", round+1, w.prefix, r.tripP50MS, r.tripP99MS)
			readings[w.prefix] = append(readings[w.prefix], r)
		}
		perSecond, err := storeBaseline(ctx, filepath.Join(g.dir, fmt.Sprint("baseline", round, ".db")), clients, d/4)
		if err != nil {
			return nil, fmt.Errorf("the bare commit: %w", err)
		}
		commitsMS = append(commitsMS, 1000/perSecond)
	}
	result := Result{"commit_ms": percentile(commitsMS, 0.5)}
	typical := func(prefix string) float64 {
		return median(readings[prefix], func(r reading) float64 { return r.tripP50MS })
	}
	for prefix, list := range readings {
		result[prefix+"rtt_p50_ms"] = typical(prefix)
		result[prefix+"rtt_p99_ms"] = median(list, func(r reading) float64 { return r.tripP99MS })
	}
	result["durable_extra_ms"] = typical("durable_") - percentile(commitsMS, 0.5)
	if peer != "" {
		result["ratio"] = typical("") / typical("peer_")
	}
	return result, nil
}
