package parquetfile

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// hiveNull is the folder name of a null.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// A folder is a table in many files. Sub-folders named key=value add columns.
type folder struct {
	root  string
	parts []string
	names []string
}

// Parts lists the data files under root, as sorted relative paths with forward
// slashes. Like Spark, it passes over names that start with "." or "_".
func Parts(root string) ([]string, error) { return partsUnder(root, "") }

func partsUnder(root, within string) (parts []string, err error) {
	entries, err := os.ReadDir(filepath.Join(root, within))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name, part := entry.Name(), path.Join(within, entry.Name())
		if name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") {
			continue
		}
		info, err := os.Stat(filepath.Join(root, part)) // follows links; the system ends a loop of them
		if err != nil {
			return nil, err
		}
		if info.IsDir() {
			more, err := partsUnder(root, part)
			if err != nil {
				return nil, err
			}
			parts = append(parts, more...)
		} else if info.Mode().IsRegular() && slices.Contains([]string{".parquet", ".parq", ".pq", ""}, strings.ToLower(path.Ext(name))) {
			parts = append(parts, part)
		}
	}
	return parts, nil
}

// OpenFolder takes the columns from the first file under root.
func OpenFolder(root string) (cells.Source, error) {
	parts, err := Parts(root)
	if err != nil {
		return nil, err
	}
	if len(parts) == 0 {
		return nil, errors.New("this is a folder, and it holds no Parquet files")
	}
	f := &folder{root: root, parts: parts}
	first, err := f.footer(parts[0])
	if err != nil {
		return nil, err
	}
	f.names = first.Names()
	keys, _ := partition(parts[0])
	for _, key := range keys {
		if !slices.Contains(f.names, key) {
			f.names = append(f.names, key)
		}
	}
	return f, nil
}

func partition(part string) (keys, values []string) {
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	for name := range strings.SplitSeq(path.Dir(part), "/") {
		if key, value, ok := strings.Cut(name, "="); ok {
			if value == hiveNull {
				value = ""
			}
			keys, values = append(keys, unescape(key)), append(values, unescape(value))
		}
	}
	return keys, values
}

// with opens a part for just as long as use needs it, since there may be thousands.
func (f *folder) with(part string, use func(*io.SectionReader) error) error {
	handle, err := os.Open(filepath.Join(f.root, part))
	if err != nil {
		return err
	}
	defer handle.Close()
	info, err := handle.Stat()
	if err != nil {
		return err
	}
	if err := use(io.NewSectionReader(handle, 0, info.Size())); err != nil {
		return fmt.Errorf("%s: %w", part, err)
	}
	return nil
}

func (f *folder) footer(part string) (opened footer, err error) {
	err = f.with(part, func(content *io.SectionReader) (err error) {
		opened, err = readFooter(content)
		return err
	})
	return opened, err
}

func (f *folder) Names() []string { return f.names }

// A layout says where a part has the wanted columns: in the file, or in its path.
type layout struct {
	stored    []field
	constants map[int]string // by position among the wanted columns
}

func (f *folder) layout(part string, opened footer, columns []int) (layout, error) {
	l, names := layout{constants: map[int]string{}}, opened.Names()
	keys, values := partition(part)
	for i, column := range columns {
		if at := slices.Index(names, f.names[column]); at >= 0 {
			l.stored = append(l.stored, opened.fields[at])
		} else if at := slices.Index(keys, f.names[column]); at >= 0 {
			l.constants[i] = values[at]
		} else {
			return l, fmt.Errorf("%s lacks the column %q that %s has; leave it out with data.exclude", part, f.names[column], f.parts[0])
		}
	}
	return l, nil
}

// widen adds the constant columns to a block of the stored ones.
func (l layout) widen(block cells.Block) cells.Block {
	stored, zeros := block.Columns, make([]uint16, block.Rows)
	block.Columns = make([]cells.Column, len(stored)+len(l.constants))
	for i := range block.Columns {
		if text, ok := l.constants[i]; ok {
			block.Columns[i] = cells.Column{Entries: []cells.Entry{{Text: text, First: 1}}, Codes: zeros}
		} else {
			block.Columns[i], stored = stored[0], stored[1:]
		}
	}
	return block
}

// Tasks returns one task for each row group of each file.
func (f *folder) Tasks(columns []int) iter.Seq2[cells.Task, error] {
	pool := new(sync.Pool)
	return func(yield func(cells.Task, error) bool) {
		for _, part := range f.parts {
			var l layout
			opened, err := f.footer(part)
			if err == nil {
				l, err = f.layout(part, opened, columns)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for g := range opened.groups(l.stored, &cells.Origin{File: part, Unit: "row"}) {
				if !yield(func(emit func(cells.Block) error) error {
					return f.with(part, func(content *io.SectionReader) error {
						return g.read(content, pool, func(b cells.Block) error { return emit(l.widen(b)) })
					})
				}, nil) {
					return
				}
			}
		}
	}
}
