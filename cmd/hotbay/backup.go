package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/engine"
	"github.com/hotbay-engine/hotbay/internal/textfile"
)

func init() { commands = append(commands, backupCommand, restoreCommand) }

func backupCommand() *cobra.Command {
	var data, file string
	cmd := &cobra.Command{
		Use:     "backup [DIR] -o FILE",
		Short:   "Write a game's database and loaded modules to one file, while it runs",
		Example: "  hotbay backup mygame -o mygame.zip",
		Args:    needArgs(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if file == "" {
				return errors.New("no file to write is named; give -o FILE")
			}
			dir, err := sqliteDataFolder(folderArg(args), dataFolder(data))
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
	cmd.Flags().StringVarP(&file, "output", "o", "", "the `file` to write")
	dataFlag(cmd, &data)
	return cmd
}

func restoreCommand() *cobra.Command {
	var data string
	var force bool
	cmd := &cobra.Command{
		Use:     "restore FILE DIR",
		Short:   "Check a backup and put it into a game that is stopped",
		Example: "  hotbay restore mygame.zip mygame --force",
		Args:    needArgs(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := sqliteDataFolder(args[1], dataFolder(data))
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
	dataFlag(cmd, &data)
	cmd.Flags().BoolVar(&force, "force", false, "replace the realm that is there, keeping its files aside")
	return cmd
}

// sqliteDataFolder refuses a game on PostgreSQL, whose data folder may hold a stale
// database. It reads only that one setting, so that a mistake in another cannot stop a backup.
func sqliteDataFolder(game, data string) (string, error) {
	if info, err := os.Stat(game); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder; give the game's folder, which holds hotbay.toml", game)
	}
	text, err := os.ReadFile(filepath.Join(game, "hotbay.toml"))
	if _, noRealm := os.Stat(filepath.Join(game, "realm.db")); err != nil && noRealm == nil && data == "" {
		return "", fmt.Errorf("%s is a data folder; give the game's folder, which holds hotbay.toml, and this one as --data", game)
	}
	if namesPostgres(text) {
		return "", fmt.Errorf("%s keeps its realm in PostgreSQL; use pg_dump and pg_restore, and copy the data folder's modules/", game)
	}
	return cmp.Or(data, filepath.Join(game, "data")), nil
}

var postgresLine = regexp.MustCompile(`(?m)^[^#\n]*postgres(ql)?://`)

// namesPostgres reads hotbay.toml in the encodings that the server does, and goes by its lines if it does not parse.
func namesPostgres(text []byte) bool {
	text, _ = textfile.Decode(text)
	var settings struct{ Store struct{ URL string } }
	if toml.Unmarshal(text, &settings) != nil {
		return postgresLine.Match(text)
	}
	return settings.Store.URL != ""
}

func describeBackup(info engine.BackupInfo) string {
	return fmt.Sprintf("realm %q (ID %d) as of %s; players: %d, module files: %d",
		info.Realm, info.RealmID, info.Created.Format(time.RFC3339), info.Players, info.ModuleFiles)
}
