package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// lender keeps a realm's loans. A player who is lent is offline at home, and their loan bars the login.
type lender struct {
	*Node

	mu        sync.Mutex
	loans     map[uint64]*absence // by player
	byAccount map[uint64]*absence
	byToken   map[digest]*absence
	// expected holds, by player, those whose loan is over and who have yet to log in. tokens holds them too.
	expected map[uint64]*homecoming
	tokens   map[digest]*homecoming
}

type homecoming struct {
	who      seat.Identity
	token    digest
	activity string
	code     match.Code
	until    time.Time
}

func openLender(ctx context.Context, n *Node) (*lender, error) {
	l := &lender{
		Node: n, loans: map[uint64]*absence{}, byAccount: map[uint64]*absence{}, byToken: map[digest]*absence{},
		expected: map[uint64]*homecoming{}, tokens: map[digest]*homecoming{},
	}
	rows, err := n.Realm.Rows(ctx, loansOwner)
	if err != nil {
		return nil, fmt.Errorf("the realm's loans cannot be loaded: %w", err)
	}
	for _, r := range rows {
		kept := &absence{lender: l, granted: true}
		err := json.Unmarshal(r.Value, &kept.record)
		if err == nil && kept.row(nil).Key != r.Key {
			err = fmt.Errorf("it names player %d", kept.Who.Player) // its end would delete another row, and leave this one
		}
		if err != nil {
			return nil, fmt.Errorf("the saved loan of player %s cannot be read: %w; restore a backup", r.Key, err)
		}
		kept.committed = kept.Accepted
		l.list(kept)
	}
	return l, nil
}

func (l *lender) start() {
	homes := map[string]bool{l.incarnation: true}
	l.mu.Lock()
	for _, n := range l.loans {
		// The last run may have granted a lease just before it ended.
		n.extend(time.Now())
		homes[n.Home] = true
	}
	l.mu.Unlock()
	for home := range homes {
		hear(l.Node, address(home, verbReport), l.take)
	}
	l.every(l.heartbeat/2, nil, l.sweep)
}

func (l *lender) list(n *absence) {
	l.loans[n.Who.Player], l.byAccount[n.Who.Account], l.byToken[n.HomeToken] = n, n, n
}

func (l *lender) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.loans)
}

// sweep takes back the players whose leases have run out, and repeats the offers that have had no answer.
func (l *lender) sweep(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, n := range l.loans {
		switch {
		case n.ending || n.expires.IsZero():
		case now.After(n.expires):
			l.Log.Warn("a mirror has gone silent, so its player is taken back", "player", n.Who.Player, "mirror", n.MirrorID, "match", n.Number)
			l.end(n, nil, match.Interrupted, nil)
		case !n.granted:
			l.send(address(n.Mirror, verbOffer), n.offer)
		}
	}
	for player, h := range l.expected {
		if now.After(h.until) {
			delete(l.expected, player)
			delete(l.tokens, h.token)
		}
	}
}

// current is the epoch check: it finds the loan that a report is about, unless that one has ended.
func (l *lender) current(r report) *absence {
	if n := l.loans[r.Player]; n != nil && n.Epoch == r.Epoch {
		return n
	}
	return nil
}

// take answers a mirror's reports.
func (l *lender) take(in reports) {
	if !incarnationPattern.MatchString(in.From) {
		return
	}
	// While nothing can be saved, nothing can be paid: the leases run out and the players come home.
	down := l.Realm.Store.Down() != nil
	out, to := grants{Asked: in.Asked}, address(in.From, verbGrant)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range in.Loans {
		switch n := l.current(r); {
		case n == nil:
			out.Loans = append(out.Loans, grant{Epoch: r.Epoch, Over: true})
		case n.ending || n.expires.IsZero() || down:
		case r.Refusal != "":
			if !n.granted {
				l.Log.Warn("a mirror refuses a player", "player", r.Player, "mirror", n.MirrorID, "reason", r.Refusal)
				l.end(n, nil, match.Interrupted, nil)
			}
		default:
			if l.accept(n, r.Results, to); !n.ending {
				n.extend(time.Now())
				n.granted, n.offer = true, nil
				n.handOver()
				out.Loans = append(out.Loans, grant{Epoch: r.Epoch, LeaseMS: n.LeaseMS, Committed: n.committed, Recalled: n.recalled})
			}
		}
	}
	if len(out.Loans) > 0 {
		l.send(to, out)
	}
}

