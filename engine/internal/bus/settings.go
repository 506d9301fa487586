package bus

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/keyfile"
)

// TokenVariable is the environment variable that stands in for the token setting.
const TokenVariable = "HOTBAY_NATS_TOKEN" //nolint:gosec // a variable's name

// Settings is the [nats] table of hotbay.toml. With none, NATS is embedded and opens no port.
type Settings struct {
	// URL names outside servers, with commas between them.
	URL string `toml:"url"`
	// Listen is where the embedded server takes other Hotbay servers.
	Listen string `toml:"listen"`
	// Prefix starts every subject, so that several games can share a NATS cluster.
	Prefix string `toml:"prefix"`

	Token string `toml:"token"`
	// CredentialsFile is a NATS user's .creds file, for an outside cluster.
	CredentialsFile string `toml:"credentials_file"`
	// CAFile verifies the other side. CertFile and KeyFile are this side's certificate.
	CAFile   string `toml:"ca_file"`
	CertFile string `toml:"cert_file"`
	KeyFile  string `toml:"key_file"`
}

var prefixPattern = regexp.MustCompile(`^[A-Za-z0-9_-]{0,64}$`)

// Check reports a bad setting, starting with its key. It never quotes a secret.
func (s Settings) Check() error {
	switch {
	case !prefixPattern.MatchString(s.Prefix):
		return errors.New("prefix must be at most 64 ASCII letters, digits, - and _")
	case (s.CertFile == "") != (s.KeyFile == ""):
		return errors.New("cert_file and key_file go together")
	case s.URL != "" && s.Listen != "":
		return errors.New("listen is for the embedded NATS, and url for an outside one; give only one of them")
	case s.Listen != "":
		return s.checkListen()
	case s.URL != "":
		return s.checkURLs()
	}
	return nil
}

func (s Settings) checkListen() error {
	host, _, err := net.SplitHostPort(s.Listen)
	switch {
	case err != nil:
		return fmt.Errorf("listen is %q, and must be a host and a port, such as \"127.0.0.1:4222\"", s.Listen)
	case loopback(host):
		return nil
	case s.CertFile == "":
		return errors.New("listen is off loopback, so it needs TLS: set cert_file and key_file")
	case s.token() == "" && s.CAFile == "":
		return errors.New("listen is off loopback, so it needs credentials: set token or " + TokenVariable + ", or ca_file to ask for client certificates")
	}
	return nil
}

func (s Settings) checkURLs() error {
	for text := range strings.SplitSeq(s.URL, ",") {
		u, err := url.Parse(strings.TrimSpace(text))
		switch {
		case err != nil || u.Hostname() == "" || u.Scheme != "nats" && u.Scheme != "tls":
			return errors.New("url must be one or more of nats://HOST:PORT or tls://HOST:PORT, with commas between them")
		case loopback(u.Hostname()):
		case u.Scheme != "tls":
			return fmt.Errorf("url names %s, which is off loopback, so it needs TLS: write tls://%[1]s", u.Host)
		case u.User == nil && s.token() == "" && s.CredentialsFile == "" && s.CertFile == "":
			return fmt.Errorf("url names %s, which is off loopback, so it needs credentials: set token or %s, credentials_file, or cert_file and key_file", u.Host, TokenVariable)
		}
	}
	return nil
}

func (s Settings) token() string { return cmp.Or(s.Token, os.Getenv(TokenVariable)) }

func (s Settings) secure() bool {
	return strings.Contains(s.URL, "tls://") || s.CAFile != "" || s.CertFile != ""
}

func loopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func (o Options) file(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(o.Dir, name)
}

// tlsConfig serves either end of a connection.
func (o Options) tlsConfig() (*tls.Config, error) {
	c := &tls.Config{MinVersion: tls.VersionTLS12}
	if o.CertFile != "" {
		cert, err := keyfile.ReadCertificate(o.Keys, o.file(o.CertFile), o.file(o.KeyFile))
		if err != nil {
			return nil, fmt.Errorf("nats.cert_file and key_file: %w", err)
		}
		c = keyfile.TLS(cert)
	}
	if o.CAFile != "" {
		pem, err := os.ReadFile(o.file(o.CAFile))
		if err != nil {
			return nil, fmt.Errorf("nats.ca_file: %w", err)
		}
		if c.RootCAs = x509.NewCertPool(); !c.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("nats.ca_file: %s holds no PEM certificate", o.CAFile)
		}
		c.ClientCAs, c.ClientAuth = c.RootCAs, tls.RequireAndVerifyClientCert
	}
	return c, nil
}
