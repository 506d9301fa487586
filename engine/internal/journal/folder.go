package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/plugins"
)

// The limits of journals. docs/limits.md says what happens past each.
const (
	DefaultLimitMiB = 256
	MaxLimitMiB     = 16 << 10
	maxRecordings   = 8
	maxJournals     = 64
)

const ending = ".journal"

// The errors of a Folder wrap these.
var (
	ErrNotFound = errors.New("not found")
	ErrBusy     = errors.New("not now")
)

// refusal is an error of one of those kinds, in its own words.
type refusal struct {
	kind error
	text string
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.kind }

func refuse(kind error, format string, args ...any) error {
	return refusal{kind, fmt.Sprintf(format, args...)}
}

// A Folder is a server's folder of journals, and the recordings under way. Its methods may be called from any goroutine.
type Folder struct {
	Dir   string
	Realm *realm.Realm
	Host  *plugins.Host
	// Engine goes into each Header.
	Engine string
	Log    *slog.Logger

	mu     sync.Mutex
	closed bool
	// made holds this server's recordings by file name, for as long as their files are there.
	made map[string]*recording
}

type recording struct {
	*Writer
	scene string
	// closed is closed with the file.
	closed chan struct{}
}

func (r *recording) running() bool {
	select {
	case <-r.closed:
		return false
	default:
		return true
	}
}

// Info describes one journal in the folder.
type Info struct {
	Name      string    `json:"name"`
	Scene     string    `json:"scene"`
	Started   time.Time `json:"started"`
	Bytes     int64     `json:"bytes"`
	Recording bool      `json:"recording"`
	Ticks     uint64    `json:"ticks,omitempty" doc:"known until the server restarts, as is end"`
	End       string    `json:"end,omitempty" doc:"why the recording is over"`
}

// Start records a scene until Stop, the size limit or the scene's end, and for no longer than lasts unless that is 0.
// It returns once the snapshot has been written.
func (f *Folder) Start(ctx context.Context, sc *scene.Scene, limitMiB int, lasts time.Duration) (Info, error) {
	name, r, err := f.begin(sc, int64(limitMiB)<<20)
	if err != nil {
		return Info{}, err
	}
	err = f.Realm.Record(ctx, sc, r.Start)
	began := time.Now()
	if err == nil {
		err = r.Begun()
	}
	if err != nil {
		r.Stop("it could not start")
		<-r.closed
		_ = f.Delete(name)
		return Info{}, err
	}
	f.Log.Info("a recording has started", "scene", r.scene, "journal", name)
	go func() {
		if lasts > 0 {
			timer := time.AfterFunc(lasts-time.Since(began), func() { r.Stop("its time was up") })
			defer timer.Stop()
		}
		<-r.closed
		f.Log.Info("a recording is over: "+r.Progress().End, "scene", r.scene, "journal", name)
	}()
	return f.info(name)
}

func (f *Folder) begin(sc *scene.Scene, limit int64) (string, *recording, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	names, err := f.names()
	if err != nil {
		return "", nil, err
	}
	running := 0
	for name, r := range f.made {
		switch {
		case r.running() && r.scene == sc.Name():
			return "", nil, refuse(ErrBusy, "scene %s is being recorded already, to %s; end that with `hotbay record stop`", r.scene, name)
		case r.running():
			running++
		case !slices.Contains(names, name):
			delete(f.made, name)
		}
	}
	switch {
	case f.closed:
		return "", nil, refuse(ErrBusy, "the server is stopping")
	case running >= maxRecordings:
		return "", nil, refuse(ErrBusy, "%d scenes are being recorded, which is the limit; end one with `hotbay record stop`", running)
	case len(names) >= maxJournals:
		return "", nil, refuse(ErrBusy, "the server keeps %d journals, which is the limit; remove one with `hotbay record delete`", len(names))
	}
	h := Header{Realm: f.Realm.Plan().World.Realm, Scene: sc.Name(), Started: time.Now().UTC(), Without: f.Realm.Without(sc), Engine: f.Engine}
	if h.Limits, err = f.Host.Limits(f.Realm.Plan().Limits); err != nil {
		return "", nil, err
	}
	name, file, err := f.create(strings.ReplaceAll(h.Scene, "#", "-") + h.Started.Format("-20060102-150405"))
	if err != nil {
		return "", nil, fmt.Errorf("cannot make a journal: %w", err)
	}
	r := &recording{NewWriter(file, h, sc.Maps(), limit), h.Scene, make(chan struct{})}
	go func() {
		defer close(r.closed)
		if err := errors.Join(r.Wait(), file.Sync(), file.Close()); err != nil {
			f.Log.Error("a journal cannot be written; it replays as far as it got", "journal", name, "error", err)
		}
	}()
	if f.made == nil {
		f.made = map[string]*recording{}
	}
	f.made[name] = r
	return name, r, nil
}

