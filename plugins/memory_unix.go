//go:build linux || darwin

package plugins

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"sync"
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

// share maps a snapshot over the memory, gives up what lies beyond that, and writes back the pages that differ.
func (m *linearMemory) share(s *snapshot) error {
	if s == nil || s.offset+len(s.bytes) > len(m.bytes) {
		return nil
	}
	page, memory := os.Getpagesize(), m.bytes[s.offset:]
	prefault(memory)
	kept := keptPages.Get().(*[]byte)
	defer keptPages.Put(kept)
	own, zeros := (*kept)[:0], make([]byte, page)
	var places []int
	for at := 0; at < len(memory); at += page {
		shared := zeros
		if at < len(s.bytes) && !s.blank[at/page] {
			shared = s.bytes[at : at+page]
		}
		if !bytes.Equal(memory[at:at+page], shared) {
			own, places = append(own, memory[at:at+page]...), append(places, at)
		}
	}
	*kept = own
	err := mapOver(memory[:len(s.bytes)], s.file)
	if rest := memory[len(s.bytes):]; err == nil && len(rest) > 0 {
		err = unix.Madvise(rest, unix.MADV_DONTNEED)
	}
	if err != nil {
		return fmt.Errorf("cannot share a copy's memory: %w", err)
	}
	for i, at := range places {
		copy(memory[at:at+page], own[i*page:])
	}
	return nil
}

// keptPages lends share its room.
var keptPages = sync.Pool{New: func() any { return new([]byte) }}
