package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
	"github.com/hotbay-engine/hotbay/internal/textfile"
)

type rewritten struct {
	Name    string
	Applied bool
	Changes []struct {
		Attribute string
		Old, New  json.RawMessage
	}
	Partners []struct {
		party
		Transactions int
	}
}

// print lists the changes, and ends with a line for a preview.
func (r rewritten) print(cmd *cobra.Command, preview string) error {
	var rows [][]string
	if len(r.Changes) > 0 {
		rows = append(rows, []string{"ATTRIBUTE", "FROM", "TO"})
	}
	for _, c := range r.Changes {
		rows = append(rows, []string{c.Attribute, rowText(c.Old), rowText(c.New)})
	}
	if len(r.Partners) > 0 {
		rows = append(rows, nil, []string{"TRADED WITH SINCE", "TRANSACTIONS"})
	}
	for _, p := range r.Partners {
		rows = append(rows, []string{p.String(), fmt.Sprint(p.Transactions)})
	}
	if r.Applied {
		preview = "They are saved."
	}
	return errors.Join(printRows(cmd, rows), sayLine(cmd, "Changes to %s: %d. %s", r.Name, len(r.Changes), preview))
}

const addYes = "Nothing was done; add --yes to make them."

func playerRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore PLAYER --to TIME",
		Short: "Put a player back as they were at a moment, with their timers, online or not",
		Long: "Put a player back as they were at a moment, with their timers, online or not.\n" +
			"Without --yes it only shows the changes, and whom the player has traded with since. Those keep what they got.",
		Example: "  hotbay player restore Ann --to 2h\n  hotbay player restore Ann --to 2026-05-01T18:30:00Z --yes",
		Args:    needArgs(1, 1),
	}
	to := cmd.Flags().String("to", "", "the `time`: RFC 3339, or how long ago, such as 2h")
	yes := cmd.Flags().Bool("yes", false, "make the changes")
	_ = cmd.MarkFlagRequired("to")
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodPost, playerPath(args[0])+"/restore", map[string]any{"to": *to, "apply": *yes}, answer)
	}, func(r rewritten) error { return r.print(cmd, addYes) })
}

func importPlayer(cmd *cobra.Command, apply *bool, preview string) *cobra.Command {
	cmd.Args = needArgs(2, 2)
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		file, err := textfile.Read(args[1])
		if err != nil {
			return err
		}
		var export json.RawMessage
		if err := json.Unmarshal(file, &export); err != nil {
			return fmt.Errorf("%s is no export of one player: %w", args[1], err)
		}
		return c.Call(cmd.Context(), http.MethodPost, playerPath(args[0])+"/import", map[string]any{"export": export, "apply": *apply}, answer)
	}, func(r rewritten) error { return r.print(cmd, preview) })
}

func playerImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "import PLAYER FILE",
		Short:   "Give a player the attributes and timers of an export, in place of their own, as one transaction",
		Example: "  hotbay player import Ann ann.json --yes",
	}
	return importPlayer(cmd, cmd.Flags().Bool("yes", false, "make the changes"), addYes)
}

func playerCompareCommand() *cobra.Command {
	return importPlayer(&cobra.Command{
		Use:     "compare PLAYER FILE",
		Short:   "Show how an export differs from a player",
		Example: "  hotbay player compare Ann ann.json",
	}, new(false), "An import would make them.")
}

func playerExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [PLAYER]",
		Short: "Print all that a player has as JSON, or every player on a line of their own",
		Example: "  hotbay player export Ann > ann.json\n  hotbay player export --all > players.jsonl\n" +
			"  hotbay player export --all --csv gold,level > players.csv",
		Args: needArgs(0, 1),
	}
	o := remoteFlags(cmd)
	all := cmd.Flags().Bool("all", false, "export every player")
	columns := cmd.Flags().StringSlice("csv", nil, "with --all, print CSV with a column for each of these `attributes`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		wantsCSV := cmd.Flags().Changed("csv")
		if *all == (len(args) == 1) || wantsCSV && (!*all || asJSON(cmd)) {
			return errors.New("give a player, or --all with or without --csv; see hotbay player export --help")
		}
		c, err := remote.Find(*o)
		switch {
		case err != nil:
			return err
		case wantsCSV:
			return exportSheet(cmd, c, *columns)
		case *all:
			return eachPlayer(cmd, c, "exports", func(p struct{ Export json.RawMessage }) error { return printJSON(cmd, p.Export) })
		}
		var export json.RawMessage
		if err := c.Call(cmd.Context(), http.MethodGet, playerPath(args[0])+"/export", nil, &export); err != nil {
			return err
		}
		return printJSON(cmd, export)
	}
	return cmd
}

// eachPlayer goes through all players, a page at a time.
func eachPlayer[T any](cmd *cobra.Command, c *remote.Client, with string, f func(T) error) error {
	for after := uint64(0); ; {
		var page struct {
			Players []T
			Next    uint64
		}
		query := url.Values{"after": {fmt.Sprint(after)}, with: {"true"}}
		err := c.Call(cmd.Context(), http.MethodGet, "/api/roster?"+query.Encode(), nil, &page)
		for i := 0; i < len(page.Players) && err == nil; i++ {
			err = f(page.Players[i])
		}
		if after = page.Next; after == 0 || err != nil {
			return err
		}
	}
}

func exportSheet(cmd *cobra.Command, c *remote.Client, attributes []string) error {
	sheet := newSheet(cmd, slices.Concat([]string{"player", "name", "account", "created", "last_login"}, attributes)...)
	return sheet.end(eachPlayer(cmd, c, "attributes", func(p playerInfo) error {
		row := []any{p.ID, p.Name, p.Account, p.Created.Format(time.RFC3339), p.LastLogin.Format(time.RFC3339)}
		for _, name := range attributes {
			var text string
			var number json.Number
			switch value := p.Attributes[name]; {
			case value == nil || json.Unmarshal(value, &text) == nil:
				row = append(row, text)
			case json.Unmarshal(value, &number) == nil:
				row = append(row, number)
			default:
				row = append(row, attributeText(value))
			}
		}
		return sheet.add(row...)
	}))
}
