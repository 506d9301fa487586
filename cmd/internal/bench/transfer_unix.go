//go:build unix

package bench

import (
	"os"
	"syscall"
)

// suspend stops a process where it stands, until resume is called.
func suspend(p *os.Process) (resume func() error, err error) {
	return func() error { return p.Signal(syscall.SIGCONT) }, p.Signal(syscall.SIGSTOP)
}
