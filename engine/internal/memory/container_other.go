//go:build !linux

package memory

func container(uint64) (f Figures, limited bool) { return Figures{}, false }
