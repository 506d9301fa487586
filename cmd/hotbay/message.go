package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

func init() { commands = append(commands, messageCommand) }

func messageCommand() *cobra.Command {
	return parentCommand("message", "See who takes each message ID and what it costs, or send one by hand",
		"  hotbay message list\n  hotbay message send 5000 hello --as Ann", messageListCommand(), messageSendCommand())
}

// idText is an ID, with the name of its event or its message if it has one.
func idText(id uint16, name string) string { return strings.TrimSpace(fmt.Sprint(id, " ", name)) }

func messageListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List each ID's subscribers, and what it has cost since the server started",
		Example: "  hotbay message list",
		Args:    needArgs(0, 0),
	}
	return operate(cmd, func(c *remote.Client, _ []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, "/api/messages", nil, answer)
	}, func(messages []struct {
		ID                   uint16
		Event, Message       string
		Subscribers          []struct{ Module string }
		Count, Bytes, Errors uint64
		Time                 time.Duration `json:"time_ns"`
	}) error {
		rows := [][]string{{"ID", "COUNT", "BYTES", "TIME", "ERRORS", "SUBSCRIBERS"}}
		for _, m := range messages {
			var modules []string
			for _, s := range m.Subscribers {
				modules = append(modules, s.Module)
			}
			rows = append(rows, []string{idText(m.ID, m.Event+m.Message), fmt.Sprint(m.Count), fmt.Sprint(m.Bytes), durationText(m.Time), fmt.Sprint(m.Errors), strings.Join(modules, " ")})
		}
		return printRows(cmd, rows)
	})
}

func messageSendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "send MESSAGE [TEXT]",
		Short: "Send a message as a player's client, to clients, or to a scene's modules",
		Long: "Send a message as a player's client, to clients, or to a scene's modules.\n" +
			"MESSAGE is an ID, or a name in the game's schema. The payload of one that the schema has is written as JSON.",
		Example: "  hotbay message send Greet '{\"words\":\"Hello\"}' --as Ann\n  hotbay message send 5000 hello --all\n  hotbay message send 5002 --file payload.bin --scene town",
		Args:    needArgs(1, 2),
	}
	flags := cmd.Flags()
	as := flags.String("as", "", "run it as if this `player`'s client had sent it")
	to := flags.String("to", "", "send it to this `player`'s client")
	all := flags.Bool("all", false, "send it to every client")
	scene := flags.String("scene", "", "run it in this `scene`, as if a module had sent it")
	file := flags.String("file", "", "take the payload from this `file`")
	cmd.MarkFlagsOneRequired("as", "to", "all", "scene")
	cmd.MarkFlagsMutuallyExclusive("as", "to", "all", "scene")
	return operate(cmd, func(c *remote.Client, args []string, answer any) (err error) {
		payload := []byte(append(args, "")[1])
		if *file != "" && len(args) == 2 {
			return errors.New("give the payload as TEXT or with --file, not both")
		} else if *file != "" {
			if payload, err = os.ReadFile(*file); err != nil {
				return err
			}
		}
		request := map[string]any{"base64": payload, "as_player": *as, "to_player": *to, "to_scene": *scene, "to_all": *all}
		if id, err := strconv.ParseUint(args[0], 10, 16); err == nil {
			request["id"] = id
		} else {
			request["message"] = args[0]
		}
		return c.Call(cmd.Context(), http.MethodPost, "/api/messages", request, answer)
	}, func(sent struct {
		Outcome string
		Clients int
	}) error {
		if sent.Outcome == "queued" {
			return sayLine(cmd, "queued; clients: %d", sent.Clients)
		}
		return sayLine(cmd, "%s", sent.Outcome)
	})
}
