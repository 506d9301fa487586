package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hotbay-engine/hotbay/plugins"
)

// migrate moves the record and the versions of format 1, which were files in dir, to a shelf that has none.
func (a *archive) migrate(ctx context.Context, shelved state, dir string) (state, error) {
	path, versions := filepath.Join(dir, "state.json"), filepath.Join(dir, "versions")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return shelved, nil
	} else if err != nil {
		return shelved, fmt.Errorf("reading the record of loaded modules: %w", err)
	}
	if shelved.Revision == 0 {
		s, err := parseState(data)
		if err != nil {
			return shelved, fmt.Errorf("%s: %w, or move its folder away to start from the game's modules folder", path, err)
		}
		for _, r := range s.Modules {
			moving := []*version{r.Current, r.Newest}
			for i := range r.Earlier {
				moving = append(moving, &r.Earlier[i])
			}
			for _, v := range moving {
				a.takeOver(v, versions)
			}
		}
		s.Generation = shelved.Generation
		if err := a.save(ctx, shelved, &s); err != nil {
			return shelved, err
		}
		shelved = s
		a.forget(s)
	}
	return shelved, errors.Join(os.RemoveAll(versions), os.Remove(path))
}

// takeOver leaves out a version whose file is lost or damaged. That shows when the version is needed.
func (a *archive) takeOver(v *version, dir string) {
	if v == nil {
		return
	}
	f, err := os.Open(filepath.Join(dir, filepath.Base(v.Hash)+".tar"))
	if err != nil {
		return
	}
	defer f.Close()
	src, err := unpack(f)
	if err != nil || src.Hash() != v.Hash {
		return
	}
	v.Code = plugins.Source{Code: src.Code}.Hash()
	if same, known := a.loose[codeFiles+v.Code]; known {
		src.Code = same
	}
	_ = a.putModule(*v, src)
}
