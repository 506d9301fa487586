package main

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/build"
	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
	"github.com/hotbay-engine/hotbay/internal/folder"
)

func init() { commands = append(commands, moduleCommand) }

func moduleCommand() *cobra.Command {
	return parentCommand("module", "Make modules, and load, swap and inspect them in a running server",
		"  hotbay module new counter\n  hotbay module load counter.wasm\n  hotbay module rollback counter",
		moduleLoadCommand(), moduleUnloadCommand(), moduleRollbackCommand(), moduleAttachCommand(),
		moduleCanariesCommand(), modulePromoteCommand(),
		moduleListCommand(), moduleHistoryCommand(), moduleFaultsCommand(), moduleProfileCommand(), moduleNewCommand())
}

// A moduleChange is one thing that happened to a module.
type moduleChange struct {
	Time                                               time.Time
	Name, Action, Version, Runtime, Hash, By, Operator string
	Schema                                             uint32
	Removed, Keys, Scenes                              []string
}

func (c moduleChange) details() string {
	switch {
	case len(c.Removed) > 0:
		return "data files removed: " + strings.Join(c.Removed, ", ")
	case len(c.Scenes) > 0:
		return "in " + strings.Join(c.Scenes, ", ")
	}
	return strings.Join(c.Keys, ", ")
}

func showChanges(cmd *cobra.Command) func([]moduleChange) error {
	return func(changes []moduleChange) (err error) {
		for _, c := range changes {
			err = errors.Join(err, showChange(cmd)(c))
		}
		return err
	}
}

func showChange(cmd *cobra.Command) func(moduleChange) error {
	return func(c moduleChange) error {
		line := fmt.Sprintf("%s: %s %s (%s, %.12s)", c.Action, c.Name, c.Version, c.Runtime, c.Hash)
		if c.Runtime == "settings" || c.Runtime == "map" {
			line = fmt.Sprintf("%s: %s (%.12s)", c.Action, c.Name, c.Hash)
		}
		if details := c.details(); details != "" {
			line += "; " + details
		}
		_, err := fmt.Fprintln(cmd.OutOrStdout(), remote.Text(line))
		return err
	}
}

func modulePath(name string) string { return "/api/modules/" + url.PathEscape(name) }

// needModuleName takes one argument, unless it would make modulePath that of another route.
func needModuleName(cmd *cobra.Command, args []string) error {
	if len(args) == 1 && strings.Trim(args[0], ".") == "" {
		return fmt.Errorf("%q is no module's name; see `hotbay module list`", args[0])
	}
	return needArgs(1, 1)(cmd, args)
}

func moduleLoadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "load FILE...",
		Short: "Upload built modules and, as one swap, load each or replace the module of its name",
		Long: "Upload built modules and, as one swap, load each or replace the module of its name.\n" +
			"The data files in X/data/ go with X.wasm or X.plugin. If anything is refused, nothing changes.",
		Example: "  hotbay module load counter.wasm\n  hotbay module load shop.wasm inventory.wasm\n  hotbay module load quests.wasm --data-files winter/\n" +
			"  hotbay module load shop.wasm --canary town",
		Args: needArgs(1, math.MaxInt),
	}
	dataFiles := cmd.Flags().String("data-files", "", "the `folder` of the module's data files, in place of X/data/")
	otherFiles := cmd.Flags().String("other-files", "", "`keep|remove` the data files that a module has and the upload lacks")
	canary := cmd.Flags().StringSlice("canary", nil, "run it only in these `scenes`, or in the new instances of these templates")
	share := cmd.Flags().Int("share", 100, "the `percentage` of a template's new instances that run the canary")
	force := cmd.Flags().Bool("force", false, "load it even if its schema breaks clients, posts or saved values")
	return operate(cmd, func(c *remote.Client, files []string, answer any) error {
		uploads, err := readUploads(files, *dataFiles)
		if err != nil {
			return err
		}
		query := url.Values{"other_files": {*otherFiles}, "force": {fmt.Sprint(*force)}}
		if cmd.Flags().Changed("canary") || cmd.Flags().Changed("share") {
			if len(*canary) == 0 || *share < 1 || *share > 100 {
				return errors.New("--canary needs a scene or a template, and --share a percentage from 1 to 100")
			}
			query["canary"], query["share"] = []string{strings.Join(*canary, ",")}, []string{fmt.Sprint(*share)}
		}
		return c.Load(cmd.Context(), uploads, query, answer)
	}, showChanges(cmd))
}

func readUploads(files []string, dataFiles string) (uploads []remote.Upload, err error) {
	if dataFiles != "" {
		if len(files) > 1 {
			return nil, errors.New("--data-files is for one module; with several, put each one's in X/data/ beside X.wasm")
		}
		if info, err := os.Stat(dataFiles); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("--data-files: %s is not a folder", dataFiles)
		}
	}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && info.IsDir() {
			return nil, fmt.Errorf("%s is a folder; build it first: hotbay build %[1]s -o %s.wasm", file, filepath.Base(file))
		}
		u, dir := remote.Upload{Name: filepath.Base(file)}, dataFiles
		if dir == "" {
			if dir, err = folder.DataDir(file); err != nil {
				return nil, err
			}
		}
		if u.Source.Code, err = os.ReadFile(file); err != nil {
			return nil, fmt.Errorf("%w; make a module with `hotbay build`", err)
		}
		if u.Source.Files, err = build.ReadData(dir); err != nil {
			return nil, err
		}
		uploads = append(uploads, u)
	}
	return uploads, nil
}

func moduleUnloadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "unload MODULE",
		Short:   "Pull a module out; its saved data stays",
		Example: "  hotbay module unload counter",
		Args:    needModuleName,
	}
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodDelete, modulePath(args[0]), nil, answer)
	}, showChange(cmd))
}

func moduleRollbackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "rollback MODULE",
		Short:   "Return a module to its previous version, or end its canary",
		Example: "  hotbay module rollback counter\n  hotbay module rollback counter --to 1.4.0",
		Args:    needModuleName,
	}
	return rollingBack(cmd)
}

func moduleAttachCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "attach ADDRESS",
		Short:   "Swap in a module that runs under a debugger on the server's machine",
		Long:    "Swap in a module that runs under a debugger on the server's machine.\n`hotbay module rollback` brings back what ran before.",
		Example: "  dlv debug ./modules/counter -- --debug 127.0.0.1:7100\n  hotbay module attach 127.0.0.1:7100",
		Args:    needArgs(1, 1),
	}
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodPost, "/api/debugger", map[string]string{"address": args[0]}, answer)
	}, showChange(cmd))
}
