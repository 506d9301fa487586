package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

func asJSON(cmd *cobra.Command) bool {
	on, _ := cmd.Flags().GetBool("json")
	return on
}

// printJSON writes v as one line.
func printJSON(cmd *cobra.Command, v any) error {
	out := json.NewEncoder(cmd.OutOrStdout())
	out.SetEscapeHTML(false)
	return out.Encode(v)
}

// printRows prints aligned columns of what a server has sent, with control characters escaped.
func printRows(cmd *cobra.Command, rows [][]string) error {
	var padded strings.Builder
	table := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = remote.Text(cell)
		}
		// An empty last cell keeps its tab, or the rows below it would be aligned apart.
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for line := range strings.Lines(padded.String()) {
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), strings.TrimRight(line, " \n")); err != nil {
			return err
		}
	}
	return nil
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

// sayLine prints one line that holds what a server has sent.
func sayLine(cmd *cobra.Command, format string, args ...any) error {
	return printRows(cmd, [][]string{{fmt.Sprintf(format, args...)}})
}

// localTime is t for people, or "" if it is zero.
func localTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

func durationText(d time.Duration) string {
	if d < time.Millisecond {
		return d.Round(100 * time.Nanosecond).String()
	}
	return d.Round(10 * time.Microsecond).String()
}

// bytesText is data as text if it is text, and else in hex.
func bytesText(data []byte) string {
	if text := string(data); utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	return fmt.Sprintf("%#x", data)
}
