package plugins

import (
	"context"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

// BenchmarkCall has as its baseline the same guest unmetered, with a stub for a host.
func BenchmarkCall(b *testing.B) {
	for _, deed := range []string{"echo", "ask", "litter"} {
		input := order(deed, "hello")
		b.Run(deed+"/baseline", func(b *testing.B) {
			call := unmetered(b, input)
			for b.Loop() {
				call()
			}
		})
		for _, runtime := range []string{WASM, Process} {
			b.Run(deed+"/"+runtime, func(b *testing.B) {
				c := start(b, newBench(b, Limits{}).open(source(runtime)), StartOptions{})
				b.ReportAllocs()
				for b.Loop() {
					if err := c.Call(epoch, input, deaf); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func unmetered(b *testing.B, input []byte) (call func()) {
	ctx := context.Background()
	cache := must(wazero.NewCompilationCacheWithDir(scratch))
	r := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCompilationCache(cache))
	b.Cleanup(func() { _ = r.Close(ctx) })
	wasi_snapshot_preview1.MustInstantiate(ctx, r)
	exchange := api.GoModuleFunc(func(_ context.Context, m api.Module, stack []uint64) {
		reply := input
		if uint32(stack[1]) > 0 {
			reply = nil
		}
		if len(reply) <= int(uint32(stack[3])) {
			m.Memory().Write(uint32(stack[2]), reply)
		}
		stack[0] = uint64(len(reply))
	})
	types := signature("iiii", "i")
	must(r.NewHostModuleBuilder("hotbay").NewFunctionBuilder().
		WithGoModuleFunction(exchange, valueTypes(types.Params), valueTypes(types.Results)).Export("exchange").Instantiate(ctx))
	entry := must(r.InstantiateWithConfig(ctx, source(WASM).Code, wazero.NewModuleConfig().WithStartFunctions(initExport))).ExportedFunction(entryExport)
	return func() {
		if err := entry.CallWithStack(ctx, nil); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkStart(b *testing.B) {
	for _, runtime := range []string{WASM, Process} {
		b.Run(runtime, func(b *testing.B) {
			m := newBench(b, Limits{}).open(source(runtime))
			b.ReportAllocs()
			for b.Loop() {
				must(m.Start(b.Context(), StartOptions{})).Close()
			}
		})
	}
}
