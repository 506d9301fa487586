package admin

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
)

// Any node of a realm answers any request. It passes on what only another can do, with the caller's name and scopes.

// maxHops ends a request that keeps missing what it is about.
const maxHops = 4

// Elsewhere is a handler's error for a request that the named node must answer. The handler must have changed nothing.
type Elsewhere string

func (e Elsewhere) Error() string { return "it is on node " + string(e) }

// A Relayed is a request on its way to another node.
type Relayed struct {
	Caller                           Member
	Remote, Method, URI, ContentType string
	Body                             []byte
	Hops                             int
	// Echo is set for a copy of a request that every node answers for itself.
	Echo bool
}

// A Relay has a node answer a request. An error says that the answer is missing or cut short.
type Relay func(ctx context.Context, node string, r Relayed, w http.ResponseWriter) error

// SetRelay comes before Start.
func (s *Server) SetRelay(r Relay) { s.relay = r }

// A journey is what a request needs to be passed on.
type journey struct {
	Relayed
	body bytes.Buffer
	// passed is set once another node has answered, and so has audited it.
	passed bool
}

type journeyKey struct{}

func journeyOf(r *http.Request) *journey {
	j, _ := r.Context().Value(journeyKey{}).(*journey)
	return j
}

// embark gives a request its journey, and reports the node that it names, if that has yet to be asked.
func embark(r *http.Request, route Route, caller Member) (_ *http.Request, node string) {
	j := journeyOf(r)
	if j == nil {
		j = &journey{Relayed: Relayed{Caller: caller, Remote: r.RemoteAddr, Method: r.Method, URI: r.URL.RequestURI(), ContentType: r.Header.Get("Content-Type")}}
		r, node = r.WithContext(context.WithValue(r.Context(), journeyKey{}, j)), r.URL.Query().Get("node")
	}
	if route.Consumes == "" || node != "" {
		r.Body = io.NopCloser(io.TeeReader(r.Body, &j.body))
	}
	return r, node
}

func (j *journey) onward() Relayed {
	next := j.Relayed
	next.Body = j.body.Bytes()
	next.Hops++
	return next
}

// Echo returns the copy of a request for the other nodes. It reports false for one that is meant for this node alone.
func Echo(r *http.Request) (Relayed, bool) {
	j := journeyOf(r)
	if j == nil || j.Echo || r.URL.Query().Has("node") {
		return Relayed{}, false
	}
	echo := j.onward()
	echo.Echo = true
	return echo, true
}

// ServeRelayed answers another node's request.
func (s *Server) ServeRelayed(ctx context.Context, relayed Relayed, w http.ResponseWriter) {
	ctx = context.WithValue(ctx, journeyKey{}, &journey{Relayed: relayed})
	r, err := http.NewRequestWithContext(ctx, relayed.Method, relayed.URI, bytes.NewReader(relayed.Body))
	if err != nil {
		WriteError(w, err)
		return
	}
	r.RemoteAddr = relayed.Remote
	r.Header.Set("Content-Type", relayed.ContentType)
	s.mux.ServeHTTP(w, r)
}

// callerOf gives nil for a stranger.
func (s *Server) callerOf(r *http.Request) *holder {
	if j := journeyOf(r); j != nil {
		return &holder{Member: j.Caller, life: context.Background()}
	}
	return s.staff.find(r)
}

// Fail answers with a handler's error, or with another node's answer.
func (s *Server) Fail(w http.ResponseWriter, r *http.Request, err error) {
	node, elsewhere := errors.AsType[Elsewhere](err)
	j := journeyOf(r)
	switch {
	case !elsewhere:
	case j.Hops == maxHops:
		err = Errorf(http.StatusServiceUnavailable, "what the request is about is moving between nodes; try again")
	default:
		if _, err = io.Copy(io.Discard, r.Body); err != nil {
			err = BadBody(err)
		} else {
			err = s.relay(r.Context(), string(node), j.onward(), w)
		}
		j.passed = err == nil
	}
	if err != nil {
		WriteError(w, err)
	}
}
