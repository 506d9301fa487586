package gateway

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

// An AccountService does what an account's owner asks, and gives the answer's body. Its errors are as those of a login.
type AccountService func(ctx context.Context, action string, req protocol.AccountRequest, address string, local bool) (any, error)

// AccountHandler serves POST /account/{action}, under the origins and the rate of logins.
func (g *Gateway) AccountHandler(serve AccountService) http.Handler {
	return g.endpoint(func(_ http.ResponseWriter, r *http.Request, body []byte) (any, error) {
		if !g.originAllowed(r) {
			return nil, errForeignOrigin
		}
		var req protocol.AccountRequest
		if err := json.Unmarshal(body, &req); err != nil {
			return nil, badRequest("the request is not the JSON object that docs/protocol.md gives: " + err.Error())
		}
		addr, local := g.clientAddr(r)
		if !g.logins.take(link.Now(), addr, g.limits.logins) {
			return nil, g.tooManyLogins()
		}
		return serve(r.Context(), r.PathValue("action"), req, addr.String(), local)
	})
}

// OptionsHandler serves GET /login.
func (g *Gateway) OptionsHandler(options protocol.LoginOptions) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Cache-Control", "no-store")
		writeJSON(w, http.StatusOK, options)
	})
}

// serveSession tells a client whether it is waiting in vain. Without the keys of a session, a server that has been
// restarted cannot say so in a datagram.
func (g *Gateway) serveSession(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	var q protocol.SessionQuery
	body, err := readBody(w, r)
	if err != nil || json.Unmarshal(body, &q) != nil || len(q.Token) != protocol.TokenSize {
		writeJSON(w, http.StatusBadRequest, badRequest("give the token of a session, as docs/protocol.md says"))
		return
	}
	h := protocol.Hello{Token: [protocol.TokenSize]byte(q.Token)}
	s, n := g.find(tokenSession(h.Token)), g.node.Load()
	switch {
	case g.lapsed():
		w.WriteHeader(http.StatusServiceUnavailable)
	case s != nil && s.hasToken(h), n != nil && q.Node != n.ID && n.Listed(q.Node):
		w.WriteHeader(http.StatusNoContent)
	default:
		w.WriteHeader(http.StatusGone)
	}
}
