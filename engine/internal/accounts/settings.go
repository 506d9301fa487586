package accounts

import (
	"errors"
	"fmt"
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

	// FailuresPerMinute limits wrong passwords for one account from one address.
	FailuresPerMinute int `toml:"failures_per_minute"`
	// AccountFailuresPerMinute limits them from all addresses together.
	AccountFailuresPerMinute int `toml:"account_failures_per_minute"`
	// AddressFailuresPerMinute limits them from one address for all accounts together.
	AddressFailuresPerMinute int `toml:"address_failures_per_minute"`
	// NewAccountsPerHour limits the password and device accounts made from one address.
	NewAccountsPerHour int `toml:"new_accounts_per_hour"`
	ConcurrentHashes   int `toml:"concurrent_hashes"`

	JWT JWTSettings `toml:"jwt"`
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
		NewAccountsPerHour: 60, ConcurrentHashes: 2,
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
	} {
		if n.value < 1 || n.value > n.max {
			return fmt.Errorf("%s: is %d; it must be from 1 to %d", n.key, n.value, n.max)
		}
	}
	return s.JWT.check()
}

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
