package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
	"github.com/hotbay-engine/hotbay/engine"
)

func init() { commands = append(commands, replayCommand) }

func replayCommand() *cobra.Command {
	var (
		modules   []string
		dataFiles string
		showLog   bool
	)
	cmd := &cobra.Command{
		Use:   "replay FILE",
		Short: "Run a scene's journal again, or try another build of a module on it",
		Long: "Run a scene's journal again with no network, and check every tick against its recorded hash.\n" +
			"With --module, run another build on the recorded play, and report the first tick that it changes and its faults.\n" +
			"The exit code is 0 only if nothing differs and no build has a new fault.",
		Example: "  hotbay replay forest.journal\n  hotbay replay forest.journal --module modules/combat.wasm",
		Args:    needArgs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if dataFiles != "" && len(modules) == 0 {
				return errors.New("--data-files goes with --module")
			}
			uploads, err := readUploads(modules, dataFiles)
			if err != nil {
				return err
			}
			var o engine.ReplayOptions
			for _, u := range uploads {
				o.Modules = append(o.Modules, engine.ReplayModule(u))
			}
			if o.Cache = replayCache(); showLog {
				o.Log = cmd.ErrOrStderr()
			}
			return replay(cmd, args[0], o)
		},
	}
	cmd.Flags().StringArrayVar(&modules, "module", nil, "a built module's `file`, to run in place of the recorded one; may be repeated")
	cmd.Flags().StringVar(&dataFiles, "data-files", "", "the `folder` of that module's data files, in place of X/data/")
	cmd.Flags().BoolVar(&showLog, "log", false, "print what the modules log")
	return cmd
}

// replayCache is the user's folder for compiled modules, or "" if there can be none.
func replayCache() string {
	dir, err := os.UserCacheDir()
	if dir = filepath.Join(dir, "hotbay", "replay"); err != nil || os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	return dir
}

func replay(cmd *cobra.Command, path string, o engine.ReplayOptions) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("%w; get a journal with `hotbay record stop SCENE -o FILE`", err)
	}
	defer file.Close()
	report, failure := engine.Replay(cmd.Context(), file, o)
	switch {
	case failure != nil && report.Ticks == 0:
	case asJSON(cmd):
		err = printJSON(cmd, report)
	default:
		_, err = fmt.Fprint(cmd.OutOrStdout(), describeReplay(report))
	}
	if failure != nil {
		return errors.New(remote.Lines(fmt.Sprintf("replaying %s: %v", path, failure)))
	}
	return cmp.Or(err, verdict(report))
}

func verdict(r engine.ReplayReport) error {
	for _, f := range r.Faults {
		if !f.Recorded {
			return fmt.Errorf("%s faults at tick %d", remote.Text(f.Module), f.Tick)
		}
	}
	if r.Divergence != nil {
		return fmt.Errorf("the play differs from tick %d on", r.Divergence.Tick)
	} else if !r.Identical {
		return errors.New("the recorded ticks are the same, but a build differs beside them")
	}
	return nil
}

func describeReplay(r engine.ReplayReport) string {
	var b strings.Builder
	line := func(format string, args ...any) { b.WriteString(remote.Text(fmt.Sprintf(format, args...)) + "\n") }
	span := time.Duration(r.Seconds * float64(time.Second)).Round(time.Second)
	line("scene %s of realm %s: %d ticks (%d to %d), %v from %s", r.Scene, r.Realm, r.Ticks, r.FirstTick, r.LastTick, span, r.Started.Local().Format(time.DateTime))
	if r.Cut {
		line("the journal is cut short, and was replayed up to its last whole tick")
	}
	for _, m := range r.Modules {
		place := map[string]string{
			"replaced": "ran in place of the recorded one", "added": "ran beside the recorded modules, which have none of its name",
			"excluded": "is kept out of this scene by its settings",
		}[m.Place]
		if line("%s %s %s: %d calls", m.Name, m.Version, place, m.Calls); m.Behaviours {
			line("  its behaviours did not run: NPCs do as they were recorded to")
		}
		for _, change := range m.Changes {
			line("  %s", change)
		}
	}
	const difference = "  entity %d (%s), %s: recorded %s, now %s"
	if len(r.AtStart) > 0 {
		line("swapped in at the first tick, with OnStart, it would differ:")
	}
	for _, d := range r.AtStart {
		line(difference, d.Entity, d.Who, d.Attribute, d.Recorded, d.Replayed)
	}
	if at := r.Divergence; at == nil {
		line("every tick is identical; the last hash is %s", r.Hash)
	} else {
		line("the first difference is at tick %d (%s):", at.Tick, at.Time.Local().Format("15:04:05.000"))
		for _, d := range at.Differences {
			line(difference, d.Entity, d.Who, d.Attribute, d.Recorded, d.Replayed)
		}
	}
	for _, f := range r.Faults {
		age, times := "new", ""
		if f.Recorded {
			age = "recorded"
		}
		if f.Count > 1 {
			times = fmt.Sprintf(", and %d more like it", f.Count-1)
		}
		line("%s fault at tick %d%s: %s on message %d: %s: %s", age, f.Tick, times, f.Module, f.ID, f.Kind, f.Message)
		for frame := range strings.Lines(remote.Lines(f.Stack)) {
			line("    %s", strings.TrimSuffix(frame, "\n"))
		}
	}
	return b.String()
}
