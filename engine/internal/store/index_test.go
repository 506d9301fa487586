package store_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/hotbay-engine/hotbay/engine/internal/index"
	"github.com/hotbay-engine/hotbay/engine/internal/memstore"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A fact is a saved value as the test knows it, with its fields for each index that covers it.
type fact struct {
	index.Found
	fields map[string][]abi.Value
}

// A model is what is saved, and answers queries by a plain sort.
type model struct {
	*rand.Rand
	declared map[string]abi.Index
	defined  map[string]*index.Definition
	facts    map[[2]string]fact
}

func newModel(t *testing.T, seed uint64) *model {
	field := func(name string, number int32, kind descriptorpb.FieldDescriptorProto_Type) *descriptorpb.FieldDescriptorProto {
		return &descriptorpb.FieldDescriptorProto{Name: &name, Number: &number, Type: &kind}
	}
	schema, err := proto.Marshal(&descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{{
		Package: new("shop"),
		MessageType: []*descriptorpb.DescriptorProto{{Name: new("Lot"), Field: []*descriptorpb.FieldDescriptorProto{
			field("item", 1, descriptorpb.FieldDescriptorProto_TYPE_STRING), field("price", 2, descriptorpb.FieldDescriptorProto_TYPE_SINT64),
		}}},
	}}})
	check(t, err)
	m := &model{Rand: rand.New(rand.NewPCG(seed, 0)), defined: map[string]*index.Definition{}, facts: map[[2]string]fact{}}
	m.declared = map[string]abi.Index{
		"score": {Attribute: "score", By: []string{"-$value"}},
		"weeks": {Attribute: "points", By: []string{"$key", "-$value"}},
		"lots":  {Scene: "town", Prefix: "lot/", Type: "shop.Lot", By: []string{"item", "price"}},
		"dear":  {Scene: "town", Prefix: "lot/", Type: "shop.Lot", By: []string{"-price", "-item"}},
		"notes": {Scene: "town", Prefix: "note/", Type: abi.JSON, By: []string{"-item", "price"}},
	}
	for name, declared := range m.declared {
		d, err := index.Define(declared, string(schema))
		check(t, err)
		m.defined[name] = &d
	}
	return m
}

func (m *model) definitions(names ...string) (list []index.Definition) {
	for _, name := range names {
		list = append(list, *m.defined[name])
	}
	return list
}

func (m *model) number() abi.Value {
	switch m.IntN(12) {
	case 0:
		return abi.IntValue(1<<60 + m.Int64N(5))
	case 1:
		return abi.IntValue([]int64{math.MinInt64, math.MaxInt64, math.MaxInt64 - 1}[m.IntN(3)])
	case 2:
		return abi.FloatValue(float64(m.IntN(40)-20) / 4)
	}
	return abi.IntValue(m.Int64N(40) - 10)
}

func (m *model) word() string {
	var word string
	for range 1 + m.IntN(3) {
		word += []string{"a", "A", "b", "Я", "я", "\x00", " "}[m.IntN(7)]
	}
	return word
}

