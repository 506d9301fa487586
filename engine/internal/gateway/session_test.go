package gateway

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/internal/relay"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func TestMessagesOfEverySizeComeBackWhole(t *testing.T) {
	onBothTransports(t, func(t *testing.T, o client.Options) {
		c, player := newRig(t).join("ada", o)
		if player.Address() != "127.0.0.1" || c.Player() != 1<<63+7 {
			t.Errorf("address %s, player %d", player.Address(), c.Player())
		}
		for _, size := range []int{0, 1, 125, 126, 1120, 1127, 1200, 16384, protocol.MaxPayload} {
			payload := make([]byte, size)
			_, _ = rand.NewChaCha8([32]byte{}).Read(payload)
			send(t, c, 5000, payload)
			if e := next(t, c, client.Message); e.ID != 5000 || !bytes.Equal(e.Payload, payload) {
				t.Fatalf("%d bytes came back as %d", size, len(e.Payload))
			}
		}
		if _, err := c.Send(5000, make([]byte, protocol.MaxPayload+1)); !errors.Is(err, client.ErrTooLarge) {
			t.Errorf("an oversized message gave %v", err)
		}
	})
}

func TestMessagesArriveOnceAndInOrderThroughLossAndPortChanges(t *testing.T) {
	t.Parallel()
	r := newRig(t, unlimited)
	way := r.relay(relay.Faults{Drop: 0.2, Repeat: 0.1, Reorder: 0.2, Seed: 1})
	c, player := r.join("ada", client.Options{Via: way.Via})
	const round, rounds = 150, 4
	for i := range rounds {
		sendSeries(t, c, i*round, (i+1)*round)
		expectSeries(t, c, i*round, i*round+10)
		if i < rounds-1 {
			way.ChangePorts()
		}
		expectSeries(t, c, i*round+10, (i+1)*round)
	}
	if err := c.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	next(t, c, client.Closed)
	player.with(func() {
		for i, number := range player.numbers {
			if number != uint64(i+1) || len(player.numbers) != round*rounds {
				t.Fatalf("frame %d of %d has number %d", i+1, len(player.numbers), number)
			}
		}
	})
	if s, w := r.Stats(), way.Stats(); s.AddressChanges+s.Resumes < rounds-1 || s.DroppedReplayed == 0 || w.Dropped == 0 || w.Reordered == 0 {
		t.Errorf("the network was not bad: %+v, %+v", s, w)
	}
}

func TestASessionOutlivesAnOutageAndResumesWithAFreshView(t *testing.T) {
	t.Parallel()
	r := newRig(t, quickHeartbeat, func(s *Settings) { s.MessageRate, s.MessageBurst = 200, 5 })
	way := r.relay(relay.Faults{})
	c, player := r.join("ada", client.Options{Via: way.Via})
	player.with(func() { player.mute, player.lazy, player.room = true, true, 8 })
	way.SetDown(true)
	next(t, c, client.Interrupted)
	eventually(t, "views pause", func() bool { return player.get(&player.pauses) > player.get(&player.refreshes) })
	stale := seat.Output{View: protocol.AppendStand([]byte{2}, 0, 1, 1, 0)}
	player.Send(stale)
	for i := range 40 {
		player.say(5000, numbered(i))
	}
	sendSeries(t, c, 0, 40) // far over the burst and the seat's room, but within the rate for the outage
	way.SetDown(false)

	expectSeries(t, c, 0, 40)
	eventually(t, "a fresh view is asked for", func() bool { return player.get(&player.pauses) == player.get(&player.refreshes) })
	player.Send(stale)
	player.say(5001, nil)
	next(t, c, client.Message)
	if x, _ := c.World().Position(); x != 12.5 {
		t.Errorf("a view from before the fresh one moved the player to %v", x)
	}
	player.with(func() { player.lazy = false })
	player.sendFresh()
	next(t, c, client.Refreshed)
	if err := c.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	player.with(func() {
		if len(player.numbers) != 40 || r.Stats().Resumes == 0 {
			t.Errorf("the realm got %d of 40 frames; %+v", len(player.numbers), r.Stats())
		}
	})
}

func TestABrokenWebSocketResumesWithNothingLostOrRepeated(t *testing.T) {
	t.Parallel()
	r := newRig(t, unlimited)
	c, player := r.join("ada", client.Options{WebSocket: true})
	for i := range 3 {
		sendSeries(t, c, i*200, i*200+100)
		expectSeries(t, c, i*200, i*200+1)
		s := player.Link.(*session)
		s.drive.Lock()
		socket := s.socket
		s.drive.Unlock()
		_ = socket.Conn.CloseNow()
		sendSeries(t, c, i*200+100, i*200+200)
		expectSeries(t, c, i*200+1, i*200+200)
	}
	if got := r.Stats().Resumes; got < 3 {
		t.Errorf("%d resumes", got)
	}
}

