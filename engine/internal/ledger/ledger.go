// Package ledger owns the record of every durable change: its entries, their bytes, and what can be worked out from them.
//
// Entries are written as ABI records. A stamp gives the number of the entry after it, a source begins a transaction, an
// authors record names the modules of the changes that follow, and each change is one entry.
package ledger

import (
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// These two name entries that change no row.
const (
	// EventName is a module's own event, whose name is the key.
	EventName = "$event"
	// SentName is a post that the owner has sent, whose receiver is the key.
	SentName = "$sent"
)

// Migration is the Reason of one.
const Migration = "migration"

const (
	opStamp   abi.Op = 1 // number u64
	opSource  abi.Op = 2 // message u16, cause u64, reason text, operator text
	opAuthors abi.Op = 3 // module, version and hash texts; the same of the caller
	opChange  abi.Op = 4 // owner text, key text, old value, new value
	opErased  abi.Op = 5 // stands for a change that is erased, so that the later ones keep their numbers
)

// hashLength is how much of a module's hash is kept.
const hashLength = 12

// An Author is a version of a module.
type Author struct{ Module, Version, Hash string }

// A Source is what has set a transaction off.
type Source struct {
	// Message is the ID of its message or event, and Cause the player whose action led to it. Each may be 0.
	Message uint16
	Cause   uint64
	// Reason is such as "timer craft" or "restore". Operator is who has asked for it, if one has.
	Reason, Operator string
}

// An Entry is one change. Its texts share the memory of its block, so whoever keeps one for long should clone them.
type Entry struct {
	// Number rises with each entry. Transaction is that of its transaction's first.
	Number, Transaction uint64
	// Stamp is when it was saved, in microseconds since 1970. It never falls, and is at most Number.
	Stamp uint64
	Source
	// By has made the change. Caller is the module whose handler has called that one, if any.
	By, Caller Author
	Owner      saved.OwnerID
	// Key is that of the row.
	Key      string
	Old, New abi.Value
	// Erased says that only its number is left, since its owner has been deleted.
	Erased bool
}

// StampOf is the stamp of a time.
func StampOf(t time.Time) uint64 { return uint64(max(t.UnixMicro(), 0)) }

// TimeOf is the time of a stamp.
func TimeOf(stamp uint64) time.Time { return time.UnixMicro(int64(stamp)).UTC() }

// Names splits the key into the attribute's name and the key within it.
func (e *Entry) Names() (name, key string) {
	name, key, _ = strings.Cut(e.Key, "\x00")
	return name, key
}

// ChangesRow is false for an event or a post that was sent.
func (e *Entry) ChangesRow() bool {
	name, _ := e.Names()
	return name != EventName && name != SentName
}

// A Writer writes transactions. Its zero value is ready.
type Writer struct{ w abi.Writer }

// Reset empties the writer and keeps its memory.
func (w *Writer) Reset() { w.w.Reset() }

// Done returns what was written, which is valid until Reset.
func (w *Writer) Done() []byte { return w.w.Done() }

// Begin starts a transaction.
func (w *Writer) Begin(s Source) {
	w.w.Begin(opSource).U16(s.Message).U64(s.Cause).Text(s.Reason).Text(s.Operator)
}

// Authors names those of the transaction's next changes.
func (w *Writer) Authors(by, caller Author) {
	w.w.Begin(opAuthors)
	for _, a := range [...]*Author{&by, &caller} {
		if a.Module != "" {
			w.w.Text(a.Module).Text(a.Version).Text(a.Hash[:min(len(a.Hash), hashLength)])
		}
	}
}

// Change adds an entry.
func (w *Writer) Change(owner saved.OwnerID, key string, old, now abi.Value) {
	w.w.Begin(opChange).Text(string(owner)).Text(key).Value(old).Value(now)
}

// Describe writes the rows of a batch that no scene has made as one transaction. before gives a row's value until then.
func Describe(b saved.Batch, before func(saved.OwnerID, string) []byte) []byte {
	var w Writer
	w.Begin(Source{Reason: b.Reason, Operator: b.Operator})
	for _, row := range b.Rows {
		_, _, old := saved.Row{Value: before(row.Owner, row.Key)}.Attribute()
		if _, _, now := row.Attribute(); row.OfGame() && old != now {
			w.Change(row.Owner, row.Key, old, now)
		}
	}
	for _, p := range b.Posts {
		_, _, v := p.Row().Attribute()
		w.Change(p.From, SentName+"\x00"+string(p.To), abi.Value{}, v)
	}
	return w.Done()
}

// Count is the number of entries in what a Writer has written.
func Count(transactions []byte) (n int) {
	for r := abi.Records(transactions); r.Next(); {
		if r.Op() == opChange {
			n++
		}
	}
	return n
}

// Append adds transactions to a block. Their entries are numbered from a stamp.
func Append(block []byte, stamp uint64, transactions []byte) []byte {
	return append(append(block, new(abi.Writer).Begin(opStamp).U64(stamp).Done()...), transactions...)
}

// Read appends the entries of a block, which must not change while they are in use.
// Given owners, it leaves out the transactions that touch none of them.
func Read(entries []Entry, block []byte, owners ...saved.OwnerID) ([]Entry, error) {
	var e Entry
	wanted := true
	r := abi.Records(block)
	text := func() string {
		b := r.Bytes()
		return unsafe.String(unsafe.SliceData(b), len(b))
	}
	for r.Next() {
		switch op := r.Op(); {
		case op == opStamp:
			e.Stamp = r.U64()
			e.Number = e.Stamp
		case op == opSource:
			wanted = len(owners) == 0 || touches(r, owners)
			e.Source = Source{r.U16(), r.U64(), text(), text()}
			e.Transaction, e.By, e.Caller = e.Number, Author{}, Author{}
		case !wanted && (op == opChange || op == opErased):
			e.Number++
		case !wanted:
		case op == opAuthors:
			e.By, e.Caller = Author{text(), text(), text()}, Author{text(), text(), text()}
		case op == opChange:
			e.Owner, e.Key, e.Old, e.New = saved.OwnerID(text()), text(), r.Value(), r.Value()
			entries = append(entries, e)
			e.Number++
		case op == opErased:
			entries = append(entries, Entry{Number: e.Number, Stamp: e.Stamp, Erased: true})
			e.Number++
		}
	}
	return entries, r.Err()
}

// touches reads on to the end of a transaction.
func touches(r abi.Reader, owners []saved.OwnerID) bool {
	for r.Next() && r.Op() != opSource {
		if r.Op() != opChange {
			continue
		}
		owner := r.Bytes()
		if slices.ContainsFunc(owners, func(o saved.OwnerID) bool { return string(o) == string(owner) }) {
			return true
		}
	}
	return false
}
