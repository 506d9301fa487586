// Command hotbay makes, builds, serves, operates and plays Hotbay games.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
)

// commands holds a constructor for each top-level command. Each file adds its own.
var commands []func() *cobra.Command

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean end; a second one then ends the process at once.
	context.AfterFunc(ctx, stop)
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "hotbay:", err)
		os.Exit(1)
	}
}

// groups order the help. A command that is in none is listed last.
var groups = []struct {
	title string
	names []string
}{
	{"Making a game:", []string{"new", "dev", "build", "generate", "map", "replay", "update-sdk"}},
	{"Running it:", []string{"serve", "ai", "cluster", "backup", "restore"}},
	{"Operating a running server:", []string{"status", "module", "scene", "index", "message", "trace", "record", "logs", "audit", "operator"}},
	{"Looking after players:", []string{"player", "ledger", "post", "command", "maintenance"}},
	{"Playing:", []string{"client", "bots"}},
}

func rootCommand() *cobra.Command {
	root := parentCommand("hotbay", "A server for online worlds whose rules are swapped while players stay connected",
		"  hotbay new mygame\n  hotbay dev mygame")
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentFlags().Bool("json", false, "print JSON, for scripts")
	version := root.Flags().Bool("version", false, "the same as hotbay version")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if *version {
			return printVersion(cmd)
		}
		return cmd.Help()
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	for _, command := range commands {
		root.AddCommand(command())
	}
	for _, g := range groups {
		root.AddGroup(&cobra.Group{ID: g.title, Title: g.title})
		for _, cmd := range root.Commands() {
			if slices.Contains(g.names, cmd.Name()) {
				cmd.GroupID = g.title
			}
		}
	}
	addCompletion(root)
	addHelp(root)
	return root
}

// addHelp adds cobra's help command, and has it fail for a command that does not exist.
func addHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Short, help.Long, help.Example = "Describe a command", "", "  hotbay help module load"
	help.Args = func(_ *cobra.Command, args []string) error {
		if cmd, rest, _ := root.Find(args); cmd.HasSubCommands() && len(rest) > 0 {
			return noSuchCommand(cmd, rest[0])
		}
		return nil
	}
}
