package gateway

import (
	"encoding/json"
	"log/slog"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func TestAForwardedLoginCountsAsItsClientAndNeverAsLocal(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *Settings) { s.TrustedProxies = []string{"127.0.0.1"} })
	var log strings.Builder
	r.log = slog.New(slog.NewTextHandler(&log, nil))
	var seen string
	r.realm.onLogin(func(_ protocol.LoginRequest, address string) error { seen = address; return nil })
	for _, c := range []struct{ from, header, value, as string }{
		{"127.0.0.1", "Accept", "*/*", "127.0.0.1"},
		{"127.0.0.1", "X-Forwarded-For", "192.0.2.9:51234", "192.0.2.9"},
		{"127.0.0.1", "X-Forwarded-For", "[2001:db8::1]:443", "2001:db8::1"},
		{"127.0.0.1", "X-Forwarded-For", "[2001:db8::2]", "2001:db8::2"},
		{"127.0.0.1", "X-Forwarded-For", "junk,\t::ffff:192.0.2.8,127.0.0.1:80", "192.0.2.8"},
		{"127.0.0.1", "X-Forwarded-For", "127.0.0.1", "127.0.0.1"},
		{"127.0.0.1", "X-Forwarded-For", "192.0.2.9, unknown", "127.0.0.1"},
		{"127.0.0.1", "X-Real-IP", "192.0.2.9", "127.0.0.1"},
		{"127.0.0.1", "Forwarded", "for=192.0.2.9", "127.0.0.1"},
		{"[::1]", "X-Forwarded-For", "192.0.2.9", "::1"},
		{"[::1]", "X-Forwarded-For", "192.0.2.7", "::1"},
	} {
		r.post(c.from, guest, c.header, c.value)
		if seen != c.as || r.realm.local != (c.header == "Accept") {
			t.Errorf("%+v came from %s, local %v", c, seen, r.realm.local)
		}
	}
	for _, warning := range []string{"gateway.trusted_proxies", "does not set", "no IP address"} {
		if n := strings.Count(log.String(), warning); n != 1 {
			t.Errorf("%q was said %d times in:\n%s", warning, n, &log)
		}
	}
}

func TestOnlyStatus1000EndsASession(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var reply protocol.LoginReply
	_, res := r.post("127.0.0.1", guest)
	_ = json.Unmarshal(res.Body.Bytes(), &reply)
	for i, status := range []websocket.StatusCode{1001, 1012, 3000, 1000} {
		conn := r.socket(reply, uint32(i+1), nil)
		_, first, err := conn.Read(t.Context())
		if kind, _, _, _ := protocol.SplitFrame(first, protocol.MaxServerFrame); err != nil || kind != protocol.FrameAck {
			t.Fatalf("link %d began with % x, %v", i+1, first, err)
		}
		_ = conn.Close(status, "")
		seat := r.seat("ada")
		eventually(t, "the close is noticed", func() bool { return seat.get(&seat.pauses) > i || seat.get(&seat.leaves) > 0 })
		if left := seat.get(&seat.leaves) > 0; left != (status == 1000) {
			t.Fatalf("after status %d, left is %v", status, left)
		}
	}
}

func TestASessionKnowsTheURLByWhichItsClientCame(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ public, said, proto, want string }{
		{"https://play.example", "http://localhost:8080/game", "", "http://localhost:8080/game"},
		{"https://play.example/game", "", "", "https://play.example/game"},
		{"", "", "", "http://example.com"},
		{"", "javascript:1", "https", "https://example.com"},
	} {
		r := newRig(t, func(s *Settings) { *s = s.At(c.public) })
		var reply protocol.LoginReply
		_, res := r.post("127.0.0.1", `{"guest":"ada","url":"`+c.said+`"}`, "X-Forwarded-Proto", c.proto)
		_ = json.Unmarshal(res.Body.Bytes(), &reply)
		if got := r.find(reply.Session).LoginURL(); got != c.want {
			t.Errorf("%+v gave %s", c, got)
		}
	}
}
