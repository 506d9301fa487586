package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
	"github.com/hotbay-engine/hotbay/internal/textfile"
)

func init() { commands = append(commands, postCommand) }

type mailing struct {
	ID             uint64
	Time, Expires  time.Time
	Operator       string
	Message        uint16
	All, Withdrawn bool
	Receivers      int
}

func (m mailing) to() string {
	switch {
	case m.All:
		return "everyone"
	case m.Receivers == 1:
		return "1 player"
	}
	return fmt.Sprint(m.Receivers, " players")
}

type receiver struct {
	Player string `json:"player"`
	Text   string `json:"text,omitempty"`
}

func postCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "post MESSAGE [PAYLOAD]",
		Short: "Post to a module's Listen handler, once for each of some players or of all, online or not",
		Long: "Post to a module's Listen handler, once for each of some players or of all, online or not.\n" +
			"MESSAGE is an ID, or a name in the game's schema. The payload of one that the schema has is written as JSON.\n" +
			"A list has a player on each line, or is CSV with a column called player. {COLUMN} in PAYLOAD then stands for each player's cell.",
		Example: "  hotbay post Apology --all --expires 30d\n  hotbay post 5001 50 --to Ann\n" +
			"  hotbay post Correction '{\"paid\": {gained}}' --list gains.csv",
		Args: needArgs(1, 2),
	}
	flags := cmd.Flags()
	to := flags.StringArray("to", nil, "post to this `player`; it may be given several times")
	list := flags.String("list", "", "post to the players in this `file`")
	all := flags.Bool("all", false, "post to every player who exists now")
	expires := flags.String("expires", "", "drop it for whoever has not consumed it after this `time`, such as 30d (default never)")
	cmd.MarkFlagsOneRequired("to", "list", "all")
	cmd.MarkFlagsMutuallyExclusive("to", "list", "all")
	cmd.AddCommand(postListCommand(), postWithdrawCommand(), postRetryCommand())
	return operate(cmd, func(c *remote.Client, args []string, answer any) (err error) {
		payload := append(args, "")[1]
		var receivers []receiver
		for _, player := range *to {
			receivers = append(receivers, receiver{Player: player})
		}
		if *list != "" {
			if receivers, err = readReceivers(*list, payload); err != nil {
				return err
			}
		}
		request := map[string]any{"message": args[0], "base64": []byte(payload), "to": receivers, "all": *all, "expires": *expires}
		return c.Call(cmd.Context(), http.MethodPost, "/api/posts", request, answer)
	}, func(m mailing) error { return sayLine(cmd, "posted to %s, as batch %d", m.to(), m.ID) })
}

// readReceivers reads a list of players, and fills each one's cells into the payload.
func readReceivers(path, payload string) (receivers []receiver, err error) {
	data, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	sheet := csv.NewReader(bytes.NewReader(data))
	if head, _, _ := bytes.Cut(data, []byte("\n")); bytes.ContainsAny(head, ",;\t") {
		sheet.Comma = rune(head[bytes.IndexAny(head, ",;\t")])
	}
	rows, err := sheet.ReadAll()
	if err != nil || len(rows) == 0 {
		return nil, fmt.Errorf("%s: %w", path, cmp.Or(err, errors.New("it lists nobody")))
	}
	var head []string
	column := slices.IndexFunc(rows[0], func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), "player") })
	if column >= 0 {
		head, rows = rows[0], rows[1:]
	} else if column = 0; len(rows[0]) > 1 {
		return nil, fmt.Errorf("%s has several columns, so its first line must name them, and one of them player", path)
	}
	for _, row := range rows {
		var cells []string
		for i, name := range head {
			quoted, _ := json.Marshal(strings.TrimSpace(row[i])) // a string always encodes
			cells = append(cells, "{"+strings.TrimSpace(name)+"}", string(quoted[1:len(quoted)-1]))
		}
		if strings.TrimSpace(strings.Join(row, "")) == "" {
			continue
		}
		r := receiver{Player: strings.TrimSpace(row[column])}
		if own := strings.NewReplacer(cells...).Replace(payload); own == "" && payload != "" {
			return nil, fmt.Errorf("%s: the payload for %q is empty", path, r.Player)
		} else if own != payload {
			r.Text = own
		}
		receivers = append(receivers, r)
	}
	if len(receivers) == 0 {
		return nil, fmt.Errorf("%s: it lists nobody", path)
	}
	return receivers, nil
}

func postListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the batches that operators have posted; hotbay player show lists what waits for one player",
		Example: "  hotbay post list",
		Args:    needArgs(0, 0),
	}
	return operate(cmd, func(c *remote.Client, _ []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, "/api/posts", nil, answer)
	}, func(mailings []mailing) error {
		rows := [][]string{{"BATCH", "TIME", "BY", "MESSAGE", "TO", "EXPIRES"}}
		for _, m := range mailings {
			end := cmp.Or(localTime(m.Expires), "never")
			if m.Withdrawn {
				end = "withdrawn"
			}
			rows = append(rows, []string{fmt.Sprint(m.ID), localTime(m.Time), m.Operator, fmt.Sprint(m.Message), m.to(), end})
		}
		return printRows(cmd, rows)
	})
}

// holderFlags adds the flags that name whom posts wait for, and returns the function that gives them as a query.
func holderFlags(cmd *cobra.Command) func() string {
	player := cmd.Flags().String("player", "", "only what waits for this `player`")
	scene := cmd.Flags().String("scene", "", "only what waits for this `scene`")
	cmd.MarkFlagsMutuallyExclusive("player", "scene")
	return func() string { return "?" + url.Values{"player": {*player}, "scene": {*scene}}.Encode() }
}

func postWithdrawCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "withdraw ID",
		Short:   "Take a batch back from all who have not consumed it, or any one post from a player or a scene",
		Example: "  hotbay post withdraw 2199023255559\n  hotbay post withdraw 2199023255570 --player Ann",
		Args:    needArgs(1, 1),
	}
	holder := holderFlags(cmd)
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodDelete, "/api/posts/"+url.PathEscape(args[0])+holder(), nil, answer)
	}, func(struct{}) error { return sayLine(cmd, "withdrawn") })
}

func postRetryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "retry",
		Short:   "Try the waiting posts again now, also those that have made a module fault",
		Example: "  hotbay post retry\n  hotbay post retry --player Ann",
		Args:    needArgs(0, 0),
	}
	holder := holderFlags(cmd)
	return operate(cmd, func(c *remote.Client, _ []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodPost, "/api/posts/retry"+holder(), nil, answer)
	}, func(struct{}) error {
		return sayLine(cmd, "they are being tried again; a player who is offline tries theirs at login")
	})
}
