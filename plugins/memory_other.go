//go:build !linux && !darwin

package plugins

// An image is a program's initial memory.
type image struct{ bytes []byte }

func newImage(data []byte) *image { return &image{data} }

func (*image) free() {}

func (m *linearMemory) reserve(i *image, size, limit uint64) error {
	m.bytes, m.limit = make([]byte, size), limit
	copy(m.bytes, i.bytes)
	return nil
}

func (m *linearMemory) extend(size uint64) {
	m.bytes = append(m.bytes, make([]byte, size-uint64(len(m.bytes)))...)
}

func (m *linearMemory) release() { m.bytes = nil }

// A snapshot is always nil here, where copies share no memory.
type snapshot struct{}

func takeSnapshot([]byte, *image) *snapshot { return nil }

func (*snapshot) free() {}

func (*linearMemory) share(*snapshot) error { return nil }
