package gateway

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/internal/relay"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// handOver sends a client away. The fake realms seat it under the name of the token that it shows.
func handOver(player *fakeSeat, url string) {
	body, _ := json.Marshal(protocol.Handover{URL: url, Token: "out", HomeToken: "back"})
	player.Send(seat.Output{Frames: protocol.AppendFrame(nil, protocol.FrameHandover, body)})
	player.Close(protocol.CloseHandover, "")
}

func newMirror(t *testing.T, changes ...func(*Settings)) *rig {
	mirror := newRig(t, changes...)
	mirror.realm.name = "arena"
	return mirror
}

func expectJoined(t *testing.T, c *client.Client, scene string) {
	t.Helper()
	if e := next(t, c, client.Joined); e.Scene != scene {
		t.Fatalf("joined %s, want %s", e.Scene, scene)
	}
}

func TestAClientFollowsAHandOverThereAndBackAndSendsNothingTwice(t *testing.T) {
	onBothTransports(t, func(t *testing.T, o client.Options) {
		home, mirror := newRig(t), newMirror(t)
		o.EventBuffer = 1
		c, player := home.join("ada", o)
		// Two unread events hold the client in its old session.
		player.say(5001, nil)
		player.say(5001, nil)
		eventually(t, "the client is held", func() bool { return len(c.Events()) == 1 })
		handOver(player, mirror.http.URL)
		send(t, c, 5000, []byte("late"))
		next(t, c, client.Message)
		next(t, c, client.Message)
		if e := next(t, c, client.Refused); e.Number != 1 || e.Refusal != protocol.RefusedLeaving || strings.Contains(e.Reason, "may have") {
			t.Fatalf("got %+v", e)
		}
		expectJoined(t, c, "arena")
		if number, _ := c.Send(5000, []byte("away")); number != 1 || string(next(t, c, client.Message).Payload) != "away" {
			t.Fatalf("the first frame on the mirror is number %d, or another", number)
		}

		tries := 0
		home.realm.onLogin(func(protocol.LoginRequest, string) error {
			if tries++; tries < 3 {
				return &protocol.LoginError{Code: protocol.LoginAway, RetryAfterMS: 1}
			}
			return nil
		})
		mirror.seat("out").Close(protocol.CloseReturn, "")
		expectJoined(t, c, "town")
		if err := echo(t, c); err != nil || home.seat("back") == nil || len(player.numbers) != 0 {
			t.Errorf("%v; the first session took %v", err, player.numbers)
		}
		home.seat("back").Close(protocol.CloseKicked, "")
		expectClosed(t, c, protocol.CloseKicked)
	})
}

func TestAClientComesHomeFromASilentMirrorWithItsOwnCredentials(t *testing.T) {
	t.Parallel()
	home, mirror := newRig(t), newMirror(t, quickHeartbeat, func(s *Settings) { s.ResumeWindowMS = 1500 })
	way := mirror.relay(relay.Faults{})
	c, player := home.join("ada", client.Options{Via: func(address string) string {
		if address == mirror.Addr().String() {
			return way.Addr()
		}
		return address
	}})
	var proofs []string
	home.realm.onLogin(func(req protocol.LoginRequest, _ string) error {
		if proofs = append(proofs, req.Handover+req.Guest); req.Handover != "" {
			return &protocol.LoginError{Code: protocol.LoginBadCredentials}
		}
		return nil
	})
	handOver(player, mirror.http.URL)
	expectJoined(t, c, "arena")
	way.SetDown(true)
	expectJoined(t, c, "town")
	if home.seat("ada") == player || !slices.Equal(proofs, []string{"back", "ada"}) {
		t.Errorf("it showed %v", proofs)
	}
}

func TestAClientStaysOnAMirrorThroughAnOutageOfTwelveSeconds(t *testing.T) {
	t.Parallel()
	home, mirror := newRig(t), newMirror(t)
	way := mirror.relay(relay.Faults{})
	c, player := home.join("ada", client.Options{Via: func(address string) string {
		if address == mirror.Addr().String() {
			return way.Addr()
		}
		return address
	}})
	handOver(player, mirror.http.URL)
	expectJoined(t, c, "arena")
	way.SetDown(true)
	defer time.AfterFunc(12*time.Second, func() { way.SetDown(false) }).Stop()
	next(t, c, client.Resumed)
}

func TestAClientComesHomeFromAMirrorThatRefusesIt(t *testing.T) {
	t.Parallel()
	home, mirror := newRig(t), newMirror(t)
	mirror.realm.onLogin(func(protocol.LoginRequest, string) error {
		return &protocol.LoginError{Code: protocol.LoginBadCredentials}
	})
	c, player := home.join("ada", client.Options{})
	handOver(player, mirror.http.URL)
	if expectJoined(t, c, "town"); home.seat("back") == nil {
		t.Error("it did not use its home token")
	}
}

func TestLeavingAMirrorDoesNotGoHome(t *testing.T) {
	t.Parallel()
	home, mirror := newRig(t), newMirror(t)
	c, player := home.join("ada", client.Options{})
	handOver(player, mirror.http.URL)
	expectJoined(t, c, "arena")
	if err := c.Close(t.Context()); err != nil || c.Err() != nil || home.Stats().Logins != 1 {
		t.Errorf("%v, %v, %+v", err, c.Err(), home.Stats())
	}
}

func TestAServerThatIsDownIsUnreachableAndAStrangerIsNot(t *testing.T) {
	t.Parallel()
	for status, unreachable := range map[int]bool{http.StatusBadGateway: true, 0: true, http.StatusNotFound: false} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.WriteHeader(status)
		}))
		_, err := client.Dial(t.Context(), client.Options{URL: server.URL})
		server.Close()
		if err == nil || errors.Is(err, client.ErrUnreachable) != unreachable {
			t.Errorf("status %d gave %v", status, err)
		}
	}
}

func TestAClientWhoseHandOverIsNeverDeliveredIsToldOfATimeoutAndSoComesBack(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var lapsed atomic.Bool
	r.BeNode(Node{Lapsed: lapsed.Load, Listed: func(string) bool { return true }})
	c, player := r.join("ada", client.Options{ComebackWait: -1})
	lapsed.Store(true)
	player.Send(seat.Output{Frames: protocol.AppendFrame(nil, protocol.FrameHandover, []byte(`{"url": "http://127.0.0.1:1"}`))})
	player.Close(protocol.CloseHandover, "")
	_ = r.Close(expired()) // it reports what it has cut short
	if end := next(t, c, client.Closed); end.Code != protocol.CloseTimeout {
		t.Errorf("the session ended with %v: %s", end.Code, end.Reason)
	}
}
