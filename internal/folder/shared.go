package folder

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/internal/textfile"
)

// sharedList, among a module's data files, names files of the game's modules/data, one on each line.
const sharedList = "shared.list"

// withShared puts the files that the list in dir names in the list's place. They are then
// the module's like any other, so they are hashed, stored and rolled back with it.
func withShared(dir string, files []File) ([]File, error) {
	at := indexOf(files, sharedList)
	if at < 0 {
		return files, nil
	}
	list := files[at].Source
	files = slices.Delete(files, at, at+1)
	content, err := os.ReadFile(list)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(content)
	if err != nil {
		return nil, textfile.In(list, err)
	}
	from, err := Find(filepath.Join(dir, "..", ".."), "data")
	if err != nil {
		return nil, err
	}
	// A module that lies directly in a game's folder would find the server's data there, with its tokens.
	if modules, _ := filepath.Abs(filepath.Dir(from)); !strings.EqualFold(filepath.Base(modules), "modules") {
		return nil, fmt.Errorf("%s: only a module in a modules folder can share files; move it there, or copy them", list)
	}
	shared, err := listOwn(from)
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(string(text), "\n") {
		name := strings.ReplaceAll(strings.TrimSpace(line), `\`, "/")
		if name == "" || name[0] == '#' {
			continue
		}
		found := indexOf(shared, name)
		if found < 0 {
			return nil, fmt.Errorf("%s:%d: %s has no file %.200q; add it, or mend the name", list, i+1, from, name)
		} else if indexOf(files, name) >= 0 {
			return nil, fmt.Errorf("%s:%d: the module already has a file %s; keep one", list, i+1, name)
		}
		files = append(files, shared[found])
	}
	return files, nil
}

func indexOf(files []File, path string) int {
	return slices.IndexFunc(files, func(f File) bool { return strings.EqualFold(f.Path, path) })
}
