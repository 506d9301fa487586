package scene

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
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

func selects(list []Selector, e *attr.Entry) bool {
	name, key := e.Names()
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
	Rows, Carried []saved.Row
	// Undo, once committed, leaves the player as if they had never been lent.
	Undo []saved.Row
}

// A Lender follows one player out of the realm. Its methods return at once. Either
// Failed is called or Record and then Saved, and Gone too unless the player stayed.
type Lender interface {
	// Record returns the row that is committed together with the player's debits.
	Record(Lent) saved.Row
	Saved()
	// Failed says why nothing was changed, and whether the player has left the server all the same.
	Failed(err error, left bool)
	// Gone says that the session has had its last output, and is the Lender's to close.
	Gone()
}

// CanLend tries the lending without effect, and gives the player's schemas or why it would fail.
func (p *Player) CanLend(terms Terms, done func(map[string]uint32, error)) {
	p.order(&CanLend{terms, done})
}

// CanLend is the order of Player.CanLend.
type CanLend struct {
	Terms Terms
	done  func(map[string]uint32, error)
}

func (o *CanLend) tell(schemas map[string]uint32, err error) {
	if o.done != nil {
		o.done(schemas, err)
	}
}

func (o *CanLend) missed() { o.tell(nil, ErrLeft) }

func (o *CanLend) obey(s *Scene, r *resident) {
	lent, err := s.lend(r.slot, o.Terms, false)
	o.tell(saved.Schemas(lent.Rows), err)
}

// Lend takes the player off the server, and leaves their session open for the hand-over.
// OnLend runs last, on final state, so that undoing it can overwrite nothing else.
func (p *Player) Lend(terms Terms, l Lender) { p.order(&Lend{terms, l}) }

// Lend is the order of Player.Lend.
type Lend struct {
	Terms  Terms
	lender Lender
}

func (o *Lend) to() Lender { return cmp.Or[Lender](o.lender, Nowhere{}) }

func (o *Lend) missed() { o.to().Failed(ErrLeft, false) }

func (o *Lend) obey(s *Scene, r *resident) {
	if s.down != nil {
		o.to().Failed(ErrNotNow, false)
		return
	}
	s.sendOff(r, &Departure{Final: true, Loan: o})
	(&SetStatus{Status: abi.Away, Activity: o.Terms.Activity}).obey(s, r)
}

// finish runs when the player's handlers are done and their state is final.
func (o *Lend) finish(s *Scene, r *resident) {
	lent, err := s.lend(r.slot, o.Terms, true)
	if err != nil {
		o.to().Failed(err, true)
		return
	}
	s.gate.Append(saved.Batch{Rows: []saved.Row{o.to().Record(lent)}})
	s.hold(s.tick, then(o.to().Saved))
}

var onlyTried = &refusal{code: protocol.RefusedUnavailable, reason: "it was only a trial"}

// lend runs OnLend and takes out what the player carries, as one transaction, which it keeps or undoes.
func (s *Scene) lend(player entity.Slot, terms Terms, keep bool) (Lent, error) {
	if s.down != nil {
		return Lent{}, ErrNotNow
	}
	var w abi.Writer
	m := message{id: abi.EventLend, subject: player, payload: w.Text(terms.Activity).Done(), optional: true}
	t := s.begin(player, 0)
	t.durable = true
	route := s.fanOut(&m, 0)
	another := func(w attr.Write) bool { return w.Slot != player && s.attrs.Owner(w.Slot) != "" && !isReply(w.Entry) }
	if len(t.posts) > 0 || slices.ContainsFunc(s.attrs.Writes(), another) {
		t.fail("OnLend may change nothing saved but its player, and cannot post, because a failed hand-over must undo it")
	}
	lent := s.pack(player, terms)
	if !keep {
		t.refuse(onlyTried)
	}
	switch refused := s.end(applyIfDown); refused {
	case nil:
		s.count(route, &m, t.time, nil)
		return lent, nil
	case onlyTried:
		return lent, nil
	case tryLater:
		return Lent{}, ErrNotNow
	default:
		return Lent{}, errors.New(refused.reason)
	}
}

// pack gathers what goes out, and deletes from home what is carried or was made for the trip by OnLend.
func (s *Scene) pack(player entity.Slot, terms Terms) (lent Lent) {
	made := map[*attr.Entry]bool{}
	for _, w := range slices.Backward(s.attrs.Writes()) {
		made[w.Entry] = w.OldValue.Kind == abi.None
	}
	var moved []*attr.Entry
	owner, size := s.attrs.Owner(player), 0
	for e := range s.attrs.Each(player, "") {
		listed := selects(terms.Carry, e)
		if e.Deleted() || !listed && !e.Is(saved.SchemaName) && !selects(terms.Attributes, e) {
			continue
		}
		lent.Rows = append(lent.Rows, e.Row(owner))
		size += e.Size()
		carried := listed && e.Value.Kind == abi.Int && e.Value.Int() > 0 && e.Keeping != abi.Unsaved
		if carried {
			lent.Carried = append(lent.Carried, e.Row(owner))
		}
		if carried || made[e] {
			moved = append(moved, e)
		}
	}
	if size > maxLentBytes {
		s.tx.refuse(refusalf(0, "the attributes that go out pass %d KiB; list fewer for the activity", maxLentBytes>>10))
	}
	for _, e := range moved {
		s.erase(player, e)
	}
	lent.Undo = s.attrs.UndoRows(player)
	return lent
}

// Borrowable reports whether another server's row may be among those that a borrowed player is loaded from.
func Borrowable(r saved.Row) bool {
	name, key, v := r.Attribute()
	return strings.Contains(r.Key, "\x00") && (name == saved.SchemaName || attr.Check(name, key, v) == nil)
}

// Holdings reads a borrowed player's integers by their rows' keys, and reports false if no scene has
// taken the player in. Call it from their scene's Store.Commit, or from their Link's Send or Close.
func (p *Player) Holdings(keys []string) ([]int64, bool) {
	host, _ := p.seat.Host()
	r, arrived := host.(*resident)
	if !arrived {
		return nil, false
	}
	counts := make([]int64, len(keys))
	for i, full := range keys {
		name, key, _ := strings.Cut(full, "\x00")
		if r.character.Attributes == nil {
			counts[i] = r.scene.attrs.Value(r.slot, name, key).Int()
		} else if at := slices.IndexFunc(r.character.Attributes, func(e attr.Entry) bool { return e.Key == full }); at >= 0 {
			counts[i] = r.character.Attributes[at].Value.Int()
		}
	}
	return counts, true
}
