package journal

import (
	"reflect"
	"strconv"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/codec"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
)

func snapshotOf(sizes ...int) *scene.Snapshot {
	snap := &scene.Snapshot{Tick: 7}
	for _, size := range sizes {
		var set attr.Set
		for n := range size {
			set.Entries = append(set.Entries, &attr.Entry{Key: strconv.Itoa(n)})
		}
		snap.Attributes.Sets = append(snap.Attributes.Sets, set)
	}
	return snap
}

func TestALargeSnapshotIsWrittenInSmallRecordsAndComesBackWhole(t *testing.T) {
	for _, sizes := range [][]int{{}, {0}, {pieceEntries}, {5*pieceEntries + 1, 0, 3, pieceEntries - 4, pieceEntries}} {
		var records [][]byte
		for _, body := range takeApart(snapshotOf(sizes...)) {
			if records = append(records, body); len(body) > len(codec.Encode(snapshotOf(pieceEntries)))*11/10 {
				t.Errorf("%v: a record has %d bytes", sizes, len(body))
			}
		}
		last := len(records) - 1
		got, err := putTogether(records[:last], records[last])
		if err != nil || got.Tick != 7 || !reflect.DeepEqual(got.Attributes, snapshotOf(sizes...).Attributes) {
			t.Errorf("%v did not come back: %v", sizes, err)
		}
	}
	if _, err := putTogether([][]byte{codec.Encode(piece{1: nil})}, codec.Encode(snapshotOf(0))); err == nil {
		t.Error("a piece of a set that is not there was taken")
	}
}
