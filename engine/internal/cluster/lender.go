package cluster

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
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
	// ended holds the epochs of the latest loans that are over, and homes the incarnations whose reports this server takes.
	ended map[uint64]time.Time
	homes map[string]bool
	// rejoining holds, by player, the way back into their match for a login that has yet to connect.
	rejoining map[uint64]protocol.Handover
	// nextLoan is closed and replaced whenever a loan is listed.
	nextLoan chan struct{}
}

type homecoming struct {
	who      seat.Identity
	token    digest
	activity string
	code     match.Code
	until    time.Time
	eviction *eviction
}

func openLender(ctx context.Context, n *Node) (*lender, error) {
	l := &lender{
		Node: n, loans: map[uint64]*absence{}, byAccount: map[uint64]*absence{}, byToken: map[digest]*absence{},
		expected: map[uint64]*homecoming{}, tokens: map[digest]*homecoming{},
		ended: map[uint64]time.Time{}, homes: map[string]bool{}, rejoining: map[uint64]protocol.Handover{},
		nextLoan: make(chan struct{}),
	}
	l.listen()
	if err := l.adopt(ctx); err != nil {
		return nil, fmt.Errorf("the realm's loans cannot be loaded: %w", err)
	}
	return l, nil
}

func (l *lender) start() {
	l.mu.Lock()
	l.answerAt(l.incarnation)
	l.mu.Unlock()
	l.sweep(time.Now())
	l.every(l.heartbeat/2, nil, l.sweep)
}

// answerAt takes the reports for an incarnation, which may be one that is gone.
func (l *lender) answerAt(home string) {
	if !l.homes[home] {
		l.homes[home] = true
		hear(l.Node, address(home, verbReport), l.take)
	}
}

func (l *lender) list(n *absence) {
	l.loans[n.Who.Player], l.byAccount[n.Who.Account], l.byToken[n.HomeToken] = n, n, n
	close(l.nextLoan)
	l.nextLoan = make(chan struct{})
}

func (l *lender) unlist(n *absence) {
	delete(l.loans, n.Who.Player)
	delete(l.byAccount, n.Who.Account)
	delete(l.byToken, n.HomeToken)
	delete(l.rejoining, n.Who.Player)
}

// count is of the loans that this server tends.
func (l *lender) count() (tended int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, n := range l.loans {
		if n.tended {
			tended++
		}
	}
	return tended
}

// sweep takes back the players whose leases have run out, and repeats the offers that have had no answer.
func (l *lender) sweep(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	forget(l.ended, now)
	for _, n := range l.loans {
		switch {
		case !n.tended || n.ending:
		case n.expires.IsZero() && n.granted: // it is adopted, and its last lender may have granted a lease just before the end
			n.extend(now)
			l.answerAt(n.Home)
		case n.expires.IsZero():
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
	back := saved.Batch{Rows: rows, Posts: posts, Reason: "back from a match", Transfers: n.transfers(saved.Transfer{FromLent: true})}
	l.Realm.Store.Commit(back, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.conclude(n, code)
		if done != nil {
			done()
		}
	})
}

// conclude opens the way home, on all nodes.
func (l *lender) conclude(n *absence, code match.Code) {
	node.TellAll(l.Realm.Node, loanOver{n.record, code})
	l.expect(n, code)
}

func (l *lender) expect(n *absence, code match.Code) {
	if listed := l.loans[n.Who.Player]; listed != nil && listed.Epoch == n.Epoch {
		n = listed
		l.unlist(n)
	}
	h := &homecoming{n.Who, n.HomeToken, n.Activity, code, time.Now().Add(homeTokenLife), n.eviction}
	l.expected[h.who.Player], l.tokens[h.token], l.ended[n.Epoch], n.over = h, h, time.Now(), true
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

// redeem takes a home token. A client that brings one early has lost its mirror. It is sent there once more, or else the
// mirror is told to let the player go.
func (l *lender) redeem(ctx context.Context, token digest) (seat.Identity, error) {
	l.mu.Lock()
	n := l.byToken[token]
	l.mu.Unlock()
	if n != nil && l.rejoin(ctx, n, true) {
		return n.Who, nil
	} else if n != nil {
		l.recall(n.Who.Player)
		return seat.Identity{}, l.stillAway(n)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.tokens[token]
	if h == nil {
		return seat.Identity{}, errBadToken
	}
	delete(l.tokens, token)
	return h.who, nil
}

func (l *lender) expects(player uint64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.expected[player] != nil
}

// admit refuses a login that a loan has overtaken, and tells a player who is back how their match ended.
func (l *lender) admit(p *scene.Player) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := l.byAccount[p.Account]; n != nil {
		return l.stillAway(n)
	}
	if h := l.expected[p.Player]; h != nil {
		p.SetStatus(abi.Returning, h.activity, "")
		p.SetStatus(abi.Idle, h.activity, string(h.code))
	}
	return nil
}

// returned closes the way home of a player who has taken it, on any node.
func (l *lender) returned(player uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h := l.expected[player]; h != nil {
		delete(l.expected, player)
		delete(l.tokens, h.token)
	}
}
