package plugins

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/hotbay-engine/hotbay/plugins/internal/meter"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	entryPrefix = "hotbay_v"
	initExport  = "_initialize"
)

var entryExport = entryPrefix + strconv.Itoa(abi.Version)

// wasmProgram is compiled WASM. It has a wazero runtime to itself, so that freeing it affects no other.
type wasmProgram struct {
	original    *shelved
	runtime     wazero.Runtime
	cache       wazero.CompilationCache
	compiled    wazero.CompiledModule
	image       *image
	snapshots   snapshots
	tidies      bool
	memoryBytes uint64
	imports     uint32 // the guest's own
	recorder    atomic.Pointer[recorder]
}

func (h *Host) compile(wasm []byte, original *shelved, limits Limits) (program, error) {
	compiling := int(h.compiling.Add(1))
	defer h.compiling.Add(-1)
	metered, err := meter.Rewrite(wasm, mib(limits.MemoryMiB))
	if err != nil {
		return nil, err
	}
	if err := checkExports(metered); err != nil {
		return nil, err
	}
	if err := checkImports(metered.Imports); err != nil {
		return nil, err
	}
	p := &wasmProgram{original: original, memoryBytes: metered.MemoryBytes, imports: uint32(len(metered.Imports))}
	p.tidies = slices.ContainsFunc(metered.Exports, func(f meter.Function) bool { return f.Name == tidyExport })
	ctx := context.Background()
	// A panic in one of the compiler's workers cannot be recovered. So only Go's output gets them, which is large and well tried.
	if metered.BuiltByGo {
		ctx = experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)/compiling)
	}
	sum := sha256.Sum256(metered.Code)
	entry := filepath.Join(h.dir, cacheFolder, hex.EncodeToString(sum[:16]))
	if err = p.compile(ctx, metered, entry); err != nil {
		// The cache is only a help: a damaged entry or a full disk must not refuse a module.
		_ = os.RemoveAll(entry)
		err = p.compile(ctx, metered, "")
	}
	if err != nil {
		return nil, fmt.Errorf("not valid WebAssembly 2.0: %w; build it again", err)
	}
	h.pruneCache(entry)
	p.image = newImage(metered.Image)
	return p, nil
}

func (p *wasmProgram) compile(ctx context.Context, metered *meter.Module, cacheDir string) (err error) {
	config := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2).WithDebugInfoEnabled(false)
	if p.cache = nil; cacheDir != "" {
		if p.cache, err = wazero.NewCompilationCacheWithDir(cacheDir); err != nil {
			return err
		}
		config = config.WithCompilationCache(p.cache)
	}
	p.runtime = wazero.NewRuntimeWithConfig(ctx, config)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the compiler failed on it: %v", cause)
		}
		if err != nil {
			p.closeRuntime()
		}
	}()
	if p.compiled, err = p.runtime.CompileModule(ctx, metered.Code); err != nil {
		return err
	}
	dropBodies(p.compiled)
	builders := map[string]wazero.HostModuleBuilder{}
	for _, wanted := range append(metered.Imports, meter.Function{Module: meter.Namespace, Name: meter.RefuelImport}) {
		if builders[wanted.Module] == nil {
			builders[wanted.Module] = p.runtime.NewHostModuleBuilder(wanted.Module)
		}
		f, _ := hostFunction(wanted)
		call := api.GoFunc(func(ctx context.Context, stack []uint64) { f.call(ctx.(*wasmCopy), stack) })
		builders[wanted.Module].NewFunctionBuilder().WithGoFunction(call, valueTypes(f.Params), valueTypes(f.Results)).Export(wanted.Name)
	}
	for _, builder := range builders {
		if _, err := builder.Instantiate(ctx); err != nil {
			return err
		}
	}
	return nil
}

// dropBodies frees the WASM of the functions, which wazero keeps though it has no more use for it and no call to let it go.
func dropBodies(compiled wazero.CompiledModule) {
	functions := reflect.ValueOf(compiled).Elem().FieldByName("module").Elem().FieldByName("CodeSection")
	for i := range functions.Len() {
		for _, name := range []string{"Body", "LocalTypes"} {
			field := functions.Index(i).FieldByName(name)
			reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().SetZero()
		}
	}
}

func valueTypes(encoded string) []api.ValueType { return []api.ValueType(encoded) }

func (p *wasmProgram) closeRuntime() {
	_ = p.runtime.Close(context.Background())
	if p.cache != nil {
		_ = p.cache.Close(context.Background())
	}
}

func (p *wasmProgram) free() {
	p.closeRuntime()
	p.image.free()
	// Whoever still points to the module must not keep its machine code alive.
	*p = wasmProgram{}
}

func checkExports(m *meter.Module) error {
	exports, other := map[string]meter.Signature{}, 0
	for _, f := range m.Exports {
		exports[f.Name] = f.Signature
		if number, ok := strings.CutPrefix(f.Name, entryPrefix); ok {
			if version, err := strconv.Atoi(number); err == nil && version != abi.Version {
				other = version
			}
		}
	}
	_, entry := exports[entryExport]
	_, command := exports["_start"]
	_, reactor := exports[initExport]
	switch {
	case !entry && other != 0:
		return otherABI(other)
	case !entry:
		return fmt.Errorf("not a Hotbay module: it does not export %s; use package sdk, or see docs/abi.md", entryExport)
	case command && !reactor:
		return errors.New("built as a WASI command, not a reactor; build it with hotbay build, or for Go with -buildmode=c-shared")
	case !m.ExportsMemory:
		return errors.New(`it does not export its memory as "memory"; see docs/abi.md`)
	}
	for _, name := range []string{entryExport, initExport, tidyExport} {
		if exports[name] != (meter.Signature{}) {
			return fmt.Errorf("its export %s must have no parameters or results; see docs/abi.md", name)
		}
	}
	return nil
}

func otherABI(version int) error {
	remedy := "upgrade the server"
	if version < abi.Version {
		remedy = "build it again with this server's SDK"
	}
	return fmt.Errorf("built for ABI %d, this server has ABI %d; %s", version, abi.Version, remedy)
}

func checkImports(imports []meter.Function) error {
	for _, wanted := range imports {
		name := wanted.Module + "." + wanted.Name
		if f, ok := hostFunction(wanted); !ok {
			return fmt.Errorf("imports %.200q, which this server does not provide; a module may import hotbay.exchange and WASI preview 1", name)
		} else if f.Signature != wanted.Signature {
			return fmt.Errorf("imports %s with the wrong parameters or results; see docs/abi.md", name)
		}
	}
	return nil
}
