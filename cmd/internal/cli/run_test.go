//go:build unix

package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pipelines/batch"
	"github.com/dopag/dopag/pipelines/batch/manifest"
)

const nightlyJobs = 24

// nightly is a folder with a batch, run by real processes.
type nightly struct {
	*testing.T
	dir string
}

func newNightly(t *testing.T) nightly {
	n := nightly{t, t.TempDir()}
	log := "Region,Offer,Renewed,n\n"
	for i := range nightlyJobs {
		log += fmt.Sprintf("r%[1]d,none,no,70\nr%[1]d,none,yes,30\nr%[1]d,discount,no,50\nr%[1]d,discount,yes,%[2]d\n", i, 50+i)
	}
	for name, text := range map[string]string{
		"log.csv":  log,
		"job.yaml": "data: {path: log.csv, count: n}\nby: Region\nqueries: [{do: Offer, outcome: Renewed}]\nuncertainty: {resamples: 20, half_samples: 2}",
	} {
		n.must(os.WriteFile(filepath.Join(n.dir, name), []byte(text), 0o666))
	}
	return n
}

func (n nightly) must(err error) {
	if n.Helper(); err != nil {
		n.Fatal(err)
	}
}

func (n nightly) command(line ...string) *exec.Cmd {
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Dir = n.dir
	return cmd
}

func (n nightly) run(seed int) *exec.Cmd {
	return n.command("dopag", "run", "job.yaml", "--out", "out", "--json", "--workers", "2", "--seed", fmt.Sprint(seed))
}

// intact requires whole results, and no manifest beside files of another run.
func (n nightly) intact() {
	n.Helper()
	for i := range nightlyJobs {
		dir := filepath.Join(n.dir, "out", fmt.Sprint("Region=r", i))
		_, err := batch.ReadResult(dir)
		n.must(err)
		if m, err := manifest.Read(dir); !os.IsNotExist(err) {
			if n.must(err); len(m.Damage(dir)) > 0 {
				n.Fatal(dir, m.Damage(dir))
			}
		}
	}
}

func (n nightly) verify() {
	n.Helper()
	if out, err := n.command("dopag", "verify", "out").CombinedOutput(); err != nil {
		n.Fatalf("%v: %s", err, out)
	}
}

func TestAKilledBatchTearsNothingAndResumes(t *testing.T) {
	n := newNightly(t)
	n.must(n.run(1).Run())
	const last = 7
	killed := 0
	for seed := 2; seed <= last; seed++ {
		cmd := n.run(seed)
		log, err := cmd.StderrPipe()
		n.must(err)
		n.must(cmd.Start())
		// When one job is logged, others are being computed and written.
		lines := bufio.NewScanner(log)
		for range seed {
			lines.Scan()
		}
		_ = cmd.Process.Kill()
		if cmd.Wait() != nil {
			killed++
		}
		n.intact()
	}
	out, err := n.run(last).Output()
	n.must(err)
	var s batch.Summary
	n.must(json.Unmarshal(out, &s))
	if killed == 0 || s.Count(batch.Skipped) < last {
		t.Errorf("%d runs were killed, and then %d jobs skipped", killed, s.Count(batch.Skipped))
	}
	n.verify()
}

func TestRunsThatCannotWriteKeepTheEarlierOutput(t *testing.T) {
	n := newNightly(t)
	n.must(n.run(1).Run())
	// As on a full disk, writes stop partway through a file.
	cmd := n.command(append([]string{"sh", "-c", `ulimit -f 1; exec "$@"`, "sh"}, n.run(2).Args...)...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != int(Failed) || !strings.Contains(string(out), "writing to out") {
		t.Errorf("%v: %s", cmd.ProcessState, out)
	}
	if drafts, _ := filepath.Glob(filepath.Join(n.dir, "out/*/.dopag/draft")); len(drafts) > 0 {
		t.Errorf("%v still take up space", drafts)
	}
	n.intact()
	for _, command := range []string{"verify", "diff"} {
		if out, _ := n.command("dopag", command, "out").CombinedOutput(); !strings.Contains(string(out), "failed, so results here may be those of an earlier run") {
			t.Errorf("%s says %s", command, out)
		}
	}
	n.must(n.run(1).Run())
	n.verify()
}

func TestRunsThatRaceLeaveOneWholeOutput(t *testing.T) {
	n := newNightly(t)
	runs := []*exec.Cmd{n.run(1), n.run(2), n.run(3)}
	logs := make([]bytes.Buffer, len(runs))
	for i, cmd := range runs {
		cmd.Stderr = &logs[i]
		n.must(cmd.Start())
	}
	for i, cmd := range runs {
		if err := cmd.Wait(); err != nil && !strings.Contains(logs[i].String(), "another run is writing") {
			t.Errorf("%v: %s", err, &logs[i])
		}
	}
	n.verify()
}

func TestBatchMeterShowsTheBatchOrItsSlowJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		a := NewApp(nil, io.Discard, &log)
		a.Log = a.newLogger()
		meter := a.BatchMeter()
		meter.Expect(4)
		meter.Done(batch.Outcome{Name: "east", State: batch.Skipped})
		meter.Done(batch.Outcome{Name: "west", State: batch.Ran, Rows: 9})
		meter.Progress("north", discovery.Progress{Phase: discovery.Skeleton})
		time.Sleep(logEvery + time.Second)
		meter.Progress("north", discovery.Progress{Phase: discovery.Skeleton, Depth: 1})
		meter.Progress("south", discovery.Progress{Phase: discovery.Colliders})
		time.Sleep(logEvery)
		meter.Close()
		want := `job skipped (job east)
job ran (job west, rows 9, seconds 0)
2 of 4 jobs done: batch (depth 0, tests 0, done 1, total 3, seconds_left 20)
2 of 4 jobs done, north: skeleton (depth 1, tests 0, done 0, total 0)
`
		if log.String() != want {
			t.Errorf("got\n%s", &log)
		}
	})
}
