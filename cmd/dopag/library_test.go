package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The page's later blocks, the estimators of its table and the names in its text are added to its program.
func TestTheLibraryPageCompiles(t *testing.T) {
	page, err := os.ReadFile("../../docs/library.md")
	if err != nil {
		t.Fatal(err)
	}
	matches := func(pattern string) (found []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(page, -1) {
			found = append(found, string(match[1]))
		}
		return found
	}
	blocks, estimators := matches("(?s)```go\n(.*?)```"), matches("(?m)^\\| `(estimate\\..*?)`")
	if len(blocks) < 2 || len(estimators) < 2 {
		t.Fatalf("the page has %d blocks and %d estimators", len(blocks), len(estimators))
	}
	more := strings.Join(blocks[1:], "") + "_ = result\n"
	for _, e := range estimators {
		more += "must(estimate.Evaluate(ctx, table, " + e + ", resampling))\n"
	}
	for _, name := range matches("`((?:batch|config|dataset|deploy|estimate|plan)\\.[A-Z]\\w*)`") {
		more += "_ = new(" + name + ")\n"
	}
	program := strings.Replace(blocks[0], "\n}\n", "\n"+more+"}\n", 1)
	for _, path := range []string{"pag", "pipelines", "pipelines/batch", "pipelines/config", "pipelines/deploy", "pipelines/plan"} {
		if strings.Contains(more, filepath.Base(path)+".") {
			program = strings.Replace(program, "import (", "import (\n\"github.com/dopag/dopag/"+path+"\"", 1)
		}
	}
	file := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(file, []byte(program), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("go", "list", "-export", file).CombinedOutput(); err != nil {
		t.Errorf("%v: %s\n%s", err, out, program)
	}
}
