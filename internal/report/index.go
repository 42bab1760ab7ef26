package report

import (
	"html/template"
	"io"

	"github.com/dopag/dopag/pipelines/result"
)

// Index is a batch's page.
type Index struct {
	Title   string
	Version string // of dopag
	When    string // when the batch ran, as it is to be shown
	Jobs    []Job
}

// Job is one job of a batch.
type Job struct {
	Name    string
	Link    string // the path from the index to the job's report, with slashes and not escaped; empty for none
	Skipped bool   // its inputs had not changed, so its earlier result stands
	Failure string // why it failed; empty if it did not
	Answers []Answer
	Gates   []Gate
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
}

// WriteIndex writes index.html.
func WriteIndex(w io.Writer, index Index) error {
	return template.Must(template.New("").Parse(`<!doctype html><meta charset="utf-8">{{range .Jobs}}<p><a href="{{.Link}}">{{.Name}}</a> {{.Failure}}</p>{{end}}`)).Execute(w, index)
}
