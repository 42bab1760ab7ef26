package batch

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dopag/dopag/pipelines/batch/manifest"
)

const drifting = byRegion + "gates: {drift_within: {offer: 0.1}}\n"

func labelled(s *Summary, label string) Outcome {
	for _, job := range s.Jobs {
		if job.Label == label {
			return job
		}
	}
	return Outcome{}
}

func TestAJobKeepsItsFolderAndBaselineWhenALookalikeAppears(t *testing.T) {
	for _, labels := range [][2]string{{"R&D", "R/D"}, {"R_D", "R D"}, {"North", "north"}, {"north", "North"}, {"<30", "lt30"}} {
		for _, out := range []string{"out", "tuesday"} {
			s := newSite(t, strings.Replace(drifting, "log.csv", fmt.Sprintf("log.csv, levels: {Region: [%q, %q]}", labels[0], labels[1]), 1))
			s.write("log.csv", trial(0, 600, labels[0]))
			before := s.run(Ran).Jobs[0]
			if out != "out" {
				s.request = Request{Out: s.path(out), Baseline: s.path("out")}
			}
			s.write("log.csv", trial(0.5, 600, labels[:]...))
			summary := s.run(Ran, Ran)
			old, newcomer := labelled(summary, "Region="+labels[0]), labelled(summary, "Region="+labels[1])
			if old.Name != before.Name || len(old.FailedGates) != 1 || newcomer.Changes != nil || strings.EqualFold(old.Name, newcomer.Name) || len(summary.Gone) > 0 {
				t.Errorf("%v in %s: %s, and then %+v", labels, out, before.Name, summary)
			}
		}
	}
}

// asFormat1 gives a job's folder the name that the first release would, and takes the label from its records.
func (s *site) asFormat1(from, to string) {
	s.must(os.Rename(s.path("out/"+from), s.path("out/"+to)))
	for _, name := range []string{"out/" + SummaryName, "out/" + to + "/" + manifest.Name} {
		s.write(name, regexp.MustCompile(`"label": ".*",`).ReplaceAllString(strings.ReplaceAll(s.read(name), from, to), ""))
	}
}

func TestFoldersNamedByTheFirstReleaseStayTheirJobs(t *testing.T) {
	s := newSite(t, drifting)
	s.write("log.csv", trial(0, 600, "R&D"))
	s.asFormat1(s.run(Ran).Jobs[0].Name, "Region=R_D")
	s.must(os.CopyFS(s.path("monday"), os.DirFS(s.path("out"))))
	s.write("log.csv", trial(0.5, 600, "R&D", "R/D", "R_D"))
	summary := s.run(Ran, Ran, Ran)
	for _, job := range summary.Jobs {
		if heir := job.Label == "Region=R&D"; heir != (job.Name == "Region=R_D") || heir != (len(job.FailedGates) == 1) {
			t.Errorf("got %+v", job)
		}
	}
	s.contains(s.read("out/index.html"), "Region=R&amp;D")
	s.contains(s.read("out/Region=R_D/report.html"), "Region=R&amp;D")

	s.request.Out = s.path("fresh")
	s.run(Ran, Ran, Ran)
	jobs, err := Compare(s.path("monday"), s.path("fresh"))
	s.must(err)
	for _, job := range jobs {
		if len(jobs) != 3 || (job.Label == "Region=R&D") != (job.In == InBoth) {
			t.Errorf("got %+v", jobs)
		}
	}
}

func TestABatchSeesOneSnapshotOrFails(t *testing.T) {
	replace := func(s *site) {
		s.write("next.tmp", trial(0.5, 600, "north", "south"))
		s.must(os.Rename(s.path("next.tmp"), s.path("log.csv")))
	}
	s := newSite(t, byRegion)
	r, jobs := s.expand()
	first, err := r.Prepare(t.Context(), jobs[0])
	if s.must(err); first.Fingerprint == "" {
		t.Error("the first segment has no fingerprint")
	}
	replace(s)
	summary, err := r.Run(t.Context(), s.request, jobs)
	s.must(err)
	for _, job := range summary.Jobs {
		s.contains(job.Error, "log.csv: it changed")
	}
	// The next run of the same runner starts from what is there then.
	if summary, err = r.Run(t.Context(), s.request, jobs); err != nil || summary.Count(Ran) != 2 {
		t.Errorf("got %+v and %v", summary, err)
	}
}

// marks lists the marks under out.
func (s *site) marks() (marks []string) {
	for _, pattern := range []string{"out/DOPAG_*", "out/*/DOPAG_*"} {
		paths, _ := filepath.Glob(s.path(pattern))
		for _, path := range paths {
			marks = append(marks, filepath.ToSlash(strings.TrimPrefix(path, s.path("out"))))
		}
	}
	return marks
}

