package manifest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/config"
)

// Input is a file that a job read. A partitioned folder gives one for each of its files.
type Input struct {
	Path   string `json:"path"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"` // empty for a named pipe, which only the job can read
}

// ErrChanged says that an input was written to while a job or its batch read it.
var ErrChanged = errors.New("it changed while the run was reading it; run again once it is complete")

// Snapshot is the state of a job's input files at one moment, without standard input.
// What is hashed and loaded between two equal snapshots is the same bytes.
type Snapshot []stamp

type stamp struct {
	path string
	info fs.FileInfo
}

func (s stamp) equal(t stamp) bool {
	return s.path == t.path && os.SameFile(s.info, t.info) &&
		(!s.info.Mode().IsRegular() || s.info.Size() == t.info.Size() && s.info.ModTime().Equal(t.info.ModTime()))
}

// Snap looks at the job's inputs, without reading them.
func Snap(job config.Job) (Snapshot, error) {
	var s Snapshot
	for _, input := range job.Inputs() {
		files, err := snap(input)
		if err != nil {
			return nil, err
		}
		s = append(s, files...)
	}
	return s, nil
}

func snap(input string) (s Snapshot, _ error) {
	if input == config.StandardInput {
		return nil, nil
	}
	paths, err := dataset.Files(input)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		s = append(s, stamp{path, info})
	}
	return s, nil
}

// Confirm returns [ErrChanged] unless the job's inputs are still as in s.
func (s Snapshot) Confirm(job config.Job) error {
	now, _ := Snap(job) // an input that is gone has changed
	return s.same(now)
}

func (s Snapshot) same(now Snapshot) error {
	if slices.EqualFunc(s, now, stamp.equal) {
		return nil
	}
	for i := range min(len(s), len(now)) {
		if !s[i].equal(now[i]) {
			return fmt.Errorf("%s: %w", s[i].path, ErrChanged)
		}
	}
	return fmt.Errorf("an input of the job: %w", ErrChanged)
}

// Outset is the state of a batch's inputs when it began, by the path that the jobs give.
type Outset map[string]Snapshot

// Add looks at those inputs of the jobs that it has not seen. One that is missing is noted as having no files.
func (o Outset) Add(jobs []config.Job) {
	for _, job := range jobs {
		for _, input := range job.Inputs() {
			if _, seen := o[input]; !seen {
				o[input], _ = snap(input)
			}
		}
	}
}

// Confirm returns [ErrChanged] unless s, a snapshot of the job, is as at the outset. A job that was not added passes.
func (o Outset) Confirm(job config.Job, s Snapshot) error {
	var first Snapshot
	for _, input := range job.Inputs() {
		files, seen := o[input]
		if !seen {
			return nil
		}
		first = append(first, files...)
	}
	return first.same(s)
}

// Hasher hashes each file once for as long as it stays the same, so that segments share the work.
// It is safe for concurrent use, and the zero value is ready.
type Hasher struct {
	files sync.Map // of *hashed, by path
}

type hashed struct {
	sync.Mutex
	stamp
	sum string
}

// Inputs hashes the files of a snapshot.
func (h *Hasher) Inputs(ctx context.Context, s Snapshot) ([]Input, error) {
	var inputs []Input
	for _, file := range s {
		input := Input{Path: file.path}
		if file.info.Mode().IsRegular() {
			entry, _ := h.files.LoadOrStore(file.path, new(hashed))
			sum, err := entry.(*hashed).of(ctx, file)
			if err != nil {
				return nil, err
			}
			input.Bytes, input.SHA256 = file.info.Size(), sum
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}

func (h *hashed) of(ctx context.Context, s stamp) (string, error) {
	h.Lock()
	defer h.Unlock()
	if h.equal(s) {
		return h.sum, nil
	}
	file, err := os.Open(s.path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	const betweenChecks = 64 << 20 // bytes
	hash := sha256.New()
	for err == nil {
		if _, err = io.CopyN(hash, file, betweenChecks); err == nil {
			err = ctx.Err()
		}
	}
	if !errors.Is(err, io.EOF) {
		return "", err
	}
	h.stamp, h.sum = s, fmt.Sprintf("%x", hash.Sum(nil))
	return h.sum, nil
}
