//go:build temporal

package cluster

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"google.golang.org/protobuf/proto"

	"github.com/dopag/dopag/cmd/internal/cli"
)

// logLines returns the lines of a log that tell of jobs, in order of text and without their timings.
func logLines(log string) []string {
	lines := regexp.MustCompile(`.*\(job .*`).FindAllString(regexp.MustCompile(`seconds [\d.]+`).ReplaceAllString(log, ""), -1)
	slices.Sort(lines)
	return lines
}

func TestServerRunLooksLikeTheLocalOneAndLearnsNothingOfTheData(t *testing.T) {
	t.Parallel()
	r := newRig(t, byRegion+"jobs: [{name: good}, {name: torn, data: {path: torn.csv}}, {name: label, data: {levels: {X1: [other]}}}]", false)
	r.write("torn.csv", chain(1, 50, 5)+secret+",1,2,3,4,5,6,7\n")
	wantOut, wantLog, wantStatus := r.dopag("--out", r.path("local"), "--seed", "7")
	run := r.command("run", "job.yaml", "--out", r.path("out"), "--seed", "7", "--block-time", "1ns")
	r.until("the client misses a worker", func() bool { return strings.Contains(run.logged(), "no worker serves") })
	r.hire()
	r.hire()
	if got := r.expect(run, wantStatus); got != strings.ReplaceAll(wantOut, r.path("local"), r.path("out")) {
		t.Errorf("got\n%s\nwant\n%s", got, wantOut)
	}
	if got := logLines(run.logged()); !slices.Equal(got, logLines(wantLog)) || len(got) < 5 {
		t.Errorf("got the log %q, want %q", got, logLines(wantLog))
	}
	r.sameResults("out", "local", 3)
	r.contains(wantOut, "Region="+secret, "317") // what the history must not hold
	var held strings.Builder
	for _, events := range r.histories(workflowID(r.path("out"))) {
		for _, event := range events {
			encoded, err := proto.Marshal(event)
			r.must(err)
			held.Write(encoded)
		}
	}
	r.contains(held.String(), blockActivity, `"max_blocks"`)
	if leak := regexp.MustCompile(secret + `|Region|(?i)rows|torn|[:\[,]317\b`).FindString(held.String()); leak != "" || r.retries() > 0 {
		t.Errorf("the history holds %q, and %d retries", leak, r.retries())
	}
	r.contains(r.expect(r.command("run", "job.yaml", "--out", "out", "--seed", "7"), wantStatus), "3 skipped")
	if left, err := os.ReadDir(workspaces(r.path("out"))); err != nil || len(left) > 0 {
		t.Errorf("the runs left %v, %v", left, err)
	}

	r.write("job.yaml", oneJob+"gates: {identified: [effect]}")
	wantOut, _, wantStatus = r.dopag("--out", r.path("lone-local"), "--json")
	if r.expect(r.command("run", "job.yaml", "--json"), wantStatus) != wantOut || wantOut != r.read("job-results/result.json") {
		t.Error("a lone job prints another result than it does locally")
	}
	outside := r.command("run", "job.yaml", "--out", t.TempDir())
	r.expect(outside, cli.Usage)
	r.contains(outside.logged(), "outside the worker's roots")
}

func TestServerRunSurvivesItsWorkerAndItsServer(t *testing.T) {
	t.Parallel()
	r := newRig(t, strings.Replace(byRegion, "resamples: 20, half_samples: 6", "resamples: 60, half_samples: 60", 1), true)
	r.write("log.csv", chain(4, 1000, 14))
	first := r.hire()
	run := r.command("run", "job.yaml", "--out", "out", "--block-time", "100ms", "--heartbeat-timeout", "5s")
	r.until("a block is stored", func() bool { return r.working(blocksDir, "*/[1-9]*") })
	// Frozen, it can neither finish its unit nor start another between the look and the kill.
	r.until("the worker is caught in a unit", func() bool {
		r.must(first.Process.Signal(syscall.SIGSTOP))
		time.Sleep(200 * time.Millisecond)
		if r.busy() {
			return true
		}
		r.must(first.Process.Signal(syscall.SIGCONT))
		return false
	})
	first.kill()
	r.hire()
	r.until("a job is stored", func() bool { return len(r.results("out")) > 0 })
	r.server.kill()
	if _, err := os.Stat(r.path("out/summary.json")); err == nil {
		t.Fatal("the run ended before the server did")
	}
	r.dopag("--out", r.path("local"), "--workers", "1")
	r.serve()
	r.contains(r.expect(run, cli.OK), "4 ran")
	if r.sameResults("out", "local", 4); r.retries() == 0 {
		t.Error("no unit was tried again")
	}
}

