package gostack

import (
	"encoding/binary"
	"testing"
)

// tiny is a memory with a table of one function, main.f in f.go at line 7, with
// a frame of 16 bytes. The stack at 400 shows it called by itself.
func tiny() []byte {
	m := make([]byte, 512)
	put := func(at int, words ...uint32) {
		for i, word := range words {
			binary.LittleEndian.PutUint32(m[at+4*i:], word)
		}
	}
	copy(m, magic)
	put(8, 1, 0, 1, 0, 0, 0, 80, 0, 96, 0, 104, 0, 112, 0, 160)
	copy(m[80:], "main.f")
	copy(m[104:], "f.go")
	copy(m[113:], []byte{34, 9, 0, 2, 9, 0, 16, 9, 0})
	put(160, 0, 8, 0, 0, 0, 0, 1, 4, 7)
	put(416, firstFunction<<16|3)
	return m
}

func TestWalkFollowsReturnAddresses(t *testing.T) {
	m := tiny()
	want := Frame{"main.f", "f.go", 7}
	if got := Find(m).Walk(m, 400, 0, 2); len(got) != 2 || got[0] != want || got[1] != want {
		t.Errorf("got %v", got)
	}
}

func FuzzWalk(f *testing.F) {
	f.Add(tiny(), uint32(400), 0, 2)
	f.Add(tiny(), uint32(416), InImport, 0)
	f.Add(tiny()[:170], uint32(1<<32-1), 0, UnknownPoint)
	f.Fuzz(func(t *testing.T, m []byte, sp uint32, function, point int) {
		if frames := Find(m).Walk(m, sp, function, point); len(frames) > maxFrames+1 {
			t.Errorf("%d frames", len(frames))
		}
	})
}
