package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Found is what a path stands for: a file, a folder, or the matches of a pattern.
type Found struct {
	// Folder is the one that was named, that holds the file which was, or in which the pattern starts.
	Folder string
	// Pattern is the rest of the path, with forward slashes. It is empty for a file or a folder that exists.
	Pattern string
	Matches []Match // by name
	// Unread is why some folder could not be searched for matches.
	Unread error

	listed  string // every object whose path starts with this is in objects
	objects []File // by path
}

// A Match is a file or a folder.
type Match struct {
	Path string
	Name string // the path below the pattern's folder, with forward slashes

	objects []File // at or below it
}

const patternMarks = "*?[{"

// MayBePattern reports whether a path is taken as a pattern if nothing has that very name.
func MayBePattern(path string) bool { return strings.ContainsAny(path, patternMarks) }

// Find resolves a path. Its errors do not name it.
func Find(ctx context.Context, path string) (Found, error) {
	if InBucket(path) {
		return findObjects(ctx, path)
	}
	switch info, err := os.Stat(path); {
	case err != nil && MayBePattern(path):
		return glob(path)
	case err != nil:
		return Found{}, errors.Unwrap(err)
	case info.IsDir():
		return Found{Folder: path, Matches: []Match{{Path: path}}}, nil
	}
	return Found{Folder: filepath.Dir(path), Matches: []Match{{Path: path}}}, nil
}

// glob takes the folders that exist as they are, since their names may have brackets.
func glob(path string) (Found, error) {
	f := Found{Folder: filepath.Dir(path), Pattern: filepath.Base(path)}
	for _, err := os.Stat(f.Folder); err != nil && filepath.Dir(f.Folder) != f.Folder; _, err = os.Stat(f.Folder) {
		f.Folder, f.Pattern = filepath.Dir(f.Folder), filepath.Base(f.Folder)+"/"+f.Pattern
	}
	names, err := doublestar.Glob(os.DirFS(f.Folder), f.Pattern, doublestar.WithFailOnIOErrors())
	if f.Unread = err; err != nil {
		names, err = doublestar.Glob(os.DirFS(f.Folder), f.Pattern)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		f.Matches = append(f.Matches, Match{Path: filepath.Join(f.Folder, name), Name: name})
	}
	return f, err
}

// Files lists the files at or below the match, folder by folder in the order of their names.
// It passes over whatever lies below it under a name that is hidden.
func (m Match) Files(hidden func(name string) bool) ([]File, error) {
	if !InBucket(m.Path) {
		return walk(m.Path, hidden)
	}
	files := slices.DeleteFunc(slices.Clone(m.objects), func(f File) bool {
		return slices.ContainsFunc(strings.FieldsFunc(f.Path[len(m.Path):], func(r rune) bool { return r == '/' }), hidden)
	})
	slices.SortFunc(files, func(a, b File) int { return slices.Compare(strings.Split(a.Path, "/"), strings.Split(b.Path, "/")) })
	return files, nil
}

func walk(path string, hidden func(name string) bool) (files []File, _ error) {
	info, err := os.Stat(path) // follows links; the system ends a loop of them
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []File{{Path: path, Size: info.Size(), info: info}}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if !hidden(entry.Name()) {
			more, err := walk(filepath.Join(path, entry.Name()), hidden)
			if err != nil {
				return nil, err
			}
			files = append(files, more...)
		}
	}
	return files, nil
}

// Holds reports whether anything in a folder matches a valid pattern. A folder that may not be read holds nothing.
func (f Found) Holds(ctx context.Context, folder, pattern string) (bool, error) {
	if InBucket(folder) {
		return f.holdsObject(ctx, folder, pattern)
	}
	names, err := fs.Glob(os.DirFS(folder), pattern)
	return len(names) > 0, err
}
