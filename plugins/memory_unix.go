//go:build linux || darwin

package plugins

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

const access = unix.PROT_READ | unix.PROT_WRITE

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
	all, err := unix.Mmap(-1, 0, int(limit), access, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return err
	}
	m.bytes, m.limit = all[:size], limit
	advisePages(all, false)
	if m.large {
		advisePages(all[min(smallMemoryBytes, limit):], true)
	}
	copy(all, i.bytes)
	if i.file != nil {
		if err = mapOver(all[:i.size], i.file); err != nil {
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

// mapOver replaces pages with a private view of a file.
func mapOver(pages []byte, file *os.File) error {
	_, err := unix.MmapPtr(int(file.Fd()), 0, unsafe.Pointer(&pages[0]), uintptr(len(pages)), access, unix.MAP_PRIVATE|unix.MAP_FIXED)
	return err
}

// A snapshot is the part of a copy's memory that its set-up has changed. It is nil where there is no file to put it in.
type snapshot struct {
	file   *os.File
	offset int
	// bytes is a view of the file, and blank says which of its pages need no reading.
	bytes []byte
	blank []bool
}

func takeSnapshot(memory []byte, initial *image) *snapshot {
	if initial.file == nil {
		return nil
	}
	page := os.Getpagesize()
	was, start, end := make([]byte, page), 0, len(memory)
	for ; start < end; start += page {
		if n, _ := initial.file.ReadAt(was, int64(start)); !bytes.Equal(memory[start:start+page], was[:n]) {
			break
		}
	}
	// A page that is given up reads as zeros only beyond the image.
	for end-page >= max(start, initial.size) && isBlank(memory[end-page:end]) {
		end -= page
	}
	file := memoryFile(memory[start:end])
	if file == nil {
		return nil
	}
	view, err := unix.Mmap(int(file.Fd()), 0, end-start, unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		_ = file.Close()
		return nil
	}
	s := &snapshot{file: file, offset: start, bytes: view}
	for content := range slices.Chunk(memory[start:end], page) {
		s.blank = append(s.blank, isBlank(content))
	}
	return s
}

func isBlank(content []byte) bool {
	return content[0] == 0 && bytes.Equal(content[1:], content[:len(content)-1])
}

func (s *snapshot) free() {
	if s != nil {
		_ = unix.Munmap(s.bytes)
		_ = s.file.Close()
	}
}

var blankPage = make([]byte, os.Getpagesize())

// page is what a copy that maps the snapshot finds at some distance from its offset, until it writes there.
func (s *snapshot) page(at int) []byte {
	if at < len(s.bytes) && !s.blank[at/len(blankPage)] {
		return s.bytes[at:][:len(blankPage)]
	}
	return blankPage
}

// share gives up the pages that equal a snapshot's, or that lie beyond it and are blank.
func (m *linearMemory) share(s *snapshot) (err error) {
	if s == nil || s.offset+len(s.bytes) > len(m.bytes) {
		return nil
	}
	page, memory := len(blankPage), m.bytes[s.offset:]
	prefault(memory)
	var own []int
	for at := 0; at < len(memory); at += page {
		if !bytes.Equal(memory[at:at+page], s.page(at)) {
			own = append(own, at)
		}
	}
	if !m.shares {
		m.shares = true
		err = mapUnder(memory[:len(s.bytes)], s.file, own)
	}
	from := 0
	for _, to := range append(own, len(memory)) {
		if from < to && err == nil {
			err = unix.Madvise(memory[from:to], unix.MADV_DONTNEED)
		}
		from = to + page
	}
	if err != nil {
		return fmt.Errorf("cannot share a copy's memory: %w", err)
	}
	return nil
}

// mapUnder is mapOver for all but some pages. It copies those, so it is for the few that a set-up leaves.
func mapUnder(memory []byte, file *os.File, own []int) error {
	kept := map[int][]byte{}
	for _, at := range own {
		if at < len(memory) {
			kept[at] = bytes.Clone(memory[at:][:len(blankPage)])
		}
	}
	if err := mapOver(memory, file); err != nil {
		return err
	}
	for at, content := range kept {
		copy(memory[at:], content)
	}
	return nil
}
