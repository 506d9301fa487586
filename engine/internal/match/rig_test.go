package match_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/plugins"
)

var sharedHost *plugins.Host

func TestMain(m *testing.M) {
	var err error
	if sharedHost, err = plugins.NewHost(plugins.HostOptions{Limits: plugins.Limits{SetupTimeoutMS: 60_000}}); err != nil {
		panic(err)
	}
	defer sharedHost.Close()
	m.Run()
}

// holdProbe keeps the compiled probe in the host from one test to the next.
var holdProbe = sync.OnceValue(func() error {
	code, err := probe(false)
	if err == nil {
		_, err = sharedHost.Open(context.Background(), plugins.Source{Code: code}, nil)
	}
	return err
})

func probe(process bool) ([]byte, error) {
	path, err := enginetest.Build("testdata/probe", process)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// A rig is a service with the probe's rules, on a clock that the test moves.
type rig struct {
	*match.Service
	t       *testing.T
	catalog *catalog.Catalog
	detach  func()
	elapsed atomic.Int64
	// onLog, if set, runs in the middle of a round whose rule logs.
	onLog func(line string)

	mu     sync.Mutex
	news   []string
	placed []match.Result
}

func newRig(t *testing.T, change func(*match.Settings)) *rig {
	r, settings := &rig{t: t}, match.DefaultSettings()
	if settings.RuleTimeoutMS = 60_000; change != nil {
		change(&settings)
	}
	r.must(holdProbe())
	var err error
	r.catalog, err = catalog.Open(t.Context(), catalog.Options{Host: sharedHost, AllowProcessUpload: true, Logger: slog.New(slog.DiscardHandler)})
	r.must(err)
	t.Cleanup(r.catalog.Close)
	r.catalog.Judge()
	r.Service = match.New(match.Options{
		Settings: settings, Catalog: r.catalog, Logger: slog.New(slog.NewTextHandler(r, nil)), Place: r.place,
		Now: func() time.Time { return time.Unix(1e9, r.elapsed.Load()) },
		End: func(t match.Ticket, code match.Code) { r.note(fmt.Sprint(t.ID, ":", code)) },
	})
	r.detach, err = r.catalog.Attach(t.Context(), r)
	r.must(err)
	t.Cleanup(func() { r.detach(); r.Close() })
	r.load("a", false)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) load(label string, process bool) {
	r.t.Helper()
	code, err := probe(process)
	r.must(err)
	_, err = r.catalog.Load(r.t.Context(), plugins.Source{Code: code, Files: map[string][]byte{"label": []byte(label)}})
	r.must(err)
}

func (r *rig) Write(line []byte) (int, error) {
	if r.onLog != nil {
		r.onLog(string(line))
	}
	return len(line), nil
}

func (r *rig) note(news string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.news = append(r.news, news)
}

func (r *rig) place(result match.Result) {
	r.mu.Lock()
	r.placed = append(r.placed, result)
	r.mu.Unlock()
	r.note(fmt.Sprintf("%d-%d=%s", result.Teams[0][0].ID, result.Teams[1][0].ID, result.Data))
}

// ticket is for one player, who has the ticket's ID.
func ticket(id uint64, activity, data string) match.Ticket {
	return match.Ticket{ID: id, Realm: "north", Activity: activity, Template: "arena", Data: []byte(data), Members: []match.Member{{Player: id, Sequence: 1}}}
}

func (r *rig) file(activity string, ids ...uint64) {
	for _, id := range ids {
		r.File([]match.Ticket{ticket(id, activity, "")})
	}
}

// expect plays a round after a while, and compares the matches ("1-2=data") and ends ("3:code") since the last one.
func (r *rig) expect(after time.Duration, want string) {
	r.t.Helper()
	r.elapsed.Add(int64(after))
	r.Round(r.t.Context())
	slices.Sort(r.news)
	if got := strings.Join(r.news, " "); got != want {
		r.t.Errorf("got %q, want %q", got, want)
	}
	r.news = nil
}
