package entity

const pageSize = 32

// A Column is an array of one value for each slot. It grows by pages, so a pointer into it
// stays good while a handler spawns further entities. Its zero value is ready.
type Column[T any] struct{ pages []*[pageSize]T }

// Reset makes room for a slot, and returns its value, which is zero.
func (c *Column[T]) Reset(slot Slot) *T {
	for len(c.pages) <= int(slot/pageSize) {
		c.pages = append(c.pages, new([pageSize]T))
	}
	var zero T
	value := c.At(slot)
	*value = zero
	return value
}

// At is the value of a slot that has been Reset.
func (c *Column[T]) At(slot Slot) *T { return &c.pages[slot/pageSize][slot%pageSize] }

// Extend lengthens a plain array until it has an index. By slot, it suits small values that tight loops read.
func Extend[T any, I Slot | int](array []T, index I) []T {
	return append(array, make([]T, max(int(index)+1-len(array), 0))...)
}
