package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fencedBlock = regexp.MustCompile("(?s)```.*?```")
	localLink   = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\p{L}\p{N}_ -]`)
)

// anchorsOf returns the names that GitHub gives a page's headings.
func anchorsOf(page string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Chdir("../../..")
	paths, _ := filepath.Glob("docs/*.md")
	prose := map[string]string{}
	for _, path := range append(paths, "README.md", "CHANGELOG.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		prose[path] = fencedBlock.ReplaceAllString(string(text), "")
	}
	for path, page := range prose {
		for _, link := range localLink.FindAllStringSubmatch(page, -1) {
			target, anchor := path, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which is not there", path, target)
			} else if anchor != "" && !slices.Contains(anchorsOf(prose[target]), anchor) {
				t.Errorf("%s links to #%s in %s, which has no such heading", path, anchor, target)
			}
		}
	}
}
