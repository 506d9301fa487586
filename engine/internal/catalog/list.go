package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// firstMessage is the lowest ID that is not an engine event.
const firstMessage = 256

// Info describes a module to an operator.
type Info struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Runtime string `json:"runtime"`
	// State is "running", "quarantined", "unloaded", or "failed" for a recorded module that could not be opened.
	State string `json:"state"`
	// Messages and Events are the subscribed IDs: the game's, and the engine's.
	Messages      []uint16       `json:"messages"`
	Events        []uint16       `json:"events"`
	Subscriptions []Subscription `json:"subscriptions"`
	Attributes    []string       `json:"attributes"`
	Provides      []string       `json:"provides"`
	DataFiles     []string       `json:"data_files"`
	Hash          string         `json:"hash"`
	Schema        uint32         `json:"schema"`
	// Origin is the file in the modules folder, "upload" or "debugger".
	Origin string    `json:"origin"`
	Since  time.Time `json:"since"`
	// Previous is the version that a rollback returns to.
	Previous     string `json:"previous,omitempty"`
	PreviousHash string `json:"previous_hash,omitempty"`
	// Problem is why the module, or the newer content of its file, is not running, or that it keeps faulting.
	Problem string `json:"problem,omitempty"`
	// Faults counts those of this version since it was loaded or the server started, and LastFault is its latest report.
	Faults    uint64       `json:"faults"`
	LastFault *FaultReport `json:"last_fault,omitempty"`
	Canary    *CanaryInfo  `json:"canary,omitempty"`
}

// CanaryInfo describes a module's canary.
type CanaryInfo struct {
	Version string   `json:"version"`
	Hash    string   `json:"hash"`
	Scenes  []string `json:"scenes"`
	// Share is the percentage of a template's new instances that it takes.
	Share int `json:"share"`
}

// A Subscription is an abi.Subscription, as an operator reads it.
type Subscription struct {
	ID          uint16 `json:"id"`
	Priority    int32  `json:"priority"`
	FromClients bool   `json:"from_clients"`
	FromModules bool   `json:"from_modules"`
	OnMirror    bool   `json:"on_mirror"`
}

// List describes the loaded modules, by name.
func (c *Catalog) List() []Info {
	s := c.now.Load()
	list := []Info{}
	for _, name := range slices.Sorted(maps.Keys(s.state.Modules)) {
		if s.state.Modules[name].Current != nil || s.debugged[name] {
			list = append(list, s.info(name))
		}
	}
	for i := range list {
		reports := c.Faults(list[i].Name)
		if last := slices.IndexFunc(reports, func(r FaultReport) bool { return r.Hash == list[i].Hash }); last >= 0 {
			list[i].LastFault = &reports[last]
		}
		c.faults.mu.Lock()
		if t := c.faults.tallies[list[i].Hash]; t != nil {
			list[i].Faults = t.count
			list[i].Problem = cmp.Or(list[i].Problem, t.problem())
		}
		c.faults.mu.Unlock()
		list[i].Problem = cmp.Or(list[i].Problem, s.state.Modules[list[i].Name].retreat())
	}
	return list
}

// Unloaded describes the modules that have been unloaded, by name, each in its last version.
func (c *Catalog) Unloaded() (list []Info) {
	s := c.now.Load()
	for _, name := range slices.Sorted(maps.Keys(s.state.Modules)) {
		if s.state.Modules[name].Current == nil && !s.debugged[name] && s.previous(name) != nil {
			info := s.info(name)
			info.State = "unloaded"
			list = append(list, info)
		}
	}
	return list
}

// retreat describes the engine's own rollback, while that is recent and the last change.
func (r record) retreat() string {
	n := len(r.History)
	if n < 2 {
		return ""
	}
	bad, back := r.History[n-2], r.History[n-1]
	if back.By != byFaults || back.Action != RolledBack || time.Since(back.Time) > calmAfter {
		return ""
	}
	return fmt.Sprintf("%s %s (%s) kept causing faults, so the engine has rolled it back to %s (%s); see `hotbay module faults`",
		bad.Name, bad.Version, short(bad.Hash), back.Version, short(back.Hash))
}

