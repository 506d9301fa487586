package gateway

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/coder/websocket"

	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// post calls the handler directly, so from is only a label, and returns the code of the refusal if any.
func (r *rig) post(from, body string, header ...string) (string, *httptest.ResponseRecorder) {
	req := httptest.NewRequest(http.MethodPost, "/login", strings.NewReader(body))
	req.RemoteAddr = from + ":1234"
	for i := 0; i < len(header); i += 2 {
		req.Header.Add(header[i], header[i+1])
	}
	res := httptest.NewRecorder()
	r.Handler().ServeHTTP(res, req)
	var refusal protocol.LoginError
	if err := json.Unmarshal(res.Body.Bytes(), &refusal); err != nil || (res.Code == http.StatusOK) != (refusal.Code == "") {
		r.t.Fatalf("status %d with %s", res.Code, res.Body)
	}
	return refusal.Code, res
}

const guest = `{"guest":"ada","build":3}`

func TestABadLoginIsRefusedWithItsCode(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *Settings) { s.MinBuild, s.MaxSessions = 3, 1 })
	r.realm.onLogin(func(req protocol.LoginRequest, _ string) error {
		return map[string]error{"wrong": &protocol.LoginError{Code: protocol.LoginBadCredentials}, "down": errors.New("secret host")}[req.Password]
	})
	for _, c := range []struct{ body, code string }{
		{``, protocol.LoginBadRequest},
		{`{"guest":5}`, protocol.LoginBadRequest},
		{`{"build":3}`, protocol.LoginBadRequest},
		{`{"build":3,"guest":"a","password":"b"}`, protocol.LoginBadRequest},
		{`{"build":3,"guest":"` + strings.Repeat("a", maxLoginBytes) + `"}`, protocol.LoginBadRequest},
		{`{"build":2,"guest":"a"}`, protocol.LoginBadBuild},
		{`{"build":3,"name":"a","password":"wrong"}`, protocol.LoginBadCredentials},
		{`{"build":3,"name":"a","password":"down"}`, protocol.LoginUnavailable},
		{guest, ""},
		{guest, protocol.LoginFull},
	} {
		if code, res := r.post("127.0.0.1", c.body); code != c.code || strings.Contains(res.Body.String(), "secret") {
			t.Errorf("%.50s gave %s", c.body, res.Body)
		}
	}
}

func TestLoginsAreLimitedForEachAddressButLocalGuests(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *Settings) { s.LoginsPerMinute, s.TrustedProxies = 1, []string{"198.51.100.0/24"} })
	var seen string
	r.realm.onLogin(func(_ protocol.LoginRequest, address string) error { seen = address; return nil })
	const password = `{"name":"ada","password":"x"}`
	for i, c := range []struct{ from, forwarded, body, as string }{
		{"127.0.0.1", "", guest, "127.0.0.1"},
		{"127.0.0.1", "", guest, "127.0.0.1"},
		{"127.0.0.1", "", password, "127.0.0.1"},
		{"127.0.0.1", "", password, ""},
		{"127.0.0.1", "192.0.2.9", guest, ""}, // a local proxy that nobody declared
		{"192.0.2.1", "", guest, "192.0.2.1"},
		{"192.0.2.1", "192.0.2.2", guest, ""},
		{"198.51.100.1", "127.0.0.1, 192.0.2.2, 198.51.100.2", guest, "192.0.2.2"},
		{"198.51.100.1", "192.0.2.2", guest, ""},
		{"[2001:db8::1]", "", guest, "2001:db8::1"},
		{"[2001:db8::2]", "", guest, ""},
	} {
		seen = ""
		code, res := r.post(c.from, c.body, "X-Forwarded-For", c.forwarded)
		if seen != c.as || c.as == "" && (code != protocol.LoginRateLimited || res.Header().Get("Retry-After") == "") {
			t.Errorf("login %d was seen from %q and gave %q", i, seen, code)
		}
	}
}

func TestOnlyAllowedOriginsLogInAndConnect(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *Settings) { s.Origins = []string{"https://play.example.com"} })
	for origin, allowed := range map[string]bool{r.http.URL: true, "https://play.example.com": true, "https://other.example.com": false, "null": false} {
		r.expectOrigin(origin, "", guest, allowed)
	}
}

func TestAHandOverIsFollowedFromAnyOrigin(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.expectOrigin("https://north.example.com", "", `{"handover":"token"}`, true)
	r.expectOrigin("https://north.example.com", "", `{"handover":"token","guest":"ada"}`, false)
}

// expectOrigin logs in and connects as a page does. Origin and host are only headers: each request goes to the rig.
func (r *rig) expectOrigin(origin, host, login string, allowed bool) {
	r.t.Helper()
	header := http.Header{"Origin": {origin}}
	var reply protocol.LoginReply
	for _, method := range []string{http.MethodOptions, http.MethodPost} {
		req, _ := http.NewRequest(method, r.http.URL+"/login", strings.NewReader(login))
		req.Header, req.Host = header, host
		res, err := r.http.Client().Do(req)
		if err != nil {
			r.t.Fatal(err)
		}
		_ = json.NewDecoder(res.Body).Decode(&reply)
		res.Body.Close()
		want := allowed || method == http.MethodOptions
		if (res.StatusCode < 300) != want || (res.Header.Get("Access-Control-Allow-Origin") == origin) != want {
			r.t.Errorf("%s from %s gave %s", method, origin, res.Status)
		}
	}
	if !allowed {
		_, res := r.post("127.0.0.1", guest)
		_ = json.Unmarshal(res.Body.Bytes(), &reply)
	}
	conn := r.socket(reply, 1, &websocket.DialOptions{Host: host, HTTPHeader: header, HTTPClient: r.http.Client()})
	if _, _, err := conn.Read(r.t.Context()); (err == nil) != allowed {
		r.t.Errorf("a WebSocket from %s gave %v", origin, err)
	}
}

