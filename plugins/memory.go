package plugins

// smallMemoryBytes is all that most copies ever use. So much has small pages, and is worth sharing.
const smallMemoryBytes = 8 << 20

// linearMemory is a WASM copy's memory, as wazero's allocator interface wants it.
type linearMemory struct {
	bytes   []byte // as much as the guest has
	limit   uint64
	large   bool // it is a worker's, of which there are few
	shares  bool // a snapshot is mapped under it
	refused bool // the guest has asked for more than the limit
}

func (m *linearMemory) Reallocate(size uint64) []byte {
	if size > m.limit {
		m.refused = true
		return nil
	}
	m.extend(size)
	return m.bytes[:size:size]
}

// Free does nothing: the copy calls release, when it knows that no code runs.
func (m *linearMemory) Free() {}
