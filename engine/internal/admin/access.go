package admin

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The files in the data folder by which local commands find the server.
const (
	urlFile         = "admin.url"
	tokenFile       = "admin.token"
	viewerTokenFile = "viewer.token"
)

// minRemoteToken is the shortest token that is accepted off loopback.
const minRemoteToken = 16

// A Role is one of the two tokens that every server has: one with all scopes, and one with View.
type Role uint8

// The roles.
const (
	Operator Role = iota
	Viewer
)

func (r Role) String() string { return [...]string{"operator", "viewer"}[r] }

// Token returns the bearer token of Operator or Viewer.
func (s *Server) Token(r Role) string { return s.tokens[r] }

func findTokens(o Options, loopback bool) (map[Role]string, error) {
	tokens := map[Role]string{}
	for _, t := range []struct {
		role                  Role
		given, variable, file string
	}{{Operator, o.Token, "HOTBAY_TOKEN", tokenFile}, {Viewer, o.ViewerToken, "HOTBAY_VIEWER_TOKEN", viewerTokenFile}} {
		token := strings.TrimSpace(cmp.Or(t.given, os.Getenv(t.variable)))
		if token == "" && o.Dir == "" {
			token = rand.Text()
		} else if token == "" {
			path := filepath.Join(o.Dir, t.file)
			token = cmp.Or(readLine(path), rand.Text())
			if err := writePrivate(path, token); err != nil {
				return nil, fmt.Errorf("keeping the %s token: %w; make the data folder writable, or set %s", t.role, err, t.variable)
			}
		}
		if !loopback && len(token) < minRemoteToken {
			return nil, fmt.Errorf("the %s token could be guessed from the network; give %s at least %d characters, or unset it", t.role, t.variable, minRemoteToken)
		}
		tokens[t.role] = token
	}
	if tokens[Operator] == tokens[Viewer] {
		return nil, errors.New("the viewer token is the same as the operator token; give HOTBAY_VIEWER_TOKEN another value")
	}
	return tokens, nil
}

func readLine(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}

// writePrivate replaces a file with one line that only this user can read.
func writePrivate(path, line string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".admin-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.WriteString(line + "\n")
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// ServeHTTP turns away what a page of another site could send, and routes the rest.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Cache-Control", "no-store")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Content-Security-Policy", "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
	switch {
	case !s.knowsHost(r.Host):
		WriteError(w, Errorf(http.StatusForbidden, "this server is not called %q; use %s, or add the name to the admin hosts", r.Host, s.url))
	case crossSite(r):
		WriteError(w, Errorf(http.StatusForbidden, "requests from pages of another origin are refused"))
	default:
		s.mux.ServeHTTP(w, r)
	}
}

// knowsHost defeats DNS rebinding, which needs a name that the attacker controls.
func (s *Server) knowsHost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	same := func(name string) bool { return strings.EqualFold(name, host) }
	return same("localhost") || slices.ContainsFunc(s.opts.Hosts, same) ||
		s.cert != nil && s.cert.Get().Leaf.VerifyHostname(host) == nil
}

func crossSite(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		if u, err := url.Parse(origin); err != nil || !strings.EqualFold(u.Host, r.Host) {
			return true
		}
	}
	// A link from elsewhere may open the console; it carries no token.
	link := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Mode") == "navigate"
	site := r.Header.Get("Sec-Fetch-Site")
	return (site == "cross-site" || site == "same-site") && !link
}
