package accounts

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/golang-jwt/jwt/v5"

	"github.com/hotbay-engine/hotbay/engine/internal/keyfile"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	maxTokenBytes   = 8 << 10
	maxSubjectBytes = 255
	minRSABits      = 2048
	clockLeeway     = 30 * time.Second
)

type tokenChecker struct {
	parser *jwt.Parser
	key    *keyfile.Key[any]
	// anonymous says that the settings name no audience, so a token that names one is for somebody else.
	anonymous bool
}

type claims struct {
	jwt.RegisteredClaims
	// Name suggests the name of the account's first player.
	Name string `json:"name"`
}

// newTokenChecker returns nil if the realm takes no tokens. Its errors start with the setting's key.
func newTokenChecker(o Options) (*tokenChecker, error) {
	j := o.JWT
	if j == (JWTSettings{}) {
		return nil, nil
	}
	key, err := readKey(j, o.Dir, o.Keys)
	if err != nil {
		return nil, err
	}
	rules := []jwt.ParserOption{
		jwt.WithValidMethods([]string{j.Algorithm}), jwt.WithExpirationRequired(),
		jwt.WithLeeway(clockLeeway), jwt.WithTimeFunc(o.Now),
	}
	if j.Issuer != "" {
		rules = append(rules, jwt.WithIssuer(j.Issuer))
	}
	if j.Audience != "" {
		rules = append(rules, jwt.WithAudience(j.Audience))
	}
	return &tokenChecker{jwt.NewParser(rules...), key, j.Audience == ""}, nil
}

func readKey(j JWTSettings, dir string, w *keyfile.Watcher) (*keyfile.Key[any], error) {
	setting, name := "secret_env", j.SecretEnv
	switch {
	case j.SecretFile != "":
		setting, name = "secret_file", j.SecretFile
	case j.PublicKeyFile != "":
		setting, name = "public_key_file", j.PublicKeyFile
	}
	var paths []string
	if j.SecretEnv == "" {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		paths = []string{name}
	}
	key, err := keyfile.Read(w, func(files [][]byte, _ *any) (any, error) {
		if j.SecretEnv != "" {
			files = [][]byte{[]byte(os.Getenv(name))}
		}
		key, err := parseKey(jwt.GetSigningMethod(j.Algorithm), files[0])
		if err != nil {
			return nil, fmt.Errorf("%s is no key for %s: %w", name, j.Algorithm, cmp.Or(keyfile.CheckPEM(name, files[0]), err))
		}
		return key, nil
	}, paths...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", setting, err)
	}
	return key, nil
}

// parseKey holds a key to the size that RFC 7518 asks for its algorithm.
func parseKey(method jwt.SigningMethod, data []byte) (any, error) {
	switch method := method.(type) {
	case *jwt.SigningMethodHMAC:
		secret := bytes.TrimRight(data, "\r\n")
		if len(secret) < method.Hash.Size() {
			return nil, fmt.Errorf("it holds %d bytes; put at least %d random ones there", len(secret), method.Hash.Size())
		}
		return secret, nil
	case *jwt.SigningMethodRSA, *jwt.SigningMethodRSAPSS:
		key, err := jwt.ParseRSAPublicKeyFromPEM(data)
		if err == nil && key.N.BitLen() < minRSABits {
			return nil, fmt.Errorf("it has %d bits; make one of at least %d", key.N.BitLen(), minRSABits)
		}
		return key, err
	case *jwt.SigningMethodECDSA:
		key, err := jwt.ParseECPublicKeyFromPEM(data)
		if err == nil && key.Params().BitSize != method.CurveBits {
			return nil, fmt.Errorf("its curve is %s; use P-%d, or the algorithm of this curve", key.Params().Name, method.CurveBits)
		}
		return key, err
	}
	return jwt.ParseEdPublicKeyFromPEM(data)
}

func (t *tokenChecker) check(token string) (c claims, err error) {
	if _, err := t.parser.ParseWithClaims(token, &c, func(*jwt.Token) (any, error) { return *t.key.Get(), nil }); err != nil {
		return c, refuse(protocol.LoginBadCredentials, "%v; get a new token", err)
	}
	if t.anonymous && len(c.Audience) > 0 {
		return c, refuse(protocol.LoginBadCredentials, "the token has an aud, and this realm has no accounts.jwt.audience to match it; set that")
	}
	return c, checkSubject(c.Subject)
}

func checkSubject(subject string) error {
	// JSON turns all broken text into U+FFFD, which would make two subjects one account.
	unfit := func(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar }
	if subject == "" || len(subject) > maxSubjectBytes || strings.ContainsFunc(subject, unfit) {
		return refuse(protocol.LoginBadCredentials, "the token's sub must be text of 1 to %d bytes", maxSubjectBytes)
	}
	return nil
}
