package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

func init() { commands = append(commands, commandCommand) }

func commandCommand() *cobra.Command {
	return parentCommand("command", "List and run the commands that modules offer to operators",
		"  hotbay command list\n  hotbay command run shop sale item=sword percent=20", commandListCommand(), commandRunCommand())
}

func commandListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the commands, with their arguments", Example: "  hotbay command list", Args: needArgs(0, 0)}
	return operate(cmd, func(c *remote.Client, _ []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, "/api/commands", nil, answer)
	}, func(offered []struct {
		Module, Name, Help string
		Parameters         []struct{ Name, Type, Help string }
	}) error {
		rows := [][]string{{"COMMAND", "DOES"}}
		for _, c := range offered {
			rows = append(rows, []string{c.Module + " " + c.Name, c.Help})
			for _, p := range c.Parameters {
				rows = append(rows, []string{"  " + p.Name + "=" + strings.ToUpper(p.Type), p.Help})
			}
		}
		return printRows(cmd, rows)
	})
}

func commandRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run MODULE COMMAND [NAME=VALUE]...",
		Short:   "Run a module's command as one transaction, and print its answer",
		Example: "  hotbay command run shop sale item=sword percent=20\n  hotbay command run chat mute minutes=10 --player Ann",
		Args:    needArgs(2, 1000),
	}
	player := cmd.Flags().String("player", "", "run it about this `player`, who must be online")
	scene := cmd.Flags().String("scene", "", "run it in this `scene` (default the command's own)")
	cmd.MarkFlagsMutuallyExclusive("player", "scene")
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		arguments := map[string]string{}
		for _, arg := range args[2:] {
			name, value, named := strings.Cut(arg, "=")
			if _, twice := arguments[name]; twice || !named {
				return fmt.Errorf("%q: give each argument once, as NAME=VALUE", arg)
			}
			arguments[name] = value
		}
		path := "/api/commands/" + url.PathEscape(args[0]) + "/" + url.PathEscape(args[1])
		return c.Call(cmd.Context(), http.MethodPost, path, map[string]any{"arguments": arguments, "player": *player, "scene": *scene}, answer)
	}, func(done struct{ Answer json.RawMessage }) error {
		if string(done.Answer) == "null" {
			return sayLine(cmd, "done")
		}
		return sayLine(cmd, "%s", done.Answer)
	})
}
