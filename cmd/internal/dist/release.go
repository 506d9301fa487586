package main

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

const (
	deployFolder = "cmd/hotbay/deploy"
	host         = target(runtime.GOOS + "/" + runtime.GOARCH)
)

//go:embed files
var extras embed.FS

// A release is what the archives of all targets share.
type release struct {
	// work holds each target's program, and the one game that is built for each in turn.
	work   string
	commit string
	// time is that of every file in the archives.
	time time.Time
}

func newRelease(ctx context.Context, work string) (*release, error) {
	r := &release{work: work, time: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	// A tree that was not cloned has no commit, even inside another repository.
	if head, err := output(ctx, nil, "git", "--git-dir=.git", "log", "-1", "--no-show-signature", "--format=%H %ct"); err == nil {
		commit, when, _ := strings.Cut(strings.TrimSpace(string(head)), " ")
		seconds, _ := strconv.ParseInt(when, 10, 64)
		r.commit, r.time = commit, time.Unix(seconds, 0).UTC()
		if changes, err := output(ctx, nil, "git", "status", "--porcelain"); err != nil || len(changes) > 0 {
			r.commit += "-modified"
		}
	}
	program, err := r.compile(ctx, host)
	if err == nil {
		_, err = output(ctx, nil, program, "new", r.game())
	}
	return r, err
}

func (r *release) game() string { return filepath.Join(r.work, "game") }

// compile returns the path of the target's hotbay, which it builds unless it has already.
func (r *release) compile(ctx context.Context, t target) (string, error) {
	program := filepath.Join(r.work, t.name(), t.program())
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	// Traces and profiles need no DWARF.
	_, err := output(ctx, t.env(), "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -X main.commit="+r.commit, "-o", program, "./cmd/hotbay")
	return program, err
}

// build returns all that goes into the target's archive.
func (r *release) build(ctx context.Context, t target) (tree, error) {
	program, err := r.compile(ctx, t)
	if err != nil {
		return nil, err
	}
	// The WASM modules are built for the first target alone, and the processes for each.
	if _, err := output(ctx, t.env(), filepath.Join(r.work, host.name(), host.program()), "build", r.game(), "--no-check"); err != nil {
		return nil, err
	}
	files, err := gather(t, ".", program, r.game())
	if err != nil {
		return nil, err
	}
	text, err := notices(ctx, t, "./cmd/hotbay", "./modules/...")
	files["THIRD-PARTY.txt"] = file{data: text}
	return files, err
}

// gather lays out a built program and a built game with what goes along from the checkout.
func gather(t target, checkout, program, game string) (tree, error) {
	files := tree{}
	err := errors.Join(
		files.add(t.program(), program), files.add("game", game),
		files.add("LICENSE", filepath.Join(checkout, "LICENSE")), files.add("docs", filepath.Join(checkout, "docs")),
	)
	delete(files, "game/modules/.built.json") // it holds the times of this build

	readme, _ := extras.ReadFile("files/README.txt")
	script := "play"
	if t.os() == "windows" {
		script = "play.cmd"
	}
	play, _ := extras.ReadFile("files/" + script)
	if t.os() == "windows" {
		windows := strings.NewReplacer("./", `.\`, "\r\n", "\r\n", "\n", "\r\n")
		readme, play = []byte(windows.Replace(string(readme))), []byte(windows.Replace(string(play)))
	}
	files["README.txt"], files[script] = file{data: readme}, file{data: play}

	if t.os() == "linux" {
		err = errors.Join(err, files.add("deploy", filepath.Join(checkout, deployFolder)), files.add(".dockerignore", filepath.Join(checkout, ".dockerignore")))
		// The image is made of the archive's files, with the last stage as it is in the checkout.
		first, _ := extras.ReadFile("files/first-stage.txt")
		stages := files["deploy/Dockerfile"].data
		files["deploy/Dockerfile"] = file{data: append(first, stages[max(bytes.LastIndex(stages, []byte("\nFROM ")), 0):]...)}
	}
	// Modes go by name, since not every file system keeps them.
	for name, f := range files {
		f.executable = name == t.program() || name == script || strings.HasSuffix(name, ".plugin")
		files[name] = f
	}
	return files, err
}

// output runs a program, with env added to its environment. An error holds what it said.
func output(ctx context.Context, env []string, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(cmd.Environ(), env...)
	var said bytes.Buffer
	cmd.Stderr = &said
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, bytes.TrimSpace(said.Bytes()))
	}
	return out, nil
}
