//go:build !linux && !darwin

package plugins

import (
	"os"
	"syscall"
	"time"
)

var origin = time.Now()

// threadTime stands in for processor time with elapsed time.
func threadTime() time.Duration { return time.Since(origin) }

func childAttributes() *syscall.SysProcAttr { return nil }

func killGroup(p *os.Process) { _ = p.Kill() }

func processExists(pid int) bool {
	p, err := os.FindProcess(pid)
	if err == nil {
		_ = p.Release()
	}
	return err == nil
}

func residentBytes(int) uint64 { return 0 }

func loadOf(int) processLoad { return processLoad{} }
