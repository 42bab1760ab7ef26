package dataset

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/dopag/dopag/dataset/internal/cells"
	"github.com/dopag/dopag/dataset/internal/delimited"
	"github.com/dopag/dopag/dataset/internal/parts"
	"github.com/dopag/dopag/internal/storage"
)

// A File is a file or an object in a bucket, as it was when it was found.
type File = storage.File

// Files lists the files that LoadAll reads for paths, in the order in which it reads them.
func Files(ctx context.Context, paths ...string) ([]File, error) { return parts.List(ctx, paths) }

// A partedTable is a table in several files, whose columns are matched by name.
// A file is open only while it is read, since there may be thousands.
type partedTable struct {
	parts   []parts.Part
	open    func(parts.Part) (opened, error)
	columns []partedColumn
	index   map[string]int // of the first column of each name
	endings []delimited.Ending
	files   []io.Closer
}

type partedColumn struct {
	name    string
	kind    cells.Type
	typedBy string // the first part that gives it a type
	first   string // the first part that has it
	fault   error  // why it cannot be read; this matters only if it is used
}

// openParts looks at every part first, so that a fault in the last is found at once.
func openParts(ctx context.Context, found []parts.Part, o Options) (opened, error) {
	t := &partedTable{parts: found, index: map[string]int{}, open: func(part parts.Part) (opened, error) {
		source, err := openFile(ctx, part.File, o)
		if err != nil {
			return opened{}, fmt.Errorf("%s: %w", part.Name, err)
		}
		return source, nil
	}}
	whole := opened{Source: t, Closer: t, endings: func() []delimited.Ending { return t.endings }}
	for i, part := range found {
		source, err := t.open(part)
		if err != nil {
			return opened{}, err
		}
		if err := cmp.Or(source.Close(), ctx.Err()); err != nil {
			return opened{}, err
		}
		if whole.family = cmp.Or(whole.family, source.family); source.family != whole.family {
			return opened{}, fmt.Errorf("%s is %s, but %s is %s; the files of a table must be of one format, so choose them with a pattern such as *.parquet",
				found[0].Name, whole.family, part.Name, source.family)
		}
		if i == 0 {
			whole.notation, whole.original = source.notation, source.original
		} else {
			whole.notation.semicolons = whole.notation.semicolons || source.notation.semicolons
			whole.original.add(source.original)
		}
		for _, n := range source.notices {
			n.Message = part.Name + ": " + n.Message
			whole.notices = append(whole.notices, n)
		}
		t.add(part, source)
	}
	return whole, nil
}

// columnsOf returns the names of a part's own columns, then of those in its path, and the values of the latter.
func columnsOf(part parts.Part, source cells.Source) (names, constants []string) {
	names = cleanAll(source.Names())
	keys, values := part.Partition()
	for i, key := range cleanAll(keys) {
		if !slices.Contains(names, key) {
			names, constants = append(names, key), append(constants, values[i])
		}
	}
	return names, constants
}

func (t *partedTable) add(part parts.Part, source cells.Source) {
	names, constants := columnsOf(part, source)
	types := append(source.Types(), slices.Repeat([]cells.Type{{Kind: cells.Text}}, len(constants))...)
	seen := map[string]bool{}
	for i, name := range names {
		if _, known := t.index[name]; !known {
			t.index[name], t.columns = len(t.columns), append(t.columns, partedColumn{name: name, first: part.Name})
		}
		c := &t.columns[t.index[name]]
		joined, ok := c.kind.Join(types[i])
		switch {
		case c.fault != nil:
		case seen[name]:
			c.fault = fmt.Errorf("%s has two columns named %q; rename one, or leave them out with data.exclude", part.Name, name)
		case !ok:
			c.fault = fmt.Errorf("column %q is of type %v in %s, but of type %v in %s; export the files with one type, or leave it out with data.exclude",
				name, c.kind, c.typedBy, types[i], part.Name)
		case c.kind.Kind == cells.Null, c.kind.Empty:
			c.kind, c.typedBy = joined, part.Name
		default:
			c.kind = joined
		}
		seen[name] = true
	}
}

