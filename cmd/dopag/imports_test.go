package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestDataFlowsOneWay(t *testing.T) {
	const module = "github.com/dopag/dopag/"
	layers := []string{"internal", "dataset", "pag", "citest", "discovery", "identify", "estimate", "bayesnet", "pipelines", "cmd"}
	layer := func(path string) int {
		top, _, _ := strings.Cut(strings.TrimPrefix(path, module), "/")
		return slices.Index(layers, top)
	}
	listed, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listed)) {
		paths := strings.Fields(line)
		for _, dependency := range paths[1:] {
			upward := layer(paths[0]) >= 0 && layer(dependency) > layer(paths[0])
			if upward || paths[0] == module+"cmd/dopag" && strings.HasPrefix(dependency, "go.temporal.io") {
				t.Errorf("%s depends on %s", paths[0], dependency)
			}
		}
	}
}
