package build

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	gobuild "go/build"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// listed is a package as `go list` describes it.
type listed struct {
	ImportPath, Dir             string
	Standard, DepOnly           bool
	Incomplete                  bool
	GoFiles, SFiles, EmbedFiles []string
	Deps                        []string
	Module                      *struct{ GoMod, Sum string }
}

// digest sets each unit's inputs from the toolchain and the files of the packages that it imports.
// Where Go cannot tell, it leaves them empty, and the build then says why.
func digest(ctx context.Context, folder string, units []unit) error {
	if len(units) == 0 {
		return nil
	}
	toolchain, err := runGo(ctx, folder, nil, "env", "GOVERSION", "GOFLAGS", "GOEXPERIMENT", "GOWASM")
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("building needs Go, which is not on the PATH; install it from go.dev (`hotbay serve` runs a built game without it)")
	}
	for process, target := range map[bool][]string{
		false: {"GOOS=wasip1", "GOARCH=wasm"},
		true:  {"GOOS=" + gobuild.Default.GOOS, "GOARCH=" + gobuild.Default.GOARCH},
	} {
		args := []string{"list", "-e", "-deps", "-json=ImportPath,Dir,Standard,DepOnly,Incomplete,GoFiles,SFiles,EmbedFiles,Deps,Module"}
		fixed := len(args)
		for i, u := range units {
			if u.process == process {
				args, units[i].inputs = append(args, "./"+u.name), ""
			}
		}
		if len(args) == fixed {
			continue
		}
		out, err := runGo(ctx, folder, append(target, "CGO_ENABLED=0"), args...)
		if err != nil {
			continue
		}
		// A package is listed after all that it imports.
		sums := map[string][]byte{}
		for packages := json.NewDecoder(bytes.NewReader(out)); ; {
			var p listed
			if packages.Decode(&p) != nil {
				break
			}
			sums[p.ImportPath] = p.sum()
			i := slices.IndexFunc(units, func(u unit) bool { return u.process == process && u.name == filepath.Base(p.Dir) })
			if p.DepOnly || p.Incomplete || i < 0 {
				continue
			}
			all := sha256.New()
			fmt.Fprintln(all, string(toolchain), target)
			for _, dep := range append(p.Deps, p.ImportPath) {
				all.Write(sums[dep])
			}
			units[i].inputs = hex.EncodeToString(all.Sum(nil))
		}
	}
	return ctx.Err()
}

func (p listed) sum() []byte {
	if p.Standard || p.Module == nil {
		return nil
	} else if p.Module.Sum != "" { // downloaded, so it never changes
		return []byte(p.Module.Sum)
	}
	sum := sha256.New()
	add := func(name, path string) {
		data, err := os.ReadFile(path)
		fmt.Fprintln(sum, name, len(data), err)
		sum.Write(data)
	}
	add("go.mod", p.Module.GoMod)
	for _, name := range slices.Concat(p.GoFiles, p.SFiles, p.EmbedFiles) {
		add(name, filepath.Join(p.Dir, name))
	}
	return sum.Sum(nil)
}

func runGo(ctx context.Context, dir string, env []string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	return cmd.Output()
}
