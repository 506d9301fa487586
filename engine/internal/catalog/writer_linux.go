package catalog

import (
	"errors"
	"os"
	"syscall"
)

// hasWriter reports whether a process has the file open for writing, which is when
// the kernel refuses a read lease. It says no where it cannot tell, as for another user's file.
func hasWriter(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	_, _, errno := syscall.Syscall(syscall.SYS_FCNTL, f.Fd(), syscall.F_SETLEASE, syscall.F_RDLCK)
	if errno == 0 {
		_, _, _ = syscall.Syscall(syscall.SYS_FCNTL, f.Fd(), syscall.F_SETLEASE, syscall.F_UNLCK)
	}
	return errors.Is(errno, syscall.EAGAIN)
}
