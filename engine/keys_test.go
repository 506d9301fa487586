package engine_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/hotbay-engine/hotbay/engine/internal/keyfile/keyfiletest"
)

func TestCertificatesAndKeysAreReadAgainWhenTheirFilesChange(t *testing.T) {
	t.Parallel()
	tb := newTable(t, `
listen = {cert_file = "cert.pem", key_file = "key.pem"}
accounts.jwt = {algorithm = "HS256", secret_file = "login.key"}
[[scene]]
name = "town"`)
	renew := func(name string) {
		cert, key := keyfiletest.Certificate(t, name, time.Hour)
		tb.write("cert.pem", cert)
		tb.write("key.pem", key)
		tb.write("login.key", strings.Repeat(name, 32))
	}
	renew("first")
	tb.ok(tb.open())
	ask := func(c *http.Client, method, url, body string) (certificate string, status int, answer string) {
		request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
		tb.ok(err)
		request.Header.Set("Authorization", "Bearer "+tb.AdminToken())
		response, err := c.Do(request)
		tb.ok(err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		tb.ok(err)
		return response.TLS.PeerCertificates[0].Subject.CommonName, response.StatusCode, string(text)
	}
	newClient := func(keepAlive bool) *http.Client {
		return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: !keepAlive}}
	}
	fresh, lasting := newClient(false), newClient(true)
	shown := func() string {
		game, _, _ := ask(fresh, http.MethodGet, tb.URL()+"/login", "")
		admin, _, status := ask(fresh, http.MethodGet, tb.AdminURL()+"/api/status", "")
		return fmt.Sprint(game, " ", admin, " ", strings.Contains(status, "cert.pem:1: "), " ", strings.Contains(status, "login.key is no key"))
	}
	logsIn := func(name string) string {
		token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"sub": "ann", "exp": time.Now().Add(time.Hour).Unix()}).
			SignedString([]byte(strings.Repeat(name, 32)))
		tb.ok(err)
		_, status, _ := ask(fresh, http.MethodPost, tb.URL()+"/login", fmt.Sprintf(`{"jwt": %q}`, token))
		return fmt.Sprint(status == http.StatusOK)
	}
	ask(lasting, http.MethodGet, tb.URL()+"/login", "")

	tb.write("cert.pem", "-----BEGIN CERTIFICATE-----\ncut")
	tb.write("login.key", "short")
	tb.eventually("first first true true", shown)
	tb.eventually("true", func() string { return logsIn("first") })

	renew("next")
	tb.eventually("next next false false", shown)
	if logsIn("next") != "true" || logsIn("first") != "false" {
		t.Error("the earlier key is in use")
	}
	if certificate, _, _ := ask(lasting, http.MethodGet, tb.URL()+"/login", ""); certificate != "first" {
		t.Error("a connection has not outlived the change")
	}
}
