package plugins

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

const maxCompilerOutputBytes = 64 << 10

// Build compiles the Go module in dir to the file out, as WASM or as a process.
// The same source and toolchain give the same bytes. out appears whole or not
// at all, and the error holds what the compiler said.
func Build(ctx context.Context, dir, out string, process bool) error {
	out, err := filepath.Abs(out)
	if err != nil {
		return err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot build %s: it is not a folder; name the folder that holds the module's Go files", dir)
	}
	if err := os.MkdirAll(filepath.Dir(out), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(out), ".building-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	built := filepath.Join(scratch, "module.tmp")

	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-o", built)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	if process {
		// Traces need no DWARF. Whoever wants a debugger builds with its own flags.
		cmd.Args = append(cmd.Args, "-ldflags=-s -w -buildid=", ".")
		cmd.Env = append([]string{"CGO_ENABLED=0"}, cmd.Environ()...)
	} else {
		cmd.Args = append(cmd.Args, "-buildmode=c-shared", "-ldflags=-buildid=", ".")
		cmd.Env = append(cmd.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	}
	switch output, err := cmd.CombinedOutput(); {
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("cannot build %s: the go command is not on the PATH; install Go", dir)
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("cannot build %s: %w", dir, ctx.Err())
	case err != nil:
		return fmt.Errorf("cannot build %s: %w\n%s", dir, err, clip(bytes.TrimSpace(output), maxCompilerOutputBytes))
	}
	code, err := os.ReadFile(built)
	if err != nil || (Source{Code: code}).Runtime() == "" {
		return fmt.Errorf("cannot build %s: it is not a program; a module is package main", dir)
	}
	return os.Rename(built, out)
}

var mainFunc = regexp.MustCompile(`(?m)^func main\(`)

// Classify says whether a folder is a module's source, and whether its main function is constrained to !wasip1.
func Classify(dir string) (isModule, process bool) {
	look := func(goos, goarch string) (command, hasMain bool) {
		target := build.Default
		target.GOOS, target.GOARCH, target.CgoEnabled = goos, goarch, false
		// A file that cannot be parsed makes a module too, so that the compiler gets to say what is wrong.
		pkg, _ := target.ImportDir(dir, 0)
		return pkg.IsCommand() && len(pkg.GoFiles) > 0 || pkg.Name == "" && len(pkg.InvalidGoFiles) > 0,
			slices.ContainsFunc(pkg.GoFiles, func(name string) bool {
				source, _ := os.ReadFile(filepath.Join(dir, name))
				return mainFunc.Match(source)
			})
	}
	wasm, wasmMain := look("wasip1", "wasm")
	native, nativeMain := look(build.Default.GOOS, build.Default.GOARCH)
	return wasm || native, native && (!wasm || nativeMain && !wasmMain)
}
