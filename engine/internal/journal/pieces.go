package journal

import (
	"errors"
	"fmt"
	"iter"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/codec"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
)

// A piece is some entries of a snapshot's attributes, by the index of their set. They are written apart from the
// snapshot so that a large store needs no large buffer, which would set the collector on every scene.
type piece map[int][]*attr.Entry

const pieceEntries = 4096

// takeApart yields the records of a snapshot: its pieces, and then what is left of it.
func takeApart(snap *scene.Snapshot) iter.Seq2[kind, []byte] {
	return func(yield func(kind, []byte) bool) {
		p, room := piece{}, pieceEntries
		for i, set := range snap.Attributes.Sets {
			snap.Attributes.Sets[i].Entries = nil
			for left := set.Entries; len(left) > 0; {
				n := min(len(left), room)
				p[i], left, room = left[:n], left[n:], room-n
				if room > 0 {
					continue
				}
				if !yield(pieceRecord, codec.Encode(p)) {
					return
				}
				p, room = piece{}, pieceEntries
			}
		}
		if yield(pieceRecord, codec.Encode(p)) {
			yield(snapshotRecord, codec.Encode(snap))
		}
	}
}

// putTogether is the snapshot of which takeApart has made these records.
func putTogether(pieces [][]byte, rest []byte) (*scene.Snapshot, error) {
	var snap scene.Snapshot
	if err := codec.Decode(rest, &snap); err != nil {
		return nil, err
	}
	sets := snap.Attributes.Sets
	for n, coded := range pieces {
		var p piece
		if err := codec.Decode(coded, &p); err != nil {
			return nil, fmt.Errorf("piece %d: %w", n, err)
		}
		for i, entries := range p {
			if i < 0 || i >= len(sets) {
				return nil, errors.New("it has attributes of nobody")
			}
			sets[i].Entries = append(sets[i].Entries, entries...)
		}
	}
	return &snap, nil
}