func TestALoneJobsFailureIsPlainUntilARunSucceeds(t *testing.T) {
	s := newSite(t, strings.Replace(oneJob, "log.csv", "'${day}.csv'", 1)+"parameters: {day: log}")
	s.run(Ran)
	good, result := s.read("job.yaml"), s.read("out/result.json")
	s.write("job.yaml", strings.Replace(good, "day: log", "day: absent", 1))
	s.run(Failed)
	s.contains(s.faults("out"), "failed", "absent.csv")
	jobs, err := Compare("", s.path("out"))
	if s.must(err); jobs[0].In != OnlyOld || !strings.Contains(jobs[0].Failure, "absent.csv") || s.read("out/result.json") != result {
		t.Errorf("got %+v, or the result has changed", jobs)
	}
	s.write("out/"+string(markFailed), "")
	s.contains(s.faults("out"), "the disk is full")

	s.write("job.yaml", good)
	r, again := s.expand()
	killed, err := r.Open(s.request, again)
	s.must(err)
	killed.Close()
	s.contains(s.faults("out"), "has not finished")
	if s.run(Skipped); s.marks() != nil || s.faults("out") != "" {
		t.Errorf("got %v and %q", s.marks(), s.faults("out"))
	}
}

func TestAVanishedSegmentIsNewsOnce(t *testing.T) {
	s := newSite(t, byRegion)
	s.run(Ran, Ran)
	s.must(os.CopyFS(s.path("monday"), os.DirFS(s.path("out"))))
	expect := func(dir string, state State, want string) {
		s.run(state)
		jobs, err := Compare("", s.path(dir))
		s.must(err)
		if got := fmt.Sprint(jobs[len(jobs)-1].Name, " ", jobs[len(jobs)-1].In); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	s.write("log.csv", trial(0.1, 600, "north"))
	expect("out", Ran, "Region=south only_old")
	expect("out", Skipped, "Region=south only_old")
	s.write("log.csv", trial(0.1, 601, "north"))
	expect("out", Ran, "Region=north both")
	if got := fmt.Sprint(s.marks()); got != "[/Region=south/DOPAG_LEFTOVER.txt]" {
		t.Errorf("the marks are %s", got)
	}
	s.write("log.csv", trial(0.1, 600, "north", "south"))
	if s.run(Ran, Skipped); s.marks() != nil {
		t.Errorf("the marks are %s", s.marks())
	}
	s.write("log.csv", trial(0.1, 600, "north"))
	s.request = Request{Out: s.path("tuesday"), Baseline: s.path("monday")}
	expect("tuesday", Ran, "Region=south only_old")
}

func TestEveryFileOfAListAndTheDiagramAreInputs(t *testing.T) {
	s := newSite(t, "data: {path: [log.csv, 'days/*.csv']}\nknowledge: {diagram: dag.txt}\nqueries: [{do: Offer, outcome: Renewed}]")
	s.write("days/1.csv", trial(0.1, 100, "north"))
	s.write("dag.txt", "Graph Nodes:\nRegion;Segment;Offer;Renewed\n\nGraph Edges:\n1. Offer --> Renewed\n")
	s.run(Ran)
	s.run(Skipped)
	s.write("days/2.csv", trial(0.1, 50, "south"))
	s.contains(s.faults("out"), "2.csv is new")
	if rows := s.run(Ran).Jobs[0].Rows; rows != 1350 {
		t.Errorf("%d rows were read", rows)
	}
	s.write("dag.txt", s.read("dag.txt")+"2. Segment --> Renewed\n")
	s.contains(s.faults("out"), "dag.txt has changed")
	s.run(Ran)

	moved := filepath.Join(t.TempDir(), "project")
	s.must(os.Rename(s.dir, moved))
	if s.dir = moved; s.faults("out") != "" {
		t.Error(s.faults("out"))
	}
}

func TestLastNightsChangesAreNotTonights(t *testing.T) {
	s := newSite(t, byRegion)
	s.run(Ran, Ran)
	s.write("log.csv", trial(0.5, 600, "north"))
	s.run(Ran)
	s.request.Abandon(os.ErrPermission)
	if jobs, err := Compare("", s.path("out")); err != nil || len(jobs) > 0 {
		t.Errorf("got %+v and %v", jobs, err)
	}
	s.contains(Staleness(s.path("out")), "permission denied")
}

func TestASegmentThatDriftWatchedCannotVanish(t *testing.T) {
	s := newSite(t, drifting)
	s.write("log.csv", trial(0, 600, "north", "south"))
	s.run(Ran, Ran)
	s.write("log.csv", trial(0, 600, "north"))
	for _, state := range []State{Ran, Skipped} { // a retry passes no gate that failed
		if gone := s.run(state).GoneFromGates(); len(gone) != 1 || gone[0].Label != "Region=south" {
			t.Errorf("%s: got %+v", state, gone)
		}
	}
}
