package plugins

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hotbay-engine/hotbay/plugins/internal/wasmtest"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

var i32 = wasmtest.Const

// parrot is a module that answers every call with the records.
func parrot(records []byte) wasmtest.Module {
	return wasmtest.Module{
		Types:    []string{"\x60\x00\x00", "\x60\x04\x7f\x7f\x7f\x7f\x01\x7f"},
		Imports:  []string{"\x06hotbay\x08exchange\x00\x01"},
		Memories: []string{"\x00\x02"},
		Exports:  []string{"\x09hotbay_v1\x00\x01", "\x06memory\x02\x00"},
		Bodies:   []string{"\x00" + i32(0) + i32(int32(len(records))) + i32(0) + i32(0) + "\x10\x00\x1a\x0b"},
		Data:     []string{"\x00" + i32(0) + "\x0b" + wasmtest.Sized(string(records))},
	}
}

func declaring(m abi.Manifest) wasmtest.Module {
	var w abi.Writer
	m.Write(&w)
	return parrot(w.Done())
}

// tiny is a good module after change.
func tiny(change func(*wasmtest.Module)) Source {
	m := declaring(abi.Manifest{Name: "tiny", Version: "1"})
	change(&m)
	return Source{Code: m.Bytes()}
}

func versioned(version int) Source {
	return Source{Code: declaring(abi.Manifest{Name: "tiny", Version: fmt.Sprint(version)}).Bytes()}
}

func TestWhatIsNoModuleIsRefusedWithItsCause(t *testing.T) {
	b, good := newBench(t, Limits{CodeMiB: 1, FilesMiB: 1}), versioned(1).Code
	type m = wasmtest.Module
	for want, src := range map[string]Source{
		"the file is empty":                       {},
		"neither WASM nor an executable":          {Code: []byte("package main")},
		"damaged":                                 {Code: good[:len(good)-3]},
		"raise code_mib":                          {Code: append(slices.Clone(good), make([]byte, 1<<20)...)},
		"raise files_mib":                         {Code: good, Files: map[string][]byte{"big": make([]byte, 1<<20)}},
		`data file "../x"`:                        {Code: good, Files: map[string][]byte{"../x": nil}},
		"built for ABI 2, this server has ABI 1":  tiny(func(m *m) { m.Exports[0] = "\x09hotbay_v2\x00\x01" }),
		"does not export hotbay_v1":               tiny(func(m *m) { m.Exports = m.Exports[1:] }),
		"does not export its memory":              tiny(func(m *m) { m.Exports = m.Exports[:1] }),
		"no parameters or results":                tiny(func(m *m) { m.Exports[0] = "\x09hotbay_v1\x00\x00" }),
		"-buildmode=c-shared":                     tiny(func(m *m) { m.Exports = append(m.Exports, "\x06_start\x00\x01") }),
		`imports "env.system"`:                    tiny(func(m *m) { m.Imports[0] = "\x03env\x06system\x00\x01" }),
		"hotbay.exchange with the wrong":          tiny(func(m *m) { m.Imports[0] = "\x06hotbay\x08exchange\x00\x00" }),
		"not valid WebAssembly":                   tiny(func(m *m) { m.Bodies[0] = "\x00\x6a\x0b" }),
		"gave no name":                            tiny(func(m *m) { m.Bodies[0] = "\x00\x0b" }),
		"trap: unreachable":                       tiny(func(m *m) { m.Bodies, m.Start = append(m.Bodies, "\x00\x00\x0b"), "\x02" }),
		"memory: stack overflow":                  tiny(func(m *m) { m.Bodies[0] = "\x00\x10\x01\x0b" }),
		"memory: it needed more than its 128 MiB": tiny(func(m *m) { m.Bodies[0] = "\x00" + i32(4000) + "\x40\x00\x00\x0b" }),
		"manifest cannot be read":                 {Code: parrot([]byte{9, 0, 0, 0, 20, 0}).Bytes()},
	} {
		_, err := b.Open(t.Context(), src, nil)
		wantError(t, err, want)
	}
	b.work.Wait()
	if len(b.codes)+len(b.modules)+len(b.copies) > 0 {
		t.Errorf("refused modules left %d codes, %d modules and %d copies", len(b.codes), len(b.modules), len(b.copies))
	}
}

