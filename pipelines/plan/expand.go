package plan

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/config"
)

// MaxJobs is the most jobs that one file may expand to.
const MaxJobs = 100_000

// Expand returns a job for each entry of f, file of its glob and segment of that
// file, with the jobs of one table side by side. Their names are safe as folder
// names, differ even where case does not count, and hold no dot. A lone job has none.
//
// A job whose data cannot be found or split stays whole, so that [Prepare] reports
// its fault and the others run.
func Expand(ctx context.Context, f *config.File, l *Loader) ([]config.Job, error) {
	var jobs []config.Job
	for _, entry := range f.Jobs {
		files, err := expandGlob(entry)
		if err != nil {
			return nil, err
		}
		for _, job := range files {
			jobs = append(jobs, expandSegments(ctx, job, l)...)
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if len(jobs) > MaxJobs {
				return nil, job.Errorf(config.At("by"), "the file makes more than %d jobs; split by fewer columns, or match fewer files", MaxJobs)
			}
		}
	}
	makeNamesSafe(jobs)
	return jobs, nil
}

func isPattern(path string) bool { return strings.ContainsAny(path, "*?[") }

var extension = regexp.MustCompile(`(\.[A-Za-z][A-Za-z0-9]*)?(\.gz)?$`)

func expandGlob(job config.Job) ([]config.Job, error) {
	// As much of the path as exists is taken literally: a folder may be called "exports [2026]".
	dir, pattern := job.Data.Path, ""
	for _, err := os.Stat(dir); err != nil && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir, pattern = filepath.Dir(dir), path.Join(filepath.Base(dir), pattern)
	}
	if !isPattern(pattern) {
		return []config.Job{job}, nil
	}
	matches, err := fs.Glob(os.DirFS(dir), pattern)
	if err != nil {
		return nil, job.Errorf(config.At("data", "path"), "no such file, and %q is no valid pattern: %v", pattern, err)
	}
	var jobs []config.Job
	for _, match := range matches {
		// As in a shell, * matches no hidden file.
		if strings.Count("/"+match, "/.") > strings.Count("/"+pattern, "/.") {
			continue
		}
		one := job
		one.Data.Path = filepath.Join(dir, filepath.FromSlash(match))
		one.Name = joinName(job.Name, cmp.Or(extension.ReplaceAllString(match, ""), match))
		jobs = append(jobs, one)
	}
	if len(jobs) == 0 {
		return []config.Job{job}, nil
	}
	return jobs, nil
}

func expandSegments(ctx context.Context, job config.Job, l *Loader) []config.Job {
	if len(job.By) == 0 || job.Segment != nil {
		return []config.Job{job}
	}
	t, _, err := l.Load(ctx, job)
	if err != nil {
		return []config.Job{job}
	}
	by := make([]dataset.Var, len(job.By))
	for i, name := range job.By {
		by[i], _ = lookup(t, name) // loading found them
	}
	var jobs []config.Job
	for cell := range slices.Chunk(t.Count(by...).Cells, len(by)) {
		one := job
		one.Segment = map[string]string{}
		for i, name := range job.By {
			one.Segment[name] = t.Labels(by[i])[cell[i]]
			one.Name = joinName(one.Name, name+"="+one.Segment[name])
		}
		if jobs = append(jobs, one); len(jobs) > MaxJobs {
			break
		}
	}
	if len(jobs) == 0 {
		return []config.Job{job}
	}
	return jobs
}

// keepSegment narrows the table to the job's segment. It keeps the levels of the whole table.
func (b *binder) keepSegment() error {
	by, err := b.nodes(config.At("by"), b.job.By)
	if err != nil || by.Empty() {
		return err
	}
	var outside int64
	if slices.ContainsFunc(estimate.Columns(by), func(v dataset.Var) bool { return b.table.MissingRows(v) > 0 }) {
		outside = b.table.Total() - b.table.Complete(estimate.Columns(by)...).Total()
		b.notice(OutsideSegments, by, "%d rows lack a value of %s and are in no segment; `missing: level` under data gives them one", outside, b.list(by))
	}
	if outside == b.table.Total() {
		return fmt.Errorf("no row has a value of %s, so there is no segment", b.list(by))
	}
	for i, name := range b.job.By {
		label, ok := b.job.Segment[name]
		if !ok {
			return errors.New("the job has `by` but no segment; plan.Expand makes a job for each")
		}
		v, _ := lookup(b.table, name)
		level, err := b.level(b.at(config.At("by").Item(i)), pag.Node(v), label)
		if err != nil {
			return err
		}
		b.table = b.table.Where(v, level)
	}
	return nil
}

// segmentColumns returns the columns of `by` that the table still has.
func (b *binder) segmentColumns() pag.Set {
	var by pag.Set
	for _, name := range b.job.By {
		if v, ok := lookup(b.table, name); ok {
			by = by.With(pag.Node(v))
		}
	}
	return by
}

func joinName(prefix, part string) string {
	if prefix == "" {
		return part
	}
	return prefix + "_" + part
}

var (
	comparisons = strings.NewReplacer("<=", "le", ">=", "ge", "<", "lt", ">", "gt")
	unsafeName  = regexp.MustCompile(`^-|[^\pL\pM\pN_=+-]+`)
	deviceName  = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)$`) // on Windows
)

// makeNamesSafe tells clashing names apart by a hash rather than by position,
// so that a job keeps its folder when others come and go.
func makeNamesSafe(jobs []config.Job) {
	const longest = 100 // bytes
	fold := func(name string) string { return strings.ToLower(clean(name)) }
	safe, uses := make([]string, len(jobs)), map[string]int{}
	for i, job := range jobs {
		safe[i] = unsafeName.ReplaceAllString(comparisons.Replace(job.Name), "_")
		uses[fold(safe[i])]++
	}
	taken := map[string]bool{}
	for i, job := range jobs {
		name := safe[i]
		if uses[fold(name)] > 1 || len(name) > longest || deviceName.MatchString(name) {
			hash := sha256.Sum256(fmt.Append(nil, job.Name, job.Segment))
			name = fmt.Sprintf("%s-%x", strings.ToValidUTF8(name[:min(len(name), longest)], ""), hash[:4])
		}
		// Only files that differ in nothing but their extension still clash.
		for stem, n := name, 2; taken[fold(name)]; n++ {
			name = fmt.Sprintf("%s-%d", stem, n)
		}
		jobs[i].Name, taken[fold(name)] = name, true
	}
}
