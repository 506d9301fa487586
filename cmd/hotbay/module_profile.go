package main

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

func moduleProfileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "profile MODULE",
		Short:   "Find where a running WASM module burns its fuel, as a file for go tool pprof",
		Example: "  hotbay module profile combat --for 30s\n  go tool pprof -top combat.pprof",
		Args:    needModuleName,
	}
	lasts := cmd.Flags().Duration("for", 10*time.Second, "how long to watch, at most 5m")
	file := cmd.Flags().StringP("output", "o", "", "the `file` to write (default MODULE.pprof)")
	o := remoteFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := remote.Find(*o)
		if err != nil {
			return err
		}
		var taken bytes.Buffer
		if err := c.Download(cmd.Context(), modulePath(args[0])+"/profile?for="+url.QueryEscape(lasts.String()), &taken); err != nil {
			return err
		}
		to := cmp.Or(*file, filepath.Base(args[0])+".pprof")
		if err := os.WriteFile(to, taken.Bytes(), 0o644); err != nil {
			return err
		} else if asJSON(cmd) {
			return printJSON(cmd, map[string]string{"name": args[0], "file": to})
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "wrote %s; see it with: go tool pprof -top %[1]s\n", to)
		return err
	}
	return cmd
}
