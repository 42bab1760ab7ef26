package storage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// findObjects takes a path as an object, or else as a folder, or else as a pattern.
// A bucket has no folders: one is the objects whose paths start with it and a slash.
func findObjects(ctx context.Context, path string) (Found, error) {
	if err := Check(path); err != nil {
		return Found{}, err
	}
	folder := strings.TrimSuffix(path, "/")
	object, headErr := File{}, fs.ErrNotExist
	if folder == path && Dir(path) != path {
		object, headErr = head(ctx, path)
	}
	single := Found{Folder: Dir(path), Matches: []Match{{Path: path, objects: []File{object}}}}
	// An empty object may only mark a folder. And whoever may list just a part of a bucket is denied what is not there.
	if headErr == nil && object.Size > 0 || Unavailable(headErr) {
		return single, headErr
	}
	objects, err := listAll(ctx, folder+"/")
	switch {
	case len(objects) > 0:
		return Found{Folder: folder, Matches: []Match{{Path: folder, objects: objects}}, listed: folder + "/", objects: objects}, nil
	case headErr == nil && !Unavailable(err):
		return single, nil
	case err == nil && MayBePattern(path):
		return globObjects(ctx, folder)
	}
	return Found{}, cmp.Or(err, headErr)
}

// globObjects lists what starts as the pattern does.
func globObjects(ctx context.Context, path string) (f Found, err error) {
	// As on a disk, the folders that exist are taken as they are.
	literal := 0
	for {
		rest := path[literal:]
		mark := literal + strings.IndexAny(rest+"*", patternMarks)
		f.listed = path[:mark]
		if f.objects, err = listAll(ctx, f.listed); err != nil {
			return f, err
		}
		slash := strings.IndexByte(path[mark:], '/')
		if literal = mark + slash + 1; slash < 0 || len(f.starting(path[:literal])) == 0 {
			break
		}
	}
	f.Folder = Dir(f.listed)
	if f.Pattern = path[len(f.Folder)+1:]; !doublestar.ValidatePattern(f.Pattern) {
		return f, doublestar.ErrBadPattern
	}
	matched := map[string][]File{}
	for _, object := range f.objects {
		for _, name := range matchesAbove(f.Pattern, object.Path[len(f.Folder)+1:]) {
			matched[name] = append(matched[name], object)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(matched)) {
		f.Matches = append(f.Matches, Match{Path: f.Folder + "/" + name, Name: name, objects: matched[name]})
	}
	return f, nil
}

// matchesAbove returns those of a name and its folders that match a valid pattern.
func matchesAbove(pattern, name string) (matches []string) {
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		if doublestar.MatchUnvalidated(pattern, name[:end]) {
			matches = append(matches, name[:end])
		}
	}
	return matches
}

// starting returns the listed objects whose paths start with prefix.
func (f Found) starting(prefix string) []File {
	from, _ := slices.BinarySearchFunc(f.objects, prefix, func(o File, prefix string) int { return strings.Compare(o.Path, prefix) })
	to := from
	for to < len(f.objects) && strings.HasPrefix(f.objects[to].Path, prefix) {
		to++
	}
	return f.objects[from:to]
}

func (f Found) holdsObject(ctx context.Context, folder, pattern string) (bool, error) {
	prefix := folder + "/" + pattern[:strings.IndexAny(pattern+"*", patternMarks)]
	matches := func(o File) bool { return matchesAbove(pattern, o.Path[len(folder)+1:]) != nil }
	if f.listed != "" && strings.HasPrefix(prefix, f.listed) {
		return slices.ContainsFunc(f.starting(prefix), matches), nil
	}
	for object, err := range list(ctx, prefix) {
		if errors.Is(err, fs.ErrPermission) {
			break
		}
		if err != nil || matches(object) {
			return err == nil, err
		}
	}
	return false, nil
}

func listAll(ctx context.Context, prefix string) (objects []File, _ error) {
	for object, err := range list(ctx, prefix) {
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	slices.SortFunc(objects, func(a, b File) int { return strings.Compare(a.Path, b.Path) }) // not every store does
	return objects, nil
}
