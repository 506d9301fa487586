package cluster

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// Every node knows every loan of its realm, and one tends it: the node that holds the tenure of the node that made it.
// Each holds its own, and whoever is first claims that of one that is gone.

func tenureOf(id saved.NodeID) saved.OwnerID { return saved.OwnerID(fmt.Sprint(loansOwner, ":", id)) }

// These keep the nodes' lists alike.
type (
	loanKept struct{ Record record }
	loanOver struct {
		Record record
		Code   match.Code
	}
	loanRecalled struct{ Player uint64 }
)

const loansTopic = "loans"

func (l *lender) listen() {
	n := l.Realm.Node
	l.Realm.OnChange(loansTopic, l.adopt)
	n.Watch(node.Watcher{Left: func(saved.NodeID) { l.Realm.Reread(loansTopic) }})
	node.Hear(n, func(_ saved.NodeID, m loanKept) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.note(m.Record)
	})
	node.Hear(n, func(_ saved.NodeID, m loanOver) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.expect(&absence{record: m.Record}, m.Code)
	})
	node.Hear(n, func(_ saved.NodeID, m loanRecalled) { l.markRecalled(m.Player) })
	node.Hear(n, func(_ saved.NodeID, e eviction) { l.markEvicted(e) })
	node.Hear(n, func(_ saved.NodeID, m rejoined) { l.markRejoined(m) })
}

// note lists a loan that is not known yet, and returns it, or nil if it is over.
func (l *lender) note(r record) *absence {
	n := l.loans[r.Who.Player]
	switch _, over := l.ended[r.Epoch]; {
	case over || n != nil && n.Epoch > r.Epoch:
		return nil
	case n != nil && n.Epoch == r.Epoch:
		return n
	case n != nil:
		l.unlist(n)
	}
	n = &absence{record: r, lender: l}
	l.list(n)
	return n
}

func (l *lender) savedLoans(ctx context.Context) (map[uint64]record, error) {
	rows, err := l.Realm.Rows(ctx, loansOwner)
	all := map[uint64]record{}
	for _, row := range rows {
		var r record
		err := json.Unmarshal(row.Value, &r)
		if err == nil && r.row(nil).Key != row.Key {
			err = fmt.Errorf("it names player %d", r.Who.Player) // its end would delete another row, and leave this one
		}
		if err != nil {
			return nil, fmt.Errorf("the saved loan of player %s cannot be read: %w; restore a backup", row.Key, err)
		}
		all[r.Who.Player] = r
	}
	return all, err
}

// adopt reads the loans, and tends those that no other node does.
func (l *lender) adopt(ctx context.Context) error {
	// A loan that is listed before the reading, and is not found by it, has ended.
	lenders, known := map[saved.NodeID]bool{l.Realm.Node.Self(): false}, map[*absence]bool{}
	l.mu.Lock()
	for _, n := range l.loans {
		known[n] = !n.tended
	}
	l.mu.Unlock()
	loans, err := l.savedLoans(ctx)
	for _, r := range loans {
		lenders[r.Node] = false
	}
	for id := range lenders {
		if err == nil {
			lenders[id], err = l.Realm.Hold(ctx, tenureOf(id))
		}
	}
	if err == nil && l.Realm.Node.Shared() {
		loans, err = l.savedLoans(ctx) // nobody else changes those that this node holds now
	}
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for n, foreign := range known {
		if foreign && !n.over && !n.tended && loans[n.Who.Player].Epoch != n.Epoch {
			l.expect(n, match.Interrupted)
		}
	}
	for _, r := range loans {
		if n := l.note(r); n != nil && !n.tended && lenders[r.Node] {
			r.HomeToken = n.HomeToken
			n.record, n.committed, n.tended, n.granted = r, r.Accepted, true, true
			if held := n.transfers(saved.Transfer{To: saved.Lent}); held != nil {
				l.Realm.Store.Commit(saved.Batch{Transfers: held}, nil) // a server that was alone has not said so
			}
		}
	}
	return nil
}

// recall has a player's mirror send them home.
func (l *lender) recall(player uint64) {
	node.TellAll(l.Realm.Node, loanRecalled{player})
	l.markRecalled(player)
}

func (l *lender) markRecalled(player uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := l.loans[player]; n != nil {
		n.recalled = true
	}
}
