package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/hotbay-engine/hotbay/plugins"
)

const (
	echoSource    = "cmd/internal/bench/testdata/echo"
	counterSource = "engine/enginetest/testdata/counter"
)

func init() {
	micro("cores", echoSource, "8 busy scenes on one core and then on two, beside a loop that shares nothing")
	micro("dispatch", counterSource, "the counter's whole transaction in a scene, beside a direct call with stub host functions")
	micro("match", "modules/rules", "a round of the PvP rule as WASM, beside first come first served")
	micro("scene", echoSource, "1,000 and 10,000 walking players in one scene, at one density, without sockets")
}

// micro registers a benchmark of one part of the engine, which loads the module in the folder source.
// Only the engine may import its parts, so the benchmark runs as the program engine/internal/microbench.
func micro(name, source, about string) {
	register(name, about, func(ctx context.Context, e *env) (Result, error) {
		e.progress("building %s", source)
		module := filepath.Join(e.dir, "module.wasm")
		if err := plugins.Build(ctx, filepath.Join(e.root, source), module, false); err != nil {
			return nil, err
		}
		program, err := e.program(ctx, "engine/internal/microbench")
		if err != nil {
			return nil, err
		}
		cmd := exec.CommandContext(ctx, program, fmt.Sprint("-short=", e.Short), "-cache", e.cache(), "-module", module, name)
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
