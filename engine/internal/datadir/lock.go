package datadir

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

// ErrInUse says that a running server holds the data.
var ErrInUse = errors.New("another server is using this realm's data")

// A Lock is the operating system's lock on a file, so it ends with its process.
type Lock struct {
	dir  string
	file *os.File
	info os.FileInfo
}

// TakeLock makes the folder if it is missing, and waits so long for its lock.
func TakeLock(ctx context.Context, dir string, wait time.Duration) (*Lock, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	l := &Lock{dir: dir}
	if err := WhileInUse(ctx, wait, l.Hold); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return l, nil
}

// WhileInUse repeats try for a while, since a server that was just killed keeps its
// locks for a moment.
func WhileInUse(ctx context.Context, wait time.Duration, try func() error) error {
	for end := time.Now().Add(wait); ; {
		err := try()
		if !errors.Is(err, ErrInUse) {
			return err
		}
		if time.Now().After(end) {
			return fmt.Errorf("%w; stop it first", err)
		}
		select {
		case <-time.After(lockPoll):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Hold takes the lock, and takes it again if its file has been removed.
func (l *Lock) Hold() error {
	path := filepath.Join(l.dir, lockName)
	if l.file != nil && IsAt(path, l.info) {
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
	l.Release()
	l.file, l.info = file, info
	return nil
}

// Dir is the folder's absolute path.
func (l *Lock) Dir() string { return l.dir }

// Release may be called on a nil Lock.
func (l *Lock) Release() {
	if l != nil && l.file != nil {
		_ = l.file.Close()
		l.file = nil
	}
}
