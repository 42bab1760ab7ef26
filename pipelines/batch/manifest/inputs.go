package manifest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/storage"
	"github.com/dopag/dopag/pipelines/config"
)

// Input is a file that a job read. A partitioned folder gives one for each of its files.
type Input struct {
	Path   string `json:"path"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"` // empty for a named pipe, which only the job can read, and for an object
	// ETag stands for the hash of an object in a bucket, which would take a download of every column.
	ETag string `json:"etag,omitempty"`
}

// Digest differs for other content. It is empty for a named pipe.
func (i Input) Digest() string { return cmp.Or(i.SHA256, i.ETag) }

// ErrChanged says that an input was written to while a job or its batch read it.
var ErrChanged = storage.ErrChanged

// Snapshot is the state of a job's input files at one moment, without standard input.
// What is hashed and loaded between two equal snapshots is the same bytes.
type Snapshot []dataset.File

// Snap looks at the job's inputs, without reading them.
func Snap(ctx context.Context, job config.Job) (Snapshot, error) { return snap(ctx, job.Inputs()...) }

func snap(ctx context.Context, inputs ...string) (Snapshot, error) {
	return dataset.Files(ctx, slices.DeleteFunc(inputs, func(path string) bool { return path == config.StandardInput })...)
}

// Confirm returns [ErrChanged] unless the job's inputs are still as in s.
func (s Snapshot) Confirm(ctx context.Context, job config.Job) error {
	now, err := Snap(ctx, job)
	if storage.Unavailable(err) {
		return err
	}
	return s.same(now) // an input that is gone has changed
}

func (s Snapshot) same(now Snapshot) error {
	if slices.EqualFunc(s, now, dataset.File.Same) {
		return nil
	}
	for i := range min(len(s), len(now)) {
		if !s[i].Same(now[i]) {
			return fmt.Errorf("%s: %w", s[i].Path, ErrChanged)
		}
	}
	return fmt.Errorf("an input of the job: %w", ErrChanged)
}

// Outset is the state of a batch's inputs when it began, by the path that the jobs give.
type Outset map[string]Snapshot

// Add looks at those inputs of the jobs that it has not seen. One that is missing is noted as having no files.
func (o Outset) Add(ctx context.Context, jobs []config.Job) {
	for _, job := range jobs {
		for _, input := range job.Inputs() {
			if _, seen := o[input]; seen {
				continue
			}
			files, err := snap(ctx, input)
			if storage.Unavailable(err) {
				return // each further look would wait as long
			}
			o[input] = files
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
	file dataset.File
	sum  string
}

// Inputs hashes the files of a snapshot.
func (h *Hasher) Inputs(ctx context.Context, s Snapshot) ([]Input, error) {
	var inputs []Input
	for _, file := range s {
		input := Input{Path: file.Path}
		if file.ETag != "" {
			input.Bytes, input.ETag = file.Size, file.ETag
		} else if file.Regular() {
			entry, _ := h.files.LoadOrStore(file.Path, new(hashed))
			sum, err := entry.(*hashed).of(ctx, file)
			if err != nil {
				return nil, err
			}
			input.Bytes, input.SHA256 = file.Size, sum
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}

func (h *hashed) of(ctx context.Context, f dataset.File) (string, error) {
	h.Lock()
	defer h.Unlock()
	if h.file.Same(f) {
		return h.sum, nil
	}
	content, file, err := f.Open(ctx)
	if err != nil {
		return "", fmt.Errorf("%s: %w", f.Path, err)
	}
	defer file.Close()
	const betweenChecks = 64 << 20 // bytes
	hash := sha256.New()
	for err == nil {
		if _, err = io.CopyN(hash, content, betweenChecks); err == nil {
			err = ctx.Err()
		}
	}
	if !errors.Is(err, io.EOF) {
		return "", err
	}
	h.file, h.sum = f, fmt.Sprintf("%x", hash.Sum(nil))
	return h.sum, nil
}
