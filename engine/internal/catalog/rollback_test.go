package catalog

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func TestTheFolderDoesNotBringBackWhatWasRolledBack(t *testing.T) {
	r := newRig(t)
	r.write("a.wasm", module("a", "1").Code)
	r.settle()
	r.load(module("a", "2"))
	r.must(r.Rollback(t.Context(), "a"))
	for _, rewrite := range []func(){
		func() { r.write("a.wasm", module("a", "2").Code) },
		func() { r.write("a/data/x.txt", []byte("edited")) },
		func() { r.write("a.wasm", declaring("a", "2", abi.Public).Code) },
		r.restart,
	} {
		rewrite()
		r.settle()
		r.want("a@1")
		wantError(t, errors.New(r.List()[0].Problem), "rolled back", "hotbay module load")
	}
	r.write("a.wasm", module("a", "3").Code)
	r.settle()
	r.want("a@3")

	r.load(module("a", "2"))
	r.write("a.wasm", module("a", "2").Code)
	r.settle()
	if r.want("a@2"); len(r.Refused()) > 0 {
		t.Fatalf("an operator's load has not lifted the rollback: %v", r.Refused())
	}
}

func TestUnderOneLabelOnlyWhatWasRolledBackIsHeldBack(t *testing.T) {
	r := newRig(t)
	save := func(file string, content []byte, refused int) {
		t.Helper()
		r.write(file, content)
		r.settle()
		if len(r.Refused()) != refused {
			t.Fatalf("after saving %s: refused %v", file, r.Refused())
		}
	}
	save("a.wasm", module("a", "1").Code, 0)
	save("a/data/x.txt", []byte("wrong"), 0)
	r.must(r.Rollback(t.Context(), "a"))
	save("a/data/x.txt", []byte("mended"), 0)

	save("a.wasm", declaring("a", "1", abi.Public).Code, 0)
	r.must(r.Rollback(t.Context(), "a"))
	save("a/data/x.txt", []byte("with the wrong code"), 1)
	save("a.wasm", declaring("a", "1", 0).Code, 0)
}

func TestARollbackRunsOnlyTheVersionThatItExpects(t *testing.T) {
	var audited []string
	r := newRig(t, func(o *Options) {
		o.Audit = func(changes []Change) { audited = append(audited, fmt.Sprint(changes[0].By, " ", changes[0].Action)) }
	})
	r.stepped = true
	r.restart()
	r.write("a.wasm", module("a", "1").Code)
	r.settle()
	r.load(module("a", "2"))
	bad := r.load(module("a", "3"))[0]
	shown := r.List()[0].PreviousHash
	for range strikeLimit {
		r.Report(FaultReport{Module: "a", Hash: bad.Hash, Own: true})
	}
	r.Step()
	for _, expected := range []string{shown, "2", ""} {
		if _, err := r.RollbackTo(t.Context(), "a", expected); !errors.Is(err, ErrConflict) {
			t.Fatalf("a rollback to %q: %v", expected, err)
		}
		r.want("a@2")
	}
	r.must(r.RollbackTo(t.Context(), "a", "1"))
	r.want("a@1")
	if got := strings.Join(audited, ", "); got != "folder loaded, faults rolled back" {
		t.Fatalf("audited: %s", got)
	}
}

func TestAnUploadRemovesDataFilesOnlyIfItSaysSo(t *testing.T) {
	r := newRig(t)
	with := func(files map[string][]byte) plugins.Source {
		return plugins.Source{Code: module("a", "1").Code, Files: files}
	}
	r.load(with(map[string][]byte{"town.txt": {1}, "cave.txt": {1}}))
	edited := with(map[string][]byte{"town.txt": {2}})
	for _, src := range []plugins.Source{edited, with(nil), {Code: failing("a")}} {
		_, err := r.Upload(t.Context(), Terms{Others: RefuseOthers}, src)
		wantError(t, err, "nothing was changed", "cave.txt")
	}
	for _, step := range []struct {
		others OtherFiles
		want   string
	}{{KeepOthers, "map[cave.txt:[1] town.txt:[2]] []"}, {RemoveOthers, "map[town.txt:[2]] [cave.txt]"}} {
		changes, err := r.Upload(t.Context(), Terms{Others: step.others}, edited)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(r.Current().Modules[0].Module.Files, changes[0].Removed); got != step.want {
			t.Errorf("%s: files and removed: %s", step.others, got)
		}
	}
}

func TestADataFileSentInAnotherLetterCaseReplacesTheOneThatIsKept(t *testing.T) {
	r := newRig(t)
	code := module("a", "1").Code
	r.load(plugins.Source{Code: code, Files: map[string][]byte{"stock.json": {1}, "cave.txt": {1}}})
	if _, err := r.Upload(t.Context(), Terms{Others: KeepOthers}, plugins.Source{Code: code, Files: map[string][]byte{"Stock.JSON": {2}}}); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(r.Current().Modules[0].Module.Files); got != "map[cave.txt:[1] stock.json:[2]]" {
		t.Errorf("the module's files are %s", got)
	}
}

func TestAVersionThatFaultsOnPlayersMessagesIsAProblem(t *testing.T) {
	r := newRig(t)
	hash := r.load(module("a", "1"))[0].Hash
	for player := range uint64(6) {
		r.Report(FaultReport{Module: "a", Hash: hash, Player: 1 + player/2})
	}
	wantError(t, errors.New(fmt.Sprint(r.Problems())), "module a is faulting", "faults: 6", "players affected: 3")
	r.load(module("a", "2"))
	if problems := r.Problems(); len(problems) > 0 {
		t.Fatalf("the next version has problems: %q", problems)
	}
}
