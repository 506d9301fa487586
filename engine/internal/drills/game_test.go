//go:build postgres && unix

package drills

import (
	"bufio"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	root     = "../../.."
	patience = 2 * time.Minute
	token    = "the token of the operator"
)

// scratch holds what the tests share, of which program is built from this checkout.
var (
	scratch string
	program = sync.OnceValues(func() (string, error) { return build(root, "hotbay") })
)

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "hotbay-drills-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

func run(dir, name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "HOTBAY_TOKEN="+token)
	output, err := cmd.Output()
	if failure, failed := errors.AsType[*exec.ExitError](err); failed {
		err = fmt.Errorf("%s %q: %w\n%s", name, args, err, failure.Stderr)
	}
	return string(output), err
}

func build(checkout, name string) (string, error) {
	path := filepath.Join(scratch, name)
	_, err := run(checkout, "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, "./cmd/hotbay")
	return path, err
}

// A game is a folder, and the server that runs on it.
type game struct {
	*testing.T
	program, dir, storeURL string

	server     *exec.Cmd
	url, admin string
	// tls is set for a server that has a certificate.
	tls *tls.Config
}

func newGame(t *testing.T, storeURL string) *game {
	g := &game{T: t, dir: filepath.Join(t.TempDir(), "game"), storeURL: storeURL}
	var err error
	g.program, err = program()
	g.ok(err)
	t.Cleanup(g.kill)
	return g
}

func onBothBackEnds(t *testing.T, test func(g *game)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(newGame(t, "")) })
	t.Run("postgres", func(t *testing.T) { test(newGame(t, storetest.Options(t).URL)) })
}

func (g *game) ok(err error) {
	g.Helper()
	if err != nil {
		g.Fatal(err)
	}
}

func (g *game) data() string { return filepath.Join(g.dir, "data") }

// write replaces a file of the game at once, as a careful editor does.
func (g *game) write(file, content string) {
	path, draft := filepath.Join(g.dir, file), filepath.Join(g.TempDir(), "draft")
	g.ok(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(draft, []byte(content), 0o644), os.Rename(draft, path)))
}

func (g *game) read(file string) string {
	content, err := os.ReadFile(filepath.Join(g.dir, file))
	g.ok(err)
	return string(content)
}

// configure writes hotbay.toml. more starts in the table [store].
func (g *game) configure(more string) {
	g.write("hotbay.toml", fmt.Sprintf("[store]\nurl = %q\n%s", g.storeURL, more))
}

const sampleScenes = "[[scene]]\nname = 'town'\n[[scene]]\nname = 'world'\n"

// useSample makes the sample game with some of its modules.
func (g *game) useSample(modules ...string) {
	_, err := run("", g.program, "new", g.dir)
	g.ok(err)
	mains, err := filepath.Glob(filepath.Join(g.dir, "modules", "*", "main.go"))
	g.ok(err)
	for _, main := range mains {
		if module := filepath.Dir(main); !slices.Contains(modules, filepath.Base(module)) {
			g.ok(os.Remove(main))
			others, _ := filepath.Glob(filepath.Join(module, "*.go")) // the pattern is good
			for _, file := range others {
				g.ok(os.Remove(file))
			}
		}
	}
	g.configure(sampleScenes)
}

// do runs a command in the game's folder.
func (g *game) do(args ...string) string {
	g.Helper()
	output, err := run(g.dir, g.program, args...)
	g.ok(err)
	return output
}

func (g *game) start() {
	g.Helper()
	const anyPort = "127.0.0.1:0"
	cache, err := os.UserCacheDir()
	g.ok(err)
	g.server = exec.Command(g.program, "serve", g.dir, "--json", "--guests", "--kcp", anyPort, "--http", anyPort, "--admin", anyPort,
		"--cache", filepath.Join(cache, "hotbay", "test"))
	g.server.Env, g.server.Stderr = append(os.Environ(), "HOTBAY_TOKEN="+token), g.Output()
	output, err := g.server.StdoutPipe()
	g.ok(errors.Join(err, g.server.Start()))
	for lines := bufio.NewScanner(output); lines.Scan(); {
		var line struct{ Event, HTTP, Admin string }
		if json.Unmarshal(lines.Bytes(), &line) == nil && line.Event == "ready" {
			g.url, g.admin = line.HTTP, line.Admin
			return
		}
	}
	g.Fatal("the server ended before it was ready")
}

func (g *game) kill() {
	if g.server != nil && g.server.Process != nil {
		_ = g.server.Process.Kill()
		_ = g.server.Wait() // it says that it was killed
	}
	g.server = nil
}

// post gives the status 0 if there is no answer.
func post(url, bearer, body string) (status int, answer string) {
	request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(body)) // the server has given the URL
	request.Header.Set("Authorization", "Bearer "+bearer)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(text)
}

func (g *game) logIn(login protocol.LoginRequest) *client.Client {
	g.Helper()
	return g.dial(client.Options{Login: login, WebSocket: true})
}

func (g *game) dial(o client.Options) *client.Client {
	g.Helper()
	o.URL, o.TLS, o.ComebackWait, o.OwnEventsOnly = g.url, g.tls, -1, true
	c, err := client.Dial(g.Context(), o)
	g.ok(err)
	g.Cleanup(func() { _ = c.Close(g.Context()) })
	for e := range c.Events() {
		if e.Kind == client.Joined {
			return c
		}
	}
	g.Fatal(c.Err())
	return nil
}

func (g *game) until(what string, done func() bool) {
	g.Helper()
	for end := time.Now().Add(patience); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(end) || g.Failed() {
			g.Fatalf("waited in vain until %s", what)
		}
	}
}

func (g *game) untilSays(want string, args ...string) {
	g.Helper()
	g.until(fmt.Sprintf("%q says %s", args, want), func() bool { return strings.Contains(g.do(args...), want) })
}
