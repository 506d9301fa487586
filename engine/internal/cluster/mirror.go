package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/loan"
	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// mirror holds the matches that are played on this server. It saves nothing.
type mirror struct {
	*Node
	// wake is signalled when a participant has news for its home.
	wake chan none

	mu      sync.Mutex
	matches map[string]*hostedMatch
	over    map[string]time.Time
	// participants holds those with a loan, by its epoch. tokens holds the ones not yet redeemed, and redeemed, by player, those not yet joined.
	participants map[uint64]*participant
	tokens       map[digest]*participant
	redeemed     map[uint64]*participant
}

// A hostedMatch is one match. It is its scene's Store.
type hostedMatch struct {
	mirror        *mirror
	key, activity string
	// opened is closed once scene or refusal is set.
	opened  chan none
	scene   *scene.Scene
	refusal string
	// participants holds one for each member, and never changes.
	participants map[uint64]*participant
}

func newMirror(n *Node) *mirror {
	return &mirror{
		Node: n, wake: make(chan none, 1), matches: map[string]*hostedMatch{}, over: map[string]time.Time{},
		participants: map[uint64]*participant{}, tokens: map[digest]*participant{}, redeemed: map[uint64]*participant{},
	}
}

func (m *mirror) start() {
	answer(m.Node, address(m.incarnation, verbOpen), m.open)
	hear(m.Node, address(m.incarnation, verbDrop), m.drop)
	hear(m.Node, address(m.incarnation, verbOffer), m.offered)
	hear(m.Node, address(m.incarnation, verbGrant), m.granted)
	answer(m.Node, address(m.incarnation, verbRejoin), m.expectAgain)
	m.every(m.heartbeat, nil, m.sweep)
	m.every(time.Hour, m.wake, func(now time.Time) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.report(now, false)
	})
}

func (m *mirror) load() (matches, participants int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, b := range m.matches {
		participants += b.taken()
	}
	return len(m.matches), participants
}

// taken counts the members who are here or may still come.
func (b *hostedMatch) taken() (n int) {
	for _, s := range b.participants {
		if !s.left {
			n++
		}
	}
	return n
}

// owes reports whether a home has yet to acknowledge a result.
func (m *mirror) owes() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, s := range m.participants {
		if len(s.results) > 0 {
			return true
		}
	}
	return false
}

// open opens a match's scene, once however often it is asked.
func (m *mirror) open(o opening, reply func(opened)) {
	m.mu.Lock()
	b := m.matches[o.Match]
	_, over := m.over[o.Match]
	if b == nil && !over {
		b = &hostedMatch{mirror: m, key: o.Match, activity: o.Result.Activity, opened: make(chan none), participants: map[uint64]*participant{}}
		m.matches[o.Match] = b
		params := b.admit(o.Result)
		m.running.Go(func() { b.open(o, params) })
	}
	m.mu.Unlock()
	if b == nil {
		reply(opened{"the match was refused, or is over"})
		return
	}
	m.running.Go(func() {
		<-b.opened
		reply(opened{b.refusal})
	})
}

// admit makes each member a participant, and returns the match as its modules read it.
func (b *hostedMatch) admit(r match.Result) []byte {
	for _, tickets := range r.Teams {
		for _, t := range tickets {
			for _, p := range t.Members {
				// Its offer comes after the rest of the placing, and then the realm's commit.
				b.participants[p.Player] = &participant{match: b, patience: time.Now().Add(2 * b.mirror.handover)}
			}
		}
	}
	return r.Params()
}

func (b *hostedMatch) open(o opening, params []byte) {
	m := b.mirror
	ctx, cancel := context.WithTimeout(m.ctx, m.handover)
	defer cancel()
	var sc *scene.Scene
	err := m.reads(o.Needs)
	if err == nil {
		sc, err = m.Realm.OpenMatch(ctx, o.Result.Template, params, b)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if b.scene = sc; err != nil {
		b.refusal = err.Error()
		b.finish()
	}
	close(b.opened)
}

// reads says why this server's modules cannot take such players, or nil.
func (m *mirror) reads(n needs) error {
	if err := m.Catalog.Missing(); err != nil {
		return err
	}
	for _, e := range m.Catalog.Current().Modules {
		own := &e.Module.Manifest
		if !slices.ContainsFunc(own.Subscriptions, func(s abi.Subscription) bool { return s.OnMirror }) {
			continue
		}
		// A carried count goes home under the key that it came with, so no migration may move it.
		exact := slices.ContainsFunc(own.Attributes, func(a abi.Attribute) bool { return slices.Contains(n.Carried, a.Name) })
		for _, schemas := range n.Schemas {
			theirs := schemas[own.Name]
			down := e.Down != nil && e.Down.Manifest.Schema >= theirs && e.Down.Manifest.DownTo <= own.Schema
			if theirs > own.Schema && !down || theirs != own.Schema && exact {
				return fmt.Errorf("its module %s has schema %d, and a player's data has %d; load the same version on the realm and the mirror", own.Name, own.Schema, theirs)
			}
		}
	}
	return nil
}

// drop gives up a match that will get no players, even ahead of its opening.
func (m *mirror) drop(o order) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.over[o.Match] = time.Now()
	if b := m.matches[o.Match]; b != nil {
		for _, s := range b.participants {
			s.dismiss("the match fell through")
		}
	}
}

func (b *hostedMatch) finish() {
	delete(b.mirror.matches, b.key)
	if b.mirror.over[b.key] = time.Now(); b.scene != nil {
		b.scene.Stop()
	}
}

