package main

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

type moduleInfo struct {
	Name, Version, Runtime, State, Origin, Problem string
	Hash                                           string
	Canary                                         *struct {
		Version string
		Scenes  []string
	}
	Messages []uint16
	Faults   uint64
	Usage    map[string]any
}

func moduleListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the loaded modules",
		Example: "  hotbay module list\n  hotbay module list --usage",
		Args:    needArgs(0, 0),
	}
	usage := cmd.Flags().Bool("usage", false, "show what each has used, in place of its messages")
	return operate(cmd, func(c *remote.Client, _ []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, "/api/modules", nil, answer)
	}, func(list []moduleInfo) error {
		rows := [][]string{{"NAME", "VERSION", "RUNTIME", "STATE", "FROM", "FAULTS", "MESSAGES"}}
		var problems [][]string
		for _, m := range list {
			last := idRanges(m.Messages)
			if *usage {
				delete(m.Usage, "name")
				rows[0][6], last = "USAGE", plainly(m.Usage)
			}
			rows = append(rows, []string{m.Name, m.Version, m.Runtime, m.State, m.Origin, fmt.Sprint(m.Faults), last})
			if c := m.Canary; c != nil {
				rows = append(rows, []string{m.Name, c.Version, m.Runtime, "canary", "upload", "", "in " + strings.Join(c.Scenes, ", ")})
			}
			if m.Problem != "" {
				problems = append(problems, []string{"problem: " + m.Problem})
			}
		}
		return printRows(cmd, append(rows, problems...))
	})
}

// idRanges writes sorted IDs as "300-302 310".
func idRanges(ids []uint16) string {
	var runs []string
	for i := 0; i < len(ids); i++ {
		first := ids[i]
		for i+1 < len(ids) && ids[i+1] == ids[i]+1 {
			i++
		}
		if first == ids[i] {
			runs = append(runs, fmt.Sprint(first))
		} else {
			runs = append(runs, fmt.Sprint(first, "-", ids[i]))
		}
	}
	return strings.Join(runs, " ")
}

func moduleHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "history MODULE",
		Short:   "Show what has happened to a module, newest first",
		Example: "  hotbay module history counter",
		Args:    needModuleName,
	}
	return showingHistory(cmd)
}

type moduleFault struct {
	Number                               uint64
	Time                                 time.Time
	Module, Hash, Scene, Player, Account string
	Version                              string
	PlayerName                           string `json:"player_name"`
	MessageName                          string `json:"message_name"`
	Message                              uint16
	Own                                  bool
	Fault                                struct{ Kind, Message, Stack string }
}

func moduleFaultsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "faults [MODULE]",
		Short:   "Show the latest faults of modules, with their stack traces, newest first",
		Example: "  hotbay module faults\n  hotbay module faults shop -n 1",
		Args:    needArgs(0, 1),
	}
	limit := cmd.Flags().UintP("limit", "n", 10, "how many to show; 0 is all that are kept")
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		query := url.Values{"module": args, "limit": {fmt.Sprint(*limit)}}
		return c.Call(cmd.Context(), http.MethodGet, "/api/faults?"+query.Encode(), nil, answer)
	}, func(faults []moduleFault) error {
		var text strings.Builder
		if len(faults) == 0 {
			text.WriteString("no faults\n")
		}
		for _, f := range faults {
			cause := "by itself"
			if !f.Own {
				cause = fmt.Sprintf("caused by player %s of account %s", strings.TrimSpace(f.Player+" "+f.PlayerName), f.Account)
			}
			fmt.Fprintln(&text, remote.Text(fmt.Sprintf("#%d %s  %s %s (%.12s) in scene %q, on ID %s, %s",
				f.Number, f.Time.Local().Format(time.DateTime), f.Module, f.Version, f.Hash, f.Scene, idText(f.Message, f.MessageName), cause)))
			headline := f.Fault.Kind + ": " + f.Fault.Message + "\n" // a panic's trace begins with it too
			report := strings.TrimSpace(headline + strings.TrimPrefix(f.Fault.Stack, headline))
			for line := range strings.Lines(remote.Lines(report) + "\n") {
				text.WriteString("    " + line)
			}
		}
		_, err := fmt.Fprint(cmd.OutOrStdout(), text.String())
		return err
	})
}
