// Package cluster is how servers work together on cross-realm matches: who is there, a
// realm's tickets and loans, the placing of a match, and the mirror that borrows its players.
//
// The bus may lose, repeat and reorder messages, so each one is safe to get twice or late,
// and is sent until it has had its effect. A realm is the authority on its tickets and
// its players. The match service and a mirror keep nothing that a restart would miss.
package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/bus"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/loan"
	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Options are all that a Node is made from.
type Options struct {
	Settings
	Activities []loan.Terms
	Match      match.Settings
	// URL is where clients log in at this server.
	URL string
	// Database is the same for all nodes of a realm, and empty for a server that is alone.
	Database string

	Bus     *bus.Bus
	Realm   *realm.Realm
	Catalog *catalog.Catalog
	Log     *slog.Logger
}

// A Node is one server's part in the cluster. Its methods may be called from any goroutine.
type Node struct {
	Options
	times
	incarnation string
	started     time.Time
	directory   directory

	// Each of these is nil without its role.
	ticketTable *ticketTable
	lender      *lender
	placer      *placer
	mirror      *mirror

	outgoing chan outgoing
	dropped  atomic.Uint64
	// ctx ends at Close.
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	// listening guards the ends of the subscriptions, and their error.
	listening sync.Mutex
	stops     []func()
	err       error
}

type outgoing struct {
	subject string
	message any
}

// Open reads the realm's loans and joins the realm's observers, so it comes before the realm starts.
func Open(ctx context.Context, o Options) (n *Node, err error) {
	n = &Node{Options: o, times: o.times(), incarnation: rand.Text()[:16], started: time.Now(), outgoing: make(chan outgoing, maxOutgoing)}
	n.directory = directory{node: n, peers: map[string]*peer{}}
	if slices.Contains(o.Roles, Realm) {
		if n.lender, err = openLender(ctx, n); err != nil {
			return nil, err
		}
		n.ticketTable = newTicketTable(n)
		o.Realm.Observe(realm.Observer{
			Expects: n.lender.expects, Admit: n.lender.admit, Present: n.notePresence,
			FileTicket: n.ticketTable.add, CancelTicket: n.ticketTable.cancel,
		})
	}
	if slices.Contains(o.Roles, Match) {
		n.placer = newPlacer(n)
	}
	if slices.Contains(o.Roles, Mirror) {
		n.mirror = newMirror(n)
	}
	n.ctx, n.cancel = context.WithCancel(context.WithoutCancel(ctx))
	return n, nil
}

func (n *Node) notePresence(who seat.Identity, online bool) {
	if online {
		n.lender.returned(who.Player)
	} else {
		n.ticketTable.left(who.Player)
	}
}

// Start takes up the server's roles, once the realm runs.
func (n *Node) Start(ctx context.Context) error {
	n.running.Go(n.publish)
	if n.ticketTable != nil {
		n.lender.start()
		n.ticketTable.start()
	}
	if n.mirror != nil {
		n.mirror.start()
	}
	if n.placer != nil {
		if err := n.placer.start(ctx); err != nil {
			return fmt.Errorf("the match service cannot start: %w", err)
		}
	}
	n.directory.start()
	n.listening.Lock()
	defer n.listening.Unlock()
	return n.err
}

// Retire tells the others to send no more tickets or matches here. Loans go on until Close.
func (n *Node) Retire() {
	n.directory.leave()
	if n.placer != nil {
		n.placer.stop()
	}
}

// Close comes after the realm's. It gives the last results a moment to reach their homes.
func (n *Node) Close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for ctx.Err() == nil && n.Bus.Connected() && (len(n.outgoing) > 0 || n.mirror != nil && n.mirror.owes()) {
		time.Sleep(5 * time.Millisecond)
	}
	n.cancel()
	n.listening.Lock()
	stops := n.stops
	n.listening.Unlock()
	for _, stop := range stops {
		stop()
	}
	n.running.Wait()
	_ = n.Bus.Flush(ctx) // the others notice the silence anyway
}

// Redeem takes a hand-over token: one for this mirror, or one for this home.
func (n *Node) Redeem(ctx context.Context, token string) (seat.Identity, error) {
	d := digestOf(token)
	if n.mirror != nil {
		if who, err := n.mirror.redeem(d); !errors.Is(err, errBadToken) {
			return who, err
		}
	}
	if n.lender != nil {
		return n.lender.redeem(ctx, d)
	}
	return seat.Identity{}, errBadToken
}

var errBadToken error = &protocol.LoginError{Code: protocol.LoginBadCredentials, Message: "the hand-over token is unknown or used"}

// Away is an error for an account whose player is lent.
func (n *Node) Away(who seat.Identity) error { return n.lender.away(who) }

// LetIn is Away for a login, which it lets through to rejoin a match.
func (n *Node) LetIn(ctx context.Context, who seat.Identity) error { return n.lender.letIn(ctx, who) }