// accept commits the results that are next in order, as posts, together with their last number.
func (l *lender) accept(n *absence, results []result, mirror string) {
	var posts []saved.Post
	var last *result
	for i, r := range results {
		if r.Number != n.Accepted+1 || last != nil && last.Final {
			continue
		}
		more, ok := l.posts(n.Who.Player, r)
		if !ok {
			break
		}
		if posts, last, n.Accepted = append(posts, more...), &results[i], r.Number; r.Arrived {
			n.keep(r.Left)
		}
	}
	if last == nil {
		return
	}
	number, final := last.Number, last.Final
	acknowledge := func() { l.send(mirror, grants{Loans: []grant{{Epoch: n.Epoch, Committed: number, Over: final}}}) }
	if final {
		l.end(n, posts, last.Code, acknowledge)
		return
	}
	l.Realm.Store.Commit(saved.Batch{Rows: []saved.Row{n.row(encode(n.record))}, Posts: posts}, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		n.committed = number
		acknowledge()
	})
}

// posts makes a result's posts. They have no sender, so one that is refused waits for another try.
func (l *lender) posts(player uint64, r result) (posts []saved.Post, ok bool) {
	for _, p := range r.Posts {
		id, ok := l.Realm.Store.NextID()
		if !ok {
			return nil, false
		}
		if p.Message >= abi.FirstMessage && len(p.Payload) <= protocol.MaxPayload {
			posts = append(posts, saved.Post{
				ID: id, To: saved.PlayerOwner(player), Message: p.Message, Payload: p.Payload, Cause: player, Module: p.Module,
			})
		}
	}
	return posts, true
}

// end takes a player back, with their last posts and what they still carry, in one commit.
func (l *lender) end(n *absence, posts []saved.Post, code match.Code, done func()) {
	n.ending = true
	rows := append(unpackRows(saved.PlayerOwner(n.Who.Player), n.Back), n.row(nil))
	l.Realm.Store.Commit(saved.Batch{Rows: rows, Posts: posts, Reason: "back from a match"}, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.loans, n.Who.Player)
		delete(l.byAccount, n.Who.Account)
		delete(l.byToken, n.HomeToken)
		if l.expect(n, code); done != nil {
			done()
		}
	})
}

// expect opens the way home.
func (l *lender) expect(n *absence, code match.Code) {
	h := &homecoming{n.Who, n.HomeToken, n.Activity, code, time.Now().Add(homeTokenLife)}
	l.expected[h.who.Player], l.tokens[h.token], n.over = h, h, true
	n.handOver()
}

func (l *lender) stillAway(n *absence) error {
	return &protocol.LoginError{
		Code: protocol.LoginAway, RetryAfterMS: max(l.HeartbeatMS/4, 1),
		Message: fmt.Sprintf("%s is away in a match of %s; try again when it is over", n.Who.Name, n.Activity),
	}
}

func (l *lender) away(who seat.Identity) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := l.byAccount[who.Account]; n != nil {
		return l.stillAway(n)
	}
	return nil
}

// redeem takes a home token. A client that brings one early has given up on its mirror, which is told so.
func (l *lender) redeem(token digest) (seat.Identity, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := l.byToken[token]; n != nil {
		n.recalled = true
		return seat.Identity{}, l.stillAway(n)
	}
	h := l.tokens[token]
	if h == nil {
		return seat.Identity{}, errBadToken
	}
	delete(l.tokens, token)
	return h.who, nil
}

// admit refuses a login that a loan has overtaken, and tells a player who is back how their match ended.
func (l *lender) admit(p *scene.Player) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := l.byAccount[p.Account]; n != nil {
		return l.stillAway(n)
	}
	if h := l.expected[p.Player]; h != nil {
		delete(l.expected, p.Player)
		delete(l.tokens, h.token)
		p.SetStatus(abi.Returning, h.activity, "")
		p.SetStatus(abi.Idle, h.activity, string(h.code))
	}
	return nil
}
