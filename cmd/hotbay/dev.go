package main

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/build"
	"github.com/hotbay-engine/hotbay/cmd/internal/generate"
	"github.com/hotbay-engine/hotbay/engine"
)

func init() { commands = append(commands, devCommand) }

func devCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dev [DIR]",
		Short: "Build and serve a game for guests, and swap a module whenever its source is saved",
		Long: "Build and serve a game for guests, and swap a module whenever its source is saved.\n" +
			"A compile error is shown, and the old version keeps running. Clients are told the text of handlers' errors.\n" +
			"A change that breaks the schema is swapped in, with a warning.",
		Example: "  hotbay dev mygame",
		Args:    needArgs(0, 1),
	}
	o := serveFlags(cmd, true)
	o.ShowErrors, o.ForceFolder = true, true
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
		if err != nil && !errors.Is(err, errCompile) && !errors.Is(err, generate.ErrSchema) {
			return err
		}
		complain(err)
		return serve(cmd, game, o, func(server *engine.Server) {
			rebuilding.Go(func() {
				for watcher.Wait(ctx) == nil {
					complain(buildGame(cmd, game, false))
					server.ReadModules(ctx)
				}
			})
		})
	}
	return cmd
}
