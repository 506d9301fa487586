package meter

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/hotbay-engine/hotbay/plugins/internal/wasmtest"
)

const (
	testMemoryBytes = 4 << 20
	loop, again     = "\x03\x40", "\x0c\x00\x0b"
)

var (
	i32       = wasmtest.Const
	vector    = "\xfd\x0c" + strings.Repeat("\x03", 16) // its bytes would read as loops
	errNoFuel = errors.New("no fuel")
)

// program exports its first function, which has one local, as "run".
func program(code string, others ...string) wasmtest.Module {
	return wasmtest.Module{
		Types:    []string{"\x60\x00\x00"},
		Tables:   []string{"\x70\x00" + wasmtest.Number(1000)},
		Memories: []string{"\x00\x10"},
		Globals:  []string{"\x7f\x01" + i32(0) + "\x0b"},
		Exports:  []string{"\x03run\x00\x00"},
		Elements: []string{"\x00" + i32(0) + "\x0b\x01\x00"},
		Bodies:   append([]string{"\x01\x01\x7f" + code + "\x0b"}, others...),
		Data:     []string{"\x01" + wasmtest.Sized(strings.Repeat("x", 6400))},
	}
}

// engine is a wazero runtime in which a guest that asks for more fuel is stopped.
func engine(tb testing.TB, config wazero.RuntimeConfig) wazero.Runtime {
	r := wazero.NewRuntimeWithConfig(context.Background(), config.WithMemoryLimitPages(testMemoryBytes/PageBytes*4))
	tb.Cleanup(func() { _ = r.Close(context.Background()) })
	_, err := r.NewHostModuleBuilder(Namespace).NewFunctionBuilder().
		WithFunc(func(_, _ int32) { panic(errNoFuel) }).Export(RefuelImport).Instantiate(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

func instantiate(r wazero.Runtime, m *Module) (api.Module, error) {
	instance, err := r.InstantiateWithConfig(context.Background(), m.Code, wazero.NewModuleConfig().WithName("").WithStartFunctions())
	if err == nil && len(m.Image) > 0 {
		instance.Memory().Write(0, m.Image)
	}
	return instance, err
}

func burn(instance api.Module, export string, fuel int64, args ...uint64) (results []uint64, burnt int64, err error) {
	gauge := instance.ExportedGlobal(FuelExport).(api.MutableGlobal)
	gauge.Set(uint64(fuel))
	results, err = instance.ExportedFunction(export).Call(context.Background(), args...)
	return results, fuel - int64(gauge.Get()), err
}

func run(t *testing.T, source wasmtest.Module, fuel int64) (burnt int64, err error) {
	t.Helper()
	m, err := Rewrite(source.Bytes(), testMemoryBytes)
	if err != nil {
		t.Fatal(err)
	}
	instance, err := instantiate(engine(t, wazero.NewRuntimeConfig()), m)
	if err != nil {
		t.Fatal(err)
	}
	_, burnt, err = burn(instance, "run", fuel)
	return burnt, err
}

var runaways = map[string]wasmtest.Module{
	"br":            program(loop + again),
	"br_if":         program(loop + i32(1) + "\x0d\x00\x0b"),
	"br_table":      program(loop + i32(7) + "\x0e\x01\x00\x00\x0b"),
	"call":          program("\x10\x01", "\x00\x10\x00\x0b"),
	"call_indirect": program(i32(0) + "\x11\x00\x00"),
	"after SIMD":    program(vector + vector + "\xfd\xae\x01\xfd\x15\x03\x1a" + loop + again),
	"ref.func":      program(loop + "\xd2\x00\x1a" + again),
	"memory.grow":   program(loop + i32(0) + "\x40\x00\x1a" + again),
}

func TestEveryRunawayRunsOutOfFuel(t *testing.T) {
	for name, source := range runaways {
		if _, err := run(t, source, 1000); !errors.Is(err, errNoFuel) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestWorkCostsFuelByItsSize(t *testing.T) {
	increment := "\x20\x00" + i32(1) + "\x6a\x21\x00"
	for name, c := range map[string]struct {
		code  string
		least int64
	}{
		"a straight line": {strings.Repeat(increment, 1600), 100},
		"a line of jumps": {strings.Repeat("\x02\x40"+increment+"\x0c\x00"+increment+"\x0b", 1600), 100},
		"a line of elses": {strings.Repeat(i32(0)+"\x04\x40\x00\x05"+increment+"\x0b", 1600), 100},
		"memory.fill":     {i32(0) + i32(0) + i32(64000) + "\xfc\x0b\x00", 1000},
		"memory.copy":     {i32(0) + i32(9) + i32(64000) + "\xfc\x0a\x00\x00", 1000},
		"memory.init":     {i32(0) + i32(0) + i32(6400) + "\xfc\x08\x00\x00", 100},
		"table.fill":      {i32(0) + "\xd0\x70" + i32(1000) + "\xfc\x11\x00", 500},
		"table.copy":      {i32(0) + i32(0) + i32(1000) + "\xfc\x0e\x00\x00", 500},
		"table.grow":      {"\xd0\x70" + i32(1000) + "\xfc\x0f\x00\x1a", 500},
	} {
		burnt, err := run(t, program(c.code), 1<<20)
		if err != nil || burnt < c.least || burnt > 5*c.least {
			t.Errorf("%s burnt %d, want about %d (%v)", name, burnt, c.least, err)
		}
	}
}

func TestBulkWorkIsPaidForBeforeItIsDone(t *testing.T) {
	if _, err := run(t, program(i32(0)+i32(0)+i32(-1)+"\xfc\x0b\x00"), 1000); !errors.Is(err, errNoFuel) {
		t.Errorf("got %v", err)
	}
}

func TestATableCannotGrowWithoutLimit(t *testing.T) {
	trapUnlessRefused := "\xd0\x70" + i32(maxTableEntries) + "\xfc\x0f\x00" + i32(-1) + "\x47\x04\x40\x00\x0b"
	if _, err := run(t, program(trapUnlessRefused), 1<<30); err != nil {
		t.Error(err)
	}
}

// wazero judges: whichever shape of immediates and operands it takes for an opcode must survive metering.
func TestEverySIMDInstructionThatWazeroTakesIsMetered(t *testing.T) {
	r, known := engine(t, wazero.NewRuntimeConfigInterpreter()), 0
	f32, f64, i64 := "\x43\x00\x00\x00\x00", "\x44"+strings.Repeat("\x00", 8), "\x42\x00"
	operands := []string{
		vector, vector + vector, vector + vector + vector, i32(0), i32(0) + vector, "", i64, f32, f64,
		vector + i32(0), vector + i64, vector + f32, vector + f64,
	}
opcodes:
	for op := range 256 {
		for _, immediates := range []string{"", "\x00", "\x00\x03", "\x00\x03\x00", strings.Repeat("\x03", 16)} {
			for _, operand := range operands {
				source := program(operand + "\xfd" + wasmtest.Number(op) + immediates + loop + again + "\x00")
				source.Data = nil
				if _, err := r.CompileModule(t.Context(), source.Bytes()); err != nil {
					continue
				}
				m, err := Rewrite(source.Bytes(), testMemoryBytes)
				if err != nil {
					t.Fatalf("opcode %d: %v", op, err)
				}
				instance, err := instantiate(r, m)
				if err != nil {
					t.Fatalf("opcode %d: %v", op, err)
				}
				if _, _, err := burn(instance, "run", 100); !errors.Is(err, errNoFuel) {
					t.Errorf("opcode %d: %v", op, err)
				}
				_ = instance.Close(t.Context())
				known++
				continue opcodes
			}
		}
	}
	if known != 236 {
		t.Errorf("tried %d instructions; WebAssembly 2.0 has 236", known)
	}
}

func changed(change func(*wasmtest.Module)) wasmtest.Module {
	m := program("")
	change(&m)
	return m
}

var refusals = map[string]wasmtest.Module{
	"names global 1":    program("\x42\x7f\x24\x01"),
	"names global 2":    changed(func(m *wasmtest.Module) { m.Exports = []string{"\x01g\x03\x02"} }),
	"names function 1":  program("\x10\x01"),
	"names type 1":      program(i32(0) + "\x11\x01\x00"),
	"keeps for itself":  changed(func(m *wasmtest.Module) { m.Exports = []string{wasmtest.Sized(FuelExport) + "\x03\x00"} }),
	"meter.refuel":      changed(func(m *wasmtest.Module) { m.Imports = []string{wasmtest.Sized(Namespace) + "\x06refuel\x00\x00"} }),
	"env.memory":        changed(func(m *wasmtest.Module) { m.Imports = []string{"\x03env\x06memory\x02\x00\x01"} }),
	"tail calls":        program("\x12\x00"),
	"exceptions":        program("\x08\x00"),
	"threads":           program("\xfe\x03\x00"),
	"relaxed SIMD":      program("\xfd\x80\x02"),
	"several memories":  changed(func(m *wasmtest.Module) { m.Memories = []string{"\x00\x01", "\x00\x01"} }),
	"64-bit addresses":  changed(func(m *wasmtest.Module) { m.Memories = []string{"\x04\x01"} }),
	"raise memory_mib":  changed(func(m *wasmtest.Module) { m.Memories = []string{"\x00\x7f"} }),
	"entries":           changed(func(m *wasmtest.Module) { m.Tables = []string{"\x70\x00" + wasmtest.Number(1<<30)} }),
	"too many local":    program("", "\x01"+wasmtest.Number(1<<31)+"\x7f\x0b"),
	"outside its":       changed(func(m *wasmtest.Module) { m.Data = []string{"\x00" + i32(-1) + "\x0b\x01x"} }),
	"branch has no":     program("\x0c\x05"),
	"after its end":     program("\x0b"),
	"it ends too early": program("\x02\x40"),
}

func TestWhatCannotBeMeteredIsRefusedWithItsCause(t *testing.T) {
	for want, source := range refusals {
		if _, err := Rewrite(source.Bytes(), testMemoryBytes); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDataMovesToTheImageAndPassiveSegmentsKeepTheirNumbers(t *testing.T) {
	source := program(i32(0) + i32(0) + i32(2) + "\xfc\x08\x01\x00")
	source.Data = []string{"\x00" + i32(3) + "\x0b\x03abc", "\x01\x02hi", "\x00" + i32(4) + "\x0b\x01B"}
	m, err := Rewrite(source.Bytes(), testMemoryBytes)
	if err != nil {
		t.Fatal(err)
	}
	instance, err := instantiate(engine(t, wazero.NewRuntimeConfig()), m)
	if err != nil {
		t.Fatal(err)
	}
	_, _, err = burn(instance, "run", 100)
	if got, _ := instance.Memory().Read(0, 6); err != nil || string(got) != "hi\x00aBc" {
		t.Errorf("memory is %q (%v)", got, err)
	}
}

// FuzzRewrite holds that no file crashes the rewriter, that a valid module
// stays valid, and that whatever then runs comes to an end.
func FuzzRewrite(f *testing.F) {
	for _, sources := range []map[string]wasmtest.Module{runaways, refusals} {
		for _, source := range sources {
			source.Data = []string{"\x01\x02hi", "\x00" + i32(3) + "\x0b\x03abc"}
			f.Add(source.Bytes())
		}
	}
	f.Add([]byte(header + "\x00\x0b\x04name\x01\x04\x01\x00\x01f"))
	f.Add([]byte(header + "\x0c\x00"))
	f.Fuzz(func(t *testing.T, wasm []byte) {
		FunctionNames(wasm)
		m, err := Rewrite(wasm, testMemoryBytes)
		if err != nil {
			return
		}
		r := engine(t, wazero.NewRuntimeConfigInterpreter())
		if _, err := r.CompileModule(t.Context(), m.Code); err != nil {
			if _, invalid := r.CompileModule(t.Context(), withoutCustomSections(wasm)); invalid == nil {
				t.Fatalf("a valid module became invalid: %v", err)
			}
			return
		}
		instance, err := instantiate(r, m)
		if err != nil {
			return
		}
		for name, export := range instance.ExportedFunctionDefinitions() {
			if len(export.ParamTypes()) == 0 {
				if _, burnt, err := burn(instance, name, 500); err == nil && (burnt < 1 || burnt > 500) {
					t.Errorf("%s finished having burnt %d", name, burnt)
				}
			}
		}
	})
}

// withoutCustomSections keeps from wazero's decoder what the server never shows it.
func withoutCustomSections(wasm []byte) []byte {
	out := []byte(header)
	for file := (reader{wasm[len(header):]}); file.more(); {
		if id, body := file.u8(), file.sized(); id != sectionCustom {
			out = appendSized(append(out, id), body)
		}
	}
	return out
}
