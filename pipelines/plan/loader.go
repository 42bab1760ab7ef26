package plan

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/config"
)

// Loader loads the tables of jobs. It keeps the last one for as long as its file
// stays the same, so that segments share it. It is safe for concurrent use,
// and the zero value is ready.
type Loader struct {
	Stdin   io.Reader // what the path "-" reads, once
	Workers int       // 0 uses every core

	mu          sync.Mutex
	last, piped *loaded
}

type loaded struct {
	key     [sha256.Size]byte
	table   *dataset.Table
	notices []dataset.Notice
	err     error
}

// Load returns the job's whole table: all segments, and no column set aside.
func (l *Loader) Load(ctx context.Context, job config.Job) (*dataset.Table, []dataset.Notice, error) {
	graph, err := givenGraph(job)
	if err != nil {
		return nil, nil, err
	}
	t, notices, err := l.load(ctx, job, graph)
	if err != nil {
		return nil, nil, err
	}
	return withoutHalves(t), notices, nil
}

func (l *Loader) load(ctx context.Context, job config.Job, graph *given) (*dataset.Table, []dataset.Notice, error) {
	o := job.DataOptions()
	o.Workers, o.Halved = l.Workers, halved(job)
	if graph != nil && !graph.unnamed && len(o.Columns) == 0 {
		// A column outside the graph, such as an id, must not stop the job.
		o.Columns = graph.Names()
	}
	got := l.get(ctx, job.Data.Path, o)
	if got.err != nil {
		return nil, nil, blame(job, o, got.err)
	}
	return got.table, got.notices, nil
}

func (l *Loader) get(ctx context.Context, path string, o dataset.Options) *loaded {
	l.mu.Lock()
	defer l.mu.Unlock()
	key, err := keyOf(path, o)
	if err != nil {
		return &loaded{err: err}
	}
	for _, kept := range []*loaded{l.last, l.piped} {
		if kept != nil && kept.key == key {
			return kept
		}
	}
	l.last = nil // so that two large tables are not in memory at once
	got := &loaded{key: key}
	switch {
	case path != config.StandardInput:
		if got.table, got.notices, got.err = dataset.Load(ctx, path, o); got.err == nil {
			l.last = got
		}
	case l.Stdin == nil:
		got.err = errors.New("the data path is -, but there is no standard input here; name a file")
	case l.piped != nil:
		got.err = errors.New("standard input can be read once, and another job has read it with other settings; save it to a file")
	default:
		got.table, got.notices, got.err = dataset.Read(ctx, l.Stdin, "standard input", o)
		l.piped = got
	}
	return got
}

// keyOf changes when the options do, or the size or time of a file at or under path.
func keyOf(path string, o dataset.Options) (key [sha256.Size]byte, err error) {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(o); err != nil {
		return key, err
	}
	if path != config.StandardInput {
		stamp := func(path string) {
			if info, err := os.Stat(path); err == nil {
				fmt.Fprintln(hash, path, info.Size(), info.ModTime().UnixNano())
			}
		}
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && isPattern(path) {
			return key, fmt.Errorf("no file matches %s", path)
		}
		stamp(path)
		// Whatever cannot be walked, loading will report.
		_ = fs.WalkDir(os.DirFS(path), ".", func(name string, _ fs.DirEntry, _ error) error {
			stamp(filepath.Join(path, name))
			return nil
		})
	}
	return [sha256.Size]byte(hash.Sum(nil)), nil
}

// blame gives a column that the job names, and the data lack, its line in the job.
func blame(job config.Job, o dataset.Options, err error) error {
	type use struct {
		setting, name string
		key           config.Key
	}
	uses := []use{{"data.count", o.Count, config.At("data", "count")}}
	add := func(setting string, names []string, listed bool) {
		for i, name := range names {
			key := config.At(strings.Split(setting, ".")...)
			if listed {
				uses = append(uses, use{setting, name, key.Item(i)})
			} else {
				uses = append(uses, use{setting, name, key.At(name)})
			}
		}
	}
	add("data.columns", o.Columns, true)
	add("data.exclude", o.Exclude, true)
	add("by", o.Segments, true)
	add("data.bins", slices.Collect(maps.Keys(o.Bins)), false)
	add("data.levels", slices.Collect(maps.Keys(o.Levels)), false)
	add("data.recode", slices.Collect(maps.Keys(o.Recode)), false)
	for _, u := range uses {
		fault := fmt.Sprintf("there is no column %q", clean(u.name))
		if _, hint, found := strings.Cut(err.Error(), u.setting+": "+fault); found {
			if u.setting == "data.columns" && len(job.Data.Columns) == 0 {
				return job.Errorf(config.At("graph"), "the graph has a node %q, but %s has no such column%s", u.name, filepath.Base(job.Data.Path), hint)
			}
			return job.Errorf(u.key, "%s in %s%s", fault, filepath.Base(job.Data.Path), hint)
		}
	}
	return err
}
