package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/internal/relay"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	// soakSlots is how many bots play at once. A slot is filled again as soon as its bot has gone.
	soakSlots = 100
	// One slot in socketEvery is on WebSocket, and one in passwordEvery has accounts in place of guests.
	socketEvery, passwordEvery = 5, 24
	// A bot plays for shortestStay, and twice more for up to halfStay, with some trouble on its link between.
	shortestStay, halfStay = 10 * time.Second, time.Minute
	// longestOutage leaves a busy machine time to resume within the server's 30 s.
	longestOutage = 20 * time.Second
	// halfOpen is how long the server hears nothing of a vanished bot's connection, which is longer than its session lasts.
	halfOpen = 45 * time.Second
	// regulars is how many of a slot's latest players may return.
	regulars = 4
)

// badLink is what happens to KCP in each direction.
var badLink = relay.Faults{Drop: 0.05, Repeat: 0.01, Reorder: 0.05, Delay: 40 * time.Millisecond}

// A crowd is bots that keep coming and going.
type crowd struct {
	server *server
	cast   Cast
	ledger *soakLedger
	// names holds each slot's players, the newest last.
	names [soakSlots][]string
	// doomed is set before the server is stopped, which ends every session.
	doomed atomic.Bool
}

func newCrowd(s *server, cast Cast, ledger *soakLedger) *crowd {
	return &crowd{server: s, cast: cast, ledger: ledger}
}

// enter fills the slots, until leave has been called and has waited for them to empty.
func (cr *crowd) enter(ctx context.Context) (leave func()) {
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	for slot := range soakSlots {
		running.Go(func() {
			for wait := 10 * time.Second; pause(ctx, rand.N(wait)) == nil; wait = 2 * time.Second {
				v := &visit{crowd: cr, slot: slot}
				if err := v.run(ctx); err != nil && !cr.doomed.Load() {
					cr.ledger.fail(fmt.Errorf("%s: %w", v.name, err))
				}
				running.Go(func() { v.hangUp(ctx) })
			}
		})
	}
	return func() { stop(); running.Wait() }
}

// A visit is one bot from its login until it has gone, on a link of its own.
type visit struct {
	*crowd
	slot int
	name string
	udp  *relay.Relay  // or
	tcp  *relay.Stream // for WebSocket

	joined   bool
	troubled atomic.Bool // its link has had an outage
}

func (v *visit) run(ctx context.Context) error {
	c, err := v.logIn(ctx)
	if c == nil {
		return err
	}
	defer abandon(c)
	playing, stop := context.WithCancel(ctx)
	var bot sync.WaitGroup
	bot.Go(func() {
		defer stop()
		v.cast.Play(playing, c, v.slot, v.name, v.watch)
	})
	stayed := pause(playing, shortestStay+rand.N(halfStay)) == nil && v.trouble(playing) == nil && pause(playing, rand.N(halfStay)) == nil
	stop()
	bot.Wait()
	end, _ := errors.AsType[*client.CloseError](c.Err())
	switch {
	// The ticket of a player who vanished may become a match between their next login and its first frame.
	case !v.joined && end != nil && end.Code == protocol.CloseRefused && strings.Contains(end.Reason, "is away in a match"):
		v.ledger.note("login: " + protocol.LoginAway)
		return nil
	case c.Err() != nil:
		return c.Err()
	case stayed && !v.joined && !v.troubled.Load():
		return errors.New("it logged in, but never joined a scene")
	case rand.N(4) == 0 || v.doomed.Load():
		v.setDown(true)
		v.ledger.did("vanishings")
		return nil
	}
	return v.sayGoodbye(c)
}

