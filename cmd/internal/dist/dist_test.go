package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

const checkout = "../../.."

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder takes paths and contents.
func folder(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(files[i+1]), 0o600)))
	}
	return dir
}

func TestBothKindsOfArchiveHoldTheSameFilesAndRepeatTheirBytes(t *testing.T) {
	files := tree{"run": {[]byte("program"), true}, "a/b/text": {data: []byte("words")}, "a/empty": {}}
	when := time.Unix(1_800_000_000, 0).UTC()
	const want = "top/ drwxr-xr-x;top/a/ drwxr-xr-x;top/a/b/ drwxr-xr-x;top/a/b/text -rw-r--r--words;top/a/empty -rw-r--r--;top/run -rwxr-xr-xprogram;"
	var got strings.Builder
	list := func(name string, info os.FileInfo, content io.Reader) {
		data, err := io.ReadAll(content)
		if err != nil || !info.ModTime().Equal(when) {
			t.Errorf("%s is of %v: %v", name, info.ModTime(), err)
		}
		fmt.Fprintf(&got, "%s %v%s;", name, info.Mode(), data)
	}
	pack := func(f func(string, time.Time) ([]byte, error)) *bytes.Reader {
		first, err := f("top", when)
		check(t, err)
		if second, _ := f("top", when); !bytes.Equal(first, second) {
			t.Error("the same files gave other bytes")
		}
		return bytes.NewReader(first)
	}

	plain, err := gzip.NewReader(pack(files.tarGz))
	check(t, err)
	tarred := tar.NewReader(plain)
	for h, err := tarred.Next(); err == nil; h, err = tarred.Next() {
		list(h.Name, h.FileInfo(), tarred)
	}
	packed := pack(files.zip)
	zipped, err := zip.NewReader(packed, packed.Size())
	check(t, err)
	for _, f := range zipped.File {
		content, err := f.Open()
		check(t, err)
		list(f.Name, f.FileInfo(), content)
	}
	if got.String() != want+want {
		t.Error(got.String())
	}
}

func TestEachTargetGetsItsOwnExtras(t *testing.T) {
	built := folder(t, "program", "", "game/modules/lua.plugin", "", "game/modules/chat.wasm", "", "game/modules/.built.json", "")
	for _, target := range allTargets {
		files, err := gather(target, checkout, filepath.Join(built, "program"), filepath.Join(built, "game"))
		check(t, err)
		windows, linux := target.os() == "windows", target.os() == "linux"
		for name, want := range map[string]bool{
			"LICENSE": true, "docs/install.md": true, "game/modules/chat.wasm": true, "game/modules/.built.json": false,
			"hotbay": !windows, "play": !windows, "hotbay.exe": windows, "play.cmd": windows, "deploy/hotbay.service": linux, ".dockerignore": linux,
		} {
			if _, has := files[name]; has != want {
				t.Errorf("%s has %s: %t", target, name, has)
			}
		}
		if !windows && (!files["hotbay"].executable || !files["play"].executable || files["LICENSE"].executable) {
			t.Errorf("%s has wrong modes", target)
		}
		if text := string(files["deploy/Dockerfile"].data); linux && (strings.Contains(text, "golang") || strings.Count(text, "\nFROM ") != 2 || !strings.Contains(text, "ENTRYPOINT")) {
			t.Errorf("the Dockerfile of %s is not made for an archive:\n%s", target, text)
		}
		if windows && !bytes.Contains(files["README.txt"].data, []byte(".\\play\r\n")) {
			t.Errorf("the README of %s is not written for it", target)
		}
	}
}

func TestNoticesAreThoseOfLinkedPackagesAndNoneMayBeMissing(t *testing.T) {
	t.Chdir(folder(t,
		"go.mod", "module app\ngo 1.26\nrequire lib v1.2.3\nreplace lib => ./lib\n", "main.go", "package main\nimport _ \"lib/used\"\n",
		"lib/go.mod", "module lib\n", "lib/LICENSE.txt", "top terms", "lib/license.go", "package lib",
		"lib/used/a.go", "package used", "lib/used/NOTICE", "used terms", "lib/unused/LICENSE", "other terms"))
	text, err := notices(t.Context(), host, ".")
	check(t, err)
	for part, want := range map[string]bool{"Go: LICENSE": true, "lib@v1.2.3: used/NOTICE": true, "top terms": true, "used terms": true, "other terms": false, "package lib": false} {
		if strings.Contains(string(text), part) != want {
			t.Errorf("the notices should hold %q: %t", part, want)
		}
	}
	check(t, errors.Join(os.Remove("lib/LICENSE.txt"), os.Remove("lib/used/NOTICE")))
	if _, err := notices(t.Context(), host, "."); !strings.Contains(fmt.Sprint(err), "lib@v1.2.3 has no licence") {
		t.Error(err)
	}
}

func TestNothingUnderAGNULicenceIsLinkedIn(t *testing.T) {
	text, err := notices(t.Context(), host, "github.com/hotbay-engine/hotbay/cmd/hotbay")
	check(t, err)
	if gnu := regexp.MustCompile(`GNU (\w+ )?GENERAL PUBLIC LICENSE`).Find(text); gnu != nil {
		t.Errorf("a library is under the %s, which docs/install.md rules out", gnu)
	}
}

func TestAnUnknownTargetIsRefusedBeforeAnythingIsBuilt(t *testing.T) {
	if err := run(t.Context(), []string{"linux/amd64", "linux"}); !strings.Contains(fmt.Sprint(err), "windows/amd64") {
		t.Error(err)
	}
}