func (t *partedTable) Names() (names []string) {
	for _, c := range t.columns {
		names = append(names, c.name)
	}
	return names
}

func (t *partedTable) Types() (types []cells.Type) {
	for _, c := range t.columns {
		types = append(types, c.kind)
	}
	return types
}

func (t *partedTable) Tasks(columns []int) iter.Seq2[cells.Task, error] {
	return func(yield func(cells.Task, error) bool) {
		for _, column := range columns {
			if err := t.columns[column].fault; err != nil {
				yield(nil, err)
				return
			}
		}
		for _, part := range t.parts {
			if more, err := t.yieldPart(part, columns, yield); !more {
				if err != nil {
					yield(nil, err)
				}
				return
			}
		}
	}
}

func (t *partedTable) yieldPart(part parts.Part, columns []int, yield func(cells.Task, error) bool) (more bool, _ error) {
	source, err := t.open(part)
	if err != nil {
		return false, err
	}
	file, users := source.Closer, new(atomic.Int64)
	release := func() {
		if users.Add(-1) == 0 {
			file.Close()
		}
	}
	t.files = append(t.files, file)
	users.Add(1)
	defer release()

	l, err := t.layout(part, source, columns)
	if err != nil {
		return false, err
	}
	for task, err := range source.Tasks(l.stored) {
		if err != nil {
			return false, fmt.Errorf("%s: %w", part.Name, err)
		}
		users.Add(1)
		if !yield(func(emit func(cells.Block) error) error {
			defer release()
			var refusal error // it names its own place
			if err := task(func(b cells.Block) error {
				refusal = cmp.Or(part.CheckRows(b.Rows), emit(l.widen(b)))
				return refusal
			}); err != nil && refusal == nil {
				return fmt.Errorf("%s: %w", part.Name, err)
			}
			return refusal
		}, nil) {
			return false, nil
		}
	}
	for _, ending := range source.endings() {
		ending.File = part.Name
		t.endings = append(t.endings, ending)
	}
	return true, nil
}

// Close closes the files whose tasks never ran.
func (t *partedTable) Close() error {
	for _, file := range t.files {
		file.Close()
	}
	return nil
}

// A partLayout says where a part has the wanted columns: in the file, or in its path.
type partLayout struct {
	file      string
	stored    []int
	constants map[int]string // by position among the wanted columns
}

func (t *partedTable) layout(part parts.Part, source cells.Source, columns []int) (partLayout, error) {
	l := partLayout{file: part.Name, constants: map[int]string{}}
	names, constants := columnsOf(part, source)
	for i, column := range columns {
		c := t.columns[column]
		switch at, stored := slices.Index(names, c.name), len(names)-len(constants); {
		case at < 0:
			return l, fmt.Errorf("%s lacks the column %q that %s has; leave it out with data.exclude", part.Name, c.name, c.first)
		case at < stored:
			l.stored = append(l.stored, at)
		default:
			l.constants[i] = constants[at-stored]
		}
	}
	return l, nil
}

// widen adds the constant columns to a block of the stored ones.
func (l partLayout) widen(block cells.Block) cells.Block {
	stored, zeros := block.Columns, make([]uint16, block.Rows)
	block.Origin, block.Columns = &cells.Origin{File: l.file, Unit: block.Origin.Unit}, make([]cells.Column, len(stored)+len(l.constants))
	for i := range block.Columns {
		if text, ok := l.constants[i]; ok {
			block.Columns[i] = cells.Column{Entries: []cells.Entry{{Text: text, First: 1}}, Codes: zeros}
		} else {
			block.Columns[i], stored = stored[0], stored[1:]
		}
	}
	return block
}
