package main

import (
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

func init() { commands = append(commands, auditCommand) }

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "audit",
		Short:   "Show what operators have done or tried, and every swap, newest first",
		Example: "  hotbay audit\n  hotbay audit --before 120 -n 20",
		Args:    needArgs(0, 0),
	}
	limit := cmd.Flags().UintP("limit", "n", 50, "how many entries to show")
	before := cmd.Flags().Uint64("before", 0, "show the entries before the one with this `ID`")
	return operate(cmd, func(c *remote.Client, _ []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, fmt.Sprintf("/api/audit?limit=%d&before=%d", *limit, *before), nil, answer)
	}, func(entries []struct {
		ID                                            uint64
		Time                                          time.Time
		Actor, Address, Action, Target, Detail, Error string
	}) error {
		rows := [][]string{{"ID", "TIME", "BY", "FROM", "REQUEST", "DETAIL"}}
		for _, e := range entries {
			if e.Error != "" {
				e.Detail = fmt.Sprintf("FAILED (%s) %s", e.Error, e.Detail)
			}
			rows = append(rows, []string{fmt.Sprint(e.ID), localTime(e.Time), e.Actor, e.Address, e.Action + " " + e.Target, e.Detail})
		}
		return printRows(cmd, rows)
	})
}
