package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/cmd/internal/bots"
	"github.com/hotbay-engine/hotbay/cmd/internal/bots/sample"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

func init() {
	register("game", "the sample game as shipped, under 2,000 playing bots, and with 1,000 on one square", runGame)
}

// One bot in witnessEvery is a witness. It plays as the others do, but in the benchmark's own process, where it does
// not queue behind them. Its round trips are thus the server's share of theirs, and the rest is the bots' own delay.
const witnessEvery = 20

// A performance is one part of the game benchmark.
type performance struct {
	players  int
	length   time.Duration
	gathered bool
}

func runGame(ctx context.Context, e *env) (Result, error) {
	roaming, square := performance{2000, time.Minute, false}, performance{1000, 30 * time.Second, true}
	if e.Short {
		roaming, square = performance{40, 3 * time.Second, false}, performance{20, 3 * time.Second, true}
	}
	g, err := e.newTemplateGame(ctx, "sample", "")
	if err != nil {
		return nil, err
	}
	result, errRoaming := roaming.run(ctx, g)
	if result == nil {
		return nil, errRoaming
	}
	gathered, errSquare := square.run(ctx, g)
	for key, figure := range gathered {
		result["square_"+key] = figure
	}
	return result, errors.Join(errRoaming, errSquare)
}

// run plays on a server with fresh data.
func (p performance) run(ctx context.Context, g *gameFolder) (Result, error) {
	program, err := g.env.program(ctx, "cmd/internal/bench/testdata/troupe")
	if err != nil {
		return nil, err
	}
	data, err := os.MkdirTemp(g.env.dir, "data-")
	if err != nil {
		return nil, err
	}
	s, err := g.start(ctx, "--data", data)
	if err != nil {
		return nil, err
	}
	defer s.kill()
	witnesses := p.players / witnessEvery
	cmd := exec.Command(program, "-server", s.url, "-n", fmt.Sprint(p.players-witnesses), "-for", p.length.String(),
		fmt.Sprint("-gathered=", p.gathered))
	curtain, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	defer curtain.Close()

	g.env.progress("%d bots log in, and play for %v; the admin API is at %s", p.players, p.length, s.adminURL)
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	w := &gameWatch{server: s}
	var result Result
	seen, err := bots.Run(ctx, bots.Options{
		Client: client.Options{URL: s.url, OwnEventsOnly: true, ComebackWait: -1},
		Count:  witnesses, Prefix: "witness", Seed: 2, For: p.length, Behaviour: (&sample.Troupe{Gathered: p.gathered}).Behaviour,
		Started: func(int) {
			if err := w.begin(ctx, cmd); err != nil {
				fail(err)
			}
		},
		Stopped: func() {
			var err error
			if result, err = w.end(ctx); err != nil {
				fail(err)
			}
		},
	})
	if w.crowd != nil {
		defer w.crowd.kill()
	}
	if err := errors.Join(err, context.Cause(ctx), curtain.Close()); err != nil {
		return nil, s.explain(err)
	}
	return result, w.hearCrowd(ctx, seen, result)
}

// A gameWatch reads a server and its crowd from when all bots are in until they have played.
type gameWatch struct {
	server *server
	crowd  *child

	began              time.Time
	ticks              map[string]sceneTiming
	serverCPU, botsCPU time.Duration
}

func (w *gameWatch) begin(ctx context.Context, crowd *exec.Cmd) (err error) {
	if w.crowd, err = startChild(crowd); err != nil {
		return err
	}
	if _, err := w.crowd.line(ctx, "in"); err != nil {
		return err
	}
	if w.ticks, err = w.server.timings(ctx, nil); err != nil {
		return err
	}
	w.began = time.Now()
	w.serverCPU, w.botsCPU, err = w.cpu()
	return err
}

func (w *gameWatch) cpu() (server, bots time.Duration, err error) {
	ours, errServer := w.server.footprint()
	theirs, errBots := footprintOf(w.crowd.cmd.Process.Pid)
	return ours.cpu, theirs.cpu, errors.Join(errServer, errBots)
}

func (w *gameWatch) end(ctx context.Context) (Result, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	serverCPU, botsCPU, errCPU := w.cpu()
	seconds := time.Since(w.began).Seconds()
	ticks, errTicks := w.server.timings(ctx, w.ticks)
	metrics, errMetrics := w.server.metrics(ctx)
	pss, errPSS := w.server.pssMiB()
	worst, byScene := 0.0, map[string]float64{}
	for name, t := range ticks {
		kind, _, _ := strings.Cut(name, "#") // the worst instance stands for its template
		byScene[kind] = max(byScene[kind], milliseconds(percentile(t.TickNS, 0.99)))
		worst = max(worst, byScene[kind])
	}
	return Result{
		"players": int(metrics["hotbay_players"]), "faults": int(metrics["hotbay_faults_total"]),
		"tick_p99_ms": worst, "tick_p99_ms_by_scene": byScene, "thinned": w.server.thinnedSince(0), "pss_mib": pss,
		"cpu": (serverCPU - w.serverCPU).Seconds() / seconds, "bots_cpu": (botsCPU - w.botsCPU).Seconds() / seconds,
	}, errors.Join(errCPU, errTicks, errMetrics, errPSS)
}

// hearCrowd adds what the crowd and the witnesses have found to the result.
func (w *gameWatch) hearCrowd(ctx context.Context, witnesses bots.Report, result Result) error {
	line, err := w.crowd.line(ctx, "report")
	if err != nil {
		return err
	}
	var said struct {
		Bots   bots.Report
		Played sample.Tally
	}
	if err := json.Unmarshal([]byte(line), &said); err != nil {
		return err
	}
	crowd := said.Bots
	lost := crowd.Failed + crowd.Disconnects + witnesses.Failed + witnesses.Disconnects
	result["disconnects"], result["played"], result["login_s"] = lost, said.Played, crowd.LoginSeconds
	result["moves"], result["rtt_p50_ms"], result["rtt_p99_ms"] = crowd.Answered, crowd.RTTP50MS, crowd.RTTP99MS
	result["refusals"] = crowd.Refused + witnesses.Refused // a refusal answers a move too, and costs the server less
	result["server_rtt_p50_ms"], result["server_rtt_p99_ms"] = witnesses.RTTP50MS, witnesses.RTTP99MS
	result["bots_delay_p99_ms"] = max(crowd.RTTP99MS-witnesses.RTTP99MS, 0)
	result["bytes_per_player_per_s"], result["datagrams_per_player_per_s"] = crowd.BytesIn, crowd.PacketsIn
	switch {
	case lost > 0:
		err = fmt.Errorf("%d bots could not log in or were disconnected: %s %s", lost, crowd.Error, witnesses.Error)
	case result["faults"] != 0:
		err = fmt.Errorf("modules faulted %d times", result["faults"])
	case crowd.Answered == 0:
		err = errors.New("no move was answered")
	}
	return w.server.explain(err)
}

// timings is timing for every open scene, by name.
func (s *server) timings(ctx context.Context, since map[string]sceneTiming) (map[string]sceneTiming, error) {
	var scenes []struct{ Name, Template string }
	if err := s.admin(ctx, "GET", "/api/scenes", nil, &scenes); err != nil {
		return nil, err
	}
	timed := map[string]sceneTiming{}
	for _, scene := range scenes {
		t, err := s.timing(ctx, url.PathEscape(scene.Name), since[scene.Name])
		if err != nil && scene.Template == "" { // an instance may have closed since it was listed
			return nil, err
		}
		timed[scene.Name] = t
	}
	return timed, nil
}
