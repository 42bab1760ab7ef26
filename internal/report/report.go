// Package report writes results as HTML pages that need no network and no script.
// The same input gives the same bytes.
package report

import (
	"html/template"
	"io"

	"github.com/dopag/dopag/internal/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

// Page is one job's report. Only Result is required.
type Page struct {
	Title  string // the job's name
	Result *result.Result
	Gates  []Gate
	Provenance
}

// Provenance is what a result was computed from. It has no times or folders, which would change the page's bytes.
type Provenance struct {
	Version string // of dopag
	Seed    uint64
	Inputs  []Input
}

// Input is a file that the job read.
type Input struct {
	Name   string // without its folder
	Bytes  int64
	SHA256 string
}

// Gate is how a job fared at one of its gates.
type Gate struct {
	Passed  bool
	Message string
}

// Write writes report.html.
func Write(w io.Writer, page Page) error {
	return template.Must(template.New("").Parse(`<!doctype html><meta charset="utf-8">{{range .}}<h2>{{.Name}}: {{.Status}}</h2><p>{{.Sentence}}</p>{{end}}`)).Execute(w, words.Answers(page.Result, 1))
}
