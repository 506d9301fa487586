package remote

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/plugins"
)

// inGame moves the test into a module's folder of a game whose server has left its address and token.
func inGame(t *testing.T) {
	game := t.TempDir()
	for name, content := range map[string]string{
		"hotbay.toml": "", "modules/a/data/x": "", "data/admin.url": "http://127.0.0.1:1\n", "data/admin.token": "kept\n",
	} {
		path := filepath.Join(game, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(filepath.Join(game, "modules/a"))
	for _, name := range []string{"HOTBAY_ADMIN", "HOTBAY_TOKEN", "HOTBAY_CA", "HOTBAY_DATA"} {
		t.Setenv(name, "")
	}
}

func TestFlagsComeBeforeTheEnvironmentAndThatBeforeTheDataFolder(t *testing.T) {
	inGame(t)
	want := func(o Options, url, token string) {
		t.Helper()
		if c, err := Find(o); err != nil || c.url != url || c.token != token {
			t.Fatalf("%+v found %+v, %v", o, c, err)
		}
	}
	want(Options{}, "http://127.0.0.1:1", "kept")
	want(Options{URL: "https://other.example/"}, "https://other.example", "")
	t.Setenv("HOTBAY_ADMIN", "localhost:2")
	t.Setenv("HOTBAY_TOKEN", "set")
	want(Options{}, "http://localhost:2", "set")
	want(Options{URL: "http://[::1]:3", Token: "given"}, "http://[::1]:3", "given")
	t.Setenv("HOTBAY_ADMIN", "")
	t.Chdir(t.TempDir())
	want(Options{}, defaultURL, "set")
}

func TestBadAddressesAreExplained(t *testing.T) {
	inGame(t)
	for want, o := range map[string]Options{
		"in the clear": {URL: "http://other.example"}, "not a URL": {URL: "ftp://localhost"}, "no server is running": {Data: t.TempDir()},
	} {
		if _, err := Find(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
}

func TestRefusalOfALargeUploadIsHeardAsPlainText(t *testing.T) {
	inGame(t)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprint(w, `{"error":"wrong\u001b[2J token\nsecond line"}`)
	}))
	defer server.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := Find(Options{URL: server.URL, CA: ca})
	if err != nil {
		t.Fatal(err)
	}
	err = c.Load(t.Context(), []Upload{{"a.wasm", plugins.Source{Code: make([]byte, 16<<20)}}}, nil, nil)
	if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Status != 401 || err.Error() != `wrong\x1b[2J token`+"\nsecond line" {
		t.Fatalf("%q", err)
	}
}

func TestLostAnswerToAChangeSaysThatItMayHaveBeenMade(t *testing.T) {
	inGame(t)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	c, err := Find(Options{URL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	if err := c.Call(t.Context(), http.MethodPost, "/", nil, nil); errors.Is(err, ErrNoServer) || !strings.Contains(fmt.Sprint(err), "may or may not") {
		t.Fatal(err)
	}
	if err := c.Call(t.Context(), http.MethodGet, "/", nil, nil); !errors.Is(err, ErrNoServer) {
		t.Fatal(err)
	}
}

func TestOnlyTheDataFoldersOwnLoopbackServerNeedsNoTrustedCertificate(t *testing.T) {
	inGame(t)
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	call := func(o Options) error {
		c, err := Find(o)
		if err != nil {
			t.Fatal(err)
		}
		return c.Call(t.Context(), http.MethodGet, "/", nil, nil)
	}
	if err := call(Options{URL: server.URL}); !strings.Contains(fmt.Sprint(err), "--ca") {
		t.Fatal(err)
	}
	data := t.TempDir()
	t.Setenv("HOTBAY_DATA", data)
	if err := os.WriteFile(filepath.Join(data, "admin.url"), []byte(server.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := call(Options{}); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(data, "admin.url"), []byte("https://other.example"), 0o600); err != nil {
		t.Fatal(err)
	}
	if c, err := Find(Options{}); err != nil || c.http.Transport.(*http.Transport).TLSClientConfig != nil {
		t.Fatalf("a server off loopback is not checked against the system's certificates: %v", err)
	}
}

func TestAnEmptyNameIsRefusedBeforeItIsSent(t *testing.T) {
	server := httptest.NewServer(http.NewServeMux())
	defer server.Close()
	c, err := Find(Options{URL: server.URL, Data: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"/api/nodes//drain", "/api/players/", "/api/players/?x=1", "/api/nodes/../drain"} {
		if err := c.Call(t.Context(), http.MethodPost, path, nil, nil); err == nil || !strings.Contains(err.Error(), "is no name") {
			t.Errorf("%s: %v", path, err)
		}
	}
}
