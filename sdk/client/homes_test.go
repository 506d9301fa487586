package client

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// refusing refuses each login with its name as the code, once hold has returned for the request.
func refusing(t *testing.T, name string, hold func(*http.Request)) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then is the client's leaving noticed
		hold(r)
		w.WriteHeader(http.StatusForbidden)
		_ = json.NewEncoder(w).Encode(protocol.LoginError{Code: name})
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestALoginLeavesAServerThatHangsAndWaitsForOneThatIsBusy(t *testing.T) {
	var checks atomic.Int32
	checkedTwice := make(chan struct{})
	busy := refusing(t, "busy", func(r *http.Request) {
		if r.Method == http.MethodPost {
			<-checkedTwice
		} else if checks.Add(1) == 2 {
			close(checkedTwice)
		}
	})
	paused := refusing(t, "paused", func(r *http.Request) { <-r.Context().Done() })
	other := refusing(t, "other", func(*http.Request) {})

	for first, want := range map[string]string{paused: "other", busy: "busy"} {
		ctx, cancel := context.WithTimeout(t.Context(), loginWait*3/4)
		defer cancel()
		c := &Client{options: Options{URL: first, OtherURLs: []string{other}}}
		_, err := c.openPatiently(ctx, homeWait, c.homes(), protocol.LoginRequest{LoginToken: "lasting"})
		if refusal, ok := errors.AsType[*protocol.LoginError](err); !ok || refusal.Code != want {
			t.Errorf("got %v in place of the answer of %s", err, want)
		}
		if kept := c.homes()[0] == first; kept != (first == busy) {
			t.Errorf("after the answer of %s, the order is %v", want, c.homes())
		}
	}
}

func TestAComebackThatALoadBalancerGivesToAPausedNodeIsSoonTriedAgain(t *testing.T) {
	t.Parallel()
	var logins atomic.Int32
	balancer := refusing(t, "the next node", func(r *http.Request) {
		if logins.Add(1) == 1 {
			<-r.Context().Done()
		}
	})
	c := &Client{options: Options{URL: balancer}}
	_, err := c.openPatiently(t.Context(), loginWait*3/4, c.homes(), protocol.LoginRequest{LoginToken: "lasting"})
	if _, answered := errors.AsType[*protocol.LoginError](err); !answered {
		t.Errorf("got %v in place of an answer", err)
	}
}
