package match_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/match"
)

func TestOnlyTicketsOfOneRegionActivityAndTemplateMeet(t *testing.T) {
	r := newRig(t, func(s *match.Settings) { s.Regions = map[string][]string{"eu": {"north", "south"}, "us": {"west"}} })
	batch := []match.Ticket{ticket(1, "duel", ""), ticket(2, "duel", ""), ticket(3, "duel", ""), ticket(4, "fresh", ""), ticket(5, "duel", ""), ticket(6, "duel", ""), ticket(7, "chess", "")}
	batch[1].Realm, batch[2].Template, batch[4].Realm, batch[5].Realm = "west", "cave", "south", "moon"
	r.File(batch)
	r.expect(time.Second, "1-5=a1 6:no_region 7:no_rule")
	const want = "[{eu duel probe 1 1 1} {eu fresh probe 1 1 1} {us duel probe 1 1 1}]"
	if got := fmt.Sprint(r.Queues()); got != want || r.placed[0].Region != "eu" || r.placed[0].Template != "arena" {
		t.Errorf("the queues are %v after %+v", got, r.placed)
	}
}

func TestARuleSeesTheWholeTicketInBothRuntimes(t *testing.T) {
	for _, process := range []bool{false, true} {
		r, seen := newRig(t, nil), ""
		r.load("a", process)
		r.onLog = func(line string) { seen += line }
		party := ticket(7, "duel", "log")
		party.Members = []match.Member{{Player: 1, Account: 2, Sequence: 3, Level: 4, Power: -5}, {Player: 6}}
		r.File([]match.Ticket{party, ticket(8, "duel", "")})
		r.expect(1500*time.Millisecond, "7-8=a1")
		if !strings.Contains(seen, "default duel arena 7 north 1.5s [{1 2 3 4 -5} {6 0 0 0 0}]") {
			t.Errorf("the rule saw %s", seen)
		}
	}
}

func TestAKeptRuleRemembersAndAFreshOneDoesNot(t *testing.T) {
	r := newRig(t, nil)
	r.file("duel", 1, 2)
	r.file("fresh", 3, 4)
	r.expect(0, "1-2=a1 3-4=a1")
	r.file("duel", 5, 6)
	r.file("fresh", 7, 8)
	r.expect(0, "5-6=a2 7-8=a1")
}

func TestADelayedRuleGathersBeforeEachRound(t *testing.T) {
	r := newRig(t, nil)
	r.file("late", 1, 2)
	r.expect(900*time.Millisecond, "")
	r.file("late", 3, 4)
	r.expect(100*time.Millisecond, "1-2=a1 3-4=a1")
	r.expect(time.Minute, "")
	r.file("late", 5, 6)
	r.expect(900*time.Millisecond, "")
	r.expect(100*time.Millisecond, "5-6=a2")
}

func TestEachWayToEndHasItsCode(t *testing.T) {
	r := newRig(t, func(s *match.Settings) { s.MaxTickets = 2 })
	empty, twice, large := ticket(4, "duel", ""), ticket(5, "duel", ""), ticket(6, "duel", strings.Repeat("x", match.MaxTicketData+1))
	empty.Members, twice.Members = nil, append(twice.Members, twice.Members...)
	r.file("duel", 1, 1, 2, 3)
	r.File([]match.Ticket{empty, twice, large})
	r.Cancel(2, 2, 99)
	r.File([]match.Ticket{ticket(7, "fresh", "reject")})
	r.expect(299*time.Second, "2:cancelled 3:queue_full 4:invalid 5:invalid 6:invalid 7:rejected")
	r.expect(time.Second, "1:timed_out")
}

func TestAPlayerKeepsOnlyTheirNewestTicket(t *testing.T) {
	r := newRig(t, nil)
	party, newer, older := ticket(1, "duel", ""), ticket(2, "fresh", ""), ticket(3, "duel", "")
	party.Members = []match.Member{{Player: 10, Sequence: 5}, {Player: 11, Sequence: 5}}
	newer.Members, older.Members = []match.Member{{Player: 11, Sequence: 6}}, []match.Member{{Player: 11, Sequence: 4}}
	r.File([]match.Ticket{party, newer, older})
	r.file("fresh", 10)
	r.expect(0, "1:replaced 2-10=a1 3:replaced")
}

func TestARequeuedTicketKeepsItsAgeAndItsTurn(t *testing.T) {
	r := newRig(t, nil)
	r.file("duel", 1, 2)
	r.expect(time.Minute, "1-2=a1")
	r.file("duel", 3, 4)
	r.Requeue(r.placed[0].Teams[1])
	if oldest := r.Queues()[0].OldestSeconds; oldest != 60 {
		t.Errorf("the oldest has waited %v s", oldest)
	}
	r.expect(0, "2-3=a2")
}

func TestACancelDuringARoundDropsOnlyThatMatch(t *testing.T) {
	r := newRig(t, nil)
	r.onLog = func(string) { r.Cancel(1) }
	r.File([]match.Ticket{ticket(1, "duel", "log")})
	r.file("duel", 2, 3, 4)
	r.expect(0, "1:cancelled 3-4=a1")
	r.file("duel", 5)
	r.expect(0, "2-5=a2")
}