// offered takes a loan. A refusal is for good: home may end the loan on hearing it.
func (m *mirror) offered(o offer) {
	if !incarnationPattern.MatchString(o.Home) {
		return
	}
	rows, carried := unpackRows("", o.Rows), unpackRows("", o.Carried)
	n, keys := needs{Schemas: []map[string]uint32{saved.Schemas(rows)}}, []string{}
	for _, r := range carried {
		name, _, _ := r.Attribute()
		n.Carried, keys = append(n.Carried, name), append(keys, r.Key)
	}
	err := m.reads(n)
	if o.Who.Realm == "" || slices.ContainsFunc(rows, func(r saved.Row) bool { return !loan.Borrowable(r) }) {
		err = errors.New("the offer is malformed")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if s := m.participants[o.Epoch]; s != nil {
		s.tell()
		return
	}
	var s *participant
	if b := m.matches[o.Match]; b != nil && b.scene != nil {
		s = b.participants[o.Who.Player]
	}
	if s == nil || s.left || s.home != "" {
		err = errors.New("the match is over, or the player is not in it")
	} else if err != nil {
		s.dismiss(err.Error())
	}
	if err != nil {
		m.send(address(o.Home, verbReport), reports{From: m.incarnation, Loans: []report{{Player: o.Who.Player, Epoch: o.Epoch, Refusal: err.Error()}}})
		return
	}
	s.who, s.home, s.epoch, s.token, s.rows, s.carried, s.patience = o.Who, o.Home, o.Epoch, o.Token, rows, keys, time.Now().Add(m.handover)
	m.participants[s.epoch], m.tokens[s.token] = s, s
	s.tell()
}

func (m *mirror) granted(g grants) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, grant := range g.Loans {
		if s := m.participants[grant.Epoch]; s != nil {
			s.take(grant, m.started.Add(time.Duration(g.Asked)))
		}
	}
}

// sweep gives up on who is overdue, closes the matches that everyone has left, and asks for every lease to be renewed.
func (m *mirror) sweep(now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, b := range m.matches {
		deserted := b.deserted()
		for _, s := range b.participants {
			if !s.left && s.player == nil && now.After(s.patience) {
				s.dismiss("the player did not come")
			} else if !s.left && deserted {
				s.player.Leave()
			}
		}
		if b.scene != nil && b.taken() == 0 {
			b.finish()
		}
	}
	for _, s := range m.participants {
		if s.checkLease(now); s.left && now.After(s.patience) {
			m.Log.Warn("a realm never took a player's last results", "realm", s.who.Realm, "player", s.who.Player, "results", len(s.results))
			s.forget()
		}
	}
	forget(m.over, now)
	m.report(now, true)
}

// report writes to the home of every participant, or only of those with news.
func (m *mirror) report(now time.Time, all bool) {
	type draft struct {
		loans []report
		bytes int
	}
	drafts := map[string]*draft{}
	post := func(home string) {
		m.send(address(home, verbReport), reports{m.incarnation, int64(now.Sub(m.started)), drafts[home].loans})
		delete(drafts, home)
	}
	for _, s := range m.participants {
		if !all && !s.news {
			continue
		}
		r, bytes := s.report()
		if d := drafts[s.home]; d != nil && d.bytes+bytes > maxReportBytes {
			post(s.home)
		}
		if drafts[s.home] == nil {
			drafts[s.home] = &draft{}
		}
		d := drafts[s.home]
		d.loans, d.bytes = append(d.loans, r), d.bytes+bytes
	}
	for home := range drafts {
		post(home)
	}
}

func (m *mirror) redeem(token digest) (seat.Identity, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.tokens[token]
	switch {
	case s == nil:
		return seat.Identity{}, errBadToken
	case s.lease.IsZero():
		return seat.Identity{}, &protocol.LoginError{Code: protocol.LoginUnavailable, Message: "the home realm has yet to grant the loan", RetryAfterMS: 50}
	}
	delete(m.tokens, token)
	m.redeemed[s.who.Player] = s
	return s.who, nil
}

func (m *mirror) join(who seat.Identity, link seat.Link) seat.Player {
	m.mu.Lock()
	s := m.redeemed[who.Player]
	if s == nil {
		m.mu.Unlock()
		p := scene.NewPlayer(who, link)
		p.Abandon(protocol.CloseReturn, "the match is over")
		return p
	}
	delete(m.redeemed, who.Player)
	if s.player != nil {
		defer m.mu.Unlock()
		return s.attend(link)
	}
	p, rows, to := scene.NewPlayer(who, s), s.rows, saved.Spot{Scene: s.match.scene.Name()}
	s.player, s.rows = p, nil
	attending := s.attend(link)
	p.SetLease(s.lease)
	m.mu.Unlock()
	m.Realm.Borrow(p, rows, to)
	p.SetStatus(abi.Away, s.match.activity, "")
	return attending
}

// Commit implements saved.Store. A batch is done at once: each participant holds back its own
// player's output, so that a home which is slow or dead holds up nobody else.
func (b *hostedMatch) Commit(batch saved.Batch, done func()) {
	posts := map[*participant][]post{}
	b.mirror.mu.Lock()
	for _, p := range batch.Posts {
		player, _ := p.To.Player()
		if s := b.participants[player]; s != nil && !s.left {
			posts[s] = append(posts[s], post{p.Message, p.Payload, p.Module})
		} else {
			b.mirror.Log.Warn("a post from a mirror is dropped: its player is not in the match, or has left it", "player", player, "message", p.Message)
		}
	}
	for s, list := range posts {
		s.add(result{Posts: list})
	}
	b.mirror.mu.Unlock()
	if done != nil {
		done()
	}
}

// Down implements saved.Store.
func (b *hostedMatch) Down() error { return nil }
