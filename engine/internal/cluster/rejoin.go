package cluster

import (
	"context"
	"crypto/rand"
	"sync/atomic"

	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A player whose client has dropped out stays in their match for as long as anyone else is there. Their next login at home
// gets a session that hands them over at once, with new tokens. So every client can rejoin, and needs no code for it.

// A rejoining asks a mirror to take a new token for a player who has dropped out.
type rejoining struct {
	Epoch uint64 `json:"epoch"`
	Token digest `json:"token"`
	// Once is set for a client that has given up on the mirror. It is refused unless its last token got it there.
	Once bool `json:"once,omitempty"`
}

// rejoined tells a realm's other nodes of a loan's new home token.
type rejoined struct {
	Player, Epoch uint64
	HomeToken     digest
}

// rejoin reports whether the mirror expects the player again.
func (l *lender) rejoin(ctx context.Context, n *absence, once bool) bool {
	ctx, cancel := context.WithTimeout(ctx, l.heartbeat)
	defer cancel()
	l.mu.Lock()
	loan, open := n.record, !n.recalled && !n.ending && l.directory.alive(n.Mirror)
	l.mu.Unlock()
	if !open {
		return false
	}
	h := protocol.Handover{Token: rand.Text(), HomeToken: rand.Text()}
	h.URL, _ = askOnce[string](ctx, l.Node, loan.Mirror, verbRejoin, rejoining{loan.Epoch, digestOf(h.Token), once}) // no answer is a no
	m := rejoined{loan.Who.Player, loan.Epoch, digestOf(h.HomeToken)}
	if h.URL == "" || !l.markRejoined(m) {
		return false
	}
	node.TellAll(l.Realm.Node, m)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rejoining[m.Player] = h
	return true
}

func (l *lender) markRejoined(m rejoined) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	n := l.loans[m.Player]
	if n == nil || n.Epoch != m.Epoch {
		return false
	}
	delete(l.byToken, n.HomeToken)
	n.HomeToken, l.byToken[m.HomeToken] = m.HomeToken, n
	return true
}

// letIn refuses the login of an account whose player is lent, unless they can rejoin their match.
func (l *lender) letIn(ctx context.Context, who seat.Identity) error {
	l.mu.Lock()
	n := l.byAccount[who.Account]
	l.mu.Unlock()
	if n == nil || n.Who.Player == who.Player && l.rejoin(ctx, n, false) {
		return nil
	}
	return l.stillAway(n)
}

// sendBack hands over a session whose login was let in to rejoin. It returns nil for any other.
func (l *lender) sendBack(who seat.Identity, link seat.Link) seat.Player {
	l.mu.Lock()
	defer l.mu.Unlock()
	h, rejoins := l.rejoining[who.Player]
	n := l.loans[who.Player]
	delete(l.rejoining, who.Player)
	if !rejoins || n == nil {
		return nil
	}
	h.URL = l.urlFor(link, n.Mirror, h.URL)
	sendAway(link, h)
	p := scene.NewPlayer(who, scene.Nowhere{})
	p.Abandon(protocol.CloseHandover, "")
	return p
}

// expectAgain answers with this server's URL, or with nothing if the player is connected or gone.
func (m *mirror) expectAgain(r rejoining, reply func(string)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.participants[r.Epoch]
	if s == nil || s.cut != "" || s.left || !s.dropped() || r.Once && s.token != "" {
		reply("")
		return
	}
	delete(m.tokens, s.token)
	s.token, m.tokens[r.Token] = r.Token, s
	reply(m.URL)
}

// An attendance is one session's hold on a borrowed player. It is the player as that session sees them.
type attendance struct {
	seat.Player
	participant *participant
	// paused is set during the session's outage, and over once it has no say any more.
	paused, over atomic.Bool
}

func (a *attendance) Receive(in seat.Input) bool { return !a.over.Load() && a.Player.Receive(in) }

func (a *attendance) Pause() {
	if !a.over.Load() {
		a.paused.Store(true)
		a.Player.Pause()
	}
}

func (a *attendance) Refresh() {
	if !a.over.Load() {
		a.paused.Store(false)
		a.Player.Refresh()
	}
}

// Leave keeps the place of a player whose session has run out in an outage.
func (a *attendance) Leave() {
	switch s := a.participant; {
	case a.over.Load():
	case a.paused.Load():
		s.match.mirror.mu.Lock()
		defer s.match.mirror.mu.Unlock()
		if s.attendance == a {
			s.detach(protocol.CloseTimeout, "the session has run out")
		}
	default:
		a.Player.Leave()
	}
}

func (s *participant) dropped() bool { return s.attendance != nil && s.attendance.paused.Load() }

// detach ends the session and not the stay. What is held for that session is never shown.
func (s *participant) detach(code protocol.CloseCode, reason string) {
	s.attendance.over.Store(true)
	if s.link != nil {
		s.link.Close(code, reason)
	}
	s.link, s.held, s.heldBytes = nil, nil, 0
}

// attend gives a participant's player to a session, under the mirror's lock.
func (s *participant) attend(link seat.Link) *attendance {
	if s.attendance != nil {
		s.detach(protocol.CloseReplaced, "the player has rejoined the match")
		s.player.Pause()
		s.player.Refresh()
		s.player.SetStatus(abi.Away, s.match.activity, "")
	}
	s.link, s.token, s.attendance = link, "", &attendance{Player: s.player, participant: s}
	return s.attendance
}

// deserted reports that no player of the match has a session any more.
func (b *hostedMatch) deserted() bool {
	for _, s := range b.participants {
		if !s.left && (s.link != nil || s.attendance == nil) {
			return false
		}
	}
	return true
}
