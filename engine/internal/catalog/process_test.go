package catalog

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/plugins"
)

func TestProcesses(t *testing.T) {
	name := "a.plugin"
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	program := filepath.Join(t.TempDir(), name)
	if err := plugins.Build(t.Context(), "testdata/native", program, true); err != nil {
		t.Fatal(err)
	}
	code, err := os.ReadFile(program)
	if err != nil {
		t.Fatal(err)
	}
	native := plugins.Source{Code: code, Files: map[string][]byte{"needed": nil}}

	t.Run("an upload is refused before it is run, also at a later start", func(t *testing.T) {
		ran := false // only a module that runs can say its name
		r := newRig(t, func(o *Options) { o.Host = nosyHost{o.Host, func(string) { ran = true }} })
		if _, err := r.Load(t.Context(), native); !errors.Is(err, ErrNative) || ran {
			t.Fatal(err, ran)
		}
		r.options.AllowProcessUpload = true
		r.restart()
		r.load(native)
		r.options.AllowProcessUpload, ran = false, false
		r.restart()
		if info := r.List()[0]; ran || info.State != "failed" || !strings.Contains(info.Problem, "--allow-process-upload") {
			t.Fatalf("ran: %v, %+v", ran, info)
		}
	})

	t.Run("one in the folder is trusted", func(t *testing.T) {
		r := newRig(t)
		r.write(name, code)
		r.write("a/data/needed", nil)
		r.restart()
		r.load(module("a", "1"))
		r.must(r.Rollback(t.Context(), "a"))
		r.want("a@native")
	})

	t.Run("one under a debugger stands in until a rollback, a restart or its own faults", func(t *testing.T) {
		debugged := exec.Command(program, "--debug")
		out, _ := debugged.StdoutPipe()
		if err := debugged.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() { _ = debugged.Process.Kill(); _ = debugged.Wait() }()
		var address string
		for lines := bufio.NewScanner(out); address == "" && lines.Scan(); {
			_, address, _ = strings.Cut(lines.Text(), "module attach ")
		}
		r := newRig(t)
		stored := module("a", "1")
		stored.Files = native.Files
		r.load(stored)
		for _, end := range []func(){
			func() { r.must(r.Rollback(t.Context(), "a")) },
			r.restart,
			func() {
				for range strikeLimit {
					r.Report(FaultReport{Module: "a", Hash: r.Current().Modules[0].Module.Hash, Own: true})
				}
			},
		} {
			r.must(r.Debug(t.Context(), address))
			r.want("a@native")
			end()
			r.await("a@1")
		}
		stored = withSchema("a", "2", 1, 1)
		stored.Files = native.Files
		r.load(stored)
		_, err := r.Debug(t.Context(), address)
		wantError(t, err, "has schema 0")
	})
}