// busy reports whether a worker has a unit of the run on out.
func (r *rig) busy() bool {
	run, err := r.client.DescribeWorkflow(r.Context(), workflowID(r.path("out")), "")
	r.must(err)
	for _, child := range run.RawResponse.GetPendingChildren() {
		shard, err := r.client.DescribeWorkflow(r.Context(), child.GetWorkflowId(), "")
		r.must(err)
		for _, pending := range shard.RawResponse.GetPendingActivities() {
			if pending.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED {
				return true
			}
		}
	}
	return false
}

func TestServerCancelFreesTheWorkerAndTheFolder(t *testing.T) {
	t.Parallel()
	r := newRig(t, "data: {path: log.csv, exclude: [Region]}"+endless, false)
	r.write("log.csv", chain(1, 5000, 30))
	r.write("small.csv", chain(1, 300, 5))
	only := r.hire()
	run := r.command("run", "job.yaml", "--out", "out", "--block-time", "100h")
	r.until("the job reports progress", func() bool { return r.working(progressDir, "0") })
	second := r.command("run", "job.yaml", "--out", "out")
	r.expect(second, cli.Failed)
	r.contains(second.logged(), "another run is writing to this folder")
	r.must(run.Process.Signal(os.Interrupt))
	r.expect(run, cli.Interrupted)
	// The only worker takes one unit at a time, so this run ends only if that one has stopped.
	r.write("job.yaml", strings.Replace(oneJob, "log.csv", "small.csv", 1))
	next := r.command("run", "job.yaml", "--out", "out")
	r.until("the next run has a result", func() bool { return len(r.results("out")) > 0 })
	r.expect(next, cli.OK)
	r.must(only.Process.Signal(syscall.SIGTERM))
	if _, status := only.result(); status != cli.OK && status != cli.Interrupted {
		t.Errorf("the worker ended with status %d", status)
	}
}

func TestServerScheduleRunsEachNightsDate(t *testing.T) {
	t.Parallel()
	r := newRig(t, "data: {path: '${day}.csv', exclude: [Region]}"+question, false)
	r.write("2020-02-28.csv", chain(1, 300, 5))
	r.write("2020-02-29.csv", chain(1, 400, 5))
	r.hire()
	create := []string{"schedule", "create", "nightly", "job.yaml", "--set", "day={date-1}", "--out", "out/{date}", "--time-zone", "Asia/Tokyo", "--cron"}
	r.expect(r.command(append(create, "not a time")...), cli.Usage)
	r.expect(r.command(append(create, "30 2 * * *")...), cli.OK)
	r.expect(r.command(append(create, "30 2 * * *")...), cli.Usage)
	_, err := r.client.ScheduleClient().Create(t.Context(), client.ScheduleOptions{ID: "foreign", Action: &client.ScheduleWorkflowAction{Workflow: "other", TaskQueue: "other"}})
	r.must(err)
	list := func() (listed []Listing) {
		r.must(json.Unmarshal([]byte(r.expect(r.command("schedule", "list", "--json"), cli.OK)), &listed))
		return listed
	}
	r.until("the schedule is listed", func() bool { l := list(); return len(l) == 1 && l[0].Next.UTC().Hour() == 17 })
	r.contains(r.expect(r.command("schedule", "list"), cli.OK), "nightly", "30 2 * * *", "Asia/Tokyo", "17:30 UTC", r.path("out/{date}"))

	r.write("job.yaml", r.read("job.yaml")+"seed: 5\n")
	r.expect(r.command("schedule", "backfill", "nightly", "2020-02-29", "2020-03-01"), cli.OK)
	for night, day := range map[string]string{"2020-02-29": "2020-02-28", "2020-03-01": "2020-02-29"} {
		r.until("the night of "+night+" has run", func() bool { return len(r.results("out/"+night)) > 0 })
		r.dopag("--set", "day="+day, "--out", r.path(day))
		r.sameResults("out/"+night, day, 1)
	}
	r.expect(r.command("schedule", "delete", "foreign"), cli.Usage)
	r.expect(r.command("schedule", "delete", "nightly"), cli.OK)
	r.until("the schedule is gone", func() bool { return len(list()) == 0 })
	r.expect(r.command("schedule", "delete", "nightly"), cli.Usage)
}

// nights returns the states of the latest runs of the nights that a schedule has started, by workflow.
func (r *rig) nights(schedule string) map[string]enums.WorkflowExecutionStatus {
	described, err := r.client.ScheduleClient().GetHandle(r.Context(), schedule).Describe(r.Context())
	r.must(err)
	states := map[string]enums.WorkflowExecutionStatus{}
	for _, action := range described.Info.RecentActions {
		night, err := r.client.DescribeWorkflow(r.Context(), action.StartWorkflowResult.WorkflowID, "")
		r.must(err)
		states[action.StartWorkflowResult.WorkflowID] = night.Status
	}
	return states
}

