package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	fenced      = regexp.MustCompile("(?ms)^```.*?^```")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)`)
	namedAnchor = regexp.MustCompile(`<a id="([^"]+)">`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// prose is a page without its blocks of code.
func prose(t *testing.T, path string) string {
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return fenced.ReplaceAllString(string(page), "")
}

// anchors names a page's headings as GitHub does.
func anchors(page string) map[string]bool {
	all := map[string]bool{}
	for _, m := range heading.FindAllStringSubmatch(page, -1) {
		first := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-")
		name := first
		for i := 1; all[name]; i++ {
			name = fmt.Sprint(first, "-", i)
		}
		all[name] = true
	}
	for _, m := range namedAnchor.FindAllStringSubmatch(page, -1) {
		all[m[1]] = true
	}
	return all
}

func TestEveryRelativeLinkOfTheManualResolves(t *testing.T) {
	pages, _ := filepath.Glob(root + "/docs/*.md")
	if len(pages) == 0 {
		t.Fatal("docs/ has no pages")
	}
	for _, page := range append(pages, root+"/README.md") {
		for _, m := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(t, page), ""), -1) {
			if strings.Contains(m[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(m[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", filepath.Base(page), m[1])
			} else if anchor != "" && !anchors(prose(t, target))[anchor] {
				t.Errorf("%s links to %s, but that page has no such heading", filepath.Base(page), m[1])
			}
		}
	}
}
