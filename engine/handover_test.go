package engine_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/client"
)

// travelsTo signs two players up, and returns the URL to which the first is handed over.
func travelsTo(ada, bob *duellist) string {
	ada.t.Helper()
	ada.say(duelSignUp, "duel")
	bob.say(duelSignUp, "duel")
	e := ada.until("a hand-over", func(e client.Event) bool { return e.Kind == client.Travelling })
	ada.enters("arena")
	bob.enters("arena")
	return e.URL
}

func TestAHandOverToTheSameServerGoesTheWayThatTheClientCame(t *testing.T) {
	t.Parallel()
	s := startDuel(t, "solo", 1, "", duelCalm)
	target, _ := url.Parse(s.URL())
	// This proxy has a port and a path of its own, and does not even keep the Host header.
	proxy := httptest.NewServer(http.StripPrefix("/game", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}))
	t.Cleanup(proxy.Close)
	came := strings.Replace(proxy.URL, "127.0.0.1", "localhost", 1) + "/game"
	ada := s.joinAt(came, "ada")
	if got := travelsTo(ada, s.join("bob")); got != came {
		t.Errorf("a client that came by %s was sent to %s", came, got)
	}
	ada.goesHome()
}

func TestAMirrorOnAllAddressesIsReachedByTheNameThatTheClientUsedForHome(t *testing.T) {
	t.Parallel()
	nats := duelNATS(t)
	home, mirror := startDuel(t, "north", 1, "realm,match", nats, duelCalm), startDuel(t, "arena", 2, "mirror", nats, duelCalm)
	mirror.stop()
	mirror.options.HTTP = ":0"
	mirror.start()
	byName := strings.NewReplacer("127.0.0.1", "localhost").Replace
	if got := travelsTo(home.joinAt(byName(home.URL()), "ada"), home.join("bob")); got != byName(mirror.URL()) {
		t.Errorf("the client was sent to %s", got)
	}
}
