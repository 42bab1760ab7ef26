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
	text, err := os.ReadFile(filepath.Join("../../docs", name+".md"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestDocumentedCommandsRun(t *testing.T) {
	dir, block := t.TempDir(), regexp.MustCompile("(?s)```sh\n(.*?)```")
	for _, name := range []string{"commands", "formats", "identification", "networks"} {
		var script []byte
		for _, match := range block.FindAllStringSubmatch(readPage(t, name), -1) {
			script = append(script, match[1]...)
		}
		if err := os.WriteFile(filepath.Join(dir, name+".txtar"), script, 0o600); err != nil || script == nil {
			t.Fatalf("%s has %d bytes of commands, and the error %v", name, len(script), err)
		}
	}
	testscript.Run(t, scripts(dir))
}

func TestEveryCommandIsDocumented(t *testing.T) {
	page := readPage(t, "commands")
	for _, cmd := range NewApp(nil, nil, nil).dopag().Commands() {
		if !strings.Contains(page, "| `"+cmd.Name()+" ") {
			t.Errorf("commands.md has no line for %s", cmd.Name())
		}
	}
}
