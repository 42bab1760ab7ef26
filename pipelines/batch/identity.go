package batch

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/dopag/dopag/pipelines/batch/internal/store"
	"github.com/dopag/dopag/pipelines/batch/manifest"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
)

// sameJob reports whether two jobs, which may share a folder's name, are one. A manifest may lack the label.
func sameJob(a, b config.Job) bool {
	return maps.Equal(a.Segment, b.Segment) && (a.Label == b.Label || a.Label == "" || b.Label == "")
}

// sameFile tells apart the jobs of files whose names differ only in what a folder's name leaves out.
func sameFile(a, b config.Job) bool { return filepath.Base(a.Data.Path) == filepath.Base(b.Data.Path) }

// holder returns the sub-folder of dir whose manifest is the job's. Of several, it prefers the same file's, and then the latest.
func holder(dir string, job config.Job) (name string, best *manifest.Manifest) {
	for _, candidate := range plan.FolderNames(job) {
		m, err := manifest.Read(filepath.Join(dir, candidate))
		switch {
		case err != nil || !sameJob(m.Job, job):
		case best == nil, sameFile(m.Job, job) && !sameFile(best.Job, job),
			sameFile(m.Job, job) == sameFile(best.Job, job) && m.Finished.After(best.Finished):
			name, best = candidate, m
		}
	}
	return name, best
}

// folderIn returns the sub-folder of dir in which to look for the job's result, unless another job has that.
func folderIn(dir string, job config.Job) (name string, ok bool) {
	if name, m := holder(dir, job); m != nil {
		return name, true
	}
	return job.Name, job.Name == "" || !exists(filepath.Join(dir, job.Name, manifest.Name))
}

// place renames the jobs so that each keeps the folder that it has in the output or else in the baseline,
// and none takes another's.
func (q Request) place(jobs []config.Job) {
	occupied := occupiedFolders(q.Out)
	taken, placed := map[string]bool{}, make([]bool, len(jobs))
	take := func(i int, name string) {
		if fold := plan.FoldName(name); !placed[i] && !taken[fold] {
			jobs[i].Name, placed[i], taken[fold] = name, true, true
		}
	}
	var later []func()
	for i, job := range jobs {
		if name, m := holder(q.Out, job); m != nil && sameFile(m.Job, job) {
			take(i, name)
		} else if m != nil {
			later = append(later, func() { take(i, name) })
		}
	}
	for _, claim := range later {
		claim()
	}
	maps.Copy(taken, occupied)
	for i, job := range jobs {
		if q.Baseline == "" || placed[i] {
			continue
		}
		if name, m := holder(q.Baseline, job); m != nil {
			take(i, name)
		}
	}
	for i, job := range jobs {
		take(i, job.Name)
		for n := 1; !placed[i]; n++ {
			name := plan.HashedName(job)
			if n > 1 {
				name = fmt.Sprintf("%s-%d", name, n)
			}
			take(i, name)
		}
	}
}

// occupiedFolders returns the folded names of the sub-folders that a job has written. It first finishes
// any commit that was cut short, since without its manifest a folder does not say whose it is.
func occupiedFolders(dir string) map[string]bool {
	occupied := map[string]bool{}
	entries, _ := os.ReadDir(dir) // if it cannot be read, writing will say so
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.IsDir() && store.Unfinished(path) {
			if folder, err := store.Open(path); err == nil {
				folder.Close()
			}
		}
		if _, err := manifest.Read(path); err == nil {
			occupied[plan.FoldName(entry.Name())] = true
		}
	}
	return occupied
}
