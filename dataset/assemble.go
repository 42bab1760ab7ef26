package dataset

import (
	"context"
	"math/bits"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dopag/dopag/dataset/internal/cells"
	"github.com/dopag/dopag/dataset/internal/kernel"
)

// A codedColumn is an intake whose levels are settled.
type codedColumn struct {
	FrameColumn
	pieces []codedPiece // of a nominal column, in place of its codes
}

type codedPiece struct {
	codes   cells.Packed
	meaning []Level
}

// mostUnpackedCells is the size up to which a table is unpacked whole. Beyond
// it, equal rows are merged while several columns still share one code.
const mostUnpackedCells = 1 << 24

func (l *loader) assemble(ctx context.Context, coded []codedColumn, o Options) (*Table, error) {
	f, workers := &l.rows, o.workers()
	if err := l.settleTime(); err != nil {
		return nil, err
	}
	for _, c := range coded {
		f.Columns = append(f.Columns, c.FrameColumn)
	}
	for _, r := range l.probabilities {
		f.Columns[slices.Index(l.variables, r.of)].Probabilities, r.pieces = r.numbers(nil, l), nil
	}
	if l.weight != nil {
		f.Weights, l.weight.pieces = l.weight.numbers(nil, l), nil
	}
	if l.unit != nil {
		f.Units, l.ids = numberUnits(l.ids, l.length), nil
	}
	if f.plain() && l.length*len(coded) > mostUnpackedCells {
		return l.assembleInBundles(ctx, coded, workers)
	}
	if err := forEach(ctx, len(coded), workers, func(j int) {
		if c := &coded[j]; c.Scale == Nominal {
			f.Columns[j].Codes, c.pieces = c.unpack(l.lengths, l.length), nil
		}
	}); err != nil {
		return nil, err
	}
	if err := f.addLags(ctx, o); err != nil {
		return nil, err
	}
	f.coarsen()
	if clear(coded); !f.plain() {
		if err := f.merge(ctx, workers); err != nil {
			return nil, err
		}
	}
	return FromFrame(*f)
}

func (l *loader) assembleInBundles(ctx context.Context, coded []codedColumn, workers int) (*Table, error) {
	columns := make([]Column, len(coded))
	bundles := bundleUp(coded)
	joint := make([]kernel.Column, len(bundles))
	if err := forEach(ctx, len(bundles), workers, func(i int) { joint[i] = bundles[i].join(coded, l.lengths, l.length) }); err != nil {
		return nil, err
	}
	distinct := kernel.Collapse(joint, l.rows.Counts, l.length)
	if err := forEach(ctx, len(bundles), workers, func(i int) {
		for _, f := range bundles[i] {
			c := coded[f.column]
			columns[f.column] = Column{c.Name, c.Labels, f.extract(distinct.Column(i).Codes, len(c.Labels))}
		}
	}); err != nil {
		return nil, err
	}
	return New(columns, distinct.Weights())
}

func forEach(ctx context.Context, n, workers int, work func(i int)) error {
	var group errgroup.Group
	group.SetLimit(workers)
	for i := range n {
		group.Go(func() error {
			if ctx.Err() == nil {
				work(i)
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

func (c codedColumn) unpack(lengths []int, rows int) []Level {
	codes := make([]Level, rows)
	rest := codes
	for i, p := range c.pieces {
		cells.Unpack(rest[:lengths[i]], p.codes, p.meaning)
		rest = rest[lengths[i]:]
	}
	return codes
}

// A bundle is a run of columns whose levels fit one code together.
type bundle []bitField

// A bitField is a column's place in the code of its bundle. Missing is stored
// as the level after the last.
type bitField struct{ column, shift, width int }

func bundleUp(coded []codedColumn) (bundles []bundle) {
	const room = 15 // a full 16 bits could spell kernel.Missing
	used := room
	for j, c := range coded {
		largest := len(c.Labels) - 1
		if slices.ContainsFunc(c.pieces, func(p codedPiece) bool { return slices.Contains(p.meaning, Missing) }) {
			largest++
		}
		width := bits.Len(uint(max(1, largest)))
		if used+width > room {
			bundles, used = append(bundles, nil), 0
		}
		last := &bundles[len(bundles)-1]
		*last, used = append(*last, bitField{j, used, width}), used+width
	}
	return bundles
}

// join returns the bundle's code in each row, and lets go of its columns' pieces.
func (b bundle) join(coded []codedColumn, lengths []int, rows int) kernel.Column {
	joint := kernel.Column{Codes: make([]uint16, rows), Levels: 1}
	part := make([]Level, cells.BlockRows)
	for _, f := range b {
		c, rest := &coded[f.column], joint.Codes
		largest := min(len(c.Labels), 1<<f.width-1)
		joint.Levels += largest << f.shift
		for i, p := range c.pieces {
			for code, level := range p.meaning {
				p.meaning[code] = min(level, Level(largest)) << f.shift
			}
			n := lengths[i]
			cells.Unpack(part[:n], p.codes, p.meaning)
			for row, placed := range part[:n] {
				rest[row] |= uint16(placed)
			}
			rest = rest[n:]
		}
		c.pieces = nil
	}
	return joint
}

func (f bitField) extract(joint []uint16, levels int) []Level {
	codes := make([]Level, len(joint))
	for row, code := range joint {
		if codes[row] = Level(code >> f.shift & (1<<f.width - 1)); int(codes[row]) == levels {
			codes[row] = Missing
		}
	}
	return codes
}
