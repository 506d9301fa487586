package plugins

import (
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// memoryFile returns an unnamed file in memory that holds data, or nil. Its blank pages take no room until they are read.
func memoryFile(data []byte) *os.File {
	if len(data) == 0 {
		return nil
	}
	fd, err := unix.MemfdCreate("hotbay-module", unix.MFD_CLOEXEC)
	if err != nil {
		return nil
	}
	file := os.NewFile(uintptr(fd), "hotbay-module")
	err = file.Truncate(int64(len(data)))
	page := os.Getpagesize()
	for at := 0; at < len(data) && err == nil; at += page {
		if content := data[at:min(at+page, len(data))]; !isBlank(content) {
			_, err = file.WriteAt(content, int64(at))
		}
	}
	if err != nil {
		_ = file.Close()
		return nil
	}
	return file
}

// advisePages asks for huge pages, which speed up a large heap, or else keeps
// one touched byte from making 2 MiB resident.
func advisePages(memory []byte, huge bool) {
	advice := unix.MADV_NOHUGEPAGE
	if huge {
		advice = unix.MADV_HUGEPAGE
	}
	_ = unix.Madvise(memory, advice)
}

// prefault readies pages for reading all at once, which is far quicker than a fault for each.
func prefault(memory []byte) { _ = unix.Madvise(memory, unix.MADV_POPULATE_READ) }

// childAttributes have the kernel kill a child when the thread that started it ends.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func residentBytes(pid int) uint64 {
	var size, resident uint64
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	_, _ = fmt.Sscan(string(stat), &size, &resident)
	return resident * uint64(os.Getpagesize())
}

// loadOf is zero for a process that has gone.
func loadOf(pid int) (load processLoad) {
	threads, _ := procfs.AllThreads(pid)
	for _, thread := range threads {
		if stat, err := thread.Stat(); err == nil {
			load.used += time.Duration(stat.CPUTime() * float64(time.Second))
			load.ready = load.ready || stat.State == "R" || stat.State == "D"
		}
	}
	return load
}
