// Package remote is the client of a server's admin API, for the commands that operate one.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	// defaultURL is where a server listens unless told otherwise.
	defaultURL  = "http://127.0.0.1:7701"
	dialTimeout = 10 * time.Second
	// answerTimeout covers compiling and swapping, behind other loads.
	answerTimeout = 10 * time.Minute
	maxAnswer     = 64 << 20
)

// Options say where the server is. What is left empty comes from the environment
// (HOTBAY_ADMIN, HOTBAY_TOKEN, HOTBAY_CA, HOTBAY_DATA) and then from the server's data folder.
type Options struct {
	URL, Token string
	// CA is a PEM file of certificates to trust in place of the system's.
	CA string
	// Data is the server's data folder. By default it is looked for in the current folder and those above it.
	Data string
}

// ErrNoServer is wrapped by the errors that waiting may mend.
var ErrNoServer = errors.New("no server")

// An Error is a refusal by the server.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (e *Error) Error() string { return Lines(e.Message) }

// A Client calls one server.
type Client struct {
	url, token string
	http       *http.Client
}

// Find locates the server. It sends nothing.
func Find(o Options) (*Client, error) {
	data := cmp.Or(o.Data, os.Getenv("HOTBAY_DATA"), findData())
	local := readLine(data, "admin.url")
	address := cmp.Or(o.URL, os.Getenv("HOTBAY_ADMIN"), local)
	if address == "" && data != "" {
		if _, err := os.ReadFile(filepath.Join(data, "admin.url")); errors.Is(err, os.ErrPermission) {
			return nil, fmt.Errorf("%w; run this as the server's user, or give --admin and --token", err)
		}
		return nil, fmt.Errorf("%w is running with the data folder %s; start one with `hotbay serve`, or give --data, --admin or HOTBAY_ADMIN", ErrNoServer, data)
	}
	address = cmp.Or(address, defaultURL)
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("admin address %q is not a URL such as http://127.0.0.1:PORT", address)
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	loopback := ip.IsLoopback() || u.Hostname() == "localhost"
	if u.Scheme == "http" && !loopback {
		return nil, fmt.Errorf("admin address %s would get the token in the clear; use https, or a tunnel to loopback", address)
	}
	c := &Client{url: strings.TrimSuffix(address, "/"), token: strings.TrimSpace(cmp.Or(o.Token, os.Getenv("HOTBAY_TOKEN")))}
	// A local game's token is not offered to another machine.
	if c.token == "" && (loopback || c.url == local) {
		c.token = readLine(data, "admin.token")
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSHandshakeTimeout: dialTimeout, ResponseHeaderTimeout: answerTimeout, ExpectContinueTimeout: answerTimeout, DisableKeepAlives: true,
	}
	if transport.TLSClientConfig, err = Trust(o.CA); err != nil {
		return nil, err
	}
	// A public certificate never names 127.0.0.1. Where the data folder says that
	// the server is on loopback, it is trusted as it would be without TLS.
	if transport.TLSClientConfig == nil && ip.IsLoopback() && c.url == local {
		transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: true}
	}
	c.http = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return c, nil
}

// Trust returns settings that trust only the certificates in a PEM file, by default
// that of HOTBAY_CA. With neither it returns nil, which trusts the system's.
func Trust(file string) (*tls.Config, error) {
	if file = cmp.Or(file, os.Getenv("HOTBAY_CA")); file == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("%w; give --ca or HOTBAY_CA a PEM file of certificates", err)
	}
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no certificate; give --ca or HOTBAY_CA a PEM file of them", file)
	}
	return config, nil
}

// findData returns the data folder of the nearest game around the current folder, or "".
func findData() string {
	dir, err := os.Getwd()
	for ; err == nil; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "hotbay.toml")); err == nil {
			return filepath.Join(dir, "data")
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

func readLine(dir, name string) string {
	if dir == "" {
		return ""
	}
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimSpace(string(data))
}

// URL is the server's admin address.
func (c *Client) URL() string { return c.url }

// Call sends in, unless it is nil, as JSON, and decodes the answer into out, unless that is nil.
func (c *Client) Call(ctx context.Context, method, path string, in, out any) error {
	var body []byte
	if in != nil {
		var err error
		if body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	return c.exchange(ctx, method, path, "application/json", body, out)
}

func (c *Client) exchange(ctx context.Context, method, path, mediaType string, body []byte, out any) error {
	answer, err := c.send(ctx, method, path, mediaType, body)
	if err != nil {
		return err
	}
	defer answer.Close()
	if out == nil {
		return nil
	}
	if err := json.NewDecoder(io.LimitReader(answer, maxAnswer)).Decode(out); err != nil {
		return fmt.Errorf("%s did not answer as Hotbay's admin API does (%w); check the address", c.url, err)
	}
	return nil
}

// Stream hands each line of a streamed answer to f, until the server ends it.
func (c *Client) Stream(ctx context.Context, path string, f func(line json.RawMessage) error) error {
	answer, err := c.send(ctx, http.MethodGet, path, "", nil)
	if err != nil {
		return err
	}
	defer answer.Close()
	for lines := json.NewDecoder(answer); ; {
		var line json.RawMessage
		if err := lines.Decode(&line); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("the connection to %s was lost: %w", c.url, err)
		}
		if err := f(line); err != nil {
			return err
		}
	}
}

// checkNames refuses a path in which a name is no segment, since the server would take it for another path.
func checkNames(path string) error {
	route, _, _ := strings.Cut(path, "?")
	for _, name := range strings.Split(route, "/")[1:] {
		if name == "" && route != "/" || name == "." || name == ".." {
			return fmt.Errorf("%q is no name; check the command's arguments", name)
		}
	}
	return nil
}

func (c *Client) send(ctx context.Context, method, path, mediaType string, body []byte) (io.ReadCloser, error) {
	if err := checkNames(path); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	if len(body) > 0 {
		request.Header.Set("Content-Type", mediaType)
		// So that a refusal is heard, and not lost when the server hangs up on a long upload.
		request.Header.Set("Expect", "100-continue")
	}
	answer, err := c.http.Do(request)
	if err != nil {
		return nil, c.explain(method, errors.Unwrap(err))
	}
	if answer.StatusCode == http.StatusOK {
		return answer.Body, nil
	}
	defer answer.Body.Close()
	refusal := &Error{Status: answer.StatusCode}
	if json.NewDecoder(io.LimitReader(answer.Body, maxAnswer)).Decode(refusal) != nil || refusal.Message == "" {
		refusal.Message = fmt.Sprintf("%s%s answered %s; check that this is the server's --admin address, and that it is as new as this command", c.url, path, answer.Status)
	}
	return nil, refusal
}

func (c *Client) explain(method string, err error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%s: %w; use a name that the certificate has, and give its issuer with --ca", c.url, err)
	}
	if op, ok := errors.AsType[*net.OpError](err); method == http.MethodGet || ok && op.Op == "dial" {
		return fmt.Errorf("%w answers at %s (%w); start one with `hotbay serve`, or check the address", ErrNoServer, c.url, err)
	}
	return fmt.Errorf("no answer came from %s (%w); the change may or may not have been made, so look before you try again", c.url, err)
}
