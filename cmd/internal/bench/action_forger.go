package bench

import (
	"context"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"github.com/coder/websocket"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// forgedTicks is how far back a forger dates what its client has seen: 450 ms in the arena.
const forgedTicks = 27

// newForger starts a proxy to a server, which turns an honest WebSocket client into one that lies about its time.
func newForger(server string) *httptest.Server {
	to, _ := url.Parse(server) // the server has printed it
	plain := httputil.NewSingleHostReverseProxy(to)
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") == "" {
			plain.ServeHTTP(w, r)
			return
		}
		front, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		back, _, err := websocket.Dial(r.Context(), server+r.URL.Path, nil)
		if err != nil {
			_ = front.CloseNow()
			return
		}
		back.SetReadLimit(-1)
		go pump(r.Context(), front, back, func(message []byte) []byte { return message })
		greeted := false
		pump(r.Context(), back, front, func(message []byte) []byte {
			if !greeted { // the first is the hello
				greeted = true
				return message
			}
			return forge(message)
		})
	}))
}

func pump(ctx context.Context, to, from *websocket.Conn, edit func([]byte) []byte) {
	for {
		kind, message, err := from.Read(ctx)
		if err != nil || to.Write(ctx, kind, edit(message)) != nil {
			_ = to.CloseNow() // the other direction then ends too
			return
		}
	}
}

// forge dates the moments among some whole frames back.
func forge(frames []byte) (forged []byte) {
	for {
		t, body, n, _ := protocol.SplitFrame(frames, math.MaxInt32)
		if n == 0 {
			return append(forged, frames...)
		}
		if m, err := protocol.ParseMoment(body); t == protocol.FrameMoment && err == nil {
			m.Seen -= forgedTicks
			forged = protocol.AppendMoment(forged, m)
		} else {
			forged = append(forged, frames[:n]...)
		}
		frames = frames[n:]
	}
}
