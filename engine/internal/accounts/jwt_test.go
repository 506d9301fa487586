package accounts

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const tokenSecret = "thirty-two bytes only for a test"

func token(t testing.TB, algorithm string, key any, claims jwt.MapClaims) request {
	t.Helper()
	signed, err := jwt.NewWithClaims(jwt.GetSigningMethod(algorithm), claims).SignedString(key)
	check(t, err)
	return request{JWT: signed}
}

func TestOnlyTheStudiosCurrentTokensAreBelieved(t *testing.T) {
	dir, key := t.TempDir(), []byte(tokenSecret)
	check(t, os.WriteFile(filepath.Join(dir, "secret"), []byte(tokenSecret+"\n"), 0o600))
	r := newRealm(t, func(o *Options) {
		o.Dir, o.JWT = dir, JWTSettings{Algorithm: "HS256", SecretFile: "secret", Issuer: "studio", Audience: "game"}
	})
	good := jwt.MapClaims{"sub": "u1", "name": "Ann", "iss": "studio", "aud": "game", "exp": r.now.Add(time.Minute).Unix()}
	with := func(claim string, value any) request {
		claims := maps.Clone(good)
		if claims[claim] = value; value == nil {
			delete(claims, claim)
		}
		return token(t, "HS256", key, claims)
	}
	who := r.enters(token(t, "HS256", key, good))
	if renamed := r.enters(with("name", "Bo")); who.Name != "Ann" || renamed != who {
		t.Errorf("%+v, then %+v", who, renamed)
	}
	if namesake := r.enters(with("sub", "U1")); namesake.Account == who.Account || !strings.HasPrefix(namesake.Name, "Player-") {
		t.Errorf("another subject became %+v", namesake)
	}
	for _, req := range []request{
		with("exp", nil), with("exp", r.now.Add(-time.Minute).Unix()), with("nbf", r.now.Add(time.Minute).Unix()),
		with("iss", "other"), with("iss", nil), with("aud", "other"), with("aud", nil), with("sub", nil), with("sub", "a\x00"),
		token(t, "HS512", key, good), token(t, "HS256", []byte("another key"), good),
		token(t, "none", jwt.UnsafeAllowNoneSignatureType, good), {JWT: "a.b.c"},
	} {
		r.gets(protocol.LoginBadCredentials, req, home)
	}
}

func TestAPublicKeyChecksTokensAndIsNoSecret(t *testing.T) {
	_, edKey, _ := ed25519.GenerateKey(nil)
	ecKey, _ := ecdsa.GenerateKey(elliptic.P256(), nil)
	rsaKey, _ := rsa.GenerateKey(nil, 2048)
	for algorithm, key := range map[string]crypto.Signer{"EdDSA": edKey, "ES256": ecKey, "RS256": rsaKey} {
		der, err := x509.MarshalPKIXPublicKey(key.Public())
		check(t, err)
		public, file := pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}), filepath.Join(t.TempDir(), "key.pem")
		check(t, os.WriteFile(file, public, 0o600))
		r := newRealm(t, func(o *Options) { o.JWT = JWTSettings{Algorithm: algorithm, PublicKeyFile: file} })
		claims := jwt.MapClaims{"sub": "u1", "exp": r.now.Add(time.Minute).Unix()}
		r.enters(token(t, algorithm, key, claims))
		r.gets(protocol.LoginBadCredentials, token(t, "HS256", public, claims), home)
	}
}

func TestABadSettingIsNamed(t *testing.T) {
	t.Setenv("HOTBAY_TEST_SECRET", "short")
	for want, change := range map[string]func(*Settings){
		"players_per_account: ": func(s *Settings) { s.PlayersPerAccount = 0 },
		"concurrent_hashes: ":   func(s *Settings) { s.ConcurrentHashes = -1 },
		"jwt: ":                 func(s *Settings) { s.JWT.Issuer = "studio" },
		"jwt.algorithm: is":     func(s *Settings) { s.JWT = JWTSettings{Algorithm: "none", SecretEnv: "X"} },
		"jwt.algorithm: HS256":  func(s *Settings) { s.JWT = JWTSettings{Algorithm: "HS256", PublicKeyFile: "x"} },
		"jwt.secret_env: ":      func(s *Settings) { s.JWT = JWTSettings{Algorithm: "HS256", SecretEnv: "HOTBAY_TEST_SECRET"} },
		"jwt.secret_file: ":     func(s *Settings) { s.JWT = JWTSettings{Algorithm: "HS256", SecretFile: "missing"} },
		"jwt.public_key_file: ": func(s *Settings) { s.JWT = JWTSettings{Algorithm: "ES256", PublicKeyFile: "jwt.go"} },
	} {
		s := DefaultSettings()
		change(&s)
		if _, err := New(nil, Options{Settings: s}); err == nil || !strings.HasPrefix(err.Error(), "accounts."+want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzToken(f *testing.F) {
	f.Setenv("HOTBAY_TEST_SECRET", tokenSecret)
	checker, err := newTokenChecker(Options{
		Settings: Settings{JWT: JWTSettings{Algorithm: "HS256", SecretEnv: "HOTBAY_TEST_SECRET"}},
		Now:      func() time.Time { return time.Unix(1000, 0) },
	})
	check(f, err)
	f.Add(token(f, "HS256", []byte(tokenSecret), jwt.MapClaims{"sub": "u1", "exp": 2000}).JWT)
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := checker.check(text); err == nil && c.Subject != "u1" {
			t.Fatalf("%q passed as %q", text, c.Subject)
		}
	})
}

func TestATokenForAnotherApplicationIsRefusedWhenNoAudienceIsSet(t *testing.T) {
	t.Setenv("HOTBAY_TEST_SECRET", tokenSecret)
	r := newRealm(t, func(o *Options) { o.JWT = JWTSettings{Algorithm: "HS256", SecretEnv: "HOTBAY_TEST_SECRET"} })
	claims := jwt.MapClaims{"sub": "u1", "exp": r.now.Add(time.Minute).Unix()}
	r.enters(token(t, "HS256", []byte(tokenSecret), claims))
	for _, audience := range []any{"forum", []string{"forum", "shop"}} {
		claims["aud"] = audience
		r.gets(protocol.LoginBadCredentials, token(t, "HS256", []byte(tokenSecret), claims), home)
	}
}

func TestAKeyMustHaveTheSizeOfItsAlgorithm(t *testing.T) {
	public := func(key crypto.Signer, err error) string {
		check(t, err)
		der, err := x509.MarshalPKIXPublicKey(key.Public())
		check(t, err)
		return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
	}
	smallRSA := public(rsa.GenerateKey(nil, 1024))
	for _, c := range []struct{ algorithm, key, want string }{
		{"HS256", strings.Repeat("k", 31), "at least 32"},
		{"HS384", strings.Repeat("k", 47), "at least 48"},
		{"HS512", strings.Repeat("k", 63) + "\n", "at least 64"},
		{"HS512", strings.Repeat("k", 64), "<nil>"},
		{"RS256", smallRSA, "at least 2048"},
		{"PS512", smallRSA, "at least 2048"},
		{"ES384", public(ecdsa.GenerateKey(elliptic.P256(), nil)), "use P-384"},
		{"ES512", public(ecdsa.GenerateKey(elliptic.P521(), nil)), "<nil>"},
	} {
		if _, err := parseKey(jwt.GetSigningMethod(c.algorithm), []byte(c.key)); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %s", c.algorithm, err, c.want)
		}
	}
}
