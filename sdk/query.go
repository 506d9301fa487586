package sdk

import (
	"fmt"
	"reflect"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// These stand in an Index for what is no field of a message.
const (
	ByValue = abi.ByValue // the number or text itself
	ByKey   = abi.ByKey   // the key of a map attribute, or that in the store after the prefix
	JSON    = abi.JSON    // the Type of values that are JSON objects
)

// An Index orders saved values, so that they can be queried: an Attribute of all
// players, online or not, or else the values under a Prefix in the store of a permanent Scene.
type Index struct {
	Name string
	// Each key of a map attribute is an entry of its own.
	Attribute     string
	Scene, Prefix string
	// Type is the schema's name for the message that the values are, or JSON. Leave it empty for numbers and texts.
	Type string
	// By lists up to six fields, each with a minus before it if its order is descending, as in "-score".
	// Texts are ordered without regard to case. Ties go by player ID and then by key.
	By []string
}

// Index declares an index, which any module can query by its name. One that is new or changed is built in the background.
func (m *Module) Index(i Index) {
	m.onlyInSetup()
	m.manifest.Indexes = append(m.manifest.Indexes, abi.Index(i))
}

// A Query asks for a page of an index. Its values are numbers, bools, enums or strings.
type Query struct {
	Index string
	// Equal holds the values of the index's first fields.
	Equal []any
	// Min and Max, unless nil, bound the next field, and are included. Or else that starts with Prefix, in any case.
	Min, Max any
	Prefix   string
	Reverse  bool
	// Limit is 100 if 0, and at most 1,000.
	Limit int
	// After is the Next of the page before.
	After []byte
	// AroundPlayer and AroundKey put one entry in the middle of the page, which is empty if the query does not cover that entry.
	AroundPlayer PlayerID
	AroundKey    string
	// Ranked asks for the entries' ranks and the page's Total, which a page around an entry always has.
	Ranked bool

	byItem bool
}

// A Page is the answer to a query.
type Page struct {
	Entries []Found
	// Total counts all that the query covers, if it is ranked.
	Total int
	// Next is the After of the next page, or nil if there is none.
	Next []byte
}

// Found is an entry of an index, with its value as it is saved.
type Found struct {
	Entry
	// Player and Name are those of an attribute's owner.
	Player PlayerID
	Name   string
	// Rank counts from 1 among all that the query covers. It is 0 unless the query is ranked.
	Rank int
}

// Query reads an index. The answer has everything that the player has been told is saved.
//
// Since that takes a moment, the handler is stopped here and undone. It runs again from its start when the answer has come,
// and Query then returns it. So the query must not depend on Rand or NewID. If there is no answer, as while the index
// is being built, the message is refused with the reason, and a timer or a post is tried again later.
func (tx *Tx) Query(q Query) Page {
	tx.begins(abi.OpQuery)
	q.write(&tx.m.out)
	r := tx.await()
	first := int(r.U64())
	page := Page{Total: int(r.U64()), Next: append([]byte(nil), r.Bytes()...)}
	for r.Next() {
		found := Found{Player: PlayerID(r.U64()), Name: r.Text(), Entry: readEntry(&r)}
		if first > 0 {
			found.Rank = first + len(page.Entries)
		}
		page.Entries = append(page.Entries, found)
	}
	return page
}

func (q *Query) write(w *abi.Writer) {
	w.Text(q.Index).U32(uint32(len(q.Equal)))
	for _, v := range q.Equal {
		w.Value(valueOf(v))
	}
	w.Value(valueOf(q.Min)).Value(valueOf(q.Max)).Text(q.Prefix).Bool(q.Reverse).I32(int32(min(q.Limit, 1<<30))).Bytes(q.After)
	w.U64(uint64(q.AroundPlayer)).Text(q.AroundKey).Bool(q.Ranked).Bool(q.byItem)
}

func valueOf(v any) abi.Value {
	switch r := reflect.ValueOf(v); {
	case v == nil:
		return abi.Value{}
	case r.CanInt():
		return abi.IntValue(r.Int())
	case r.CanUint():
		return abi.IntValue(int64(r.Uint()))
	case r.CanFloat():
		return abi.FloatValue(r.Float())
	case r.Kind() == reflect.String:
		return abi.StringValue(r.String())
	case r.Kind() == reflect.Bool && r.Bool():
		return abi.IntValue(1)
	case r.Kind() == reflect.Bool:
		return abi.IntValue(0)
	}
	panic(fmt.Sprintf("sdk: a query compares numbers, bools, enums and strings, and not a %T", v))
}

// waiting is the panic that stops a handler whose question has no answer yet.
type waiting struct{}

// await sends the question just written, and stands on the first result of its answer.
func (tx *Tx) await() abi.Reader {
	r, answered := tx.ask()
	if !answered {
		tx.waits = true
		panic(waiting{})
	}
	return r
}

// stopWaiting is deferred around a handler. It leaves other panics alone, so that their stacks are reported.
func (tx *Tx) stopWaiting() {
	if tx.waits {
		tx.waits = false
		_ = recover()
	}
}
