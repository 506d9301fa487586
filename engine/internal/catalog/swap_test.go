package catalog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog/catalogtest"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func TestSeveralModulesSwapAsOne(t *testing.T) {
	r := newRig(t)
	target := r.attach()
	r.load(module("b", "1"), module("a", "1"))
	if got := target.take(); got != "prepare[a@1 b@1] switch[a@1 b@1]" {
		t.Fatal(got)
	}
	good := module("b", "2").Code
	_, err := r.Load(t.Context(), module("a", "2"), plugins.Source{Code: good[:len(good)-3]})
	if bad, ok := errors.AsType[*SourceError](err); !ok || bad.Index != 1 {
		t.Fatalf("error %v, want one about the second source", err)
	}
	_, err = r.Load(t.Context(), module("a", "2"), module("a", "3"))
	wantError(t, err, "module a is given twice")
	r.want("a@1 b@1")
}

func TestIdenticalBytesChangeNothing(t *testing.T) {
	r := newRig(t)
	r.load(module("a", "1"))
	target, before := r.attach(), r.Current()
	changes := r.load(module("a", "1"))
	if history, _ := r.History("a"); changes[0].Action != Unchanged || r.Current() != before || target.take() != "" || len(history) != 1 {
		t.Fatalf("changes %v, history %v", changes, history)
	}
}

func TestFailedPrepareChangesNothing(t *testing.T) {
	r := newRig(t)
	r.load(module("a", "1"))
	good, bad := r.attach(), r.attach()
	prepared := make(chan struct{})
	good.prepare = func(context.Context, *Set) error { close(prepared); return nil }
	bad.prepare = func(context.Context, *Set) error { <-prepared; return errors.New("the rehearsal failed") }
	_, err := r.Load(t.Context(), module("a", "2"))
	wantError(t, err, "the rehearsal failed", "nothing changed")
	if got := good.take(); got != "prepare[a@2] abort[a@2]" {
		t.Fatal(got)
	}
	if r.stored() != 1 || len(r.held) != 1 {
		t.Fatalf("%d stored and %d held versions, want one", r.stored(), len(r.held))
	}
	r.restart()
	r.want("a@1")
}

func TestRecordIsWrittenBetweenPrepareAndSwitch(t *testing.T) {
	r := newRig(t)
	target := r.attach()
	recorded := func() bool { return r.recorded().Modules["a"].Current != nil }
	var atPrepare, atSwitch bool
	target.prepare = func(context.Context, *Set) error { atPrepare = recorded(); return nil }
	target.onSwitch = func() { atSwitch = recorded() }
	r.load(module("a", "1"))
	if atPrepare || !atSwitch {
		t.Fatalf("recorded at Prepare: %v, at Switch: %v", atPrepare, atSwitch)
	}
}

func TestSwapThatCannotBeRecordedIsAborted(t *testing.T) {
	r := newRig(t)
	target := r.attach()
	r.shelf.Fail(errors.New("the disk is full"), false)
	_, err := r.Load(t.Context(), module("a", "1"))
	wantError(t, err, "does not take the record", "the disk is full")
	if got := target.take(); got != "prepare[a@1] abort[a@1]" {
		t.Fatal(got)
	}
	r.want("")
}

func TestTargetsSeeEveryGenerationInOrderWhileOthersComeAndGo(t *testing.T) {
	r := newRig(t, func(o *Options) { o.Shelf = nil })
	var work sync.WaitGroup
	var last [20]uint64
	for i := range last {
		work.Go(func() {
			if _, err := r.Load(t.Context(), module("a", fmt.Sprint(i))); err != nil {
				t.Error(err)
			}
		})
		work.Go(func() {
			detach, err := r.Attach(t.Context(), &target{prepare: func(_ context.Context, s *Set) error {
				if last[i] != 0 && s.Generation != last[i]+1 {
					t.Errorf("generation %d came after %d", s.Generation, last[i])
				}
				last[i] = s.Generation
				return nil
			}})
			if err != nil {
				t.Error(err)
			} else if i%2 == 1 {
				detach()
				last[i] = 999
			}
		})
	}
	work.Wait()
	for i, generation := range last {
		if want := []uint64{21, 999}[i%2]; generation != want {
			t.Errorf("target %d ended at %d, want %d", i, generation, want)
		}
	}
}

