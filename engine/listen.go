package engine

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/accounts"
	"github.com/hotbay-engine/hotbay/engine/internal/gateway"
	"github.com/hotbay-engine/hotbay/engine/internal/keyfile"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/internal/schema"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// listen takes the players' addresses early, so that one in use is known before anything is started.
func (s *Server) listen(context.Context) (err error) {
	l := s.settings.Listen
	s.settings.Gateway.PublicKCP = cmp.Or(s.options.NodeKCP, s.settings.Gateway.PublicKCP)
	if s.gateway, err = gateway.Listen(cmp.Or(s.options.KCP, l.KCP), s.settings.Gateway.At(l.PublicURL), door{s}, s.log); err != nil {
		return err
	}
	s.onClose(func(ctx context.Context) error {
		// A client that has vanished never acknowledges its last frames, and that is no failure of the server.
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		_ = s.gateway.Close(ctx)
		return nil
	})
	s.pages.Handle("/login", s.gateway.Handler())
	s.pages.Handle("/ws", s.gateway.Handler())
	s.pages.Handle("POST /session", s.gateway.Handler())
	s.pages.Handle("GET /login", s.gateway.OptionsHandler(s.accounts.Options()))
	s.pages.Handle("/account/{action}", s.gateway.AccountHandler(s.serveAccount))
	s.pages.HandleFunc("GET "+schema.Path, s.serveSchema)

	if s.listener, err = net.Listen("tcp", cmp.Or(s.options.HTTP, l.HTTP)); err != nil {
		return fmt.Errorf("%w; choose another address with --http", err)
	}
	s.listener = s.gateway.Limit(s.listener)
	listener, addr, scheme := s.listener, s.listener.Addr().(*net.TCPAddr), "http"
	s.onStop(func() { listener.Close() })
	if l.CertFile != "" {
		cert, err := keyfile.ReadCertificate(s.keys, s.gameFile(l.CertFile), s.gameFile(l.KeyFile))
		if err != nil {
			return fmt.Errorf("cert_file and key_file of hotbay.toml: %w", err)
		}
		s.listener, scheme = tls.NewListener(listener, keyfile.TLS(cert)), "https"
	} else if !addr.IP.IsLoopback() && len(s.settings.Gateway.TrustedProxies) == 0 {
		s.log.Warn("logins travel unencrypted, with their passwords and session keys; set cert_file and key_file, or put a TLS proxy in front", "address", addr.String())
	}
	host := addr.IP.String()
	if addr.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	s.httpURL = cmp.Or(l.PublicURL, scheme+"://"+net.JoinHostPort(host, strconv.Itoa(addr.Port)))
	return nil
}

func (s *Server) serve(context.Context) error {
	web := &http.Server{
		Handler: s.pages, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 30 * time.Second, MaxHeaderBytes: 16 << 10,
		ReadTimeout: 30 * time.Second, WriteTimeout: 5 * time.Minute, // a WebSocket is freed of both
		ErrorLog: slog.NewLogLogger(s.logs, slog.LevelDebug),
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := web.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
			s.log.Error("the HTTP address has stopped answering", "error", err)
		}
	}()
	s.onStop(func() { web.Close(); <-done })
	return s.admin.Start()
}

// door is the server as its gateway sees it.
type door struct{ *Server }

func (d door) Login(ctx context.Context, req protocol.LoginRequest, address string, local bool) (seat.Identity, string, error) {
	switch {
	case !d.ready.Load():
		return seat.Identity{}, "", unavailable("the server is starting or stopping")
	case req.Handover != "":
		who, err := d.redeem(ctx, req.Handover)
		return who, "", err
	case !d.hasRole("realm"):
		return seat.Identity{}, "", &protocol.LoginError{Code: protocol.LoginDisabled, Message: "this server is no realm; log in at your realm's address"}
	}
	admitted, err := d.accounts.Login(ctx, req, accounts.Client{Address: address, Local: local})
	return admitted.Identity, admitted.LoginToken, err
}

func (d door) Join(id seat.Identity, link seat.Link) seat.Player {
	if id.Realm == "" {
		defer d.accounts.Joined(id.Account)
	}
	if p := d.cluster.node.Join(id, link); p != nil {
		return p
	}
	return d.realm.Join(id, link)
}

func unavailable(reason string) error {
	return &protocol.LoginError{Code: protocol.LoginUnavailable, Message: reason, RetryAfterMS: 1000}
}

// vetoLogin is the last word on a login that has proved who it is.
func (s *Server) vetoLogin(ctx context.Context, who seat.Identity, address string) error {
	if err := s.maintenance.Admit(ctx, who); err != nil {
		return err
	}
	if err := s.cluster.node.LetIn(ctx, who); err != nil {
		return err
	}
	return s.realm.CheckLogin(ctx, who, address)
}

// serveSchema gives tools such as `hotbay client` the part of the schema that clients have.
func (s *Server) serveSchema(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(s.catalog.Schemas().Publish())
}
