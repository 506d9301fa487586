package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

// remoteFlags adds the flags that find a server's admin API.
func remoteFlags(cmd *cobra.Command) *remote.Options {
	var o remote.Options
	flags := cmd.Flags()
	flags.StringVar(&o.URL, "admin", "", "the server's admin `URL` (default $HOTBAY_ADMIN, or the one in its data folder)")
	flags.StringVar(&o.Token, "token", "", "the admin `token` (default $HOTBAY_TOKEN, or the one in its data folder)")
	flags.StringVar(&o.Data, "data", "", "the server's data `folder` (default that of the game around the current folder)")
	flags.StringVar(&o.CA, "ca", "", "a PEM `file` of certificates to trust (default $HOTBAY_CA, or the system's)")
	return &o
}

// operate makes cmd a command that asks a server one thing. With --json the answer
// is printed as it came; otherwise it is decoded and given to show.
func operate[T any](cmd *cobra.Command, ask func(c *remote.Client, args []string, answer any) error, show func(T) error) *cobra.Command {
	o := remoteFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := remote.Find(*o)
		if err != nil {
			return err
		}
		if asJSON(cmd) {
			var raw json.RawMessage
			if err := ask(client, args, &raw); err != nil {
				return err
			}
			return printJSON(cmd, raw)
		}
		var answer T
		if err := ask(client, args, &answer); err != nil {
			return err
		}
		return show(answer)
	}
	return cmd
}

// needArgs accepts from least to most arguments, and otherwise shows the usage.
func needArgs(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("%d arguments were given; the usage is: %s", len(args), cmd.UseLine())
		}
		return nil
	}
}

// printRows prints aligned columns of what a server has sent, with control characters escaped.
func printRows(cmd *cobra.Command, rows [][]string) error {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = remote.Text(cell)
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	return table.Flush()
}

// plainly writes decoded JSON of any shape on one line.
func plainly(v any) string {
	var parts []string
	switch v := v.(type) {
	case nil:
		return ""
	case float64:
		return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.3f", v), "0"), ".")
	case []any:
		for _, item := range v {
			parts = append(parts, plainly(item))
		}
		return strings.Join(parts, ", ")
	case map[string]any:
		if name, ok := v["name"]; ok {
			parts = append(parts, plainly(name))
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if key != "name" {
				parts = append(parts, key+"="+plainly(v[key]))
			}
		}
		return strings.Join(parts, " ")
	}
	return fmt.Sprint(v)
}
