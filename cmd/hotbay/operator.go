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

func init() { commands = append(commands, operatorCommand) }

func operatorCommand() *cobra.Command {
	return parentCommand("operator", "Give each member of staff a token of their own, and revoke it",
		"  hotbay operator add ann --scope view,players\n  hotbay operator list\n  hotbay operator revoke ann",
		operatorAddCommand(), operatorListCommand(), operatorRevokeCommand())
}

type namedOperator struct {
	Name, Token string
	Scopes      []string
	Added       time.Time
	AddedBy     string `json:"added_by"`
}

func operatorAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME --scope SCOPES",
		Short: "Add an operator, and print their token once",
		Long: "Add an operator, and print their token once. You can give only scopes that you have:\n\n" +
			"  view       see the server, its players, ledger and logs; the console needs it\n" +
			"  players    kick, ban and move players\n" +
			"  economy    set players' attributes, and restore and import players\n" +
			"  posts      post to players, and withdraw and retry posts\n" +
			"  commands   run modules' commands\n" +
			"  realm      maintenance, journals and profiles\n" +
			"  modules    load, unload and roll back code, and send messages by hand\n" +
			"  operators  add, list and revoke operators\n" +
			"  accounts   reset passwords, and rename, log out and delete accounts\n" +
			"  grants     only post under a key, as a shop's backend does\n" +
			"  all        all of these",
		Example: "  hotbay operator add ann --scope view,players\n  hotbay operator add deploy --scope view,modules",
		Args:    needArgs(1, 1),
	}
	scopes := cmd.Flags().StringSlice("scope", nil, "what the token may do: `scopes` with commas between them")
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodPost, "/api/operators", map[string]any{"name": args[0], "scopes": *scopes}, answer)
	}, func(o namedOperator) error {
		fmt.Fprintln(cmd.ErrOrStderr(), remote.Text(fmt.Sprintf("added %s (%s); the token is shown only now", o.Name, strings.Join(o.Scopes, ", "))))
		_, err := fmt.Fprintln(cmd.OutOrStdout(), remote.Text(o.Token))
		return err
	})
}

func operatorListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the named operators", Example: "  hotbay operator list", Args: needArgs(0, 0)}
	return operate(cmd, func(c *remote.Client, _ []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, "/api/operators", nil, answer)
	}, func(list []namedOperator) error {
		rows := [][]string{{"OPERATOR", "SCOPES", "ADDED", "BY"}}
		for _, o := range list {
			rows = append(rows, []string{o.Name, strings.Join(o.Scopes, ","), localTime(o.Added), o.AddedBy})
		}
		return printRows(cmd, rows)
	})
}

func operatorRevokeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "revoke NAME",
		Short:   "End an operator's token, and whatever they are following with it",
		Example: "  hotbay operator revoke ann",
		Args:    needArgs(1, 1),
	}
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodDelete, "/api/operators/"+url.PathEscape(args[0]), nil, answer)
	}, func(o namedOperator) error {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), remote.Text("revoked "+o.Name))
		return err
	})
}
