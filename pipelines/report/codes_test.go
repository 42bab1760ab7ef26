package report

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualHasEveryCode(t *testing.T) {
	manual, err := os.ReadFile("../../docs/results.md")
	if err != nil {
		t.Fatal(err)
	}
	constant, found := regexp.MustCompile(`(?:Code|SuggestionKind) += "(\w+)"`), 0
	for _, pattern := range []string{"../*.go", "../plan/*.go", "../internal/*/*.go", "../../identify/*.go", "../../dataset/notice.go"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range constant.FindAllStringSubmatch(string(source), -1) {
				if found++; !strings.Contains(string(manual), "`"+match[1]+"`") {
					t.Errorf("docs/results.md lacks the code %s of %s", match[1], path)
				}
			}
		}
	}
	if found < 40 {
		t.Errorf("only %d codes were found", found)
	}
}
