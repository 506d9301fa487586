package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/plugins"
)

// A SourceError says which of the sources of an upload is at fault.
type SourceError struct {
	Index int
	Err   error
}

func (e *SourceError) Error() string { return e.Err.Error() }
func (e *SourceError) Unwrap() error { return e.Err }

var errNoModule = errors.New("not a module: it is neither WASM nor a program; make one with `hotbay build`")

// OtherFiles says what becomes of the data files that a module has and its upload lacks.
type OtherFiles string

// The choices. With RefuseOthers, such an upload is an ErrConflict that names the files.
const (
	RefuseOthers OtherFiles = ""
	KeepOthers   OtherFiles = "keep"
	RemoveOthers OtherFiles = "remove"
)

// Terms say what an upload may do.
type Terms struct {
	Others OtherFiles
	// Force loads what would be an ErrBreaks.
	Force bool
	// Canary, if it names scenes, keeps the modules to those.
	Canary Trial
}

// Load is Upload for sources that are complete.
func (c *Catalog) Load(ctx context.Context, sources ...plugins.Source) ([]Change, error) {
	return c.Upload(ctx, Terms{Others: RemoveOthers}, sources...)
}

// Upload takes sources and, as one swap, loads each or replaces the module
// of its name. It returns a change for each, when every target has switched.
func (c *Catalog) Upload(ctx context.Context, terms Terms, sources ...plugins.Source) ([]Change, error) {
	if len(sources) == 0 {
		return nil, errors.New("no module was given")
	}
	for i, src := range sources {
		if err := c.mayUpload(src); err != nil {
			return nil, &SourceError{i, err}
		}
	}
	return c.change(ctx, byOperator, func(ctx context.Context, d *draft) error {
		d.force = terms.Force
		for i, src := range sources {
			m, err := d.openUpload(ctx, src, terms.Others)
			if err == nil && len(terms.Canary.Scenes) > 0 {
				err = d.try(m, terms.Canary)
			} else if err == nil {
				err = d.load(ctx, m, "")
			}
			if err != nil {
				return &SourceError{i, err}
			}
		}
		return nil
	})
}

func (c *Catalog) mayUpload(src plugins.Source) error {
	switch {
	case src.Runtime() == "":
		return errNoModule
	case src.Runtime() != plugins.WASM && !c.opts.AllowProcessUpload:
		return ErrNative
	}
	return nil
}

// openUpload opens a source a first time to learn its name, which even a module that misses a data file gives.
func (d *draft) openUpload(ctx context.Context, src plugins.Source, others OtherFiles) (*plugins.Module, error) {
	m, err := d.c.open(ctx, d.plan, src)
	name := nameIn(m, err)
	had := d.dataFiles(name)
	lacking := absent(had, src.Files)
	if len(lacking) == 0 || others == RemoveOthers {
		return m, err
	}
	if others != KeepOthers {
		return nil, fmt.Errorf("%w: module %s has data files that this upload lacks: %s", ErrConflict, name, listOf(lacking))
	}
	// A file that is sent in another letter case is the same one to its author, so it replaces the old content.
	spelling := map[string]string{}
	for _, name := range lacking {
		spelling[strings.ToLower(name)] = name
	}
	files := maps.Clone(had)
	for name, content := range src.Files {
		if _, known := had[name]; !known {
			name = cmp.Or(spelling[strings.ToLower(name)], name)
		}
		files[name] = content
	}
	return d.c.open(ctx, d.plan, plugins.Source{Code: src.Code, Files: files})
}

// dataFiles are those of a module's current version.
func (d *draft) dataFiles(name string) map[string][]byte {
	if _, failed := d.failed[name]; failed {
		src, _ := d.c.archive.module(d.c.life, *d.state.Modules[name].Current) // a lost copy has nothing to lose
		return src.Files
	}
	if entry, live := d.live[name]; live {
		return entry.Module.Files
	}
	return nil
}

// absent lists the files of before that after lacks, in order.
func absent(before, after map[string][]byte) (names []string) {
	for name := range before {
		if _, there := after[name]; !there {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// maxListed is how many files a message names.
const maxListed = 20

func listOf(names []string) string {
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
	return strings.Join(names, ", ")
}
