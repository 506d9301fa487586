package engine

import (
	"context"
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
	// Previous is the folder to which Restore moved the data that it replaced, if any.
	Previous string `json:"previous,omitempty"`
}

// Backup writes the SQLite database and the loaded modules of a data folder to one
// file. A server may be running on the folder.
func Backup(ctx context.Context, dataDir, file string) (BackupInfo, error) {
	m, err := backup.Write(ctx, dataDir, file)
	return backupInfo(m, ""), err
}

// Restore checks a backup and puts it into a data folder that no server is using.
// Only with force does it replace a realm, whose files it keeps aside.
func Restore(ctx context.Context, file, dataDir string, force bool) (BackupInfo, error) {
	m, previous, err := backup.Restore(ctx, file, dataDir, force)
	return backupInfo(m, previous), err
}

func backupInfo(m backup.Manifest, previous string) BackupInfo {
	return BackupInfo{m.Created, m.Realm, m.RealmID, m.Players, m.ModuleFiles, previous}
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
