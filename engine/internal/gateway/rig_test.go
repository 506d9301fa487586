package gateway

import (
	"context"
	"encoding/binary"
	"log/slog"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/internal/relay"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const patience = time.Minute

// A fakeRealm echoes messages at once, and gives a fresh view on joining and on Refresh.
type fakeRealm struct {
	name  string
	mu    sync.Mutex
	login func(protocol.LoginRequest, string) error
	local bool // of the latest login
	seats map[string]*fakeSeat
}

type fakeSeat struct {
	last seat.Input
	seat.Link
	realm *fakeRealm

	mu                        sync.Mutex
	numbers                   []uint64
	pauses, refreshes, leaves int
	room                      int  // unless 0, it is full once at so many frames, and again at twice as many
	full, mute, lazy          bool // refuses frames; does not echo; leaves Refresh and Leave to the test
	leaving                   bool
}

func (r *fakeRealm) Login(_ context.Context, req protocol.LoginRequest, address string, local bool) (seat.Identity, string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.local = local
	if r.login != nil {
		if err := r.login(req, address); err != nil {
			return seat.Identity{}, "", err
		}
	}
	return seat.Identity{Player: 1<<63 + 7, Name: req.Guest + req.Name + req.Handover}, "", nil
}

func (r *fakeRealm) onLogin(check func(protocol.LoginRequest, string) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.login = check
}

func (r *fakeRealm) Join(who seat.Identity, l seat.Link) seat.Player {
	r.mu.Lock()
	defer r.mu.Unlock()
	if old := r.seats[who.Name]; old != nil {
		old.Close(protocol.CloseReplaced, "logged in elsewhere")
	}
	s := &fakeSeat{Link: l, realm: r}
	r.seats[who.Name] = s
	s.sendFresh()
	return s
}

func (s *fakeSeat) sendFresh() {
	view := protocol.AppendReset([]byte{1}, 0, protocol.Reset{Scene: s.realm.name, Map: "field", TickRate: 20, Width: 64, Height: 64})
	view = protocol.AppendEnter(view, 0, protocol.Enter{Entity: 7, Kind: abi.Player})
	s.Send(seat.Output{View: protocol.AppendStand(protocol.AppendGait(view, 0, 4, 0, false, 0), 0, 12.5, 30.5, 0), Fresh: true})
}

func (s *fakeSeat) Receive(in seat.Input) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last = in; in.Frame == protocol.FrameLatest {
		id, payload, _ := protocol.ParseMessage(in.Payload)
		s.Send(seat.Output{Latest: protocol.AppendLatest(nil, protocol.Latest{ID: id, Payload: payload})})
		return true
	}
	if s.full || s.leaving || s.room > 0 && len(s.numbers) == s.room {
		s.room *= 2
		return false
	}
	s.numbers = append(s.numbers, in.Number)
	if in.Frame == protocol.FrameMessage && !s.mute {
		s.Send(seat.Output{Frames: protocol.AppendFrame(nil, in.Frame, in.Payload)})
	}
	return true
}

func (s *fakeSeat) Leaving() (leaving bool) {
	s.with(func() { leaving = s.leaving })
	return leaving
}

func (s *fakeSeat) Pause() { s.with(func() { s.pauses++ }) }

func (s *fakeSeat) Refresh() {
	s.with(func() {
		if s.refreshes++; !s.lazy {
			s.sendFresh()
		}
	})
}

func (s *fakeSeat) Leave() {
	s.with(func() {
		if s.leaves++; !s.lazy {
			s.Close(protocol.CloseBye, "")
		}
	})
}

func (s *fakeSeat) with(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *fakeSeat) get(n *int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return *n
}

func (s *fakeSeat) say(id uint16, payload []byte) {
	s.Send(seat.Output{Frames: protocol.AppendMessage(nil, id, payload)})
}

type rig struct {
	*Gateway
	t     testing.TB
	realm *fakeRealm
	http  *httptest.Server
}

func newRig(t testing.TB, changes ...func(*Settings)) *rig {
	return newRigAt(t, "127.0.0.1:0", changes...)
}

func newRigAt(t testing.TB, kcpAddr string, changes ...func(*Settings)) *rig {
	t.Helper()
	settings := DefaultSettings()
	settings.Sockets = 4
	for _, change := range changes {
		change(&settings)
	}
	r := &rig{t: t, realm: &fakeRealm{name: "town", seats: map[string]*fakeSeat{}}}
	var err error
	if r.Gateway, err = Listen(kcpAddr, settings, r.realm, slog.New(slog.DiscardHandler)); err != nil {
		t.Fatal(err)
	}
	r.http = httptest.NewServer(r.Handler())
	t.Cleanup(func() {
		_ = r.Close(expired())
		r.http.Close()
	})
	return r
}

func expired() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func unlimited(s *Settings) { s.MessageRate, s.MessageBurst, s.BacklogKiB = 100_000, 100_000, 16<<10 }

func quickHeartbeat(s *Settings) { s.HeartbeatMS = 150 }

func (r *rig) relay(f relay.Faults) *relay.Relay {
	r.t.Helper()
	way, err := relay.New(r.Addr().String(), f)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(way.Close)
	return way
}

// join returns once the client has had its joined event.
func (r *rig) join(name string, o client.Options) (*client.Client, *fakeSeat) {
	r.t.Helper()
	o.URL, o.Login.Guest = r.http.URL, name
	c, err := client.Dial(r.t.Context(), o)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = c.Close(expired()) })
	next(r.t, c, client.Joined)
	return c, r.seat(name)
}

func (r *rig) seat(name string) *fakeSeat {
	r.realm.mu.Lock()
	defer r.realm.mu.Unlock()
	return r.realm.seats[name]
}

// next skips to the next event of a kind. It skips no message or refusal.
func next(t testing.TB, c *client.Client, kind client.EventKind) client.Event {
	t.Helper()
	timeout := time.After(patience)
	for {
		select {
		case e, ok := <-c.Events():
			if e.Kind == kind {
				return e
			}
			if !ok || e.Kind == client.Message || e.Kind == client.Refused || e.Kind == client.Closed {
				t.Fatalf("got %s %d %v %q while waiting for %s", e.Kind, e.ID, e.Code, e.Reason, kind)
			}
		case <-timeout:
			t.Fatalf("no %s event", kind)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

func onBothTransports(t *testing.T, test func(*testing.T, client.Options)) {
	t.Parallel()
	t.Run("kcp", func(t *testing.T) { t.Parallel(); test(t, client.Options{}) })
	t.Run("websocket", func(t *testing.T) { t.Parallel(); test(t, client.Options{WebSocket: true}) })
}

func send(t testing.TB, c *client.Client, id uint16, payload []byte) {
	t.Helper()
	if _, err := c.Send(id, payload); err != nil {
		t.Fatal(err)
	}
}

// numbered is message i of a series, whose sizes vary from a part of a datagram to several.
func numbered(i int) []byte {
	return append(binary.LittleEndian.AppendUint32(nil, uint32(i)), make([]byte, i*i%2500)...)
}

func sendSeries(t testing.TB, c *client.Client, from, to int) {
	t.Helper()
	for i := from; i < to; i++ {
		send(t, c, 5000, numbered(i))
	}
}

func expectSeries(t testing.TB, c *client.Client, from, to int) {
	t.Helper()
	for i := from; i < to; i++ {
		if got := next(t, c, client.Message).Payload; string(got) != string(numbered(i)) {
			t.Fatalf("message %d came as % x, of %d bytes", i, got[:min(4, len(got))], len(got))
		}
	}
}
