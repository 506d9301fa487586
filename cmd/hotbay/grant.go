package main

import (
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

func init() { commands = append(commands, grantCommand) }

type grantInfo struct {
	Post     uint64
	Time     time.Time
	Repeated bool
}

func grantCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "grant KEY ID [PAYLOAD] --to PLAYER",
		Short:   "Post to a player or a scene exactly once, however often the command is repeated with its key",
		Example: "  hotbay grant order-1042 5001 500 --to Ann\n  hotbay grant season-3 5002 --scene world",
		Args:    needArgs(2, 3),
	}
	player := cmd.Flags().String("to", "", "the `player`, by name or ID")
	scene := cmd.Flags().String("scene", "", "a permanent `scene`, in place of a player")
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		request := map[string]string{"key": args[0], "message": args[1], "text": append(args, "")[2], "player": *player, "scene": *scene}
		return c.Call(cmd.Context(), http.MethodPost, "/api/grants", request, answer)
	}, func(g grantInfo) error {
		if g.Repeated {
			return sayLine(cmd, "granted already, at %s: post %d", localTime(g.Time), g.Post)
		}
		return sayLine(cmd, "granted: post %d", g.Post)
	})
}
