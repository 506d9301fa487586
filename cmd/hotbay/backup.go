package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/engine"
)

func init() { commands = append(commands, backupCommand, restoreCommand) }

func backupCommand() *cobra.Command {
	var data, file string
	cmd := &cobra.Command{
		Use:     "backup DIR -o FILE",
		Short:   "Write a game's database and loaded modules to one file, while it runs",
		Example: "  hotbay backup mygame -o mygame.zip",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || file == "" {
				return errors.New("give a game's folder and a file to write: hotbay backup DIR -o FILE")
			}
			dir, err := sqliteDataFolder(args[0], data)
			if err != nil {
				return err
			}
			info, err := engine.Backup(cmd.Context(), dir, file)
			if err != nil {
				return err
			}
			if asJSON(cmd) {
				return printJSON(cmd, info)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "wrote %s: %s\n", file, describeBackup(info))
			return nil
		},
	}
	cmd.Flags().StringVarP(&file, "output", "o", "", "the file to write")
	cmd.Flags().StringVar(&data, "data", "", "the data folder (default: DIR/data)")
	return cmd
}

func restoreCommand() *cobra.Command {
	var data string
	var force bool
	cmd := &cobra.Command{
		Use:     "restore FILE DIR",
		Short:   "Check a backup and put it into a game that is stopped",
		Example: "  hotbay restore mygame.zip mygame --force",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("give a backup and a game's folder: hotbay restore FILE DIR")
			}
			dir, err := sqliteDataFolder(args[1], data)
			if err != nil {
				return err
			}
			info, err := engine.Restore(cmd.Context(), args[0], dir, force)
			if err != nil {
				return err
			}
			if asJSON(cmd) {
				return printJSON(cmd, info)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "restored %s: %s\n", dir, describeBackup(info))
			if info.Previous != "" {
				fmt.Fprintf(cmd.OutOrStdout(), "the data that was there is kept in %s\n", info.Previous)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&data, "data", "", "the data folder (default: DIR/data)")
	cmd.Flags().BoolVar(&force, "force", false, "replace the realm that is there, keeping its files aside")
	return cmd
}

// sqliteDataFolder refuses a game on PostgreSQL, whose data folder may hold a stale
// database. It reads only that one setting, so that a mistake in another cannot stop a backup.
func sqliteDataFolder(game, data string) (string, error) {
	if info, err := os.Stat(game); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder; give the game's folder, which holds hotbay.toml", game)
	}
	var settings struct{ Store struct{ URL string } }
	text, _ := os.ReadFile(filepath.Join(game, "hotbay.toml"))
	if toml.Unmarshal(text, &settings) == nil && settings.Store.URL != "" {
		return "", fmt.Errorf("%s keeps its realm in PostgreSQL; use pg_dump and pg_restore, and copy the data folder's modules/", game)
	}
	return cmp.Or(data, filepath.Join(game, "data")), nil
}

func describeBackup(info engine.BackupInfo) string {
	return fmt.Sprintf("realm %q (ID %d) as of %s; players: %d, module files: %d",
		info.Realm, info.RealmID, info.Created.Format(time.RFC3339), info.Players, info.ModuleFiles)
}