func TestServerLosesNoNightToTheClockChangeAndEndsOneWithoutAWorker(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneJob, false)
	create := func(name string, flags ...string) {
		r.expect(r.command(append([]string{"schedule", "create", name, "job.yaml", "--out", name + "/{date}", "--time-zone", "Europe/Paris"}, flags...)...), cli.OK)
	}
	ended := func(name string, n int, want enums.WorkflowExecutionStatus) {
		r.until(fmt.Sprint(n, " nights are ", want), func() bool {
			return slices.Equal(slices.Collect(maps.Values(r.nights(name))), slices.Repeat([]enums.WorkflowExecutionStatus{want}, n))
		})
	}
	// The clocks go forward on the last Sunday of March.
	sunday := time.Date(time.Now().Year()-1, 3, 31, 0, 0, 0, 0, time.UTC)
	sunday = sunday.AddDate(0, 0, -int(sunday.Weekday()))
	day := func(offset int) string { return sunday.AddDate(0, 0, offset).Format(time.DateOnly) }

	create("unserved", "--worker-wait", "1s")
	r.expect(r.command("schedule", "backfill", "unserved", day(1), day(1)), cli.OK)
	ended("unserved", 1, enums.WORKFLOW_EXECUTION_STATUS_TIMED_OUT)

	r.hire()
	create("spring")
	r.expect(r.command("schedule", "backfill", "spring", day(-1), day(1)), cli.OK)
	ended("spring", 3, enums.WORKFLOW_EXECUTION_STATUS_COMPLETED)
	if got, want := fmt.Sprint(r.results("spring")), fmt.Sprintf("[/%s/result.json /%s/result.json /%s/result.json]", day(-1), day(0), day(1)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for id := range r.nights("spring") {
		if limit := r.histories(id)[0][0].GetWorkflowExecutionStartedEventAttributes().GetWorkflowRunTimeout().AsDuration(); limit != 22*time.Hour {
			t.Errorf("once taken up, the night has %v", limit)
		}
	}
}

func TestServerRunsARepeatedTimeOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneJob, false)
	r.hire()
	for name, c := range map[string]struct {
		zone, cron, day string
		started         int
	}{"west": {"America/New_York", "30 1 * * *", "2026-11-01", 2}, "east": {"Europe/Paris", "30 2 * * *", "2026-10-25", 1}} {
		r.expect(r.command("schedule", "create", name, "job.yaml", "--out", name, "--time-zone", c.zone, "--cron", c.cron), cli.OK)
		r.expect(r.command("schedule", "backfill", name, c.day, c.day), cli.OK)
		r.until("the nights are over in the "+name, func() bool {
			return slices.Equal(slices.Collect(maps.Values(r.nights(name))), slices.Repeat([]enums.WorkflowExecutionStatus{enums.WORKFLOW_EXECUTION_STATUS_COMPLETED}, c.started))
		})
		runs := 0
		for id := range r.nights(name) {
			for _, event := range r.histories(id)[0] {
				if event.GetEventType() == enums.EVENT_TYPE_CHILD_WORKFLOW_EXECUTION_STARTED {
					runs++
				}
			}
		}
		if runs != 1 {
			t.Errorf("in the %s, the night ran %d times", name, runs)
		}
	}
}

// The workflows and the server are real. The units do nothing, since only their number matters.
func TestServerTakesFiveThousandJobs(t *testing.T) {
	t.Parallel()
	r, s := newRig(t, "", false), &stubs{jobs: 5000, large: 5}
	served := worker.New(r.client, r.queue, worker.Options{DeadlockDetectionTimeout: time.Minute, MaxConcurrentActivityTaskPollers: 8})
	registerWorkflows(served)
	s.register(served)
	r.must(served.Start())
	defer served.Stop()
	run, err := r.start(t.Context(), Order{Pace: whole})
	r.must(err)
	r.must(run.Get(t.Context(), nil))
	if s.of(startActivity) < s.jobs || s.of(completeActivity) < s.large {
		t.Errorf("got the activities %v", s.n)
	}
	for _, events := range r.histories(run.GetID()) {
		pending, most := 0, 0
		for _, event := range events {
			switch event.GetEventType() {
			case enums.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED, enums.EVENT_TYPE_START_CHILD_WORKFLOW_EXECUTION_INITIATED:
				pending++
			case enums.EVENT_TYPE_ACTIVITY_TASK_COMPLETED, enums.EVENT_TYPE_CHILD_WORKFLOW_EXECUTION_COMPLETED:
				pending--
			}
			most = max(most, pending)
		}
		// With room to spare, since the largest batch has twenty times the jobs.
		if most > maxPending/2 || len(events) > maxEvents/20 {
			t.Errorf("a workflow had %d pending at once, and %d events", most, len(events))
		}
	}
}
