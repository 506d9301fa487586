package scene

import (
	"bytes"
	"compress/gzip"
	"encoding/gob"
	"errors"
	"flag"
	"os"
	"runtime"
	"testing"
)

// format1 holds snapshots and ticks with every kind of state and order. Once it has been released it is never written again.
const format1 = "testdata/format1.gob.gz"

var writeFormat1 = flag.Bool("write-format1", false, "write "+format1)

func TestSnapshotsAndTicksOfFormat1Replay(t *testing.T) {
	var reels [][][]byte
	if *writeFormat1 {
		for _, seed := range []uint64{2, 3} {
			c := newChaos(t, seed)
			for range 250 {
				c.step()
			}
			r := record(t, c.Scene)
			for range 150 {
				c.step()
			}
			c.swap()
			c.drive()
			c.Stop()
			c.step()
			reels = append(reels, append([][]byte{r.snapshot}, r.takes...))
		}
		var file bytes.Buffer
		w := gzip.NewWriter(&file)
		if err := errors.Join(gob.NewEncoder(w).Encode(reels), w.Close(), os.MkdirAll("testdata", 0o755), os.WriteFile(format1, file.Bytes(), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	file, err := os.ReadFile(format1)
	if err != nil {
		t.Fatal(err)
	}
	r, err := gzip.NewReader(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	if err := gob.NewDecoder(r).Decode(&reels); err != nil || len(reels) == 0 {
		t.Fatal(err)
	}
	for _, parts := range reels {
		replay := (&reel{snapshot: parts[0]}).replay(t, chaosMaps(t))
		for _, take := range parts[1:] {
			// Another processor may round otherwise.
			if same, err := replay.Step(take); err != nil || !same && runtime.GOARCH == "amd64" {
				t.Fatalf("tick %d: %v", replay.Tick(), err)
			}
		}
	}
}
