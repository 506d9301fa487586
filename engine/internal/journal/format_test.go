package journal

import (
	"compress/gzip"
	"encoding/gob"
	"os"
	"runtime"
	"testing"

	"github.com/fxamacker/cbor/v2"
)

// readReels reads recordings of chaos, with every kind of state and order: each is a snapshot and then its ticks.
func readReels(t testing.TB, path string) (reels [][][]byte) {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	r, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	if err := gob.NewDecoder(r).Decode(&reels); err != nil || len(reels) == 0 {
		t.Fatal(err)
	}
	return reels
}

func TestSnapshotsAndTicksOfFormat1Replay(t *testing.T) {
	for _, parts := range readReels(t, "testdata/format1.gob.gz") {
		converter := format1{maps: 2}
		snapshot, err := converter.convert(snapshotRecord, parts[0])
		if err != nil {
			t.Fatal(err)
		}
		replay := (&reel{start: snapshot}).replay(t, chaosMaps(t))
		for _, old := range parts[1:] {
			converted, err := converter.convert(tickRecord, old)
			if err != nil {
				t.Fatal(err)
			}
			// Another processor may round otherwise.
			if same, err := replay.step(converted); err != nil || !same && runtime.GOARCH == "amd64" {
				t.Fatalf("tick %d: %v", replay.number, err)
			}
		}
	}
}

func FuzzAnyRecordOfFormat1IsConvertedOrRefused(f *testing.F) {
	parts := readReels(f, "testdata/format1.gob.gz")[0]
	f.Add(parts[0], parts[1])
	f.Fuzz(func(t *testing.T, snapshot, ticked []byte) {
		converter := format1{maps: 2}
		if converted, err := converter.convert(snapshotRecord, snapshot); err == nil && cbor.Wellformed(converted) != nil {
			t.Errorf("the snapshot became %x", converted)
		}
		if converted, err := converter.convert(tickRecord, ticked); err == nil && cbor.Wellformed(converted) != nil {
			t.Errorf("the tick became %x", converted)
		}
	})
}
