package batch

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/dopag/dopag/pipelines/batch/internal/store"
	"github.com/dopag/dopag/pipelines/batch/internal/tidy"
	"github.com/dopag/dopag/pipelines/batch/manifest"
	"github.com/dopag/dopag/pipelines/config"
)

// The files that people and programs open first.
const (
	ResultName  = "result.json" // in a job's folder
	ReportName  = "report.html"
	SummaryName = "summary.json" // in a batch's folder
	IndexName   = "index.html"
)

var errOtherKind = errors.New("a single job and a batch cannot share a folder; choose another")

// openJob takes a job's folder. It refuses, before any search, one in which the files cannot be written.
func openJob(dir string, job config.Job) (*store.Folder, error) {
	names := []string{ResultName}
	for _, table := range tidy.Names {
		names = append(names, table+".csv")
		if job.Output.Parquet {
			names = append(names, table+".parquet")
		}
	}
	if job.Output.Report {
		names = append(names, ReportName)
	}
	return open(dir, manifest.Name, SummaryName, names)
}

// open takes a folder that the file named record describes, and that is not the other kind of folder.
func open(dir, record, otherKind string, names []string) (*store.Folder, error) {
	folder, err := store.Open(dir)
	if err != nil {
		return nil, err
	}
	var h manifest.Header
	if _, err := manifest.Decode(filepath.Join(dir, otherKind), &h); err == nil {
		folder.Close()
		return nil, fmt.Errorf("%s has the %s of another run, and %w", dir, otherKind, errOtherKind)
	}
	hash, err := manifest.Decode(filepath.Join(dir, record), &h)
	if err == nil {
		folder.Claim(record, hash)
		for _, output := range h.Outputs {
			folder.Claim(output.Name, output.SHA256)
		}
	}
	if !errors.Is(err, manifest.ErrNewer) {
		err = folder.Vacant(append(names, record)...)
	}
	if err != nil {
		folder.Close()
		return nil, err
	}
	return folder, nil
}

// render returns a job's files but for its manifest, the result first.
func render(m *manifest.Manifest, found *stored) ([]store.File, error) {
	files := []store.File{{Name: ResultName, Content: found.content}}
	var faults error
	add := func(name string, encode func() ([]byte, error)) {
		content, err := encode()
		files, faults = append(files, store.File{Name: name, Content: content}), errors.Join(faults, err)
	}
	for _, table := range tidy.Tables(m.Job, found.Result) {
		add(table.Name+".csv", table.CSV)
		if m.Job.Output.Parquet {
			add(table.Name+".parquet", table.Parquet)
		}
	}
	if m.Job.Output.Report {
		add(ReportName, func() ([]byte, error) { return reportPage(m, found.Result) })
	}
	return files, faults
}

func outputs(files []store.File) []manifest.Output {
	listed := make([]manifest.Output, len(files))
	for i, file := range files {
		listed[i] = manifest.Output{Name: file.Name, SHA256: store.Hash(file.Content)}
	}
	return listed
}
