package plugins

import (
	"os"
	"syscall"
)

func memoryFile([]byte) *os.File { return nil }

func advisePages([]byte, bool) {}

func prefault([]byte) {}

func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func residentBytes(int) uint64 { return 0 }

func loadOf(int) processLoad { return processLoad{} }
