//go:build linux || darwin

package plugins

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// threadTime is the processor time that the calling thread has used.
func threadTime() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t)
	return time.Duration(t.Nano())
}

// killGroup kills a child and all that it has started.
func killGroup(p *os.Process) {
	_ = p.Kill()
	_ = unix.Kill(-p.Pid, unix.SIGKILL)
}

func processExists(pid int) bool { return !errors.Is(unix.Kill(pid, 0), unix.ESRCH) }