// logIn returns no client and no error if the server asks for another try, or ctx ends.
func (v *visit) logIn(ctx context.Context) (c *client.Client, err error) {
	known := v.names[v.slot]
	fresh := len(known) == 0 || rand.N(5) == 0
	if v.name = fmt.Sprintf("bot%d-%d", v.slot, len(known)); !fresh {
		v.name = known[len(known)-1-rand.N(min(len(known), regulars))]
	}
	o := client.Options{ComebackWait: -1, URL: v.server.url, Login: protocol.LoginRequest{Guest: v.name}, OwnEventsOnly: true}
	deeds := []string{map[bool]string{true: "new_players", false: "returns"}[fresh]}
	if v.slot%passwordEvery == 0 {
		o.Login, deeds = protocol.LoginRequest{Name: v.name, Password: v.server.token + "-bots", Register: fresh}, append(deeds, "password_logins")
	}
	if v.slot%socketEvery == 0 {
		if v.tcp, err = relay.NewStream(strings.TrimPrefix(v.server.url, "http://")); err != nil {
			return nil, err
		}
		o.URL, o.WebSocket, deeds = "http://"+v.tcp.Addr(), true, append(deeds, "websocket_logins")
	} else {
		faults := badLink
		faults.Seed = rand.Uint64()
		if v.udp, err = relay.New(v.server.kcp, faults); err != nil {
			return nil, err
		}
		o.Via = v.udp.Via
	}
	c, err = client.Dial(context.WithoutCancel(ctx), o)
	// A player who vanished from a match is away until the mirror gives them up, and a busy machine makes the realm full.
	if refusal, ok := errors.AsType[*protocol.LoginError](err); ok && (refusal.Code == protocol.LoginAway || refusal.Code == protocol.LoginFull) {
		v.ledger.note("login: " + refusal.Code)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if fresh {
		v.names[v.slot] = append(known, v.name)
	}
	for _, deed := range deeds {
		v.ledger.did(deed)
	}
	return c, nil
}

// trouble gives a third of the bots an outage, and as many a new port.
func (v *visit) trouble(ctx context.Context) error {
	switch roll := rand.N(3); {
	case roll == 0:
		v.troubled.Store(true)
		v.setDown(true)
		defer v.setDown(false)
		return pause(ctx, rand.N(longestOutage))
	case roll == 1 && v.udp != nil:
		v.udp.ChangePorts()
		v.ledger.did("port_changes")
	}
	return nil
}

func (v *visit) setDown(down bool) {
	if v.tcp != nil {
		v.tcp.SetDown(down)
	} else {
		v.udp.SetDown(down)
	}
}

func (v *visit) watch(e client.Event) {
	if v.doomed.Load() {
		return
	}
	switch e.Kind {
	case client.Joined:
		v.joined = true
	case client.Resumed:
		v.ledger.did("resumes")
	case client.Status:
		if e.Status.Code != "" {
			v.ledger.note("ticket: " + e.Status.Code)
		}
	case client.Travelling:
		// A client goes home however its stay on a mirror ends, so a broken session there shows only here.
		if e.Code == protocol.CloseHandover {
			v.ledger.did("handovers")
		} else if e.Code != protocol.CloseReturn && !v.troubled.Load() {
			v.ledger.fail(fmt.Errorf("%s: on a mirror, %w", v.name, &client.CloseError{Code: e.Code, Reason: e.Reason}))
		}
	case client.Refused:
		switch e.Refusal {
		case protocol.RefusedByModule, protocol.RefusedNoPath, protocol.RefusedHomeOnly, protocol.RefusedLeaving: // all part of play
		default:
			v.ledger.fail(fmt.Errorf("%s: message %d was refused: %s", v.name, e.ID, e.Reason))
		}
	default:
	}
}

func (v *visit) sayGoodbye(c *client.Client) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	go func() {
		for range c.Events() {
		}
	}()
	// Its other error is for frames that a hand-over left behind.
	if err := c.Close(ctx); errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("its goodbye went unanswered for %v", patience)
	}
	v.ledger.did("goodbyes")
	return nil
}

// hangUp ends the link, but not before the server has had to find out by itself that nobody is there.
func (v *visit) hangUp(ctx context.Context) {
	if v.tcp != nil {
		_ = pause(ctx, halfOpen) // when the crowd leaves, it need not wait
		v.tcp.Close()
	} else if v.udp != nil {
		v.udp.Close()
		stats := v.udp.Stats()
		v.ledger.add("datagrams_lost", stats.Dropped)
		v.ledger.add("datagrams_reordered", stats.Reordered)
	}
}
