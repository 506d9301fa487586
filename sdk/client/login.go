package client

import (
	"bytes"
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
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("%q is no server's URL; write it as http://HOST:PORT or https://HOST", address)
	}
	reply, err := c.login(ctx, base, req)
	if err != nil {
		return nil, err
	}
	s, err := newSession(base, reply)
	if err != nil {
		return nil, fmt.Errorf("the login's answer from %s is unusable: %w", base.Host, err)
	}
	if c.options.Via != nil && !c.options.WebSocket {
		s.kcpAddr = c.options.Via(s.kcpAddr)
	}
	c.mu.Lock()
	c.player = reply.Player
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

func (c *Client) login(ctx context.Context, base *url.URL, req protocol.LoginRequest) (reply protocol.LoginReply, err error) {
	bounded, cancel := context.WithTimeout(ctx, loginWait)
	defer cancel()
	req.URL, req.Meshes = base.String(), true
	body, _ := json.Marshal(req) // plain fields cannot fail
	post, err := http.NewRequestWithContext(bounded, http.MethodPost, base.JoinPath("login").String(), bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	post.Header.Set("Content-Type", "application/json")
	res, err := c.httpClient().Do(post)
	if err == nil {
		defer res.Body.Close()
		body, err = io.ReadAll(io.LimitReader(res.Body, maxReplyBytes))
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return reply, err
	}
	var refusal protocol.LoginError
	switch {
	case err != nil && ctx.Err() != nil:
		return reply, ctx.Err()
	case err != nil:
		return reply, fmt.Errorf("%w: %w", ErrUnreachable, err)
	case res.StatusCode == http.StatusOK && json.Unmarshal(body, &reply) == nil:
		return reply, nil
	case json.Unmarshal(body, &refusal) == nil && refusal.Code != "":
		return reply, &refusal
	case res.StatusCode >= http.StatusInternalServerError:
		return reply, fmt.Errorf("%w: %s answered %s", ErrUnreachable, base.Host, res.Status)
	}
	return reply, fmt.Errorf("%s answered the login with %s, and not as a Hotbay server does; use the URL of its --http address", base.Host, res.Status)
}
