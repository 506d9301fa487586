package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// maxFlows is how many attributes a summary tells apart. The further keys of a map attribute count under its name.
const maxFlows = 5000

// An Amount is how much of a number has come and gone. What one transaction moves between two owners is neither.
type Amount struct {
	Created   float64 `json:"created"`
	Destroyed float64 `json:"destroyed"`
}

func (a *Amount) add(net float64) {
	a.Created += max(net, 0)
	a.Destroyed += max(-net, 0)
}

// A Gain is what one owner has gained in all, in so many changes.
type Gain struct {
	Owner   saved.OwnerID
	Gained  float64
	Changes int
}

// A Flow is what one version has done to one attribute.
type Flow struct {
	Author
	Attribute string
	Amount
	Transactions int
	// First and Last are stamps.
	First, Last uint64
	// Series holds the amounts by the stamp at which their step begins.
	Series map[uint64]*Amount

	gains       map[saved.OwnerID]*Gain
	transaction uint64
	net         float64 // of that transaction
}

// Gains lists the owners whose number has changed, from the one who has gained most.
func (f *Flow) Gains() (gains []Gain) {
	for _, g := range f.gains {
		gains = append(gains, *g)
	}
	slices.SortFunc(gains, func(a, b Gain) int { return cmp.Or(cmp.Compare(b.Gained, a.Gained), cmp.Compare(a.Owner, b.Owner)) })
	return gains
}

// settle counts the latest transaction.
func (f *Flow) settle(step uint64) {
	f.add(f.net)
	if step > 0 && f.net != 0 {
		at := f.Last - f.Last%step
		if f.Series[at] == nil {
			f.Series[at] = &Amount{}
		}
		f.Series[at].add(f.net)
	}
	f.net = 0
}

type flowKey struct {
	Author
	key string
}

// A Summary adds up the changes of numbers, by version and attribute.
type Summary struct {
	Query
	// Step is that of the series, or 0 for none. Together counts all versions and attributes as one.
	Step     time.Duration
	Together bool

	flows map[flowKey]*Flow
}

func isNumber(v abi.Value) bool { return v.Kind <= abi.Float }

// Add takes the entries of a range, oldest first.
func (s *Summary) Add(entries []Entry) {
	for i := range entries {
		e := &entries[i]
		name, _ := e.Names()
		bookkeeping := e.Reason == Migration || name == saved.SchemaName || name == saved.GroupName
		if bookkeeping || !isNumber(e.Old) || !isNumber(e.New) || !s.Matches(e) {
			continue
		}
		f := s.flow(e, name)
		if f.transaction != e.Transaction {
			f.settle(uint64(s.Step.Microseconds()))
			f.transaction, f.Last = e.Transaction, e.Stamp
			f.Transactions++
		}
		g := f.gains[e.Owner]
		if g == nil {
			g = &Gain{Owner: saved.OwnerID(strings.Clone(string(e.Owner)))}
			f.gains[g.Owner] = g
		}
		gained := e.New.Float() - e.Old.Float()
		if gained-gained != 0 { // JSON has no infinity
			continue
		}
		f.net += gained
		g.Gained += gained
		g.Changes++
	}
}

func (s *Summary) flow(e *Entry, name string) *Flow {
	var k flowKey
	if !s.Together {
		k.Author, _ = s.Author(e)
		k.key = e.Key
	}
	f := s.flows[k]
	if f == nil && len(s.flows) >= maxFlows {
		k.key = name
		f = s.flows[k]
	}
	if f == nil {
		k = flowKey{Author{strings.Clone(k.Module), strings.Clone(k.Version), strings.Clone(k.Hash)}, strings.Clone(k.key)}
		f = &Flow{Author: k.Author, Attribute: Path(k.key), First: e.Stamp, Series: map[uint64]*Amount{}, gains: map[saved.OwnerID]*Gain{}}
		if s.flows == nil {
			s.flows = map[flowKey]*Flow{}
		}
		s.flows[k] = f
	}
	return f
}

// Flows ends the summary. It lists by module and attribute, with each version after the one before it.
func (s *Summary) Flows() []*Flow {
	for _, f := range s.flows {
		f.settle(uint64(s.Step.Microseconds()))
	}
	return slices.SortedFunc(maps.Values(s.flows), func(a, b *Flow) int {
		return cmp.Or(cmp.Compare(a.Module, b.Module), cmp.Compare(a.Attribute, b.Attribute), cmp.Compare(a.First, b.First))
	})
}
