package catalog

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func TestDroppedFileLoadsAndDeletedFileUnloads(t *testing.T) {
	r := newRig(t)
	r.Watch(t.Context())
	r.write("a.wasm", module("a", "1").Code)
	r.await("a@1")
	r.write("a.wasm", module("a", "2").Code)
	r.await("a@2")
	r.remove("a.wasm")
	r.await("")
}

func TestFileSavedJustBeforeACommandDoesNotUndoIt(t *testing.T) {
	r := newRig(t)
	r.watching.Store(true) // with no poll due yet
	r.write("a.wasm", module("a", "1").Code)
	r.load(module("a", "2"))
	r.settle()
	r.want("a@2")
}

func TestFileIsNotReadWhileItGrows(t *testing.T) {
	r := newRig(t)
	code := module("a", "1").Code
	for n := range code {
		r.write("a.wasm", code[:n])
		r.poll(t.Context(), &r.watcher)
		if refused := r.Refused(); len(refused) > 0 {
			t.Fatal(refused)
		}
	}
	r.write("a.wasm", code)
	r.settle()
	r.want("a@1")
}

func TestFileThatChangesWhileAnotherCompilesIsLeftForLater(t *testing.T) {
	var r *rig
	r = newRig(t, func(o *Options) {
		o.Host = nosyHost{o.Host, func(module string) {
			if module == "a" {
				r.write("b/data/quests", []byte("half"))
			}
		}}
	})
	r.write("a.wasm", module("a", "1").Code)
	r.write("b.wasm", module("b", "1").Code)
	r.write("b/data/quests", []byte("whole"))
	r.settle()
	r.want("a@1")
	r.settle()
	r.want("a@1 b@1")
}

func TestPausedWriterIsWaitedFor(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells whether a file is open for writing")
	}
	r := newRig(t)
	r.write("a.wasm", module("a", "1").Code)
	r.write("a/data/quests", []byte("half"))
	f, err := os.OpenFile(filepath.Join(r.options.Folder, "a/data/quests"), os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if !hasWriter(f.Name()) {
		t.Skip("this file system has no leases")
	}
	r.write("b.wasm", module("b", "1").Code)
	for range batchPolls {
		r.settle()
	}
	r.want("b@1")
	f.Close()
	r.settle()
	r.want("a@1 b@1")
}

func TestRemoteChangesOutliveARestartUntilTheFileChanges(t *testing.T) {
	r := newRig(t)
	r.write("a.wasm", module("a", "file").Code)
	r.write("b.wasm", module("b", "file").Code)
	r.restart()
	r.load(module("a", "remote"), module("c", "remote"))
	r.must(r.Unload(t.Context(), "b"))
	r.write("a.wasm", module("a", "file").Code) // the same content, at a new time
	r.settle()
	r.restart()
	r.want("a@remote c@remote")

	r.remove("a.wasm")
	r.write("b.wasm", module("b", "new").Code)
	r.restart()
	r.want("a@remote b@new c@remote")
	r.remove("b.wasm")
	r.restart()
	r.want("a@remote c@remote")
}

func TestBadFileIsReportedAndItsLastGoodVersionRuns(t *testing.T) {
	r := newRig(t)
	r.write("a.wasm", module("a", "1").Code)
	r.restart()
	r.write("a.wasm", []byte("junk"))
	r.write("b.wasm", module("b", "1").Code)
	r.write("c.wasm", []byte("\x7fELF"))
	r.restart()
	r.want("a@1 b@1")
	refused := r.Refused()
	if len(refused) != 2 || !strings.Contains(refused[1].Reason, "native program") || !strings.Contains(r.List()[0].Problem, "a.wasm: ") {
		t.Fatal(refused, r.List())
	}
	r.write("a.wasm", module("a", "1").Code)
	r.remove("c.wasm")
	r.settle()
	if refused := r.Refused(); len(refused) != 0 {
		t.Fatal(refused)
	}
}

