// Package issuertest is a login service for tests, which publishes its key on loopback.
package issuertest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/golang-jwt/jwt/v5"
)

// Audience is that of its tokens.
const Audience = "game"

// An Issuer's URL is both its iss and the address of its keys.
type Issuer struct {
	URL     string
	Down    atomic.Bool
	Fetches atomic.Int64

	t         testing.TB
	algorithm string
	key       atomic.Pointer[jose.JSONWebKey]
}

// Start serves one that signs with RS256 or ES256.
func Start(t testing.TB, algorithm string) *Issuer {
	i := &Issuer{t: t, algorithm: algorithm}
	i.Rotate()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		i.Fetches.Add(1)
		if i.Down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		_ = json.NewEncoder(w).Encode(map[string][]any{"keys": {map[string]string{"kty": "of the future"}, i.key.Load().Public()}})
	}))
	t.Cleanup(server.Close)
	i.URL = server.URL
	return i
}

// Rotate replaces its key.
func (i *Issuer) Rotate() {
	var key crypto.Signer
	var err error
	if i.algorithm == "RS256" {
		key, err = rsa.GenerateKey(rand.Reader, 2048)
	} else {
		key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	if err != nil {
		i.t.Fatal(err)
	}
	i.key.Store(&jose.JSONWebKey{Key: key, KeyID: rand.Text(), Algorithm: i.algorithm, Use: "sig"})
}

// Token is a good one for a subject.
func (i *Issuer) Token(subject string) string { return i.Sign(i.URL, Audience, subject) }

// Sign makes a token with any claims, which lasts for years.
func (i *Issuer) Sign(issuer, audience, subject string) string {
	key := i.key.Load()
	token := jwt.NewWithClaims(jwt.GetSigningMethod(i.algorithm), jwt.MapClaims{
		"iss": issuer, "aud": audience, "sub": subject, "name": "A Real Name", "exp": time.Now().AddDate(10, 0, 0).Unix(),
	})
	token.Header["kid"] = key.KeyID
	signed, err := token.SignedString(key.Key)
	if err != nil {
		i.t.Fatal(err)
	}
	return signed
}
