package mesh

// A table maps small numbers to others, and is emptied in constant time.
type table struct {
	slots []tableSlot
	round uint32
}

type tableSlot struct {
	round uint32
	value int32
}

func (t *table) reset(size int) {
	t.round++
	if len(t.slots) < size || t.round == 0 {
		t.slots, t.round = make([]tableSlot, size), 1
	}
}

func (t *table) get(key int32) int32 {
	if s := t.slots[key]; s.round == t.round {
		return s.value
	}
	return none
}

func (t *table) set(key, value int32) { t.slots[key] = tableSlot{t.round, value} }

// A queue is a binary heap that yields the least cost first. container/heap would allocate for each push.
type queue []queued

type queued struct {
	cost float64
	item int32
}

func (q *queue) push(cost float64, item int32) {
	*q = append(*q, queued{})
	q.raise(len(*q)-1, queued{cost, item})
}

func (q queue) raise(i int, v queued) {
	for ; i > 0 && q[(i-1)>>1].cost > v.cost; i = (i - 1) >> 1 {
		q[i] = q[(i-1)>>1]
	}
	q[i] = v
}

func (q *queue) pop() queued {
	h, n := *q, len(*q)-1
	top, last, i := h[0], h[n], 0
	// The gap sinks to a leaf with no branch that is hard to predict, and the last item rises from there.
	for child := 1; child < n; child = 2*i + 1 {
		right := 0
		if h[child+1].cost < h[child].cost {
			right = 1
		}
		h[i], i = h[child+right], child+right
	}
	h.raise(i, last)
	*q = h[:n]
	return top
}
