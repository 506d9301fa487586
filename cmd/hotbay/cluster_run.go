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
	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/internal/textfile"
)

// A localServer is one process of a cluster on this machine.
type localServer struct {
	Name  string `json:"name"`
	Role  string `json:"role"`
	HTTP  string `json:"http"`
	Admin string `json:"admin"`
	Data  string `json:"data"`

	// id is its realm ID, and places its ports.
	id   int
	stop func() error
}

func clusterRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [DIR]",
		Short: "Run a built game as two realms, a match service and a mirror, with bots that queue",
		Long: "Runs four processes on loopback, for guests, until Ctrl-C. Their settings, data and logs are in DIR/data/cluster.\n" +
			"The match service has NATS embedded. The bots play the sample game's battleground.",
		Example: "  hotbay build mygame && hotbay cluster run mygame --bots 4",
		Args:    needArgs(0, 1),
	}
	port := cmd.Flags().Int("port", 7700, "the first realm's port; each further server's is 10 higher, and 0 takes any free ones")
	count := cmd.Flags().Int("bots", 4, "how many bots each realm gets")
	length := cmd.Flags().Duration("for", 0, "how long the bots play before everything stops; 0 is until interrupted")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if *port < 0 || *port > 65500 || *count < 0 || *count > maxBots/2 || *length < 0 {
			return fmt.Errorf("--port takes 0 to 65500, --bots 0 to %d, and --for a time such as 1m", maxBots/2)
		}
		ctx, fail := context.WithCancelCause(cmd.Context())
		defer fail(nil)
		// They start in this order and stop in reverse, so that a mirror's last results find NATS and their realms.
		servers := []*localServer{{Name: "match", Role: "match", id: 4}, {Name: "north", Role: "realm", id: 1}, {Name: "south", Role: "realm", id: 2}, {Name: "mirror", Role: "mirror", id: 3}}
		nats, err := natsAddress(*port)
		if err != nil {
			return err
		}
		for _, s := range servers {
			if err := s.configure(folderArg(args), *port, nats); err != nil {
				return err
			}
			if err := s.start(ctx, folderArg(args), fail); err != nil {
				return err
			}
			defer func() { err = errors.Join(err, s.stop()) }()
		}
		if err := announceCluster(cmd, servers); err != nil {
			return err
		}
		if *length > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, *length)
			defer cancel()
		}
		err = runQueuers(ctx, cmd, servers[1:3], *count)
		if cause := context.Cause(ctx); errors.Is(cause, errServerEnded) {
			return cause
		}
		return err
	}
	return cmd
}

func natsAddress(port int) (string, error) {
	if port != 0 {
		return fmt.Sprint("127.0.0.1:", port+32), nil
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return l.Addr().String(), l.Close()
}

// configure writes the server's settings: the game's, with its own name, role, addresses and database.
func (s *localServer) configure(game string, port int, nats string) error {
	path := filepath.Join(game, "hotbay.toml")
	text, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("%s is no game: %w; hotbay new makes one", game, err)
	}
	if text, err = textfile.Decode(text); err != nil {
		return textfile.In(path, err)
	}
	settings := map[string]any{}
	if err := toml.Unmarshal(text, &settings); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	table := func(name string) map[string]any {
		if _, ok := settings[name].(map[string]any); !ok {
			settings[name] = map[string]any{}
		}
		return settings[name].(map[string]any)
	}
	address := func(offset int) string {
		if port == 0 {
			return "127.0.0.1:0"
		}
		return fmt.Sprint("127.0.0.1:", port+10*(s.id-1)+offset)
	}
	table("realm")["name"], table("realm")["id"], table("cluster")["roles"] = s.Name, s.id, []string{s.Role}
	table("match")["regions"] = map[string][]string{"local": {"north", "south"}}
	settings["listen"] = map[string]string{"http": address(0), "kcp": address(0), "admin": address(1)}
	settings["nats"] = map[string]string{"url": "nats://" + nats}
	delete(table("store"), "url")
	delete(table("gateway"), "public_kcp")
	if s.Role == "match" {
		settings["nats"] = map[string]string{"listen": nats}
	}
	s.Data = filepath.Join(game, "data", "cluster", s.Name)
	if text, err = toml.Marshal(settings); err == nil {
		err = os.MkdirAll(s.Data, 0o700)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(s.Data+".toml", append([]byte("# Written anew by each hotbay cluster run.\n"), text...), 0o600)
}

var errServerEnded = errors.New("a server has ended")

// start returns once the server is ready. ended is told if it goes before stop.
func (s *localServer) start(ctx context.Context, game string, ended func(error)) error {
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
	cmd := exec.CommandContext(life, binary, "serve", game, "--json", "--guests",
		"--settings", s.Data+".toml", "--data", s.Data, "--cache", filepath.Join(game, "data", "cache"))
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

func announceCluster(cmd *cobra.Command, servers []*localServer) error {
	if asJSON(cmd) {
		return printJSON(cmd, map[string]any{"event": "ready", "servers": servers})
	}
	rows := [][]string{{"SERVER", "ROLE", "PLAY", "CONSOLE", "LOG"}}
	for _, s := range servers {
		play := "-"
		if s.Role == "realm" {
			play = s.HTTP
		}
		rows = append(rows, []string{s.Name, s.Role, play, s.Admin, s.Data + ".log"})
	}
	return printRows(cmd, append(rows, nil, []string{"To watch it: hotbay cluster status --data " + servers[1].Data}))
}
