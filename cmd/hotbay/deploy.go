package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
	"github.com/hotbay-engine/hotbay/engine"
	"github.com/hotbay-engine/hotbay/internal/folder"
)

func init() { commands = append(commands, deployCommand) }

type deployed struct {
	DryRun   bool `json:"dry_run"`
	Changes  []moduleChange
	Fixed    []string `json:"not_deployed"`
	Restart  []string `json:"needs_restart"`
	Canaries []string
}

func deployCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "deploy DIR",
		Short: "Send a built game's modules, data files, maps and settings to a server, as one swap",
		Long: "Send a built game's modules, data files, maps and settings to a server, as one swap, and list what differs.\n" +
			"A module that the game lacks is unloaded. If anything is refused, nothing changes.",
		Example: "  hotbay build mygame\n  hotbay deploy mygame --dry-run --admin https://realm.example.com:7701",
		Args:    needArgs(1, 1),
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "check it all and list what differs, but change nothing")
	force := cmd.Flags().Bool("force", false, "deploy it even if its schema breaks clients, posts or saved values")
	settings := cmd.Flags().String("settings", "", "a `file` to read in place of the game's hotbay.toml")
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		design, warnings, err := engine.PackDesign(args[0], *settings)
		if err != nil {
			return err
		}
		for _, warning := range warnings {
			cmd.PrintErrln("warning:", remote.Text(warning))
		}
		uploads, kept, err := lackingModules(cmd.Context(), c, args[0])
		if err != nil {
			return err
		}
		query := url.Values{"dry_run": {fmt.Sprint(*dryRun)}, "force": {fmt.Sprint(*force)}}
		return c.Deploy(cmd.Context(), design, uploads, kept, query, answer)
	}, func(d deployed) error {
		if err := showChanges(cmd)(d.Changes); err != nil {
			return err
		}
		return printRows(cmd, d.summary())
	})
}

// lackingModules reads those of a game's modules that the server does not run, and gives the hashes of the others.
func lackingModules(ctx context.Context, c *remote.Client, game string) (uploads []remote.Upload, kept []string, err error) {
	dir, err := folder.Find(game, "modules")
	if err != nil {
		return nil, nil, err
	}
	files, err := folder.Modules(dir)
	if err != nil {
		return nil, nil, err
	} else if len(files) == 0 {
		return nil, nil, fmt.Errorf("%s has no built module, so this would unload them all; run `hotbay build %s` first", dir, game)
	}
	if uploads, err = readUploads(files, ""); err != nil {
		return nil, nil, err
	}
	var running []moduleInfo
	if err := c.Call(ctx, http.MethodGet, "/api/modules", nil, &running); err != nil {
		return nil, nil, err
	}
	uploads = slices.DeleteFunc(uploads, func(u remote.Upload) bool {
		hash := u.Source.Hash()
		runs := slices.ContainsFunc(running, func(m moduleInfo) bool { return m.Hash == hash && m.State == "running" })
		if runs {
			kept = append(kept, hash)
		}
		return runs
	})
	return uploads, kept, nil
}

func (d deployed) summary() (lines [][]string) {
	say := func(line string) { lines = append(lines, []string{line}) }
	if len(d.Restart) > 0 {
		say("these need a restart: " + strings.Join(d.Restart, ", "))
	}
	if len(d.Fixed) > 0 {
		say("these differ, and need a change of the server's own hotbay.toml and a restart: " + strings.Join(d.Fixed, ", "))
	}
	if len(d.Canaries) > 0 {
		say("these keep their canaries, until `hotbay module promote` or `rollback`: " + strings.Join(d.Canaries, ", "))
	}
	switch {
	case len(d.Changes) == 0 && len(d.Canaries) > 0:
		say("but for those, the server runs this game already")
	case len(d.Changes) == 0:
		say("the server runs this game already")
	case d.DryRun:
		say("this was a dry run, so nothing has changed")
	}
	return lines
}
