package store_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const ledgerPlayers = 40

// A clerk makes batches as scenes and operators do.
type clerk struct {
	*rand.Rand
	gold [ledgerPlayers + 1]abi.Value
}

func (c *clerk) batch(transactions int) (b saved.Batch) {
	var w ledger.Writer
	for range transactions {
		w.Begin(ledger.Source{Message: 300})
		w.Authors(ledger.Author{Module: "shop", Version: "1", Hash: "abc"}, ledger.Author{})
		for range 1 + c.IntN(3) {
			id, now := 1+c.Uint64N(ledgerPlayers), abi.IntValue(c.Int64())
			if c.IntN(9) == 0 && c.gold[id].Kind != abi.None {
				now = abi.Value{}
			}
			w.Change(saved.PlayerOwner(id), "gold\x00", c.gold[id], now)
			b.Rows, c.gold[id] = append(b.Rows, saved.AttributeRow(saved.PlayerOwner(id), "gold", "", now)), now
		}
	}
	b.Ledger = w.Done()
	return b
}

// loan is a batch whose old values the store must find.
func (c *clerk) loan() saved.Batch {
	id := 1 + c.Uint64N(ledgerPlayers)
	c.gold[id] = abi.IntValue(c.Int64())
	return saved.Batch{Rows: []saved.Row{saved.AttributeRow(saved.PlayerOwner(id), "gold", "", c.gold[id])}, Reason: "back from a match"}
}

// read takes up what is saved, as after a crash.
func (c *clerk) read(t *testing.T, s *store.Store) (all []saved.Row) {
	for id := uint64(1); id <= ledgerPlayers; id++ {
		rows, err := storetest.Load(s, saved.PlayerOwner(id))
		check(t, err)
		c.gold[id], all = saved.ValueAmong(rows, "gold\x00"), append(all, rows...)
	}
	return all
}

func entriesOf(t *testing.T, s *store.Store, r ledger.Range) []ledger.Entry {
	t.Helper()
	entries, err := storetest.Entries(t.Context(), s, r)
	check(t, err)
	return entries
}

func TestTheLedgerExplainsTheRowsThroughCrashesAndGivesACursorEachEntryOnce(t *testing.T) {
	t.Parallel()
	c, o := clerk{Rand: rand.New(rand.NewPCG(1, 0))}, storetest.Options(t)
	weather, failure := rand.New(rand.NewPCG(2, 0)), errors.New("the test fails this commit")
	var dead atomic.Bool
	o.AroundCommit = func(commit func() error) error {
		switch n := weather.IntN(8); {
		case n == 0:
			return failure
		case n == 1 || dead.Load():
			return errors.Join(commit(), failure)
		}
		return commit()
	}
	var followed []ledger.Entry
	follow := func(s *store.Store) {
		r := ledger.Range{Whole: true}
		if len(followed) > 0 {
			r.After = followed[len(followed)-1].Number
		}
		followed = append(followed, entriesOf(t, s, r)...)
	}
	s := storetest.Open(t, o)
	for range 5 {
		for i := range 40 {
			s.Commit(c.batch(1+c.IntN(200)), nil)
			if s.Commit(c.loan(), nil); i%3 == 0 && i < 36 {
				check(t, s.Flush(t.Context()))
				follow(s)
			}
			dead.Store(i >= 37)
		}
		gone, cancel := context.WithCancel(t.Context())
		cancel()
		_ = s.Close(gone) // it reports what the crash leaves unsaved
		dead.Store(false)
		s = storetest.Open(t, o)
		check(t, s.Flush(t.Context()))
		check(t, storetest.Replay(entriesOf(t, s, ledger.Range{Whole: true}), c.read(t, s)))
	}
	follow(s)
	all := entriesOf(t, s, ledger.Range{})
	if !slices.Equal(followed, all) || len(all) < 20_000 {
		t.Fatalf("the cursor has had %d entries of %d", len(followed), len(all))
	}
	for range 30 {
		i := c.IntN(len(all))
		j := i + c.IntN(len(all)-i)
		r := ledger.Range{Since: all[i].Stamp, Until: all[j].Stamp, Newest: c.IntN(2) == 0, Owners: []saved.OwnerID{all[i].Owner}}
		if c.IntN(2) == 0 {
			r.Since, r.Until, r.After, r.Before = 0, 0, all[i].Number, all[j].Number
		}
		others := func(e ledger.Entry) bool { return e.Owner != all[i].Owner || !r.Holds(&e) }
		got := slices.DeleteFunc(entriesOf(t, s, r), func(e ledger.Entry) bool { return e.Owner != all[i].Owner })
		if r.Newest {
			slices.Reverse(got)
		}
		if want := slices.DeleteFunc(slices.Clone(all), others); !slices.Equal(got, want) {
			t.Fatalf("%+v gives %d entries, want %d", r, len(got), len(want))
		}
	}
}

func TestTheLedgerIsPrunedBySizeAndAgeAndSaysSo(t *testing.T) {
	t.Parallel()
	c, o := clerk{Rand: rand.New(rand.NewPCG(1, 0))}, storetest.Options(t)
	var days atomic.Int64
	o.Ledger.KeepMiB, o.Now = 1, func() time.Time { return time.Now().AddDate(0, 0, int(days.Load())) }
	s := storetest.Open(t, o)
	for range 100 {
		s.Commit(c.batch(600), nil)
		check(t, s.Flush(t.Context()))
	}
	waitFor(t, "the ledger fits its size", func() bool {
		size, err := s.SQL(t.Context(), `SELECT CASE WHEN sum(length(data)) BETWEEN 900000 AND 1048576 THEN 'fits' ELSE 'not' END FROM ledger`)
		return err == nil && size == "fits"
	})
	first := entriesOf(t, s, ledger.Range{})[0]
	if _, err := storetest.Entries(t.Context(), s, ledger.Range{After: 1, Whole: true}); !errors.Is(err, ledger.ErrGone) {
		t.Errorf("a cursor among the pruned entries gives %v", err)
	}
	entriesOf(t, s, ledger.Range{After: first.Number - 1, Whole: true})
	s.Commit(c.loan(), nil)
	check(t, s.Flush(t.Context()))
	days.Store(91)
	waitFor(t, "all is pruned", func() bool { return len(entriesOf(t, s, ledger.Range{})) == 0 })
}

func TestALedgerThatWasTurnedOffIsNotTakenForWhole(t *testing.T) {
	t.Parallel()
	c, o := clerk{Rand: rand.New(rand.NewPCG(1, 0))}, storetest.Options(t)
	s := storetest.Open(t, o)
	var whole []string
	for _, o.Ledger.Enabled = range []bool{true, false, true} {
		s = reopen(t, s, o)
		s.Commit(c.loan(), nil)
		check(t, s.Flush(t.Context()))
		since := ledger.StampOf(time.Now())
		_, always := storetest.Entries(t.Context(), s, ledger.Range{Whole: true})
		_, lately := storetest.Entries(t.Context(), s, ledger.Range{Since: since, Whole: true})
		whole = append(whole, fmt.Sprint(always == nil, lately == nil, len(entriesOf(t, s, ledger.Range{}))))
	}
	if want := []string{"true true 1", "false false 1", "false true 2"}; !slices.Equal(whole, want) {
		t.Errorf("got %q, want %q", whole, want)
	}
}
