package report

import (
	"io"
	"net/url"
	"slices"

	"github.com/dopag/dopag/pipelines/result"
)

// Index is a batch's page.
type Index struct {
	Title   string
	Version string // of dopag
	When    string // when the batch ran, as it is to be shown
	Jobs    []Job
	Gone    []string // the jobs that the previous run had, and this one lacks
}

// Job is one job of a batch.
type Job struct {
	Name     string
	Link     string // the path from the index to the job's report, with slashes and not escaped; empty for none
	Skipped  bool   // its inputs had not changed, so its earlier result stands
	Failure  string // why it failed; empty if it did not
	Answers  []Answer
	Gates    []Gate
	Warnings []string // the first of them
	// Compared says that there was a previous result. Changes are then the first
	// differences from it, as lines for people, of ChangeCount in all.
	Compared    bool
	Changes     []string
	ChangeCount int
}

// Answer is the status of a query or policy.
type Answer struct {
	Name   string
	Status result.Status
	Basis  string
}

// WriteIndex writes index.html.
func WriteIndex(w io.Writer, index Index) error {
	v := indexView{Index: index}
	var statuses []result.Status
	for _, j := range index.Jobs {
		job := jobView{Job: j, Failed: failed(j.Gates), Unlisted: max(0, j.ChangeCount-len(j.Changes))}
		if j.Link != "" {
			// A folder may have "#", "?" or ":" in its name.
			job.Link = (&url.URL{Path: j.Link}).String()
		}
		own := make([]result.Status, len(j.Answers))
		for k, a := range j.Answers {
			own[k] = a.Status
		}
		job.Tally = tally(own)
		v.All = append(v.All, job)
		switch {
		case j.Failure != "":
			v.Failures = append(v.Failures, job)
			continue
		case len(job.Failed) > 0:
			v.Stopped = append(v.Stopped, job)
		}
		statuses = append(statuses, own...)
		if len(j.Warnings) > 0 {
			v.Warned = append(v.Warned, job)
		}
		if !j.Skipped && j.Compared && j.ChangeCount > 0 {
			v.Changed = append(v.Changed, job)
		}
		v.Compared = v.Compared || j.Compared || j.Skipped
	}
	v.Tally = tally(statuses)
	return render(w, "index.html", v)
}

type indexView struct {
	Index
	Tally                                   []statusCount
	Compared                                bool
	All, Failures, Stopped, Changed, Warned []jobView
}

type jobView struct {
	Job
	Tally    []statusCount
	Failed   []Gate
	Unlisted int // changes
}

func failed(gates []Gate) []Gate {
	return slices.DeleteFunc(slices.Clone(gates), func(g Gate) bool { return g.Passed })
}

type statusCount struct {
	Status result.Status
	Count  int
}

func tally(statuses []result.Status) []statusCount {
	counts := []statusCount{{Status: result.Identified}, {Status: result.Uncertain}, {Status: result.NotIdentified}}
	for i := range counts {
		for _, s := range statuses {
			if s == counts[i].Status {
				counts[i].Count++
			}
		}
	}
	return slices.DeleteFunc(counts, func(c statusCount) bool { return c.Count == 0 })
}
