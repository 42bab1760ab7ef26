// Package parts finds the files of a table that is given as paths, folders or globs.
package parts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dopag/dopag/internal/storage"
)

// A Part is one file of a table.
type Part struct {
	storage.File
	// Name is the path below the folder that holds all parts, with forward slashes.
	// It is empty for a file that was named alone.
	Name string

	repeat repeat
}

// List returns the files in the order of paths, and those of a folder or a glob by name.
// Its errors start with the path at fault.
func List(ctx context.Context, paths []string) (files []storage.File, _ error) {
	for _, given := range paths {
		_, more, err := expand(ctx, given)
		if err != nil {
			return nil, fault(given, err)
		}
		files = append(files, more...)
	}
	return files, nil
}

// Find returns what [List] does as the parts of one table, unless they would give it rows that are not its own.
func Find(ctx context.Context, paths []string) ([]Part, error) {
	if len(paths) == 0 {
		return nil, errors.New("no data file is named")
	}
	var all []storage.File
	var top []string
	for i, given := range paths {
		found, files, err := expand(ctx, given)
		if err == nil && files[0].Path != given {
			err = checkLive(ctx, found, files)
		}
		if err != nil {
			return nil, fault(given, err)
		}
		if len(paths) == 1 && files[0].Path == given {
			return []Part{{File: files[0]}}, nil
		}
		folder, err := steps(found.Folder)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			top = folder
		}
		for len(top) > len(folder) || !slices.Equal(top, folder[:len(top)]) {
			top = top[:len(top)-1]
		}
		all = append(all, files...)
	}
	storage.ReadAhead(all)
	parts := make([]Part, len(all))
	for i, file := range all {
		whole, err := steps(file.Path)
		if err != nil {
			return nil, err
		}
		parts[i] = Part{File: file, Name: strings.Join(whole[len(top):], "/")}
	}
	return parts, findRepeats(ctx, parts)
}

// fault names the path, unless it is an address that may hold a secret.
func fault(given string, err error) error {
	return cmp.Or(storage.Check(given), fmt.Errorf("%s: %w", given, err))
}

// steps returns the names that lead from the root to a path.
func steps(to string) ([]string, error) {
	to, err := storage.Abs(to)
	return strings.Split(strings.TrimSuffix(filepath.ToSlash(to), "/"), "/"), err
}

// expand returns the data files of one path, of which there is at least one.
func expand(ctx context.Context, given string) (found storage.Found, files []storage.File, err error) {
	if found, err = storage.Find(ctx, given); err != nil || found.Unread != nil {
		return found, nil, cmp.Or(err, found.Unread)
	}
	hasHidden := func(relative string) bool { return slices.ContainsFunc(strings.Split(relative, "/"), hidden) }
	for _, match := range found.Matches {
		if hasHidden(match.Name) && !hasHidden(found.Pattern) {
			continue
		}
		more, err := match.Files(hidden)
		if err != nil {
			return found, nil, err
		}
		for _, file := range more {
			switch name := filepath.Base(file.Path); {
			case file.Path == given:
				return found, more, nil
			case companion.MatchString(name):
			case leftover.MatchString(name):
				return found, nil, fmt.Errorf("%s is named as an unfinished file or a copy; remove or rename it, or choose the files with a pattern such as *.parquet", file.Path)
			default:
				files = append(files, file)
			}
		}
	}
	switch {
	case len(files) > 0 && found.Pattern != "":
		slices.SortFunc(files, func(a, b storage.File) int { return strings.Compare(a.Path, b.Path) })
		files = slices.CompactFunc(files, storage.File.Same)
	case len(files) > 0:
	case found.Pattern != "":
		err = fmt.Errorf("%w, and none matches it as a pattern", fs.ErrNotExist)
	default:
		err = errors.New("this is a folder, and it holds no data files")
	}
	return found, files, err
}

// hidden reports whether Spark would pass over a name, or it is the lock file of an open workbook.
func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=") || strings.HasPrefix(name, "~$")
}

var (
	companion = regexp.MustCompile(`(?i)^(readme|license)(\.txt)?$|\.(md|json|ya?ml|crc|ini)$|^thumbs\.db$|\$folder\$$`)
	leftover  = regexp.MustCompile(`(?i)\.(tmp|temp|part|partial|inprogress|crdownload|_copying_|bak|old|orig)$|~$`)
)

// hiveNull is the folder name of a null.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// Partition returns the columns that folders named key=value give the part.
func (p Part) Partition() (keys, values []string) {
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	for name := range strings.SplitSeq(path.Dir(p.Name), "/") {
		if key, value, ok := strings.Cut(name, "="); ok {
			if value == hiveNull {
				value = ""
			}
			keys, values = append(keys, unescape(key)), append(values, unescape(value))
		}
	}
	return keys, values
}
