package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const noticesHead = `Hotbay's programs hold the Go runtime, Go's standard library and the Go modules below, all unchanged.
The source of each module is published under its path, and "go mod download PATH@VERSION" fetches it.
`

var (
	noticeFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|copyright|notice|patents)([-_][\w-]+)?(\.txt|\.md)?$`)
	rule       = strings.Repeat("=", 80)
)

// notices returns the licences of all that the packages link on a target. A module without one is an error.
func notices(ctx context.Context, t target, packages ...string) ([]byte, error) {
	listed, err := output(ctx, t.env(), "go", append([]string{"list", "-deps", "-json=Dir,Module"}, packages...)...)
	if err != nil {
		return nil, err
	}
	goroot, err := output(ctx, nil, "go", "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	// found holds each module's notices, by their paths in it.
	found := map[string]map[string][]byte{}
	for list := json.NewDecoder(bytes.NewReader(listed)); list.More(); {
		var p struct {
			Dir    string
			Module *struct {
				Path, Version, Dir string
				Main               bool
			}
		}
		if err := list.Decode(&p); err != nil {
			return nil, err
		} else if p.Module == nil || p.Module.Main {
			continue
		}
		module := p.Module.Path + "@" + p.Module.Version
		if found[module] == nil {
			found[module] = map[string][]byte{}
		}
		if err := readNotices(found[module], p.Module.Dir, p.Dir); err != nil {
			return nil, err
		}
	}
	root := strings.TrimSpace(string(goroot))
	found["Go"] = map[string][]byte{}
	if err := readNotices(found["Go"], root, root); err != nil {
		return nil, err
	} else if len(found["Go"]) == 0 { // some packagers of Go keep it elsewhere
		found["Go"]["LICENSE"] = []byte("The same as that of golang.org/x/sys, below.")
	}

	text := []byte(noticesHead)
	for _, module := range slices.Sorted(maps.Keys(found)) {
		if len(found[module]) == 0 {
			return nil, fmt.Errorf("%s has no licence file, so it cannot be shipped; replace it", module)
		}
		for _, name := range slices.Sorted(maps.Keys(found[module])) {
			text = fmt.Appendf(text, "\n%s\n%s: %s\n%[1]s\n\n%[4]s\n", rule, module, name, bytes.TrimSpace(found[module][name]))
		}
	}
	return text, nil
}

// readNotices adds those in a package's folder and in each above it, up to its module's root.
func readNotices(into map[string][]byte, root, dir string) error {
	for ; strings.HasPrefix(dir, root); dir = filepath.Dir(dir) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		for _, e := range entries {
			if e.IsDir() || !noticeFile.MatchString(e.Name()) {
				continue
			}
			file := filepath.Join(dir, e.Name())
			if into[filepath.ToSlash(file[len(root)+1:])], err = os.ReadFile(file); err != nil {
				return err
			}
		}
	}
	return nil
}
