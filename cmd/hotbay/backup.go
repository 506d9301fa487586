package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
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
	var data, settings, file string
	cmd := &cobra.Command{
		Use:     "backup [DIR] -o FILE",
		Short:   "Write a realm with its loaded modules to one file, from SQLite or PostgreSQL, while it runs",
		Example: "  hotbay backup mygame -o mygame.zip",
		Args:    needArgs(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if file == "" {
				return errors.New("no file to write is named; give -o FILE")
			}
			storage, err := storageOf(folderArg(args), dataFolder(data), settings)
			if err != nil {
				return err
			}
			info, err := storage.Backup(cmd.Context(), file)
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
	cmd.Flags().StringVar(&settings, "settings", "", "a `file` to read in place of DIR/hotbay.toml")
	return cmd
}

func restoreCommand() *cobra.Command {
	var data, settings string
	var force bool
	cmd := &cobra.Command{
		Use:     "restore FILE DIR",
		Short:   "Check a backup of either back end, and put it into a game that is stopped",
		Example: "  hotbay restore mygame.zip mygame --force",
		Args:    needArgs(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			storage, err := storageOf(args[1], dataFolder(data), settings)
			if err != nil {
				return err
			}
			info, err := storage.Restore(cmd.Context(), args[0], force)
			if err != nil {
				return err
			}
			if asJSON(cmd) {
				return printJSON(cmd, info)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "restored %s: %s\n", args[1], describeBackup(info))
			if info.Previous != "" {
				fmt.Fprintf(cmd.OutOrStdout(), "the data that was there is kept in %s\n", info.Previous)
			}
			if info.PreviousSchema != "" {
				fmt.Fprintf(cmd.OutOrStdout(), "the tables that were there are kept in the schema %s\n", info.PreviousSchema)
			}
			return nil
		},
	}
	dataFlag(cmd, &data)
	cmd.Flags().StringVar(&settings, "settings", "", "a `file` to read in place of DIR/hotbay.toml")
	cmd.Flags().BoolVar(&force, "force", false, "replace the realm that is there, keeping it aside")
	return cmd
}

// storageOf reads only store.url, so that a mistake in another setting cannot stop a backup.
func storageOf(game, data, settings string) (s engine.Storage, _ error) {
	if info, err := os.Stat(game); err != nil || !info.IsDir() {
		return s, fmt.Errorf("%s is not a folder; give the game's folder, which holds hotbay.toml", game)
	}
	path := cmp.Or(settings, filepath.Join(game, "hotbay.toml"))
	text, err := os.ReadFile(path)
	if err != nil && (settings != "" || !errors.Is(err, fs.ErrNotExist)) {
		return s, err
	}
	if _, noRealm := os.Stat(filepath.Join(game, "realm.db")); err != nil && noRealm == nil && data == "" {
		return s, fmt.Errorf("%s is a data folder; give the game's folder, which holds hotbay.toml, and this one as --data", game)
	}
	url, known := storeURL(text)
	if !known {
		return s, fmt.Errorf("%s names PostgreSQL, and is no valid TOML; mend the mistake, which hotbay build shows", path)
	}
	return engine.Storage{Dir: cmp.Or(data, filepath.Join(game, "data")), URL: url}, nil
}

var postgresLine = regexp.MustCompile(`(?m)^[^#\n]*postgres(ql)?://`)

// storeURL reads hotbay.toml in the encodings that the server does. One that does not parse stands for SQLite unless it
// names PostgreSQL, since the data folder of a realm that has moved may hold a stale SQLite file.
func storeURL(text []byte) (url string, known bool) {
	text, _ = textfile.Decode(text)
	var read struct{ Store struct{ URL string } }
	err := toml.Unmarshal(text, &read)
	return read.Store.URL, err == nil || !postgresLine.Match(text)
}

func describeBackup(info engine.BackupInfo) string {
	return fmt.Sprintf("realm %q (ID %d) as of %s; players: %d", info.Realm, info.RealmID, info.Created.Format(time.RFC3339), info.Players)
}