// write changes a random row. Where drain is set, it mostly deletes.
func (m *model) write(players int, drain bool) saved.Row {
	f := fact{Found: index.Found{Player: 1 + m.Uint64N(uint64(players)), Value: m.number()}}
	owner, name := saved.PlayerOwner(f.Player), "score"
	item, price := m.word(), m.Int64N(30)-5
	switch m.IntN(10) {
	case 0:
		name, f.Key = "points", fmt.Sprint("W", m.IntN(3))
		f.fields = map[string][]abi.Value{"weeks": {abi.StringValue(f.Key), f.Value}}
	case 1, 2:
		owner, name, f.Player, f.Key = town, saved.StoreName, 0, fmt.Sprint("lot/", f.Player)
		lot := protowire.AppendString([]byte{1<<3 | 2}, item)
		if price != 0 {
			lot = protowire.AppendVarint(append(lot, 2<<3), protowire.EncodeZigZag(price))
		}
		f.Value = abi.BytesValue(lot)
		f.fields = map[string][]abi.Value{"lots": {abi.StringValue(item), abi.IntValue(price)}, "dear": {abi.IntValue(price), abi.StringValue(item)}}
		if m.IntN(20) == 0 {
			f.Value, f.fields = abi.BytesValue(lot[:2]), nil // it does not decode
		}
	case 3:
		owner, name, f.Player, f.Key = town, saved.StoreName, 0, fmt.Sprint("note/", f.Player)
		f.Value = abi.StringValue(fmt.Sprintf(`{"item":"%s","price":%d}`, strings.ReplaceAll(item, "\x00", `\u0000`), price))
		f.fields = map[string][]abi.Value{"notes": {abi.StringValue(item), abi.IntValue(price)}}
	case 4:
		name = "scores" // no index has it
	default:
		f.fields = map[string][]abi.Value{"score": {f.Value}}
	}
	if m.IntN(10) == 0 || drain && m.IntN(20) > 0 {
		f.Value, f.fields = abi.Value{}, nil
	}
	row := saved.AttributeRow(owner, name, f.Key, f.Value)
	m.facts[[2]string{string(owner), row.Key}] = f
	return row
}

func compareValues(a, b abi.Value) int {
	exact := func(v abi.Value) *big.Float {
		if v.Kind == abi.Int {
			return new(big.Float).SetInt64(v.Int())
		}
		return big.NewFloat(v.Float())
	}
	if a.Kind == abi.String {
		return strings.Compare(strings.ToLower(a.Data), strings.ToLower(b.Data))
	}
	return exact(a).Cmp(exact(b))
}

func compareItems(a, b fact) int {
	return cmp.Or(cmp.Compare(a.Player, b.Player), cmp.Compare(a.Key, b.Key))
}

// covered is all that a query covers, in its order.
func (m *model) covered(name string, q index.Query) (list []index.Found) {
	var facts []fact
	for _, f := range m.facts {
		fields, n := f.fields[name], len(q.Equal)
		switch {
		case fields == nil || slices.CompareFunc(fields[:n], q.Equal, compareValues) != 0:
		case q.Min.Kind != abi.None && compareValues(fields[n], q.Min) < 0:
		case q.Max.Kind != abi.None && compareValues(fields[n], q.Max) > 0:
		case q.Prefix != "" && !strings.HasPrefix(strings.ToLower(fields[n].Data), strings.ToLower(q.Prefix)):
		default:
			facts = append(facts, f)
		}
	}
	slices.SortFunc(facts, func(a, b fact) int {
		for i, by := range m.declared[name].By {
			if c := compareValues(a.fields[name][i], b.fields[name][i]); c != 0 && !q.ByItem {
				return map[bool]int{false: c, true: -c}[by[0] == '-']
			}
		}
		return compareItems(a, b)
	})
	for _, f := range facts {
		list = append(list, f.Found)
	}
	if q.Reverse {
		slices.Reverse(list)
	}
	return list
}

func (m *model) query(name string) (q index.Query) {
	by := m.declared[name].By
	value := func(i int) abi.Value {
		switch strings.TrimPrefix(by[i], "-") {
		case "item":
			return abi.StringValue(m.word())
		case "$key":
			return abi.StringValue(fmt.Sprint("w", m.IntN(3)))
		}
		return m.number()
	}
	for len(q.Equal) < len(by) && m.IntN(3) == 0 {
		q.Equal = append(q.Equal, value(len(q.Equal)))
	}
	switch n := len(q.Equal); {
	case n == len(by):
	case m.IntN(3) == 0:
		q.Prefix = value(n).Data
	default:
		q.Min, q.Max = []abi.Value{{}, value(n)}[m.IntN(2)], []abi.Value{{}, value(n)}[m.IntN(2)]
	}
	q.Limit, q.ByItem = []int{1, 7, 100, 1000}[m.IntN(4)], m.IntN(6) == 0
	q.Reverse, q.Ranked = !q.ByItem && m.IntN(2) == 0, !q.ByItem && m.IntN(2) == 0
	return q
}

