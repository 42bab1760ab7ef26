package cluster

import (
	"context"
	"os"
	"reflect"
	"strings"
	"testing"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pipelines"
	"github.com/dopag/dopag/pipelines/batch"
)

// A hand gives one worker its units, in whatever order a test likes.
type hand struct {
	*site
	*testsuite.TestActivityEnvironment
	runID runID
}

func (s *site) hand() hand {
	h := hand{s, suite().NewTestActivityEnvironment(), runID{s.path("out"), "run", "v1"}}
	w := s.worker()
	for name, step := range map[string]any{
		surveyActivity: w.survey, summariseActivity: w.summarise,
		startActivity: w.onJob((*task).start), blockActivity: w.onJob((*task).block), completeActivity: w.onJob((*task).complete),
	} {
		h.RegisterActivityWithOptions(step, activity.RegisterOptions{Name: name})
	}
	return h
}

func (h hand) survey(p Pace) hand {
	h.Helper()
	_, err := h.ExecuteActivity(surveyActivity, h.runID, h.order(p))
	h.must(err)
	return h
}

func (h hand) try(name string, u unit) (left split, err error) {
	u.Run = h.runID
	value, err := h.ExecuteActivity(name, u)
	if err == nil {
		err = value.Get(&left)
	}
	return left, err
}

func (h hand) do(name string, u unit) split {
	h.Helper()
	left, err := h.try(name, u)
	h.must(err)
	return left
}

// split starts the first job, which must leave blocks.
func (h hand) split() split {
	h.Helper()
	left := h.do(startActivity, unit{MaxBlocks: 1000})
	if len(left.blocks()) < 2 {
		h.Fatalf("the job left %+v", left)
	}
	return left
}

func (h hand) summarise() *batch.Summary {
	h.Helper()
	_, err := h.ExecuteActivity(summariseActivity, h.runID)
	h.must(err)
	summary, err := get[*batch.Summary](h.runID.workspace(), summaryFile)
	h.must(err)
	return summary
}

func TestEveryUnitMayBeRepeatedOnAnyWorker(t *testing.T) {
	s := newSite(t, oneJob)
	want := s.local("local")
	a, b := s.hand().survey(minced), s.hand().survey(minced)
	a.split()
	left := b.split()
	for _, block := range left.blocks() {
		a.do(blockActivity, unit{Block: block})
		b.do(blockActivity, unit{Block: block})
	}
	a.do(completeActivity, unit{Split: left})
	manifest := s.read("out/manifest.json")
	// As if the worker had died just after storing the result.
	a.runID.workspace().discard(of(outcomesDir, 0))
	b.do(completeActivity, unit{Split: left})
	a.do(blockActivity, unit{Block: left.blocks()[0]})
	a.do(startActivity, unit{MaxBlocks: 1})
	if first, again := a.summarise(), b.summarise(); !reflect.DeepEqual(first, again) || !reflect.DeepEqual(timeless(first), timeless(want)) {
		t.Errorf("got %+v and %+v, want %+v", first.Jobs, again.Jobs, want.Jobs)
	}
	if s.sameResults("out", "local", 1); s.read("out/manifest.json") != manifest {
		t.Error("the job was stored twice")
	}
	if left := a.runID.workspace().list("."); len(left) != 1 {
		t.Errorf("the workspace still holds %v", left)
	}
}

func TestASummaryIsWrittenOnce(t *testing.T) {
	s := newSite(t, byRegion)
	h := s.hand().survey(whole)
	h.do(startActivity, unit{Job: 1, MaxBlocks: 1})
	w := s.worker()
	_, err := w.finish(h.runID)
	s.must(err)
	first := s.read("out/summary.json")
	summary := h.summarise()
	if s.read("out/summary.json") != first || summary.Jobs[1].State != batch.Ran {
		t.Errorf("the second attempt wrote %+v", summary)
	}
	s.contains(summary.Jobs[0].Error, "no worker finished it")
}

func TestALoadedTableServesFurtherBlocks(t *testing.T) {
	s := newSite(t, oneJob)
	s.local("local")
	h := s.hand().survey(minced)
	left := h.split()
	s.must(os.Remove(s.path("log.csv")))
	for _, block := range left.blocks() {
		h.do(blockActivity, unit{Block: block})
	}
	h.do(completeActivity, unit{Split: left})
	s.sameResults("out", "local", 1)
}

