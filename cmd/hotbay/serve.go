package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hotbay-engine/hotbay/engine"
)

func init() { commands = append(commands, serveCommand) }

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [DIR]",
		Short: "Run a built game",
		Long:  "Runs the game in DIR until SIGTERM or Ctrl-C, which tell the players and save everything.\nIt needs no Go toolchain.",
		Example: "  hotbay serve mygame --guests\n  hotbay serve mygame --http :7700 --kcp :7700 --data /var/lib/hotbay\n" +
			"  hotbay serve mygame --node a --node-url https://a.example.com:7700",
		Args: needArgs(0, 1),
	}
	o := serveFlags(cmd, false)
	f := cmd.Flags()
	f.StringVar(&o.Node, "node", "", "this server's `name` among the nodes of its realm (default the host's)")
	f.StringVar(&o.NodeURL, "node-url", "", "the `URL` by which clients reach this node's --http address, past any load balancer")
	f.StringVar(&o.NodeKCP, "node-kcp", "", "the `host:port` by which clients reach this node's --kcp address (default gateway.public_kcp)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for {
			err := serve(cmd, folderArg(args), o, nil)
			if !errors.Is(err, engine.ErrExpelled) || cmd.Context().Err() != nil {
				return err
			}
			fmt.Fprintln(cmd.ErrOrStderr(), "hotbay: the other nodes have gone on without this one, which now joins them again")
		}
	}
	return cmd
}

func serveFlags(cmd *cobra.Command, guests bool) *engine.Options {
	o, f := &engine.Options{}, cmd.Flags()
	f.StringVar(&o.KCP, "kcp", "", "the UDP `address` for play (default as hotbay.toml says, or 127.0.0.1:7700)")
	f.StringVar(&o.HTTP, "http", "", "the `address` for login, WebSocket and the playable page (default as hotbay.toml says, or 127.0.0.1:7700)")
	f.StringVar(&o.Admin, "admin", "", "the `address` for the admin API and the console (default as hotbay.toml says, or 127.0.0.1:7701)")
	dataFlag(cmd, &o.Data)
	f.StringVar(&o.Settings, "settings", "", "a `file` to read in place of DIR/hotbay.toml")
	f.StringVar(&o.Cache, "cache", "", "the `folder` for compiled modules, which servers may share (default in the data folder)")
	f.StringSliceVar(&o.Roles, "roles", nil, "its `roles`: any of realm, match and mirror (default as hotbay.toml says)")
	f.BoolVar(&o.Guests, "guests", guests, "let clients log in by a name alone, apart from real accounts")
	f.BoolVar(&o.AllowProcessUpload, "allow-process-upload", false, "let the admin API load native code, which runs outside the sandbox")
	f.BoolVarP(&o.Verbose, "verbose", "v", false, "log debug lines too")
	return o
}

const (
	// slowStart is how long a start may take before it is explained.
	slowStart = 3 * time.Second
	// drainTime is how long a stopping server waits for its store and its players.
	drainTime = 30 * time.Second
)

// serve runs a game until the command's context ends. ready, unless nil, is called once it takes players.
func serve(cmd *cobra.Command, dir string, o *engine.Options, ready func(*engine.Server)) error {
	ctx := cmd.Context()
	o.Data, o.Log, o.LogJSON = dataFolder(o.Data), cmd.ErrOrStderr(), asJSON(cmd)
	slow := time.AfterFunc(slowStart, func() {
		if !o.LogJSON {
			fmt.Fprintln(cmd.ErrOrStderr(), "starting; modules that are new to this machine are compiled first, and kept for later starts")
		}
	})
	server, err := engine.Start(ctx, dir, *o)
	slow.Stop()
	if err != nil && ctx.Err() != nil {
		return nil // asked to stop while starting
	} else if err != nil {
		return err
	}
	go debug.FreeOSMemory() // compiling has left far more garbage than the server will need for a while
	discardDump, err := keepCrashDump(server.DataDir())
	if err == nil {
		defer discardDump()
		err = announce(cmd, server)
	}
	if err == nil {
		if err := notifySystemd(); err != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "hotbay:", err)
		}
		if ready != nil {
			ready(server)
		}
		select {
		case <-ctx.Done():
		case <-server.Lost():
			err = server.StoreDown()
		}
	}
	patience := drainTime
	if errors.Is(err, engine.ErrExpelled) {
		patience = time.Second // it can neither save nor tell anyone anything
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	return errors.Join(err, server.Close(ctx))
}

func announce(cmd *cobra.Command, s *engine.Server) error {
	if asJSON(cmd) {
		return printJSON(cmd, map[string]string{"event": "ready", "http": s.URL(), "kcp": s.KCPAddr(), "admin": s.AdminURL()})
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "Hotbay is running.\n  play     %s  (KCP on %s)\n  console  %s\n  sign in  %s\n",
		s.URL(), s.KCPAddr(), s.AdminURL(), signIn(cmd, s))
	return err
}

// signIn says how to get into the console. The token is shown only by dev and only on a terminal,
// and so stays out of captured output; a browser sends a URL's fragment to nobody.
func signIn(cmd *cobra.Command, s *engine.Server) string {
	if os.Getenv("HOTBAY_TOKEN") != "" {
		return "with the token in HOTBAY_TOKEN"
	}
	if out, ok := cmd.OutOrStdout().(*os.File); ok && cmd.Name() == "dev" && term.IsTerminal(int(out.Fd())) {
		return s.AdminURL() + "/#token=" + url.QueryEscape(s.AdminToken())
	}
	return "with the token in " + filepath.Join(s.DataDir(), "admin.token")
}

// notifySystemd tells a unit of Type=notify, if this is one, that the server takes players.
func notifySystemd() error {
	socket := os.Getenv("NOTIFY_SOCKET")
	if socket == "" {
		return nil
	}
	conn, err := net.Dial("unixgram", socket)
	if err == nil {
		defer conn.Close()
		_, err = conn.Write([]byte("READY=1"))
	}
	if err != nil {
		return fmt.Errorf("cannot tell systemd that the server is ready: %w; unset NOTIFY_SOCKET if systemd did not start it", err)
	}
	return nil
}

// keepCrashDump has the runtime write a crash's traces to a file in the data folder.
// The file is empty until then, and empty ones are cleared away.
func keepCrashDump(dir string) (discard func(), err error) {
	discard = func() {
		paths, _ := filepath.Glob(filepath.Join(dir, "crash-*.txt"))
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.Size() == 0 {
				os.Remove(path)
			}
		}
	}
	discard()
	f, err := os.CreateTemp(dir, time.Now().UTC().Format("crash-20060102-150405-*.txt"))
	if err != nil {
		return nil, fmt.Errorf("no crash dump can be kept: %w", err)
	}
	defer f.Close()
	debug.SetTraceback("all")
	return discard, debug.SetCrashOutput(f, debug.CrashOptions{})
}
