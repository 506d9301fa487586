//go:build linux || darwin

package plugins

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An image is a program's initial memory. Where it can be put in a file, copies
// map that and share each page until they write to it.
type image struct {
	file  *os.File
	size  int
	bytes []byte // if there is no file
}

func newImage(data []byte) *image {
	if file := memoryFile(data); file != nil {
		return &image{file: file, size: len(data)}
	}
	return &image{bytes: data}
}

func (i *image) free() {
	if i.file != nil {
		_ = i.file.Close()
	}
}

// reserve maps the whole limit at once. Only the pages that the guest touches
// are resident, growing copies nothing, and release returns them to the system.
func (m *linearMemory) reserve(i *image, size, limit uint64) error {
	const access = unix.PROT_READ | unix.PROT_WRITE
	all, err := unix.Mmap(-1, 0, int(limit), access, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return err
	}
	m.bytes, m.limit = all[:size], limit
	advisePages(all, m.large)
	copy(all, i.bytes)
	if i.file != nil {
		_, err = unix.MmapPtr(int(i.file.Fd()), 0, unsafe.Pointer(&all[0]), uintptr(i.size), access, unix.MAP_PRIVATE|unix.MAP_FIXED)
		if err != nil {
			m.release()
		}
	}
	return err
}

func (m *linearMemory) extend(size uint64) { m.bytes = m.bytes[:size] }

func (m *linearMemory) release() {
	_ = unix.Munmap(m.bytes[:cap(m.bytes)])
	m.bytes = nil
}
