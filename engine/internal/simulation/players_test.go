package simulation

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/simulation/testdata/game"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// nobody is the ID of a player who does not exist.
const nobody = 999

// A player is a person at a client, who remembers what they sent and were told.
type player struct {
	r    *run
	id   uint64
	name string
	// sessions are those that the server has not closed, and session is the one that the player plays on, if any.
	sessions []*session
	session  *session

	// nextSaved is above the serials of the orders that are saved.
	nextSaved int
	// latest is the answer to the last of their orders that has taken effect.
	latest game.Answer
	// faulty is set once they have done anything that may make a module fault.
	faulty bool
	// pings are the answers whose lazy counts are not yet known to be saved.
	pings []game.Answer
}

// An order is one that a player has sent, with what has come of it.
type order struct {
	game.Order
	sender         *player
	number         uint64
	sent           time.Time
	saved, refused bool
	// awaited is set for a request, whose answer must name it.
	awaited bool
}

// hermit is the one player who only pings, and whom nobody deals with. No durable change saves their lazy state for them.
func (r *run) hermit() *player { return r.players[0] }

// enrol makes the players' accounts.
func (r *run) enrol() {
	for i, name := range []string{"ann", "bob", "cat", "dan", "eve", "fay", "gus"}[:4+r.random.IntN(4)] {
		p := &player{r: r, id: uint64(i + 1), name: name}
		d := r.servers[0].disk
		var err error
		d.during(func() { err = storetest.Enter(r.t.Context(), d.Store, p.id, name) })
		r.must(err)
		r.players = append(r.players, p)
	}
}

func (r *run) join(p *player) {
	all := r.open()
	if len(all) == 0 {
		return
	}
	s := &session{player: p, began: time.Now(), entry: pick(r, all...), exposed: r.unburied}
	for _, earlier := range p.sessions {
		// Of two logins that are under way on different nodes, either may be the one that stays.
		if earlier.view == nil && earlier.entry != s.entry {
			return
		}
	}
	r.note("%s logs in at %s", p.name, s.entry.name)
	for _, earlier := range p.sessions {
		earlier.expect(protocol.CloseReplaced)
	}
	s.link = &link{session: s, server: s.entry}
	p.session, p.sessions = s, append(p.sessions, s)
	s.link.seat = s.entry.realm.Join(seat.Identity{Player: p.id, Account: p.id, Name: p.name}, s.link)
}

func (r *run) logIn() {
	if p := pick(r, r.players...); p.session == nil {
		r.join(p)
	} else if r.chance(6) {
		r.reach("login in place of another")
		r.order(p)
		r.join(p)
		r.order(p)
	}
}

func (r *run) logOut() {
	p := pick(r, r.players...)
	if r.order(p); p.session == nil {
		return
	}
	r.note("%s logs out", p.name)
	p.session.expect(protocol.CloseBye)
	p.session.leaving = true
	p.session.flush()
	if p.session = nil; r.chance(3) {
		r.reach("login as the last one leaves")
		r.join(p)
		r.order(p)
	}
}

// dropOut begins or ends an outage of a player's link, in which they get no views.
func (r *run) dropOut() {
	if s := pick(r, r.players...).session; s != nil {
		s.setPaused(!s.paused)
	}
}

func (r *run) move() {
	s := pick(r, r.players...).session
	switch {
	case s == nil:
	case r.chance(4):
		s.frame(protocol.FrameSteer, []byte{byte(r.random.IntN(256))})
	case r.chance(6):
		s.frame(protocol.FrameStop, nil)
	default:
		s.frame(protocol.FrameMove, protocol.AppendPosition(nil, mapSize*r.random.Float64(), mapSize*r.random.Float64()))
	}
}

func (r *run) send() { r.order(pick(r, r.players...)) }

// burst sends several orders of one player for the same tick.
func (r *run) burst() {
	p := pick(r, r.players...)
	for range 2 + r.random.IntN(6) {
		r.order(p)
	}
}

var verbs = slices.Concat(
	slices.Repeat([]string{"ping", "trade"}, 8), slices.Repeat([]string{"mail"}, 4), slices.Repeat([]string{"withdraw", "lend", "boast", "travel"}, 2),
	[]string{"give", "give", "deposit", "enter", "exit"},
)

