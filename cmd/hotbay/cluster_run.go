package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"
)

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
		nats, err := spareAddress(*port, 32)
		if err != nil {
			return err
		}
		for _, s := range servers {
			s.Data = filepath.Join(folderArg(args), "data", "cluster", s.Name)
			if err := s.configure(folderArg(args), *port, s.clusterSettings(nats)); err != nil {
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

// clusterSettings give a server its own name, role and database.
func (s *localServer) clusterSettings(nats string) func(settingsTables) {
	return func(t settingsTables) {
		t.table("realm")["name"], t.table("realm")["id"], t.table("cluster")["roles"] = s.Name, s.id, []string{s.Role}
		t.table("match")["regions"] = map[string][]string{"local": {"north", "south"}}
		delete(t.table("store"), "url")
		if t["nats"] = map[string]string{"url": "nats://" + nats}; s.Role == "match" {
			t["nats"] = map[string]string{"listen": nats}
		}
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
