package catalog

import (
	"encoding/binary"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/hotbay-engine/hotbay/plugins"
)

func TestVersionsThatHaveMuchInCommonAreStoredSmallAndComeBackWhole(t *testing.T) {
	const bulk = 100_000
	bulky := func(version int, kind byte) plugins.Source {
		section := make([]byte, bulk) // a custom one without a name
		_, _ = rand.NewChaCha8([32]byte{kind}).Read(section[1:])
		src := module("a", strconv.Itoa(version))
		src.Code = append(binary.AppendUvarint(append(src.Code, 0), bulk), section...)
		return src
	}
	r := newRig(t)
	wantStored := func(bulks int) {
		t.Helper()
		size := 0
		for _, data := range r.shelf.Files() {
			size += len(data)
		}
		if size/bulk != bulks {
			t.Errorf("the shelf holds %d bytes, want %d times %d and a little", size, bulks, bulk)
		}
	}
	for version := range 2 * maxEarlier {
		r.load(bulky(version, 1))
	}
	wantStored(1)
	r.load(bulky(100, 2))
	wantStored(2)
	r.restart()
	r.must(r.Rollback(t.Context(), "a"))
	r.restart()
	r.want("a@19") // whose base is a version that has long been dropped
	for version := range maxEarlier + 2 {
		r.load(bulky(200+version, 2))
	}
	wantStored(1)
}
