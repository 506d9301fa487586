// Package pgurl reads a PostgreSQL URL as psql does, and never shows its password.
package pgurl

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const connectTimeout = 5 * time.Second

// A Setting is one of PostgreSQL's, for the session.
type Setting struct{ Name, Value string }

var errBadURL = errors.New("url: not a usable PostgreSQL URL; write postgres://USER:PASSWORD@HOST:PORT/DATABASE " +
	"with special characters percent-encoded, and check its parameters and the files that they name")

// Parse reads a URL as psql does. It drops the parser's own messages, which may quote the password.
func Parse(address string) (*pgx.ConnConfig, []Setting, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil || hasStrayAt(address) {
		return nil, nil, errBadURL
	}
	if addresses := config.RuntimeParams["hostaddr"]; addresses != "" {
		if config, err = withAddresses(config, address, addresses); err != nil {
			return nil, nil, err
		}
	}
	// pgx takes every parameter that it does not know for a setting of the server.
	parameters := config.RuntimeParams
	name := cmp.Or(parameters["application_name"], parameters["fallback_application_name"], "hotbay")
	config.RuntimeParams = map[string]string{"application_name": name}
	settings, err := parseOptions(parameters["options"])
	if err != nil {
		return nil, nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(parameters)) {
		known, err := applyParameter(config, key, parameters[key])
		if err != nil {
			return nil, nil, err
		}
		if !known {
			settings = append(settings, Setting{key, parameters[key]})
		}
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	if config.ValidateConnect == nil {
		// Of several hosts, only the primary is of use.
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsPrimary
	}
	return config, settings, nil
}

// Describe names a database for logs, with every host, since any of them may be the primary.
func Describe(config *pgx.ConnConfig) string {
	var hosts []string
	for _, host := range hostsOf(config) {
		hosts = append(hosts, net.JoinHostPort(host.Host, strconv.Itoa(int(host.Port))))
	}
	return fmt.Sprintf("postgres://%s/%s", strings.Join(slices.Compact(hosts), ","), config.Database)
}

// hasStrayAt cuts a URL as pgx does, and reports an @ that would leave the end of a password in the host or the database.
func hasStrayAt(address string) bool {
	_, rest, _ := strings.Cut(address, "://")
	authority, rest, _ := strings.Cut(rest, "/")
	database, _, _ := strings.Cut(rest, "?")
	_, query, _ := strings.Cut(authority, "?")
	return strings.Count(authority, "@") > 1 || strings.Contains(database, "@") ||
		strings.Contains(query, "password=") && strings.Contains(query, "@")
}

// hostsOf lists each way to connect: a host is there twice if TLS is optional.
func hostsOf(config *pgx.ConnConfig) []*pgconn.FallbackConfig {
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	return append([]*pgconn.FallbackConfig{first}, config.Fallbacks...)
}

// withAddresses applies hostaddr, which gives each host's address. Their names still serve to check certificates.
func withAddresses(config *pgx.ConnConfig, address, list string) (*pgx.ConnConfig, error) {
	if network, _ := pgconn.NetworkAddress(config.Host, config.Port); network == "unix" {
		named, err := pgx.ParseConfig(address + "&host=" + url.QueryEscape(list))
		if err != nil {
			return nil, errBadURL
		}
		return named, nil
	}
	var names []string
	for _, host := range hostsOf(config) {
		names = append(names, host.Host)
	}
	names, addresses := slices.Compact(names), strings.Split(list, ",")
	if len(names) != len(addresses) {
		return nil, errors.New("url: hostaddr must give one address for each host")
	}
	lookUp := config.LookupFunc
	config.LookupFunc = func(ctx context.Context, name string) ([]string, error) {
		if i := slices.Index(names, name); i >= 0 {
			name = cmp.Or(addresses[i], name)
		}
		return lookUp(ctx, name)
	}
	return config, nil
}

var tlsVersions = map[string]uint16{"TLSv1": tls.VersionTLS10, "TLSv1.1": tls.VersionTLS11, "TLSv1.2": tls.VersionTLS12, "TLSv1.3": tls.VersionTLS13}

// applyParameter deals with the parameters of libpq that pgx does not know. One that asks for a
// protection which cannot be given is refused.
func applyParameter(config *pgx.ConnConfig, key, value string) (known bool, err error) {
	supported := true
	switch key {
	case "application_name", "fallback_application_name", "options", "hostaddr":
	case "keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count":
		// The store asks the database every second, and replaces a silent connection.
	case "load_balance_hosts", "sslcompression", "gsslib", "gssdelegation":
		// There is one primary, and the connection has neither compression nor GSSAPI.
	case "client_encoding":
		return value == "auto", nil
	case "gssencmode":
		supported = value != "require"
	case "requiressl":
		supported = value == "0"
	case "sslcrl", "sslcrldir", "requirepeer":
		supported = value == ""
	case "ssl_min_protocol_version", "ssl_max_protocol_version":
		supported = limitTLS(config, key == "ssl_min_protocol_version", tlsVersions[value])
	default:
		return false, nil
	}
	if !supported {
		return true, fmt.Errorf("url: Hotbay cannot honour this %s; leave it out, and use sslmode=verify-full", key)
	}
	return true, nil
}

func limitTLS(config *pgx.ConnConfig, lowest bool, version uint16) (valid bool) {
	for _, host := range hostsOf(config) {
		switch c := host.TLSConfig; {
		case c != nil && lowest:
			c.MinVersion = version
		case c != nil:
			c.MaxVersion = version
		}
	}
	return version != 0
}

var (
	// option is "-c name=value" or "--name=value", where a backslash lets a value hold a space.
	option  = regexp.MustCompile(`^\s*(?:-c\s*|--)([^\s=]+)=((?:\\.|[^\s\\])*)`)
	escaped = regexp.MustCompile(`\\(.)`)
)

func parseOptions(options string) (settings []Setting, err error) {
	for strings.TrimSpace(options) != "" {
		match := option.FindStringSubmatch(options)
		if match == nil {
			return nil, errors.New("url: options, or PGOPTIONS, can hold only settings; write each as -c NAME=VALUE")
		}
		settings = append(settings, Setting{strings.ReplaceAll(match[1], "-", "_"), escaped.ReplaceAllString(match[2], "$1")})
		options = options[len(match[0]):]
	}
	return settings, nil
}
