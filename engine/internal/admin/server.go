// Package admin serves the operator's API: HTTP and JSON behind bearer tokens.
// It makes the access checks, the audit and the OpenAPI description from a table of
// routes, which package operator fills.
package admin

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/hotbay-engine/hotbay/engine/internal/keyfile"
)

const (
	maxConnections = 512
	maxHeaderBytes = 16 << 10
	headerTimeout  = 10 * time.Second
	bodyTimeout    = 5 * time.Minute
	idleTimeout    = time.Minute
	// closePatience is how long Close lets requests finish.
	closePatience = 3 * time.Second
)

// Options configure a Server.
type Options struct {
	// Addr must be on loopback unless CertFile and KeyFile are set. "" is any free port on loopback.
	Addr              string
	CertFile, KeyFile string
	// Keys, unless nil, reads those again when they change.
	Keys *keyfile.Watcher
	// Hosts are further names by which the server may be reached, as through a proxy.
	Hosts []string
	// Dir is the data folder, where the URL and made tokens are kept for local commands; "" keeps nothing.
	Dir string
	// Token and ViewerToken default to HOTBAY_TOKEN and HOTBAY_VIEWER_TOKEN, and else are made.
	Token, ViewerToken string

	// Audit is told of every request with a valid token that asks for a change, once it is answered.
	Audit  func(Action)
	Logger *slog.Logger
}

// A Server is the admin API. Add its routes between New and Start.
type Server struct {
	opts     Options
	tokens   map[Role]string
	staff    *Staff
	cert     *keyfile.Certificate
	listener net.Listener
	url      string

	mux    *http.ServeMux
	routes []route
	relay  Relay
	http   *http.Server
	stop   context.CancelFunc
	served sync.WaitGroup
}

// New takes the address and the tokens. Nothing is answered until Start.
func New(o Options) (*Server, error) {
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	s := &Server{opts: o, mux: http.NewServeMux()}
	addr, err := net.ResolveTCPAddr("tcp", cmp.Or(o.Addr, "127.0.0.1:0"))
	if err != nil {
		return nil, fmt.Errorf("admin address: %w; give HOST:PORT", err)
	}
	scheme := "http"
	if o.CertFile != "" || o.KeyFile != "" {
		if s.cert, err = keyfile.ReadCertificate(o.Keys, o.CertFile, o.KeyFile); err != nil {
			return nil, fmt.Errorf("admin certificate %q and key %q: %w", o.CertFile, o.KeyFile, err)
		}
		scheme = "https"
	} else if !addr.IP.IsLoopback() {
		return nil, fmt.Errorf("admin address %s is not on loopback, where tokens would travel in the clear; use 127.0.0.1, or set a TLS certificate and key", o.Addr)
	}
	if s.tokens, err = findTokens(o, addr.IP.IsLoopback()); err != nil {
		return nil, err
	}
	if s.staff, err = openStaff(o.Dir, s.tokens); err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("admin address: %w; stop what uses it, or choose another with --admin", err)
	}
	s.listener = netutil.LimitListener(listener, maxConnections)
	at := listener.Addr().(*net.TCPAddr).AddrPort()
	if at.Addr().IsUnspecified() {
		at = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), at.Port())
	}
	s.url = scheme + "://" + at.String()

	life, stop := context.WithCancel(context.Background())
	s.stop, s.http = stop, &http.Server{
		Handler: s, BaseContext: func(net.Listener) context.Context { return life },
		ReadHeaderTimeout: headerTimeout, ReadTimeout: bodyTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(o.Logger.Handler(), slog.LevelWarn),
	}
	return s, nil
}

// Staff is everyone who has a token.
func (s *Server) Staff() *Staff { return s.staff }

// URL is where the server is reached from this machine.
func (s *Server) URL() string { return s.url }

// Start answers requests in the background, and leaves the URL in the data folder.
func (s *Server) Start() error {
	if s.opts.Dir != "" {
		if err := writePrivate(filepath.Join(s.opts.Dir, urlFile), s.url); err != nil {
			return fmt.Errorf("keeping the admin URL: %w", err)
		}
	}
	listener := s.listener
	if s.cert != nil {
		listener = tls.NewListener(listener, keyfile.TLS(s.cert))
	}
	s.served.Go(func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.opts.Logger.Error("the admin API has stopped", "error", err)
		}
	})
	return nil
}

// Close cancels the requests under way, gives them a moment to answer, and frees the address.
func (s *Server) Close() {
	if s.opts.Dir != "" {
		if path := filepath.Join(s.opts.Dir, urlFile); readLine(path) == s.url {
			_ = os.Remove(path)
		}
	}
	s.stop()
	ctx, cancel := context.WithTimeout(context.Background(), closePatience)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
	s.served.Wait()
	_ = s.listener.Close() // in case it was never started
}
