package admin_test

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog/catalogtest"
	"github.com/hotbay-engine/hotbay/engine/internal/logs"
	"github.com/hotbay-engine/hotbay/engine/internal/maintenance"
	"github.com/hotbay-engine/hotbay/engine/internal/operator"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

type rig struct {
	*admin.Server
	log   *slog.Logger
	ready bool
	audit []admin.Action
}

func TestMain(m *testing.M) {
	os.Unsetenv("HOTBAY_TOKEN")
	os.Unsetenv("HOTBAY_VIEWER_TOKEN")
	m.Run()
}

func newRig(t testing.TB) *rig {
	host, err := plugins.NewHost(plugins.HostOptions{})
	check(t, err)
	c, err := catalog.Open(t.Context(), catalog.Options{Host: host})
	check(t, err)
	handler := logs.New(io.Discard, logs.Options{})
	r := &rig{log: slog.New(handler), ready: true}
	r.Server, err = admin.New(admin.Options{
		Hosts: []string{"ops.example"}, Audit: func(a admin.Action) { r.audit = append(r.audit, a) },
	})
	check(t, err)
	operator.New(operator.Options{
		Realm: realm.New(realm.Options{Catalog: c}), Maintenance: &maintenance.Keeper{}, Catalog: c, Logs: handler, Console: http.NotFoundHandler(),
		Store:  storetest.Open(t, storetest.Options(t)),
		Status: func() (any, bool) { return map[string]int{"players": 3}, r.ready },
	}).AddRoutes(r.Server)
	t.Cleanup(func() { r.Close(); c.Close(); host.Close(); handler.Close() })
	return r
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// request is the operator's, as in "GET /api/status". Headers are names and values.
func (r *rig) request(line, body string, headers ...string) *http.Request {
	method, path, _ := strings.Cut(line, " ")
	request := httptest.NewRequest(method, r.URL()+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+r.Token(admin.Operator))
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	return request
}

func (r *rig) expect(t *testing.T, request *http.Request, status int, parts ...string) string {
	t.Helper()
	answer := httptest.NewRecorder()
	r.ServeHTTP(answer, request)
	ok := answer.Code == status
	for _, part := range parts {
		ok = ok && strings.Contains(answer.Body.String(), part)
	}
	if !ok {
		t.Fatalf("%s %s %v: %d %s\nwant %d with %q", request.Method, request.URL, request.Header, answer.Code, answer.Body, status, parts)
	}
	return answer.Body.String()
}

const formType = "multipart/form-data; boundary=boundary"

// form takes part names and contents.
func form(parts ...string) string {
	var body bytes.Buffer
	w := multipart.NewWriter(&body)
	_ = w.SetBoundary("boundary")
	for i := 0; i < len(parts); i += 2 {
		part, _ := w.CreateFormFile(parts[i], "file"+string(rune('0'+i/2)))
		_, _ = io.WriteString(part, parts[i+1])
	}
	w.Close()
	return body.String()
}

func (r *rig) upload(body string) *http.Request {
	return r.request("POST /api/modules", body, "Content-Type", formType)
}

func counter(version string) string {
	return string(catalogtest.Source(abi.Manifest{Name: "counter", Version: version,
		Subscriptions: []abi.Subscription{{ID: 5000, Senders: abi.FromClients}}}).Code)
}

func TestModulesAreOperatedAndEveryChangeIsAudited(t *testing.T) {
	r := newRig(t)
	viewer := []string{"Authorization", "Bearer " + r.Token(admin.Viewer)}
	r.expect(t, r.upload(form("module", counter("1"), "data/q/a.toml", "x")), 200, `"action":"loaded"`)
	bare := r.upload(form("module", counter("2")))
	bare.URL.RawQuery = "other_files=remove"
	r.expect(t, bare, 200, `"action":"replaced"`, `"removed":["q/a.toml"]`)
	r.expect(t, r.request("POST /api/modules/counter/rollback?to=1", ""), 200, `"version":"1"`)
	r.expect(t, r.request("GET /api/modules", "", viewer...), 200,
		`[{"name":"counter","version":"1","runtime":"wasm","state":"running","messages":[5000]`, `"data_files":["q/a.toml"]`)
	r.expect(t, r.request("DELETE /api/modules/counter", "", viewer...), 403)
	r.expect(t, r.request("DELETE /api/modules/counter", ""), 200)
	r.expect(t, r.request("DELETE /api/modules/counter", ""), 404, "not loaded")
	r.expect(t, r.request("GET /api/modules/counter/history", ""), 200, `"unloaded"`, `"rolled back"`)
	r.expect(t, r.request("GET /api/modules", ""), 200, "[]")

	if len(r.audit) != 6 || !strings.HasPrefix(r.audit[1].Detail, "replaced counter 2") || r.audit[1].Status != 200 ||
		r.audit[3].Operator != "viewer" || r.audit[3].Status != 403 || !strings.Contains(r.audit[5].Error, "not loaded") {
		t.Fatalf("%+v", r.audit)
	}
}

func TestAChangeThatWouldDoMoreThanItSaysIsAConflict(t *testing.T) {
	r := newRig(t)
	r.expect(t, r.upload(form("module", counter("1"), "data/a.toml", "x")), 200)
	bare := func(query string) *http.Request {
		return r.request("POST /api/modules"+query, form("module", counter("2")), "Content-Type", formType)
	}
	r.expect(t, bare(""), 409, "a.toml", "other_files")
	r.expect(t, bare("?other_files=kep"), 400, "keep")
	r.expect(t, bare("?other_files=keep"), 200)
	r.expect(t, r.request("POST /api/modules/counter/rollback?to=0", ""), 409, "counter 1")
	r.expect(t, r.request("GET /api/modules", ""), 200, `"version":"2"`, `"data_files":["a.toml"]`)
}

func TestBadUploadLoadsNothingAndSaysWhy(t *testing.T) {
	r := newRig(t)
	good := counter("1")
	r.expect(t, r.upload(form("module", good, "module", "junk")), 422, "file1: ", "neither")
	r.expect(t, r.upload(form("module", "\x7fELF")), 403, "--allow-process-upload")
	r.expect(t, r.upload(form("module", good, "data/../x", "")), 400, "relative path")
	r.expect(t, r.upload(form("module", good, "data/x", "", "data/x", "")), 400, "twice")
	r.expect(t, r.upload(form("data/x", "", "module", good)), 400, "after one")
	r.expect(t, r.upload(form()), 400)
	r.expect(t, r.request("POST /api/modules", good), 400, "multipart")
	whole := form("module", good, "data/x", "content")
	for n := range len(strings.TrimSpace(whole)) {
		r.expect(t, r.upload(whole[:n]), 400)
	}
	r.expect(t, r.request("GET /api/modules", ""), 200, "[]")
}

func FuzzUpload(f *testing.F) {
	f.Add(form("module", counter("1"), "data/a", "b"))
	f.Add(form("data/a", "b"))
	r := newRig(f)
	f.Fuzz(func(t *testing.T, body string) {
		answer := httptest.NewRecorder()
		r.ServeHTTP(answer, r.upload(body))
		if r.audit = nil; answer.Code >= 500 || !json.Valid(answer.Body.Bytes()) {
			t.Fatal(answer.Code, answer.Body)
		}
	})
}

func TestOtherSitesAndReboundNamesAreRefused(t *testing.T) {
	r := newRig(t)
	for _, headers := range [][]string{
		{"Host", "rebound.example"}, {"Host", "localhost.rebound.example:80"}, {"Origin", "http://other.example"},
		{"Origin", "null"}, {"Origin", "http://127.0.0.1:1"}, {"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"},
	} {
		r.expect(t, r.request("GET /api/status", "", headers...), 403)
		r.expect(t, r.request("GET /healthz", "", headers...), 403)
	}
	for _, headers := range [][]string{
		{"Host", "localhost:9"}, {"Host", "[::1]:9"}, {"Host", "OPS.example", "Origin", "https://ops.example"},
		{"Origin", r.URL(), "Sec-Fetch-Site", "same-origin"}, {"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate"},
	} {
		r.expect(t, r.request("GET /healthz", "", headers...), 200)
	}
}

func TestReadinessFollowsTheRealm(t *testing.T) {
	r := newRig(t)
	r.expect(t, r.request("GET /readyz", "", "Authorization", ""), 200)
	r.ready = false
	r.expect(t, r.request("GET /readyz", "", "Authorization", ""), 503)
	r.expect(t, r.request("GET /api/status", ""), 200, `"ready":false`, `"realm":{"players":3}`)
	r.expect(t, r.request("GET /debug/pprof/goroutine?debug=1", ""), 200, "goroutine profile")
}

func TestAddedRouteIsBoundLimitedAndDescribed(t *testing.T) {
	type ban struct {
		Player uint64 `path:"player"`
		Quiet  bool   `query:"quiet"`
		Reason string `json:"reason" doc:"shown to the player"`
		Also   *ban   `json:"also,omitempty"`
	}
	r := newRig(t)
	admin.Handle(r.Server, admin.Route{Method: "POST", Path: "/api/ban/{player}", Summary: "Ban", Scope: admin.Players, MaxBody: 64},
		func(_ *http.Request, in ban) (ban, error) { return in, nil })
	r.expect(t, r.request("POST /api/ban/7?quiet=true", `{"reason":"rude","Player":8}`), 200, `{"Player":7,"Quiet":true,"reason":"rude"}`)
	r.expect(t, r.request("POST /api/ban/seven", ""), 400, "player")
	r.expect(t, r.request("POST /api/ban/7", `{"raeson":""}`), 400, "raeson")
	r.expect(t, r.request("POST /api/ban/7", `{"reason":"`+strings.Repeat("x", 64)+`"}`), 413)

	var document struct{ Paths map[string]map[string]any }
	body := r.expect(t, r.request("GET /openapi.json", ""), 200, `"reason":{"description":"shown to the player","type":"string"}`, `"name":"quiet"`)
	check(t, json.Unmarshal([]byte(body), &document))
	for _, route := range r.Routes() {
		if document.Paths[strings.TrimSuffix(route.Path, "{$}")][strings.ToLower(route.Method)] == nil {
			t.Errorf("%s %s is not described", route.Method, route.Path)
		}
	}
}

func TestLogsAreFilteredAndFollowedUntilTheServerCloses(t *testing.T) {
	r := newRig(t)
	check(t, r.Start())
	r.log.Warn("too old", "module", "shop")
	r.log.Warn("past", "module", "shop")
	r.log.Info("too low", "module", "shop")
	request := r.request("GET /api/logs?follow=1&lines=1&level=warn&module=shop", "")
	request.RequestURI = ""
	answer, err := http.DefaultClient.Do(request)
	check(t, err)
	defer answer.Body.Close()
	r.log.Warn("another's", "module", "chat")
	r.log.Error("new", "module", "shop")
	lines := bufio.NewScanner(answer.Body)
	for _, want := range []string{"past module=shop", "new module=shop"} {
		if !lines.Scan() || !strings.Contains(lines.Text(), want) {
			t.Fatalf("got %q, want %q", lines.Text(), want)
		}
	}
	if r.Close(); lines.Scan() {
		t.Fatal(lines.Text())
	}
}

func TestMadeTokensArePrivateAndLastAndGivenOnesAreNotWritten(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	run := func() (token string) {
		s, err := admin.New(admin.Options{Dir: dir})
		check(t, err)
		defer s.Close()
		check(t, s.Start())
		if url, _ := os.ReadFile(filepath.Join(dir, "admin.url")); string(url) != s.URL()+"\n" {
			t.Fatalf("admin.url holds %q", url)
		}
		return s.Token(admin.Operator)
	}
	made := run()
	again := run()
	t.Setenv("HOTBAY_TOKEN", "given")
	given := run()
	info, err := os.Stat(filepath.Join(dir, "admin.token"))
	check(t, err)
	kept, _ := os.ReadFile(filepath.Join(dir, "admin.token"))
	if again != made || given != "given" || string(kept) != made+"\n" || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Fatalf("made %q, again %q, given %q, kept %q with mode %v", made, again, given, kept, info.Mode())
	}
	if _, err := os.Stat(filepath.Join(dir, "admin.url")); !errors.Is(err, os.ErrNotExist) {
		t.Fatal("the URL of a stopped server was left")
	}
}

func TestUnsafeSettingsAreRefusedAndTLSIsServed(t *testing.T) {
	sample := httptest.NewTLSServer(nil)
	defer sample.Close()
	key, err := x509.MarshalPKCS8PrivateKey(sample.TLS.Certificates[0].PrivateKey)
	check(t, err)
	both := filepath.Join(t.TempDir(), "both.pem")
	check(t, os.WriteFile(both, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: sample.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))

	for want, o := range map[string]admin.Options{
		"not on loopback": {Addr: ":0"},
		"guessed":         {Addr: ":0", CertFile: both, KeyFile: both, Token: "short"},
		"the same":        {Token: "one", ViewerToken: "one"},
	} {
		if _, err := admin.New(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
	s, err := admin.New(admin.Options{CertFile: both, KeyFile: both})
	check(t, err)
	defer s.Close()
	s.Mount(admin.Route{Method: "GET", Path: "/healthz", Scope: admin.Public}, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	check(t, s.Start())
	answer, err := sample.Client().Get(s.URL() + "/healthz")
	check(t, err)
	defer answer.Body.Close()
	if answer.StatusCode != 200 || answer.TLS.Version < tls.VersionTLS12 {
		t.Fatal(answer.Status)
	}
}
