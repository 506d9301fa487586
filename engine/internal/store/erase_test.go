package store_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/index"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func TestErasingLeavesTheOtherEntriesOfTheLedgerAsTheyWere(t *testing.T) {
	s := storetest.Open(t, storetest.Options(t))
	write := func(from, to int) {
		b := saved.Batch{Reason: "set", Operator: "eve"}
		for i := from; i < to; i++ {
			b.Rows = append(b.Rows, saved.AttributeRow(saved.PlayerOwner(uint64(1+i%3)), "note", fmt.Sprint(i), abi.StringValue([]string{"Ann", "Bob"}[i%2])))
		}
		s.Commit(b, nil)
		check(t, s.Flush(t.Context()))
	}
	write(0, 4500) // a segment, and then two blocks
	write(4500, 4510)
	write(4510, 4520)
	all, err := storetest.Entries(t.Context(), s, ledger.Range{})
	check(t, err)
	blank := func(_ string, v abi.Value) abi.Value {
		v.Data = strings.ReplaceAll(v.Data, "Ann", "???")
		return v
	}
	check(t, s.EraseInLedger(t.Context(), ledger.Eraser{Owners: map[saved.OwnerID]bool{"p:1": true}, Value: blank}))
	write(5000, 7000) // a seal must not bring the blocks back

	want := slices.DeleteFunc(slices.Clone(all), func(e ledger.Entry) bool { return e.Owner == "p:1" })
	for i := range want {
		want[i].New = blank("", want[i].New)
	}
	earlier := ledger.Range{Before: all[len(all)-1].Number + 1, Whole: true}
	if got, err := storetest.Entries(t.Context(), s, earlier); err != nil || !slices.Equal(got, want) {
		t.Errorf("%d entries are left, want %d: %v", len(got), len(want), err)
	}
	earlier.Erased = true
	if got, err := storetest.Entries(t.Context(), s, earlier); err != nil || len(got) != len(all) {
		t.Errorf("a cursor finds %d of %d numbers: %v", len(got), len(all), err)
	}
	rows := map[string]int{}
	check(t, s.EachRow(t.Context(), func(r saved.Row) { rows[r.Key]++ }))
	if len(rows) != 6520 || slices.Max(slices.Collect(maps.Values(rows))) != 1 {
		t.Errorf("a scan visits %d rows, or some twice", len(rows))
	}
}

func TestErasingTakesANameOffTheSpansOfAnIndex(t *testing.T) {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	d, err := index.Define(abi.Index{Scene: "town", Prefix: "n/", Type: abi.JSON, By: []string{"name"}}, "")
	check(t, err)
	s.SetIndexes([]index.Definition{d})
	write := func(value func(i int) abi.Value) {
		var b saved.Batch
		for i := range 3000 {
			b.Rows = append(b.Rows, saved.AttributeRow(town, saved.StoreName, fmt.Sprint("n/", i), value(i)))
		}
		s.Commit(b, nil)
		check(t, s.Flush(t.Context()))
	}
	named := func(i int) abi.Value {
		return abi.StringValue(fmt.Sprintf(`{"name":"%04d%s"}`, i, []string{"zelda", "link"}[i%2]))
	}
	write(named)
	waitFor(t, "the index is built", func() bool { return s.IndexStatus(&d).State == index.Ready })
	write(func(i int) abi.Value { return []abi.Value{{}, named(i)}[i%2] })
	holds := func() bool { return strings.Contains(strings.Join(storetest.Dump(t, o.Dir, o.URL), ""), "zelda") }
	if !holds() {
		t.Fatal("no span starts at a deleted entry")
	}
	check(t, s.EraseInSpans(t.Context(), func(first string) bool { return strings.Contains(first, "zelda") }))
	if n := s.IndexStatus(&d).Entries; holds() || n != 1500 {
		t.Errorf("a span keeps the name, or they count %d entries", n)
	}
	write(named)
	if n := s.IndexStatus(&d).Entries; n != 3000 {
		t.Errorf("the spans count %d entries", n)
	}
}
