package catalog

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/plugins"
)

// A Shelf is where a realm keeps named files for its catalog.
type Shelf interface {
	// File is nil if there is none of the name.
	File(ctx context.Context, name string) ([]byte, error)
	// Revision counts the calls of SaveFiles that have saved.
	Revision(ctx context.Context) (uint64, error)
	// SaveFiles saves all or none, and deletes those that are nil. It reports false unless the shelf is at the revision.
	SaveFiles(ctx context.Context, revision uint64, files map[string][]byte) (bool, error)
}

// The shelf holds the record as JSON. Beside it, each compressed and named by its hash, are the modules' code, the
// tar files of their data, and the documents.
const (
	recordFile  = "record"
	codeFiles   = "code/"
	dataFiles   = "data/"
	designFiles = "design/"
)

// errOvertaken is for a change that another server's has come before.
var errOvertaken = errors.New("another change has come first; try again")

var errUnread = errors.New("its stored copy cannot be read")

// An archive keeps the record and its versions on a shelf.
type archive struct {
	shelf Shelf
	// loose holds the files that wait for the record which names them, or all of them where there is no shelf.
	loose map[string][]byte
	// unsound holds the files that could not be read, and so are saved again when their version is loaded again.
	unsound sync.Map
}

func newArchive(shelf Shelf) *archive { return &archive{shelf: shelf, loose: map[string][]byte{}} }

// open reads the record. dir is where format 1 kept it.
func (a *archive) open(ctx context.Context, dir string) (state, error) {
	s, err := a.record(ctx)
	if err != nil || a.shelf == nil || dir == "" {
		return s, err
	}
	return a.migrate(ctx, s, dir)
}

func (a *archive) record(ctx context.Context) (s state, err error) {
	var data []byte
	if a.shelf != nil {
		data, err = a.shelf.File(ctx, recordFile)
	}
	if s = (state{Generation: 1}).clone(); data != nil {
		s, err = parseState(data)
	}
	if err != nil {
		return s, fmt.Errorf("the record of what is loaded: %w", err)
	}
	return s, nil
}

func (s state) files() map[string]bool {
	names := map[string]bool{}
	for _, r := range s.Modules {
		for _, v := range r.versions() {
			names[codeFiles+v.Code], names[dataFiles+v.Hash] = true, true
		}
	}
	for _, r := range s.Documents {
		for _, v := range r.versions() {
			names[designFiles+v.Hash] = true
		}
	}
	return names
}

// save writes next in place of before, with the files that it is the first to name and without those that it drops.
func (a *archive) save(ctx context.Context, before state, next *state) error {
	next.Format, next.Revision = StateFormat, before.Revision+1
	if a.shelf == nil {
		return nil
	}
	files := a.changedFiles(ctx, before, next)
	record, err := json.Marshal(next)
	files[recordFile] = record
	saved := false
	if err == nil {
		// Once it is asked for, the outcome must be known.
		saved, err = a.shelf.SaveFiles(context.WithoutCancel(ctx), before.Revision, files)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnrecorded, err)
	} else if !saved {
		return errOvertaken
	}
	for name := range files {
		a.unsound.Delete(name)
	}
	return nil
}

// changedFiles gives those that next is the first to name, and nil for those that it drops. It sets the bases of next.
func (a *archive) changedFiles(ctx context.Context, before state, next *state) map[string][]byte {
	had, needed, files, bases := before.files(), next.files(), map[string][]byte{}, cloned(before.Bases)
	for _, base := range before.Bases {
		had[base] = true
	}
	maps.DeleteFunc(bases, func(name, _ string) bool { return !needed[name] })
	var mu sync.Mutex
	var packing errgroup.Group
	packing.SetLimit(runtime.GOMAXPROCS(0))
	for name, data := range a.loose {
		if _, unsound := a.unsound.Load(name); !needed[name] || had[name] && !unsound {
			continue
		}
		var base string
		if !had[name] { // one that is mended may be a base itself
			base = baseFor(name, before, *next)
		}
		packing.Go(func() error {
			packed := a.compressOn(ctx, base, data)
			if packed == nil {
				packed, base = compress(data), ""
			}
			mu.Lock()
			defer mu.Unlock()
			files[name], bases[name] = packed, base
			return nil
		})
	}
	_ = packing.Wait() // none fails
	maps.DeleteFunc(bases, func(_, base string) bool { return base == "" })
	next.Bases = nil
	for _, base := range bases {
		needed[base], next.Bases = true, bases
	}
	for name := range had {
		if !needed[name] {
			files[name] = nil
		}
	}
	return files
}