// socket opens a WebSocket and says hello.
func (r *rig) socket(reply protocol.LoginReply, link uint32, o *websocket.DialOptions) *websocket.Conn {
	r.t.Helper()
	conn, _, err := websocket.Dial(r.t.Context(), r.http.URL+"/ws", o)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = conn.CloseNow() })
	hello := protocol.Hello{Link: link}
	copy(hello.Token[:], reply.Token)
	_ = conn.Write(r.t.Context(), websocket.MessageBinary, protocol.AppendHello(nil, hello))
	return conn
}

func TestAWebSocketWithAnUnknownTokenIsToldSo(t *testing.T) {
	t.Parallel()
	conn := newRig(t).socket(protocol.LoginReply{}, 1, nil)
	if _, _, err := conn.Read(t.Context()); websocket.CloseStatus(err) != statusEnded {
		t.Error(err)
	}
}

func TestAWebSocketOfAnEndedSessionIsToldWhyInItsStatusToo(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var reply protocol.LoginReply
	_, res := r.post("127.0.0.1", guest)
	_ = json.Unmarshal(res.Body.Bytes(), &reply)
	hearOut := func(conn *websocket.Conn) (last []byte, status websocket.StatusCode) {
		for {
			_, piece, err := conn.Read(t.Context())
			if err != nil {
				return last, websocket.CloseStatus(err)
			}
			last = piece
		}
	}
	first := r.socket(reply, 1, nil)
	_ = first.Write(t.Context(), websocket.MessageText, []byte("text ends a session"))
	hearOut(first)
	last, status := hearOut(r.socket(reply, 2, nil))
	frame, _, _, _ := protocol.SplitFrame(last, protocol.MaxServerFrame)
	if frame != protocol.FrameClose || status != statusEnded+websocket.StatusCode(protocol.CloseProtocol) {
		t.Errorf("got frame %d and status %d", frame, status)
	}
}

func TestAPageWhoseNameWasPointedAtTheServerMayNotPlay(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *Settings) { *s = s.At("http://play.example:7700/game") })
	for origin, allowed := range map[string]bool{
		"http://stranger.example:7700": false, "http://localhost.stranger.example:7700": false, "http://127.0.0.1.stranger.example:7700": false,
		"http://localhost:7700": true, "http://[::1]:7700": true, "http://192.0.2.1:7700": true,
		"https://behind-a-proxy.example": true, "http://play.example:7700": true,
	} {
		_, host, _ := strings.Cut(origin, "://")
		r.expectOrigin(origin, host, guest, allowed)
	}
}

// endless always has another connection.
type endless struct{ net.Listener }

func (endless) Accept() (net.Conn, error) { conn, _ := net.Pipe(); return conn, nil }

func TestAConnectionPastTheLimitWaitsForAnotherToClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := (&Gateway{settings: Settings{MaxSessions: 10}}).Limit(endless{})
		const limit = 10*connectionsPerSession + spareConnections
		accepted := make(chan net.Conn, limit+1)
		go func() {
			for range limit + 1 {
				conn, _ := l.Accept()
				accepted <- conn
			}
		}()
		if synctest.Wait(); len(accepted) != limit {
			t.Fatalf("%d were accepted", len(accepted))
		}
		(<-accepted).Close()
		if synctest.Wait(); len(accepted) != limit {
			t.Error("the one that waited was not accepted")
		}
	})
}

func TestAClientLogsInOverTLSOnlyIfItTrustsTheServer(t *testing.T) {
	onBothTransports(t, func(t *testing.T, o client.Options) {
		r := newRig(t)
		r.http.Close()
		r.http = httptest.NewUnstartedServer(r.Handler())
		r.http.Config.ErrorLog = log.New(io.Discard, "", 0)
		r.http.StartTLS()
		_, err := client.Dial(t.Context(), client.Options{URL: r.http.URL, Login: protocol.LoginRequest{Guest: "ada"}})
		if _, ok := errors.AsType[*tls.CertificateVerificationError](err); !ok {
			t.Errorf("an unknown certificate gave %v", err)
		}
		o.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
		o.TLS.RootCAs.AddCert(r.http.Certificate())
		c, _ := r.join("ada", o)
		if err := echo(t, c); err != nil {
			t.Error(err)
		}
	})
}

func TestABadSettingIsNamedByItsKey(t *testing.T) {
	for key, change := range map[string]func(*Settings){
		"message_rate":    func(s *Settings) { s.MessageRate = 0 },
		"backlog_kib":     func(s *Settings) { s.BacklogKiB = 64 },
		"origins":         func(s *Settings) { s.Origins = []string{"https://example.com/"} },
		"trusted_proxies": func(s *Settings) { s.TrustedProxies = []string{"proxy"} },
		"public_kcp":      func(s *Settings) { s.PublicKCP = "example.com" },
	} {
		s := DefaultSettings()
		change(&s)
		if err := s.Check(); err == nil || !strings.HasPrefix(err.Error(), key+" ") {
			t.Errorf("%s gave %v", key, err)
		}
	}
}

func FuzzALoginHasOneProofOrIsRefused(f *testing.F) {
	f.Add([]byte(guest))
	f.Add([]byte(`{"name":"a","password":"b","jwt":"c"}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		req, err := parseLogin(body)
		if _, refused := errors.AsType[*protocol.LoginError](err); refused != (err != nil) ||
			err == nil && req.Guest != "" && req.Name+req.Password+req.Device+req.JWT+req.Handover != "" {
			t.Errorf("%q gave %+v, %v", body, req, err)
		}
	})
}
