// Package keyfile owns the certificates and keys that a server reads again when their files change.
package keyfile

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// lookEvery is how often the files are read. Reading them, unlike a notification, also follows
// the links that certbot and Kubernetes turn.
const lookEvery = 500 * time.Millisecond

// A Watcher keeps keys up to date. With a nil one, a key stays as it was first read.
type Watcher struct {
	log   *slog.Logger
	mu    sync.Mutex
	watch []*watch
}

// NewWatcher makes one.
func NewWatcher(log *slog.Logger) *Watcher { return &Watcher{log: log} }

// A Key is what some files last held that was good. Any goroutine may use it.
type Key[T any] struct{ value atomic.Pointer[T] }

// Get is its value now.
func (k *Key[T]) Get() *T { return k.value.Load() }

// A Parser makes a key of each file's content. inUse is nil at the first reading. Its error names the file.
type Parser[T any] func(files [][]byte, inUse *T) (T, error)

type watch struct {
	paths []string
	take  func(files [][]byte) error
	// used is the content that is in use, and seen what the last look has found.
	used, seen [][]byte
	problem    string
}

// Read reads a key, and has w keep it up to date.
func Read[T any](w *Watcher, parse Parser[T], paths ...string) (*Key[T], error) {
	k := &Key[T]{}
	take := func(files [][]byte) error {
		value, err := parse(files, k.Get())
		if err == nil {
			k.value.Store(&value)
		}
		return err
	}
	files, err := readAll(paths)
	if err == nil {
		err = take(files)
	}
	if err == nil && w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.watch = append(w.watch, &watch{paths: paths, take: take, used: files, seen: files})
	}
	return k, err
}

func readAll(paths []string) (files [][]byte, _ error) {
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files = append(files, data)
	}
	return files, nil
}

// Run calls Look until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	for tick := time.Tick(lookEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			w.Look()
		}
	}
}

// Look takes up what two looks in a row have found. So it passes over a file that is half written,
// and a certificate whose key has yet to follow.
func (w *Watcher) Look() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, each := range w.watch {
		each.look(w.log)
	}
}

func (w *watch) look(log *slog.Logger) {
	files, err := readAll(w.paths)
	settled := slices.EqualFunc(files, w.seen, bytes.Equal)
	w.seen = files
	if !settled {
		return
	}
	if err == nil && !slices.EqualFunc(files, w.used, bytes.Equal) {
		if err = w.take(files); err == nil {
			w.used = files
			log.Info("a changed certificate or key is in use", "files", strings.Join(w.paths, ", "))
		}
	}
	if err == nil {
		w.problem = ""
	} else if problem := err.Error() + "; the earlier one stays in use until this is mended"; problem != w.problem {
		w.problem = problem
		log.Error("a changed certificate or key is refused", "error", problem)
	}
}

// Problems lists the files that are refused.
func (w *Watcher) Problems() (problems []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, each := range w.watch {
		if each.problem != "" && !slices.Contains(problems, each.problem) {
			problems = append(problems, each.problem)
		}
	}
	return problems
}
