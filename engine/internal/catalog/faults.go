package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/plugins"
)

const (
	// A module that faults by itself strikeLimit times within strikeWindow is taken out.
	strikeLimit  = 5
	strikeWindow = time.Minute
	// probation is for how long after a load that means a rollback rather than quarantine.
	probation = 5 * time.Minute
	// maxReports is how many reports are kept of modules' own faults, and how many of those
	// that players caused, so that a player cannot push the former out.
	maxReports = 100
	// maxUnwritten is how many reports may wait for the log and the disk. More are only listed and counted.
	maxUnwritten  = 256
	maxReportText = 32 << 10
	// A version's faults are a problem until it has had none for calmAfter. Up to maxVictims players are counted.
	calmAfter  = 15 * time.Minute
	maxVictims = 1000
)

// A FaultReport says where a call into a module ended abnormally.
type FaultReport struct {
	// Number counts the server's faults. Report sets it.
	Number uint64    `json:"number"`
	Time   time.Time `json:"time"`
	Module string    `json:"module"`
	// Version is the label that goes with Hash. Report sets it.
	Version string `json:"version,omitempty"`
	Hash    string `json:"hash"`
	Scene   string `json:"scene,omitempty"`
	Message uint16 `json:"message"`
	Player  uint64 `json:"player,string,omitempty"`
	Account uint64 `json:"account,string,omitempty"`
	// Own is set when no player caused the fault. Only these count against a module.
	Own   bool           `json:"own"`
	Fault *plugins.Fault `json:"fault"`
}

type faults struct {
	dir       string
	log       *slog.Logger
	unwritten chan FaultReport
	verdict   chan struct{}

	mu      sync.Mutex
	number  uint64
	reports []FaultReport // oldest first
	dropped uint64
	tallies map[string]*tally // by hash
}

// A tally is the faults of one version that runs.
type tally struct {
	module  string
	count   uint64
	strikes []time.Time
	guilty  bool
	last    time.Time
	victims map[uint64]bool // the players whose actions it faulted on
}

// problem describes a version that has faulted lately. It is "" for any other.
func (t *tally) problem() string {
	if time.Since(t.last) > calmAfter {
		return ""
	}
	return fmt.Sprintf("module %s is faulting (faults: %d, players affected: %d, the last %v ago); see `hotbay module faults %[1]s`",
		t.module, t.count, len(t.victims), time.Since(t.last).Round(time.Second))
}

func (f *faults) problems() (problems []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, t := range f.tallies {
		if problem := t.problem(); problem != "" {
			problems = append(problems, problem)
		}
	}
	slices.Sort(problems)
	return problems
}

func openFaults(dir string, log *slog.Logger) (*faults, error) {
	f := &faults{log: log, unwritten: make(chan FaultReport, maxUnwritten), verdict: make(chan struct{}, 1), tallies: map[string]*tally{}}
	if dir == "" {
		return f, nil
	}
	f.dir = filepath.Join(dir, "faults")
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the folder for fault reports: %w", err)
	}
	files, _ := os.ReadDir(f.dir)
	for _, file := range files {
		var r FaultReport
		if data, err := os.ReadFile(filepath.Join(f.dir, file.Name())); err == nil && json.Unmarshal(data, &r) == nil && r.Fault != nil {
			f.number = max(f.number, r.Number)
			f.add(r)
		}
	}
	return f, nil
}

// Report lists, logs and files a fault, and counts it against the module if it is its own. It never blocks.
func (c *Catalog) Report(r FaultReport) {
	now := time.Now()
	if r.Time.IsZero() {
		r.Time = now
	}
	fault := plugins.Fault{Kind: "unknown"}
	if r.Fault != nil {
		fault = plugins.Fault{Kind: r.Fault.Kind, Message: clip(r.Fault.Message), Stack: clip(r.Fault.Stack)}
	}
	r.Time, r.Fault = r.Time.UTC(), &fault
	for _, change := range c.now.Load().state.Modules[r.Module].History {
		if change.Hash == r.Hash {
			r.Version = change.Version
		}
	}

	f := c.faults
	f.mu.Lock()
	defer f.mu.Unlock()
	f.number++
	r.Number = f.number
	f.add(r)
	select {
	case f.unwritten <- r:
	default:
		f.dropped++
	}
	entry, live := c.now.Load().live[r.Module]
	if !live || !entry.runs(r.Hash) {
		return
	}
	t := f.tallies[r.Hash]
	if t == nil {
		t = &tally{module: r.Module, victims: map[uint64]bool{}}
		f.tallies[r.Hash] = t
	}
	t.count++
	t.last = now
	if r.Player != 0 && len(t.victims) < maxVictims {
		t.victims[r.Player] = true
	}
	if !r.Own || entry.Quarantined {
		return
	}
	t.strikes = pushed(t.strikes, now, strikeLimit)
	if len(t.strikes) == strikeLimit && now.Sub(t.strikes[0]) <= strikeWindow {
		t.guilty = true
		select {
		case f.verdict <- struct{}{}:
		default:
		}
	}
}

func clip(s string) string {
	if len(s) > maxReportText {
		return strings.ToValidUTF8(s[:maxReportText], "") + "…"
	}
	return s
}

