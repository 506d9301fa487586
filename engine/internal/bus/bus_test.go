package bus

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log/slog"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

func open(t *testing.T, o Options) *Bus {
	t.Helper()
	b, err := Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

func echo(t *testing.T, b *Bus) {
	t.Helper()
	if _, err := b.Subscribe("echo.*", func(m Message) { _ = m.Reply(append([]byte(m.Subject+" "), m.Data...)) }); err != nil {
		t.Fatal(err)
	}
}

// reaches asks until the echo answers.
func reaches(t *testing.T, b *Bus) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if got, err := b.Request(t.Context(), "echo.a", []byte("hi")); string(got) == "echo.a hi" {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("got %q, %v", got, err)
		}
	}
}

func TestEmbeddedBusesOpenNoPortAndAreApart(t *testing.T) {
	a, b := open(t, Options{}), open(t, Options{})
	echo(t, a)
	reaches(t, a)
	if _, err := b.Request(t.Context(), "echo.a", nil); !errors.Is(err, ErrNobody) || a.URL() != "" || a.embedded.Addr() != nil {
		t.Errorf("got %v at %q", err, a.URL())
	}
}

func TestAPrefixKeepsGamesApart(t *testing.T) {
	hub := open(t, Options{Settings: Settings{Listen: "127.0.0.1:0"}})
	echo(t, hub)
	reaches(t, open(t, Options{Settings: Settings{URL: hub.URL()}}))
	other := open(t, Options{Settings: Settings{URL: hub.URL(), Prefix: "other"}})
	if _, err := other.Request(t.Context(), "echo.a", nil); !errors.Is(err, ErrNobody) {
		t.Errorf("got %v", err)
	}
}

func TestAServerThatStartsBeforeNATSJoinsItLater(t *testing.T) {
	first := open(t, Options{Settings: Settings{Listen: "127.0.0.1:0"}})
	listen := Settings{Listen: strings.TrimPrefix(first.URL(), "nats://")}
	if _, err := Open(t.Context(), Options{Settings: listen}); err == nil || !strings.Contains(err.Error(), "nats.listen") {
		t.Errorf("an address in use gives %v", err)
	}
	first.Close()
	early := open(t, Options{Settings: Settings{URL: first.URL()}})
	echo(t, early)
	if err := early.Publish("x", nil); !errors.Is(err, ErrDown) {
		t.Errorf("got %v", err)
	}
	reaches(t, open(t, Options{Settings: listen}))
}

func certificate(t *testing.T) (dir string) {
	t.Helper()
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	dir = t.TempDir()
	for name, block := range map[string]*pem.Block{"cert.pem": {Type: "CERTIFICATE", Bytes: cert}, "key.pem": {Type: "PRIVATE KEY", Bytes: private}} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestTheEmbeddedServerTakesOnlyItsTokenOverTLS(t *testing.T) {
	dir := certificate(t)
	hub := open(t, Options{Dir: dir, Settings: Settings{Listen: "127.0.0.1:0", Token: "secret", CertFile: "cert.pem", KeyFile: "key.pem"}})
	echo(t, hub)
	reaches(t, open(t, Options{Dir: dir, Settings: Settings{URL: hub.URL(), Token: "secret", CAFile: "cert.pem"}}))
	for name, s := range map[string]Settings{
		"a wrong token":          {URL: hub.URL(), Token: "guess", CAFile: "cert.pem"},
		"an unknown certificate": {URL: hub.URL(), Token: "secret"},
	} {
		if b, err := Open(t.Context(), Options{Dir: dir, Settings: s}); err == nil {
			b.Close()
			t.Errorf("%s is no error", name)
		}
	}
}

func TestTheEmbeddedServerCanAskForClientCertificates(t *testing.T) {
	dir := certificate(t)
	hub := open(t, Options{Dir: dir, Settings: Settings{Listen: "127.0.0.1:0", CAFile: "cert.pem", CertFile: "cert.pem", KeyFile: "key.pem"}})
	echo(t, hub)
	reaches(t, hub)
	reaches(t, open(t, Options{Dir: dir, Settings: Settings{URL: hub.URL(), CAFile: "cert.pem", CertFile: "cert.pem", KeyFile: "key.pem"}}))
	if b, err := Open(t.Context(), Options{Dir: dir, Settings: Settings{URL: hub.URL(), CAFile: "cert.pem"}}); err == nil {
		defer b.Close()
		if b.Connected() {
			t.Error("a client without a certificate is in")
		}
	}
}

func TestOffLoopbackNeedsTLSAndCredentials(t *testing.T) {
	t.Setenv(TokenVariable, "")
	for s, want := range map[Settings]string{
		{URL: "nats://localhost:4222, nats://[::1]:4222"}:          "",
		{URL: "tls://ann:pw@bus.example:4222"}:                     "",
		{Listen: ":4222", CertFile: "c", KeyFile: "k", Token: "t"}: "",
		{URL: "nats://127.0.0.1:1,nats://ann:pw@bus.example:4222"}: "needs TLS",
		{URL: "tls://bus.example:4222"}:                            "needs credentials",
		{URL: "ann:pw@bus.example"}:                                "url must be",
		{Listen: ":4222", Token: "t"}:                              "needs TLS",
		{Listen: "0.0.0.0:4222", CertFile: "c", KeyFile: "k"}:      "needs credentials",
		{Listen: "127.0.0.1:4222", URL: "nats://127.0.0.1:4222"}:   "only one",
		{Prefix: "a.>"}: "prefix",
	} {
		err := s.Check()
		if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "pw@")) {
			t.Errorf("%+v: got %v, want %q", s, err, want)
		}
	}
}

// A sharedLog may be read while it is written.
type sharedLog struct {
	sync.Mutex
	text strings.Builder
}

func (l *sharedLog) Write(p []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.text.Write(p)
}

func (l *sharedLog) has(part string) bool {
	l.Lock()
	defer l.Unlock()
	return strings.Contains(l.text.String(), part)
}

func TestTheBusOutlivesAnErrorThatItsLibraryDoesNotKnow(t *testing.T) {
	options := server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true}
	outside, err := server.NewServer(options.Clone())
	if err != nil {
		t.Fatal(err)
	}
	outside.Start()
	t.Cleanup(outside.Shutdown)
	if !outside.ReadyForConnections(time.Minute) {
		t.Fatal("NATS does not start")
	}
	var log sharedLog
	b := open(t, Options{Settings: Settings{URL: outside.ClientURL()}, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	echo(t, b)
	reaches(t, b)
	options.MaxPayload = 1000
	if err := outside.ReloadOptions(&options); err != nil {
		t.Fatal(err)
	}
	_ = b.Publish("large", make([]byte, 2000))
	for deadline := time.Now().Add(time.Minute); !log.has("Maximum Payload") || !log.has("raise its max_payload"); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the log does not name the cause")
		}
	}
	reaches(t, b)
	if log.has("<nil>") {
		t.Error("the log names no error")
	}
}
