package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hotbay-engine/hotbay/cmd/internal/build"
	"github.com/hotbay-engine/hotbay/engine"
)

func init() { commands = append(commands, devCommand) }

func devCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dev [DIR]",
		Short: "Build and serve a game for guests, and swap a module whenever its source is saved",
		Long: "Build and serve a game for guests, and swap a module whenever its source is saved.\n" +
			"A compile error is shown, and the old version keeps running.",
		Example: "  hotbay dev mygame",
		Args:    needArgs(0, 1),
	}
	o := serveFlags(cmd, true)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var rebuilding sync.WaitGroup
		defer rebuilding.Wait()
		ctx, stop := context.WithCancel(cmd.Context())
		defer stop()
		cmd.SetContext(ctx)

		game := folderArg(args)
		complain := func(err error) {
			if err != nil && ctx.Err() == nil {
				fmt.Fprintf(cmd.ErrOrStderr(), "hotbay: %v; the last good build stays until you save again\n", err)
			}
		}
		watcher := build.NewWatcher(game)
		err := buildGame(cmd, game, false)
		if err != nil && !errors.Is(err, errCompile) {
			return err
		}
		complain(err)
		return serve(cmd, game, o, func(s *engine.Server) {
			if !asJSON(cmd) {
				fmt.Fprintf(cmd.OutOrStdout(), "  sign in  %s\n", signIn(cmd, s))
			}
			rebuilding.Go(func() {
				for watcher.Wait(ctx) == nil {
					complain(buildGame(cmd, game, false))
				}
			})
		})
	}
	return cmd
}

// signIn says how to get into the console. The token is shown only on a terminal, and
// so stays out of captured output; a browser sends a URL's fragment to nobody.
func signIn(cmd *cobra.Command, s *engine.Server) string {
	if os.Getenv("HOTBAY_TOKEN") != "" {
		return "with the token in HOTBAY_TOKEN"
	}
	file := filepath.Join(s.DataDir(), "admin.token")
	token, err := os.ReadFile(file)
	if out, ok := cmd.OutOrStdout().(*os.File); err != nil || !ok || !term.IsTerminal(int(out.Fd())) {
		return "with the token in " + file
	}
	return s.AdminURL() + "/#token=" + url.QueryEscape(strings.TrimSpace(string(token)))
}
