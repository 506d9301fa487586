package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate"
	"github.com/hotbay-engine/hotbay/cmd/internal/generate/model"
)

func init() { commands = append(commands, generateCommand) }

func generateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "generate [DIR]",
		Short: "Write typed code for the .proto files under a game's messages folder",
		Long: "Write typed code for every .proto file under DIR/messages, which is also the root of their imports.\n" +
			"The Go for modules goes beside them, and the page's TypeScript into DIR/web/messages; build and dev do this too.\n" +
			"With --lang and -o, write one language into a client's project instead.",
		Example: "  hotbay generate mygame\n  hotbay generate mygame --lang csharp -o client/Assets/Messages\n" +
			"  hotbay generate --options > hotbay.proto",
		Args: needArgs(0, 1),
	}
	var target generate.Target
	languages := strings.Join(generate.Languages, ", ")
	cmd.Flags().StringVar(&target.Language, "lang", "", "a client's `language`: "+languages)
	cmd.Flags().StringVarP(&target.Dir, "output", "o", "", "with --lang, the `folder` to write into")
	cmd.Flags().StringVar(&target.Name, "name", "", "with --lang, the `name` of Go's package, C#'s namespace or GDScript's class")
	options := cmd.Flags().Bool("options", false, "print hotbay.proto, for editors and other tools")
	_ = cmd.RegisterFlagCompletionFunc("lang", cobra.FixedCompletions(generate.Languages, cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var result generate.Result
		switch game := folderArg(args); {
		case *options:
			_, err = io.WriteString(cmd.OutOrStdout(), model.Options)
			return err
		case target == generate.Target{}:
			result, err = generate.Into(cmd.Context(), game, generate.Own(game)...)
		case target.Language == "" || target.Dir == "":
			return errors.New("a client's code needs both --lang and -o; the languages are " + languages)
		default:
			result, err = generate.Into(cmd.Context(), game, target)
		}
		if err != nil {
			return err
		} else if asJSON(cmd) {
			return printJSON(cmd, result)
		}
		printGenerated(cmd.OutOrStdout(), cmd.ErrOrStderr(), result)
		if result.Unchanged > 0 {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%d of %d files unchanged\n", result.Unchanged, result.Unchanged+len(result.Written))
		}
		return err
	}
	return cmd
}

func printGenerated(out, warnings io.Writer, result generate.Result) {
	for _, warning := range result.Warnings {
		fmt.Fprintln(warnings, "warning:", warning)
	}
	for _, file := range result.Written {
		fmt.Fprintln(out, "wrote", file)
	}
	for _, file := range result.Removed {
		fmt.Fprintln(out, "removed", file)
	}
}

// regenerate brings a game's own generated code up to date before a build. It is silent if that was so already.
func regenerate(cmd *cobra.Command, game string) error {
	result, err := generate.Game(cmd.Context(), game)
	if len(result.Written)+len(result.Removed) > 0 {
		printGenerated(cmd.ErrOrStderr(), cmd.ErrOrStderr(), result)
	}
	return err
}
