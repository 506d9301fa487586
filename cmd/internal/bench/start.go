package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/cmd/internal/scaffold/templates/empty/messages"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

func init() {
	register("start", "the sample game's first start and idle memory, beside the release's; a saved edit until it is live", runStart)
}

// release is the commit of the latest release.
const release = "c3de939"

func runStart(ctx context.Context, e *env) (Result, error) {
	template, rest, edits := "sample", 10*time.Second, 5
	if e.Short {
		template, rest, edits = "arena", 0, 1
	}
	g, err := e.newTemplateGame(ctx, template, "")
	if err != nil {
		return nil, err
	}
	result := Result{}
	first, idle, err := g.timeStart(ctx, rest)
	if err != nil {
		return nil, err
	}
	result["first_start_s"], result["idle_mib"] = first, idle
	if result["second_start_s"], result["second_idle_mib"], err = g.timeStart(ctx, rest); err != nil {
		return result, err
	}
	if result["edit_to_live_s"], err = e.timeEdits(ctx, edits); err != nil || e.Short {
		return result, err
	}
	released, err := e.releasedGame(ctx)
	if err != nil {
		return result, fmt.Errorf("the baseline: %w", err)
	}
	baseline, baselineIdle, err := released.timeStart(ctx, rest)
	if err != nil {
		return result, fmt.Errorf("the baseline: %w", err)
	}
	result["baseline_first_start_s"], result["baseline_idle_mib"], result["ratio"] = baseline, baselineIdle, first/baseline
	return result, nil
}

// timeStart starts a server with a cache of the game's own, which is empty the first time.
// It gives the seconds until the server takes players, and its memory after a rest.
func (g *gameFolder) timeStart(ctx context.Context, rest time.Duration) (seconds, idleMiB float64, err error) {
	g.env.progress("starting the game in %s", filepath.Base(g.dir))
	began := time.Now()
	s, err := g.start(ctx, "--cache", filepath.Join(g.dir, "data", "cache"))
	if err != nil {
		return 0, 0, err
	}
	defer s.kill()
	seconds = time.Since(began).Seconds()
	if err := pause(ctx, rest); err != nil {
		return 0, 0, err
	}
	idleMiB, err = s.pssMiB()
	return seconds, idleMiB, errors.Join(err, s.stop())
}

// releasedGame builds the release from the checkout's history, and with it the sample game of its day.
func (e *env) releasedGame(ctx context.Context) (*gameFolder, error) {
	e.progress("building the release, %s, and its sample game", release)
	source, archive := filepath.Join(e.dir, "release"), filepath.Join(e.dir, "release.tar")
	if err := os.Mkdir(source, 0o755); err != nil {
		return nil, err
	}
	g := &gameFolder{env: e, dir: filepath.Join(e.dir, "released"), token: rand.Text()}
	g.binary = filepath.Join(source, executable("hotbay"))
	for _, args := range [][]string{
		{"git", "-C", e.root, "archive", "-o", archive, release},
		{"tar", "-xf", archive},
		{"go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-w", "-o", g.binary, "./cmd/hotbay"},
		{g.binary, "new", g.dir},
		{g.binary, "build", g.dir},
	} {
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Dir = source
		if output, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%s: %w\n%s", cmd, err, output)
		}
	}
	return g, nil
}

// timeEdits changes the greeting of the empty template under `hotbay dev`.
// It gives the median of the seconds from saving the file until a player is greeted in the new way.
func (e *env) timeEdits(ctx context.Context, edits int) (float64, error) {
	const path, greeting = "modules/hello/main.go", "to you too"
	g, err := e.newTemplateGame(ctx, "empty", "")
	if err != nil {
		return 0, err
	}
	source, err := os.ReadFile(filepath.Join(g.dir, path))
	if err != nil {
		return 0, err
	}
	g.dev = true
	s, err := g.start(ctx)
	if err != nil {
		return 0, err
	}
	defer s.kill()
	c, err := s.joinAsGuest(ctx, "author")
	if err != nil {
		return 0, err
	}
	defer abandon(c)
	go func() {
		for range c.Events() {
		}
	}()
	var seconds []float64
	for range edits {
		if err := pause(ctx, time.Second); err != nil {
			return 0, err
		}
		fresh, saved := rand.Text(), time.Now() // which no cache can hold
		if err := g.write(path, strings.Replace(string(source), greeting, fresh, 1)); err != nil {
			return 0, err
		}
		if err := awaitGreeting(ctx, c, fresh); err != nil {
			return 0, s.explain(fmt.Errorf("the edit did not go live: %w", err))
		}
		seconds = append(seconds, time.Since(saved).Seconds())
		e.progress("an edit was live after %.2f s", seconds[len(seconds)-1])
	}
	return percentile(seconds, 0.5), nil
}

func awaitGreeting(ctx context.Context, c *client.Client, words string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		answer, err := client.Ask(ctx, c, &messages.Greet{Words: "Hello"})
		if err != nil || strings.Contains(answer.Text, words) {
			return err
		}
		if err := pause(ctx, 25*time.Millisecond); err != nil { // within a client's rate of messages
			return err
		}
	}
}