func (f *faults) add(r FaultReport) {
	f.reports = append(f.reports, r)
	alike := 0
	for i := len(f.reports) - 1; i >= 0; i-- {
		if f.reports[i].Own == r.Own {
			if alike++; alike > maxReports {
				f.reports = slices.Delete(f.reports, i, i+1)
			}
		}
	}
}

func (e Entry) runs(hash string) bool {
	return slices.ContainsFunc(e.Versions(), func(m *plugins.Module) bool { return m.Hash == hash })
}

// forgive drops the tallies of the versions that a swap ends, starts anew, or takes into quarantine or out of it.
func (f *faults) forgive(before, after map[string]Entry) {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.tallies, func(hash string, t *tally) bool {
		was, is := before[t.module], after[t.module]
		return is.Module != was.Module || is.Quarantined != was.Quarantined || is.Module == nil || !is.runs(hash)
	})
}

// Faults returns the kept reports, newest first: one module's, or with "" all.
func (c *Catalog) Faults(module string) []FaultReport {
	c.faults.mu.Lock()
	defer c.faults.mu.Unlock()
	found := []FaultReport{}
	for _, r := range slices.Backward(c.faults.reports) {
		if module == "" || r.Module == module {
			found = append(found, r)
		}
	}
	return found
}

// write logs and files the reports until ctx has ended and none is left.
func (f *faults) write(ctx context.Context) {
	for {
		select {
		case r := <-f.unwritten:
			f.writeOne(r)
		case <-ctx.Done():
			for range len(f.unwritten) {
				f.writeOne(<-f.unwritten)
			}
			return
		}
	}
}

func reportFile(r FaultReport) string { return fmt.Sprintf("%012d.json", r.Number) }

func (f *faults) writeOne(r FaultReport) {
	attrs := []any{"module", r.Module, "fault", r.Fault.Error(), "scene", r.Scene, "message", r.Message, "report", r.Number}
	if !r.Own {
		attrs = append(attrs, "player", r.Player, "account", r.Account)
	}
	if r.Fault.Stack != "" {
		attrs = append(attrs, "stack", r.Fault.Stack)
	}
	f.log.Error("module faulted", attrs...)

	f.mu.Lock()
	dropped, kept := f.dropped, map[string]bool{}
	f.dropped = 0
	for _, r := range f.reports {
		kept[reportFile(r)] = true
	}
	f.mu.Unlock()
	if dropped > 0 {
		f.log.Warn("faults came faster than they could be logged", "skipped", dropped)
	}
	if f.dir == "" {
		return
	}
	data, _ := json.MarshalIndent(r, "", "  ") // it holds nothing that cannot be encoded
	err := os.WriteFile(filepath.Join(f.dir, reportFile(r)), append(data, '\n'), 0o600)
	files, _ := os.ReadDir(f.dir)
	for _, file := range files {
		if strings.HasSuffix(file.Name(), ".json") && !kept[file.Name()] {
			err = errors.Join(err, os.Remove(filepath.Join(f.dir, file.Name())))
		}
	}
	if err != nil {
		f.log.Warn("cannot keep the fault report", "error", err)
	}
}

// Judge starts taking out the modules that keep faulting by themselves, until the catalog is closed. It returns at once.
func (c *Catalog) Judge() { c.jobs.Go(c.judge) }

func (c *Catalog) judge() {
	for {
		select {
		case <-c.life.Done():
			return
		case <-c.faults.verdict:
			c.takeOutGuilty()
		}
	}
}

// Step is one turn of Judge, for a caller with a clock of its own.
func (c *Catalog) Step() {
	select {
	case <-c.faults.verdict:
		c.takeOutGuilty()
	default:
	}
}

func (c *Catalog) takeOutGuilty() {
	// The verdicts are read in turn, so that a load that came first has cleared its module's.
	_ = c.inTurn(c.life, func(ctx context.Context) error {
		guilty := map[string]string{}
		c.faults.mu.Lock()
		for hash, t := range c.faults.tallies {
			if t.guilty {
				guilty[t.module], t.guilty, t.strikes = hash, false, nil
			}
		}
		c.faults.mu.Unlock()
		for _, name := range slices.Sorted(maps.Keys(guilty)) {
			c.takeOut(ctx, name, guilty[name])
		}
		return nil
	})
}

func (c *Catalog) takeOut(ctx context.Context, name, hash string) {
	s := c.now.Load()
	entry, live := s.live[name]
	if !live || !entry.runs(hash) || entry.Quarantined {
		return
	}
	var cause string
	switch last, _ := s.lastChange(name); {
	case s.debugged[name] || entry.Module.Hash != hash || last.onProbation():
		cause = name
	case s.retuned(name):
		cause = design.SettingsName
	}
	if cause != "" {
		_, err := c.apply(ctx, byFaults, func(ctx context.Context, d *draft) error { return d.rollback(ctx, cause) })
		if err == nil || ctx.Err() != nil {
			return
		}
		c.log.Error("module keeps faulting and cannot be rolled back", "module", name, "error", err)
	}
	_, err := c.apply(ctx, byFaults, func(_ context.Context, d *draft) error { d.quarantine(name); return nil })
	if err != nil && ctx.Err() == nil {
		c.log.Error("module keeps faulting and cannot be quarantined", "module", name, "error", err)
	}
}
