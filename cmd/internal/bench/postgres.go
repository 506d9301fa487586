package bench

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	_ "github.com/jackc/pgx/v5/stdlib" // the server's driver
)

// A postgres is a private PostgreSQL on loopback, with its default settings. Whoever starts it must stop it.
type postgres struct {
	bin, dir, url string
}

// startPostgres returns nil if none is installed.
func startPostgres(ctx context.Context) (p *postgres, err error) {
	initdb, err := exec.LookPath("initdb")
	if debians, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debians) > 0 {
		initdb, err = debians[len(debians)-1], nil
	}
	if err != nil {
		return nil, nil //nolint:nilerr // its absence is no error
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	port := listener.Addr().(*net.TCPAddr).Port
	_ = listener.Close() // it has only found a free port
	p = &postgres{bin: filepath.Dir(initdb), url: fmt.Sprintf("postgres://hotbay@127.0.0.1:%d/postgres?sslmode=disable", port)}
	if p.dir, err = os.MkdirTemp("", "hotbay-bench-postgres-"); err != nil {
		return nil, err
	}
	if os.Geteuid() == 0 {
		err = os.Chown(p.dir, nobody, nobody)
	}
	if err == nil {
		err = p.run(ctx, "initdb", "-D", "data", "-U", "hotbay", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
	}
	if err == nil {
		options := fmt.Sprintf("-c listen_addresses=127.0.0.1 -c port=%d -c unix_socket_directories=''", port)
		err = p.run(ctx, "pg_ctl", "start", "-D", "data", "-w", "-l", "log", "-o", options)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(p.dir))
	}
	return p, nil
}

// nobody is the user and the group that PostgreSQL runs as in place of root, which it refuses.
const nobody = 65534

func (p *postgres) run(ctx context.Context, program string, args ...string) error {
	args = append([]string{filepath.Join(p.bin, program)}, args...)
	if os.Geteuid() == 0 {
		args = append([]string{"setpriv", fmt.Sprint("--reuid=", nobody), fmt.Sprint("--regid=", nobody), "--clear-groups"}, args...)
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = p.dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

// schema makes an empty one, and returns the URL that leads to it.
func (p *postgres) schema(ctx context.Context, name string) (string, error) {
	db, err := sql.Open("pgx", p.url)
	if err != nil {
		return "", err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, "CREATE SCHEMA "+name)
	return p.url + "&search_path=" + name, err
}

func (p *postgres) stop() {
	_ = p.run(context.Background(), "pg_ctl", "stop", "-D", "data", "-m", "immediate") // its data is of no further use
	_ = os.RemoveAll(p.dir)
}
