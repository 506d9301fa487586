package main

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

type canary struct {
	Name        string
	Scenes      []string
	Share       int
	Old, Canary showing
}

// A showing is how one version has done.
type showing struct {
	Version, Hash           string
	Copies                  int
	Calls, Faults, Refusals uint64
	MeanUS                  float64 `json:"mean_us"`
}

func (s showing) row(name, where string) []string {
	share := func(n uint64) string { return fmt.Sprintf("%d (%.2f%%)", n, 100*float64(n)/float64(max(s.Calls, 1))) }
	return []string{
		name, s.Version, fmt.Sprintf("%.12s", s.Hash), fmt.Sprint(s.Copies), fmt.Sprint(s.Calls),
		share(s.Faults), share(s.Refusals), fmt.Sprintf("%.1f µs", s.MeanUS), where,
	}
}

func moduleCanariesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "canaries",
		Short:   "Compare each canary's faults, refusals and time with those of the old version",
		Example: "  hotbay module load shop.wasm --canary town\n  hotbay module canaries",
		Args:    needArgs(0, 0),
	}
	return operate(cmd, func(c *remote.Client, _ []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, "/api/canaries", nil, answer)
	}, func(list []canary) error {
		if len(list) == 0 {
			return sayLine(cmd, "no canaries")
		}
		rows := [][]string{{"NAME", "VERSION", "HASH", "SCENES", "CALLS", "FAULTS", "REFUSALS", "A CALL", "RUNS"}}
		for _, c := range list {
			where := "as a canary in " + strings.Join(c.Scenes, ", ")
			if c.Share < 100 {
				where += fmt.Sprintf(" (%d%% of new instances)", c.Share)
			}
			rows = append(rows, c.Old.row(c.Name, "elsewhere"), c.Canary.row(c.Name, where))
		}
		return printRows(cmd, rows)
	})
}

func modulePromoteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "promote MODULE",
		Short:   "Run a module's canary everywhere",
		Example: "  hotbay module promote shop",
		Args:    needModuleName,
	}
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodPost, modulePath(args[0])+"/promote", nil, answer)
	}, showChange(cmd))
}
