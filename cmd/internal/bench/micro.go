package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
)

const (
	echoSource    = "cmd/internal/bench/testdata/echo"
	counterSource = "engine/enginetest/testdata/counter"
)

func init() {
	micro("cores", "8 busy scenes on one core and then on two, beside a loop that shares nothing", barterSource, "modules/chat")
	micro("dispatch", "the counter's whole transaction in a scene, beside a direct call with stub host functions", counterSource)
	micro("match", "a round of the PvP rule as WASM, beside first come first served", "modules/rules")
	micro("scene", "1,000 and 10,000 walking players in one scene, at one density, without sockets", echoSource)
}

// micro registers a benchmark of one part of the engine, which loads the modules in the folders sources.
// Only the engine may import its parts, so the benchmark runs as the program engine/internal/microbench.
func micro(name, about string, sources ...string) {
	register(name, about, func(ctx context.Context, e *env) (Result, error) {
		g := &gameFolder{env: e, dir: filepath.Join(e.dir, name)}
		args := []string{fmt.Sprint("-short=", e.Short), "-cache", e.cache(), name}
		for _, source := range sources {
			if err := g.addModule(ctx, source, false); err != nil {
				return nil, err
			}
			args = append(args, filepath.Join(g.dir, "modules", filepath.Base(source)+".wasm"))
		}
		program, err := e.program(ctx, "engine/internal/microbench")
		if err != nil {
			return nil, err
		}
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Stderr = e.Progress
		dieWithParent(cmd)
		output, err := cmd.Output()
		if err != nil {
			return nil, err
		}
		var answer struct {
			Result Result
			Error  string
		}
		if err := json.Unmarshal(output, &answer); err != nil {
			return nil, err
		}
		if answer.Error != "" {
			return answer.Result, errors.New(answer.Error)
		}
		return answer.Result, nil
	})
}
