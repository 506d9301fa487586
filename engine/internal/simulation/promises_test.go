package simulation

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

func TestEveryPromiseNamesATestThatExists(t *testing.T) {
	tree, exists := os.DirFS("../../.."), map[string]bool{}
	declaration := regexp.MustCompile(`(?m)^func ((?:Test|Fuzz)\w+)\(`)
	err := fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && file != "." && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
			return fs.SkipDir
		case strings.HasSuffix(file, "_test.go"):
			source, err := fs.ReadFile(tree, file)
			for _, match := range declaration.FindAllSubmatch(source, -1) {
				exists[path.Base(path.Dir(file))+"."+string(match[1])] = true
			}
			return err
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	page, err := fs.ReadFile(tree, "docs/promises.md")
	if err != nil {
		t.Fatal(err)
	}
	named, promises, inTable := regexp.MustCompile(`(\w+\.)?(Test|Fuzz)[A-Z]\w+`), 0, false
	for line := range strings.Lines(string(page)) {
		tests := named.FindAllString(line, -1)
		for _, name := range tests {
			if !exists[name] {
				t.Errorf("docs/promises.md names %s, which is no test; write it as folder.TestName", name)
			}
		}
		if inTable = inTable && line[0] == '|'; inTable && !strings.HasPrefix(line, "|---") {
			if promises++; len(tests) == 0 {
				t.Errorf("a promise names no test: %s", line)
			}
		}
		inTable = inTable || strings.HasPrefix(line, "| promise |")
	}
	if promises == 0 {
		t.Error("the page has no table of promises")
	}
}
