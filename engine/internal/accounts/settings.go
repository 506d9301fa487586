package accounts

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Settings is the [accounts] table of hotbay.toml.
type Settings struct {
	// Registration lets clients make accounts with a name and a password.
	Registration bool `toml:"registration"`
	// Devices lets clients log in, and make accounts, with a secret kept on the device.
	Devices           bool `toml:"devices"`
	PlayersPerAccount int  `toml:"players_per_account"`
	MinPasswordLength int  `toml:"min_password_length"`

	// Renaming lets players change their own names.
	Renaming bool `toml:"renaming"`
	// LoginTokenDays is how long a login token lasts after its last login.
	LoginTokenDays int `toml:"login_token_days"`
	// QueueLength is how many logins may wait while the realm is full.
	QueueLength int `toml:"queue_length"`

	// FailuresPerMinute limits wrong passwords for one account from one address.
	FailuresPerMinute int `toml:"failures_per_minute"`
	// AccountFailuresPerMinute limits them from all addresses together.
	AccountFailuresPerMinute int `toml:"account_failures_per_minute"`
	// AddressFailuresPerMinute limits them from one address for all accounts together.
	AddressFailuresPerMinute int `toml:"address_failures_per_minute"`
	// NewAccountsPerHour limits the password and device accounts made from one address.
	NewAccountsPerHour int `toml:"new_accounts_per_hour"`
	ConcurrentHashes   int `toml:"concurrent_hashes"`

	JWT     JWTSettings      `toml:"jwt"`
	Issuers []IssuerSettings `toml:"issuer"`
}

// IssuerSettings is one [[accounts.issuer]]: a login service whose tokens are checked by the keys that it publishes.
type IssuerSettings struct {
	// Name is saved with the credentials that come of it.
	Name      string   `toml:"name"`
	Issuer    string   `toml:"issuer"`
	JWKSURL   string   `toml:"jwks_url"`
	Audiences []string `toml:"audiences"`
}

// JWTSettings says which tokens of the studio's own backend are believed. They are
// off until it names a key.
type JWTSettings struct {
	// Algorithm is the only one accepted, whatever a token's header says.
	Algorithm     string `toml:"algorithm"`
	SecretFile    string `toml:"secret_file"`
	SecretEnv     string `toml:"secret_env"`
	PublicKeyFile string `toml:"public_key_file"`
	Issuer        string `toml:"issuer"`
	Audience      string `toml:"audience"`
}

// DefaultSettings is what a realm has unless its file says otherwise.
func DefaultSettings() Settings {
	return Settings{
		Registration: true, Devices: true, PlayersPerAccount: 8, MinPasswordLength: 8,
		FailuresPerMinute: 5, AccountFailuresPerMinute: 30, AddressFailuresPerMinute: 30,
		NewAccountsPerHour: 60, ConcurrentHashes: 2, Renaming: true, LoginTokenDays: 30, QueueLength: 10_000,
	}
}

// Check reports the first bad setting, starting with its key.
func (s Settings) Check() error {
	for _, n := range []struct {
		key        string
		value, max int
	}{
		{"players_per_account", s.PlayersPerAccount, 1000},
		{"min_password_length", s.MinPasswordLength, 128},
		{"failures_per_minute", s.FailuresPerMinute, 1_000_000},
		{"account_failures_per_minute", s.AccountFailuresPerMinute, 1_000_000},
		{"address_failures_per_minute", s.AddressFailuresPerMinute, 1_000_000},
		{"new_accounts_per_hour", s.NewAccountsPerHour, 1_000_000},
		{"concurrent_hashes", s.ConcurrentHashes, 256},
		{"login_token_days", s.LoginTokenDays, 3650},
		{"queue_length", s.QueueLength, 1_000_000},
	} {
		if n.value < 1 || n.value > n.max {
			return fmt.Errorf("%s: is %d; it must be from 1 to %d", n.key, n.value, n.max)
		}
	}
	for i, each := range s.Issuers {
		if err := each.check(s.Issuers[:i]); err != nil {
			return fmt.Errorf("issuer: in number %d, %w", i+1, err)
		}
	}
	return s.JWT.check()
}

var issuerName = regexp.MustCompile(`^[a-z0-9_-]{1,32}$`)

func (s IssuerSettings) check(earlier []IssuerSettings) error {
	keys, err := url.Parse(s.JWKSURL)
	switch {
	case !issuerName.MatchString(s.Name):
		return fmt.Errorf("name is %q; give up to 32 small letters, digits, - or _, such as \"google\"", s.Name)
	case s.Issuer == "":
		return errors.New("issuer is missing; give the iss of its tokens")
	case slices.ContainsFunc(earlier, func(other IssuerSettings) bool { return other.Name == s.Name || other.Issuer == s.Issuer }):
		return errors.New("name or issuer is that of an earlier one; list all audiences of an issuer in one table")
	case len(s.Audiences) == 0 || slices.Contains(s.Audiences, ""):
		return errors.New("audiences is missing; list the aud of your game's tokens, or those of any other application would log in")
	case err != nil || keys.Host == "" || keys.Scheme != "https" && (keys.Scheme != "http" || !isLoopback(keys.Hostname())):
		return fmt.Errorf("jwks_url is %q; give the https:// address of its keys", s.JWKSURL)
	}
	return nil
}

func isLoopback(host string) bool { return host == "localhost" || parseAddress(host).IsLoopback() }

var algorithms = []string{"HS256", "HS384", "HS512", "RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}

func (j JWTSettings) check() error {
	keys := 0
	for _, source := range []string{j.SecretFile, j.SecretEnv, j.PublicKeyFile} {
		if source != "" {
			keys++
		}
	}
	switch {
	case j == JWTSettings{}:
		return nil
	case keys != 1:
		return errors.New("jwt: needs exactly one of secret_file, secret_env and public_key_file")
	case !slices.Contains(algorithms, j.Algorithm):
		return fmt.Errorf("jwt.algorithm: is %q; it must be one of %s", j.Algorithm, strings.Join(algorithms, ", "))
	case j.hmac() && j.PublicKeyFile != "":
		return fmt.Errorf("jwt.algorithm: %s takes secret_file or secret_env, not a public key", j.Algorithm)
	case !j.hmac() && j.PublicKeyFile == "":
		return fmt.Errorf("jwt.algorithm: %s takes public_key_file, not a secret", j.Algorithm)
	}
	return nil
}

func (j JWTSettings) hmac() bool { return strings.HasPrefix(j.Algorithm, "HS") }
