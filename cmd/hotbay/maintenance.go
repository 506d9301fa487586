package main

import (
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

func init() { commands = append(commands, maintenanceCommand) }

func maintenanceCommand() *cobra.Command {
	start := &cobra.Command{
		Use:     "start",
		Short:   "Count down for the players, then send out all but staff and keep them out",
		Example: "  hotbay maintenance start --in 10m --message \"Back at 14:00 UTC\"",
	}
	in := start.Flags().String("in", "", "the `time` until it starts, such as 10m (default at once)")
	message := start.Flags().String("message", "", "the `text` that players are shown")
	return parentCommand("maintenance", "Close the realm for all but staff, and open it again",
		"  hotbay player set Ann staff 1 --account\n  hotbay maintenance start --in 10m\n  hotbay maintenance end",
		askMaintenance(start, http.MethodPost, map[string]*string{"in": in, "message": message}),
		askMaintenance(&cobra.Command{Use: "end", Short: "Let everyone in again, or call it off", Example: "  hotbay maintenance end"}, http.MethodDelete, nil),
		askMaintenance(&cobra.Command{Use: "status", Short: "Say whether one is announced or under way", Example: "  hotbay maintenance status"}, http.MethodGet, nil))
}

func askMaintenance(cmd *cobra.Command, method string, body any) *cobra.Command {
	cmd.Args = needArgs(0, 0)
	return operate(cmd, func(c *remote.Client, _ []string, answer any) error {
		return c.Call(cmd.Context(), method, "/api/maintenance", body, answer)
	}, func(state struct {
		Starts   time.Time
		UnderWay bool `json:"under_way"`
	}) error {
		switch {
		case state.UnderWay:
			return sayLine(cmd, "only staff may play, since %s", localTime(state.Starts))
		case state.Starts.IsZero():
			return sayLine(cmd, "the realm is open")
		}
		return sayLine(cmd, "the realm closes at %s", localTime(state.Starts))
	})
}
