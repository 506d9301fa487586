package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

const (
	maxLoginBytes = 16 << 10
	// loginReadWait bounds how long a login's body may take to arrive.
	loginReadWait = 10 * time.Second
	// maxLoginAddresses bounds the addresses whose recent logins are remembered.
	maxLoginAddresses = 1 << 17
)

// An answerer gives the answer to a POST's body.
type answerer func(w http.ResponseWriter, r *http.Request, body []byte) (any, error)

func (g *Gateway) endpoint(answer answerer) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { g.servePost(w, r, answer) })
}

func (g *Gateway) servePost(w http.ResponseWriter, r *http.Request, answer answerer) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Vary", "Origin")
	// Any page may ask, since only the body shows whether it follows a hand-over.
	if r.Method == http.MethodOptions || g.originAllowed(r) {
		allowOrigin(w, r)
	}
	switch r.Method {
	case http.MethodPost:
	case http.MethodOptions:
		header.Set("Access-Control-Allow-Methods", "POST")
		header.Set("Access-Control-Allow-Headers", "Content-Type")
		header.Set("Access-Control-Max-Age", "600")
		w.WriteHeader(http.StatusNoContent)
		return
	default:
		header.Set("Allow", "POST, OPTIONS")
		refuse(w, http.StatusMethodNotAllowed, badRequest("this takes a POST with a JSON body"))
		return
	}
	var reply any
	body, err := readBody(w, r)
	if err == nil {
		reply, err = answer(w, r, body)
	}
	if err == nil {
		writeJSON(w, http.StatusOK, reply)
		return
	}
	refusal, ok := errors.AsType[*protocol.LoginError](err)
	if !ok {
		if r.Context().Err() == nil {
			g.log.Error("a login failed", "error", err)
		}
		refusal = &protocol.LoginError{Code: protocol.LoginUnavailable, Message: "the server cannot check logins now; try again later", RetryAfterMS: 2000}
	}
	refuse(w, statusOf(refusal), refusal)
}

func allowOrigin(w http.ResponseWriter, r *http.Request) {
	if origin := r.Header.Get("Origin"); origin != "" {
		w.Header().Set("Access-Control-Allow-Origin", origin)
	}
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(loginReadWait))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxLoginBytes))
	if err != nil {
		return nil, badRequest(fmt.Sprintf("the request's body is cut short or over %d bytes", maxLoginBytes))
	}
	_ = control.SetReadDeadline(time.Time{})
	return body, nil
}

func (g *Gateway) serveLogin(w http.ResponseWriter, r *http.Request, body []byte) (any, error) {
	reply, err := g.login(w, r, body)
	if err != nil {
		g.count.loginsRefused.Add(1)
		return nil, err
	}
	g.count.logins.Add(1)
	return reply, nil
}

func (g *Gateway) tooManyLogins() error {
	return &protocol.LoginError{Code: protocol.LoginRateLimited,
		Message:      "too many logins from this address; wait and try again",
		RetryAfterMS: 60_000/g.settings.LoginsPerMinute + 1}
}

func (g *Gateway) login(w http.ResponseWriter, r *http.Request, body []byte) (*protocol.LoginReply, error) {
	req, err := parseLogin(body)
	if req.Handover != "" && err == nil {
		allowOrigin(w, r)
	} else if !g.originAllowed(r) {
		return nil, errForeignOrigin
	}
	if err != nil {
		return nil, err
	}
	if least := int(g.minBuild.Load()); req.Build < least {
		return nil, &protocol.LoginError{Code: protocol.LoginBadBuild,
			Message: fmt.Sprintf("the client is build %d and this server needs %d or later; update the game", req.Build, least)}
	}
	addr, local := g.clientAddr(r)
	// Local bots log in as guests, follow hand-overs and come back.
	exempt := local && (req.Guest != "" || req.Handover != "" || req.LoginToken != "")
	if !exempt && !g.logins.take(link.Now(), addr, g.limits.logins) {
		return nil, g.tooManyLogins()
	}
	// Asking first spares the realm's work, and a token that works once.
	g.mu.RLock()
	full := g.room()
	g.mu.RUnlock()
	if full != nil {
		return nil, full
	}
	who, loginToken, err := g.realm.Login(r.Context(), req, addr.String(), local)
	// Many may wait in the queue behind one address, and asking with a ticket costs next to nothing.
	if refusal, ok := errors.AsType[*protocol.LoginError](err); ok && req.QueueTicket != "" && refusal.QueueTicket == req.QueueTicket {
		g.logins.giveBack(addr)
	}
	if err != nil {
		return nil, err
	}
	who.GridsOnly = !req.Meshes
	reply, err := g.admit(who, arrival{url: g.loginURL(r, req.URL), anyOrigin: req.Handover != "" || g.node.Load() != nil})
	if err == nil {
		reply.LoginToken = loginToken
	}
	return reply, err
}