// Lent lists the realm's players who are away in matches, by ID.
func (n *Node) Lent() (all []seat.Identity) {
	if n.lender == nil {
		return nil
	}
	n.lender.mu.Lock()
	defer n.lender.mu.Unlock()
	for _, player := range slices.Sorted(maps.Keys(n.lender.loans)) {
		all = append(all, n.lender.loans[player].Who)
	}
	return all
}

// MatchOf describes a player's loan, if they have one.
func (n *Node) MatchOf(player uint64) *Loan {
	if n.lender == nil {
		return nil
	}
	n.lender.mu.Lock()
	defer n.lender.mu.Unlock()
	if away := n.lender.loans[player]; away != nil {
		return new(away.describe())
	}
	return nil
}

// Join takes the session of a borrowed player whom Redeem has named, or of one who rejoins or is evicted.
// It returns nil for any other.
func (n *Node) Join(who seat.Identity, link seat.Link) seat.Player {
	if who.Realm != "" {
		return n.mirror.join(who, link)
	}
	if p := n.lender.turnAway(who, link); p != nil {
		return p
	}
	return n.lender.sendBack(who, link)
}

// send queues a message, which must not change afterwards, and returns at once.
func (n *Node) send(subject string, message any) {
	select {
	case n.outgoing <- outgoing{subject, message}:
	default:
		n.dropped.Add(1)
	}
}

func (n *Node) publish() {
	for {
		select {
		case <-n.ctx.Done():
			return
		case o := <-n.outgoing:
			if err := n.Bus.Publish(o.subject, encode(o.message)); err != nil {
				if n.dropped.Add(1); !errors.Is(err, bus.ErrDown) {
					n.Log.Warn("a message to another server is not sent", "subject", o.subject, "error", err)
				}
			}
		}
	}
}

func encode(message any) []byte {
	data, _ := json.Marshal(message) // the messages hold nothing that fails to encode
	return data
}

// answer handles a subject's messages in order. The handler may reply later, from any goroutine.
func answer[In, Out any](n *Node, subject string, handle func(in In, reply func(Out))) {
	stop, err := n.Bus.Subscribe(subject, func(m bus.Message) {
		var in In
		if err := json.Unmarshal(m.Data, &in); err != nil {
			n.Log.Warn("a message from another server cannot be read; do all run the same release?", "subject", subject, "error", err)
			return
		}
		handle(in, func(out Out) { _ = m.Reply(encode(out)) }) // whoever asked asks again
	})
	n.listening.Lock()
	defer n.listening.Unlock()
	n.err = errors.Join(n.err, err)
	if err == nil {
		n.stops = append(n.stops, stop)
	}
}

// hear is answer for messages that need no reply.
func hear[In any](n *Node, subject string, handle func(In)) {
	answer(n, subject, func(in In, _ func(none)) { handle(in) })
}

// askOnce sends one request and waits for its answer.
func askOnce[Out any](ctx context.Context, n *Node, incarnation, verb string, message any) (out Out, err error) {
	data, err := n.Bus.Request(ctx, address(incarnation, verb), encode(message))
	if err == nil {
		err = json.Unmarshal(data, &out)
	}
	return out, err
}

var errSilent = errors.New("it does not answer")

// ask repeats a request every heartbeat until any of them is answered, ctx ends or the server is gone.
func ask[Out any](ctx context.Context, n *Node, incarnation, verb string, message any) (out Out, err error) {
	ctx, cancel := context.WithCancel(ctx)
	var asking sync.WaitGroup
	defer asking.Wait()
	defer cancel()
	answers := make(chan Out, 1)
	for ctx.Err() == nil && n.directory.alive(incarnation) {
		asking.Go(func() {
			if out, err := askOnce[Out](ctx, n, incarnation, verb, message); err == nil {
				select {
				case answers <- out:
				default:
				}
			}
		})
		select {
		case out = <-answers:
			return out, nil
		case <-ctx.Done():
		case <-time.After(n.heartbeat):
		}
	}
	return out, errSilent
}

// every calls f each period, and whenever wake is signalled, until Close.
func (n *Node) every(period time.Duration, wake <-chan none, f func(now time.Time)) {
	n.running.Go(func() {
		ticker := time.NewTicker(period)
		defer ticker.Stop()
		for {
			select {
			case <-n.ctx.Done():
				return
			case <-ticker.C:
			case <-wake:
			}
			f(time.Now())
		}
	})
}

func signal(c chan<- none) {
	select {
	case c <- none{}:
	default:
	}
}

func (n *Node) terms(activity string) (loan.Terms, bool) {
	i := slices.IndexFunc(n.Activities, func(t loan.Terms) bool { return t.Activity == activity })
	if i < 0 {
		return loan.Terms{}, false
	}
	return n.Activities[i], true
}

// forget drops the entries that are older than memory.
func forget[K comparable](known map[K]time.Time, now time.Time) {
	for key, at := range known {
		if now.Sub(at) > memory {
			delete(known, key)
		}
	}
}
