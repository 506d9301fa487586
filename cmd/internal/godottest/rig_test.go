//go:build clients

package godottest

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/hotbay-engine/hotbay/engine"
	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/internal/relay"
	"github.com/hotbay-engine/hotbay/internal/servertest"
)

// The yard is so small that everyone in it sees the same entities.
const (
	yard = "............ ............ .....#...... .....#...... .....#...... .....#...... " +
		"............ ............ ............ ............"
	settings = `
[realm]
name = "godot"
[gateway]
min_build = 7
message_rate = 1000
message_burst = 2000
logins_per_minute = 1000
[[scene]]
name = "yard"
maps = ["maps/yard.tmx"]
[[template]]
name = "pit"
maps = ["maps/pit.tmx"]
[[activity]]
name = "solo"
`
)

func build(t *testing.T, source string) string {
	path, err := enginetest.Build(source, false)
	ok(t, err)
	code, err := os.ReadFile(path)
	ok(t, err)
	return string(code)
}

// newGame makes a game with the empty template's module and the probe, and returns its folder.
func newGame(t *testing.T, settings string) string {
	game := t.TempDir()
	write(t, filepath.Join(game, "hotbay.toml"), settings)
	write(t, filepath.Join(game, "maps/yard.tmx"), enginetest.Map(yard, enginetest.Zone{Name: "pen", X: 8, Y: 1, Width: 2, Height: 1}))
	write(t, filepath.Join(game, "maps/pit.tmx"), enginetest.Map(enginetest.Field(4, 4)))
	write(t, filepath.Join(game, "modules/hello.wasm"), build(t, template+"/modules/hello"))
	write(t, filepath.Join(game, "modules/probe.wasm"), build(t, "testdata/probe"))
	return game
}

func serve(t *testing.T, game string) *engine.Server {
	const anyPort = "127.0.0.1:0"
	options := engine.Options{KCP: anyPort, HTTP: anyPort, Admin: anyPort, Guests: true, Log: t.Output()}
	if cache, err := os.UserCacheDir(); err == nil {
		options.Cache = filepath.Join(cache, "hotbay", "test")
	}
	server, err := engine.Start(t.Context(), game, options)
	ok(t, err)
	t.Cleanup(func() { ok(t, server.Close(context.Background())) })
	return server
}

// startSpares runs the hotbay program for the tests that end it or change its maps, and adds their routes to the rig.
func startSpares(t *testing.T, rig *http.ServeMux) {
	program := servertest.Build(t, repository)
	spare := servertest.Serve(t, program, newGame(t, strings.Replace(settings, "[gateway]", "max_players = 2\n[gateway]", 1)))
	servertest.Offer(rig, spare, servertest.Bridge(t, program, repository), "maps/yard.tmx", enginetest.Map("#"+yard[1:]))
}

// startRig serves what sdk/godot/tests/suite.gd asks for, and returns its URL.
func startRig(t *testing.T) string {
	game := newGame(t, settings)
	server := serve(t, game)
	routes := http.NewServeMux()
	startSpares(t, routes)
	next := filepath.Join(game, "next.wasm")
	write(t, next, build(t, "testdata/hello"))
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(hangsUp.Close)
	target, err := url.Parse(server.URL())
	ok(t, err)
	proxy := httptest.NewTLSServer(http.StripPrefix("/game", httputil.NewSingleHostReverseProxy(target)))
	t.Cleanup(proxy.Close)

	var mu sync.Mutex
	var latest *relay.Stream
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var err error
		switch r.URL.Path {
		case "/url":
			fmt.Fprint(w, server.URL())
		case "/shut":
			fmt.Fprint(w, hangsUp.URL)
		case "/tls":
			fmt.Fprint(w, proxy.URL, "/game")
		case "/certificate":
			err = pem.Encode(w, &pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})
		case "/relay":
			if latest, err = relay.NewStream(strings.TrimPrefix(server.URL(), "http://")); err == nil {
				t.Cleanup(latest.Close)
				fmt.Fprint(w, "http://", latest.Addr())
			}
		case "/down", "/up":
			latest.SetDown(r.URL.Path == "/down")
		case "/swap":
			err = os.Rename(next, filepath.Join(game, "modules/hello.wasm"))
		default:
			http.NotFound(w, r)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	rig := httptest.NewServer(routes)
	t.Cleanup(rig.Close)
	return rig.URL
}
