package bench

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// The cluster's timeouts are a fifth or so of their defaults, so that a fault can outlast them all and still be brief.
const (
	transferHeartbeat = 200 * time.Millisecond
	transferLease     = 1500 * time.Millisecond
	transferOutage    = 4 * time.Second
	// natsOutage outlasts the pings by which a server notices that NATS hangs.
	natsOutage = 9 * time.Second

	transferSettings = `
[realm]
name = %q
id = %d
[[scene]]
name = "town"
[[template]]
name = "arena"
[[activity]]
name = "duel"
attributes = ["level"]
carry = ["bag[potion]"]
[gateway]
heartbeat_ms = 500
resume_window_ms = 3000
[cluster]
roles = [%q]
heartbeat_ms = 200
silence_ms = 1500
lease_ms = 1500
margin_ms = 300
handover_ms = 3000
patience_ms = 3000
[match.regions]
world = ["north", "south"]
[nats]
%s
`
)

// A natsProcess is a nats-server of its own.
type natsProcess struct {
	cmd     *exec.Cmd
	address string
}

func buildNATS(ctx context.Context, e *env) (string, error) {
	e.progress("building nats-server")
	path := filepath.Join(e.dir, executable("nats-server"))
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, "github.com/nats-io/nats-server/v2")
	cmd.Dir = e.root
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot build nats-server: %w\n%s", err, output)
	}
	return path, nil
}

func startNATS(binary string) (*natsProcess, error) {
	n := &natsProcess{cmd: exec.Command(binary, "--addr", "127.0.0.1", "--port", "-1")}
	dieWithParent(n.cmd)
	log, err := n.cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := n.cmd.Start(); err != nil {
		return nil, err
	}
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if _, address, ok := strings.Cut(lines.Text(), "Listening for client connections on "); ok {
			n.address = address
			go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the process
			return n, nil
		}
	}
	n.kill()
	return nil, errors.New("nats-server ended before it listened")
}

func (n *natsProcess) kill() {
	_ = n.cmd.Process.Kill() // it may have ended already
	_ = n.cmd.Wait()
}

// How the servers of a fleet reach each other.
type wiring string

const (
	embeddedNATS wiring = "embedded"
	outsideNATS  wiring = "outside"
	proxiedNATS  wiring = "proxied"
)

// A fleet is two realms, a match service, a mirror and perhaps NATS, each a process.
type fleet struct {
	game       *gameFolder
	name       string
	natsBinary string
	nats       *natsProcess
	proxy      *busProxy
	servers    map[string]*server
	// homes holds the realms' URLs, which restarts keep. mirrors holds every run of the mirror, for its log.
	homes   [2]string
	mirrors []*server
}

var embeddedURL = regexp.MustCompile(`nats://[0-9.:]+`)

// launchFleet starts one. Whoever calls it must close the fleet, after an error too.
func launchFleet(ctx context.Context, g *gameFolder, natsBinary string, w wiring, number int) (f *fleet, err error) {
	f = &fleet{game: g, name: fmt.Sprint(w, number), natsBinary: natsBinary, servers: map[string]*server{}}
	table := `listen = "127.0.0.1:0"`
	if w == proxiedNATS {
		if f.proxy, err = newBusProxy(uint64(number)); err != nil {
			return f, err
		}
	}
	if w != embeddedNATS {
		if err := f.start(ctx, "nats"); err != nil {
			return f, err
		}
		if table = fmt.Sprintf(`url = "nats://%s"`, f.nats.address); f.proxy != nil {
			table = fmt.Sprintf(`url = "nats://%s"`, f.proxy.listener.Addr())
		}
	}
	for i, s := range [][2]string{{"match", "match"}, {"mirror", "mirror"}, {"north", "realm"}, {"south", "realm"}} {
		if err := g.write(filepath.Join(f.name, s[0]+".toml"), fmt.Sprintf(transferSettings, s[0], i+1, s[1], table)); err != nil {
			return f, err
		}
		if err := f.start(ctx, s[0]); err != nil {
			return f, err
		}
		for deadline := time.Now().Add(patience); w == embeddedNATS && i == 0 && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			if url := embeddedURL.FindString(f.servers["match"].log()); url != "" {
				table = fmt.Sprintf("url = %q", url)
				break
			}
		}
	}
	f.homes = [2]string{f.servers["north"].url, f.servers["south"].url}
	return f, nil
}

// start runs a part of the fleet, with the data and the login address that it had before.
func (f *fleet) start(ctx context.Context, part string) error {
	if part == "nats" {
		n, err := startNATS(f.natsBinary)
		if f.nats = n; err == nil && f.proxy != nil {
			f.proxy.upstream.Store(&n.address)
		}
		return err
	}
	base := filepath.Join(f.game.dir, f.name, part)
	args, old := []string{"--settings", base + ".toml", "--data", base}, f.servers[part]
	if old != nil {
		args = append(args, "--http", strings.TrimPrefix(old.url, "http://"))
	}
	s, err := f.game.start(ctx, args...)
	// Some outgoing connection may have been given the port meanwhile.
	for deadline := time.Now().Add(patience); err != nil && strings.Contains(err.Error(), "in use") && time.Now().Before(deadline); {
		s, err = f.game.start(ctx, args...)
	}
	if err != nil {
		return err
	}
	if f.servers[part] = s; part == "mirror" {
		f.mirrors = append(f.mirrors, s)
	}
	return nil
}

func (f *fleet) process(part string) *os.Process {
	if part == "nats" {
		return f.nats.cmd.Process
	}
	return f.servers[part].cmd.Process
}

func (f *fleet) kill(part string) {
	if part == "nats" {
		f.nats.kill()
	} else {
		f.servers[part].kill()
	}
}

// crashed reports a server that has ended though no fault was meant to end it.
func (f *fleet) crashed() error {
	for name, s := range f.servers {
		select {
		case <-s.ended:
			return s.explain(fmt.Errorf("the server %s has ended by itself", name))
		default:
		}
	}
	return nil
}

func (f *fleet) close() {
	for _, s := range f.servers {
		s.kill()
	}
	if f.nats != nil {
		f.nats.kill()
	}
	if f.proxy != nil {
		f.proxy.close()
	}
}
