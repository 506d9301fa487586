package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/backup"
	"github.com/hotbay-engine/hotbay/engine/internal/datadir"
)

// BackupInfo describes a backup.
type BackupInfo struct {
	Created     time.Time `json:"created"`
	Realm       string    `json:"realm"`
	RealmID     int       `json:"realm_id"`
	Players     int       `json:"players"`
	ModuleFiles int       `json:"module_files"`
	// Previous is the folder to which a restore has moved the files that it replaced, and
	// PreviousSchema where it has moved PostgreSQL's tables. Each may be empty.
	Previous       string `json:"previous,omitempty"`
	PreviousSchema string `json:"previous_schema,omitempty"`
}

// Storage is where a realm's data lies.
type Storage struct {
	// Dir is the data folder, and URL the store's in hotbay.toml, which is empty for SQLite.
	Dir, URL string
}

// Backup writes one moment of the realm to one file. Servers may be running on it.
func (s Storage) Backup(ctx context.Context, file string) (BackupInfo, error) {
	m, err := backup.Write(ctx, backup.Realm(s), file)
	return backupInfo(m, backup.Aside{}), err
}

// Restore checks a backup of either back end, and puts it into a storage that no server is using.
// Only with force does it replace a realm, which it keeps aside.
func (s Storage) Restore(ctx context.Context, file string, force bool) (BackupInfo, error) {
	m, aside, err := backup.Restore(ctx, file, backup.Realm(s), force)
	return backupInfo(m, aside), err
}

// Backup is that of a Storage on SQLite.
func Backup(ctx context.Context, dataDir, file string) (BackupInfo, error) {
	return Storage{Dir: dataDir}.Backup(ctx, file)
}

// Restore is that of a Storage on SQLite.
func Restore(ctx context.Context, file, dataDir string, force bool) (BackupInfo, error) {
	return Storage{Dir: dataDir}.Restore(ctx, file, force)
}

func backupInfo(m backup.Manifest, aside backup.Aside) BackupInfo {
	return BackupInfo{m.Created, m.Realm, m.RealmID, m.Players, m.ModuleFiles, aside.Folder, aside.Schema}
}

// AcceptLoss lets the next server on a data folder start with whatever database it finds, though
// that is missing, is another, or lacks saves that the folder has seen. No server may be using the folder.
func AcceptLoss(ctx context.Context, dataDir string) error { return datadir.AcceptLoss(ctx, dataDir) }

// RepairInfo describes a repair.
type RepairInfo struct {
	// Affected names the players and tables that may have lost rows.
	Affected []string `json:"affected"`
	// Previous is the folder to which the damaged files were moved.
	Previous string `json:"previous"`
}

// Repair copies all that can be read of a data folder's SQLite database into a new one. No server may be using the folder.
func Repair(ctx context.Context, dataDir string) (RepairInfo, error) {
	affected, previous, err := backup.Repair(ctx, dataDir)
	return RepairInfo{append([]string{}, affected...), previous}, err
}

func (s *Server) scheduleBackups(ctx context.Context) error {
	if s.settings.Backup.Folder == "" {
		return nil
	}
	schedule := &backup.Schedule{
		Settings: s.settings.Backup, Realm: backup.Realm{Dir: s.options.Data, URL: s.settings.Store.URL}, RealmID: s.settings.Realm.ID,
		Leads: s.leads, Log: s.log,
	}
	schedule.Folder = s.gameFile(schedule.Folder)
	if err := schedule.Check(); err != nil {
		return fmt.Errorf("backup.folder of hotbay.toml: %w", err)
	}
	s.problems = append(s.problems, schedule.Problems)
	s.keep(ctx, schedule.Run)
	return nil
}
