package dataset

import (
	"fmt"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// A sighting is a text, where it first occurs, and in how many rows.
type sighting struct {
	text     string
	origin   *cells.Origin
	position int64
	rows     int64
}

func (s *sighting) place() string  { return s.origin.At(s.position) }
func (s *sighting) String() string { return fmt.Sprintf("%.60q (%s)", s.text, s.place()) }

// An intake gathers one column. A column's levels are known only once all of
// it is read, so its cells wait in pieces, packed under each block's own codes.
type intake struct {
	name     string
	markers  []string
	recode   map[string]string
	declared []string
	bins     *Bins
	numeric  bool // binned, or the count
	segment  bool
	halved   bool
	decimal  rune
	// anyLength lets a profile pass over long texts.
	anyLength bool

	pieces  []piece
	cuts    []float64  // once they are settled
	labels  []sighting // in order of arrival
	index   map[string]int32
	missing sighting
	styles  styleEvidence
}

// A piece is one block of an intake. Its slices are indexed by the block's codes.
type piece struct {
	codes   cells.Packed
	seen    []sighting // until merged
	styles  styleEvidence
	labels  []int32   // index into the intake's labels, or -1 for missing
	values  []float64 // in place of labels if the column is numeric; NaN for missing
	weights []int64   // kept for quantiles and halves
}

func newIntakes(names []string, o Options) []*intake {
	recodes, levels, bins := byCleanName(o.Recode), byCleanName(o.Levels), byCleanName(o.Bins)
	markers, segments := cleanAll(o.MissingMarkers), cleanAll(o.Segments)
	intakes := make([]*intake, len(names))
	for i, name := range names {
		in := &intake{
			name: name, markers: markers, recode: byCleanName(recodes[name]), declared: cleanAll(levels[name]),
			segment: slices.Contains(segments, name), decimal: o.Decimal, index: map[string]int32{},
			numeric: o.Count != "" && i == len(names)-1,
		}
		if b, ok := bins[name]; ok {
			in.bins, in.numeric, in.halved = &b, true, slices.Contains(cleanAll(o.Halved), name)
		} else {
			// A declared level is a label here, whatever it means in other columns.
			in.markers = slices.DeleteFunc(slices.Clone(markers), func(m string) bool { return slices.Contains(in.declared, m) })
		}
		intakes[i] = in
	}
	return intakes
}

func (in *intake) errorf(format string, arguments ...any) error {
	return fmt.Errorf("column %q: %w", in.name, fmt.Errorf(format, arguments...))
}

// label returns what a cell says, or "" if it is missing.
func (in *intake) label(cell string) string {
	text := cells.Clean(cell)
	if recoded, ok := in.recode[text]; ok {
		return cells.Clean(recoded)
	}
	if slices.Contains(in.markers, text) {
		return ""
	}
	return text
}

// digest does the work on a block that needs no other block. Nil weights are all 1.
func (in *intake) digest(column cells.Column, origin *cells.Origin, weights []int64) (piece, error) {
	limit := len(column.Entries)
	p := piece{codes: cells.Pack(column.Codes, limit), seen: make([]sighting, limit)}
	var rows []int64
	if weights == nil {
		rows = p.codes.Tally(column.Codes, limit)
	} else {
		rows = make([]int64, limit)
		for i, code := range column.Codes {
			rows[code] += weights[i]
		}
	}
	for code, entry := range column.Entries {
		s := &p.seen[code]
		*s = sighting{in.label(entry.Text), origin, entry.First, rows[code]}
		if err := checkText(s.text); err != nil && (!in.anyLength || len(s.text) <= MaxLabelBytes) {
			return piece{}, in.errorf("%s: %w", s.place(), err)
		}
	}
	if in.bins != nil && (in.bins.Quantiles > 0 || in.halved) {
		p.weights = rows
	}
	if in.numeric {
		return p, in.parseValues(&p)
	}
	return p, nil
}

func (in *intake) parseValues(p *piece) error {
	p.values = make([]float64, len(p.seen))
	for code := range p.seen {
		s := &p.seen[code]
		if s.text == "" {
			p.values[code] = math.NaN()
			continue
		}
		value, style, err := parseNumber(s.text, in.decimal)
		if err != nil {
			return in.errorf("%v %w", s, err)
		}
		if p.values[code] = value; p.styles[style] == nil {
			first := *s
			p.styles[style] = &first
		}
	}
	return nil
}

// counts returns the weights that a block of the count column gives its rows.
func (in *intake) counts(p piece, codes []uint16) (weights []int64, total int64, err error) {
	for code, value := range p.values {
		if s := &p.seen[code]; s.text == "" {
			return nil, 0, in.errorf("%s: the count is missing; write 0 for a row that did not occur", s.place())
		} else if value < 0 || value != math.Trunc(value) || value > MaxRows {
			if err := p.styles.doubt(true); err != nil {
				return nil, 0, in.errorf("%w", err)
			}
			return nil, 0, in.errorf("%v is not a count: data.count needs whole numbers from 0 to %d", s, int64(MaxRows))
		}
	}
	weights = make([]int64, len(codes))
	for i, code := range codes {
		weights[i] = int64(p.values[code])
		if total += weights[i]; total > MaxRows {
			return nil, 0, in.errTooManyRows()
		}
	}
	return weights, total, nil
}

func (in *intake) errTooManyRows() error {
	return in.errorf("the counts add up to more than the limit of %d", int64(MaxRows))
}

// merge adds the next piece.
func (in *intake) merge(p piece) {
	for style, first := range p.styles {
		if in.styles[style] == nil {
			in.styles[style] = first
		}
	}
	if !in.numeric {
		p.labels = make([]int32, len(p.seen))
	}
	for code, s := range p.seen {
		label := int32(-1)
		switch {
		case s.rows == 0: // it occurs only in rows with a count of 0
		case s.text == "" && in.missing.rows == 0:
			in.missing = s
		case s.text == "":
			in.missing.rows += s.rows
		case !in.numeric:
			label = in.sight(s)
		}
		if !in.numeric {
			p.labels[code] = label
		}
	}
	p.seen = nil
	in.pieces = append(in.pieces, p)
}

func (in *intake) sight(s sighting) int32 {
	label, known := in.index[s.text]
	if known {
		in.labels[label].rows += s.rows
		return label
	}
	label = int32(len(in.labels))
	in.index[s.text], in.labels = label, append(in.labels, s)
	return label
}
