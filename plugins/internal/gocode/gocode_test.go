package gocode_test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/hotbay-engine/hotbay/plugins/internal/gocode"
	"github.com/hotbay-engine/hotbay/plugins/internal/meter"
)

func goCommand(t *testing.T, env []string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Env, cmd.Stderr = append(cmd.Environ(), env...), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(output)
}

// run gives what a metered program prints, and the size of its machine code.
func run(t *testing.T, wasm []byte) (output string, machineBytes int64) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err, output)
		}
	}
	metered, err := meter.Rewrite(wasm, 1<<30)
	check(err)
	dir := t.TempDir()
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	check(err)
	r := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfig().WithCompilationCache(cache))
	defer r.Close(context.Background())
	wasi_snapshot_preview1.MustInstantiate(t.Context(), r)
	_, err = r.NewHostModuleBuilder(meter.Namespace).NewFunctionBuilder().WithFunc(func(_, _ int32) {}).Export(meter.RefuelImport).Instantiate(t.Context())
	check(err)
	var printed bytes.Buffer
	guest, err := r.InstantiateWithConfig(t.Context(), metered.Code, wazero.NewModuleConfig().WithStdout(&printed).WithStderr(&printed).WithStartFunctions())
	check(err)
	guest.Memory().Write(0, metered.Image)
	guest.ExportedGlobal(meter.FuelExport).(interface{ Set(uint64) }).Set(1 << 60)
	_, _ = guest.ExportedFunction("_start").Call(t.Context()) // it exits, and what it prints tells how
	files, err := filepath.Glob(filepath.Join(dir, "*", "*"))
	check(err)
	for _, file := range files {
		info, err := os.Stat(file)
		check(err)
		machineBytes += info.Size()
	}
	return printed.String(), machineBytes
}

func TestAStreamlinedProgramDoesWhatItDoesNativelyInLittleMachineCode(t *testing.T) {
	file := filepath.Join(t.TempDir(), "torture.wasm")
	goCommand(t, []string{"GOOS=wasip1", "GOARCH=wasm"}, "build", "-trimpath", "-o", file, "./testdata/torture")
	wasm, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	got, machineBytes := run(t, wasm)
	if want := goCommand(t, nil, "run", "-trimpath", "./testdata/torture"); got != want {
		t.Errorf("it printed\n%s\nand natively\n%s", got, want)
	}
	// As Go emits it, it takes over four times its file's size. This fails when a new Go has another shape of function.
	if machineBytes > 5*int64(len(wasm))/2 {
		t.Errorf("%d bytes of WASM took %d of machine code", len(wasm), machineBytes)
	}
}

// jumper has one local beside the stack pointer, and two blocks, of which the second jumps to itself.
const jumper = "\x02\x01\x7f\x01\x7e\x23\x00\x21\x01\x03\x40\x02\x40\x02\x40\x02\x40\x20\x00\x0e\x02\x00\x01\x02\x0b" +
	"\x20\x01\x29\x03\x08\x21\x02\x0b\x20\x02\xa7\x28\x02\x00\x04\x40\x41\x01\x21\x00\x0c\x02\x0b\x41\x00\x0f\x0b\x0b\x00\x0b"

func TestAFunctionOfAnotherShapeStaysAsItIs(t *testing.T) {
	m := &gocode.Module{MemoryBytes: 1 << 16}
	if string(m.Streamline([]byte(jumper)).Body) == jumper {
		t.Fatal("a function of Go's shape was not streamlined")
	}
	for name, body := range map[string]string{
		"cut short":            jumper[:30],
		"a branch of its own":  strings.Replace(jumper, "\x41\x00\x0f", "\x0c\x00", 1),
		"a jump to its start":  strings.Replace(jumper, "\x41\x01\x21\x00", "\x41\x00\x21\x00", 1),
		"an unknown operation": strings.Replace(jumper, "\xa7", "\xd1", 1),
	} {
		if got := m.Streamline([]byte(body)); string(got.Body) != body || got.Bases != nil {
			t.Errorf("%s: it was rewritten", name)
		}
	}
}

func FuzzStreamline(f *testing.F) {
	f.Add([]byte(jumper))
	f.Fuzz(func(_ *testing.T, body []byte) {
		m := &gocode.Module{MemoryBytes: 1 << 16, Functions: []gocode.Callee{{Params: 1, Results: 1}, {Name: "runtime.throw", Params: 1, Results: 1}}}
		m.Streamline(body)
	})
}
