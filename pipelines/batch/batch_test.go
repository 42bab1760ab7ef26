package batch

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/pipelines"
	"github.com/dopag/dopag/pipelines/batch/internal/store"
	"github.com/dopag/dopag/pipelines/batch/manifest"
	"github.com/dopag/dopag/pipelines/config"
)

func TestALoneJobsFiles(t *testing.T) {
	s := newSite(t, oneJob+"output: {parquet: true}")
	s.run(Ran)
	want := "contrasts.csv contrasts.parquet curves.csv curves.parquet drivers.csv drivers.parquet effect_differences.csv effect_differences.parquet effects.csv " +
		"effects.parquet events.csv events.parquet manifest.json modifiers.csv modifiers.parquet policies.csv policies.parquet policy_contexts.csv " +
		"policy_contexts.parquet policy_differences.csv policy_differences.parquet policy_rules.csv policy_rules.parquet report.html result.json slopes.csv slopes.parquet " +
		"uplift.csv uplift.parquet"
	names := func() string { return strings.Join(slices.Sorted(maps.Keys(s.files("out"))), " ") }
	if names() != want {
		t.Errorf("got %s", names())
	}
	m, err := manifest.Read(s.path("out"))
	s.must(err)
	log := s.read("log.csv")
	if want := (manifest.Input{Path: s.path("log.csv"), Bytes: int64(len(log)), SHA256: store.Hash([]byte(log))}); len(m.Inputs) != 1 || m.Inputs[0] != want ||
		m.Version != "v1" || m.Seed != 1 || m.Job.Uncertainty.Resamples != 40 || !m.Finished.After(m.Started) {
		t.Errorf("got %+v", m)
	}
	// Files that are no longer asked for would contradict the new result.
	s.write("job.yaml", oneJob+"output: {report: false}")
	s.run(Ran)
	if names() != "contrasts.csv curves.csv drivers.csv effect_differences.csv effects.csv events.csv manifest.json modifiers.csv policies.csv policy_contexts.csv policy_differences.csv policy_rules.csv result.json slopes.csv uplift.csv" {
		t.Errorf("got %s", names())
	}
}

func TestAJobRunsAgainOnlyIfSomethingChanged(t *testing.T) {
	s := newSite(t, strings.Replace(oneJob, "rules: [{choose: discount}]", "table: offers.txt", 1))
	s.write("offers.txt", "Offer\ndiscount\n")
	s.run(Ran)
	s.write("log.csv", s.read("log.csv"))
	s.write("job.yaml", "# a comment\n"+s.read("job.yaml"))
	s.options.Workers = 3
	before := s.files("out")
	if s.run(Skipped); !maps.Equal(before, s.files("out")) {
		t.Error("skipping changed the files")
	}
	for name, change := range map[string]func(){
		"data of the same size and time": func() {
			info, err := os.Stat(s.path("log.csv"))
			s.must(err)
			s.write("log.csv", strings.Replace(s.read("log.csv"), ",new,", ",old,", 1))
			s.must(os.Chtimes(s.path("log.csv"), info.ModTime(), info.ModTime()))
		},
		"the policy's table": func() { s.write("offers.txt", "Offer\nnone\n") },
		"the config":         func() { s.write("job.yaml", s.read("job.yaml")+"seed: 2") },
		"the version":        func() { s.options.Version = "v2" },
		"a lost table":       func() { s.must(os.Remove(s.path("out/effects.csv"))) },
		"a damaged result":   func() { s.write("out/result.json", "{") },
		"a lost manifest":    func() { s.must(os.Remove(s.path("out/manifest.json"))) },
		"force":              func() { s.request.Force = true },
	} {
		t.Log(name)
		change()
		s.run(Ran)
		s.request.Force = false
		s.run(Skipped)
	}
}

func TestStandardInputIsHashedToo(t *testing.T) {
	s := newSite(t, strings.Replace(byRegion, "log.csv", "'-'", 1))
	pipe := func(lift float64) { s.options.Stdin = strings.NewReader(trial(lift, 200, "north", "south")) }
	pipe(0.1)
	s.run(Ran, Ran)
	pipe(0.1)
	s.run(Skipped, Skipped)
	pipe(0.2)
	s.run(Ran, Ran)
	pipe(0.1)
	s.contains(s.faults("out"), "the input - has changed")
}

