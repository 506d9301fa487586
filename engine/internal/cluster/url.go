package cluster

import (
	"net"
	"net/url"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
)

// urlFor is where a player's client finds a server that gives its own URL as listed. This server is
// wherever the client found it. One that listens on all addresses and has no public URL is taken
// to be on this machine, under the name by which the client knows that.
func (l *lender) urlFor(link seat.Link, incarnation, listed string) string {
	session, ok := link.(seat.Client)
	if !ok {
		return listed
	}
	if incarnation == l.incarnation {
		return session.LoginURL()
	}
	there, err := url.Parse(listed)
	if err != nil || !net.ParseIP(there.Hostname()).IsUnspecified() {
		return listed
	}
	here, err := url.Parse(session.LoginURL())
	if err != nil {
		return listed
	}
	there.Host = net.JoinHostPort(here.Hostname(), there.Port())
	return there.String()
}
