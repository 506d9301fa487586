package main

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"path"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

func init() { commands = append(commands, historyCommand, rollbackCommand) }

func historyPath(args []string) string {
	if len(args) == 0 {
		return "/api/history"
	}
	return path.Join("/api/history", url.PathEscape(args[0]))
}

func historyCommand() *cobra.Command {
	return showingHistory(&cobra.Command{
		Use:     "history [NAME]",
		Short:   "Show what has happened to the modules, the settings and the maps, newest first",
		Example: "  hotbay history\n  hotbay history hotbay.toml\n  hotbay history map:town",
		Args:    needArgs(0, 1),
	})
}

func showingHistory(cmd *cobra.Command) *cobra.Command {
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, historyPath(args), nil, answer)
	}, func(history []moduleChange) error {
		rows := [][]string{{"TIME", "NAME", "ACTION", "VERSION", "RUNTIME", "SCHEMA", "HASH", "BY", ""}}
		for _, c := range history {
			rows = append(rows, []string{
				localTime(c.Time), c.Name, c.Action, c.Version, c.Runtime, fmt.Sprint(c.Schema), fmt.Sprintf("%.12s", c.Hash), cmp.Or(c.Operator, c.By), c.details(),
			})
		}
		return printRows(cmd, rows)
	})
}

func rollbackCommand() *cobra.Command {
	return rollingBack(&cobra.Command{
		Use:     "rollback NAME",
		Short:   "Return the settings, a map or a module to its previous version",
		Example: "  hotbay rollback hotbay.toml\n  hotbay rollback map:town",
		Args:    needModuleName,
	})
}

func rollingBack(cmd *cobra.Command) *cobra.Command {
	to := cmd.Flags().String("to", "", "do nothing unless the previous version has this label or `hash`")
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodPost, historyPath(args)+"/rollback?to="+url.QueryEscape(*to), nil, answer)
	}, showChange(cmd))
}
