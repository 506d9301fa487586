package scene

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// maxLentBytes bounds the attributes that go out with one player, so that they fit one message between servers.
const maxLentBytes = 512 << 10

// ErrNotNow reports a player who cannot be lent while the store is down or a module restarts.
var ErrNotNow = errors.New("the realm is recovering")

// A Selector names an attribute, or one key of a map attribute: "level", "bag" or "bag[potion]".
type Selector string

// Split is the attribute's name, and the key if there is one.
func (s Selector) Split() (name, key string) {
	if name, rest, ok := strings.Cut(string(s), "["); ok && strings.HasSuffix(rest, "]") {
		return name, strings.TrimSuffix(rest, "]")
	}
	return string(s), ""
}

func selects(list []Selector, c *cell) bool {
	name, key := c.names()
	return slices.ContainsFunc(list, func(s Selector) bool {
		n, k := s.Split()
		return n == name && (k == "" || k == key)
	})
}

// Terms say what goes out with a player who is lent for an activity.
type Terms struct {
	Activity string `toml:"name"`
	// Attributes are copied.
	Attributes []Selector `toml:"attributes"`
	// Carry names counts that leave home with the player, to be used up on the mirror or brought back.
	Carry []Selector `toml:"carry"`
}

// Lent is what lending has made of a player's state.
type Lent struct {
	// Rows go out, and Carried are the counts among them that home no longer has.
	Rows, Carried []Row
	// Undo, once committed, leaves the player as if they had never been lent.
	Undo []Row
}

// A Lender follows one player out of the realm. Its methods return at once. Either
// Failed is called or Record and then Saved, and Gone too unless the player stayed.
type Lender interface {
	// Record returns the row that is committed together with the player's debits.
	Record(Lent) Row
	Saved()
	// Failed says why nothing was changed, and whether the player has left the server all the same.
	Failed(err error, left bool)
	// Gone says that the session has had its last output, and is the Lender's to close.
	Gone()
}

// CanLend tries the lending without effect, and gives the player's schemas or why it would fail.
func (p *Player) CanLend(terms Terms, done func(map[string]uint32, error)) {
	p.control(&canLendOrder{terms, done})
}

type canLendOrder struct {
	terms Terms
	done  func(map[string]uint32, error)
}

func (o *canLendOrder) missed() { o.done(nil, ErrLeft) }

func (o *canLendOrder) obey(s *Scene, e *entity) {
	lent, err := s.lend(e, o.terms, false)
	o.done(Schemas(lent.Rows), err)
}

// Lend takes the player off the server, and leaves their session open for the hand-over.
// OnLend runs last, on final state, so that undoing it can overwrite nothing else.
func (p *Player) Lend(terms Terms, l Lender) { p.control(&lendOrder{terms, l}) }

type lendOrder struct {
	terms  Terms
	lender Lender
}

func (o *lendOrder) missed() { o.lender.Failed(ErrLeft, false) }

func (o *lendOrder) obey(s *Scene, e *entity) {
	if s.gate.down != nil {
		o.lender.Failed(ErrNotNow, false)
		return
	}
	s.sendOff(e, &departure{final: true, loan: o})
	s.setStatus(e, abi.Away, o.terms.Activity, "")
}

// finish runs when the player's handlers are done and their state is final.
func (o *lendOrder) finish(s *Scene, e *entity) {
	lent, err := s.lend(e, o.terms, true)
	if err != nil {
		o.lender.Failed(err, true)
		return
	}
	b := s.batch()
	b.Rows = append(b.Rows, o.lender.Record(lent))
	s.gate.errands = append(s.gate.errands, heldErrand{s.tick, Errand{then: o.lender.Saved}})
}

var onlyTried = &refusal{code: protocol.RefusedUnavailable, reason: "it was only a trial"}

// lend runs OnLend and takes out what the player carries, as one transaction, which it keeps or undoes.
func (s *Scene) lend(e *entity, terms Terms, keep bool) (Lent, error) {
	if s.gate.down != nil {
		return Lent{}, ErrNotNow
	}
	var w abi.Writer
	m := message{id: abi.EventLend, subject: e, payload: w.Text(terms.Activity).Done(), optional: true}
	t := s.open(e, 0)
	route := s.fanOut(&m, 0)
	if len(t.posts) > 0 || slices.ContainsFunc(t.cells, func(n cellNote) bool { return n.entity != e && n.entity.state.owner != "" }) {
		t.fail("OnLend may change nothing saved but its player, and cannot post, because a failed hand-over must undo it")
	}
	lent := s.pack(e, terms)
	if t.durable = true; !keep {
		t.refuse(onlyTried)
	}
	switch r := s.end(applyIfDown); r {
	case nil:
		s.count(route, &m, t, nil)
		return lent, nil
	case onlyTried:
		return lent, nil
	case tryLater:
		return Lent{}, ErrNotNow
	default:
		return Lent{}, errors.New(r.reason)
	}
}

// pack gathers what goes out, and deletes from home what is carried or was made for the trip by OnLend.
func (s *Scene) pack(e *entity, terms Terms) (lent Lent) {
	t := &s.tx
	before := map[*cell]abi.Value{}
	for _, n := range slices.Backward(t.cells) {
		before[n.cell] = n.value
	}
	var moved []*cell
	size := 0
	e.state.each("", func(c *cell) bool {
		name, key := c.names()
		carried := selects(terms.Carry, c)
		if c.value.Kind == abi.None || name != schemaName && !carried && !selects(terms.Attributes, c) {
			return true
		}
		row := AttributeRow(e.state.owner, name, key, c.value)
		lent.Rows, size = append(lent.Rows, row), size+c.size()
		if old, changed := before[c]; carried && c.value.Kind == abi.Int && c.value.Int() > 0 && c.keeping != abi.Unsaved {
			lent.Carried, moved = append(lent.Carried, row), append(moved, c)
		} else if changed && old.Kind == abi.None {
			moved = append(moved, c)
		}
		return true
	})
	if size > maxLentBytes {
		t.refuse(&refusal{reason: fmt.Sprintf("the attributes that go out pass %d KiB; list fewer for the activity", maxLentBytes>>10)})
	}
	for _, c := range moved {
		s.write(e, c.key, abi.Value{})
	}
	undone := map[*cell]bool{}
	for _, n := range t.cells {
		if n.entity == e && !undone[n.cell] {
			if undone[n.cell] = true; n.keeping == abi.Unsaved {
				n.value = abi.Value{}
			}
			name, key := n.cell.names()
			lent.Undo = append(lent.Undo, AttributeRow(e.state.owner, name, key, n.value))
		}
	}
	return lent
}

// Borrowable reports whether another server's row may be among those that a borrowed player is loaded from.
func Borrowable(r Row) bool {
	name, key, v := r.Attribute()
	return strings.Contains(r.Key, "\x00") && (name == schemaName || CheckAttribute(name, key, v) == nil)
}

// Holdings reads a borrowed player's integers by their rows' keys, and reports false if no scene has
// taken the player in. Call it from their scene's Store.Commit, or from their Link's Send or Close.
func (p *Player) Holdings(keys []string) ([]int64, bool) {
	if !p.arrived {
		return nil, false
	}
	counts := make([]int64, len(keys))
	for i, key := range keys {
		if c, ok := p.state.cells.Get(key); ok {
			counts[i] = c.value.Int()
		}
	}
	return counts, true
}