// mends reports that a file which could not be read is at hand again.
func (a *archive) mends() bool {
	for name := range a.loose {
		if _, unsound := a.unsound.Load(name); unsound {
			return true
		}
	}
	return false
}

// forget drops the loose files that are saved, or that the record does not name.
func (a *archive) forget(s state) {
	needed := s.files()
	maps.DeleteFunc(a.loose, func(name string, _ []byte) bool { return a.shelf != nil || !needed[name] })
}

func (a *archive) putModule(v version, src plugins.Source) (err error) {
	a.loose[codeFiles+v.Code] = src.Code
	a.loose[dataFiles+v.Hash], err = pack(src.Files)
	return err
}

func (a *archive) putDocument(d *design.Document) { a.loose[designFiles+d.Hash] = d.Data }

func (a *archive) file(ctx context.Context, name string) ([]byte, error) {
	if data, loose := a.loose[name]; loose {
		return data, nil
	}
	return a.read(ctx, name, true)
}

// read takes a file from the shelf. based says whether it may have a base.
func (a *archive) read(ctx context.Context, name string, based bool) (data []byte, err error) {
	if a.shelf != nil {
		if data, err = a.shelf.File(ctx, name); err != nil {
			return nil, fmt.Errorf("%w: %w", errUnread, err)
		}
	}
	if data == nil {
		return nil, a.spoilt("lost", name)
	}
	if data, err = a.decompress(ctx, data, based); errors.Is(err, errUnread) {
		return nil, err
	} else if err != nil {
		return nil, a.spoilt("damaged", name)
	}
	return data, nil
}

func (a *archive) spoilt(how string, names ...string) error {
	for _, name := range names {
		a.unsound.Store(name, true)
	}
	return fmt.Errorf("its stored copy is %s; load it again", how)
}

func (a *archive) module(ctx context.Context, v version) (plugins.Source, error) {
	code, noCode := a.file(ctx, codeFiles+v.Code)
	packed, noData := a.file(ctx, dataFiles+v.Hash)
	if noCode != nil {
		return plugins.Source{}, noCode
	} else if noData != nil {
		return plugins.Source{}, noData
	}
	src, err := unpack(bytes.NewReader(packed))
	if src.Code = code; err != nil || src.Hash() != v.Hash {
		return plugins.Source{}, a.spoilt("damaged", codeFiles+v.Code, dataFiles+v.Hash)
	}
	return src, nil
}

func (a *archive) document(ctx context.Context, v version) (*design.Document, error) {
	data, err := a.file(ctx, designFiles+v.Hash)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", v.Name, v.Version, err)
	}
	return design.NewDocument(data), nil
}

func pack(files map[string][]byte) ([]byte, error) {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := w.WriteHeader(&tar.Header{Name: "data/" + name, Mode: 0o600, Size: int64(len(files[name]))}); err != nil {
			return nil, err
		}
		if _, err := w.Write(files[name]); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return packed.Bytes(), err
}

// unpack reads a tar file of "data/..." and, in format 1, of "code".
func unpack(r io.Reader) (plugins.Source, error) {
	src := plugins.Source{Files: map[string][]byte{}}
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return src, nil
		} else if err != nil {
			return src, err
		}
		data, err := io.ReadAll(io.LimitReader(archive, maxFileBytes))
		if err != nil {
			return src, err
		}
		if name, isData := strings.CutPrefix(header.Name, "data/"); isData {
			src.Files[name] = data
		} else {
			src.Code = data
		}
	}
}