func TestABadManifestIsRefusedWithItsCause(t *testing.T) {
	b := newBench(t, Limits{})
	service := abi.Provision{Role: abi.RoleService, Name: "pay"}
	rule := abi.Provision{Role: abi.RoleRule, Name: "duel"}
	for want, m := range map[string]abi.Manifest{
		`name "Shop"`:          {Name: "Shop"},
		`name "../x"`:          {Name: "../x"},
		`name "aaa`:            {Name: strings.Repeat("a", 65)},
		`version "1\n"`:        {Version: "1\n"},
		"schema is 20261225":   {Schema: 20261225},
		"down to schema 2":     {Schema: 1, DownTo: 2},
		"no engine event":      {Subscriptions: []abi.Subscription{{ID: 200}}},
		"is an engine event":   {Subscriptions: []abi.Subscription{{ID: abi.EventTick, Senders: abi.FromClients}}},
		"has senders 0":        {Subscriptions: []abi.Subscription{{ID: 300}}},
		"has senders 16":       {Subscriptions: []abi.Subscription{{ID: 300, Senders: 16}}},
		"split the module":     {Subscriptions: make([]abi.Subscription, maxManifestItems+1)},
		`name "$x"`:            {Attributes: []abi.Attribute{{Name: "$x"}}},
		`name "a\x00b"`:        {Attributes: []abi.Attribute{{Name: "a\x00b"}}},
		"has audience 3":       {Attributes: []abi.Attribute{{Name: "a", Audience: 3}}},
		"and keeping 3":        {Attributes: []abi.Attribute{{Name: "a", Keeping: 3}}},
		"two different ways":   {Attributes: []abi.Attribute{{Name: "a"}, {Name: "b"}, {Name: "a", Audience: abi.Public}}},
		"in role 1":            {Provides: []abi.Provision{{Role: abi.RoleScene, Name: "a"}}},
		`"duel" twice`:         {Provides: []abi.Provision{rule, rule}},
		"build it with --proc": {Provides: []abi.Provision{service}},
	} {
		if m.Name == "" {
			m.Name = "shop"
		}
		if m.Version == "" {
			m.Version = "1"
		}
		_, err := b.Open(t.Context(), Source{Code: declaring(m).Bytes()}, nil)
		wantError(t, err, want)
	}
}

func TestBadLimitsAreNamed(t *testing.T) {
	for want, limits := range map[string]Limits{"service_calls is -1": {ServiceCalls: -1}, "memory_mib is 4096": {MemoryMiB: 4096}} {
		_, err := NewHost(HostOptions{Limits: limits})
		wantError(t, err, want)
	}
}

func TestTheHashCoversCodeAndFiles(t *testing.T) {
	seen := map[string]bool{}
	for _, src := range []Source{
		{Code: []byte("ab")},
		{Code: []byte("a"), Files: map[string][]byte{"b": nil}},
		{Code: []byte("a"), Files: map[string][]byte{"b": []byte("c")}},
		{Code: []byte("a"), Files: map[string][]byte{"bc": nil}},
	} {
		seen[src.Hash()] = true
	}
	if len(seen) != 4 {
		t.Errorf("4 sources have %d hashes", len(seen))
	}
}

func TestCodeIsSharedAndFreedWithItsLastUser(t *testing.T) {
	eachRuntime(t, func(t *testing.T, runtime string) {
		b := newBench(t, Limits{})
		var modules [3]*Module
		var opening sync.WaitGroup
		for i := range modules {
			opening.Go(func() { modules[i] = must(b.Open(t.Context(), source(runtime), nil)) })
		}
		opening.Wait()
		if modules[0].code != modules[1].code || modules[0].code != modules[2].code {
			t.Error("the same bytes were compiled twice")
		}
		modules[0].Release()
		modules[1].Release()
		modules[2].Retain()
		modules[2].Release()
		c := start(t, modules[2], StartOptions{})
		modules[2].Release()
		do(t, c, "count", "")
		c.Close()

		b.work.Wait()
		executables, _ := filepath.Glob(filepath.Join(scratch, fmt.Sprintf("%s%d-*", executablePrefix, os.Getpid())))
		if left := len(b.codes) + len(b.modules) + len(b.copies) + len(executables); left > 0 {
			t.Errorf("%d things are left", left)
		}
		if _, err := modules[2].Start(t.Context(), StartOptions{}); !errors.Is(err, errReleased) {
			t.Errorf("a released module gave %v", err)
		}
		do(t, start(t, b.open(source(runtime)), StartOptions{}), "count", "")
	})
}

