package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

// remoteFlags adds the flags that find a server's admin API.
func remoteFlags(cmd *cobra.Command) *remote.Options {
	var o remote.Options
	flags := cmd.Flags()
	flags.StringVar(&o.URL, "admin", "", "the server's admin `URL` (default $HOTBAY_ADMIN, or the one in its data folder)")
	flags.StringVar(&o.Token, "token", "", "the admin `token` (default $HOTBAY_TOKEN, or the one in its data folder)")
	flags.StringVar(&o.Data, "data", "", "the server's data `folder` (default $HOTBAY_DATA, or that of the game around the current folder)")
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

// streamLines prints each line of a streamed answer as it came with --json, and otherwise decodes it and gives it to show.
func streamLines[T any](cmd *cobra.Command, o *remote.Options, path string, show func(T) error) error {
	client, err := remote.Find(*o)
	if err != nil {
		return err
	}
	return client.Stream(cmd.Context(), path, func(line json.RawMessage) error {
		if asJSON(cmd) {
			return printJSON(cmd, line)
		}
		var decoded T
		if err := json.Unmarshal(line, &decoded); err != nil {
			return err
		}
		return show(decoded)
	})
}
