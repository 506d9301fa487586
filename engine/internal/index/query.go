package index

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// The limits of a page.
const (
	defaultLimit = 100
	MaxLimit     = 1000
	// MaxPageBytes ends a page after the entry whose value passes it.
	MaxPageBytes = 256 << 10
	// maxPassed is how many entries a query by item looks at.
	maxPassed = 2000
)

// End sorts after every Order and every Item.
const End = "\xff"

// ErrBuilding is the answer of an index that does not hold every row yet.
var ErrBuilding = errors.New("it is still being built; try again shortly")

// A Query asks for a page of an index. docs/queries.md says what each field means.
type Query struct {
	// Equal holds the values of the first fields. Min and Max, unless they are None, or Prefix bound the next.
	Equal    []abi.Value
	Min, Max abi.Value
	Prefix   string
	Reverse  bool
	Limit    int
	// After is the Next of an earlier page. Around is an Item.
	After, Around []byte
	// Ranked asks for First and Total. ByItem lists in the order of the items, which no change of a value affects.
	Ranked, ByItem bool
}

// A Page is the answer to a query.
type Page struct {
	Entries []Found
	// First is the rank of the first entry, from 1, among the Total that the query covers.
	First, Total int
	// Next is empty on the last page.
	Next []byte
}

// Found is an entry of a page.
type Found struct {
	Player    uint64
	Name, Key string
	Value     abi.Value
}

// A Reader is one index at one moment.
type Reader interface {
	// Range lists entries whose Order is at least from and less than below, until it has limit of them or their values pass MaxPageBytes.
	Range(from, below string, reverse bool, limit int) ([]Entry, error)
	// Items is Range in the order of the items, from one on.
	Items(from string, limit int) ([]Entry, error)
	// Before counts the entries that come before an Order.
	Before(order string) (int, error)
}

// Check says what is wrong with a query for this index, if anything.
func (d *Definition) Check(q *Query) error {
	ranged := q.Min.Kind != abi.None || q.Max.Kind != abi.None
	fields := len(q.Equal)
	if ranged || q.Prefix != "" {
		fields++
	}
	switch {
	case fields > len(d.Fields):
		return fmt.Errorf("the query bounds %d fields, and the index has %d", fields, len(d.Fields))
	case ranged && q.Prefix != "":
		return errors.New("a query has a range or a prefix, but not both")
	case q.Limit < 0 || q.Limit > MaxLimit:
		return fmt.Errorf("a page has at most %d entries, and the query asks for %d", MaxLimit, q.Limit)
	case len(q.Around) > 0 && len(q.After) > 0:
		return errors.New("a page is around an entry or after another page, but not both")
	case q.ByItem && (q.Ranked || q.Reverse || len(q.Around) > 0):
		return errors.New("a query that is not in the index's order has no ranks and no reverse")
	}
	return nil
}

// A span is the Orders from one up to, and without, another.
type span struct{ from, below string }

func (s span) holds(order string) bool { return s.from <= order && order < s.below }

// following is the least text that sorts after all which start with prefix.
func following(prefix []byte) string {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			return string(prefix[:i]) + string([]byte{prefix[i] + 1})
		}
	}
	return End
}

func (d *Definition) spanOf(q *Query) span {
	var from []byte
	for i, v := range q.Equal {
		from = d.Fields[i].appendOrder(from, v)
	}
	if len(q.Equal) == len(d.Fields) {
		return span{string(from), following(from)}
	}
	f, first, last := &d.Fields[len(q.Equal)], q.Min, q.Max
	if q.Prefix != "" {
		from = f.turn(appendText(from, q.Prefix), len(from))
	}
	if f.Descending {
		first, last = last, first
	}
	to := slices.Clone(from)
	if first.Kind != abi.None {
		from = f.appendOrder(from, first)
	}
	if last.Kind != abi.None {
		to = f.appendOrder(to, last)
	}
	return span{string(from), max(string(from), following(to))}
}

