package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

func init() { commands = append(commands, recordCommand) }

func recordCommand() *cobra.Command {
	return parentCommand("record", "Start and stop journals of live scenes, for hotbay replay",
		"  hotbay record start forest\n  hotbay record stop forest -o forest.journal\n  hotbay replay forest.journal",
		recordStartCommand(), recordStopCommand(), recordListCommand(), recordGetCommand(), recordDeleteCommand())
}

type journalInfo struct {
	Name, Scene, End string
	Started          time.Time
	Bytes            int64
	Ticks            uint64
	Recording        bool
}

func (j journalInfo) size() string { return fmt.Sprintf("%.1f MiB", float64(j.Bytes)/(1<<20)) }

func recordingPath(scene string) string { return "/api/scenes/" + url.PathEscape(scene) + "/recording" }
func journalPath(name string) string    { return "/api/journals/" + url.PathEscape(name) }

func recordStartCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "start SCENE",
		Short:   "Start a journal of a scene, in the server's data folder",
		Example: "  hotbay record start forest\n  hotbay record start 'dungeon#42' --for 5m --limit-mib 64",
		Args:    needArgs(1, 1),
	}
	limit := cmd.Flags().Int("limit-mib", 256, "end the recording before its file passes this many `MiB`")
	lasts := cmd.Flags().String("for", "", "its `duration`, such as 5m or 2d (default until it is stopped)")
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		if *limit < 1 {
			return errors.New("--limit-mib must be 1 or more")
		}
		return c.Call(cmd.Context(), http.MethodPost, recordingPath(args[0]), map[string]any{"limit_mib": *limit, "for": *lasts}, answer)
	}, func(j journalInfo) error {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), remote.Text(fmt.Sprintf("recording %s to %s", j.Scene, j.Name)))
		return err
	})
}

func recordStopCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stop SCENE",
		Short:   "End a scene's recording",
		Example: "  hotbay record stop forest -o forest.journal",
		Args:    needArgs(1, 1),
	}
	file := cmd.Flags().StringP("output", "o", "", "also copy the journal to this `file`")
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		var j journalInfo
		if err := c.Call(cmd.Context(), http.MethodDelete, recordingPath(args[0]), nil, &both{&j, answer}); err != nil || *file == "" {
			return err
		}
		if err := download(cmd, c, j.Name, *file); err != nil {
			return fmt.Errorf("the recording is over, but %w; try `hotbay record get %s`", err, remote.Text(j.Name))
		}
		return nil
	}, func(j journalInfo) error {
		line := fmt.Sprintf("%s holds %d ticks in %s; %s", j.Name, j.Ticks, j.size(), j.End)
		if *file != "" {
			line += "; copied to " + *file
		}
		_, err := fmt.Fprintln(cmd.OutOrStdout(), remote.Text(line))
		return err
	})
}

// both decodes one JSON value twice.
type both [2]any

func (b *both) UnmarshalJSON(data []byte) error {
	return errors.Join(json.Unmarshal(data, b[0]), json.Unmarshal(data, b[1]))
}

func recordListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the journals that the server keeps", Example: "  hotbay record list", Args: needArgs(0, 0)}
	return operate(cmd, func(c *remote.Client, _ []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, "/api/journals", nil, answer)
	}, func(list []journalInfo) error {
		rows := [][]string{{"JOURNAL", "SCENE", "STARTED", "SIZE", "TICKS", "STATE"}}
		for _, j := range list {
			ticks, state := "", j.End
			if j.Recording {
				state = "recording"
			}
			if state != "" {
				ticks = strconv.FormatUint(j.Ticks, 10)
			}
			rows = append(rows, []string{j.Name, j.Scene, j.Started.Local().Format(time.DateTime), j.size(), ticks, state})
		}
		return printRows(cmd, rows)
	})
}

func recordGetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "get JOURNAL",
		Short:   "Copy a journal from the server, even while it is being recorded",
		Example: "  hotbay record get forest-20270105-093000.journal -o forest.journal",
		Args:    needArgs(1, 1),
	}
	file := cmd.Flags().StringP("output", "o", "", "the `file` to write (default the journal's name, in this folder)")
	o := remoteFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := remote.Find(*o)
		if err != nil {
			return err
		}
		to := cmp.Or(*file, filepath.Base(args[0]))
		if err := download(cmd, c, args[0], to); err != nil {
			return err
		}
		if asJSON(cmd) {
			return printJSON(cmd, map[string]string{"name": args[0], "file": to})
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), remote.Text("wrote "+to))
		return err
	}
	return cmd
}

// download leaves a file that is there alone until the new one is whole.
func download(cmd *cobra.Command, c *remote.Client, name, file string) error {
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file; give -o the name of one", file)
	}
	part, err := os.CreateTemp(filepath.Dir(file), ".journal-*")
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", file, errors.Unwrap(err))
	}
	defer os.Remove(part.Name())
	if err := errors.Join(c.Download(cmd.Context(), journalPath(name), part), part.Close()); err != nil {
		return err
	}
	return os.Rename(part.Name(), file)
}

func recordDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete JOURNAL",
		Short:   "Remove a journal from the server",
		Example: "  hotbay record delete forest-20270105-093000.journal",
		Args:    needArgs(1, 1),
	}
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodDelete, journalPath(args[0]), nil, answer)
	}, func(struct{}) error {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), remote.Text("removed "+cmd.Flags().Arg(0)))
		return err
	})
}
