// Command dist writes a release's archives and their checksums into dist/. Run it at the
// top of the checkout, with targets such as linux/amd64, or with none for all of them.
//
// The same commit and Go release give the same bytes.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/hotbay-engine/hotbay"
)

const outFolder = "dist"

// A target is a platform, as GOOS/GOARCH.
type target string

var allTargets = []target{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64"}

func (t target) os() string {
	goos, _, _ := strings.Cut(string(t), "/")
	return goos
}

// env has Go build for every processor of the target, whatever this machine's settings are.
func (t target) env() []string {
	goos, goarch, _ := strings.Cut(string(t), "/")
	return []string{"GOOS=" + goos, "GOARCH=" + goarch, "GOAMD64=v1", "GOARM64=v8.0", "CGO_ENABLED=0", "GOWORK=off"}
}

// name is that of the target's archive without its ending, and of the one folder in it.
func (t target) name() string {
	return "hotbay-" + hotbay.Version + "-" + strings.ReplaceAll(string(t), "/", "-")
}

func (t target) program() string {
	if t.os() == "windows" {
		return "hotbay.exe"
	}
	return "hotbay"
}

func parseTargets(args []string) (targets []target, err error) {
	for _, arg := range args {
		if !slices.Contains(allTargets, target(arg)) {
			return nil, fmt.Errorf("there is no target %q; choose from %v", arg, allTargets)
		}
		targets = append(targets, target(arg))
	}
	if len(targets) == 0 {
		return allTargets, nil
	}
	return targets, nil
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	targets, err := parseTargets(args)
	if err != nil {
		return err
	}
	if _, err := os.Stat(deployFolder); err != nil {
		return fmt.Errorf("%w; run this at the top of Hotbay's checkout", err)
	}
	work, err := os.MkdirTemp("", "hotbay-dist-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	r, err := newRelease(ctx, work)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(outFolder, 0o755); err != nil {
		return err
	}
	for _, t := range targets {
		fmt.Println("building", t)
		files, err := r.build(ctx, t)
		if err != nil {
			return fmt.Errorf("%s: %w", t, err)
		}
		file, pack := filepath.Join(outFolder, t.name()+".tar.gz"), files.tarGz
		if t.os() == "windows" {
			file, pack = filepath.Join(outFolder, t.name()+".zip"), files.zip
		}
		archive, err := pack(t.name(), r.time)
		if err == nil {
			err = writeWhole(file, archive)
		}
		if err != nil {
			return err
		}
		fmt.Printf("wrote %s (%d files, %d MiB)\n", file, len(files), len(archive)>>20)
	}
	return writeChecksums(outFolder)
}
