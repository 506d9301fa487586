package catalog

import (
	"context"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotbay-engine/hotbay/plugins"
)

// fault reports n faults of the first module, and lets the catalog act on them.
func (r *rig) fault(n int, own bool) {
	m := r.Current().Modules[0].Module
	for range n {
		r.Report(FaultReport{Module: m.Manifest.Name, Hash: m.Hash, Own: own, Fault: &plugins.Fault{Kind: "panic", Stack: "main.go:7"}})
	}
	synctest.Wait()
}

func TestNewVersionThatKeepsFaultingIsRolledBackOnceAndThenQuarantined(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		for _, version := range []string{"1", "2", "3"} {
			r.load(module("a", version))
		}
		r.fault(strikeLimit-1, true)
		r.want("a@3")
		r.fault(1, true)
		r.want("a@2")
		r.fault(strikeLimit, true)
		r.want("a@2!")
		r.restart()
		r.want("a@2!")
		if changes := r.load(module("a", "2")); changes[0].Action != Resumed {
			t.Fatal(changes)
		}
		r.fault(strikeLimit-1, true)
		r.want("a@2")
	})
}

func TestSettledVersionIsQuarantinedAndARollbackLiftsThat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.load(module("a", "1"))
		r.load(module("a", "2"))
		for range 2 * strikeLimit {
			time.Sleep(strikeWindow)
			r.fault(1, true)
		}
		r.want("a@2")
		r.fault(strikeLimit, true)
		r.want("a@2!")
		if info := r.List()[0]; info.State != "quarantined" || len(info.Messages) != 1 {
			t.Fatalf("%+v", info)
		}
		r.must(r.Rollback(t.Context(), "a"))
		r.want("a@1")
	})
}

func TestVersionThatCannotBeRolledBackIsQuarantined(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.load(withSchema("a", "1", 1, 1))
		r.load(withSchema("a", "2", 2, 2))
		r.fault(strikeLimit, true)
		r.want("a@2!")
	})
}

func TestPlayersCanNeitherUndoAPatchNorPushOutItsOwnReports(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.load(module("a", "1"))
		r.load(module("a", "2"))
		r.fault(1, true)
		r.fault(2*maxReports, false)
		r.want("a@2")
		if got := r.List()[0].Faults; got != 2*maxReports+1 {
			t.Fatalf("%d faults were counted", got)
		}
		r.restart()
		reports := r.Faults("a")
		if files, _ := os.ReadDir(r.faults.dir); len(files) != maxReports+1 || len(reports) != maxReports+1 {
			t.Fatalf("%d files and %d reports", len(files), len(reports))
		}
		if oldest := reports[maxReports]; !oldest.Own || oldest.Fault.Stack != "main.go:7" {
			t.Fatalf("%+v", oldest)
		}
	})
}

func TestFaultsOfTheOldVersionDuringASwapNeitherBlockNorCountAgainstTheNew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(o *Options) { o.Dir = "" })
		old := r.load(module("a", "1"))[0].Hash
		flood := func() {
			for range 4 * maxUnwritten {
				r.Report(FaultReport{Module: "a", Hash: old, Own: true})
			}
		}
		target := r.attach()
		target.prepare, target.onSwitch = func(context.Context, *Set) error { flood(); return nil }, flood
		r.load(module("a", "2"))
		synctest.Wait()
		r.want("a@2")
	})
}