func TestAWorkerRefusesOtherBytesThanTheRuns(t *testing.T) {
	s := newSite(t, oneJob)
	h := s.hand().survey(minced)
	left := h.split()
	before, err := os.Stat(s.path("log.csv"))
	s.must(err)
	s.write("log.csv", strings.Replace(s.read("log.csv"), ","+secret+"0", ","+secret+"1", 1))
	s.must(os.Chtimes(s.path("log.csv"), before.ModTime(), before.ModTime()))
	s.hand().do(blockActivity, unit{Block: left.blocks()[0]})
	h.do(completeActivity, unit{Split: left})
	if s.contains(h.summarise().Jobs[0].Error, "log.csv", "has changed since the run started"); len(s.results("out")) > 0 {
		t.Error("there is a result")
	}
}

func TestALockedFolderIsTriedAgain(t *testing.T) {
	s := newSite(t, oneJob)
	h := s.hand().survey(whole)
	// Another attempt, which Temporal has given up on, is in the middle of the job.
	o, runner := s.order(whole), batch.NewRunner(batch.Options{})
	file, err := o.Request.File.Load()
	s.must(err)
	p, err := runner.Prepare(t.Context(), file.Jobs[0])
	s.must(err)
	ctx, cancel := context.WithCancel(t.Context())
	var refusal error
	runner.Complete(ctx, o.Request, p, pipelines.Options{Progress: func(discovery.Progress) {
		if ctx.Err() == nil {
			_, refusal = h.try(startActivity, unit{MaxBlocks: 1})
			cancel()
		}
	}})
	if cancel(); refusal == nil || !strings.Contains(refusal.Error(), "retryable: true") {
		t.Fatalf("got %v", refusal)
	}
	if h.do(startActivity, unit{MaxBlocks: 1}); h.summarise().Count(batch.Ran) != 1 {
		t.Error("the second attempt did not run the job")
	}
}

const endless = "\nqueries: [{do: X2, outcome: X3}]\nuncertainty: {resamples: 10000, half_samples: 10000}\n"

func TestAUnitHeartbeatsAndStopsWhenCancelled(t *testing.T) {
	s := newSite(t, "data: {path: log.csv, exclude: [Region]}"+endless)
	s.write("log.csv", chain(1, 2000, 20))
	h := s.hand().survey(whole)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	h.SetWorkerOptions(worker.Options{BackgroundActivityContext: ctx})
	h.SetOnActivityHeartbeatListener(func(_ *activity.Info, details converter.EncodedValues) {
		if cancel(); details.HasValues() {
			t.Error("a heartbeat has details")
		}
	})
	if _, err := h.try(startActivity, unit{MaxBlocks: 1}); err == nil || ctx.Err() == nil || h.runID.workspace().has(of(outcomesDir, 0)) {
		t.Errorf("got the error %v, the context's %v, and the outcomes %v", err, ctx.Err(), h.runID.workspace().list(outcomesDir))
	}
}

// A diary is an observer that writes down what it is told.
type diary struct {
	expected int
	progress []discovery.Progress
	done     []batch.Outcome
}

func (d *diary) Expect(jobs int)                         { d.expected += jobs }
func (d *diary) Progress(_ string, p discovery.Progress) { d.progress = append(d.progress, p) }
func (d *diary) Done(o batch.Outcome)                    { d.done = append(d.done, o) }

func TestTheClientFollowsBlocksAndOutcomes(t *testing.T) {
	s := newSite(t, oneJob)
	h, seen := s.hand().survey(minced), &diary{}
	f := &follower{workspace: h.runID.workspace(), observer: seen, told: map[string]bool{}}
	left := h.split()
	var want []discovery.Progress
	for _, block := range left.blocks() {
		h.do(blockActivity, unit{Block: block})
		f.look()
		want = append(want, discovery.Progress{Phase: pipelines.HalfSamples, Done: block.To, Total: 6})
	}
	h.do(completeActivity, unit{Split: left})
	f.look()
	f.look()
	f.finish(h.summarise())
	if seen.expected != 1 || len(seen.done) != 1 || seen.done[0].Rows != 3*317 || !reflect.DeepEqual(seen.progress, want) {
		t.Errorf("the client saw %+v, want the progress %v", seen, want)
	}
}