func TestDataFilesGoLiveOnSaveAndARefusalKeepsTheOld(t *testing.T) {
	r := newRig(t)
	r.write("a.wasm", module("a", "1").Code)
	r.restart()
	live := func(s *Set) string { return string(s.Modules[0].Module.Files["deep/quests.toml"]) }
	r.attach().prepare = func(_ context.Context, s *Set) error {
		if live(s) == "bad" {
			return errors.New("quests.toml:3: no such giver")
		}
		return nil
	}
	for _, step := range [][2]string{{"one", "one"}, {"bad", "one"}, {"two", "two"}} {
		r.write("a/data/deep/quests.toml", []byte(step[0]))
		r.write("a/data/deep/.quests.toml.swp", nil)
		r.settle()
		if got, info := live(r.Current()), r.List()[0]; got != step[1] || len(info.DataFiles) != 1 || (info.Problem != "") != (step[0] == "bad") {
			t.Fatalf("after saving %q, %q is live: %+v", step[0], got, info)
		}
	}
}

func TestAModuleAndItsDataAreFoundInAnyLetterCase(t *testing.T) {
	r := newRig(t)
	r.write("GROW.WASM", module("grow", "1").Code)
	r.write("._grow.wasm", nil)
	r.write("grow/Data/town.txt", nil)
	r.write("grow/Data/~$town.txt", nil)
	r.settle()
	r.want("grow@1")
	if files := r.List()[0].DataFiles; len(files) != 1 || len(r.Refused()) > 0 {
		t.Errorf("its data files are %v, and %v are refused", files, r.Refused())
	}
}

func TestFilesSavedTogetherSwapAsOne(t *testing.T) {
	r := newRig(t)
	r.write("a.wasm", declaring("a", "1", abi.Owner).Code)
	r.write("b.wasm", declaring("b", "1", abi.Owner).Code)
	r.settle()
	target := r.attach()
	r.write("a.wasm", declaring("a", "2", abi.Public).Code)
	r.poll(t.Context(), &r.watcher)
	r.write("b.wasm", declaring("b", "2", abi.Public).Code)
	r.settle()
	if got := target.take(); got != "prepare[a@2 b@2] switch[a@2 b@2]" {
		t.Fatal(got)
	}
}

func TestRefusedFileLoadsOnceItsConflictIsMendedButNeverOverALaterCommand(t *testing.T) {
	r := newRig(t)
	r.write("a.wasm", declaring("a", "1", abi.Owner).Code)
	r.write("b.wasm", declaring("b", "1", abi.Public).Code)
	r.write("c.wasm", declaring("c", "1", abi.Public).Code)
	r.settle()
	r.want("a@1")
	r.load(module("c", "remote"))
	r.write("a.wasm", declaring("a", "2", abi.Public).Code)
	r.settle()
	r.want("a@2 b@1 c@remote")
	r.restart()
	r.want("a@2 b@1 c@remote")
}

func TestModuleFollowsItsFiles(t *testing.T) {
	var log strings.Builder
	r := newRig(t, func(o *Options) { o.Logger = slog.New(slog.NewTextHandler(&log, nil)) })
	r.write("one.wasm", module("a", "1").Code)
	r.settle()
	target := r.attach()
	r.remove("one.wasm")
	r.write("two.wasm", module("a", "1").Code)
	r.settle()
	if got := target.take(); got != "" || r.List()[0].Origin != "two.wasm" {
		t.Fatalf("renaming the file did %q: %+v", got, r.List())
	}
	r.write("two.wasm", module("b", "1").Code)
	r.settle()
	r.want("b@1")
	r.write("three.wasm", module("b", "2").Code)
	r.settle()
	r.want("b@2")
	r.remove("three.wasm")
	r.settle()
	r.want("b@1")
	if got := log.String(); strings.Count(got, "two files") != 1 || !strings.Contains(got, "file=three.wasm other=two.wasm") {
		t.Errorf("the log is:\n%s", got)
	}
}
