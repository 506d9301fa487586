// Package localpg runs a private PostgreSQL on loopback, with its default settings, for trials and benchmarks.
package localpg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// ErrMissing is the error of Start on a machine without PostgreSQL's programs.
var ErrMissing = errors.New("PostgreSQL's initdb is not installed; on Debian, install the package postgresql")

// A Server keeps its data in a temporary folder. Whoever starts it must remove it.
type Server struct {
	Address, URL string
	bin, dir     string
}

// nobody is the user and the group that PostgreSQL runs as in place of root, which it refuses.
const nobody = 65534

// Start makes an empty database, and serves it at a free address of this machine.
func Start(ctx context.Context, address string) (s *Server, err error) {
	initdb, err := exec.LookPath("initdb")
	if debians, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debians) > 0 {
		initdb, err = debians[len(debians)-1], nil
	}
	if err != nil {
		return nil, ErrMissing
	}
	s = &Server{Address: address, URL: "postgres://hotbay@" + address + "/postgres?sslmode=disable", bin: filepath.Dir(initdb)}
	if s.dir, err = os.MkdirTemp("", "hotbay-postgres-"); err != nil {
		return nil, err
	}
	if os.Geteuid() == 0 {
		err = os.Chown(s.dir, nobody, nobody)
	}
	if err == nil {
		err = s.run(ctx, "initdb", "-D", "data", "-U", "hotbay", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
	}
	if err == nil {
		err = s.Restart(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.dir))
	}
	return s, nil
}

func (s *Server) run(ctx context.Context, program string, args ...string) error {
	args = append([]string{filepath.Join(s.bin, program)}, args...)
	if os.Geteuid() == 0 {
		args = append([]string{"setpriv", fmt.Sprint("--reuid=", nobody), fmt.Sprint("--regid=", nobody), "--clear-groups"}, args...)
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = s.dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

// PID is that of the process which starts all the others.
func (s *Server) PID() (pid int, err error) {
	text, err := os.ReadFile(filepath.Join(s.dir, "data", "postmaster.pid"))
	if err == nil {
		_, err = fmt.Sscan(string(text), &pid)
	}
	return pid, err
}

// Kill ends it as a crash would, without a checkpoint.
func (s *Server) Kill(ctx context.Context) error {
	return s.run(ctx, "pg_ctl", "stop", "-D", "data", "-m", "immediate")
}

// Restart follows Kill.
func (s *Server) Restart(ctx context.Context) error {
	host, port, _ := strings.Cut(s.Address, ":")
	options := fmt.Sprintf("-c listen_addresses=%s -c port=%s -c unix_socket_directories=''", host, port)
	return s.run(ctx, "pg_ctl", "start", "-D", "data", "-w", "-l", "log", "-o", options)
}

// Remove ends it and deletes its data.
func (s *Server) Remove() {
	_ = s.Kill(context.Background()) // it may have been killed already
	_ = os.RemoveAll(s.dir)
}