func TestASessionTimesOutOnBothSidesAndUnsentFramesAreRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, quickHeartbeat, func(s *Settings) { s.ResumeWindowMS = 1500 })
	way := r.relay(relay.Faults{})
	c, player := r.join("ada", client.Options{Via: way.Via})
	way.SetDown(true)
	send(t, c, 5000, nil)
	if e := next(t, c, client.Refused); e.Number != 1 || e.ID != 5000 || e.Refusal != protocol.RefusedLeaving || !strings.Contains(e.Reason, "may have") {
		t.Errorf("got %+v", e)
	}
	expectClosed(t, c, protocol.CloseTimeout)
	eventually(t, "the session is forgotten", func() bool { return r.find(player.Link.(*session).id) == nil })
	if s := r.Stats(); player.get(&player.leaves) != 1 || s.ClosedTimeout != 1 || s.Sessions != 0 {
		t.Errorf("%d leaves, %+v", player.leaves, s)
	}
}

func expectClosed(t *testing.T, c *client.Client, code protocol.CloseCode) client.Event {
	t.Helper()
	e := next(t, c, client.Closed)
	if end, ok := errors.AsType[*client.CloseError](c.Err()); e.Code != code || !ok || end.Code != code {
		t.Fatalf("closed with %v (%v), want %v", e.Code, c.Err(), code)
	}
	return e
}

func TestHeartbeatsKeepAnIdleSession(t *testing.T) {
	onBothTransports(t, func(t *testing.T, o client.Options) {
		r := newRig(t, quickHeartbeat)
		c, player := r.join("ada", o)
		eventually(t, "many heartbeats are answered", func() bool { return c.Stats().PacketsIn > 4*protocol.SilentHeartbeats })
		send(t, c, 5000, nil)
		if next(t, c, client.Message); player.get(&player.leaves) != 0 {
			t.Error("the session ended")
		}
	})
}

func TestAClientThatStopsReadingIsDroppedAndNobodyElseNotices(t *testing.T) {
	onBothTransports(t, func(t *testing.T, o client.Options) {
		r := newRig(t, unlimited, func(s *Settings) { s.BacklogKiB = 256 })
		reader, readerSeat := r.join("reader", o)
		o.EventBuffer = 1
		stuck, stuckSeat := r.join("stuck", o)
		for i := 0; stuckSeat.get(&stuckSeat.leaves) == 0; i += 20 {
			if i > 100_000 {
				t.Fatal("it was never dropped")
			}
			for j := range 20 {
				stuckSeat.say(5000, numbered(i+j))
				readerSeat.say(5000, numbered(i+j))
			}
			expectSeries(t, reader, i, i+20)
			if err := echo(t, reader); err != nil {
				t.Fatal(err)
			}
		}
		i := 0
		for e := range stuck.Events() {
			if e.Kind == client.Message {
				if !bytes.Equal(e.Payload, numbered(i)) {
					t.Fatalf("message %d is another", i)
				}
				i++
			}
		}
		if end, ok := errors.AsType[*client.CloseError](stuck.Err()); !ok || end.Code != protocol.CloseBacklog {
			t.Errorf("it ended with %v", stuck.Err())
		}
		if s := r.Stats(); s.ClosedBacklog != 1 || s.Sessions != 1 || reader.Err() != nil {
			t.Errorf("%+v, %v", s, reader.Err())
		}
	})
}

func echo(t *testing.T, c *client.Client) error {
	t.Helper()
	_, err := c.Send(5001, nil)
	if err == nil {
		next(t, c, client.Message)
	}
	return err
}

func TestViewsPauseForASlowLinkAndComeBackFresh(t *testing.T) {
	onBothTransports(t, func(t *testing.T, o client.Options) {
		r := newRig(t, func(s *Settings) { s.BacklogKiB = 128 })
		o.EventBuffer = 1
		c, player := r.join("ada", o)
		for range 3 {
			player.say(5000, nil)
		}
		// A sized record of an unknown kind, which clients skip.
		bulk := append([]byte{2, 0, 200, 0x80, 0x80, 2}, make([]byte, 1<<15)...)
		eventually(t, "views pause", func() bool {
			for range 8 {
				player.Send(seat.Output{View: bulk})
			}
			return player.get(&player.pauses) > 0
		})
		for range 3 {
			next(t, c, client.Message)
		}
		next(t, c, client.Refreshed)
	})
}

func TestCloseDeliversWhatWasSentAndThenItsReason(t *testing.T) {
	onBothTransports(t, func(t *testing.T, o client.Options) {
		r := newRig(t)
		o.Via = r.relay(relay.Faults{Drop: 0.2, Seed: 2}).Via
		c, player := r.join("ada", o)
		for i := range 100 {
			player.say(5000, numbered(i))
		}
		player.Close(protocol.CloseKicked, "enough")
		expectSeries(t, c, 0, 100)
		if e := expectClosed(t, c, protocol.CloseKicked); e.Reason != "enough" {
			t.Errorf("the reason is %q", e.Reason)
		}
		if _, err := c.Send(5000, nil); !errors.Is(err, client.ErrClosed) || player.get(&player.leaves) != 1 {
			t.Errorf("a late message gave %v; %d leaves", err, player.leaves)
		}
	})
}

