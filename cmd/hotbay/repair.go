package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/engine"
)

func init() { commands = append(commands, repairCommand, acceptLossCommand) }

func repairCommand() *cobra.Command {
	var data string
	cmd := &cobra.Command{
		Use:     "repair [DIR]",
		Short:   "Copy what can be read of a stopped game's damaged database into a new one",
		Example: "  hotbay repair mygame",
		Args:    needArgs(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			storage, err := storageOf(folderArg(args), dataFolder(data), "")
			if err != nil {
				return err
			}
			if storage.URL != "" {
				return errors.New("the game keeps its realm in PostgreSQL, and only SQLite can be repaired; restore a backup")
			}
			info, err := engine.Repair(cmd.Context(), storage.Dir)
			if err != nil {
				return err
			}
			if asJSON(cmd) {
				return printJSON(cmd, info)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "repaired %s; the old files are kept in %s\n", storage.Dir, info.Previous)
			for _, what := range info.Affected {
				fmt.Fprintf(cmd.OutOrStdout(), "may have lost rows: %s\n", what)
			}
			return nil
		},
	}
	dataFlag(cmd, &data)
	return cmd
}

func acceptLossCommand() *cobra.Command {
	var data string
	cmd := &cobra.Command{
		Use:   "accept-loss [DIR]",
		Short: "Let a stopped game start once with a database that lacks some of its saves",
		Long: "A server refuses a database that is missing, is another, or is behind what its data folder last saw.\n" +
			"After this, the next start goes on with whatever database it finds, and makes an empty one if there is none.",
		Example: "  hotbay accept-loss mygame\n  hotbay accept-loss --data /var/lib/hotbay",
		Args:    needArgs(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := cmp.Or(dataFolder(data), filepath.Join(folderArg(args), "data"))
			if err := engine.AcceptLoss(cmd.Context(), dir); err != nil {
				return err
			}
			if asJSON(cmd) {
				return printJSON(cmd, map[string]string{"data": dir})
			}
			fmt.Fprintf(cmd.OutOrStdout(), "the next server on %s will go on with the database that it finds\n", dir)
			return nil
		},
	}
	dataFlag(cmd, &data)
	return cmd
}