func (s *snapshot) info(name string) Info {
	r := s.state.Modules[name]
	entry, live := s.live[name]
	v := cmp.Or(r.Current, s.previous(name))
	if s.debugged[name] {
		v = new(versionOf(entry.Module, "debugger"))
	}
	info := Info{
		Name: name, Version: v.Version, Runtime: v.Runtime, State: "running", Hash: v.Hash, Schema: v.Schema,
		Origin: cmp.Or(v.File, "upload"), Problem: s.failed[name],
		Messages: []uint16{}, Events: []uint16{}, Subscriptions: []Subscription{}, Attributes: []string{}, Provides: []string{}, DataFiles: []string{},
	}
	if previous := s.previous(name); previous != nil {
		info.Previous, info.PreviousHash = previous.Version, previous.Hash
	}
	if t := r.Canary; t != nil {
		info.Canary = &CanaryInfo{t.Version.Version, t.Version.Hash, t.Scenes, t.Share}
	}
	if len(r.History) > 0 {
		info.Since = r.History[len(r.History)-1].Time
	}
	for file, why := range s.refused {
		if info.Problem == "" && (why.module == name || s.state.Files[file].Module == name) {
			info.Problem = file + ": " + why.reason
		}
	}
	if _, failed := s.failed[name]; failed {
		info.State = "failed"
	} else if entry.Quarantined {
		info.State = "quarantined"
		info.Problem = cmp.Or(info.Problem, quarantined(name))
	}
	if !live {
		return info
	}
	manifest := &entry.Module.Manifest
	for _, sub := range manifest.Subscriptions {
		info.Subscriptions = append(info.Subscriptions,
			Subscription{sub.ID, sub.Priority, sub.Senders&abi.FromClients != 0, sub.Senders&abi.FromModules != 0, sub.OnMirror})
		if sub.ID >= firstMessage {
			info.Messages = append(info.Messages, sub.ID)
		} else {
			info.Events = append(info.Events, sub.ID)
		}
	}
	slices.Sort(info.Messages)
	slices.Sort(info.Events)
	info.Messages, info.Events = slices.Compact(info.Messages), slices.Compact(info.Events)
	for _, a := range manifest.Attributes {
		info.Attributes = append(info.Attributes, a.Name)
	}
	for _, p := range manifest.Provides {
		info.Provides = append(info.Provides, roleName(p.Role)+" "+p.Name)
	}
	info.DataFiles = slices.AppendSeq(info.DataFiles, maps.Keys(entry.Module.Files))
	slices.Sort(info.DataFiles)
	return info
}

func quarantined(name string) string {
	return "module " + name + " is quarantined, since it kept faulting, and its messages are refused; " +
		"to bring it back, load a mended version or the same one again, or roll it back"
}

// Problems describes all that is wrong with the modules, a line for each.
func (c *Catalog) Problems() []string {
	problems := []string{}
	if err := c.Missing(); err != nil {
		problems = strings.Split(err.Error(), "\n")
	}
	for _, m := range c.List() {
		switch m.State {
		case "failed":
			problems = append(problems, m.Problem)
		case "quarantined":
			problems = append(problems, quarantined(m.Name))
		}
	}
	s := c.now.Load()
	for _, records := range []map[string]record{s.state.Modules, s.state.Documents} {
		for _, name := range slices.Sorted(maps.Keys(records)) {
			if retreat := records[name].retreat(); retreat != "" {
				problems = append(problems, retreat)
			}
		}
	}
	for _, f := range c.Refused() {
		if f.File == design.SettingsName {
			problems = append(problems, strings.Split(f.Reason, "\n")...) // each names its own file
		} else {
			problems = append(problems, f.File+": "+f.Reason)
		}
	}
	if pending := s.pending; len(pending) > 0 {
		problems = append(problems, "these settings change only with a restart: "+listOf(pending))
	}
	return append(problems, c.faults.problems()...)
}

// A RefusedFile is a file of the modules folder whose present content is not loaded.
type RefusedFile struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

// Refused returns the folder's refused files, by name.
func (c *Catalog) Refused() []RefusedFile {
	list := []RefusedFile{}
	for file, why := range c.now.Load().refused {
		list = append(list, RefusedFile{file, why.reason})
	}
	slices.SortFunc(list, func(a, b RefusedFile) int { return strings.Compare(a.File, b.File) })
	return list
}

// History returns what has happened to a module or a document, or with "" to all of them, newest first.
func (c *Catalog) History(name string) ([]Change, error) {
	s := c.now.Load().state
	r, known := s.records(name)[name]
	if !known && name != "" {
		return nil, unknown(name)
	}
	history := append([]Change{}, r.History...)
	if name == "" {
		for _, records := range []map[string]record{s.Modules, s.Documents} {
			for _, name := range slices.Sorted(maps.Keys(records)) {
				history = append(history, records[name].History...)
			}
		}
		slices.SortStableFunc(history, func(a, b Change) int { return a.Time.Compare(b.Time) })
	}
	slices.Reverse(history)
	return history, nil
}
