package ledger

import (
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// An Eraser says what a deletion leaves of the ledger.
type Eraser struct {
	// Owners lose all their entries.
	Owners map[saved.OwnerID]bool
	// Value gives what is left of anyone else's. If that is nothing, the entry goes too.
	Value func(key string, v abi.Value) abi.Value
}

// Erase gives what is left of a block, or nil if that is all of it.
func (e Eraser) Erase(block []byte) ([]byte, error) {
	var w abi.Writer
	changed := false
	r := abi.Records(block)
	for r.Next() {
		switch op := r.Op(); op {
		case opStamp:
			w.Begin(op).U64(r.U64())
		case opSource:
			w.Begin(op).U16(r.U16()).U64(r.U64()).Bytes(r.Bytes()).Bytes(r.Bytes())
		case opAuthors:
			w.Begin(op)
			for range 6 {
				w.Bytes(r.Bytes())
			}
		case opChange:
			owner, key, old, now := saved.OwnerID(r.Text()), r.Text(), r.Value(), r.Value()
			oldLeft, nowLeft := e.Value(key, old), e.Value(key, now)
			changed = changed || e.Owners[owner] || oldLeft != old || nowLeft != now
			if e.Owners[owner] || oldLeft.Kind != old.Kind || nowLeft.Kind != now.Kind {
				w.Begin(opErased)
			} else {
				w.Begin(op).Text(string(owner)).Text(key).Value(oldLeft).Value(nowLeft)
			}
		default:
			w.Begin(op)
		}
	}
	if !changed || r.Err() != nil {
		return nil, r.Err()
	}
	return w.Done(), nil
}
