package sdk

import (
	"math"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Store is a scene's ordered key-value store. Its modules share it, so start each key
// with the module's name. It is durable in a permanent scene, and ends with an instance.
type Store struct{ values }

// Store returns the scene's key-value store.
func (tx *Tx) Store() Store { return Store{values{e: Entity{tx: tx}, kind: ofStore}} }

// Scan lists, in order, the entries whose keys are at least from and less than below.
// An empty below is the end. It lists up to limit of them, or all if that is 0. A handler
// that reads tens of thousands runs out of fuel, so give such work to a Job.
func (s Store) Scan(from, below string, limit int) []Entry {
	if limit <= 0 {
		limit = math.MaxInt32
	}
	var entries []Entry
	for len(entries) < limit { // the engine answers a page at a time
		s.e.tx.begins(abi.OpScan).Text(from).Text(below).U32(uint32(min(limit-len(entries), math.MaxInt32)))
		page := list(s.e.tx, readEntry)
		if len(page) == 0 {
			break
		}
		entries, from = append(entries, page...), page[len(page)-1].Key+"\x00"
	}
	return entries
}

// Prefix is Scan for the keys that start with prefix.
func (s Store) Prefix(prefix string, limit int) []Entry { return s.Scan(prefix, beyond(prefix), limit) }

// beyond is the least key after all that start with prefix, or empty if there is none.
func beyond(prefix string) string {
	below := []byte(prefix)
	for len(below) > 0 && below[len(below)-1] == 0xff {
		below = below[:len(below)-1]
	}
	if len(below) > 0 {
		below[len(below)-1]++
	}
	return string(below)
}
