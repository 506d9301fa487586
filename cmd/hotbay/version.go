package main

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay"
	"github.com/hotbay-engine/hotbay/engine"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// commit is set by make dist.
var commit string

func init() { commands = append(commands, versionCommand) }

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the release, and the numbers of its ABI, protocol and stored formats",
		Example: "  hotbay version\n  hotbay version --json",
		Args:    needArgs(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return printVersion(cmd) },
	}
}

type versionInfo struct {
	Version  string         `json:"version"`
	Commit   string         `json:"commit"`
	Go       string         `json:"go"`
	Platform string         `json:"platform"`
	ABI      int            `json:"abi"`
	Protocol int            `json:"protocol"`
	Nodes    int            `json:"nodes"`
	Formats  map[string]int `json:"formats"`
}

func printVersion(cmd *cobra.Command) error {
	v := versionInfo{
		Version: hotbay.Version, Commit: cmp.Or(commit, stampedCommit()), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
		ABI: abi.Version, Protocol: protocol.Version, Nodes: engine.NodeProtocol, Formats: engine.Formats(),
	}
	if asJSON(cmd) {
		return printJSON(cmd, v)
	}
	var formats []string
	for _, name := range slices.Sorted(maps.Keys(v.Formats)) {
		formats = append(formats, fmt.Sprint(name, " ", v.Formats[name]))
	}
	return printRows(cmd, [][]string{
		{"hotbay", v.Version}, {"commit", cmp.Or(v.Commit, "unknown")}, {"go", v.Go}, {"platform", v.Platform},
		{"abi", fmt.Sprint(v.ABI)}, {"protocol", fmt.Sprint(v.Protocol)}, {"nodes", fmt.Sprint(v.Nodes)},
		{"formats", strings.Join(formats, ", ")},
	})
}

// stampedCommit is the one that the go command recorded, or "".
func stampedCommit() string {
	var revision, suffix string
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == "vcs.revision" {
				revision = s.Value
			} else if s.Key == "vcs.modified" && s.Value == "true" {
				suffix = "-modified"
			}
		}
	}
	return revision + suffix
}
