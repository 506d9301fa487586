package catalog

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog/catalogtest"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// failing is a module that gives its name, and then fails to set up.
func failing(name string) []byte {
	return catalogtest.Source(abi.Manifest{Name: name, Version: "1", DownTo: 1}).Code
}

func (r *rig) wantPlayable() {
	r.t.Helper()
	if err := r.Missing(); err != nil {
		r.t.Fatal(err)
	}
}

func TestAModuleThatFailsAtTheStartKeepsItsSubscriptions(t *testing.T) {
	r := newRig(t)
	hash := r.load(module("guard", "1"))[0].Hash
	r.shelf.Spoil(dataFiles+hash, nil)
	for range 2 {
		r.restart()
		r.want("guard@1!")
		r.wantPlayable()
		if info := r.List()[0]; info.State != "failed" || len(info.Messages) != 1 {
			t.Fatalf("it is listed as %+v", info)
		}
	}
	r.load(module("guard", "1"))
	r.want("guard@1")
}

func TestARecordWithoutManifestsGainsThemOrStopsPlay(t *testing.T) {
	r := newRig(t)
	changes := r.load(module("guard", "1"), module("shop", "1"))
	recorded := r.now.Load().clone().state
	for name, record := range recorded.Modules {
		record.Manifest = nil
		recorded.Modules[name] = record
	}
	if err := r.archive.save(t.Context(), r.now.Load().state, &recorded); err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"shop@1", "shop@1!"} {
		r.shelf.Spoil(dataFiles+changes[i].Hash, nil)
		r.restart()
		r.want(want)
		wantError(t, r.Missing(), "module guard", "unload")
	}
	r.must(r.Unload(t.Context(), "guard"))
	r.wantPlayable()
}

func TestAFileThatFailsAtItsFirstStartStopsPlayUntilItIsMendedOrGone(t *testing.T) {
	for name, remedy := range map[string]func(*rig){
		"mended":   func(r *rig) { r.write("guard.wasm", module("guard", "1").Code) },
		"deleted":  func(r *rig) { r.remove("guard.wasm") },
		"uploaded": func(r *rig) { r.load(module("guard", "1")) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.load(module("shop", "1"))
			r.write("guard.wasm", failing("guard"))
			for range 2 {
				r.restart()
				r.settle()
				wantError(t, r.Missing(), "guard.wasm")
			}
			remedy(r)
			r.settle()
			r.wantPlayable()
			r.restart()
			r.wantPlayable()
		})
	}
}

func TestOnlyAGameThatHasRunGoesOnWithoutABadFile(t *testing.T) {
	r := newRig(t, func(o *Options) {
		if err := os.WriteFile(filepath.Join(o.Folder, "cut.wasm"), []byte("\x00asm"), 0o644); err != nil {
			t.Fatal(err)
		}
	})
	r.load(module("shop", "1"))
	r.restart()
	wantError(t, r.Missing(), "cut.wasm")

	r.remove("cut.wasm")
	r.write("late.wasm", failing("late"))
	r.settle()
	r.write("stray.wasm", []byte("no module"))
	r.restart()
	r.wantPlayable()
	if len(r.Problems()) != 2 {
		t.Fatalf("problems: %q", r.Problems())
	}
}