func TestAGoodbyeDeliversWhatWasSentAndWaitsForTheLastAnswers(t *testing.T) {
	onBothTransports(t, func(t *testing.T, o client.Options) {
		r := newRig(t)
		c, _ := r.join("ada", o)
		sendSeries(t, c, 0, 100)
		if err := c.Close(t.Context()); err != nil {
			t.Fatal(err)
		}
		expectSeries(t, c, 0, 100)
		if e := next(t, c, client.Closed); e.Code != protocol.CloseBye || c.Err() != nil {
			t.Errorf("closed with %v, %v", e.Code, c.Err())
		}
		eventually(t, "the session is gone", func() bool { return r.Stats().Sessions == 0 })
	})
}

func TestAGoodbyeEndsEvenIfTheRealmNeverCloses(t *testing.T) {
	t.Parallel()
	c, player := newRig(t).join("ada", client.Options{})
	player.with(func() { player.lazy = true })
	if err := c.Close(t.Context()); err != nil || player.get(&player.leaves) != 1 {
		t.Errorf("%v; %d leaves", err, player.leaves)
	}
}

func TestASecondLoginReplacesTheFirstAndOutlivesItsCleanUp(t *testing.T) {
	onBothTransports(t, func(t *testing.T, o client.Options) {
		r := newRig(t)
		first, _ := r.join("ada", o)
		second, _ := r.join("ada", o)
		expectClosed(t, first, protocol.CloseReplaced)
		eventually(t, "one session is left", func() bool { return r.Stats().Sessions == 1 })
		if err := echo(t, second); err != nil {
			t.Fatal(err)
		}
	})
}

func TestEveryFramePastTheRateIsRefusedAndAFloodCloses(t *testing.T) {
	onBothTransports(t, func(t *testing.T, o client.Options) {
		r := newRig(t, func(s *Settings) { s.MessageRate, s.MessageBurst = 2, 10 })
		c, player := r.join("ada", o)
		const total = 1000
		sent := 0
		for ; sent < total; sent++ {
			if _, err := c.Send(5000, nil); err != nil {
				break
			}
		}
		echoed, refused := 0, map[protocol.Refusal]int{}
		for e := range c.Events() {
			switch e.Kind {
			case client.Message:
				echoed++
			case client.Refused:
				refused[e.Refusal]++
			}
		}
		taken := 0
		player.with(func() { taken = len(player.numbers) })
		if echoed != taken || echoed < 10 || refused[protocol.RefusedRate] < 2*floodSeconds ||
			echoed+refused[protocol.RefusedRate]+refused[protocol.RefusedLeaving] != sent {
			t.Errorf("of %d, %d were taken, %d echoed, and refused: %v", sent, taken, echoed, refused)
		}
		if end, ok := errors.AsType[*client.CloseError](c.Err()); !ok || end.Code != protocol.CloseProtocol {
			t.Errorf("it ended with %v", c.Err())
		}
	})
}

func TestAFrameThatTheSeatHasNoRoomForIsRefused(t *testing.T) {
	t.Parallel()
	c, player := newRig(t).join("ada", client.Options{})
	player.with(func() { player.full = true })
	number, _ := c.Move(3, 4)
	if e := next(t, c, client.Refused); e.Number != number || e.ID != protocol.MoveID || e.Refusal != protocol.RefusedRate {
		t.Errorf("got %+v", e)
	}
}

func TestAFrameOfAPlayerWhoHasLeftTheirSceneIsNotRefusedAsOneTooMany(t *testing.T) {
	t.Parallel()
	c, player := newRig(t).join("ada", client.Options{})
	player.with(func() { player.leaving = true })
	number, _ := c.Move(3, 4)
	if e := next(t, c, client.Refused); e.Number != number || e.Refusal != protocol.RefusedLeaving {
		t.Errorf("got %+v", e)
	}
}

func TestStoppingDeliversWhatIsQueuedAndRefusesLogins(t *testing.T) {
	onBothTransports(t, func(t *testing.T, o client.Options) {
		r := newRig(t)
		c, player := r.join("ada", o)
		for i := range 200 {
			player.say(5000, numbered(i))
		}
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		if err := r.Close(ctx); err != nil {
			t.Fatal(err)
		}
		expectSeries(t, c, 0, 200)
		expectClosed(t, c, protocol.CloseShutdown)
		_, err := client.Dial(ctx, client.Options{URL: r.http.URL, Login: protocol.LoginRequest{Guest: "bob"}})
		if refusal, ok := errors.AsType[*protocol.LoginError](err); !ok || refusal.Code != protocol.LoginUnavailable {
			t.Errorf("a late login gave %v", err)
		}
	})
}
