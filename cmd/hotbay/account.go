package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func init() { commands = append(commands, accountCommand) }

func accountCommand() *cobra.Command {
	return parentCommand("account", "Show, reset, rename, export and delete the account of a player",
		"  hotbay account show Ann\n  hotbay account reset Ann\n  hotbay account delete Ann --yes",
		accountShowCommand(), accountUnlinkCommand(), accountResetCommand(), accountRenameCommand(),
		accountLogoutCommand(), accountExportCommand(), accountDeleteCommand(), accountDeletionsCommand())
}

func accountPath(player string) string { return "/api/accounts/" + url.PathEscape(player) }

func printAccount(cmd *cobra.Command, a protocol.Account) error {
	rows := [][]string{{"ACCOUNT", fmt.Sprint(a.ID), ""}}
	for _, p := range a.Players {
		rows = append(rows, []string{"player", fmt.Sprint(p.ID), p.Name})
	}
	for _, c := range a.Credentials {
		rows = append(rows, []string{c.Kind, c.ID, cmp.Or(c.Name, "-")})
	}
	return printRows(cmd, rows)
}

func accountShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show PLAYER", Short: "List an account's players and its ways to log in", Example: "  hotbay account show Ann", Args: needArgs(1, 1)}
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, accountPath(args[0]), nil, answer)
	}, func(a protocol.Account) error { return printAccount(cmd, a) })
}

func accountUnlinkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "unlink PLAYER ID",
		Short:   "Remove a way to log in, by the ID that hotbay account show gives it",
		Example: "  hotbay account unlink Ann 3f9a0c41d7e2",
		Args:    needArgs(2, 2),
	}
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodDelete, accountPath(args[0])+"/credentials/"+url.PathEscape(args[1]), nil, answer)
	}, func(a protocol.Account) error { return printAccount(cmd, a) })
}

func accountResetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "reset PLAYER",
		Short:   "Give an account a new password, print that once, and log the account out",
		Example: "  hotbay account reset Ann",
		Args:    needArgs(1, 1),
	}
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodPost, accountPath(args[0])+"/reset", nil, answer)
	}, func(login struct{ Name, Password string }) error {
		fmt.Fprintln(cmd.ErrOrStderr(), remote.Text(fmt.Sprintf("the name to log in with is %q; the password is shown only now", login.Name)))
		return sayLine(cmd, "%s", login.Password)
	})
}

func accountRenameCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "rename PLAYER NAME", Short: "Give a player another name", Example: "  hotbay account rename Ann Anna", Args: needArgs(2, 2)}
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodPost, accountPath(args[0])+"/rename", map[string]string{"name": args[1]}, answer)
	}, func(a protocol.Account) error { return printAccount(cmd, a) })
}

func accountLogoutCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "logout PLAYER", Short: "End an account's login tokens and its session", Example: "  hotbay account logout Ann", Args: needArgs(1, 1)}
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodPost, accountPath(args[0])+"/logout", nil, answer)
	}, func(a protocol.Account) error { return sayLine(cmd, "logged out: account %d", a.ID) })
}

func accountExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export PLAYER",
		Short:   "Print all that is kept of an account, as JSON",
		Example: "  hotbay account export Ann > ann.json",
		Args:    needArgs(1, 1),
	}
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, accountPath(args[0])+"/export", nil, answer)
	}, func(export json.RawMessage) error { return printJSON(cmd, export) })
}

func accountDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete PLAYER --yes",
		Short:   "Delete a player's account with all its players and their data, for good",
		Example: "  hotbay account delete Ann --yes",
		Args:    needArgs(1, 1),
	}
	yes := cmd.Flags().Bool("yes", false, "confirm it; nothing but a backup brings the account back")
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		if !*yes {
			return errors.New("this deletes every player that hotbay account show lists, and cannot be undone; add --yes")
		}
		return c.Call(cmd.Context(), http.MethodDelete, accountPath(args[0]), nil, answer)
	}, func(a protocol.Account) error {
		return sayLine(cmd, "deleted: account %d; hotbay account deletions lists it until all its data is erased", a.ID)
	})
}

func accountDeletionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "deletions",
		Short:   "List the deleted accounts that are not wholly erased yet",
		Example: "  hotbay account deletions",
		Args:    needArgs(0, 0),
	}
	return operate(cmd, func(c *remote.Client, _ []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, "/api/deletions", nil, answer)
	}, func(deletions []struct{ Account uint64 }) error {
		if len(deletions) == 0 {
			return sayLine(cmd, "every deleted account is erased")
		}
		rows := [][]string{{"ACCOUNT"}}
		for _, d := range deletions {
			rows = append(rows, []string{fmt.Sprint(d.Account)})
		}
		return printRows(cmd, rows)
	})
}
