package main

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dopag/dopag/cmd/internal/cli"
)

func TestOnlyThisProgramLinksTemporal(t *testing.T) {
	for dir, want := range map[string]bool{".": true, "../dopag": false} {
		packages, err := exec.Command("go", "list", "-deps", dir).Output()
		if err != nil || bytes.Contains(packages, []byte("go.temporal.io")) != want {
			t.Errorf("whether %s links Temporal should be %v; the error is %v", dir, want, err)
		}
	}
}

func TestWrongUsageNeedsNoServer(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	for name, text := range map[string]string{"job.yaml": "data: {path: log.csv}", "piped.yaml": "data: {path: '-'}", "broken.toml": "["} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for args, want := range map[string]string{
		"run":                                         "missing JOB.yaml",
		"run none.yaml":                               "none.yaml: cannot read",
		"run piped.yaml":                              "piped.yaml:1:14: data.path: workers cannot share standard input",
		"run job.yaml --block-time 0s":                "--block-time",
		"run job.yaml --heartbeat-timeout 1s":         "at least 5s",
		"run job.yaml":                                "the connection to Temporal",
		"worker":                                      "name the shared folder with --root",
		"worker --root none":                          `--root: "none" is not a folder`,
		"worker --root . --units -1":                  "--units",
		"schedule create night":                       "missing JOB.yaml",
		"schedule create a job.yaml --set b=c":        "never uses ${b}",
		"schedule create a job.yaml --worker-wait 0s": "a second or more",
		"schedule backfill a 2026-12-31 2026-12-01":   "in order",
		"schedule remove night":                       "unknown command",
	} {
		// The broken file ends a command that gets as far as connecting.
		var out, errs bytes.Buffer
		status := execute(t.Context(), append(strings.Fields(args), "--config-file", "broken.toml"), &out, &errs)
		if status != cli.Usage || !strings.Contains(errs.String(), want) {
			t.Errorf("%s: got status %d and %q, want %q", args, status, errs.String(), want)
		}
	}
}

func TestOwnFlagsAreDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/cluster.md")
	if err != nil {
		t.Fatal(err)
	}
	app := cli.NewApp(nil, nil, nil)
	shared := app.Root("", "")
	cli.RunFlags(shared)
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if shared.Flag(flag.Name) == nil && !bytes.Contains(page, []byte("`--"+flag.Name)) {
				t.Errorf("cluster.md does not mention --%s", flag.Name)
			}
		})
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit((&program{App: app}).root())
}
