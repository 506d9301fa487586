package bench

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// The messages of testdata/transfer, and what it gives a new player of gold and of potions.
const (
	duelSignUp uint16 = 5000 + iota
	duelCancel
	duelAct
	duelStrike
	duelLeave
	duelAudit

	duelStock = 1000
)

const (
	duelPace = 50 * time.Millisecond
	// duelRewards is how many a player wins before leaving a match.
	duelRewards = 3
)

// A duelPlan is what a case wants of its players just now.
type duelPlan struct {
	// queue makes them sign up whenever they are idle, and withdraw cancel. linger keeps them fighting.
	queue, withdraw, linger atomic.Bool
}

// A duellist is one account with a KCP client that queues, fights and comes home. While it
// is away, a second client keeps trying to play the same account at home.
type duellist struct {
	name, home string
	plan       *duelPlan
	// reached is told of the client's own steps, and holds the duellist up until it returns.
	reached func(step string)
	away    atomic.Bool
	strikes int

	mu     sync.Mutex
	record duelRecord
}

// A duelRecord is all that a duellist has been shown.
type duelRecord struct {
	player uint64
	// shown holds the rewards shown as paid. stays counts the matches left in good order, with their rewards.
	shown []string
	stays int
	deeds []deed
	// audit is the last answer from home, which came at audited, while the status was as given.
	audit, status string
	audited       time.Time
}

// A deed is a message that took effect, in a match or else at home, in the tick of the given time.
type deed struct {
	match uint64
	atMS  int64
}

func (d *duellist) note(f func(r *duelRecord)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f(&d.record)
}

func (d *duellist) read() (r duelRecord) {
	d.note(func(now *duelRecord) { r = *now })
	return r
}

func (d *duellist) dial(ctx context.Context) (*client.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	return client.Dial(ctx, client.Options{ComebackWait: -1, URL: d.home, Login: protocol.LoginRequest{Guest: d.name}, OwnEventsOnly: true})
}

// run plays until ctx ends, and logs in again whenever a client ends, as a person would.
func (d *duellist) run(ctx context.Context) {
	var twin sync.WaitGroup
	defer twin.Wait()
	twin.Go(func() { d.intrude(ctx) })
	for ; ctx.Err() == nil; time.Sleep(2 * duelPace) {
		if c, err := d.dial(ctx); err == nil {
			d.note(func(r *duelRecord) { r.player = c.Player() })
			(&duelSession{duellist: d, client: c}).play(ctx)
			d.away.Store(false)
			hangUp(c)
		}
	}
}

func hangUp(c *client.Client) {
	ctx, cancel := context.WithTimeout(context.Background(), 4*duelPace)
	defer cancel()
	_ = c.Close(ctx) // its server may be dead
}

// intrude is the second client.
func (d *duellist) intrude(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(duelPace) {
		if !d.away.Load() {
			continue
		}
		c, err := d.dial(ctx)
		if err != nil {
			continue
		}
		timeout := time.AfterFunc(time.Second, func() { abandon(c) })
		for e := range c.Events() {
			if e.Kind == client.Joined {
				_, _ = c.Send(duelAct, nil) // a client that has ended does nothing
			} else if e.Kind == client.Message {
				d.acted(e.Payload)
				break
			}
		}
		timeout.Stop()
		hangUp(c)
	}
}

func (d *duellist) acted(answer []byte) {
	var act deed
	if _, err := fmt.Sscan(string(answer), &act.match, &act.atMS); err == nil {
		d.note(func(r *duelRecord) { r.deeds = append(r.deeds, act) })
	}
}

// A duelSession is one client's life.
type duelSession struct {
	*duellist
	client *client.Client
	// place is "town" or "arena", or empty on the way. turn and won count from coming there.
	place, status string
	turn, won     int
	// signedUp is set from a sign-up until the next status, and leaving from asking to leave a match.
	signedUp, leaving bool
}

func (s *duelSession) play(ctx context.Context) {
	pace := time.NewTicker(duelPace)
	defer pace.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-pace.C:
			s.act()
		case e, open := <-s.client.Events():
			if !open {
				return
			}
			s.hear(e)
		}
	}
}

func (s *duelSession) say(id uint16, text string) {
	_, _ = s.client.Send(id, []byte(text)) // what is lost with a session is said again in the next
}

func (s *duelSession) act() {
	s.turn++
	switch s.place {
	case "arena":
		s.say(duelAct, "")
		if s.won >= duelRewards && !s.plan.linger.Load() && !s.leaving {
			// The last reward and the leaving share a tick.
			s.strike()
			s.say(duelLeave, "")
			s.leaving = true
		} else if s.turn%3 == 0 && !s.leaving {
			s.strike()
		}
	case "town":
		if s.turn%3 == 0 {
			s.say(duelAct, "")
			s.say(duelAudit, "")
		}
		if s.status == "idle" && !s.signedUp && s.plan.queue.Load() {
			s.say(duelSignUp, "duel")
			s.signedUp = true
		} else if s.status != "idle" && s.plan.withdraw.Load() {
			s.say(duelCancel, "")
		}
	}
}

func (s *duelSession) strike() {
	s.strikes++
	s.say(duelStrike, strconv.Itoa(s.strikes))
}

func (s *duelSession) hear(e client.Event) {
	switch {
	case e.Kind == client.Joined:
		s.place, _, _ = strings.Cut(e.Scene, "#")
		s.status, s.turn, s.won, s.signedUp, s.leaving = "idle", 0, 0, false, false
	case e.Kind == client.Status:
		s.status, s.signedUp = e.Status.Status, false
	case e.Kind == client.Refused && e.ID == duelSignUp:
		s.signedUp = false
	case e.Kind == client.Travelling:
		s.place = ""
		if s.away.Store(e.URL != s.home); e.URL != s.home {
			s.reached(stepToMirror)
			return
		}
		if s.leaving && e.Reason == "the match is over" {
			s.note(func(r *duelRecord) { r.stays++ })
		}
		s.reached(stepToHome)
	case e.Kind != client.Message:
	case e.ID == duelAct:
		s.acted(e.Payload)
	case e.ID == duelStrike:
		s.won++
		s.note(func(r *duelRecord) { r.shown = append(r.shown, string(e.Payload)) })
	case e.ID == duelAudit:
		s.note(func(r *duelRecord) { r.audit, r.status, r.audited = string(e.Payload), s.status, time.Now() })
	}
	if s.signedUp {
		s.note(func(r *duelRecord) { r.status = "requested" })
	}
}
