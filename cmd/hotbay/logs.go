package main

import (
	"errors"
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

func init() { commands = append(commands, logsCommand) }

func logsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "logs",
		Short:   "Print a server's latest log entries",
		Example: "  hotbay logs -f\n  hotbay logs --module shop --level warn",
		Args:    needArgs(0, 0),
	}
	o := remoteFlags(cmd)
	follow := cmd.Flags().BoolP("follow", "f", false, "go on printing new entries")
	lines := cmd.Flags().UintP("lines", "n", 100, "how many past entries to print")
	level := cmd.Flags().String("level", "", "the lowest `level` to print: debug, info, warn or error")
	module := cmd.Flags().String("module", "", "print only the entries about this `module`")
	search := cmd.Flags().String("search", "", "print only the entries that hold this `text`, whatever its case")
	player := cmd.Flags().String("player", "", "print only the entries that hold this `player`'s ID or name")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		query := url.Values{
			"follow": {fmt.Sprint(*follow)}, "lines": {fmt.Sprint(*lines)},
			"level": {*level}, "module": {*module}, "search": {*search}, "player": {*player},
		}
		err := streamLines(cmd, o, "/api/logs?"+query.Encode(), func(entry struct{ Text string }) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), remote.Lines(entry.Text))
			return err
		})
		switch {
		case *follow && cmd.Context().Err() != nil:
			return nil
		case *follow && err == nil:
			return errors.New("the server has stopped")
		}
		return err
	}
	return cmd
}
