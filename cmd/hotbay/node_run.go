package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/bots"
	"github.com/hotbay-engine/hotbay/cmd/internal/bots/sample"
	"github.com/hotbay-engine/hotbay/cmd/internal/localpg"
	"github.com/hotbay-engine/hotbay/engine"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

func nodeRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [DIR]",
		Short: "Run a built game on three nodes of this machine, with PostgreSQL, NATS and bots that play",
		Long: "Runs three nodes on loopback, for guests, until Ctrl-C. Their settings and logs are in DIR/data/nodes. The realm is new\n" +
			"each time, in a PostgreSQL of its own, whose programs must be installed. End a node to see the others take over.",
		Example: "  hotbay build mygame && hotbay node run mygame --bots 12",
		Args:    needArgs(0, 1),
	}
	port := cmd.Flags().Int("port", 7700, "the first node's port; each further one's is 10 higher, and 0 takes any free ones")
	count := cmd.Flags().Int("bots", 12, "how many bots play the sample game")
	length := cmd.Flags().Duration("for", 0, "how long the bots play before everything stops; 0 is until interrupted")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if *port < 0 || *port > 65500 || *count < 0 || *count > maxBots || *length < 0 {
			return fmt.Errorf("--port takes 0 to 65500, --bots 0 to %d, and --for a time such as 1m", maxBots)
		}
		ctx, game := cmd.Context(), folderArg(args)
		nodes := []*localServer{{Name: "a", id: 1}, {Name: "b", id: 2}, {Name: "c", id: 3}}
		if err := clearLastRun(ctx, game, nodes); err != nil {
			return err
		}
		shared, stop, err := startBackends(ctx, *port)
		if err != nil {
			return err
		}
		defer stop()
		for _, s := range nodes {
			if err := s.configure(game, *port, shared); err != nil {
				return err
			}
			starting, fail := context.WithCancelCause(ctx)
			err := s.start(starting, game, fail, "--node", s.Name)
			if fail(nil); err != nil {
				return err
			}
			defer s.stop() //nolint:errcheck // ending a node by hand is what this command is for
		}
		if err := announceNodes(cmd, nodes); err != nil {
			return err
		}
		return playOnNodes(cmd, nodes, *count, *length)
	}
	return cmd
}

// clearLastRun gives each node an empty data folder, unless that run is still going.
func clearLastRun(ctx context.Context, game string, nodes []*localServer) (err error) {
	for _, s := range nodes {
		s.Data = filepath.Join(game, "data", "nodes", s.Name)
		if _, never := os.Stat(filepath.Join(s.Data, "realm.seen")); never != nil {
			continue
		}
		if err := engine.AcceptLoss(ctx, s.Data); err != nil { // it refuses a folder that is in use
			return err
		}
	}
	for _, s := range nodes {
		err = errors.Join(err, os.RemoveAll(s.Data))
	}
	return err
}

// startBackends runs PostgreSQL and NATS, and returns the settings that name them.
func startBackends(ctx context.Context, port int) (settings func(settingsTables), stop func(), err error) {
	busAddress, first := spareAddress(port, 32)
	storeAddress, err := spareAddress(port, 33)
	if err := errors.Join(first, err); err != nil {
		return nil, nil, err
	}
	host, digits, _ := net.SplitHostPort(busAddress) // spareAddress has made it
	busPort, _ := strconv.Atoi(digits)
	bus, err := server.NewServer(&server.Options{Host: host, Port: busPort, NoSigs: true})
	if err != nil {
		return nil, nil, err
	}
	if bus.Start(); !bus.ReadyForConnections(10 * time.Second) {
		bus.Shutdown()
		return nil, nil, fmt.Errorf("NATS cannot listen on %s; choose another --port", busAddress)
	}
	database, err := localpg.Start(ctx, storeAddress)
	if err != nil {
		bus.Shutdown()
		return nil, nil, err
	}
	settings = func(t settingsTables) {
		t.table("store")["url"], t["nats"] = database.URL, map[string]string{"url": bus.ClientURL()}
	}
	return settings, func() { database.Remove(); bus.Shutdown() }, nil
}

func announceNodes(cmd *cobra.Command, nodes []*localServer) error {
	if asJSON(cmd) {
		return printJSON(cmd, map[string]any{"event": "ready", "nodes": nodes})
	}
	rows := [][]string{{"NODE", "PID", "PLAY", "CONSOLE", "LOG"}}
	for _, s := range nodes {
		rows = append(rows, []string{s.Name, strconv.Itoa(s.PID), s.HTTP, s.Admin, s.Data + ".log"})
	}
	return printRows(cmd, append(rows, nil, []string{"To watch it: hotbay node list --data " + nodes[0].Data}))
}

func playOnNodes(cmd *cobra.Command, nodes []*localServer, count int, length time.Duration) error {
	if count == 0 {
		var over <-chan time.Time
		if length > 0 {
			over = time.After(length)
		}
		select {
		case <-over:
		case <-cmd.Context().Done():
		}
		return nil
	}
	troupe := new(sample.Troupe)
	report, err := bots.Run(cmd.Context(), bots.Options{
		Client: client.Options{URL: nodes[0].HTTP, OtherURLs: []string{nodes[1].HTTP, nodes[2].HTTP}, OwnEventsOnly: true},
		Count:  count, Names: sample.Names, For: length, Seed: 1, Behaviour: troupe.Behaviour,
	})
	if err != nil {
		return explainLogin(err)
	}
	return printBots(cmd, report, troupe)
}