func TestClosingTheHostUnderRunningCopiesIsSafe(t *testing.T) {
	eachRuntime(t, func(t *testing.T, runtime string) {
		b := newBench(t, Limits{})
		m := b.open(source(runtime))
		var users, started sync.WaitGroup
		for range 4 {
			c := start(t, m, StartOptions{})
			started.Add(1)
			users.Go(func() {
				_, err := try(c, "litter", "")
				for started.Done(); err == nil; c.Usage() {
					_, err = try(c, "litter", "")
				}
				if kindOf(err) != "closed" {
					t.Errorf("got %v", err)
				}
			})
		}
		users.Go(func() {
			for c, err := m.Start(context.Background(), StartOptions{}); err == nil; c, err = m.Start(context.Background(), StartOptions{}) {
				c.Close()
			}
		})
		started.Wait()
		b.Close()
		users.Wait()
		if _, err := b.Open(t.Context(), source(runtime), nil); !errors.Is(err, errHostClosed) {
			t.Errorf("a closed host gave %v", err)
		}
	})
}

func TestATemporaryFolderGoesWithItsHost(t *testing.T) {
	h := must(NewHost(HostOptions{}))
	must(h.Open(t.Context(), versioned(1), nil))
	h.Close()
	if _, err := os.Stat(h.dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestTheCompileCacheIsPrunedAndSurvivesDamage(t *testing.T) {
	dir := t.TempDir()
	h := must(NewHost(HostOptions{Dir: dir, Limits: Limits{CacheMiB: 1}}))
	defer h.Close()
	old := filepath.Join(dir, cacheFolder, "old")
	if err := errors.Join(os.MkdirAll(old, 0o700), os.WriteFile(old+"/big", make([]byte, 1<<20), 0o600), os.Chtimes(old, epoch.AddDate(-20, 0, 0), epoch.AddDate(-20, 0, 0))); err != nil {
		t.Fatal(err)
	}
	must(h.Open(t.Context(), versioned(1), nil)).Release()
	h.work.Wait()
	files := must(filepath.Glob(filepath.Join(dir, cacheFolder, "*", "*", "*")))
	if _, err := os.Stat(old); len(files) != 1 || err == nil {
		t.Fatalf("the cache holds %v; the old entry: %v", files, err)
	}
	if err := os.Truncate(files[0], 40); err != nil {
		t.Fatal(err)
	}
	if _, err := h.Open(t.Context(), versioned(1), nil); err != nil {
		t.Error(err)
	}
}

func TestBuildIsReproducibleAndKeepsTheOldFileOnAnError(t *testing.T) {
	out := filepath.Join(t.TempDir(), "built", "deeds.wasm")
	if err := Build(t.Context(), deeds, out, false); err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]string{"package main\n\nfunc main() { oops() }\n": "main.go:3:15: undefined: oops", "package library\n": "main"} {
		dir := t.TempDir()
		if err := errors.Join(os.WriteFile(dir+"/go.mod", []byte("module broken\n"), 0o600), os.WriteFile(dir+"/main.go", []byte(source), 0o600)); err != nil {
			t.Fatal(err)
		}
		wantError(t, Build(t.Context(), dir, out, false), want)
		wantError(t, Build(t.Context(), dir, out, true), want)
	}
	wantError(t, Build(t.Context(), "nowhere", out, false), "not a folder")
	if files := must(os.ReadDir(filepath.Dir(out))); len(files) != 1 || !slices.Equal(must(os.ReadFile(out)), source(WASM).Code) {
		t.Errorf("two builds differ, or files are left: %v", files)
	}
}
