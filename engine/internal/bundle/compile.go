package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/hotbay-engine/hotbay/internal/textfile"
)

const (
	script = "main.js"
	styles = "main.css"
	// own is esbuild's namespace for the page's files. A library's is its name.
	own = "page"
	// maxErrors is how many compile errors are reported at once.
	maxErrors = 10
	// maxSourceBytes bounds a file that is compiled, and so held in memory. Pictures and sounds are streamed.
	maxSourceBytes = 16 << 20
)

var loaders = map[string]api.Loader{".ts": api.LoaderTS, ".js": api.LoaderJS, ".json": api.LoaderJSON, ".css": api.LoaderCSS}

// A stamp tells whether a file has changed. That of a missing file is zero.
type stamp struct {
	exists      bool
	size, nanos int64
}

// stamps holds every file that a compilation looked for, found or not.
type stamps map[string]stamp

func stampOf(files fs.FS, name string) stamp {
	info, err := fs.Stat(files, name)
	if err != nil || info.IsDir() {
		return stamp{}
	}
	return stamp{true, info.Size(), info.ModTime().UnixNano()}
}

func (s stamps) hold(files fs.FS) bool {
	for name, then := range s {
		if stampOf(files, name) != then {
			return false
		}
	}
	return true
}

// A compiler gives esbuild the page's files and libraries, and nothing of the disk beside them.
type compiler struct {
	Options
	mu     sync.Mutex // esbuild resolves in parallel
	inputs stamps
}

// compile returns the page's files by their paths without the first slash.
func compile(o Options) (map[string]*File, stamps, error) {
	c := &compiler{Options: o, inputs: stamps{}}
	c.exists(own, "index.html")
	index, err := readSource(o.Files, "index.html")
	if errors.Is(err, textfile.ErrNotUTF8) {
		return nil, c.inputs, fmt.Errorf("%s/%w", o.Name, err)
	} else if err != nil {
		return nil, c.inputs, fmt.Errorf("%s needs an index.html: %w", o.Name, cmp.Or(errors.Unwrap(err), err))
	}
	entries := []string{"./main.ts"}
	if c.exists(own, styles) {
		entries = append(entries, "./"+styles)
	}
	output := map[string][]byte{}
	for _, entry := range entries {
		result := api.Build(api.BuildOptions{
			EntryPointsAdvanced: []api.EntryPoint{{InputPath: entry, OutputPath: "main"}},
			Bundle:              true, Outdir: "out", Format: api.FormatESModule, Target: api.ES2022, Charset: api.CharsetUTF8,
			// Names and lines are kept, so that a stack trace in the browser can be read.
			MinifySyntax: true, LogLevel: api.LogLevelSilent,
			Plugins: []api.Plugin{{Name: "files", Setup: func(b api.PluginBuild) {
				b.OnResolve(api.OnResolveOptions{Filter: ".*"}, c.resolve)
				b.OnLoad(api.OnLoadOptions{Filter: ".*"}, c.load)
			}}},
		})
		if len(result.Errors) > 0 {
			return nil, c.inputs, c.explain(result.Errors)
		}
		for _, file := range result.OutputFiles {
			output[path.Ext(file.Path)] = append(output[path.Ext(file.Path)], file.Contents...)
		}
	}
	return map[string]*File{
		"":     NewFile("text/html; charset=utf-8", index),
		script: NewFile("text/javascript; charset=utf-8", output[".js"]),
		styles: NewFile("text/css; charset=utf-8", output[".css"]),
	}, c.inputs, nil
}

func readSource(files fs.FS, name string) ([]byte, error) {
	if stampOf(files, name).size > maxSourceBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB; split it", name, maxSourceBytes>>20)
	}
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, textfile.In(name, err)
	}
	return text, nil
}

func (c *compiler) folder(namespace string) fs.FS {
	if namespace == own {
		return c.Files
	}
	return c.Libraries[namespace]
}

// exists notes a file before it is read, so that a change during the compilation is seen afterwards.
func (c *compiler) exists(namespace, name string) bool {
	s := stampOf(c.folder(namespace), name)
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, noted := c.inputs[name]; namespace == own && !noted {
		c.inputs[name] = s
	}
	return s.exists
}

func (c *compiler) resolve(a api.OnResolveArgs) (api.OnResolveResult, error) {
	switch {
	case a.Kind == api.ResolveCSSURLToken:
		return api.OnResolveResult{Path: a.Path, External: true}, nil
	case a.Kind == api.ResolveEntryPoint:
		a.Namespace, a.Importer = own, ""
	case c.Libraries[a.Path] != nil:
		return api.OnResolveResult{Namespace: a.Path, Path: "index.ts"}, nil
	case !strings.HasPrefix(a.Path, ".") && a.Kind != api.ResolveCSSImportRule:
		return api.OnResolveResult{}, fmt.Errorf("there is no library %q; copy it into %s and import it by its path", a.Path, c.Name)
	}
	name := path.Join(path.Dir(a.Importer), a.Path)
	if !fs.ValidPath(name) {
		return api.OnResolveResult{}, fmt.Errorf("%q is outside %s; move it there", a.Path, c.Name)
	}
	// TypeScript names a file by what it compiles to, or with no ending.
	for _, candidate := range []string{strings.TrimSuffix(name, ".js") + ".ts", name, name + ".js", path.Join(name, "index.ts")} {
		if _, known := loaders[path.Ext(candidate)]; known && c.exists(a.Namespace, candidate) {
			return api.OnResolveResult{Namespace: a.Namespace, Path: candidate}, nil
		}
	}
	return api.OnResolveResult{}, fmt.Errorf("there is no TypeScript, JavaScript, JSON or CSS file %q", a.Path)
}

func (c *compiler) load(a api.OnLoadArgs) (api.OnLoadResult, error) {
	data, err := readSource(c.folder(a.Namespace), a.Path)
	contents := string(data)
	return api.OnLoadResult{Contents: &contents, Loader: loaders[path.Ext(a.Path)]}, err
}

func (c *compiler) explain(messages []api.Message) error {
	var all []error
	for _, m := range messages[:min(len(messages), maxErrors)] {
		where := c.Name
		if l := m.Location; l != nil {
			where = fmt.Sprintf("%s:%d:%d", strings.Replace(l.File, own+":", c.Name+"/", 1), l.Line, l.Column+1)
		}
		all = append(all, fmt.Errorf("%s: %s", where, m.Text))
	}
	return errors.Join(all...)
}
