// Command hotbay-bench runs Hotbay's benchmarks, each beside its baseline.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/bench"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := command().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "hotbay-bench:", err)
		os.Exit(1)
	}
}

func command() *cobra.Command {
	options, asJSON := bench.Options{Progress: os.Stderr}, false
	long, all := "Runs the named benchmarks, or \"all\", each beside its baseline.\n\n", []string{}
	for _, b := range bench.List() {
		long += fmt.Sprintf("  %-10s %s\n", b.Name, b.About)
		all = append(all, b.Name)
	}
	cmd := &cobra.Command{
		Use:               "hotbay-bench NAME...",
		Long:              long,
		Example:           "  go run ./cmd/hotbay-bench dispatch --json",
		Args:              cobra.ArbitraryArgs,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		SilenceErrors:     true,
		SilenceUsage:      true,
		RunE: func(cmd *cobra.Command, names []string) error {
			if len(names) == 0 {
				return errors.New("name a benchmark, or all; --help lists them")
			}
			if slices.Equal(names, []string{"all"}) {
				names = all
			}
			return run(cmd.Context(), names, options, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "end each benchmark with one line of JSON")
	cmd.Flags().BoolVar(&options.Short, "short", false, "run a small version, which says little of speed")
	cmd.Flags().StringVar(&options.Cache, "cache", "", "a `folder` that keeps compiled modules, so that the next run starts sooner")
	cmd.AddCommand(soakCommand())
	return cmd
}

func run(ctx context.Context, names []string, o bench.Options, asJSON bool) error {
	var failures []error
	for i, name := range names {
		fmt.Fprintf(os.Stderr, "[%d/%d] %s\n", i+1, len(names), name)
		result, err := bench.Run(ctx, name, o)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		}
		failures = append(failures, report(name, result, asJSON))
	}
	return errors.Join(failures...)
}

func report(name string, result bench.Result, asJSON bool) error {
	if asJSON && result != nil {
		return json.NewEncoder(os.Stdout).Encode(result)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, key := range slices.Sorted(maps.Keys(result)) {
		format := "%s\t%s\t%v\n"
		if _, ok := result[key].(float64); ok {
			format = "%s\t%s\t%.5g\n"
		}
		fmt.Fprintf(table, format, name, key, result[key])
	}
	return table.Flush()
}