func TestOneFailureStopsNoOtherJobAndLosesNoResult(t *testing.T) {
	s := newSite(t, manyFiles)
	s.write("a.csv", trial(0.1, 300, "east"))
	s.write("b.csv", "Region,Segment\neast,new\nwest,old\n")
	first := s.run(Ran, Failed, Ran)
	earlier := s.files("out/a")
	s.write("a.csv", "Region,Segment,Offer,Renewed\neast,new\n")
	s.write("b.csv", trial(0.1, 300, "west"))
	second := s.run(Failed, Ran, Skipped)
	earlier[string(markFailed)] = s.read("out/a/" + string(markFailed))
	if !first.Jobs[1].Misconfigured || second.Jobs[0].Misconfigured || second.Jobs[0].Computed.IsZero() || !maps.Equal(earlier, s.files("out/a")) {
		t.Errorf("got %+v, then %+v", first.Jobs[1], second.Jobs[0])
	}
	s.contains(s.read("out/summary.json"), "line 2")
	s.contains(s.read("out/index.html"), "line 2", `href="b/report.html"`)
}

func TestTheSummaryNeverHidesThatNoJobCouldBeMade(t *testing.T) {
	for _, job := range []string{"by: Region\n" + manyFiles, byRegion} {
		s := newSite(t, job)
		s.run(Ran, Ran)
		s.must(os.Remove(s.path("log.csv")))
		s.run(Failed)
		stored, err := readSummary(s.path("out"))
		if s.must(err); stored.Count(Failed) != 1 || len(stored.Leftovers) != 2 {
			t.Errorf("got %+v", stored)
		}
	}
}

func TestWorkersChangeNoByte(t *testing.T) {
	s := newSite(t, byRegion)
	s.write("log.csv", trial(0.1, 200, "a", "b", "c", "d", "e"))
	s.request.Force = true
	var runs []map[string]string
	for _, s.options.Workers = range []int{1, 3, 16} {
		s.run(Ran, Ran, Ran, Ran, Ran)
		files := s.files("out")
		maps.DeleteFunc(files, func(name, _ string) bool {
			return !strings.Contains(name, "/") || strings.HasSuffix(name, manifest.Name)
		})
		if runs = append(runs, files); len(files) == 0 || !maps.Equal(files, runs[0]) {
			t.Errorf("%d workers give other files", s.options.Workers)
		}
	}
}

func TestStepsInSeveralProcessesGiveTheSameBytes(t *testing.T) {
	s := newSite(t, byRegion)
	s.run(Ran, Ran)
	s.request.Out = s.path("apart")
	coordinator, jobs := s.expand()
	output, err := coordinator.Open(s.request, jobs)
	s.must(err)
	defer output.Close()
	var outcomes []Outcome
	for i := range jobs {
		q, worker := throughJSON(s, s.request), NewRunner(s.options)
		file, err := q.File.Load()
		s.must(err)
		same, err := worker.Expand(t.Context(), file)
		s.must(err)
		p, err := worker.Prepare(t.Context(), same[i])
		s.must(err)
		replicates, err := pipelines.Replicates(t.Context(), p.Plan, 0, p.Plan.HalfSamples, pipelines.Options{})
		s.must(err)
		outcomes = append(outcomes, throughJSON(s, worker.Complete(t.Context(), q, p, pipelines.Options{Replicates: throughJSON(s, replicates)})))
		if name := jobs[i].Name + "/result.json"; s.read("apart/"+name) != s.read("out/"+name) {
			t.Errorf("%s differs", name)
		}
	}
	_, err = output.Finish(outcomes)
	if s.must(err); s.faults("apart") != "" {
		t.Error(s.faults("apart"))
	}
}

func throughJSON[T any](s *site, sent T) (received T) {
	encoded, err := json.Marshal(sent)
	s.must(err)
	s.must(json.Unmarshal(encoded, &received))
	return received
}

func TestAnInterruptedBatchResumesAndKeepsItsNews(t *testing.T) {
	s := newSite(t, byRegion)
	regions := strings.Split("abcdef", "")
	s.write("log.csv", trial(0, 400, regions...))
	s.run(slices.Repeat([]State{Ran}, 6)...)
	s.write("log.csv", trial(0.5, 400, regions...))
	ctx, cancel := context.WithCancel(t.Context())
	s.options.Workers, s.options.Observer = 1, afterEach{do: func(Outcome) { cancel() }}
	r, jobs := s.expand()
	if _, err := r.Run(ctx, s.request, jobs); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	s.options.Observer = nil
	s.contains(s.faults("out"), "cut short")
	for _, run := range []string{"resumed", "retried"} {
		summary, err := s.try()
		if s.must(err); summary.Count(Skipped) == 0 || (summary.Count(Ran) > 0) != (run == "resumed") {
			t.Errorf("%s: %+v", run, summary.Jobs)
		}
		for _, job := range summary.Jobs {
			if job.Changes == nil || job.Changes.Count == 0 {
				t.Errorf("%s: %s lists no change", run, job.Name)
			}
		}
	}
}