// order sends a random order, if the player is online.
func (r *run) order(p *player) { r.orderTo(p, pick(r, verbs...)) }

func (r *run) orderTo(p *player, verb string) {
	if p.session == nil {
		return
	}
	o := game.Order{Serial: len(r.orders), Verb: verb, To: pick(r, r.players[1:]...).id, Gold: r.random.Int64N(30), DelayMS: r.random.Int64N(3000)}
	switch {
	case p == r.hermit():
		o.Verb = "ping"
	case r.chance(150):
		o.Verb = "kick"
		p.session.expect(protocol.CloseKicked)
	case r.chance(100):
		o.Verb, o.Fate = "bomb", pick(r, "error", "panic")
	case o.Verb == "travel":
		o.Where = pick(r, "town", "town", "town", "wilds", "wilds", "hall")
	case o.Verb == "enter":
		o.Where = pick(r, "a", "b", "c")
	case o.Verb == "mail" && r.chance(8):
		o.To = nobody
	case slices.Contains([]string{"deposit", "mail", "give", "lend"}, o.Verb) && r.chance(5):
		o.Fate = pick(r, "error", "error", "error", "panic")
	}
	switch {
	case r.chance(1000):
		o.Doom = "loop"
	case r.chance(100):
		o.Doom = pick(r, "panic", "guard-panic")
	case r.chance(12):
		o.Doom = pick(r, "error", "veto", "call")
	}
	p.session.send(o)
}

// riot has every player make the ledger fault, more often than it would be allowed to by itself.
func (r *run) riot() {
	r.reach("riot")
	for range 2 {
		for _, p := range r.players {
			if p.session != nil {
				p.session.send(game.Order{Serial: len(r.orders), Verb: "ping", Doom: "panic"})
			}
		}
	}
}

func (s *session) send(o game.Order) {
	r, p := s.r, s.player
	p.faulty = p.faulty || o.Fate == "panic" || faults(o)
	sent := &order{Order: o, sender: p, sent: time.Now(), awaited: r.chance(2)}
	frame := protocol.FrameMessage
	if sent.awaited {
		frame = protocol.FrameRequest
	}
	r.orders = append(r.orders, sent)
	r.note("%s sends %+v", p.name, o)
	sent.number, s.waiting = uint64(len(s.frames)+1), append(s.waiting, sent)
	s.frame(frame, append(binary.LittleEndian.AppendUint16(nil, game.OrderID), game.Encode(o)...))
}

func faults(o game.Order) bool {
	return o.Doom == "panic" || o.Doom == "guard-panic" || o.Doom == "loop"
}

// lazyPromise is how far lazily saved state may go back in a crash.
const lazyPromise = 5 * time.Second

func (r *run) checkLazySaves() {
	if due := time.Now().Add(-lazyPromise); due.After(r.lastUnwell) {
		for _, p := range r.players {
			p.checkPings(due)
		}
	}
}

// checkPings holds that the pings up to a time are saved.
func (p *player) checkPings(upTo time.Time) {
	for ; len(p.pings) > 0 && p.pings[0].AtMS <= upTo.UnixMilli(); p.pings = p.pings[1:] {
		p.r.reach("lazy save checked")
		if saved := p.r.books.of(p.id).Int("pings"); saved < p.pings[0].Pings {
			p.r.fail("%s had %d pings after order %d, and the database still has %d", p.name, p.pings[0].Pings, p.pings[0].Serial, saved)
		}
	}
}

// unsettled says what the player still waits for, if anything.
func (p *player) unsettled() string {
	s, saved := p.session, p.r.books.of(p.id)
	switch {
	case s == nil:
		return p.name + " is not online"
	case s.paused:
		s.setPaused(false)
		return p.name + " is in an outage"
	case len(p.sessions) > 1:
		return p.name + " has two sessions"
	case len(s.waiting) > 0:
		return fmt.Sprintf("order %+v has no answer", s.waiting[0].Order)
	case s.view == nil || s.own() != game.Claim{Player: p.id, Revision: saved.Int("revision"), Gold: saved.Int("gold")}:
		return fmt.Sprintf("%s sees %+v, and the database has %v", p.name, s.own(), saved)
	case saved["layout"] != nil && saved.Int("layout") != maxSchema:
		return p.name + " is not migrated"
	}
	return ""
}
