package plugins

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// executablePrefix starts the name of a file in the host's folder. The server's process ID follows.
const executablePrefix = "process-"

var handshake = plugin.HandshakeConfig{ProtocolVersion: abi.Version, MagicCookieKey: "HOTBAY_MODULE", MagicCookieValue: "process"}

// A launcher is a program that runs outside the server.
type launcher interface {
	launch(ctx context.Context, e env) (*process, error)
}

// A process listens at an address, and runs a copy for each connection.
type process struct {
	network, address string
	// child and client are nil if the process is a developer's, which is never hurried or killed.
	child   *child
	client  *plugin.Client
	closing sync.Once
}

// close kills the process and waits for it.
func (p *process) close() {
	if p.child == nil {
		return
	}
	p.closing.Do(func() {
		p.child.end(0)
		p.client.Kill()
	})
}

// startCopy is program.start for a launcher: the copy has the process to itself.
func startCopy(ctx context.Context, l launcher, e env) (startingCopy, error) {
	p, err := l.launch(ctx, e)
	if err != nil {
		return nil, err
	}
	c, err := p.connect(ctx, e)
	if err != nil {
		p.close()
		return nil, err
	}
	c.owner = true
	return c, nil
}

// executable is a module's code in a file of the host's.
type executable struct {
	path    string
	sum     [sha256.Size]byte
	spawner *spawner
}

func (h *Host) install(code []byte, sum [sha256.Size]byte) (program, error) {
	pattern := fmt.Sprintf("%s%d-*", executablePrefix, os.Getpid())
	if runtime.GOOS == "windows" {
		pattern += ".exe"
	}
	file, err := os.CreateTemp(h.dir, pattern)
	if err == nil {
		_, err = file.Write(code)
		if err = errors.Join(err, file.Close(), os.Chmod(file.Name(), 0o700)); err == nil {
			return &executable{file.Name(), sum, &h.spawner}, nil
		}
		_ = os.Remove(file.Name())
	}
	return nil, fmt.Errorf("cannot store its executable: %w", err)
}

// removeLeftExecutables clears up after servers that were killed.
func (h *Host) removeLeftExecutables() {
	files, _ := os.ReadDir(h.dir)
	for _, file := range files {
		var pid int
		if _, err := fmt.Sscanf(file.Name(), executablePrefix+"%d-", &pid); err != nil || pid <= 0 {
			continue
		}
		// In a container, every start of the server gets the same ID.
		info, err := file.Info()
		if earlierSelf := err == nil && pid == os.Getpid() && info.ModTime().Before(beforeStart); earlierSelf || !processExists(pid) {
			_ = os.Remove(filepath.Join(h.dir, file.Name()))
		}
	}
}

// beforeStart is earlier than any file of this process, on a file system with a coarse clock too.
var beforeStart = time.Now().Add(-2 * time.Second)

func (x *executable) free() { _ = os.Remove(x.path) }

func (x *executable) start(ctx context.Context, e env) (startingCopy, error) {
	return startCopy(ctx, x, e)
}

func (x *executable) launch(ctx context.Context, e env) (*process, error) {
	checksum := plugin.SecureConfig{Checksum: x.sum[:], Hash: sha256.New()}
	if ok, _ := checksum.Check(x.path); !ok {
		return nil, fmt.Errorf("its executable %s is gone or fails its checksum; unload the module and load it again", x.path)
	}
	// A file cannot run while a child that was forked during its writing still holds it open.
	const busyTries, busyPause = 50, 10 * time.Millisecond
	for try := 1; ; try++ {
		p, err := x.run(ctx, e)
		if !errors.Is(err, syscall.ETXTBSY) || try == busyTries {
			return p, err
		}
		time.Sleep(busyPause)
	}
}

func (x *executable) run(ctx context.Context, e env) (*process, error) {
	c := &child{cmd: exec.Command(x.path), spawner: x.spawner, console: console{log: e.log, scene: e.scene}, exited: make(chan struct{})}
	limited, cancel := withCountdown(ctx, ms(e.limits.SetupTimeoutMS))
	defer cancel()
	watched := &watchedChild{child: c, ctx: limited, unhook: func() bool { return true }}
	p := &process{child: c}
	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  handshake,
		Plugins:          plugin.PluginSet{},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		StartTimeout:     math.MaxInt64, // it goes by the clock on the wall, so limited stands in for it
		Logger:           hclog.NewNullLogger(),
		RunnerFunc: func(_ hclog.Logger, spec *exec.Cmd, _ string) (runner.Runner, error) {
			c.cmd.Env = append(spec.Env, "HOTBAY_TOKEN=", fmt.Sprintf("HOTBAY_MEMORY_BYTES=%d", mib(e.limits.ProcessMemoryMiB)))
			return watched, nil
		},
	})
	err := p.listen(limited)
	if interrupted := !watched.unhook(); err == nil && !interrupted {
		return p, nil
	}
	if c.cmd.Process == nil {
		p.client.Kill()
		return nil, fmt.Errorf("its executable does not run on this server (%s/%s): %w", runtime.GOOS, runtime.GOARCH, err)
	}
	late := limited.Err() != nil
	c.end(exitPatience)
	p.close()
	switch version := int(c.abi.Load()); {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("its start was interrupted: %w", ctx.Err())
	case late:
		return nil, c.console.explain(&Fault{Kind: "timeout", Message: fmt.Sprintf("its process did not start within %d ms; make sure that main calls sdk.Main, or raise setup_timeout_ms", e.limits.SetupTimeoutMS)})
	case version == 0:
		return nil, fmt.Errorf("it ended before its handshake; a module's main function calls sdk.Main: %w", c.exitFault())
	case version != abi.Version:
		return nil, otherABI(version)
	}
	return nil, fmt.Errorf("its process does not answer as a Hotbay module: %w", err)
}

// A watchedChild is killed if ctx ends while it starts, which go-plugin would not notice.
type watchedChild struct {
	*child
	ctx    context.Context
	unhook func() bool
}

func (w *watchedChild) Start(ctx context.Context) error {
	err := w.child.Start(ctx)
	if err == nil {
		w.unhook = context.AfterFunc(w.ctx, w.kill)
	}
	return err
}

func (w *watchedChild) Kill(context.Context) error {
	if w.cmd.Process != nil {
		w.end(exitPatience)
	}
	return nil
}

// listen starts the process and has it open the socket that calls travel on.
func (p *process) listen(ctx context.Context) error {
	protocol, err := p.client.Client()
	if err != nil {
		return err
	}
	var socket wrapperspb.StringValue
	if err := protocol.(*plugin.GRPCClient).Conn.Invoke(ctx, "/hotbay.Module/Listen", new(emptypb.Empty), &socket); err != nil {
		return err
	}
	p.network, p.address, _ = strings.Cut(socket.Value, ":")
	return nil
}
