// Package crew spreads a part of a tick that only reads the scene over the machine's cores.
//
// The work is cut into pieces by its size alone, and the caller uses their results in the pieces' order. So the outcome
// does not depend on how many cores there are, or on which of them takes which piece, and a replay stays exact.
package crew

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Most is how many hands may work at once.
const Most = 8

// A Piece is the items From up to To, and the Number-th of its work. Hand says whose scratch memory it may use.
type Piece struct{ Hand, Number, From, To int }

// Pieces is how many Do makes of n items.
func Pieces(n, size int) int { return (n + size - 1) / size }

// Do calls f for each piece of n items, and returns when all are done. The caller is hand 0. It takes pieces too, and
// never waits for a hand that has yet to begin, so on a machine without a free core it simply does them all.
func Do(n, size int, f func(Piece)) {
	pieces := Pieces(n, size)
	if pieces <= 1 {
		f(Piece{To: n})
		return
	}
	var next atomic.Int32
	var open sync.WaitGroup
	open.Add(pieces)
	work := func(hand int) {
		for i := int(next.Add(1)) - 1; i < pieces; i = int(next.Add(1)) - 1 {
			f(Piece{hand, i, i * size, min((i+1)*size, n)})
			open.Done()
		}
	}
	for hand := 1; hand < min(runtime.GOMAXPROCS(0), pieces, Most); hand++ {
		go work(hand)
	}
	work(0)
	open.Wait()
}