type querier interface {
	Query(context.Context, *index.Definition, index.Query) (index.Page, error)
}

// holds checks a random query: its first pages, and a page around one of its entries.
func (m *model) holds(t *testing.T, name string, s querier) {
	t.Helper()
	q := m.query(name)
	want, got := m.covered(name, q), 0
	ask := func(q index.Query, from, to int) index.Page {
		t.Helper()
		check(t, m.defined[name].Check(&q))
		page, err := s.Query(t.Context(), m.defined[name], q)
		check(t, err)
		if q.ByItem {
			to = from + len(page.Entries)
		}
		to = min(to, len(want))
		wrongRanks := (q.Ranked || q.Around != nil) && (page.Total != len(want) || to > from && page.First != from+1)
		if !slices.Equal(page.Entries, want[from:to]) || wrongRanks || page.Next == nil && to < len(want) || !q.ByItem && page.Next != nil && to == len(want) {
			t.Fatalf("%s %+v\ngot %d from rank %d of %d, next %q: %.5v\nwant %d to %d of %d: %.5v",
				name, q, len(page.Entries), page.First, page.Total, page.Next, page.Entries, from+1, to, len(want), want[from:to])
		}
		return page
	}
	for range 4 {
		page := ask(q, got, got+q.Limit)
		if got, q.After = got+len(page.Entries), page.Next; page.Next == nil {
			break
		}
	}
	if len(want) > 0 && !q.ByItem {
		i := m.IntN(len(want))
		q.After, q.Around = nil, []byte(index.Item(want[i].Player, want[i].Key))
		from := max(i-(q.Limit-1)/2, 0)
		ask(q, from, from+q.Limit)
	}
}

func awaitReady(t *testing.T, s *store.Store, d *index.Definition) {
	t.Helper()
	waitFor(t, "the index is ready", func() bool { return s.IndexStatus(d).State == index.Ready })
}

func TestEveryQueryEqualsAPlainSortThroughWritesCrashesAndABackfill(t *testing.T) {
	const players = 5000
	m, memory, o := newModel(t, 1), &memstore.Store{}, storetest.Options(t)
	// While trouble is set, commits fail, or go through and say that they have failed.
	var trouble, commits atomic.Int64
	o.AroundCommit = func(commit func() error) error {
		switch n := commits.Add(1); {
		case trouble.Load() == 0 || n%9 > 1:
			return commit()
		case n%9 == 0:
			return errors.Join(commit(), errors.New("unknown"))
		}
		return errors.New("failed")
	}
	s := storetest.Open(t, o)
	write := func(rows int, drain bool) {
		var b saved.Batch
		for range rows {
			b.Rows = append(b.Rows, m.write(players, drain))
		}
		memory.Commit(b, nil)
		memory.Pump()
		waitFor(t, "a batch is saved", commit(s, b))
	}
	crash := func() {
		killed, cancel := context.WithCancel(t.Context())
		cancel()
		_ = s.Close(killed)
		s = storetest.Open(t, o)
	}
	names := []string{"score", "lots"}
	s.SetIndexes(m.definitions(names...))
	write(10_000, false)
	for round := range 8 {
		if round == 2 || round == 5 {
			names = [][]string{2: {"score", "weeks", "dear", "notes"}, 5: {"score", "weeks", "lots", "dear"}}[round]
			trouble.Store(1)
			s.SetIndexes(m.definitions(names...))
			write(50, false)
			if _, err := s.Query(t.Context(), m.defined[names[2]], index.Query{}); !errors.Is(err, index.ErrBuilding) {
				t.Errorf("an index that has just been added answers with %v", err)
			}
			crash()
		}
		for range 10 {
			write(1+m.IntN(300), false)
		}
		if round == 6 {
			write(30_000, true)
		}
		trouble.Store(0)
		for _, name := range names {
			awaitReady(t, s, m.defined[name])
			for range 12 {
				m.holds(t, name, s)
			}
			m.holds(t, name, memory)
		}
	}
	s.SetIndexes(nil)
	waitFor(t, "the indexes are dropped", func() bool {
		left, _ := s.SQL(t.Context(), "SELECT (SELECT count(*) FROM index_entries) + (SELECT count(*) FROM index_spans) + (SELECT count(*) FROM indexes)")
		return left == "0"
	})
}

