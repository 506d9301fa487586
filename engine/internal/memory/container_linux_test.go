package memory

import (
	"bytes"
	"runtime"
	"testing"
)

func TestWhatThisProcessTakesCountsAsItsOwn(t *testing.T) {
	before := ownBytes()
	taken := bytes.Repeat([]byte{1}, 64<<20)
	if after := ownBytes(); after < before+32<<20 {
		t.Errorf("it had %d bytes, and has %d with 64 MiB more", before, after)
	}
	runtime.KeepAlive(taken)
}