func TestAttachDoesNotWaitForALoadThatIsStillOpening(t *testing.T) {
	opening, attached := make(chan struct{}), make(chan struct{})
	r := newRig(t, func(o *Options) {
		pause := sync.OnceFunc(func() { close(opening); <-attached })
		o.Host = nosyHost{o.Host, func(string) { pause() }}
	})
	loaded := make(chan error)
	go func() { _, err := r.Load(t.Context(), module("a", "1")); loaded <- err }()
	<-opening
	target := r.attach()
	close(attached)
	if err := <-loaded; err != nil || target.take() != "prepare[a@1] switch[a@1]" {
		t.Fatalf("the late target missed the swap (%v)", err)
	}
}

func TestManyTargetsPrepareAFewAtATimeAndSwitchAllAtOnce(t *testing.T) {
	r := newRig(t)
	var preparing atomic.Int32
	var switching sync.WaitGroup
	for range 300 {
		switching.Add(1)
		target := r.attach()
		target.prepare = func(context.Context, *Set) error {
			defer preparing.Add(-1)
			if preparing.Add(1) > maxPreparing {
				return errors.New("too many prepare at once")
			}
			r.recorded() // some work, so that they overlap
			return nil
		}
		target.onSwitch = func() { switching.Done(); switching.Wait() }
	}
	r.load(module("a", "1"))
}

func TestCloseCancelsAnUnrecordedSwap(t *testing.T) {
	r := newRig(t)
	preparing := make(chan struct{})
	r.attach().prepare = func(ctx context.Context, _ *Set) error { close(preparing); <-ctx.Done(); return ctx.Err() }
	loaded, c := make(chan error), r.Catalog
	go func() { _, err := c.Load(t.Context(), module("a", "1")); loaded <- err }()
	<-preparing
	r.restart()
	if err := <-loaded; !errors.Is(err, ErrClosed) {
		t.Fatal(err)
	}
	r.want("")
}

func TestConflictsRefuseTheLoad(t *testing.T) {
	r := newRig(t)
	r.load(declaring("a", "1", abi.Owner), declaring("b", "1", abi.Owner))
	_, err := r.Load(t.Context(), declaring("b", "2", abi.Public))
	wantError(t, err, `"gold"`, "owner and durable by module a", "public and durable by module b")
	r.load(declaring("a", "2", abi.Public), declaring("b", "2", abi.Public))

	providing := func(name string, role abi.Role) plugins.Source {
		return catalogtest.Source(abi.Manifest{Name: name, Version: "1", Provides: []abi.Provision{{Role: role, Name: "duel"}}})
	}
	r.load(providing("c", abi.RoleRule), providing("d", abi.RoleBehaviour))
	_, err = r.Load(t.Context(), providing("e", abi.RoleRule))
	wantError(t, err, `rule "duel"`, "module c", "module e")
	r.want("a@2 b@2 c@1 d@1")
}

func TestRollbackWalksBackAndUndoesAnUnload(t *testing.T) {
	for _, dir := range []string{"", t.TempDir()} {
		r := newRig(t, func(o *Options) { o.Dir = dir })
		for _, version := range []string{"1", "2", "3"} {
			r.load(module("a", version))
		}
		r.must(r.Unload(t.Context(), "a"))
		if _, err := r.Unload(t.Context(), "a"); !errors.Is(err, ErrUnknown) || len(r.List()) != 0 {
			t.Fatal(err, r.List())
		}
		for _, want := range []string{"a@3", "a@2", "a@1"} {
			r.must(r.Rollback(t.Context(), "a"))
			r.want(want)
		}
		_, err := r.Rollback(t.Context(), "a")
		wantError(t, err, "no earlier version")
	}
}

func TestRollbackNeverLandsOnTheVersionThatRuns(t *testing.T) {
	r := newRig(t)
	r.load(module("a", "1"))
	r.load(module("a", "2"))
	for range maxEarlier {
		r.must(r.Unload(t.Context(), "a"))
		r.load(module("a", "2"))
	}
	r.must(r.Rollback(t.Context(), "a"))
	r.want("a@1")
}

