package realm

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/codec"
	"github.com/hotbay-engine/hotbay/engine/internal/group"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A player changes node in four steps. This node passes them on in a commit that follows their last save. It then freezes
// their session, and sends the next node their character and the input that has had no turn. That answers with a session of
// its own, to which the client is sent, and claims them. If either node dies on the way, the player is saved and nobody's.

// A traveller is a stay on its way to another node.
type traveller struct {
	Who  seat.Identity
	Stay uint64
	// Session is nil if the client has left meanwhile.
	Session   *seat.Session
	Inputs    []seat.Input
	Mailed    uint64
	Heard     map[saved.NodeID]uint64
	Forwarded []*forwarded
	GivenUp   []uint64
}

// An arrival is a player between two scenes.
type arrival struct {
	Traveller traveller
	Character scene.Character
}

// handOver needs the lock, and returns at once.
func (r *Realm) handOver(st *stay, c scene.Character, to saved.NodeID) {
	r.handing[to]++
	r.Store.Commit(saved.Batch{Transfers: saved.Transfers(to, ownersOf(st.player.Identity)...)}, func() {
		c.Abroad()
		session := freeze(st.player)
		r.mu.Lock()
		countDown(r.handing, to)
		t, finish := r.depart(st, session, to)
		node.Ask(r.Node, to, arrival{t, c}, func(frame []byte, _ error) { r.redirect(st.player, session, frame) })
		r.mu.Unlock()
		finish()
	})
}

// freeze must not be called under the lock, for which the session may be waiting.
func freeze(p *scene.Player) *seat.Session {
	if link, moves := p.Link().(seat.Mover); moves {
		if session, alive := link.Freeze(); alive {
			return &session
		}
	}
	return nil
}

// depart ends a stay that goes on at another node, to which all that comes for the player is forwarded from now on. It
// needs the lock, which the caller must keep until it has sent the traveller off, and call finish without.
func (r *Realm) depart(st *stay, session *seat.Session, to saved.NodeID) (t traveller, finish func()) {
	p := st.player
	inputs, tellMissed := p.Unload()
	t = traveller{p.Identity, p.Stay, session, inputs, st.mailed, r.heardBy(st), nil, st.givenUp}
	st.eachForwarded(func(q *forwarded) { t.Forwarded = append(t.Forwarded, q) })
	w := r.whereabouts[p.Player]
	w.Node, w.passed = to, true
	r.note(w)
	r.groups.Arrive(group.Key{Player: p.Player}, p.Name, group.Elsewhere{})
	r.redirecting++
	ended := r.end(st)
	return t, func() {
		ended()
		tellMissed()
	}
}

// redirect sends a client the frame that leads to its next node. Without one, the client must log in again.
func (r *Realm) redirect(p *scene.Player, session *seat.Session, frame []byte) {
	switch {
	case session == nil:
		p.Link().Close(protocol.CloseBye, "")
	case len(frame) > 0:
		p.Link().Send(seat.Output{Frames: frame})
		p.Link().Close(protocol.CloseHandover, "the player is on another node")
	default:
		p.Link().Close(protocol.CloseShutdown, "the server for your part of the world does not answer")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.redirecting--
	if w := r.whereabouts[p.Player]; w.passed && !slices.ContainsFunc(r.Node.Peers(), func(m node.Member) bool { return m.ID == w.Node }) {
		r.goOffline(p.Player, w.Stamp)
	}
}

func (r *Realm) takeTraveller(from saved.NodeID, a arrival, reply func([]byte, error)) {
	st, frame := r.seatTraveller(a.Traveller)
	reply(frame, nil)
	r.inherit(from, ownersOf(a.Traveller.Who), func(stamp uint64, granted bool) {
		if r.welcome(st, stamp, granted) {
			r.place(st.player, a.Character)
		}
	})
}

// seatTraveller begins the stay of a player from another node. The frame is empty if they have no session here.
func (r *Realm) seatTraveller(t traveller) (st *stay, frame []byte) {
	join := func(link seat.Link) seat.Player {
		p := scene.NewPlayer(t.Who, link)
		p.Stay = t.Stay
		p.Load(codec.Point(t.Inputs))
		st = r.takeIn(p, t)
		return p
	}
	if t.Session != nil {
		frame, _ = r.Resume(t.Who, *t.Session, join) // without room for it, the client logs in again
	}
	if st == nil {
		join(scene.Nowhere{}).Leave()
	}
	return st, frame
}

func (r *Realm) takeIn(p *scene.Player, t traveller) *stay {
	r.mu.Lock()
	// A login that has been waiting here for their last node to let go now waits behind them.
	login, closing := r.accounts[p.Account], r.closing
	if login != nil {
		r.players.Delete(login.player.Player)
	}
	st := r.list(p)
	st.claimed, st.loaded, st.mailed, st.heard, st.givenUp = true, true, t.Mailed, maps.Clone(t.Heard), t.GivenUp
	st.stamp = r.whereabouts[p.Player].Stamp
	for _, q := range t.Forwarded {
		st.asked.Store(q.Number, q)
		r.doubting = r.doubting || q.Doubted
	}
	r.catchUp(st)
	if login != nil {
		st.next, st.after = cmp.Or(login.next, login.player), login.after
	}
	r.mu.Unlock()
	switch {
	case login != nil && login.next != nil:
		login.player.Abandon(protocol.CloseReplaced, replaced)
		fallthrough
	case login != nil:
		p.Evict(protocol.CloseReplaced, replaced)
	case closing:
		p.Evict(protocol.CloseShutdown, "the server is stopping")
	}
	return st
}

// welcome follows the claim of a traveller, and reports whether they stay.
func (r *Realm) welcome(st *stay, stamp uint64, granted bool) bool {
	p := st.player
	if !granted {
		p.Abandon(protocol.CloseShutdown, "the server for your part of the world has failed")
		r.left(p, nil)
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	st.stamp = stamp
	r.settle(st, r.whereabouts[p.Player].Scene)
	r.groups.Arrive(group.Key{Player: p.Player}, p.Name, p)
	var mail saved.Batch
	r.giveMail(st, &mail)
	if len(mail.Rows) > 0 {
		r.Store.Commit(mail, nil)
	}
	return true
}
