package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// parentCommand makes a command that only holds others.
func parentCommand(use, short, example string, subcommands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Example: example, SuggestionsMinimumDistance: 2,
		// Without these two, a mistyped subcommand would print the help and succeed.
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return noSuchCommand(cmd, args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(subcommands...)
	return cmd
}

func noSuchCommand(parent *cobra.Command, name string) error {
	if alike := parent.SuggestionsFor(name); name != "" && len(alike) > 0 {
		return fmt.Errorf("there is no command %q; try %s, or see %s --help", name, strings.Join(alike, " or "), parent.CommandPath())
	}
	return fmt.Errorf("there is no command %q; see %s --help", name, parent.CommandPath())
}

// needArgs accepts from least to most arguments, and otherwise shows the usage.
func needArgs(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least {
			return fmt.Errorf("an argument is missing; the usage is: %s", cmd.UseLine())
		} else if len(args) > most {
			return fmt.Errorf("%q is one argument too many; the usage is: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}

// folderArg is the one optional argument of a command that works on the current folder by default.
func folderArg(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}

func dataFlag(cmd *cobra.Command, data *string) {
	cmd.Flags().StringVar(data, "data", "", "the `folder` for all that is saved (default $HOTBAY_DATA, or DIR/data)")
}

// dataFolder is "" if the game's own is meant.
func dataFolder(flag string) string { return cmp.Or(flag, os.Getenv("HOTBAY_DATA")) }
