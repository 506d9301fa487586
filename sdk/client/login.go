package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	// loginWait is long, because a busy server queues logins to hash passwords.
	loginWait = 30 * time.Second
	// tokenWait is that of a login by token, which hashes none. A load balancer may have given it to a paused node.
	tokenWait = 8 * time.Second
	// connectWait is how long a login's connection, or a session's first link, may take.
	connectWait   = 10 * time.Second
	maxReplyBytes = 64 << 10
)

// httpClient keeps no connection, and follows no redirect, which would take the proof elsewhere.
func (c *Client) httpClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectWait}).DialContext,
			TLSClientConfig: c.options.TLS.Clone(), DisableKeepAlives: true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// open logs in and brings up the session's first link.
func (c *Client) open(ctx context.Context, address string, req protocol.LoginRequest) (*session, error) {
	var reply protocol.LoginReply
	req.URL, req.Remember, req.Meshes = address, true, true
	if err := c.post(ctx, address, "login", req, &reply, maxReplyBytes); err != nil {
		return nil, err
	}
	base, err := parseURL(cmp.Or(reply.URL, address))
	if err != nil {
		return nil, err
	}
	s, err := c.sessionOf(base, reply)
	if err != nil {
		return nil, fmt.Errorf("the login's answer from %s is unusable: %w", base.Host, err)
	}
	c.mu.Lock()
	c.player, c.loginToken = reply.Player, cmp.Or(reply.LoginToken, c.loginToken)
	c.mu.Unlock()
	c.world.newSession()
	switch err := c.connect(ctx, s, connectWait); {
	case err == nil:
		return s, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case c.options.WebSocket:
		return nil, fmt.Errorf("%w by WebSocket at %s: %w", ErrUnreachable, base.Host, err)
	default:
		return nil, fmt.Errorf("%w by KCP at %s: %w; let UDP through to it, or use WebSocket", ErrUnreachable, s.kcpAddr, err)
	}
}

func (c *Client) sessionOf(base *url.URL, reply protocol.LoginReply) (*session, error) {
	s, err := newSession(base, reply)
	if err == nil && c.options.Via != nil && !c.options.WebSocket {
		s.kcpAddr = c.options.Via(s.kcpAddr)
	}
	return s, err
}

func parseURL(address string) (*url.URL, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("%q is no server's URL; write it as http://HOST:PORT or https://HOST", address)
	}
	return base, nil
}

// post sends a request as JSON, and reads an answer of up to limit bytes into reply.
func (c *Client) post(ctx context.Context, address, path string, req, reply any, limit int64) error {
	base, err := parseURL(address)
	if err != nil {
		return err
	}
	wait := loginWait
	if login, isLogin := req.(protocol.LoginRequest); isLogin && login.LoginToken != "" {
		wait = tokenWait
	}
	bounded, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	bounded, giveUp := context.WithCancelCause(bounded)
	defer giveUp(nil)
	go c.watchRequest(bounded, address, giveUp)
	body, _ := json.Marshal(req) // plain fields cannot fail
	post, err := http.NewRequestWithContext(bounded, http.MethodPost, base.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	post.Header.Set("Content-Type", "application/json")
	res, err := c.httpClient().Do(post)
	if err == nil {
		defer res.Body.Close()
		body, err = io.ReadAll(io.LimitReader(res.Body, limit))
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return err
	}
	var refusal protocol.LoginError
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return fmt.Errorf("%w: %w", ErrUnreachable, err)
	case res.StatusCode == http.StatusOK && json.Unmarshal(body, reply) == nil:
		c.prefer(address)
		return nil
	case json.Unmarshal(body, &refusal) == nil && refusal.Code != "":
		c.prefer(address)
		return &refusal
	case res.StatusCode >= http.StatusInternalServerError:
		return fmt.Errorf("%w: %s answered %s", ErrUnreachable, base.Host, res.Status)
	}
	return fmt.Errorf("%s answered /%s with %s, and not as a Hotbay server does; use the URL of its --http address", base.Host, path, res.Status)
}
