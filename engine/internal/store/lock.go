package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	lockName = "realm.lock"
	lockPoll = 20 * time.Millisecond
)

// A folderLock is the operating system's lock on a file, so it ends with its process.
type folderLock struct {
	dir  string
	file *os.File
	info os.FileInfo
}

func lockFolder(ctx context.Context, dir string, wait time.Duration) (*folderLock, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	l := &folderLock{dir: dir}
	if err := whileInUse(ctx, wait, l.hold); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return l, nil
}

// whileInUse repeats try for a while, since a server that was just killed keeps its
// locks for a moment.
func whileInUse(ctx context.Context, wait time.Duration, try func() error) error {
	for end := time.Now().Add(wait); ; {
		err := try()
		if !errors.Is(err, ErrInUse) {
			return err
		}
		if time.Now().After(end) {
			return fmt.Errorf("%w; stop it first", err)
		}
		if err := sleep(ctx, lockPoll); err != nil {
			return err
		}
	}
}

// hold takes the lock, and takes it again if its file has been removed.
func (l *folderLock) hold() error {
	path := filepath.Join(l.dir, lockName)
	if l.file != nil && isAt(path, l.info) {
		return nil
	}
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil {
		err = tryLock(file)
	}
	if err != nil {
		_ = file.Close()
		return err
	}
	l.release()
	l.file, l.info = file, info
	return nil
}

func (l *folderLock) release() {
	if l != nil && l.file != nil {
		_ = l.file.Close()
		l.file = nil
	}
}

func isAt(path string, file os.FileInfo) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(now, file)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}

// syncFile must not be given an open SQLite database: closing any descriptor of a
// file drops the process's POSIX locks on it.
func syncFile(path string) error {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// setAside moves those of the names that exist into a new folder within dir, and
// returns that folder, or "" if there was nothing to move.
func setAside(dir, label string, names ...string) (aside string, err error) {
	for _, name := range names {
		if !exists(filepath.Join(dir, name)) {
			continue
		}
		if aside == "" {
			if aside, err = os.MkdirTemp(dir, label+time.Now().UTC().Format("-20060102-150405-")); err != nil {
				return "", err
			}
		}
		if err := os.Rename(filepath.Join(dir, name), filepath.Join(aside, name)); err != nil {
			return aside, err
		}
	}
	if aside == "" {
		return "", nil
	}
	return aside, errors.Join(syncDir(aside), syncDir(dir))
}
