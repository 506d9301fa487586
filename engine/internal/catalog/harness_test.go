package catalog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog/catalogtest"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A rig is a catalog over temporary folders, which a test can restart and whose watcher it steps.
type rig struct {
	*Catalog
	t       *testing.T
	options Options
	shelf   *catalogtest.Shelf
	watcher watcher
	writes  int64
	// stepped leaves it to the test to call Step.
	stepped bool
}

func newRig(t *testing.T, configure ...func(*Options)) *rig {
	t.Helper()
	host, err := plugins.NewHost(plugins.HostOptions{})
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{t: t, shelf: &catalogtest.Shelf{}}
	r.options = Options{Host: host, Folder: t.TempDir(), Dir: t.TempDir(), Shelf: r.shelf}
	for _, f := range configure {
		f(&r.options)
	}
	r.restart()
	t.Cleanup(func() { r.Close(); host.Close() })
	return r
}

// A nosyHost tells of each module that has given its name.
type nosyHost struct {
	Host
	named func(module string)
}

func (h nosyHost) OpenUnder(ctx context.Context, own plugins.Limits, src plugins.Source, settings func(string) []byte) (*plugins.Module, error) {
	return h.Host.OpenUnder(ctx, own, src, func(module string) []byte {
		h.named(module)
		return settings(module)
	})
}

// stored counts the versions on the shelf.
func (r *rig) stored() (n int) {
	for name := range r.shelf.Files() {
		if strings.HasPrefix(name, codeFiles) {
			n++
		}
	}
	return n
}

func (r *rig) recorded() state {
	s, _ := r.archive.record(r.t.Context())
	return s
}

func (r *rig) restart() {
	r.t.Helper()
	if r.Catalog != nil {
		r.Close()
	}
	c, err := Open(r.t.Context(), r.options)
	if err != nil {
		r.t.Fatal(err)
	}
	r.Catalog, r.watcher = c, watcher{}
	if !r.stepped {
		c.Judge()
	}
}

func module(name, version string) plugins.Source { return withSchema(name, version, 0, 0) }

func withSchema(name, version string, schema, downTo uint32) plugins.Source {
	return catalogtest.Source(abi.Manifest{Name: name, Version: version, Schema: schema, DownTo: downTo,
		Subscriptions: []abi.Subscription{{ID: 5000, Senders: abi.FromClients}}})
}

func declaring(name, version string, audience abi.Audience) plugins.Source {
	return catalogtest.Source(abi.Manifest{Name: name, Version: version, Attributes: []abi.Attribute{{Name: "gold", Audience: audience}}})
}

func (r *rig) load(sources ...plugins.Source) []Change {
	r.t.Helper()
	changes, err := r.Load(r.t.Context(), sources...)
	if err != nil {
		r.t.Fatal(err)
	}
	return changes
}

func (r *rig) must(_ Change, err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// text writes a set as "a@1 b@2<3 c@1!", for a version that migrates down from 3, and one in quarantine.
func text(s *Set) string {
	var words []string
	for _, e := range s.Modules {
		word := e.Module.Manifest.Name + "@" + e.Module.Manifest.Version
		if e.Down != nil {
			word += "<" + e.Down.Manifest.Version
		}
		if e.Quarantined {
			word += "!"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func (r *rig) want(set string) {
	r.t.Helper()
	if got := text(r.Current()); got != set {
		r.t.Fatalf("loaded: %q, want %q; refused: %v", got, set, r.Refused())
	}
}

func (r *rig) await(set string) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); text(r.Current()) != set && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	r.want(set)
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("error %v, want one with %q", err, word)
		}
	}
}

// write gives each write a time of its own, as saves that are a poll apart have.
func (r *rig) write(name string, data []byte) {
	r.t.Helper()
	path := filepath.Join(r.options.Folder, name)
	r.writes++
	at := time.Unix(r.writes, 0)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644), os.Chtimes(path, at, at)); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) remove(name string) {
	r.t.Helper()
	if err := os.Remove(filepath.Join(r.options.Folder, name)); err != nil {
		r.t.Fatal(err)
	}
}

// settle polls often enough for a finished change to take effect.
func (r *rig) settle() {
	for range 3 {
		r.poll(r.t.Context(), &r.watcher)
	}
}

// A target notes what is done to it.
type target struct {
	prepare  func(context.Context, *Set) error
	onSwitch func()

	mu     sync.Mutex
	events []string
}

type pending struct {
	*target
	set *Set
}

func (t *target) note(event string, s *Set) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.events = append(t.events, fmt.Sprintf("%s[%s]", event, text(s)))
}

// take returns the events since it was last called.
func (t *target) take() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer func() { t.events = nil }()
	return strings.Join(t.events, " ")
}

func (t *target) Prepare(ctx context.Context, next *Set) (Pending, error) {
	if t.prepare != nil {
		if err := t.prepare(ctx, next); err != nil {
			return nil, err
		}
	}
	t.note("prepare", next)
	return pending{t, next}, nil
}

func (p pending) Switch() {
	if p.onSwitch != nil {
		p.onSwitch()
	}
	p.note("switch", p.set)
}

func (p pending) Abort() { p.note("abort", p.set) }

func (r *rig) attach() *target {
	r.t.Helper()
	t := &target{}
	if _, err := r.Attach(r.t.Context(), t); err != nil {
		r.t.Fatal(err)
	}
	t.take()
	return t
}
