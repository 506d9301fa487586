package gateway

import (
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// maxURLBytes bounds the URL that a session remembers for its hand-over.
const maxURLBytes = 2048

// otherProxyHeaders show that a request was forwarded. Only X-Forwarded-For says for whom,
// because a proxy that does not set one of these passes it on as the client wrote it.
var otherProxyHeaders = []string{"Forwarded", "X-Real-Ip", "X-Forwarded-Host", "X-Forwarded-Proto", "Via"}

// clientAddr is the nearest address of the request's way that is no trusted proxy.
// local says that the request began on this machine, and passed through no proxy.
func (g *Gateway) clientAddr(r *http.Request) (addr netip.Addr, local bool) {
	addr, _ = parseHop(r.RemoteAddr)
	list := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
	hops := strings.FieldsFunc(list, func(c rune) bool { return c == ',' || c == ' ' || c == '\t' })
	if len(hops) == 0 {
		forwarded := slices.ContainsFunc(otherProxyHeaders, func(name string) bool { return r.Header.Get(name) != "" })
		if forwarded && (addr.IsLoopback() || g.trusts(addr)) {
			g.warnOfProxy(addr, "a proxy does not set X-Forwarded-For", "have it set that header")
		}
		return addr, addr.IsLoopback() && !forwarded
	}
	if !g.trusts(addr) {
		g.warnOfProxy(addr, "X-Forwarded-For is ignored", "if this proxy is yours, add it to gateway.trusted_proxies")
		return addr, false
	}
	for _, hop := range slices.Backward(hops) {
		next, err := parseHop(hop)
		if err != nil {
			g.warnOfProxy(addr, "a proxy puts no IP address in X-Forwarded-For", "have it add the client's")
			break
		}
		addr = next
		if !g.trusts(addr) {
			break
		}
	}
	return addr, false
}

func (g *Gateway) trusts(addr netip.Addr) bool {
	return slices.ContainsFunc(g.proxies, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// parseHop reads an IP address with or without its port, as different proxies write it.
func parseHop(hop string) (netip.Addr, error) {
	if withPort, err := netip.ParseAddrPort(hop); err == nil {
		return withPort.Addr().Unmap().WithZone(""), nil
	}
	addr, err := netip.ParseAddr(strings.Trim(hop, "[]"))
	return addr.Unmap().WithZone(""), err
}

// warnOfProxy logs a problem once. Public addresses count apart, so that a stranger's
// header cannot use up the warning about the operator's own proxy.
func (g *Gateway) warnOfProxy(proxy netip.Addr, problem, remedy string) {
	type warning struct {
		problem string
		private bool
	}
	_, given := g.warned.LoadOrStore(warning{problem, proxy.IsLoopback() || proxy.IsPrivate()}, true)
	if !given {
		g.log.Warn(problem+", so all who come through it share one address for limits and bans; "+remedy, "proxy", proxy.String())
	}
}

// loginURL is where the client found this server. Only that client is ever told it, so it needs no trust.
// A client that does not say is taken to have used the public URL, or else the request's host.
func (g *Gateway) loginURL(r *http.Request, said string) string {
	u, err := url.Parse(said)
	if err == nil && len(said) <= maxURLBytes && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https") {
		return said
	}
	scheme := "http"
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" || r.Header.Get("Origin") == "https://"+r.Host {
		scheme = "https"
	}
	return cmp.Or(g.settings.publicURL, scheme+"://"+r.Host[:min(len(r.Host), maxURLBytes)])
}

// LoginURL implements seat.Client.
func (s *session) LoginURL() string { return s.url }
