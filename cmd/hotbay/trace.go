package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

func init() { commands = append(commands, traceCommand) }

type traceLine struct {
	Time                                             time.Time
	Scene, Kind, Event, Message, Name, Text, Refusal string
	ID                                               uint16
	Bytes                                            int
	Base64                                           []byte
	JSON                                             json.RawMessage
	Missed                                           uint64
	Took                                             time.Duration `json:"time_ns"`
}

func (t traceLine) String() string {
	payload := t.Text
	if len(t.Base64) > 0 {
		payload = fmt.Sprintf("%#x", t.Base64)
	}
	if t.JSON != nil {
		payload = string(t.JSON)
	} else if len(t.Text)+len(t.Base64) < t.Bytes {
		payload += fmt.Sprintf("... (%d bytes)", t.Bytes)
	}
	text := fmt.Sprintf("%s  %-10s %-12s %-6s %-14s %8s  %s", t.Time.Local().Format("15:04:05.000"), t.Scene, t.Name, t.Kind, idText(t.ID, t.Event+t.Message), durationText(t.Took), payload)
	if t.Refusal != "" {
		text += "  refused: " + t.Refusal
	}
	if t.Missed > 0 {
		text += fmt.Sprintf("  (%d lines were missed)", t.Missed)
	}
	return text
}

func traceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "trace",
		Short:   "Follow the messages and events of one player or one ID, and what clients are sent",
		Example: "  hotbay trace --player Ann\n  hotbay trace --id 5000 -n 10\n  hotbay trace --id Greet",
		Args:    needArgs(0, 0),
	}
	o := remoteFlags(cmd)
	player := cmd.Flags().String("player", "", "follow this `player`, by name or ID")
	id := cmd.Flags().String("id", "", "follow this message's or event's `ID`, or a message by its name")
	limit := cmd.Flags().UintP("limit", "n", 0, "end after so many lines (default never)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *player == "" && *id == "" {
			return errors.New("give --player, --id or both; see hotbay trace --help")
		}
		client, err := remote.Find(*o)
		if err != nil {
			return err
		}
		enough, lines := errors.New("enough"), uint(0)
		query := url.Values{"player": {*player}, "id": {*id}}
		err = client.Stream(cmd.Context(), "/api/trace?"+query.Encode(), func(raw json.RawMessage) (err error) {
			var line traceLine
			if asJSON(cmd) {
				err = printJSON(cmd, raw)
			} else if err = json.Unmarshal(raw, &line); err == nil {
				err = sayLine(cmd, "%s", line)
			}
			if lines++; err == nil && lines == *limit {
				return enough
			}
			return err
		})
		switch {
		case errors.Is(err, enough) || cmd.Context().Err() != nil:
			return nil
		case err == nil:
			return errors.New("the server has stopped")
		}
		return err
	}
	return cmd
}
