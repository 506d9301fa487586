package main

import (
	"errors"
	"fmt"
	gobuild "go/build"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/build"
	"github.com/hotbay-engine/hotbay/cmd/internal/scaffold"
	"github.com/hotbay-engine/hotbay/engine"
)

func init() { commands = append(commands, buildCommand) }

func buildCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "build [DIR | SRC -o FILE]",
		Short: "Build a game's modules, or one module into a file",
		Long: "Build every changed module of the game in DIR into its modules folder: as WASM, or as a process\n" +
			"where its source is constrained to !wasip1. With -o, build the one module in SRC into FILE,\n" +
			"and copy its data files to where `hotbay module load FILE` finds them.\n\n" +
			"It then sets the modules up as a server would, and fails on settings, maps or data files that one\n" +
			"would refuse. A build for another platform is not checked.\n\n" +
			"Processes are built for this machine, or for the one that GOOS and GOARCH name.",
		Example: "  hotbay build mygame\n  hotbay build mygame/modules/counter -o counter.wasm\n  hotbay build mygame/modules/counter -o counter.plugin --process\n  GOOS=linux GOARCH=arm64 hotbay build mygame",
		Args:    needArgs(0, 1),
	}
	out := cmd.Flags().StringP("output", "o", "", "build one module into this `file`")
	process := cmd.Flags().Bool("process", false, "with -o, build a process in place of WASM")
	noCheck := cmd.Flags().Bool("no-check", false, "only compile, and do not check what a server would refuse")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		check := !*noCheck && gobuild.Default.GOOS == runtime.GOOS && gobuild.Default.GOARCH == runtime.GOARCH
		if *out == "" && *process {
			return errors.New("--process is for one module: hotbay build SRC -o FILE --process")
		} else if *out == "" {
			if err := buildGame(cmd, folderArg(args), true); err != nil || !check {
				return err
			}
			return engine.Check(cmd.Context(), folderArg(args), engine.Options{Data: dataFolder("")})
		}
		game, err := scaffold.FindGame(folderArg(args))
		if err != nil {
			game = ""
		} else if err := regenerate(cmd, game); err != nil {
			return err
		}
		result, err := build.Module(cmd.Context(), folderArg(args), *out, *process)
		if err == nil && check {
			err = checkModule(cmd, game, *out)
		}
		if err != nil {
			return err
		} else if asJSON(cmd) {
			return printJSON(cmd, result)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "built %s (%s, %.1fs)\n", result.File, result.Runtime, result.Seconds)
		return err
	}
	return cmd
}

func checkModule(cmd *cobra.Command, game, file string) error {
	built, err := readUploads([]string{file}, "")
	if err != nil {
		return err
	}
	return engine.CheckModule(cmd.Context(), game, engine.Options{Data: dataFolder("")}, built[0].Source)
}

var errCompile = errors.New("did not compile")

// buildGame builds and reports. Unless it is the whole command, it is silent when there is nothing to do.
func buildGame(cmd *cobra.Command, game string, whole bool) error {
	if err := regenerate(cmd, game); err != nil {
		return err
	}
	results, err := build.Game(cmd.Context(), game, func(names []string) {
		fmt.Fprintf(cmd.ErrOrStderr(), "building %s\n", strings.Join(names, ", "))
	})
	if err != nil {
		return err
	}
	var failed []string
	var text strings.Builder
	unchanged := 0
	for _, r := range results {
		switch r.State {
		case build.Failed:
			failed = append(failed, r.Name)
			fmt.Fprintln(cmd.ErrOrStderr(), r.Error)
		case build.Built:
			fmt.Fprintf(&text, "built %s (%s, %.1fs)\n", r.File, r.Runtime, r.Seconds)
		case build.Removed:
			fmt.Fprintf(&text, "removed %s, which no source builds now\n", r.File)
		default:
			unchanged++
		}
	}
	if whole && (unchanged > 0 || len(results) == 0) {
		fmt.Fprintf(&text, "%d of %d modules unchanged\n", unchanged, len(results))
	}
	if !asJSON(cmd) {
		_, err = fmt.Fprint(cmd.OutOrStdout(), text.String())
	} else if whole || unchanged < len(results) {
		err = printJSON(cmd, results)
	}
	if len(failed) > 0 {
		return fmt.Errorf("%s %w", strings.Join(failed, ", "), errCompile)
	}
	return err
}
