//go:build linux || darwin

package plugins

import (
	"bytes"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// shelved bytes are seldom read, so they lie in a mapped file that has no name. It lasts as long as anyone points to them.
type shelved struct {
	bytes  []byte
	mapped bool
}

// shelve leaves the bytes on the heap if the folder does not take them: a full disk must not refuse a module.
func shelve(dir string, data []byte) *shelved {
	file, err := os.CreateTemp(dir, "shelved-")
	if err != nil {
		return &shelved{bytes: data}
	}
	defer file.Close()
	_ = os.Remove(file.Name())
	if _, err := file.Write(data); err != nil {
		return &shelved{bytes: data}
	}
	view, err := unix.Mmap(int(file.Fd()), 0, len(data), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return &shelved{bytes: data}
	}
	s := &shelved{bytes: view, mapped: true}
	runtime.AddCleanup(s, func(view []byte) { _ = unix.Munmap(view) }, view)
	return s
}

func (s *shelved) read() []byte {
	defer runtime.KeepAlive(s)
	if !s.mapped {
		return s.bytes
	}
	data := bytes.Clone(s.bytes)
	_ = unix.Madvise(s.bytes, unix.MADV_DONTNEED)
	return data
}