func (f *Folder) create(stem string) (name string, file *os.File, err error) {
	if err := os.MkdirAll(f.Dir, 0o700); err != nil {
		return "", nil, err
	}
	for n := 1; ; n++ {
		name = stem + ending
		if n > 1 {
			name = fmt.Sprintf("%s-%d%s", stem, n, ending)
		}
		file, err = os.OpenFile(filepath.Join(f.Dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return name, file, err
		}
	}
}

func (f *Folder) names() (names []string, err error) {
	entries, err := os.ReadDir(f.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.Type().IsRegular() && strings.HasSuffix(entry.Name(), ending) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// Stop ends a scene's recording, and returns once its journal is whole. If that is
// over already, it describes the last one, so that a script cannot lose it to a limit.
func (f *Folder) Stop(sceneName string) (Info, error) {
	list, err := f.List()
	if err != nil {
		return Info{}, err
	}
	for _, info := range slices.Backward(list) {
		if r := f.recording(info.Name); r != nil && r.scene == sceneName {
			r.Stop("it was stopped")
			<-r.closed
			return f.info(info.Name)
		}
	}
	return Info{}, refuse(ErrNotFound, "scene %q is not being recorded; see `hotbay record list`", sceneName)
}

func (f *Folder) recording(name string) *recording {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.made[name]
}

// List describes every journal, oldest first.
func (f *Folder) List() ([]Info, error) {
	names, err := f.names()
	list := []Info{}
	for _, name := range names {
		if info, err := f.info(name); err == nil {
			list = append(list, info)
		}
	}
	slices.SortStableFunc(list, func(a, b Info) int { return a.Started.Compare(b.Started) })
	return list, err
}

func (f *Folder) info(name string) (Info, error) {
	info := Info{Name: name}
	// Asked first, so that the size of one that is over is final.
	if r := f.recording(name); r != nil {
		info.Recording = r.running()
		progress := r.Progress()
		info.Scene, info.Ticks, info.End = r.scene, progress.Ticks, progress.End
	}
	file, err := f.Open(name)
	if err != nil {
		return info, err
	}
	defer file.Close()
	stat, err := file.Stat()
	if err != nil {
		return info, err
	}
	info.Bytes, info.Started = stat.Size(), stat.ModTime().UTC()
	if h, err := readHeader(file); err == nil {
		info.Scene, info.Started = h.Scene, h.Started
	}
	return info, nil
}

func (f *Folder) path(name string) (string, error) {
	names, err := f.names()
	if err == nil && !slices.Contains(names, name) {
		err = refuse(ErrNotFound, "there is no journal %q; see `hotbay record list`", name)
	}
	return filepath.Join(f.Dir, name), err
}

// Open opens a journal for reading. One that is being recorded reads as one that a crash has cut.
func (f *Folder) Open(name string) (*os.File, error) {
	path, err := f.path(name)
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

// Delete removes a journal that is not being recorded.
func (f *Folder) Delete(name string) error {
	path, err := f.path(name)
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if r := f.made[name]; r != nil && r.running() {
		return refuse(ErrBusy, "%s is being recorded; end that first with `hotbay record stop`", name)
	}
	delete(f.made, name)
	return os.Remove(path)
}

// Close ends every recording, and waits for its file unless ctx ends first.
func (f *Folder) Close(ctx context.Context) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	for name, r := range f.made {
		r.Stop("the server stopped")
		select {
		case <-r.closed:
		case <-ctx.Done():
			if r.running() {
				return fmt.Errorf("the journal %s is cut short: %w", name, ctx.Err())
			}
		}
	}
	return nil
}
