package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func readPage(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../../..", name+".md"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var (
	fileBlock    = regexp.MustCompile("(?s)```\\w+ title=\"(.*?)\"\n(.*?)```")
	commandBlock = regexp.MustCompile("(?s)```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?")
)

// scriptOf turns a page's blocks into commands, lines that they must print, and the files that they read.
func scriptOf(page string) string {
	var commands, files string
	for _, file := range fileBlock.FindAllStringSubmatch(page, -1) {
		files += "-- " + file[1] + " --\n" + file[2]
	}
	for _, block := range commandBlock.FindAllStringSubmatch(page, -1) {
		commands += strings.ReplaceAll(block[1], "go run ./cmd/dopag", "dopag")
		for line := range strings.Lines(block[2]) {
			if line = strings.TrimSpace(line); line != "" && line != "…" {
				commands += "stdout '" + strings.ReplaceAll(regexp.QuoteMeta(line), "'", "''") + "'\n"
			}
		}
	}
	return commands + files
}

func TestDocumentedCommandsRun(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{
		"README", "docs/diagrams", "docs/doses", "docs/drivers", "docs/experiments", "docs/formats", "docs/graph", "docs/ladder", "docs/identification", "docs/networks", "docs/nightly", "docs/observational", "docs/results", "docs/time", "docs/tutorial",
	} {
		script := scriptOf(readPage(t, name))
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(name)+".txtar"), []byte(script), 0o600); err != nil || script == "" {
			t.Fatalf("%s has %d bytes of commands, and the error %v", name, len(script), err)
		}
	}
	testscript.Run(t, scripts(dir))
}

func TestEveryCommandIsDocumented(t *testing.T) {
	page := readPage(t, "docs/commands")
	for _, cmd := range NewApp(nil, nil, nil).dopag().Commands() {
		if !strings.Contains(page, "| `"+cmd.Name()+" ") {
			t.Errorf("commands.md has no line for %s", cmd.Name())
		}
	}
}
