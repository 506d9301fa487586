package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/hotbay-engine/hotbay/plugins"
)

// patience is how long a benchmark waits for what must happen, on a machine that may be busy.
const patience = 3 * time.Minute

// startPatience is the same for a server's start, which may compile every module of a game.
const startPatience = 10 * time.Minute

func executable(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

// program builds a main package of the checkout, once in a run, and returns its path.
func (e *env) program(ctx context.Context, source string) (string, error) {
	path := filepath.Join(e.dir, executable(filepath.Base(source)))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	e.progress("building %s", source)
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, "./"+source)
	cmd.Dir = e.root
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot build %s: %w\n%s", source, err, output)
	}
	return path, nil
}

// A gameFolder is a scratch game, for any number of servers in turn.
type gameFolder struct {
	env *env
	// dir is the game's folder. Its servers save in dir/data, unless they get another --data.
	dir, binary string
	token       string
	// dev makes its servers `hotbay dev`.
	dev bool
}

// adminToken is HOTBAY_TOKEN if that is set, so that a server can be profiled while it is measured.
func adminToken() string { return cmp.Or(os.Getenv("HOTBAY_TOKEN"), rand.Text()) }

// newGame writes a game in the run's folder. settings is its hotbay.toml, where
// $ROOT stands for the checkout. modules are folders in the checkout, built as WASM.
func (e *env) newGame(ctx context.Context, name, settings string, modules ...string) (g *gameFolder, err error) {
	g = &gameFolder{env: e, dir: filepath.Join(e.dir, name), token: adminToken()}
	if g.binary, err = e.program(ctx, "cmd/hotbay"); err != nil {
		return nil, err
	}
	if err := g.write("hotbay.toml", strings.ReplaceAll(settings, "$ROOT", filepath.ToSlash(e.root))); err != nil {
		return nil, err
	}
	for _, source := range modules {
		if err := g.addModule(ctx, source, false); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// newTemplateGame writes and builds a template's game as a user would. settings are added to its hotbay.toml.
func (e *env) newTemplateGame(ctx context.Context, template, settings string) (g *gameFolder, err error) {
	g = &gameFolder{env: e, dir: filepath.Join(e.dir, template), token: adminToken()}
	if g.binary, err = e.program(ctx, "cmd/hotbay"); err != nil {
		return nil, err
	}
	e.progress("building the %s game", template)
	for _, args := range [][]string{{"new", g.dir, "--template", template}, {"build", g.dir, "--no-check"}} {
		if output, err := exec.CommandContext(ctx, g.binary, args...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("hotbay %s: %w\n%s", args[0], err, output)
		}
	}
	own, err := os.ReadFile(filepath.Join(g.dir, "hotbay.toml"))
	if err != nil {
		return nil, err
	}
	return g, g.write("hotbay.toml", string(own)+settings)
}

// write makes a file in the game's folder.
func (g *gameFolder) write(path, content string) error {
	path = filepath.Join(g.dir, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

// addModule builds a folder of the checkout into the game's modules folder, with its data files.
func (g *gameFolder) addModule(ctx context.Context, source string, process bool) error {
	g.env.progress("building %s", source)
	source = filepath.Join(g.env.root, source)
	stem, suffix := filepath.Join(g.dir, "modules", filepath.Base(source)), ".wasm"
	if process {
		suffix = executable(".plugin")
	}
	data := filepath.Join(source, "data")
	if _, err := os.Stat(data); !errors.Is(err, fs.ErrNotExist) {
		if err := os.CopyFS(filepath.Join(stem, "data"), os.DirFS(data)); err != nil {
			return err
		}
	}
	return plugins.Build(ctx, source, stem+suffix, process)
}

// A server is one run of `hotbay serve`. Whoever starts it must kill or stop it.
type server struct {
	// url, kcp and adminURL are its addresses, once it is ready.
	url, kcp, adminURL string
	token              string
	logPath            string

	cmd   *exec.Cmd
	ready chan struct{}
	// ended is closed when the process is gone, and exit is then how it went.
	ended chan struct{}
	exit  error
}

// start runs a server for guests on free loopback ports, and waits until it takes players. A flag in args wins.
func (g *gameFolder) start(ctx context.Context, args ...string) (*server, error) {
	s, err := g.launch(args...)
	if err != nil {
		return nil, err
	}
	if err := s.waitReady(ctx); err != nil {
		s.kill()
		return nil, err
	}
	return s, nil
}

// launch is start without the wait. All servers of a run share their compiled modules.
func (g *gameFolder) launch(args ...string) (*server, error) {
	log, err := os.CreateTemp(g.env.dir, "server-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	const anyPort = "127.0.0.1:0"
	command := "serve"
	if g.dev {
		command = "dev"
	}
	cmd := exec.Command(g.binary, append([]string{
		command, g.dir, "--json", "--guests", "--kcp", anyPort, "--http", anyPort, "--admin", anyPort, "--cache", g.env.cache(),
	}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "HOTBAY_TOKEN="+g.token), log
	dieWithParent(cmd)
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &server{token: g.token, logPath: log.Name(), cmd: cmd, ready: make(chan struct{}), ended: make(chan struct{})}
	go s.follow(output)
	return s, nil
}

func (s *server) follow(output io.Reader) {
	for lines := bufio.NewScanner(output); lines.Scan(); {
		var line struct{ Event, HTTP, KCP, Admin string }
		if json.Unmarshal(lines.Bytes(), &line) == nil && line.Event == "ready" && s.adminURL == "" {
			s.url, s.kcp, s.adminURL = line.HTTP, line.KCP, line.Admin
			close(s.ready)
		}
	}
	s.exit = s.cmd.Wait()
	close(s.ended)
}

func (s *server) waitReady(ctx context.Context) error {
	select {
	case <-s.ready:
		return nil
	case <-s.ended:
		return s.explain(errors.Join(errors.New("the server ended before it was ready"), s.exit))
	case <-time.After(startPatience):
		return s.explain(fmt.Errorf("the server was not ready after %v", startPatience))
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *server) pid() int { return s.cmd.Process.Pid }

// kill sends SIGKILL and waits. It may be called again, or after stop.
func (s *server) kill() {
	_ = s.cmd.Process.Kill() // it may have ended already
	<-s.ended
}

// stop sends SIGTERM, and is an error unless the server then ends with exit code 0. Windows has only kill.
func (s *server) stop() error {
	defer s.kill()
	if runtime.GOOS == "windows" {
		return nil
	}
	_ = s.cmd.Process.Signal(syscall.SIGTERM) // if it has ended already, exit says how
	select {
	case <-s.ended:
		return s.explain(s.exit)
	case <-time.After(patience):
		return s.explain(fmt.Errorf("the server still runs %v after SIGTERM", patience))
	}
}

// log is the server's log so far, a JSON object on each line.
func (s *server) log() string {
	text, _ := os.ReadFile(s.logPath) // an unreadable log is an empty one
	return string(text)
}

// explain adds the end of the server's log to an error, unless that is nil.
func (s *server) explain(err error) error {
	log := s.log()
	if err == nil || log == "" {
		return err
	}
	return fmt.Errorf("%w\nthe server's log ends:\n%s", err, log[max(0, len(log)-4000):])
}

// admin calls the admin API. in, unless nil, goes as JSON. out is as for adminBody.
func (s *server) admin(ctx context.Context, method, path string, in, out any) error {
	if in == nil {
		return s.adminBody(ctx, method, path, "", nil, out)
	}
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	return s.adminBody(ctx, method, path, "application/json", bytes.NewReader(body), out)
}

// adminBody is admin for any body, such as a form. The answer is kept as it is in a *string, and else decoded into out unless that is nil.
func (s *server) adminBody(ctx context.Context, method, path, contentType string, body io.Reader, out any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, s.adminURL+path, body)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch text, isText := out.(*string); {
	case err != nil:
		return err
	case response.StatusCode/100 != 2:
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, bytes.TrimSpace(answer))
	case isText:
		*text = string(answer)
	case out != nil:
		return json.Unmarshal(answer, out)
	}
	return nil
}

// A footprint is what a process uses of the machine, its children aside.
type footprint struct {
	cpu      time.Duration
	rssBytes int64
	// descriptors holds what each leads to.
	descriptors []string
	children    []int
}

// footprint measures the server. It needs Linux, and elsewhere its error is errors.ErrUnsupported.
func (s *server) footprint() (footprint, error) { return footprintOf(s.pid()) }

// pssMiB is the memory of the server and its process modules, in which a shared page counts once. It needs Linux.
func (s *server) pssMiB() (float64, error) {
	f, err := s.footprint()
	if err != nil {
		return 0, err
	}
	total, err := pssOf(s.pid())
	for _, child := range f.children {
		size, _ := pssOf(child) // one that has ended since it was listed takes none
		total += size
	}
	return float64(total) / mebibyte, err
}
