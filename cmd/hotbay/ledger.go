package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

func init() { commands = append(commands, ledgerCommand) }

// ledgerFlags adds the flags that choose entries, and returns the function that gives them as a query.
func ledgerFlags(cmd *cobra.Command) func() url.Values {
	values := map[string]*string{}
	for name, help := range map[string]string{
		"player":    "only this `player`'s entries, and their account's",
		"scene":     "only those of this `scene`'s own store",
		"attribute": "only those of this `attribute`, or of NAME/KEY",
		"module":    "only those that this `module` has made, itself or by calling another",
		"version":   "only those of this `version`: its label, or the start of its hash",
		"since":     "only those from this `time` on: RFC 3339, or how long ago, such as 2h",
		"until":     "only those up to this `time`",
	} {
		values[name] = cmd.Flags().String(name, "", help)
	}
	return func() url.Values {
		query := url.Values{}
		for name, value := range values {
			query.Set(name, *value)
		}
		return query
	}
}

// A party is an owner in the ledger.
type party struct {
	Player, Account uint64
	Name, Scene     string
}

func (p party) String() string {
	switch {
	case p.Player != 0:
		return cmp.Or(p.Name, fmt.Sprint(p.Player))
	case p.Account != 0:
		return fmt.Sprint("account ", p.Account)
	case p.Scene != "":
		return "scene " + p.Scene
	}
	return "the realm"
}

type ledgerEntry struct {
	party
	Time                                                 time.Time
	Attribute, Module, Version, Caller, Reason, Operator string
	CallerVersion                                        string `json:"caller_version"`
	MessageName                                          string `json:"message_name"`
	Message                                              uint16
	Old, New                                             json.RawMessage
}

func (e ledgerEntry) String() string {
	var why []string
	for _, part := range [][2]string{
		{e.Module, e.Module + " " + e.Version}, {e.Caller, "called by " + e.Caller + " " + e.CallerVersion},
		{e.Reason, e.Reason}, {e.Operator, "by " + e.Operator},
	} {
		if part[0] != "" {
			why = append(why, part[1])
		}
	}
	if e.Message != 0 {
		why = append(why, "on "+idText(e.Message, e.MessageName))
	}
	return fmt.Sprintf("%s  %s  %s: %s -> %s  (%s)", e.Time.Local().Format(time.RFC3339), e.party, e.Attribute, rowText(e.Old), rowText(e.New), strings.Join(why, ", "))
}

// rowText is a value that the server has decoded.
func rowText(value json.RawMessage) string { return cmp.Or(attributeText(value), string(value)) }

func ledgerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ledger",
		Short: "Show the durable changes, oldest first, with the version that made each",
		Example: "  hotbay ledger --player Ann --since 2h\n  hotbay ledger summary --module daily\n" +
			"  hotbay ledger --json --follow --cursor 1777660200000000",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return noSuchCommand(cmd, args[0])
			}
			return nil
		},
	}
	o, filter := remoteFlags(cmd), ledgerFlags(cmd)
	cursor := cmd.Flags().String("cursor", "", "go on after the entry whose JSON had this `cursor`")
	follow := cmd.Flags().BoolP("follow", "f", false, "go on printing new entries")
	newest := cmd.Flags().Bool("newest", false, "print the newest first")
	limit := cmd.Flags().UintP("limit", "n", 0, "end after so many entries")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		query := filter()
		query["cursor"], query["limit"] = []string{*cursor}, []string{fmt.Sprint(*limit)}
		query["follow"], query["newest"] = []string{fmt.Sprint(*follow)}, []string{fmt.Sprint(*newest)}
		err := streamLines(cmd, o, "/api/ledger?"+query.Encode(), func(e ledgerEntry) error { return sayLine(cmd, "%s", e) })
		switch {
		case *follow && cmd.Context().Err() != nil:
			return nil
		case *follow && err == nil && *limit == 0:
			return errors.New("the server has stopped")
		}
		return err
	}
	cmd.AddCommand(ledgerSummaryCommand(), ledgerGainsCommand())
	return cmd
}

func amountText(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

type gain struct {
	party
	Gained  float64
	Changes int
}

func ledgerSummaryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "summary",
		Short:   "Show how much of each number each version has created and destroyed, beside the version before it",
		Example: "  hotbay ledger summary --since 1d\n  hotbay ledger summary --module daily --attribute gold",
		Args:    needArgs(0, 0),
	}
	filter := ledgerFlags(cmd)
	return operate(cmd, func(c *remote.Client, _ []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, "/api/ledger/summary?"+filter().Encode(), nil, answer)
	}, func(flows []struct {
		Module, Version, Hash, Attribute string
		Created, Destroyed               float64
		Transactions, Owners             int
		First                            time.Time
		Top                              []gain
	}) error {
		rows := [][]string{{"MODULE", "ATTRIBUTE", "VERSION", "HASH", "FROM", "CREATED", "DESTROYED", "TRANSACTIONS", "NET EACH", "OWNERS", "GAINED MOST"}}
		for _, f := range flows {
			most := ""
			if len(f.Top) > 0 {
				most = fmt.Sprintf("%s (%s)", f.Top[0].party, amountText(f.Top[0].Gained))
			}
			rows = append(rows, []string{
				cmp.Or(f.Module, "(operators)"), f.Attribute, f.Version, f.Hash, localTime(f.First), amountText(f.Created), amountText(f.Destroyed),
				fmt.Sprint(f.Transactions), plainly((f.Created - f.Destroyed) / float64(f.Transactions)), fmt.Sprint(f.Owners), most,
			})
		}
		return printRows(cmd, rows)
	})
}

func ledgerGainsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "gains --attribute NAME",
		Short:   "List how much of an attribute each player has gained, as CSV that hotbay post --list takes",
		Example: "  hotbay ledger gains --attribute gold --module daily --version 1.1.0 > gains.csv",
		Args:    needArgs(0, 0),
	}
	o, filter := remoteFlags(cmd), ledgerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		sheet := newSheet(cmd, "player", "name", "gained", "changes")
		return sheet.end(streamLines(cmd, o, "/api/ledger/gains?"+filter().Encode(), func(g gain) error {
			if g.Player == 0 {
				return nil
			}
			return sheet.add(g.Player, g.Name, json.Number(amountText(g.Gained)), g.Changes)
		}))
	}
	return cmd
}
