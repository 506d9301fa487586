//go:build !linux && !darwin

package plugins

// shelved bytes stay on the heap here.
type shelved struct{ bytes []byte }

func shelve(_ string, data []byte) *shelved { return &shelved{data} }

func (s *shelved) read() []byte { return s.bytes }
