// Package parts finds the files of a table that is given as paths, folders or globs.
package parts

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Part is one file of a table.
type Part struct {
	Path string
	// Name is the path below the folder that holds all parts, with forward slashes.
	// It is empty for a file that was named alone.
	Name string
}

// Find lists the parts in the order of paths, and those of a folder or a glob by name.
// Its errors start with the path at fault.
func Find(paths []string) ([]Part, error) {
	if len(paths) == 0 {
		return nil, errors.New("no data file is named")
	}
	var parts []Part
	var top string
	for _, given := range paths {
		folder, files, err := expand(given)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", given, err)
		}
		if len(paths) == 1 && files[0] == given {
			return []Part{{Path: given}}, nil
		}
		if folder, err = filepath.Abs(folder); err != nil {
			return nil, err
		}
		top = commonFolder(top, folder)
		for _, file := range files {
			parts = append(parts, Part{Path: file})
		}
	}
	return parts, name(parts, top)
}

// name names each part, and requires them to be different files.
func name(parts []Part, top string) error {
	seen := map[string]string{}
	for i, part := range parts {
		absolute, err := filepath.Abs(part.Path)
		if err != nil {
			return err
		}
		target, err := filepath.EvalSymlinks(absolute)
		if err != nil {
			return err
		}
		if earlier, twice := seen[target]; twice {
			return fmt.Errorf("%s: it is already read as %s, so its rows would count twice; list each file once", part.Path, earlier)
		}
		seen[target] = part.Path
		parts[i].Name = strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(absolute, top)), "/")
	}
	return nil
}

func commonFolder(a, b string) string {
	for a != "" && a != b && filepath.Dir(b) != b && !strings.HasPrefix(a, b+string(filepath.Separator)) {
		b = filepath.Dir(b)
	}
	return b
}

// expand returns the files of one path, and the folder in which it looked.
func expand(given string) (folder string, files []string, err error) {
	info, err := os.Stat(given)
	switch {
	case err != nil && strings.ContainsAny(given, "*?[{"):
		folder, files, err = glob(given)
	case err != nil:
		return "", nil, errors.Unwrap(err) // the caller names the path
	case !info.IsDir():
		return filepath.Dir(given), []string{given}, nil
	default:
		folder = given
		if files, err = under(given); err == nil && len(files) == 0 {
			err = errors.New("this is a folder, and it holds no data files")
		}
	}
	if err != nil {
		return "", nil, err
	}
	return folder, files, checkLive(files)
}

// glob takes the folders that exist as they are, since their names may have brackets.
func glob(given string) (folder string, files []string, err error) {
	folder, pattern := filepath.Dir(given), filepath.Base(given)
	for _, err := os.Stat(folder); err != nil && filepath.Dir(folder) != folder; _, err = os.Stat(folder) {
		folder, pattern = filepath.Dir(folder), filepath.Base(folder)+"/"+pattern
	}
	matches, err := doublestar.Glob(os.DirFS(folder), pattern, doublestar.WithFailOnIOErrors())
	if err != nil {
		return "", nil, err
	}
	hasHidden := func(relative string) bool { return slices.ContainsFunc(strings.Split(relative, "/"), hidden) }
	for _, match := range matches {
		if !hasHidden(match) || hasHidden(pattern) {
			more, err := under(filepath.Join(folder, match))
			if err != nil {
				return "", nil, err
			}
			files = append(files, more...)
		}
	}
	if len(files) == 0 {
		return "", nil, fmt.Errorf("%w, and none matches it as a pattern", fs.ErrNotExist)
	}
	slices.Sort(files)
	return folder, slices.Compact(files), nil
}

// hidden reports whether Spark would pass over a name, or it is the lock file of an open workbook.
func hidden(name string) bool {
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") || strings.HasPrefix(name, "~$")
}

var (
	companion = regexp.MustCompile(`(?i)^(readme|license)(\.txt)?$|\.(md|json|ya?ml|crc|ini)$|^thumbs\.db$|\$folder\$$`)
	leftover  = regexp.MustCompile(`(?i)\.(tmp|temp|part|partial|inprogress|crdownload|_copying_|bak|old|orig)$|~$`)
)

// under lists the data files at or below a path.
func under(at string) (files []string, err error) {
	info, err := os.Stat(at) // follows links; the system ends a loop of them
	switch name := filepath.Base(at); {
	case err != nil:
		return nil, err
	case info.IsDir():
	case companion.MatchString(name):
		return nil, nil
	case leftover.MatchString(name):
		return nil, fmt.Errorf("%s is named as an unfinished file or a copy; remove or rename it, or choose the files with a pattern such as *.parquet", at)
	default:
		return []string{at}, nil
	}
	entries, err := os.ReadDir(at)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if !hidden(entry.Name()) {
			more, err := under(filepath.Join(at, entry.Name()))
			if err != nil {
				return nil, err
			}
			files = append(files, more...)
		}
	}
	return files, nil
}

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
