package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/hotbay-engine/hotbay/internal/textfile"
)

// A localServer is one of several processes that try a game on this machine.
type localServer struct {
	Name  string `json:"name"`
	Role  string `json:"role,omitempty"`
	HTTP  string `json:"http"`
	Admin string `json:"admin"`
	Data  string `json:"data"`
	PID   int    `json:"pid"`

	// id counts from 1, and places its ports.
	id   int
	stop func() error
}

// spareAddress is so far above a port, or any free one for port 0.
func spareAddress(port, offset int) (string, error) {
	if port != 0 {
		return fmt.Sprint("127.0.0.1:", port+offset), nil
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return l.Addr().String(), l.Close()
}

// settingsTables is a hotbay.toml.
type settingsTables map[string]any

func (t settingsTables) table(name string) map[string]any {
	if _, ok := t[name].(map[string]any); !ok {
		t[name] = map[string]any{}
	}
	return t[name].(map[string]any)
}

// configure writes the server's settings: the game's, with its own addresses and what edit changes.
func (s *localServer) configure(game string, port int, edit func(settingsTables)) error {
	path := filepath.Join(game, "hotbay.toml")
	text, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("%s is no game: %w; hotbay new makes one", game, err)
	}
	if text, err = textfile.Decode(text); err != nil {
		return textfile.In(path, err)
	}
	settings := settingsTables{}
	if err := toml.Unmarshal(text, &settings); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	address := func(offset int) string {
		if port == 0 {
			return "127.0.0.1:0"
		}
		return fmt.Sprint("127.0.0.1:", port+10*(s.id-1)+offset)
	}
	settings["listen"] = map[string]string{"http": address(0), "kcp": address(0), "admin": address(1)}
	delete(settings.table("gateway"), "public_kcp")
	delete(settings, "backup") // or a trial's backups would lie among the real realm's, and put those off
	edit(settings)
	if text, err = toml.Marshal(settings); err == nil {
		err = os.MkdirAll(s.Data, 0o700)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(s.Data+".toml", append([]byte("# Written anew by each run.\n"), text...), 0o600)
}

var errServerEnded = errors.New("a server has ended")

// start returns once the server is ready. ended is told if it goes before stop.
func (s *localServer) start(ctx context.Context, game string, ended func(error), flags ...string) error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.Create(s.Data + ".log")
	if err != nil {
		return err
	}
	defer log.Close()
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	cmd := exec.CommandContext(life, binary, append([]string{
		"serve", game, "--json", "--guests", "--settings", s.Data + ".toml", "--data", s.Data, "--cache", filepath.Join(game, "data", "cache"),
	}, flags...)...)
	cmd.Stderr, cmd.WaitDelay = log, drainTime
	adopt(cmd)
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		end()
		return err
	}
	s.PID = cmd.Process.Pid
	ready, gone := make(chan struct{}), make(chan struct{})
	var failure error
	go func() {
		defer close(gone)
		if lines := bufio.NewScanner(output); lines.Scan() && json.Unmarshal(lines.Bytes(), s) == nil {
			close(ready)
		}
		// Wait reports the cancelling even when the server has then stopped in good order.
		if _ = cmd.Wait(); !cmd.ProcessState.Success() {
			text, _ := os.ReadFile(log.Name()) // an unreadable log is an empty one
			lines := strings.Split(strings.TrimSpace(string(text)), "\n")
			failure = fmt.Errorf("%s (%v); %s ends: %s", s.Name, cmd.ProcessState, log.Name(), lines[len(lines)-1])
		}
		ended(fmt.Errorf("%w: %s", errServerEnded, s.Name))
	}()
	s.stop = func() error {
		end()
		<-gone
		return failure
	}
	select {
	case <-ready:
		return nil
	case <-ctx.Done():
		return errors.Join(context.Cause(ctx), s.stop())
	}
}
