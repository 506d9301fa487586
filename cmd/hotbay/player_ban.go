package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

type banInfo struct {
	Account         uint64
	Address, Reason string
	Players         []string
	Created, Until  time.Time
	Ended           int
}

func (b banInfo) target() string {
	switch {
	case b.Account == 0:
		return "address " + b.Address
	case len(b.Players) == 0:
		return fmt.Sprint("account ", b.Account)
	}
	return fmt.Sprintf("account %d (%s)", b.Account, strings.Join(b.Players, ", "))
}

// banTargetFlags returns a function that gives the one thing which the command names, and what it is.
func banTargetFlags(cmd *cobra.Command) func(args []string) (key string, value any, err error) {
	account := cmd.Flags().Uint64("account", 0, "an account's `ID`, in place of a player")
	address := cmd.Flags().String("address", "", "an IP address or a CIDR `range`, in place of a player")
	return func(args []string) (string, any, error) {
		switch {
		case len(args) == 1 && *account == 0 && *address == "":
			return "player", args[0], nil
		case len(args) == 0 && *account != 0 && *address == "":
			return "account", *account, nil
		case len(args) == 0 && *account == 0 && *address != "":
			return "address", *address, nil
		}
		return "", nil, errors.New("give one of a player, --account and --address; see " + cmd.CommandPath() + " --help")
	}
}

func playerBanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ban [PLAYER]",
		Short:   "Ban a player's whole account, or an address, and end the sessions that the ban covers",
		Example: "  hotbay player ban Ann --for 7d --reason spam\n  hotbay player ban --address 203.0.113.0/24",
		Args:    needArgs(0, 1),
	}
	target := banTargetFlags(cmd)
	term := cmd.Flags().String("for", "", "the ban's `duration`, such as 30m, 12h or 7d (default for ever)")
	reason := cmd.Flags().String("reason", "", "the `text` that the player is shown")
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		key, value, err := target(args)
		if err != nil {
			return err
		}
		return c.Call(cmd.Context(), http.MethodPost, "/api/bans", map[string]any{key: value, "for": *term, "reason": *reason}, answer)
	}, func(b banInfo) error {
		length := "for ever"
		if !b.Until.IsZero() {
			length = "until " + localTime(b.Until)
		}
		return sayLine(cmd, "banned: %s %s; sessions ended: %d", b.target(), length, b.Ended)
	})
}

func playerUnbanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "unban [PLAYER]",
		Short:   "Lift the ban of a player's account, or of an address",
		Example: "  hotbay player unban Ann\n  hotbay player unban --address 203.0.113.0/24",
		Args:    needArgs(0, 1),
	}
	target := banTargetFlags(cmd)
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		key, value, err := target(args)
		if err != nil {
			return err
		}
		return c.Call(cmd.Context(), http.MethodDelete, "/api/bans?"+url.Values{key: {fmt.Sprint(value)}}.Encode(), nil, answer)
	}, func(b banInfo) error { return sayLine(cmd, "unbanned: %s", b.target()) })
}

func playerBansCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "bans",
		Short:   "List the bans in force, newest first",
		Example: "  hotbay player bans",
		Args:    needArgs(0, 0),
	}
	return operate(cmd, func(c *remote.Client, _ []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, "/api/bans", nil, answer)
	}, func(bans []banInfo) error {
		rows := [][]string{{"BANNED", "SINCE", "UNTIL", "REASON"}}
		for _, b := range bans {
			rows = append(rows, []string{b.target(), localTime(b.Created), cmp.Or(localTime(b.Until), "for ever"), b.Reason})
		}
		return printRows(cmd, rows)
	})
}
