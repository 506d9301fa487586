// Package folder knows which files in a game's folders count, and where a module's data files are.
// Letter case does not matter in the names that Hotbay looks for, so that a game that was put
// together on Windows or macOS runs the same on Linux.
package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// IsScratch reports whether a path with slashes names, or lies in, something hidden or something that an
// editor or a system leaves beside the files that a person saves.
func IsScratch(path string) bool {
	for name := range strings.SplitSeq(strings.ToLower(path), "/") {
		starts := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
		ends := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
		if slices.ContainsFunc(scratchPrefixes, starts) || slices.ContainsFunc(scratchSuffixes, ends) ||
			slices.Contains(scratchNames, name) {
			return true
		}
	}
	return false
}

var (
	scratchPrefixes = []string{".", "#", "~$"}
	// Windows marks a download with a stream, which becomes a file in WSL. There its colon may be U+F03A.
	scratchSuffixes = []string{"~", ":zone.identifier", "\uf03azone.identifier"}
	scratchNames    = []string{"thumbs.db", "desktop.ini", "__macosx", "icon\r"}
)

// Find returns the path of the folder in dir that has a name, in any letter case, or else the path that it would have.
// Two such folders are an error, since the files of one would be passed over.
func Find(dir, name string) (string, error) {
	entries, _ := os.ReadDir(dir) // whoever opens the path learns what is wrong with it
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return e.Type().IsRegular() || !strings.EqualFold(e.Name(), name)
	})
	switch len(entries) {
	case 0:
		return filepath.Join(dir, name), nil
	case 1:
		return filepath.Join(dir, entries[0].Name()), nil
	}
	return "", fmt.Errorf("%s has both %s and %s; move their files into one", dir, entries[0].Name(), entries[1].Name())
}

// CutSuffix is strings.CutSuffix in any letter case, for a file's ending.
func CutSuffix(name, suffix string) (stem string, found bool) {
	cut := len(name) - len(suffix)
	if cut < 0 || !strings.EqualFold(name[cut:], suffix) {
		return name, false
	}
	return name[:cut], true
}

// DataDir is where the data files of a built module are: X/data beside X.wasm, X.plugin or X.plugin.exe,
// and FILE.data beside any other FILE.
func DataDir(file string) (string, error) {
	for _, suffix := range []string{".wasm", ".plugin", ".plugin.exe"} {
		stem, ok := CutSuffix(file, suffix)
		if !ok {
			continue
		}
		if _, err := os.Stat(stem); err == nil {
			return Find(stem, "data")
		}
		stem, err := Find(filepath.Dir(stem), filepath.Base(stem))
		if err != nil {
			return "", err
		}
		return Find(stem, "data")
	}
	return file + ".data", nil
}

// The most that is looked at for one module.
const (
	MaxFiles = 10_000
	MaxBytes = 256 << 20
)

// A File is one of a module's data files.
type File struct {
	// Path is relative to the data folder, with slashes.
	Path string
	// Source is where it is read from.
	Source string
	Info   fs.FileInfo
}

// List finds the data files in dir, in a fixed order, and follows links. A folder that does not exist has none.
// The files that the module shares with others are among them.
func List(dir string) ([]File, error) {
	files, err := listOwn(dir)
	if err != nil {
		return nil, err
	}
	return withShared(dir, files)
}

func listOwn(dir string) ([]File, error) {
	if info, err := os.Stat(dir); errors.Is(err, fs.ErrPermission) {
		return nil, err
	} else if err != nil || !info.IsDir() {
		return nil, nil
	}
	l := lister{dir: dir}
	if err := l.add(""); err != nil {
		return nil, fmt.Errorf("data files in %s: %w", dir, err)
	}
	return l.files, nil
}

type lister struct {
	dir     string
	files   []File
	folders int
	bytes   int64
}

// add lists one folder, whose path is empty or ends in a slash.
func (l *lister) add(folder string) error {
	entries, err := os.ReadDir(filepath.Join(l.dir, folder))
	if err != nil {
		return err
	}
	for _, e := range entries {
		if IsScratch(e.Name()) {
			continue
		}
		path := folder + e.Name()
		info, err := os.Stat(filepath.Join(l.dir, path))
		if err != nil {
			return err
		}
		if info.Mode().IsRegular() {
			l.files = append(l.files, File{path, filepath.Join(l.dir, path), info})
			l.bytes += info.Size()
		}
		if max(len(l.files), l.folders) > MaxFiles || l.bytes > MaxBytes {
			return fmt.Errorf("there are more than %d files or %d MiB; join or shrink some", MaxFiles, MaxBytes>>20)
		}
		if info.IsDir() {
			l.folders++
			if err := l.add(path + "/"); err != nil {
				return err
			}
		}
	}
	return nil
}

// Read returns the contents of the data files in dir, by their paths.
func Read(dir string) (map[string][]byte, error) {
	files, err := List(dir)
	if err != nil {
		return nil, err
	}
	contents := make(map[string][]byte, len(files))
	for _, f := range files {
		if contents[f.Path], err = os.ReadFile(f.Source); err != nil {
			return nil, err
		}
	}
	return contents, nil
}

// Modules lists the paths of the built modules in a game's modules folder, which may be missing.
func Modules(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	process := ".plugin"
	if runtime.GOOS == "windows" {
		process += ".exe"
	}
	for _, e := range entries {
		_, isWASM := CutSuffix(e.Name(), ".wasm")
		_, isProcess := CutSuffix(e.Name(), process)
		if (isWASM || isProcess) && !e.IsDir() && !IsScratch(e.Name()) {
			paths = append(paths, filepath.Join(dir, e.Name()))
		}
	}
	return paths, nil
}
