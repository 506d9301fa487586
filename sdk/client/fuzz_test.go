package client

import (
	"encoding/json"
	"math"
	"net/url"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func FuzzAServerSettlesOnlyTheFramesThatWereSent(f *testing.F) {
	v := views(f)
	f.Add(protocol.AppendFrame(protocol.AppendAck(nil, 1), protocol.FrameView, v[0].Hex))
	f.Add(protocol.AppendRefused(protocol.AppendMessage(nil, 300, []byte("hi")), 1, 300, 1, "no"))
	f.Add(protocol.AppendFrame(protocol.AppendFrame(nil, protocol.FrameStatus, []byte(`{"status":"idle"}`)), protocol.FrameHandover, []byte(`{"url":"x"}`)))
	f.Add(protocol.AppendClose(nil, protocol.Close{Code: protocol.CloseKicked, Received: 3, Reason: "out"}))
	f.Fuzz(func(t *testing.T, stream []byte) {
		const sent = 2
		l := &conn{c: &Client{options: Options{NoPrediction: true}}, s: new(session)}
		for range sent {
			l.c.backlog.Add(protocol.AppendMessage(nil, 300, nil))
		}
		_, _ = l.inbox.Write(stream)
		for acked := uint64(0); ; acked = l.c.backlog.Acked() {
			kind, body, ok, _ := l.inbox.Next(protocol.MaxServerFrame)
			if !ok || l.obey(kind, body) != nil {
				break
			}
			if now := l.c.backlog.Acked(); now < acked || now > sent || (now == sent) != (len(l.c.backlog.Frames()) == 0) {
				t.Fatalf("%d frames are settled after %d, and %x is left", now, acked, l.c.backlog.Frames())
			}
		}
		if len(l.c.pending) > len(stream) {
			t.Errorf("%d bytes made %d events", len(stream), len(l.c.pending))
		}
	})
}

func FuzzALoginReplyThatPassesGivesASessionThatCanLive(f *testing.F) {
	key := make([]byte, 32)
	for _, ms := range [][2]int{{1000, 30000}, {1000, -1}, {math.MaxInt, 0}} {
		seed, _ := json.Marshal(protocol.LoginReply{
			Session: 1, Token: key[:protocol.TokenSize], ClientKey: key, ServerKey: key, KCP: ":7700", HeartbeatMS: ms[0], ResumeMS: ms[1],
		})
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var reply protocol.LoginReply
		if json.Unmarshal(body, &reply) != nil {
			return
		}
		s, err := newSession(&url.URL{Scheme: "http", Host: "127.0.0.1:1"}, reply)
		if err == nil && (s.heartbeat <= 0 || s.silence < s.heartbeat || s.expiry < s.silence) {
			t.Errorf("it pings every %v, and gives up after %v and %v", s.heartbeat, s.silence, s.expiry)
		}
	})
}