func TestAPageHoldsNamesAndEndsAtItsSizeLimit(t *testing.T) {
	s, d := storetest.Open(t, storetest.Options(t)), newModel(t, 1).defined["score"]
	s.SetIndexes([]index.Definition{*d})
	var b saved.Batch
	for i := range 7 {
		id := addPlayer(t, s, fmt.Sprint("p", i))
		b.Rows = append(b.Rows, saved.AttributeRow(saved.PlayerOwner(id), "score", "", abi.BytesValue(make([]byte, 60_000))))
	}
	waitFor(t, "they are saved", commit(s, b))
	awaitReady(t, s, d)
	first, err := s.Query(t.Context(), d, index.Query{})
	check(t, err)
	second, err := s.Query(t.Context(), d, index.Query{After: first.Next})
	check(t, err)
	if len(first.Entries) != 5 || len(second.Entries) != 2 || second.Next != nil || second.Entries[1].Name != "p6" {
		t.Errorf("the pages have %d and %d entries", len(first.Entries), len(second.Entries))
	}
	var found []string
	check(t, s.ReadPlayers(t.Context(), []uint64{999, first.Entries[1].Player}, " P3", func(_ uint64, name string, rows []saved.Row) {
		found = append(found, fmt.Sprint(name, " ", len(rows)))
	}))
	if fmt.Sprint(found) != "[p1 1 p3 1]" {
		t.Errorf("found %v", found)
	}
}

func TestSlowQueriesHoldUpNoCommitAndNoLogin(t *testing.T) {
	o := storetest.Options(t)
	o.Stall = time.Minute
	s, d := storetest.Open(t, o), newModel(t, 1).defined["score"]
	var began, slow sync.WaitGroup
	release := make(chan struct{})
	for range store.QueryConnections {
		began.Add(1)
		slow.Go(func() { _ = s.SlowQuery(t.Context(), func() { began.Done(); <-release }) })
	}
	began.Wait()
	save(t, s, "a", "1")
	wantContents(t, s, "a", "1")
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := s.Query(ctx, d, index.Query{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a query that finds no connection ends with %v", err)
	}
	if usable, problems := s.Health(); !usable {
		t.Error(problems)
	}
	close(release)
	slow.Wait()
}

func TestADamagedIndexStopsNoSaveAndIsBuiltAgain(t *testing.T) {
	o, m := storetest.Options(t), newModel(t, 2)
	s, d := storetest.Open(t, o), m.defined["score"]
	s.SetIndexes([]index.Definition{*d})
	write := func(rows int) {
		var b saved.Batch
		for range rows {
			b.Rows = append(b.Rows, m.write(100_000, false))
		}
		waitFor(t, "a batch is saved", commit(s, b))
	}
	write(2000)
	awaitReady(t, s, d)
	execute(t, outsider(t, o), "DELETE FROM index_entries")
	for s.IndexStatus(d).State != index.Damaged {
		write(100)
	}
	_, err := s.Query(t.Context(), d, index.Query{})
	wantError(t, err, "damaged")
	s = reopen(t, s, o)
	s.SetIndexes([]index.Definition{*d})
	awaitReady(t, s, d)
	for range 10 {
		m.holds(t, "score", s)
	}
}
