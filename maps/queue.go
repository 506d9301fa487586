package maps

// A queue is a binary min-heap of nodes by cost, each packed into one word.
type queue []uint64

// nodeBits leaves 39 bits for the cost, more than a walk over every cell needs.
const nodeBits = 25

// push orders equal costs by the higher node number first.
func (q *queue) push(cost int64, node int32) {
	key := uint64(cost)<<nodeBits | uint64(^node)&(1<<nodeBits-1)
	*q = append(*q, key)
	q.raise(len(*q)-1, key)
}

func (q queue) raise(i int, key uint64) {
	for i > 0 && q[(i-1)>>1] > key {
		q[i] = q[(i-1)>>1]
		i = (i - 1) >> 1
	}
	q[i] = key
}

func (q *queue) pop() (cost int64, node int32) {
	h := *q
	top, n := h[0], len(h)-1
	last := h[n]
	// The hole sinks to a leaf with no unpredictable branch, and the last key rises from there.
	i := 0
	for child := 1; child < n; child = 2*i + 1 {
		var right int
		if h[child+1] < h[child] {
			right = 1
		}
		h[i] = h[child+right]
		i = child + right
	}
	h.raise(i, last)
	*q = h[:n]
	return int64(top >> nodeBits), int32(^top & (1<<nodeBits - 1))
}
