package abi

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualNumbersEveryRecordAndEventAsThisPackageDoes(t *testing.T) {
	page, err := os.ReadFile("../../docs/abi.md")
	if err != nil {
		t.Fatal(err)
	}
	unmatched := map[string]bool{}
	for _, row := range regexp.MustCompile(`(?m)^\| (\d+ \| [A-Z]\w*) \|`).FindAllSubmatch(page, -1) {
		unmatched[string(row[1])] = true
	}
	constant := regexp.MustCompile(`(?m)^\t(?:Op|Event)(\w+) +(?:Op|uint16) = (\d+)$`)
	files, _ := filepath.Glob("*.go")
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range constant.FindAllStringSubmatch(string(source), -1) {
			row := c[2] + " | " + c[1]
			if !unmatched[row] {
				t.Errorf("docs/abi.md has no row for %s", strings.TrimSpace(c[0]))
			}
			delete(unmatched, row)
		}
	}
	if len(unmatched) > 0 {
		t.Errorf("only docs/abi.md has %v", unmatched)
	}
}
