// Package botstest is a tiny WebSocket-only server, written from docs/protocol.md,
// for the tests of the terminal client and the bots.
package botstest

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/coder/websocket"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

// What the server does with a message's ID. It refuses all others.
const (
	Echo = 5000
	Kick = 5001 // the payload is the reason
	Set  = 5002 // the payload becomes the attribute "title"
)

// Side is the width and height of the map. A move to its last quarter, eastwards, has no path; any other arrives at once.
const Side = 200

// Start serves until the test ends, and returns the URL. It takes guests only.
func Start(t testing.TB) string {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		var req protocol.LoginRequest
		key := make([]byte, protocol.KeySize)
		var reply any = protocol.LoginReply{Token: key, ClientKey: key, ServerKey: key, KCP: ":0", HeartbeatMS: 60000}
		if json.NewDecoder(r.Body).Decode(&req) != nil || req.Guest == "" {
			w.WriteHeader(http.StatusUnauthorized)
			reply = protocol.LoginError{Code: protocol.LoginBadCredentials, Message: "no account " + req.Name}
		}
		_ = json.NewEncoder(w).Encode(reply)
	})
	mux.HandleFunc("GET /ws", func(w http.ResponseWriter, r *http.Request) {
		if conn, err := websocket.Accept(w, r, nil); err == nil {
			play(t.Context(), link.NewSocket(conn))
			_ = conn.CloseNow()
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func play(ctx context.Context, socket *link.Socket) {
	if _, err := socket.Read(ctx); err != nil {
		return
	}
	view := protocol.AppendReset([]byte{1}, 0, protocol.Reset{Scene: "town", Map: "town", TickRate: 20, Width: Side, Height: Side})
	view = protocol.AppendStand(protocol.AppendEnter(view, 0, protocol.Enter{Entity: 7, Kind: abi.Player}), 0, 100.5, 100.5, 0)
	out := protocol.AppendFrame(protocol.AppendAck(nil, 0), protocol.FrameView, view)
	var in link.Inbox
	var received uint64
	for socket.Conn.Write(ctx, websocket.MessageBinary, out) == nil {
		piece, err := socket.Read(ctx)
		if err != nil {
			return
		}
		_, _ = in.Write(piece)
		out = out[:0]
		for t, body, ok, _ := in.Next(protocol.MaxClientFrame); ok; t, body, ok, _ = in.Next(protocol.MaxClientFrame) {
			if t >= protocol.FirstNumbered {
				received++
			}
			out = answer(out, received, t, body)
		}
	}
}

func answer(out []byte, number uint64, t protocol.FrameType, body []byte) []byte {
	id, payload, _ := protocol.ParseMessage(body)
	switch {
	case t == protocol.FramePing:
		return protocol.AppendAck(out, number)
	case t == protocol.FrameClose:
		return protocol.AppendClose(out, protocol.Close{Code: protocol.CloseBye, Received: number})
	case t == protocol.FrameMove:
		x, y := protocol.Position(body)
		if x > Side*3/4 {
			return protocol.AppendRefused(out, number, protocol.MoveID, protocol.RefusedNoPath, "no path")
		}
		return protocol.AppendFrame(out, protocol.FrameView, protocol.AppendStand(protocol.AppendRequest([]byte{2}, 0, number), 0, x, y, 0))
	case t != protocol.FrameMessage:
		return out
	case id == Echo:
		return protocol.AppendMessage(out, id, payload)
	case id == Kick:
		return protocol.AppendClose(out, protocol.Close{Code: protocol.CloseKicked, Received: number, Reason: string(payload)})
	case id == Set:
		return protocol.AppendFrame(out, protocol.FrameView, protocol.AppendAttr([]byte{2}, 0, "title", "", abi.StringValue(string(payload))))
	}
	return protocol.AppendRefused(out, number, id, protocol.RefusedUnknown, "no module takes it")
}
