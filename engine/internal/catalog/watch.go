package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/plugins"
)

const (
	// pollEvery is how often the folder is looked at. Polling also works on
	// network and container mounts, where notifications do not.
	pollEvery = 150 * time.Millisecond
	// batchPolls is how many polls a finished file waits for others that are still changing.
	batchPolls = 20
	// writerPolls is how many polls a file that has stopped changing waits for its writer to close it.
	writerPolls = 400
)

// A refusal is why a file's present content is not loaded.
type refusal struct {
	hash, module string // "" if the file could not be opened
	reason       string
}

// Watch starts applying the folder's changes, until ctx ends or the catalog is closed. It returns at once.
func (c *Catalog) Watch(ctx context.Context) {
	if c.opts.Folder == "" {
		return
	}
	c.watching.Store(true)
	c.jobs.Go(func() {
		defer c.watching.Store(false)
		ticker := time.NewTicker(pollEvery)
		defer ticker.Stop()
		var w watcher
		for {
			select {
			case <-ctx.Done():
				return
			case <-c.life.Done():
				return
			case <-ticker.C:
				c.poll(ctx, &w)
			}
		}
	})
}

// A watcher remembers the last poll, to tell finished files from those being written.
type watcher struct {
	last, applied map[string]moduleFile
	// still counts the polls for which a file has been unchanged but open for writing.
	still    map[string]int
	waited   int
	lastFail string
}

func (c *Catalog) poll(ctx context.Context, w *watcher) {
	files, err := c.list()
	if err != nil {
		if err.Error() != w.lastFail {
			c.log.Error("cannot read the modules folder", "error", err)
		}
		w.lastFail = err.Error()
		return
	}
	last, still := w.last, w.still
	w.last, w.still, w.lastFail = files, map[string]int{}, ""
	if last == nil || w.applied != nil && maps.EqualFunc(files, w.applied, sameStamp) {
		return
	}
	settled, quiet := maps.Clone(files), true
	for name := range last {
		if _, there := files[name]; !there { // perhaps in the middle of being replaced
			settled[name], quiet = moduleFile{unfinished: true}, false
		}
	}
	for name, f := range files {
		if sameStamp(f, w.applied[name]) {
			continue
		}
		if sameStamp(f, last[name]) {
			if w.still[name] = still[name] + 1; w.still[name] > writerPolls || !f.beingWritten() {
				continue
			}
		}
		settled[name], quiet = moduleFile{unfinished: true}, false
	}
	w.waited++
	if (quiet || w.waited > batchPolls) && c.applyFolder(ctx, settled) {
		w.applied, w.waited = settled, 0
	}
}

// CatchUp applies the files that were saved since the last poll. A command does this
// first, or a file saved just before it would be noticed after it and undo it.
func (c *Catalog) CatchUp(ctx context.Context) {
	if !c.watching.Load() {
		return
	}
	files, err := c.list()
	if err != nil {
		return // the watcher reports it
	}
	saved := false
	_ = c.inTurn(ctx, func(context.Context) error {
		for name, f := range files {
			if f.stamp == c.examined[name] {
				continue
			}
			if f.beingWritten() {
				files[name] = moduleFile{unfinished: true}
			} else {
				saved = true
			}
		}
		for name := range c.now.Load().state.Files {
			if _, there := files[name]; !there { // perhaps in the middle of being replaced
				files[name] = moduleFile{unfinished: true}
			}
		}
		return nil
	})
	if saved {
		c.applyFolder(ctx, files)
	}
}

func sameStamp(a, b moduleFile) bool { return a.stamp == b.stamp }

// An edit is what one file asks for: to load its module or its plan, or with neither, to unload what came from it.
type edit struct {
	file   string
	module *plugins.Module
	plan   *design.Plan
}

// applyFolder makes the folder's changes as one swap or, if that is refused, as many of them as it can.
// It reports false if that must be tried again, since the database does not answer.
func (c *Catalog) applyFolder(ctx context.Context, files map[string]moduleFile) bool {
	if c.opts.Folder == "" {
		return true
	}
	err := c.inTurn(ctx, func(ctx context.Context) (unrecorded error) {
		if err := c.follow(ctx); err != nil {
			return err
		}
		edits := c.editsOf(ctx, files)
		defer c.warnOfNamesakes(slices.Clone(edits))
		try := func(edits ...edit) error {
			_, err := c.apply(ctx, byFolder, func(ctx context.Context, d *draft) error { return d.edit(ctx, edits) })
			return err
		}
		if len(edits) > 1 && try(edits...) == nil {
			return nil
		}
		// One edit may clear the way for another, so go round until none succeeds.
		failures := map[string]error{}
		for before := len(edits) + 1; len(edits) < before; {
			before = len(edits)
			edits = slices.DeleteFunc(edits, func(e edit) bool {
				failures[e.file] = try(e)
				return failures[e.file] == nil
			})
		}
		for _, e := range edits {
			c.refuse(ctx, e.file, e.module, failures[e.file])
			if errors.Is(failures[e.file], ErrUnrecorded) {
				unrecorded = failures[e.file]
				delete(c.examined, e.file)
			}
		}
		return unrecorded
	})
	return err == nil
}

// warnOfNamesakes names a file that was loaded while another holds a module of the same name, as a copied source does.
func (c *Catalog) warnOfNamesakes(edits []edit) {
	files := c.now.Load().state.Files
	for _, e := range edits {
		mine, loaded := files[e.file]
		for _, other := range slices.Sorted(maps.Keys(files)) {
			if loaded && other != e.file && files[other].Module == mine.Module {
				c.log.Warn("two files hold a module of one name, and only the one saved last runs; give each its own name in sdk.Register",
					"module", mine.Module, "file", e.file, "other", other)
				break
			}
		}
	}
}