// Run answers a query that Check has passed.
func (d *Definition) Run(q Query, r Reader) (Page, error) {
	q.Limit = cmp.Or(q.Limit, defaultLimit)
	s := search{Query: q, Reader: r, all: d.spanOf(&q)}
	switch {
	case q.ByItem:
		s.byItem()
	case len(q.Around) > 0:
		s.around()
	case len(q.After) > 0:
		s.list(s.cut(string(q.After), true))
	default:
		s.list(s.all)
	}
	if q.Ranked || len(q.Around) > 0 {
		s.rank()
	}
	for _, e := range s.entries {
		player, key := e.Whose()
		value := abi.Fields(e.Value)
		s.page.Entries = append(s.page.Entries, Found{player, e.Name, key, value.Value()})
	}
	return s.page, s.err
}

// A search is a query under way. Once it has an error, its reads give nothing.
type search struct {
	Query
	Reader
	all     span
	entries []Entry
	page    Page
	err     error
}

func (s *search) read(part span, reverse bool, limit int) (entries []Entry) {
	if s.err == nil && limit > 0 && part.from < part.below {
		entries, s.err = s.Range(part.from, part.below, reverse, limit)
	}
	return entries
}

// cut is the part of the query's span that is listed after an Order, or else before it.
func (s *search) cut(order string, after bool) span {
	if after != s.Reverse {
		return span{max(s.all.from, order+"\x00"), s.all.below}
	}
	return span{s.all.from, min(s.all.below, order)}
}

// list fills the page from a part of the span.
func (s *search) list(part span) {
	room := s.Limit - len(s.entries)
	more := s.read(part, s.Reverse, room+1)
	s.entries = append(s.entries, more[:min(len(more), room)]...)
	if len(more) > room || cutShort(more) {
		s.page.Next = []byte(s.entries[len(s.entries)-1].Order)
	}
}

func cutShort(entries []Entry) bool {
	bytes := 0
	for _, e := range entries {
		bytes += len(e.Value)
	}
	return bytes > MaxPageBytes
}

func (s *search) around() {
	var found []Entry
	found, s.err = s.Items(string(s.Around), 1)
	if len(found) == 0 || found[0].Item != string(s.Around) || !s.all.holds(found[0].Order) {
		return
	}
	s.entries = s.read(s.cut(found[0].Order, false), !s.Reverse, (s.Limit-1)/2)
	slices.Reverse(s.entries)
	s.entries = append(s.entries, found[0])
	s.list(s.cut(found[0].Order, true))
}

func (s *search) byItem() {
	var passed []Entry
	look := s.Limit
	if s.all != (span{"", End}) {
		look = maxPassed
	}
	passed, s.err = s.Items(string(s.After), look)
	for i, e := range passed {
		if s.all.holds(e.Order) {
			s.entries = append(s.entries, e)
		}
		if len(s.entries) == s.Limit || i == len(passed)-1 && (i == look-1 || cutShort(passed)) {
			s.page.Next = []byte(e.Item + "\x00")
			return
		}
	}
}

func (s *search) rank() {
	before := func(order string) (n int) {
		if s.err == nil && order != "" {
			n, s.err = s.Before(order)
		}
		return n
	}
	start, end := before(s.all.from), before(s.all.below)
	s.page.Total = end - start
	switch {
	case len(s.entries) == 0:
	case len(s.After)+len(s.Around) == 0:
		s.page.First = 1
	case s.Reverse:
		s.page.First = end - before(s.entries[0].Order)
	default:
		s.page.First = before(s.entries[0].Order) - start + 1
	}
}

// A Status is how far a store has got with an index.
type Status struct {
	// State is "building", "ready" or "damaged".
	State   string `json:"state"`
	Entries int    `json:"entries"`
}

// The states of an index.
const (
	Building = "building"
	Ready    = "ready"
	Damaged  = "damaged"
)
