package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine"
)

func runBackupCommand(t *testing.T, args ...string) (string, error) {
	var out bytes.Buffer
	root := rootCommand()
	root.SetArgs(args)
	root.SetOut(&out)
	err := root.ExecuteContext(t.Context())
	return out.String(), err
}

func TestBackupAndRestoreCarryARealmToAnotherGame(t *testing.T) {
	game, other, file := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "realm.zip")
	if err := os.CopyFS(filepath.Join(game, "data"), os.DirFS("../../engine/internal/accounts/testdata/format1")); err != nil {
		t.Fatal(err)
	}
	out, err := runBackupCommand(t, "backup", game, "-o", file, "--json")
	var info engine.BackupInfo
	if err != nil || json.Unmarshal([]byte(out), &info) != nil || info.Players == 0 {
		t.Fatalf("backup: %q, %v", out, err)
	}
	if _, err := runBackupCommand(t, "restore", file, other); err != nil {
		t.Fatal(err)
	}
	if _, err := runBackupCommand(t, "restore", file, other); err == nil || !strings.Contains(err.Error(), "--force") {
		t.Fatalf("restoring over a realm: %v", err)
	}
	out, err = runBackupCommand(t, "restore", file, game, "--data", filepath.Join(other, "data"), "--force")
	if err != nil || !strings.Contains(out, filepath.Join(other, "data", "before-restore-")) {
		t.Fatalf("restore --force: %q, %v", out, err)
	}
}

func TestBackupAndRestoreExplainBadArguments(t *testing.T) {
	game, onPostgres, file := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "realm.zip")
	if err := os.WriteFile(filepath.Join(onPostgres, "hotbay.toml"), []byte("[store]\nurl = 'postgres://127.0.0.1:1/game'\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"-o FILE":         {"backup", game},
		"no SQLite realm": {"backup", game, "-o", file},
		"store.url":       {"backup", onPostgres, "-o", file},
		"FILE DIR":        {"restore", file},
		"is not a folder": {"restore", game, file},
		file:              {"restore", file, game},
	} {
		if _, err := runBackupCommand(t, args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want an error with %q", args, err, want)
		}
	}
}

func TestAStaleSQLiteFileIsNotTakenForARealmOnPostgreSQL(t *testing.T) {
	game, file := t.TempDir(), filepath.Join(t.TempDir(), "realm.zip")
	if err := os.CopyFS(filepath.Join(game, "data"), os.DirFS("../../engine/internal/accounts/testdata/format1")); err != nil {
		t.Fatal(err)
	}
	const store = "[store]\r\nurl = 'postgres://127.0.0.1:1/game'\r\n"
	for text, refused := range map[string]bool{
		"\ufeff" + store: true,
		"\xff\xfe" + strings.Join(strings.Split(store, ""), "\x00") + "\x00": true,
		"a slip\n" + store: true,
		"a slip\n[store]\n# url = 'postgres://127.0.0.1:1/game'\n": false,
	} {
		if err := os.WriteFile(filepath.Join(game, "hotbay.toml"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := runBackupCommand(t, "backup", game, "-o", file); (err != nil) != refused || refused && !strings.Contains(strings.ToLower(err.Error()), "postgres") {
			t.Errorf("with %q: %v", text, err)
		}
	}
	if _, err := runBackupCommand(t, "restore", file, filepath.Join(game, "data")); err == nil || !strings.Contains(err.Error(), "is a data folder") {
		t.Errorf("restoring into a data folder as if it were a game: %v", err)
	}
}

func TestRepairKeepsAllOfASoundDatabase(t *testing.T) {
	game := t.TempDir()
	if err := os.CopyFS(filepath.Join(game, "data"), os.DirFS("../../engine/internal/accounts/testdata/format1")); err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "realm.zip")
	// A backup with fewer players would not replace the first.
	for _, args := range [][]string{{"backup", game, "-o", file}, {"repair", game}, {"backup", game, "-o", file}} {
		if out, err := runBackupCommand(t, args...); err != nil || strings.Contains(out, "lost rows") {
			t.Fatalf("%v: %q, %v", args, out, err)
		}
	}
}

func TestAcceptLossLetsAGameWhoseDatabaseIsGoneStartAfresh(t *testing.T) {
	game := t.TempDir()
	start := func() error {
		const anyPort = "127.0.0.1:0"
		server, err := engine.Start(t.Context(), game, engine.Options{KCP: anyPort, HTTP: anyPort, Admin: anyPort})
		if err != nil {
			return err
		}
		return server.Close(t.Context())
	}
	if err := os.WriteFile(filepath.Join(game, "hotbay.toml"), []byte("[[scene]]\nname = 'town'\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(start(), os.Remove(filepath.Join(game, "data", "realm.db"))); err != nil {
		t.Fatal(err)
	}
	if err := start(); err == nil || !strings.Contains(err.Error(), "hotbay accept-loss") {
		t.Fatalf("a start without the database gave %v", err)
	}
	if _, err := runBackupCommand(t, "accept-loss", game); err != nil {
		t.Fatal(err)
	}
	if err := start(); err != nil {
		t.Error(err)
	}
}
