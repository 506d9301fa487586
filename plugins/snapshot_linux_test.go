package plugins

import (
	"bytes"
	"os"
	"testing"
	"unsafe"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// ownBytes is how much of a copy's memory is in pages that nothing else maps.
func ownBytes(t *testing.T, c Copy) (own int) {
	const present, ofFile, exclusive = 1 << 63, 1 << 61, 1 << 56
	memory, page := c.(*wasmCopy).memory.bytes, os.Getpagesize()
	pagemap, err := os.Open("/proc/self/pagemap")
	if err != nil {
		t.Skip(err)
	}
	defer pagemap.Close()
	entries := make([]byte, len(memory)/page*8)
	must(pagemap.ReadAt(entries, int64(uintptr(unsafe.Pointer(&memory[0])))/int64(page)*8))
	for ; len(entries) > 0; entries = entries[8:] {
		if little.Uint64(entries)&(present|ofFile|exclusive) == present|exclusive {
			own += page
		}
	}
	return own
}

func TestCopiesShareTheirMemoryAndCannotTell(t *testing.T) {
	m := newBench(t, Limits{}).open(source(WASM))
	o := StartOptions{Role: abi.RoleScene, Scene: "dungeon#2230493436897", Seed: 2}
	first, second := start(t, m, StartOptions{Scene: "town", Seed: 1}), start(t, m, o)
	alone := must(m.launch(t.Context(), o))
	defer alone.Close()
	must(m.ask(t.Context(), alone, m.setupInput(o)))
	if shared, unshared := ownBytes(t, second), ownBytes(t, alone); shared > unshared/3 {
		t.Errorf("a copy has %d bytes of its own, and without sharing %d", shared, unshared)
	}
	for range 5000 {
		do(t, first, "litter", "")
	}
	if !bytes.Equal(second.(*wasmCopy).memory.bytes, alone.(*wasmCopy).memory.bytes) {
		t.Error("sharing, or another copy's work, has changed a copy's memory")
	}
}

func TestASnapshotEndsWithItsProgramsLastCopy(t *testing.T) {
	m := newBench(t, Limits{}).open(source(WASM))
	first, second := start(t, m, StartOptions{Scene: "town"}), start(t, m, StartOptions{Scene: "forest"})
	kept := first.(*wasmCopy).program.snapshots.of(first.(*wasmCopy)).file
	first.Close()
	if _, err := kept.Stat(); err != nil {
		t.Errorf("while a copy runs: %v", err)
	}
	second.Close()
	if _, err := kept.Stat(); err == nil {
		t.Error("the snapshot is still open")
	}
	do(t, start(t, m, StartOptions{Scene: "cave"}), "litter", "")
}

func TestACopyThatHasWorkedGivesUpOnlyThePagesThatItHasPutBack(t *testing.T) {
	m := newBench(t, Limits{}).open(source(WASM))
	c := start(t, m, StartOptions{Scene: "town"}).(*wasmCopy)
	for range 5000 {
		do(t, c, "litter", "")
	}
	want := bytes.Clone(c.memory.bytes)
	copy(c.memory.bytes, want) // which makes every page its own
	if err := c.share(); err != nil {
		t.Fatal(err)
	}
	differing, s := 0, c.program.snapshots.of(c)
	for at := 0; s.offset+at < len(want); at += len(blankPage) {
		if !bytes.HasPrefix(want[s.offset+at:], s.page(at)) {
			differing += len(blankPage)
		}
	}
	if own := ownBytes(t, c); own > s.offset+differing || !bytes.Equal(c.memory.bytes, want) {
		t.Errorf("its memory has changed, or it has %d bytes of its own where %d differ", own, s.offset+differing)
	}
}
