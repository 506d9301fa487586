//go:build !wasip1

package guest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
)

// watch ends the process when its engine is gone, when the engine asks what it
// is stuck in, or when it holds more memory than it may. The engine keeps
// standard input open for as long as it lives, and writes to it only to ask.
func watch(stderr io.Writer) {
	go func(stdin io.Reader) {
		if n, _ := stdin.Read(make([]byte, 1)); n > 0 {
			die(stderr, "stopped by the engine")
		}
		os.Exit(0)
	}(os.Stdin)
	if limit, err := strconv.ParseInt(os.Getenv("HOTBAY_MEMORY_BYTES"), 10, 64); err == nil {
		debug.SetMemoryLimit(limit)
		watchMemory(stderr, uint64(limit))
	}
}

// watchMemory checks the heap after each collection, so an idle process is never woken.
func watchMemory(stderr io.Writer, limit uint64) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	if live[0].Value.Uint64() > limit {
		die(stderr, "out of memory")
	}
	runtime.AddCleanup(new(*byte), func(limit uint64) { watchMemory(stderr, limit) }, limit)
}

// die reports as the Go runtime would, but only the goroutines that run copies.
func die(stderr io.Writer, cause string) {
	all := make([]byte, 1<<20)
	report := fmt.Appendf(nil, "fatal error: %s\n", cause)
	for trace := range bytes.SplitSeq(all[:runtime.Stack(all, true)], []byte("\n\n")) {
		if bytes.Contains(trace, []byte("(*Conn).answerCalls")) {
			report = fmt.Appendf(report, "\n%s\n", trace)
		}
	}
	_, _ = stderr.Write(report)
	os.Exit(2)
}