func TestLowerSchemaIsRefusedUnlessTheNewerVersionMigratesDown(t *testing.T) {
	r := newRig(t)
	r.load(withSchema("a", "1", 1, 1))
	r.load(withSchema("a", "3", 3, 3))
	_, err := r.Rollback(t.Context(), "a")
	wantError(t, err, "schema 1", "schema 3", "cannot migrate down")
	r.must(r.Unload(t.Context(), "a"))
	r.restart()
	_, err = r.Load(t.Context(), withSchema("a", "1", 1, 1))
	wantError(t, err, "cannot migrate down")

	r.load(withSchema("a", "3b", 3, 2))
	for i := range maxEarlier + 2 {
		r.load(withSchema("a", fmt.Sprint("2.", i), 2, 0))
	}
	r.restart()
	r.want("a@2.11<3b")
	// Absent players still have schema 3, which nothing can take to 1.
	_, err = r.Load(t.Context(), withSchema("a", "1", 1, 1))
	wantError(t, err, "only to 2")
	r.load(withSchema("a", "4", 4, 4))
	r.want("a@4")
}

func TestOldVersionsAreFreedAndThePreviousStaysCompiled(t *testing.T) {
	r := newRig(t)
	for i := range maxHistory + 5 {
		r.load(module("a", fmt.Sprint(i)))
	}
	history, _ := r.History("a")
	if r.stored() != maxEarlier+1 || len(r.held) != 2 || len(history) != maxHistory || history[0].Version != "54" {
		t.Fatalf("%d stored, %d held, %d in the history", r.stored(), len(r.held), len(history))
	}
	a := r.Current().Modules[0].Module
	r.load(module("a", "b"))
	r.load(module("a", "54"))
	if r.Current().Modules[0].Module != a {
		t.Fatal("A, B, A compiled A again")
	}
}

func TestDataFilesAreStoredAndRollBackWithTheirModule(t *testing.T) {
	r := newRig(t)
	for _, quest := range []string{"rats", "wolves"} {
		src := module("a", "1")
		src.Files = map[string][]byte{"quests/first.toml": []byte(quest), "code": nil}
		r.load(src)
	}
	r.restart()
	r.must(r.Rollback(t.Context(), "a"))
	if got := r.Current().Modules[0].Module.Files["quests/first.toml"]; string(got) != "rats" {
		t.Fatalf("%q", got)
	}
}

func TestDamagedVersionIsReportedAndTheRestRun(t *testing.T) {
	r := newRig(t)
	changes := r.load(module("a", "1"), module("b", "1"))
	r.shelf.Spoil(dataFiles+changes[0].Hash, []byte("rubbish"))
	r.restart()
	r.want("a@1! b@1")
	if info := r.List()[0]; info.State != "failed" || !strings.Contains(info.Problem, "damaged") {
		t.Fatalf("%+v", info)
	}
	r.load(module("a", "1"))
	r.restart()
	r.want("a@1 b@1")
}

func TestNewerOrDamagedRecordIsRefusedUntouched(t *testing.T) {
	for content, want := range map[string]string{`{"modules":[],"format":3}`: "newer Hotbay", `{"format":1,"mod`: "damaged", `{}`: "damaged"} {
		dir := t.TempDir()
		path := filepath.Join(dir, "state.json")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Open(t.Context(), Options{Dir: dir, Shelf: &catalogtest.Shelf{}})
		wantError(t, err, path, want)
		files, _ := os.ReadDir(dir)
		if after, _ := os.ReadFile(path); string(after) != content || len(files) != 1 {
			t.Fatalf("the folder was changed: %v, %q", files, after)
		}
	}
}

func FuzzParseState(f *testing.F) {
	f.Add([]byte(`{"format":1,"modules":{"a":{"current":{"name":"a"},"newest":{},"earlier":[{}]}},"files":{"a.wasm":{"module":"a"}}}`))
	f.Add([]byte(`{"format":2}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := parseState(data)
		if err != nil {
			return
		}
		for name, r := range s.Modules {
			if r.Current != nil && (&snapshot{state: s}).info(name).Name != r.Current.Name {
				t.Fatalf("module %q is listed under another name", name)
			}
		}
	})
}

func FuzzUnpack(f *testing.F) {
	seed, _ := pack(map[string][]byte{"a/b": []byte("c")})
	f.Add(string(seed))
	f.Fuzz(func(t *testing.T, data string) {
		src, err := unpack(strings.NewReader(data))
		again, unfit := pack(src.Files)
		if src.Code = nil; err != nil || unfit != nil {
			return
		}
		if back, err := unpack(strings.NewReader(string(again))); err != nil || back.Hash() != src.Hash() {
			t.Fatalf("the source changed when it was stored (%v)", err)
		}
	})
}
