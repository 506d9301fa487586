package gateway

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/netutil"
)

// Each session may hold a WebSocket and one more connection, for its login or its page.
const connectionsPerSession, spareConnections = 2, 256

// Limit makes connections wait, unaccepted, once there are more than the sessions can need.
func (g *Gateway) Limit(l net.Listener) net.Listener {
	return netutil.LimitListener(l, connectionsPerSession*g.settings.MaxSessions+spareConnections)
}

var errForeignOrigin = badRequest("this page's origin may not play here; add it to gateway.origins")

// originAllowed admits programs, which send no origin, and the pages of this server and of the listed origins.
func (g *Gateway) originAllowed(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if u, err := url.Parse(origin); origin == "" || err == nil && strings.EqualFold(u.Host, r.Host) && !rebindable(u) {
		return true
	}
	return slices.ContainsFunc(g.settings.Origins, func(o string) bool { return o == "*" || strings.EqualFold(o, origin) })
}

// rebindable reports whether a stranger could serve a page at origin and then point its
// name at this server. Under HTTPS the browser would want this side's certificate for that name.
func rebindable(origin *url.URL) bool {
	_, err := netip.ParseAddr(origin.Hostname())
	return origin.Scheme != "https" && err != nil && !strings.EqualFold(origin.Hostname(), "localhost")
}