func TestOldNewsIsNotRepeatedAndLeftoversAreNamed(t *testing.T) {
	s := newSite(t, manyFiles)
	s.write("gone.csv", trial(0.1, 100, "west"))
	s.run(Ran, Ran)
	s.write("log.csv", trial(0.6, 600, "north", "south"))
	s.run(Skipped, Ran)
	s.must(os.Rename(s.path("gone.csv"), s.path("new.csv")))
	summary := s.run(Skipped, Ran)
	if summary.Jobs[0].Changes.Count != 0 || summary.Jobs[1].Changes != nil || !slices.Equal(summary.Leftovers, []string{"gone"}) || !exists(s.path("out/gone/result.json")) {
		t.Errorf("got %+v", summary)
	}
}

func TestRunningAgainPassesNoDriftGate(t *testing.T) {
	const gates = "gates: {drift_within: {offer: 0.1}}\n"
	s := newSite(t, oneJob+gates)
	expect := func(state State, failed int) {
		if t.Helper(); len(s.run(state).Jobs[0].FailedGates) != failed {
			t.Errorf("want %d failed gates: %s", failed, s.read("out/manifest.json"))
		}
	}
	expect(Ran, 0)
	s.must(os.CopyFS(s.path("monday"), os.DirFS(s.path("out"))))
	s.write("log.csv", trial(0.5, 600, "north", "south"))
	expect(Ran, 1)
	expect(Skipped, 1)
	s.options.Version = "v2"
	expect(Ran, 1)
	s.write("log.csv", trial(0.52, 600, "north", "south"))
	expect(Ran, 0)
	s.request.Baseline = s.path("monday")
	expect(Ran, 1)
	expect(Skipped, 1)
}

func TestOtherPeoplesFilesAreNeverTouched(t *testing.T) {
	for _, name := range []string{"result.json", "manifest.json", "effects.csv", "report.html"} {
		s := newSite(t, oneJob)
		s.write("out/"+name, `{"mine": true}`)
		s.contains(s.run(Failed).Jobs[0].Error, name, "dopag did not write this")
		if files := s.files("out"); len(files) != 1 || files[name] != `{"mine": true}` {
			t.Errorf("got %v", files)
		}
	}
	s := newSite(t, byRegion)
	s.write("out/index.html", "mine")
	if _, err := s.try(); !errors.Is(err, store.ErrForeign) || s.read("out/index.html") != "mine" {
		t.Errorf("got %v", err)
	}
}

func TestACopyWithoutHiddenFilesIsStillDopags(t *testing.T) {
	s := newSite(t, oneJob)
	s.run(Ran)
	s.must(os.RemoveAll(s.path("out/.dopag")))
	s.write("out/notes.txt", "mine")
	s.write("out/effects.csv", "annotated")
	kept := s.run(Ran).Jobs[0].Kept
	if len(kept) != 1 || s.read(strings.TrimPrefix(kept[0], s.dir)) != "annotated" || s.read("out/notes.txt") != "mine" {
		t.Errorf("kept %v", kept)
	}
}

func TestFoldersThatAreRefused(t *testing.T) {
	s := newSite(t, byRegion)
	s.run(Ran, Ran)
	r, jobs := s.expand()
	output, err := r.Open(s.request, jobs)
	s.must(err)
	if _, err := s.try(); !errors.Is(err, store.ErrBusy) {
		t.Errorf("a second run gives %v", err)
	}
	output.Close()
	before := s.files("out")
	s.write("job.yaml", oneJob)
	if s.contains(s.run(Failed).Jobs[0].Error, "cannot share a folder"); !maps.Equal(before, s.files("out")) {
		t.Error("the batch's files have changed")
	}

	s.request.Out = s.path("later")
	s.write("later/manifest.json", `{"program": "dopag", "format": 2}`)
	s.contains(s.run(Failed).Jobs[0].Error, "upgrade dopag")

	s.write("job.yaml", "data: {path: lake}")
	s.write("lake/part.parquet", "")
	for want, q := range map[string]Request{
		"among the data":     {Out: s.path("lake/results")},
		"this is a file":     {Out: s.path("log.csv")},
		"has no result.json": {Out: s.path("new"), Baseline: s.path("mistyped")},
	} {
		s.request = q
		_, err := s.try()
		if fault, ok := errors.AsType[*config.Error](err); !ok || !strings.Contains(fault.Message, want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
