package bench

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// A child is a helper process that speaks in lines. Whoever starts it must kill it.
type child struct {
	cmd    *exec.Cmd
	lines  chan string
	errors strings.Builder
}

func startChild(cmd *exec.Cmd) (*child, error) {
	c := &child{cmd: cmd, lines: make(chan string, 64)}
	dieWithParent(cmd)
	cmd.Stderr = &c.errors
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		for lines := bufio.NewScanner(output); lines.Scan(); {
			c.lines <- lines.Text()
		}
		_ = cmd.Wait() // it ends by being killed
		close(c.lines)
	}()
	return c, nil
}

// line waits for the next line that starts with prefix, and returns the rest of it.
func (c *child) line(ctx context.Context, prefix string) (string, error) {
	for giveUp := time.After(patience); ; {
		select {
		case line, open := <-c.lines:
			if !open {
				return "", fmt.Errorf("%s ended early:\n%s", c.cmd, &c.errors)
			}
			if rest, ok := strings.CutPrefix(line, prefix); ok {
				return rest, nil
			}
		case <-giveUp:
			return "", fmt.Errorf("%s did not say %q", c.cmd, prefix)
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

// cores is how many cores the child keeps busy while f runs.
func (c *child) cores(f func() error) (float64, error) {
	before, errBefore := footprintOf(c.cmd.Process.Pid)
	started := time.Now()
	err := f()
	after, errAfter := footprintOf(c.cmd.Process.Pid)
	return (after.cpu - before.cpu).Seconds() / time.Since(started).Seconds(), errors.Join(errBefore, err, errAfter)
}

func (c *child) kill() {
	_ = c.cmd.Process.Kill() // it may have ended already
	for range c.lines {
	}
}