// editsOf compares the folder with the record. Deletions come first.
func (c *Catalog) editsOf(ctx context.Context, files map[string]moduleFile) (edits []edit) {
	s := c.now.Load()
	orphaned := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(s.state.Files)) {
		if _, there := files[name]; !there && !c.neverHad(name) {
			edits = append(edits, edit{file: name})
			module := s.state.Files[name].Module
			if current := s.state.Modules[module].Current; current != nil && current.File == name {
				orphaned[module] = true
			}
		}
	}
	gone := func(name string) bool { _, there := files[name]; return !there }
	maps.DeleteFunc(c.examined, func(name, _ string) bool { return gone(name) })
	c.amend(func(s *snapshot) {
		maps.DeleteFunc(s.refused, func(name string, _ refusal) bool { return gone(name) })
		maps.DeleteFunc(s.state.Refused, func(name string, _ refusedFile) bool { return gone(name) })
		c.editFolder(&s.state, func(files map[string]string) {
			maps.DeleteFunc(files, func(name, _ string) bool { return gone(name) && !design.IsDocument(name) })
		})
	})

	plans := []*design.Plan{s.plan}
	if offered := c.replan(files[design.SettingsName]); offered != nil {
		edits = append(edits, edit{file: design.SettingsName, plan: offered})
		plans = append(plans, offered)
	}

	for _, name := range slices.Sorted(maps.Keys(files)) {
		f, seen := files[name], s.state.Files[name]
		// Another file of a module takes over from one that is deleted, and a file
		// that another module or the settings stood in the way of gets a new chance.
		why, refused := s.refused[name]
		heir, blocked := orphaned[seen.Module], why.module != "" || refused && len(plans) > 1
		if name == design.SettingsName || f.unfinished || f.stamp == c.examined[name] && !heir && !blocked {
			continue
		}
		src, err := f.read()
		if f.changed() { // a later poll finds it at rest
			continue
		}
		c.examined[name] = f.stamp
		if err != nil {
			c.refuse(ctx, name, nil, err)
			continue
		}
		_, failed := s.failed[seen.Module]
		mends := failed && s.state.Modules[seen.Module].Current.Hash == seen.Hash
		hash := src.Hash()
		if (hash == seen.Hash || c.passesOver(s.state, name, hash)) && !heir && !mends {
			c.amend(func(s *snapshot) {
				s.clearRefusal(name)
				c.noteInFolder(&s.state, name, hash)
			})
			continue
		}
		if m, err := c.openUnderAny(ctx, plans, src); err != nil {
			c.refuse(ctx, name, nil, err)
		} else {
			edits = append(edits, edit{file: name, module: m})
		}
	}
	return edits
}

// openUnderAny opens a source under the last of some plans whose settings it takes.
func (c *Catalog) openUnderAny(ctx context.Context, plans []*design.Plan, src plugins.Source) (m *plugins.Module, first error) {
	for _, plan := range slices.Backward(plans) {
		m, err := c.open(ctx, plan, src)
		if err == nil {
			return m, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

func (d *draft) edit(ctx context.Context, edits []edit) error {
	// The plan goes first, since modules are opened under its settings.
	if i := slices.IndexFunc(edits, func(e edit) bool { return e.plan != nil }); i >= 0 {
		delete(d.refused, design.SettingsName)
		if err := d.checkStale(ctx, edits[i].plan); err != nil {
			return err
		}
		if err := d.redesign(ctx, edits[i].plan); err != nil {
			return err
		}
		edits = slices.Delete(slices.Clone(edits), i, i+1)
	}
	// Loads go first, so that a file that is only renamed keeps its module running.
	left := map[string]string{}
	for _, e := range edits {
		left[e.file] = d.state.Files[e.file].Module
		delete(d.state.Files, e.file)
		d.clearRefusal(e.file)
		if e.module == nil {
			continue
		}
		m, err := d.c.open(ctx, d.plan, e.module.Source())
		if err == nil {
			err = d.load(ctx, m, e.file)
		}
		if err != nil {
			return err
		}
		d.state.Files[e.file] = seenFile{e.module.Hash, e.module.Manifest.Name}
		d.c.noteInFolder(&d.state, e.file, e.module.Hash)
	}
	for _, e := range edits {
		name := left[e.file]
		if current := d.state.Modules[name].Current; current != nil && current.File == e.file && d.state.Files[e.file].Module != name {
			if err := d.unload(name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Catalog) refuse(ctx context.Context, file string, m *plugins.Module, err error) {
	if ctx.Err() != nil {
		delete(c.examined, file)
		return
	}
	if file == design.SettingsName {
		c.refusePlan(err)
		return
	}
	why := refusal{reason: err.Error()}
	if m != nil {
		why.hash, why.module = m.Hash, m.Manifest.Name
	}
	if m == nil || c.now.Load().refused[file] != why {
		c.log.Error("module file refused; what ran keeps running", "error", fmt.Errorf("%s: %w", filepath.Join(filepath.Base(c.opts.Folder), file), err))
	}
	c.amend(func(s *snapshot) {
		s.refused[file] = why
		s.noteRefused(file, nameIn(m, err), c.phase)
	})
}

func (s *snapshot) clearRefusal(file string) {
	delete(s.refused, file)
	delete(s.state.Refused, file)
}

// nameIn is the name of a module that was opened, or that failed in its set-up. For any other it is "".
func nameIn(m *plugins.Module, err error) string {
	if m != nil {
		return m.Manifest.Name
	}
	if failed, ok := errors.AsType[*plugins.SetupError](err); ok {
		return failed.Module
	}
	return ""
}
