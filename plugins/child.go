package plugins

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A spawner starts children from one thread that lives as long as the host,
// because Linux ties a child's life to the thread that started it.
type spawner struct {
	once, stopOnce sync.Once
	jobs           chan func()
	done           sync.WaitGroup
}

func (s *spawner) start(cmd *exec.Cmd) error {
	s.once.Do(func() {
		s.jobs = make(chan func())
		s.done.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			for job := range s.jobs {
				job()
			}
		})
	})
	result := make(chan error)
	s.jobs <- func() { result <- cmd.Start() }
	return <-result
}

// stop must follow the last start.
func (s *spawner) stop() {
	s.stopOnce.Do(func() {
		if s.jobs != nil {
			close(s.jobs)
			s.done.Wait()
		}
	})
}

// drainTime is how long a dead child's pipes may stay open in a grandchild that escaped its group.
const drainTime = 100 * time.Millisecond

var handshakeLine = regexp.MustCompile(`(\d\|(\d+)\|(?:unix|tcp)\|.*)\n$`)

const maxHandshakeBytes = 512

// A child is an operating-system process, as go-plugin's runner.Runner. Owning
// it lets the host kill it without its help, and keep its output whole.
type child struct {
	cmd     *exec.Cmd
	spawner *spawner
	console console
	// printed counts output; past outputLimit, if that is set, the child is killed.
	printed, outputLimit atomic.Uint64
	flooded              atomic.Bool
	abi                  atomic.Int64 // what its handshake stated

	stdin     *os.File
	handshake *io.PipeReader
	// exited closes when it has been reaped and its output read. Then status is set.
	exited chan struct{}
	status error
}

func (c *child) Start(context.Context) error {
	var ours, theirs [3]*os.File
	for i := range ours {
		r, w, err := os.Pipe()
		if err != nil {
			closeAll(ours[:i])
			closeAll(theirs[:i])
			return err
		}
		if ours[i], theirs[i] = r, w; i == 0 {
			ours[i], theirs[i] = w, r
		}
	}
	defer closeAll(theirs[:])
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr, c.cmd.SysProcAttr = theirs[0], theirs[1], theirs[2], childAttributes()
	if err := c.spawner.start(c.cmd); err != nil {
		closeAll(ours[:])
		return err
	}
	handshake, announce := io.Pipe()
	c.stdin, c.handshake = ours[0], handshake
	var readers sync.WaitGroup
	readers.Go(func() { c.read(stdout, c.findHandshake(ours[1], announce)) })
	readers.Go(func() { c.read(stderr, ours[2]) })
	go func() {
		defer close(c.exited)
		c.status = c.cmd.Wait()
		killGroup(c.cmd.Process)
		impatient := time.AfterFunc(drainTime, func() { closeAll(ours[:]) })
		readers.Wait()
		impatient.Stop()
		closeAll(ours[:])
	}()
	return nil
}

func closeAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

// findHandshake passes go-plugin its one line, so that a module may print before it. It returns the rest.
func (c *child) findHandshake(output io.Reader, announce *io.PipeWriter) io.Reader {
	defer announce.Close()
	lines := bufio.NewReader(output)
	var line []byte
	for {
		piece, err := lines.ReadSlice('\n')
		line = append(line, piece...)
		if match := handshakeLine.FindSubmatch(line); match != nil {
			version, _ := strconv.ParseInt(string(match[2]), 10, 32)
			c.abi.Store(version)
			c.console.write(stdout, line[:len(line)-len(match[0])])
			_, _ = announce.Write(match[0])
			return lines
		}
		told := len(line)
		if errors.Is(err, bufio.ErrBufferFull) {
			told, err = told-maxHandshakeBytes, nil // the handshake may have begun in the rest
		}
		if c.console.write(stdout, line[:told]); err != nil {
			return lines
		}
		line = append(line[:0], line[told:]...)
	}
}

func (c *child) read(stream int, from io.Reader) {
	buf := make([]byte, 4096)
	for {
		n, err := from.Read(buf)
		c.console.write(stream, buf[:n])
		if total, limit := c.printed.Add(uint64(n)), c.outputLimit.Load(); limit > 0 && total > limit {
			c.flooded.Store(true)
			c.kill()
		}
		if err != nil {
			return
		}
	}
}

// kill works on a stopped process too.
func (c *child) kill() { _ = c.cmd.Process.Kill() }

// end waits up to patience for the child to exit, and then kills it.
func (c *child) end(patience time.Duration) {
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case <-c.exited:
	case <-timer.C:
		c.kill()
		<-c.exited
	}
}

func (c *child) dead() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

// exitFault is for a child that has exited.
func (c *child) exitFault() *Fault {
	how := "exit status 0"
	if c.status != nil {
		how = c.status.Error()
	}
	return c.console.explain(&Fault{Kind: "exit", Message: fmt.Sprintf("its process ended (%s)", how)})
}

// The rest of runner.Runner.

func (c *child) Wait(context.Context) error { <-c.exited; return c.status }
func (c *child) Kill(context.Context) error { c.kill(); return nil }
func (c *child) Stdout() io.ReadCloser      { return c.handshake }
func (c *child) Stderr() io.ReadCloser      { return io.NopCloser(strings.NewReader("")) }
func (c *child) Name() string               { return c.cmd.Path }
func (c *child) ID() string                 { return c.cmd.Path }

func (*child) Diagnose(context.Context) string { return "" }

func (*child) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (*child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
