package main

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

func init() { commands = append(commands, nodeCommand) }

func nodeCommand() *cobra.Command {
	return parentCommand("node", "List and drain the nodes of a realm, and move scenes between them",
		"  hotbay node list\n  hotbay node drain b",
		nodeListCommand(), nodeMoveCommand(), nodeRunCommand(),
		nodeDrainCommand("drain", "Move a node's scenes and players to the others, and return once it has none", http.MethodPost, "is drained"),
		nodeDrainCommand("resume", "Let a drained node take scenes again", http.MethodDelete, "takes scenes again"))
}

type nodeInfo struct {
	Name, State, URL, Release string
	Players                   int
	Scenes                    []string
}

func nodeListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the nodes with their scenes", Example: "  hotbay node list", Args: needArgs(0, 0)}
	return operate(cmd, func(c *remote.Client, _ []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, "/api/nodes", nil, answer)
	}, func(nodes []nodeInfo) error {
		rows := [][]string{{"NAME", "STATE", "RELEASE", "URL", "PLAYERS", "SCENES"}}
		for _, n := range nodes {
			rows = append(rows, []string{n.Name, n.State, n.Release, n.URL, fmt.Sprint(n.Players), strings.Join(n.Scenes, " ")})
		}
		return printRows(cmd, rows)
	})
}

func nodeDrainCommand(verb, short, method, outcome string) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " NODE", Short: short, Example: "  hotbay node " + verb + " b", Args: needArgs(1, 1)}
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), method, "/api/nodes/"+url.PathEscape(args[0])+"/drain", nil, answer)
	}, func(struct{}) error { return sayLine(cmd, "node %s %s", cmd.Flags().Arg(0), outcome) })
}

func nodeMoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "move SCENE NODE",
		Short:   "Move a scene to a node, with its NPCs, timers and players",
		Example: "  hotbay node move forest b",
		Args:    needArgs(2, 2),
	}
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodPost, "/api/scenes/"+url.PathEscape(args[0])+"/move", map[string]string{"node": args[1]}, answer)
	}, func(struct{}) error {
		return sayLine(cmd, "%s runs on node %s", cmd.Flags().Arg(0), cmd.Flags().Arg(1))
	})
}
