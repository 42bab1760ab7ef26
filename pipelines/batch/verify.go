package batch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/storage"
	"github.com/dopag/dopag/pipelines/batch/internal/diff"
	"github.com/dopag/dopag/pipelines/batch/internal/store"
	"github.com/dopag/dopag/pipelines/batch/manifest"
	"github.com/dopag/dopag/pipelines/config"
)

// Check is what verifying found in one folder. It holds if there are no faults.
type Check struct {
	Name   string   `json:"name"` // of a batch's job; empty for the folder itself
	Label  string   `json:"label,omitempty"`
	Faults []string `json:"faults"`
	Notes  []string `json:"notes,omitempty"`
}

func (c *Check) faultf(format string, args ...any) {
	c.Faults = append(c.Faults, fmt.Sprintf(format, args...))
}

// ErrNoRun says that a folder is not the output of a run.
var ErrNoRun = errors.New("no finished run is here: it has neither " + manifest.Name + " nor " + SummaryName)

// Verify computes the job or the batch in dir again, from its manifests, and compares
// inputs and results with those stored. It writes nothing. The first check is of dir itself.
func (r *Runner) Verify(ctx context.Context, dir string) ([]Check, error) {
	checks := []Check{{Faults: []string{}}}
	var summarised []Outcome
	switch s, err := readSummary(dir); {
	case err == nil:
		summarised, checks[0].Faults = s.Jobs, append(checks[0].Faults, s.Damage(dir)...)
		checks[0].Notes = r.notes(s.Header, s.JobFile)
		for _, name := range s.Leftovers {
			checks[0].Notes = append(checks[0].Notes, name+" is left from an earlier run, and is not checked")
		}
		for _, job := range s.Jobs {
			checks = append(checks, Check{Name: job.Name, Label: job.Label, Faults: []string{}})
		}
	case exists(filepath.Join(dir, manifest.Name)) || store.Unfinished(dir):
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w", dir, ErrNoRun)
	default:
		return nil, err
	}
	switch found, reason := markOf(dir); {
	case found == markLeftover:
		checks[0].Notes = append(checks[0].Notes, strings.TrimSuffix(reason, "."))
	case found != "":
		checks[0].faultf("%s", reason)
	}
	jobs := checks[min(1, len(summarised)):]
	r.options.Observer.Expect(len(jobs))
	return checks, schedule(ctx, r.options.Workers, len(jobs), func(i int) *task {
		c := &jobs[i]
		folder := filepath.Join(dir, c.Name)
		var listed *Outcome
		if summarised != nil {
			listed = &summarised[i]
		}
		m, p := r.reload(ctx, folder, listed, c)
		if p == nil {
			r.options.Observer.Done(Outcome{Name: c.Name, State: Skipped})
			return nil
		}
		return &task{p.Plan, func(workers int, _ func()) {
			if found, err := analyse(ctx, p.Plan, r.analysis(c.Name, workers)); err != nil {
				c.faultf("it cannot be computed again: %v", err)
			} else {
				c.compare(folder, m, found)
			}
			r.options.Observer.Done(Outcome{Name: c.Name, State: Ran})
		}}
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// reload checks a job's files and its inputs, and loads it if it can.
func (r *Runner) reload(ctx context.Context, dir string, listed *Outcome, c *Check) (*manifest.Manifest, *Prepared) {
	m, err := manifest.Read(dir)
	switch {
	case listed != nil && listed.State == Failed:
		c.faultf("the job failed, so the run has no result of it: %s", listed.Error)
		return nil, nil
	case store.Unfinished(dir):
		c.faultf("a run is writing here, or was cut short; running it again finishes it")
		return nil, nil
	case err != nil:
		c.faultf("%v", err)
		return nil, nil
	case listed == nil:
		c.Notes = r.notes(m.Header, m.JobFile)
	case listed.Result != m.HashOf(ResultName):
		c.faultf("the result is not the one in %s, as when a later run was cut short", SummaryName)
	}
	if found, reason := markOf(dir); listed != nil && found == markFailed {
		c.faultf("%s", reason)
	}
	c.Faults = append(c.Faults, m.Damage(dir)...)
	move := relocation(ctx, m, dir)
	p, err := r.Prepare(ctx, m.Job.WithInputs(move))
	if err != nil {
		c.faultf("its inputs cannot be loaded as they were: %v", err)
		return nil, nil
	}
	c.compareInputs(m.Inputs, p.Inputs, move)
	return m, p
}

// notes are what may explain a difference, and is none in itself.
func (r *Runner) notes(h manifest.Header, file config.Reference) (notes []string) {
	if h.Version != r.options.Version {
		notes = append(notes, fmt.Sprintf("version %s wrote this, and version %s is checking it", h.Version, r.options.Version))
	}
	if text, err := os.ReadFile(file.Path); err == nil && store.Hash(text) != file.SHA256 {
		notes = append(notes, file.Path+" has changed since; the run is checked against the config in its manifest")
	}
	return notes
}

// relocation follows inputs that were moved or copied together with the output folder.
func relocation(ctx context.Context, m *manifest.Manifest, dir string) func(path string) string {
	dir, _ = filepath.Abs(dir)
	return func(path string) string {
		relative, err := filepath.Rel(m.Folder, path)
		if err != nil || storage.InBucket(path) {
			return path
		}
		moved := filepath.Join(dir, relative)
		if _, err := dataset.Files(ctx, moved); err != nil {
			return path
		}
		return moved
	}
}

func (c *Check) compareInputs(before, after []manifest.Input, move func(string) string) {
	hashes := map[string]string{}
	for _, input := range after {
		hashes[input.Path] = input.Digest()
	}
	known := map[string]bool{}
	for _, input := range before {
		path := move(input.Path)
		switch hash, ok := hashes[path]; {
		case known[path]:
		case !ok:
			c.faultf("the input %s is gone", path)
		case hash != input.Digest():
			c.faultf("the input %s has changed", path)
		}
		known[path] = true
	}
	for _, input := range after {
		if !known[input.Path] {
			c.faultf("the input %s is new", input.Path)
		}
	}
}

func (c *Check) compare(dir string, m *manifest.Manifest, found *stored) {
	if found.hash() != m.HashOf(ResultName) {
		c.faultf("computing it again gives another result")
	}
	kept, err := read(filepath.Join(dir, ResultName))
	if err != nil || bytes.Equal(kept.content, found.content) {
		return // a file that cannot be read is listed as damaged
	}
	changes := brief(diff.Compare(kept.Result, found.Result))
	c.Faults = append(c.Faults, changes.First...)
	if more := changes.Count - len(changes.First); more > 0 {
		c.faultf("and %d more such changes", more)
	}
	if changes.Count == 0 {
		c.faultf("%s", firstDifference(kept.content, found.content))
	}
}

func firstDifference(before, after []byte) string {
	at := 0
	for at < min(len(before), len(after)) && before[at] == after[at] {
		at++
	}
	const around = 40 // bytes
	start := max(at-around, bytes.LastIndexByte(before[:at], '\n')+1)
	excerpt := func(text []byte) string {
		line, _, _ := strings.Cut(string(text[start:min(len(text), at+around)]), "\n")
		return strings.ToValidUTF8(strings.TrimSpace(line), "")
	}
	return fmt.Sprintf("%s first differs in line %d: it has `%s`, and computing it again gives `%s`",
		ResultName, 1+bytes.Count(before[:at], []byte("\n")), excerpt(before), excerpt(after))
}
