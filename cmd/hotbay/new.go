package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay"
	"github.com/hotbay-engine/hotbay/cmd/internal/scaffold"
)

func init() { commands = append(commands, newCommand, updateSDKCommand) }

func newCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "new DIR",
		Short:   "Write a game into a new folder, as a Go module of your own",
		Example: "  hotbay new mygame\n  hotbay new mygame --template empty\n  hotbay dev mygame",
		Args:    needArgs(1, 1),
	}
	templates := scaffold.Templates()
	template := cmd.Flags().String("template", scaffold.Sample, "the `game` to start from: "+strings.Join(templates, ", "))
	_ = cmd.RegisterFlagCompletionFunc("template", cobra.FixedCompletions(templates, cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := scaffold.Game(args[0], *template, hotbay.Source()); err != nil {
			return err
		} else if asJSON(cmd) {
			return printJSON(cmd, map[string]string{"dir": args[0]})
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "made a game in %s\nrun it with: hotbay dev %[1]s\n", args[0])
		return err
	}
	return cmd
}

func updateSDKCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "update-sdk [DIR]",
		Short: "Replace the SDK in a game's .hotbay folder with that of this release",
		Long: "Replace the SDK and the test engine in a game's .hotbay folder with those of this release.\n" +
			"Nothing else of the game changes. Modules that were built with an earlier SDK keep working without this.",
		Example: "  hotbay update-sdk mygame",
		Args:    needArgs(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := scaffold.UpdateSDK(folderArg(args), hotbay.Source())
			if err != nil {
				return err
			} else if asJSON(cmd) {
				return printJSON(cmd, map[string]string{"dir": dir, "version": hotbay.Version})
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s now holds Hotbay %s\nrun `go mod tidy` in the game, in case it needs newer libraries\n", dir, hotbay.Version)
			return err
		},
	}
}

func moduleNewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "new NAME [DIR]",
		Short: "Add a module, with a test, to the game in DIR or around the current folder",
		Long: "Add a module, with a test, to the game in DIR or around the current folder.\n" +
			"In a game with a schema, its messages go into a new file under messages/.",
		Example: "  hotbay module new counter\n  hotbay module new counter mygame",
		Args:    needArgs(1, 2),
	}
	process := cmd.Flags().Bool("process", false, "constrain it to !wasip1, so that it builds as a process")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		made, err := scaffold.Module(cmd.Context(), folderArg(args[1:]), args[0], *process)
		if err != nil {
			return err
		} else if asJSON(cmd) {
			return printJSON(cmd, made)
		}
		message := fmt.Sprint(made.ID)
		if made.Schema != "" {
			message += fmt.Sprintf(", %s in %s", made.Request, made.Schema)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "made %s, which answers message %s\n", filepath.Join(made.Dir, "main.go"), message)
		return err
	}
	return cmd
}