func parseLogin(body []byte) (req protocol.LoginRequest, err error) {
	if err := json.Unmarshal(body, &req); err != nil {
		return req, badRequest("the login is not the JSON object that docs/protocol.md gives: " + err.Error())
	}
	proofs := 0
	for _, proof := range []string{req.Guest, req.Name + req.Password, req.Device, req.JWT, req.LoginToken, req.Handover} {
		if proof != "" {
			proofs++
		}
	}
	if proofs != 1 {
		return req, badRequest("a login carries exactly one of guest, name with password, device, jwt, login_token and handover")
	}
	return req, nil
}

func badRequest(message string) *protocol.LoginError {
	return &protocol.LoginError{Code: protocol.LoginBadRequest, Message: message}
}

func statusOf(refusal *protocol.LoginError) int {
	if refusal == errForeignOrigin {
		return http.StatusForbidden
	}
	switch refusal.Code {
	case protocol.LoginBadRequest, protocol.LoginBadName, protocol.LoginBadBuild:
		return http.StatusBadRequest
	case protocol.LoginBadCredentials:
		return http.StatusUnauthorized
	case protocol.LoginNameTaken, protocol.LoginAway:
		return http.StatusConflict
	case protocol.LoginRateLimited:
		return http.StatusTooManyRequests
	case protocol.LoginFull, protocol.LoginUnavailable:
		return http.StatusServiceUnavailable
	}
	return http.StatusForbidden
}

func refuse(w http.ResponseWriter, status int, refusal *protocol.LoginError) {
	if refusal.RetryAfterMS > 0 {
		w.Header().Set("Retry-After", strconv.Itoa((refusal.RetryAfterMS+999)/1000))
	}
	writeJSON(w, status, refusal)
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v) // a client that has gone needs no answer
}

// A loginLimiter keeps two generations of buckets. A bucket that was not used for
// a whole generation is full again, so forgetting it changes nothing.
type loginLimiter struct {
	mu         sync.Mutex
	young, old map[netip.Addr]bucket
	turnedAt   time.Duration
}

// subscriber is what logins are counted by.
func subscriber(addr netip.Addr) netip.Addr {
	if addr.Is6() {
		return netip.PrefixFrom(addr, 64).Masked().Addr()
	}
	return addr
}

func (l *loginLimiter) giveBack(addr netip.Addr) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if b, ok := l.young[subscriber(addr)]; ok {
		l.young[subscriber(addr)] = bucket{spent: max(0, b.spent-1), at: b.at}
	}
}

func (l *loginLimiter) take(now time.Duration, addr netip.Addr, r rate) bool {
	addr = subscriber(addr)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.young == nil || now-l.turnedAt > time.Minute || len(l.young) >= maxLoginAddresses/2 {
		l.young, l.old, l.turnedAt = map[netip.Addr]bucket{}, l.young, now
	}
	b, ok := l.young[addr]
	if !ok {
		b = l.old[addr]
	}
	ok = b.take(now, r)
	l.young[addr] = b
	return ok
}

// SetMinBuild changes the lowest build of a client that may log in.
func (g *Gateway) SetMinBuild(build int) { g.minBuild.Store(int64(build)) }
