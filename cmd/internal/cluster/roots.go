package cluster

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/storage"
	"github.com/dopag/dopag/pipelines/config"
)

// Roots are the folders under which a worker may read and write, and those in buckets under which it may read.
type Roots struct{ dirs, inBuckets []string }

// NewRoots returns the roots at the given folders, which must exist unless they are in buckets.
func NewRoots(dirs ...string) (Roots, error) {
	var r Roots
	for _, dir := range dirs {
		if err := storage.Check(dir); err != nil {
			return r, err
		}
		if storage.InBucket(dir) {
			r.inBuckets = append(r.inBuckets, strings.TrimSuffix(dir, "/")+"/")
			continue
		}
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return r, fmt.Errorf("%q is not a folder", dir)
		}
		dir, err := filepath.Abs(dir)
		if err != nil {
			return r, err
		}
		r.dirs = append(r.dirs, resolve(dir))
	}
	return r, nil
}

func (r Roots) String() string { return strings.Join(slices.Concat(r.dirs, r.inBuckets), ", ") }

// admit refuses a path that leads out of the roots. It need not exist.
func (r Roots) admit(path string) error {
	// After a link, ".." means one thing to the system and another to filepath.Join.
	if filepath.IsAbs(path) && r.hold(resolve(path)) && r.hold(resolve(filepath.Clean(path))) {
		return nil
	}
	return r.refuse(path)
}

func (r Roots) refuse(path string) error {
	return &config.Error{File: path, Message: fmt.Sprintf("this leads outside the worker's roots (%s); move it, or start the workers with another --root", r)}
}

func (r Roots) hold(resolved string) bool {
	return slices.ContainsFunc(r.dirs, func(dir string) bool {
		rest, err := filepath.Rel(dir, resolved)
		return err == nil && filepath.IsLocal(rest)
	})
}

// admitTrees admits each path that is not empty, and every link that can be reached from it.
func (r Roots) admitTrees(paths ...string) error {
	seen := map[string]bool{}
	var visit func(path string) error
	visit = func(path string) error {
		if err := r.admit(path); err != nil {
			return err
		}
		dir := resolve(path)
		if info, err := os.Stat(dir); seen[dir] || err != nil || !info.IsDir() {
			return nil //nolint:nilerr // whoever opens it gives the better account
		}
		seen[dir] = true
		entries, _ := os.ReadDir(dir) // likewise
		for _, entry := range entries {
			if entry.IsDir() || entry.Type()&fs.ModeSymlink != 0 {
				if err := visit(filepath.Join(dir, entry.Name())); err != nil {
					return err
				}
			}
		}
		return nil
	}
	for _, path := range paths {
		if path == "" {
			continue
		}
		if err := cmp.Or(visit(path), visit(filepath.Clean(path))); err != nil {
			return err
		}
	}
	return nil
}

// admitInputs admits what a job reads. It must be there for every worker, so a pipe will not do.
func (r Roots) admitInputs(ctx context.Context, job config.Job) error {
	for _, path := range job.Inputs() {
		if err := r.admitFile(path); err != nil {
			return err
		}
	}
	// The globs of a list stay in the job. What cannot be listed, loading reports.
	for _, pattern := range job.Data.Paths {
		if storage.InBucket(pattern) {
			continue // its matches start as it does
		}
		matches, _ := dataset.Files(ctx, pattern)
		for _, match := range matches {
			if err := r.admitFile(match.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r Roots) admitFile(path string) error {
	if storage.InBucket(path) {
		if slices.ContainsFunc(r.inBuckets, func(root string) bool { return strings.HasPrefix(path+"/", root) }) {
			return nil
		}
		return r.refuse(path)
	}
	if path != config.StandardInput {
		if err := r.admitTrees(path); err != nil {
			return err
		}
		if info, err := os.Stat(path); err != nil || info.IsDir() || info.Mode().IsRegular() {
			return nil //nolint:nilerr // whoever opens it gives the better account
		}
	}
	return &config.Error{File: path, Message: "workers cannot share standard input or a pipe; save it to a file on the storage that they mount"}
}

// resolve returns where an absolute path leads, or "" for a loop. Unlike filepath.EvalSymlinks,
// it follows a link to something that does not exist yet.
func resolve(path string) string {
	const separator, mostLinks = string(filepath.Separator), 255
	var at string
	var ahead []string
	turn := func(target string) {
		if volume := filepath.VolumeName(target); filepath.IsAbs(target) {
			at, target = volume+separator, target[len(volume):]
		}
		ahead = append(strings.Split(filepath.FromSlash(target), separator), ahead...)
	}
	turn(path)
	for links := 0; len(ahead) > 0; {
		next := filepath.Join(at, ahead[0])
		ahead = ahead[1:]
		target, err := os.Readlink(next)
		if err != nil {
			at = next
			continue
		}
		if links++; links > mostLinks {
			return ""
		}
		turn(target)
	}
	return at
}
