// Package servertest runs the hotbay program for the tests of clients, which stop it, kill it and change its maps.
package servertest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

const anyPort = "127.0.0.1:0"

// A Server is a process that takes guests on loopback, and keeps its addresses when it is started again.
type Server struct {
	HTTP, KCP string
	Game      string `json:"-"`

	t       *testing.T
	program string
	running *exec.Cmd
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Build compiles the program of the repository at root, and returns its path.
func Build(t *testing.T, root string) string {
	program := filepath.Join(t.TempDir(), "hotbay")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", program, "./cmd/hotbay")
	build.Dir, build.Stderr = root, t.Output()
	must(t, build.Run())
	return program
}

// Serve runs a game until the test ends.
func Serve(t *testing.T, program, game string) *Server {
	s := &Server{HTTP: anyPort, KCP: anyPort, Game: game, t: t, program: program}
	t.Cleanup(func() { must(t, s.Kill()) })
	must(t, s.Start())
	return s
}

// Start returns when the server is ready.
func (s *Server) Start() error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(s.t.Context(), s.program, "serve", s.Game, "--json", "--guests", "--admin", anyPort,
		"--http", strings.TrimPrefix(s.HTTP, "http://"), "--kcp", s.KCP, "--cache", filepath.Join(cache, "hotbay", "test"))
	cmd.Stderr = s.t.Output()
	ready, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	s.running = cmd
	if err := json.NewDecoder(ready).Decode(s); err != nil {
		return fmt.Errorf("the server did not start: %w", err)
	}
	return nil
}

// Stop lets the server say goodbye to its players.
func (s *Server) Stop() error { return s.end(syscall.SIGTERM) }

// Kill ends the server as a crash does.
func (s *Server) Kill() error { return s.end(syscall.SIGKILL) }

func (s *Server) end(signal os.Signal) error {
	cmd := s.running
	if cmd == nil {
		return nil
	}
	s.running = nil
	if err := cmd.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	if err := cmd.Wait(); signal != syscall.SIGKILL {
		return err
	}
	return nil
}

// Bridge serves the navigation mesh maps/mesh/testdata/bridge.obj of the repository at root.
func Bridge(t *testing.T, program, root string) *Server {
	game := t.TempDir()
	must(t, os.Mkdir(filepath.Join(game, "maps"), 0o755))
	settings := "[defaults]\nspeed = 8\n[[scene]]\nname = 'a'\nmaps = ['bridge.obj']"
	must(t, os.WriteFile(filepath.Join(game, "hotbay.toml"), []byte(settings), 0o644))
	for _, name := range []string{"bridge.obj", "bridge.obj.toml"} {
		text, err := os.ReadFile(filepath.Join(root, "maps/mesh/testdata", name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(game, "maps", name), text, 0o644))
	}
	return Serve(t, program, game)
}

// Flatten replaces the bridge with one floor at the height 9, which has no links.
func (s *Server) Flatten() error {
	floor := "v -20 9 -20\nv 20 9 -20\nv 20 9 20\nv -20 9 20\nf 1 2 3 4\n"
	mesh := filepath.Join(s.Game, "maps/bridge.obj")
	return errors.Join(os.Remove(mesh+".toml"), os.WriteFile(mesh, []byte(floor), 0o644))
}

// Paused is the URL of what looks like a paused server: it takes connections, and never reads them.
func Paused(t *testing.T) string {
	listener, err := net.Listen("tcp", anyPort)
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return "http://" + listener.Addr().String()
}

// Offer adds the routes by which a client's tests find and work two servers. /wall saves walled as the spare's mapFile.
func Offer(rig *http.ServeMux, spare, bridge *Server, mapFile, walled string) {
	for path, url := range map[string]string{"/spare": spare.HTTP, "/bridge": bridge.HTTP, "/paused": Paused(spare.t)} {
		rig.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, url) })
	}
	actions := map[string]func() error{
		"/stop": spare.Stop, "/kill": spare.Kill, "/start": spare.Start, "/flatten": bridge.Flatten,
		"/wall": func() error { return os.WriteFile(filepath.Join(spare.Game, mapFile), []byte(walled), 0o644) },
	}
	var mu sync.Mutex
	for path, action := range actions {
		rig.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			if err := action(); err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			}
		})
	}
}
