package scene

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/loan"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// ErrNotNow reports a player who cannot be lent while the store is down or a module restarts.
var ErrNotNow = errors.New("the realm is recovering")

// CanLend tries the lending without effect, and gives the player's schemas or why it would fail.
func (p *Player) CanLend(terms loan.Terms, done func(map[string]uint32, error)) {
	p.order(&CanLend{terms, done})
}

// CanLend is the order of Player.CanLend.
type CanLend struct {
	Terms loan.Terms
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
func (p *Player) Lend(terms loan.Terms, l loan.Lender) { p.order(&Lend{terms, l}) }

// Lend is the order of Player.Lend.
type Lend struct {
	Terms  loan.Terms
	lender loan.Lender
}

func (o *Lend) to() loan.Lender { return cmp.Or[loan.Lender](o.lender, Nowhere{}) }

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
	s.gate.Append(o.to().Record(lent))
	s.hold(s.gate.Barrier(), then(o.to().Saved))
}

var onlyTried = &txn.Refusal{Code: protocol.RefusedUnavailable, Reason: "it was only a trial"}

// lend runs OnLend and takes out what the player carries, as one transaction, which it keeps or undoes.
func (s *Scene) lend(player entity.Slot, terms loan.Terms, keep bool) (loan.Lent, error) {
	if s.down != nil {
		return loan.Lent{}, ErrNotNow
	}
	var w abi.Writer
	m := txn.Message{ID: abi.EventLend, Subject: player, Payload: w.Text(terms.Activity).Done(), Optional: true}
	t := s.begin(player, 0)
	t.Durable, t.Source.Reason = true, "lent for a match"
	route := s.fanOut(&m, 0)
	another := func(w attr.Write) bool {
		return (w.Slot != player || w.Entry.Is(saved.AccountName)) && s.attrs.Owner(w.Slot) != "" && !timer.IsReply(w.Entry)
	}
	if len(t.Posts) > 0 || slices.ContainsFunc(s.attrs.Writes(), another) {
		t.Fail("OnLend may change nothing saved but its player, and cannot post, because a failed hand-over must undo it")
	}
	lent := loan.Pack(s.attrs, t, player, terms)
	if !keep {
		t.Refuse(onlyTried)
	}
	switch refused := s.end(applyIfDown); refused {
	case nil:
		s.count(route, &m, t.Time, nil)
		return lent, nil
	case onlyTried:
		return lent, nil
	case txn.TryLater:
		if s.catchUp(refused) {
			return s.lend(player, terms, keep)
		}
		return loan.Lent{}, ErrNotNow
	default:
		return loan.Lent{}, errors.New(refused.Reason)
	}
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
