package enginetest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/internal/folder"
	"github.com/hotbay-engine/hotbay/plugins"
)

// cacheDir holds built and compiled modules between test runs. It is "" where the user has no cache folder.
func cacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "hotbay", "test")
}

// built holds a function for each module that this test binary has asked for, which builds it once.
var built sync.Map

// Build builds the module in a folder, as WASM or as a process, and returns the
// path of the result, which tests must not change. A build is kept until its source changes.
func Build(dir string, process bool) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	once, _ := built.LoadOrStore(fmt.Sprint(dir, process), sync.OnceValues(func() (string, error) { return buildOnce(dir, process) }))
	return once.(func() (string, error))()
}

func buildOnce(dir string, process bool) (string, error) {
	if _, native := plugins.Classify(dir); native {
		process = true
	}
	sum, err := hashSource(dir, process)
	if err != nil {
		return "", err
	}
	builds := filepath.Join(os.TempDir(), fmt.Sprint("hotbay-test-", os.Getuid()))
	if cache := cacheDir(); cache != "" {
		builds = cache + "-builds"
	}
	out := filepath.Join(builds, fmt.Sprintf("%s-%x", filepath.Base(dir), sum[:12]))
	if now := time.Now(); os.Chtimes(out, now, now) == nil {
		return out, nil
	}
	if err := os.MkdirAll(builds, 0o700); err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(builds) // tidying may fail
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			os.Remove(filepath.Join(builds, entry.Name()))
		}
	}
	return out, plugins.Build(context.Background(), dir, out, process)
}

// hashSource reads every source file that is not of a fixed version. That the test
// binary itself reads them is what tells go test that a cached pass is out of date.
func hashSource(dir string, process bool) ([]byte, error) {
	const format = `{{if not .Standard}}{{if and .Module .Module.Version (not .Module.Replace)}}V{{.Module.Path}}@{{.Module.Version}}` +
		`{{else}}D{{.Dir}}{{range .GoFiles}}{{"\t"}}{{.}}{{end}}{{range .EmbedFiles}}{{"\t"}}{{.}}{{end}}{{end}}{{end}}`
	list := exec.Command("go", "list", "-deps", "-f", format, ".")
	var complaints strings.Builder
	if list.Dir, list.Stderr = dir, &complaints; !process {
		list.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	}
	listing, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("%s does not build: %w\n%s", dir, err, &complaints)
	}
	h := sha256.New()
	fmt.Fprintln(h, runtime.Version(), process, string(listing))
	for line := range strings.Lines(string(listing)) {
		if line, local := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "D"); local {
			names := strings.Split(line, "\t")
			if _, err := os.ReadDir(names[0]); err != nil { // so that go test notices a new file too
				return nil, err
			}
			for _, name := range names[1:] {
				content, err := os.ReadFile(filepath.Join(names[0], name))
				if err != nil {
					return nil, err
				}
				fmt.Fprintf(h, "%d %s", len(content), content)
			}
		}
	}
	return h.Sum(nil), nil
}

// source is the module at path: a built file, or a folder with its data files.
func source(path string, process bool) (src plugins.Source, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return src, err
	}
	if info.IsDir() {
		data, err := folder.Find(path, "data")
		if err != nil {
			return src, err
		}
		if src.Files, err = folder.Read(data); err != nil {
			return src, err
		}
		if path, err = Build(path, process); err != nil {
			return src, err
		}
	}
	src.Code, err = os.ReadFile(path)
	return src, err
}
