package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// Load reads a text, Excel, Arrow or Parquet file, or the files of a folder or
// a glob as one table. The table depends on neither the format nor the order of
// the rows. It keeps constant columns; see Screen.
func Load(ctx context.Context, path string, o Options) (*Table, []Notice, error) {
	return LoadAll(ctx, []string{path}, o)
}

// LoadAll is Load for several files, folders or globs, whose columns are matched by name.
func LoadAll(ctx context.Context, paths []string, o Options) (*Table, []Notice, error) {
	source, err := openPaths(ctx, paths, o)
	if err != nil {
		return nil, nil, err
	}
	defer source.Close()
	return loadNamed(ctx, source, o)
}

// Read is Load for a stream, such as standard input. Errors start with name.
func Read(ctx context.Context, r io.Reader, name string, o Options) (*Table, []Notice, error) {
	source, err := openStream(ctx, r, name, o)
	if err != nil {
		return nil, nil, err
	}
	return loadNamed(ctx, source, o)
}

// FromRecords is Load for Arrow records of one schema. It does not keep or release them.
func FromRecords(records []arrow.Record, o Options) (*Table, []Notice, error) {
	source, err := openRecords(records, o)
	if err != nil {
		return nil, nil, err
	}
	return load(context.Background(), source, o)
}

func loadNamed(ctx context.Context, source opened, o Options) (*Table, []Notice, error) {
	t, notices, err := load(ctx, source, o)
	if err != nil {
		return nil, nil, source.named(err)
	}
	return t, notices, nil
}

// A loader gathers the selected columns of a source.
type loader struct {
	positions []int
	variables []*intake
	count     *intake // may be nil
	batches   []batch
	total     int64
}

// A batch is a digested block.
type batch struct {
	rows    int
	weights []int64 // nil without a count column
	total   int64
	pieces  []piece // until merged
	count   piece
}

var errNoRows = errors.New("there is a header but no data rows")

func newLoader(source opened, o Options) (*loader, error) {
	if source.typed {
		o.Decimal = 0 // typed numbers are spelled with a point, whatever text files use
	}
	header := cleanAll(source.Names())
	positions, err := selectColumns(header, o)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(positions))
	for i, position := range positions {
		names[i] = header[position]
	}
	l := &loader{positions: positions, variables: newIntakes(names, o)}
	if last := len(names) - 1; o.Count != "" {
		l.variables, l.count = l.variables[:last], l.variables[last]
	}
	return l, nil
}

func load(ctx context.Context, source opened, o Options) (*Table, []Notice, error) {
	l, err := newLoader(source, o)
	if err != nil {
		return nil, nil, err
	}
	err = scan(ctx, source, l.positions, o.workers(), l.digest, func(b batch) error {
		if err := l.merge(b); err != nil {
			return err
		}
		for _, in := range l.variables {
			if o.Missing == RefuseMissing && in.missing.rows > 0 {
				return in.errorf("%s: the value is missing and data.missing is refuse; choose drop or level to go on", in.missing.place())
			}
			if err := in.overLimit(); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = l.checkRows(source)
	}
	if err != nil {
		return nil, nil, err
	}

	columns := make([]codedColumn, len(l.variables))
	var notices []Notice
	var faults []error
	for i, in := range l.variables {
		column, remarks, err := in.resolve(o, source.pointsMayGroup)
		if err != nil {
			faults = append(faults, err)
		} else if in.halved {
			columns = append(columns, in.halve(column))
		}
		columns[i], notices, in.pieces = column, append(notices, remarks...), nil
	}
	if len(faults) > 0 {
		return nil, nil, joinFaults(faults)
	}
	t, err := assemble(ctx, columns, l.batches, o.workers())
	return t, notices, err
}

// joinFaults reports several columns at once, to spare a run for each.
func joinFaults(faults []error) error {
	const most = 5
	if len(faults) > most {
		faults = append(faults[:most], fmt.Errorf("and %d more columns; dopag init writes a job with settings for them all", len(faults)-most))
	}
	return errors.Join(faults...)
}

func (l *loader) digest(block cells.Block) (b batch, err error) {
	b = batch{rows: block.Rows, total: int64(block.Rows), pieces: make([]piece, len(l.variables))}
	if l.count != nil {
		column := block.Columns[len(l.variables)]
		if b.count, err = l.count.digest(column, block.Origin, nil); err != nil {
			return b, err
		}
		if b.weights, b.total, err = l.count.counts(b.count, column.Codes); err != nil {
			return b, err
		}
	}
	for i, in := range l.variables {
		if b.pieces[i], err = in.digest(block.Columns[i], block.Origin, b.weights); err != nil {
			return b, err
		}
	}
	return b, nil
}

func (l *loader) merge(b batch) error {
	for i, in := range l.variables {
		in.merge(b.pieces[i])
	}
	l.batches, l.total = append(l.batches, batch{rows: b.rows, weights: b.weights}), l.total+b.total
	if l.count != nil {
		if l.count.merge(piece{styles: b.count.styles}); l.total > MaxRows {
			return l.count.errTooManyRows()
		}
	}
	return nil
}

// checkRows refuses a table with no rows, or with rows that are not data.
func (l *loader) checkRows(source opened) error {
	if len(l.batches) == 0 {
		return errNoRows
	}
	if l.count != nil {
		if l.total == 0 {
			return l.count.errorf("every count is 0")
		}
		if err := l.count.styles.doubt(source.pointsMayGroup); err != nil {
			return l.count.errorf("%w", err)
		}
	}
	endings := source.endings()
	if len(endings) == 0 {
		return nil
	}
	for _, ending := range endings {
		if err := cmp.Or(l.checkTotals(ending), l.checkLastCell(ending)); err != nil {
			return err
		}
	}
	return cmp.Or(l.checkHeader(), l.checkFirstRow())
}

// resolve settles the column's levels, and what each piece's codes stand for.
func (in *intake) resolve(o Options, pointsMayGroup bool) (c codedColumn, notices []Notice, err error) {
	switch {
	case in.bins != nil:
		if err := in.styles.doubt(pointsMayGroup); err != nil {
			return c, nil, in.errorf("%w", err)
		}
		in.cuts, c.labels, notices, err = in.binLevels()
	case in.declared != nil:
		c.labels, notices, err = in.declaredLevels()
	default:
		c.labels, notices, err = in.foundLevels(o.MissingMarkers != nil)
	}
	if err != nil {
		return c, nil, err
	}

	gap := Missing
	if in.missing.rows > 0 {
		fate := "an answer that needs this column drops those rows"
		if o.Missing == MissingAsLevel {
			if !slices.Contains(c.labels, MissingLabel) {
				c.labels = append(c.labels, MissingLabel)
			}
			gap, fate = Level(slices.Index(c.labels, MissingLabel)), "they form the level "+MissingLabel
		}
		notices = append(notices, in.notice(MissingValues, "missing in %d of the rows; %s", in.missing.rows, fate))
	}

	levels := positionsOf(c.labels)
	c.name = in.name
	for _, p := range in.pieces {
		meaning := slices.Repeat([]Level{gap}, len(p.labels)+len(p.values))
		for code, label := range p.labels {
			if label >= 0 {
				meaning[code] = levels[in.labels[label].text]
			}
		}
		for code, value := range p.values {
			if !math.IsNaN(value) {
				meaning[code] = binOf(value, in.cuts)
			}
		}
		c.pieces = append(c.pieces, codedPiece{p.codes, meaning})
	}
	return c, notices, nil
}
