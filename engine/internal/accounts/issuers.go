package accounts

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/golang-jwt/jwt/v5"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	// keysFresh is how long keys are used before they are fetched again, and keysStale how long if that fails.
	keysFresh = 5 * time.Minute
	keysStale = 24 * time.Hour
	// fetchGap is the least time between two fetches, which anyone can set off with a made-up key ID.
	fetchGap     = 2 * time.Second
	fetchWait    = 5 * time.Second
	maxKeysBytes = 1 << 20
)

// An issuer is a login service that publishes its keys.
type issuer struct {
	IssuerSettings
	opts   *Options
	parser *jwt.Parser

	mu             sync.Mutex
	keys           []jose.JSONWebKey
	fetched, tried time.Time
	// fetching is closed when the fetch under way has ended.
	fetching chan struct{}
}

func newIssuer(s IssuerSettings, o *Options) *issuer {
	public := slices.DeleteFunc(slices.Clone(algorithms), func(name string) bool { return strings.HasPrefix(name, "HS") })
	return &issuer{IssuerSettings: s, opts: o, parser: jwt.NewParser(jwt.WithValidMethods(public), jwt.WithExpirationRequired(),
		jwt.WithLeeway(clockLeeway), jwt.WithTimeFunc(o.Now), jwt.WithAudience(s.Audiences...))}
}

// issuerOf reads a token that is not checked yet. Google leaves the scheme out of some.
func (a *Accounts) issuerOf(token string) *issuer {
	var c jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(token, &c); err != nil {
		return nil
	}
	for _, each := range a.issuers {
		if each.Issuer == c.Issuer || each.Issuer == "https://"+c.Issuer {
			return each
		}
	}
	return nil
}

func (i *issuer) check(ctx context.Context, token string) (subject string, _ error) {
	var c jwt.RegisteredClaims
	_, err := i.parser.ParseWithClaims(token, &c, func(t *jwt.Token) (any, error) {
		id, _ := t.Header["kid"].(string)
		return i.key(ctx, id, t.Method.Alg())
	})
	if refusal, ok := errors.AsType[*protocol.LoginError](err); ok {
		return "", refusal
	} else if err != nil {
		return "", refuse(protocol.LoginBadCredentials, "%v; get a new token", err)
	}
	return c.Subject, checkSubject(c.Subject)
}

// key waits for the issuer only if it has no such key. So an issuer that is down holds up no login with a known one.
func (i *issuer) key(ctx context.Context, id, algorithm string) (any, error) {
	asked := i.opts.Now()
	key, fetching, _ := i.lookUp(id, algorithm, asked)
	if key != nil {
		return key, nil
	}
	if fetching != nil {
		select {
		case <-fetching:
		case <-ctx.Done():
		}
	}
	key, _, fetched := i.lookUp(id, algorithm, asked)
	switch {
	case key != nil:
		return key, nil
	case fetched.Before(asked):
		return nil, later(protocol.LoginUnavailable, fetchGap, "the token's key cannot be had from "+i.Name+" just now")
	}
	return nil, fmt.Errorf("%s has no key %.64q for %s", i.Name, id, algorithm)
}

// lookUp also starts a fetch, if one is due.
func (i *issuer) lookUp(id, algorithm string, now time.Time) (key any, fetching chan struct{}, fetched time.Time) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, k := range i.keys {
		if k.KeyID == id && cmp.Or(k.Algorithm, algorithm) == algorithm && now.Sub(i.fetched) < keysStale {
			key = k.Key
		}
	}
	if (key == nil || now.Sub(i.fetched) > keysFresh) && i.fetching == nil && now.Sub(i.tried) >= fetchGap {
		i.tried, i.fetching = now, make(chan struct{})
		go i.refresh()
	}
	return key, i.fetching, i.fetched
}

func (i *issuer) refresh() {
	keys, err := fetchKeys(i.JWKSURL)
	i.mu.Lock()
	defer i.mu.Unlock()
	if err == nil {
		i.keys, i.fetched = keys, i.opts.Now()
	} else {
		i.opts.Log.Warn("an issuer's keys cannot be fetched, so only those that are known are used", "issuer", i.Name, "error", err)
	}
	close(i.fetching)
	i.fetching = nil
}

// fetchKeys leaves out the keys that are not for signatures, or of a kind that it does not know.
func fetchKeys(url string) (keys []jose.JSONWebKey, _ error) {
	client := http.Client{
		Timeout: fetchWait, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	res, err := client.Get(url) //nolint:noctx // the client's timeout bounds it, and it serves many logins
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	var set struct{ Keys []json.RawMessage }
	if res.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(res.Body, maxKeysBytes)).Decode(&set) != nil || set.Keys == nil {
		return nil, fmt.Errorf("%s answers with %s and no key set; check jwks_url", url, res.Status)
	}
	for _, raw := range set.Keys {
		var k jose.JSONWebKey
		if k.UnmarshalJSON(raw) == nil && k.IsPublic() && cmp.Or(k.Use, "sig") == "sig" {
			keys = append(keys, k)
		}
	}
	return keys, nil
}
