package bench

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/hotbay-engine/hotbay/modules/messages"
)

// crashGoods are the sample game's Goods. Here every item is the only one of its name.
type crashGoods struct {
	Gold  int64
	Items map[string]int64
}

// A crashMove hands one item and some gold from one bot to another.
type crashMove struct {
	from, to, item string
	gold           int64
}

func (m crashMove) goods() *messages.Goods {
	return &messages.Goods{Gold: m.gold, Items: map[string]int64{m.item: 1}}
}

// A crashDeed is one transaction: a trade has two moves, a letter one, and collecting a letter none.
type crashDeed struct {
	kind      string
	moves     []crashMove
	collected uint64
}

// crashHoldings are what a bot finds in its bag and its mailbox together.
type crashHoldings struct {
	crashGoods
	letters []uint64
}

// A crashRecord is who has what, by what the bots were told and nothing else. Mail is its receiver's once it is sent.
type crashRecord struct {
	mu        sync.Mutex
	holder    map[string]string // by item
	gold      map[string]int64  // by bot
	collected map[uint64]bool   // by letter
	// doubtful deeds were asked for and not answered, so each may have happened or not. No two share an item.
	doubtful map[*crashDeed]bool

	acknowledged int
	kinds        map[string]int
	enoughAt     int
	enough       chan struct{}

	inDoubt, unansweredButSaved             int
	lost, duplicated, halfDone, wrongPurses int
	goldDrift                               int64
}

func newCrashRecord() *crashRecord {
	return &crashRecord{
		holder: map[string]string{}, gold: map[string]int64{}, collected: map[uint64]bool{}, doubtful: map[*crashDeed]bool{}, kinds: map[string]int{},
	}
}

func (r *crashRecord) mint(bot string, goods crashGoods) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.gold[bot] += goods.Gold
	for item := range goods.Items {
		r.holder[item] = bot
	}
}

// owns is false too for an item that has reached a bot before its sender has had the answer.
func (r *crashRecord) owns(bot, item string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.holder[item] == bot
}

// ask notes a deed just before it is sent.
func (r *crashRecord) ask(d *crashDeed) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.doubtful[d] = true
}

func (r *crashRecord) acknowledge(d *crashDeed) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.doubtful, d)
	r.apply(d)
	r.kinds[d.kind]++
	if r.acknowledged++; r.acknowledged == r.enoughAt {
		close(r.enough)
	}
}

// after returns a channel that closes when n more deeds have been acknowledged.
func (r *crashRecord) after(n int) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.enoughAt, r.enough = r.acknowledged+n, make(chan struct{})
	return r.enough
}

func (r *crashRecord) apply(d *crashDeed) {
	for _, m := range d.moves {
		r.holder[m.item] = m.to
		r.gold[m.from] -= m.gold
		r.gold[m.to] += m.gold
	}
	if d.collected != 0 {
		r.collected[d.collected] = true
	}
}

// audit compares the record with what some of the bots have found. Those must include all who have a doubtful deed.
func (r *crashRecord) audit(found map[string]crashHoldings) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var faults []error
	fault := func(count *int, format string, args ...any) {
		if *count++; len(faults) < 10 {
			faults = append(faults, fmt.Errorf(format, args...))
		}
	}
	for d := range r.doubtful {
		moved := 0
		for _, m := range d.moves {
			if found[m.from].Items[m.item] == 0 {
				moved++
			}
		}
		if r.inDoubt++; moved > 0 && moved == len(d.moves) {
			r.unansweredButSaved++
			r.apply(d)
		} else if moved > 0 {
			fault(&r.halfDone, "a %s is half done: %v", d.kind, d.moves)
		}
	}
	clear(r.doubtful)

	for _, item := range slices.Sorted(maps.Keys(r.holder)) {
		holder, copies := r.holder[item], int64(0)
		for _, h := range found {
			copies += h.Items[item]
		}
		switch h, here := found[holder]; {
		case copies > 1:
			fault(&r.duplicated, "there are %d of %s", copies, item)
		case here && h.Items[item] == 0, !here && copies > 0:
			fault(&r.lost, "%s is not with %s, who was told to have it", item, holder)
		}
	}
	for bot, h := range found {
		if h.Gold != r.gold[bot] {
			fault(&r.wrongPurses, "%s has %d gold, and should have %d", bot, h.Gold, r.gold[bot])
			r.goldDrift += h.Gold - r.gold[bot]
		}
		for _, letter := range h.letters {
			if r.collected[letter] {
				fault(&r.lost, "%s has letter %d again, after collecting it", bot, letter)
			}
		}
	}
	return errors.Join(faults...)
}

func (r *crashRecord) figures() Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	return Result{
		"acknowledged": r.acknowledged, "acknowledged_by_kind": r.kinds, "unanswered": r.inDoubt, "unanswered_but_saved": r.unansweredButSaved,
		"lost": r.lost, "duplicated": r.duplicated, "half_done": r.halfDone, "wrong_purses": r.wrongPurses, "gold_drift": r.goldDrift,
	}
}