func TestASwapKeepsTheQueueAndDropsTheOldRulesAnswer(t *testing.T) {
	r := newRig(t, nil)
	r.onLog = func(string) { r.onLog = nil; r.load("b", true) }
	r.File([]match.Ticket{ticket(1, "duel", "log"), ticket(2, "duel", "")})
	r.expect(0, "")
	r.expect(0, "1-2=b1")
}

func TestAQueueOutlivesItsRuleOnlyBriefly(t *testing.T) {
	r := newRig(t, nil)
	unload := func() { _, err := r.catalog.Unload(t.Context(), "probe"); r.must(err) }
	r.file("duel", 1)
	r.expect(time.Minute, "")
	unload()
	r.file("duel", 2, 3)
	r.expect(match.RuleGrace-1, "")
	r.load("b", false)
	r.expect(time.Second, "1-2=b1")
	unload()
	r.expect(match.RuleGrace, "3:no_rule")
	r.file("duel", 4)
	r.expect(0, "4:no_rule")
}

func TestARoundThatGoesWrongChangesNothingAndIsReported(t *testing.T) {
	// The second ticket's "reject" comes after it has been matched.
	for deed, kind := range map[string]string{"panic": "panic", "spin": "fuel", "reject": "trap", "fail": ""} {
		r := newRig(t, func(s *match.Settings) { s.RuleFuel = 20_000_000 })
		r.File([]match.Ticket{ticket(1, "duel", ""), ticket(2, "duel", deed)})
		r.file("fresh", 3, 4)
		r.expect(0, "3-4=a1")
		got, want := "", "1-5=a2 2:cancelled"
		if faults := r.catalog.Faults("probe"); len(faults) == 1 && faults[0].Own {
			got, want = faults[0].Fault.Kind, "1-5=a1 2:cancelled"
		}
		if got != kind {
			t.Errorf("%s was reported as %q", deed, got)
		}
		r.Cancel(2)
		r.file("duel", 5)
		r.expect(0, want)
	}
}

// eventually polls for what the service's own goroutines bring about.
func (r *rig) eventually(done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(10 * time.Millisecond) {
		r.mu.Lock()
		ok := done()
		r.mu.Unlock()
		if ok {
			return
		} else if time.Now().After(deadline) {
			r.t.Fatal("gave up waiting")
		}
	}
}

func (r *rig) run() {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	r.t.Cleanup(func() { cancel(); running.Wait() })
}

func TestARuleThatHangsHoldsUpNeitherOtherQueuesNorTheEnd(t *testing.T) {
	r := newRig(t, func(s *match.Settings) { s.RuleFuel = 100_000_000_000 })
	r.run()
	r.File([]match.Ticket{ticket(1, "duel", "spin")})
	r.file("fresh", 2, 3)
	r.eventually(func() bool { return len(r.news) == 1 })
	r.elapsed.Add(int64(time.Hour))
	r.eventually(func() bool { return slices.Contains(r.news, "1:timed_out") })
}

func TestEveryTicketEndsOnceAmidCancelsAndSwaps(t *testing.T) {
	const filers, each = 4, 300
	r := newRig(t, nil)
	r.run()
	var filing sync.WaitGroup
	for filer := range uint64(filers) {
		filing.Go(func() {
			random := rand.New(rand.NewPCG(filer, 0))
			for i := range uint64(each) {
				r.file([]string{"duel", "fresh"}[random.IntN(2)], filer*each+i)
				r.Cancel(random.Uint64N(4 * filers * each))
				time.Sleep(2 * time.Millisecond) // to spread the tickets over several rounds
			}
		})
	}
	for _, label := range []string{"b", "c", "d"} {
		r.load(label, false)
	}
	filing.Wait()
	r.eventually(func() bool { return len(r.placed) > 0 })
	r.elapsed.Add(int64(time.Hour))
	seen := map[string]int{}
	r.eventually(func() bool {
		clear(seen)
		for _, news := range r.news {
			for id := range strings.SplitSeq(news[:strings.IndexAny(news, ":=")], "-") {
				seen[id]++
			}
		}
		return len(seen) == filers*each
	})
	for id, n := range seen {
		if n != 1 {
			t.Errorf("ticket %s ended %d times", id, n)
		}
	}
}

func TestBadSettingsNameTheirKey(t *testing.T) {
	for key, change := range map[string]func(*match.Settings){
		"regions":                func(s *match.Settings) { s.Regions = map[string][]string{"eu": {"north"}, "us": {"north"}} },
		"ticket_timeout_seconds": func(s *match.Settings) { s.TicketTimeoutSeconds = 0 },
		"rule_memory_mib":        func(s *match.Settings) { s.RuleMemoryMiB = 5000 },
	} {
		s := match.DefaultSettings()
		if change(&s); s.Check() == nil || !strings.HasPrefix(s.Check().Error(), key) {
			t.Errorf("%s: %v", key, s.Check())
		}
	}
}
