package cli

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dopag/dopag/discovery"
)

var update = flag.Bool("update", false, "rewrite the golden output in testdata/script")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"dopag": func() {
		os.Exit(int(Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)))
	}})
}

// scripts start in a folder that has a copy of configs/. In them, `status N dopag ...` requires that exit status.
func scripts(dir string) testscript.Params {
	return testscript.Params{
		Dir: dir, UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			return os.CopyFS(filepath.Join(env.WorkDir, "configs"), os.DirFS("../../../configs"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": func(ts *testscript.TestScript, _ bool, args []string) {
			got := "exit status 0"
			if err := ts.Exec(args[1], args[2:]...); err != nil {
				got = err.Error()
			}
			if got != "exit status "+args[0] {
				ts.Fatalf("got %s, want %s", got, args[0])
			}
		}},
	}
}

func TestScripts(t *testing.T) { testscript.Run(t, scripts("testdata/script")) }

func TestEveryCommandHasExamples(t *testing.T) {
	for _, cmd := range NewApp(nil, nil, nil).dopag().Commands() {
		if cmd.Short == "" || !strings.Contains(cmd.Example, "dopag "+cmd.Name()) {
			t.Errorf("%s lacks a summary or an example", cmd.Name())
		}
	}
}

func TestInterruptLeavesABlockedCommandBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silent, feed := io.Pipe()
		defer feed.Close()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		start := time.Now()
		status := Main(ctx, []string{"convert", "-"}, silent, io.Discard, io.Discard)
		if took := time.Since(start) - time.Minute; status != Interrupted || took >= time.Second {
			t.Errorf("status %d after %v", status, took)
		}
	})
}

func TestMeterLogsOnlyLongWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		a := NewApp(nil, nil, &log)
		a.Log = a.newLogger()
		a.Meter().Close()
		meter := a.Meter()
		meter.Start("north")
		meter.Update(discovery.Progress{Phase: discovery.Skeleton, Depth: 2, Tests: 900, Done: 10, Total: 40})
		time.Sleep(logEvery + time.Second)
		meter.Close()
		if want := "north: skeleton (depth 2, tests 900, done 10, total 40, seconds_left 30)\n"; log.String() != want {
			t.Errorf("got %q, want %q", log.String(), want)
		}
	})
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path, full := filepath.Join(dir, "out.csv"), errors.New("the disk is full")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := new(App).writeOutput(path, func(w io.Writer) error {
		_, err := io.WriteString(w, "half")
		return errors.Join(err, full)
	})
	text, _ := os.ReadFile(path)
	files, _ := os.ReadDir(dir)
	if !errors.Is(err, full) || string(text) != "old" || len(files) != 1 {
		t.Errorf("got %v, %q and %d files", err, text, len(files))
	}
}
