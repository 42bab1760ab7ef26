package dataset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// A Survey describes a file, and how to load it.
type Survey struct {
	Rows    int64
	Columns []ColumnProfile
	// Options are those given to Profile, with the Exclude, Bins, Recode and
	// MissingMarkers added under which Load accepts the file.
	Options Options
}

// A ColumnProfile describes a column, with its suspected markers taken as missing.
type ColumnProfile struct {
	Name     string
	Kind     Kind
	Distinct int      // the number of labels; if over MaxFoundLevels, counting stopped there
	Missing  int64    // rows
	Labels   []string // in level order, if the column is categorical or constant
	Markers  []string // texts in it that usually mean missing

	Quantiles int               // the suggested number of quantile bins, or 0
	Exclude   bool              // whether it is best left out
	Recode    map[string]string // rarer spellings, and the commonest of each
	Reason    string            // for the suggestion, if there is one
}

const (
	suggestedQuantiles = 4
)

// Profile reads a file as Load does, but describes the columns that Load would
// refuse, and suggests settings for them.
func Profile(ctx context.Context, path string, o Options) (*Survey, error) {
	source, err := openPaths(ctx, []string{path}, o)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	s, err := survey(ctx, source, o)
	return s, source.named(err)
}

func survey(ctx context.Context, source opened, o Options) (*Survey, error) {
	bare := o
	bare.Bins, bare.Numeric = nil, nil
	l, err := newLoader(source, bare)
	if err != nil {
		return nil, err
	}
	traits := make([]columnTraits, len(l.variables))
	for _, in := range l.variables {
		in.anyLength = true
	}
	if err := scan(ctx, source, l.positions, o.workers(), l.digest, func(b batch) error {
		for i, p := range b.pieces {
			b.pieces[i] = piece{seen: traits[i].observe(l.variables[i], p.seen)}
		}
		b.counts = nil
		return l.merge(b)
	}); err != nil {
		return nil, err
	}
	if err := l.checkRows(source); err != nil {
		return nil, err
	}

	s := &Survey{Rows: l.total, Options: o}
	s.Options.Exclude, s.Options.MissingMarkers = slices.Clone(o.Exclude), slices.Clone(o.MissingMarkers)
	s.Options.Bins, s.Options.Recode = byCleanName(o.Bins), byCleanName(o.Recode)
	for i, in := range l.variables {
		p := traits[i].profile(in, l.total, source.pointsMayGroup)
		if _, binned := s.Options.Bins[p.Name]; binned || in.declared != nil || in.segment {
			p.Quantiles, p.Exclude, p.Recode, p.Reason = 0, false, nil, "" // the caller has decided
		}
		s.adopt(p, in.recode)
	}
	return s, nil
}

func (s *Survey) adopt(p ColumnProfile, recoded map[string]string) {
	s.Columns = append(s.Columns, p)
	o := &s.Options
	if p.Exclude {
		o.Exclude = append(o.Exclude, p.Name)
		return
	}
	if p.Quantiles > 0 {
		o.Bins[p.Name] = Bins{Quantiles: p.Quantiles}
	}
	for from, to := range p.Recode {
		recoded[from], o.Recode[p.Name] = to, recoded
	}
	for _, marker := range p.Markers {
		if !slices.Contains(o.MissingMarkers, marker) {
			o.MissingMarkers = append(o.MissingMarkers, marker)
		}
	}
}

// columnTraits are what must hold of all a column's cells, even when it has too many to keep.
type columnTraits struct {
	markers      []string
	text, tooBig bool // some cell is no number; some cell is no label
	styles       styleEvidence
}

// observe notes the traits of a block's texts, and returns those worth keeping.
func (t *columnTraits) observe(in *intake, seen []sighting) []sighting {
	full := len(in.labels) > MaxFoundLevels
	kept := seen[:0]
	for _, s := range seen {
		if slices.Contains(usualMarkers, s.text) && !slices.Contains(in.declared, s.text) {
			if !slices.Contains(t.markers, s.text) {
				t.markers = append(t.markers, s.text)
			}
			s.text = ""
		}
		if s.text != "" && !t.text {
			_, style, err := parseNumber(s.text, in.decimal)
			if t.text = err != nil; t.styles[style] == nil {
				t.styles[style] = new(s)
			}
		}
		t.tooBig = t.tooBig || len(s.text) > MaxLabelBytes
		if s.text == "" || !full {
			kept = append(kept, s)
		}
	}
	return kept
}

func (t *columnTraits) profile(in *intake, rows int64, pointsMayGroup bool) ColumnProfile {
	slices.Sort(t.markers)
	p := ColumnProfile{Name: in.name, Kind: in.kind(), Distinct: min(len(in.labels), MaxFoundLevels+1), Missing: in.missing.rows, Markers: t.markers}
	switch {
	case t.tooBig || p.Kind == KindMeasurement && (t.text || in.serial()):
		p.Kind = KindIdentifier
	case !t.text && p.Kind == KindCategorical && p.Distinct > mostCodes:
		p.Kind = KindMeasurement
	case p.Kind == KindCategorical || p.Kind == KindConstant:
		p.Labels = in.texts()
		sortLabels(p.Labels)
	}
	doubt := t.styles.doubt(pointsMayGroup)
	switch {
	case p.Kind == KindEmpty:
		p.Exclude, p.Reason = true, "it has no values"
	case p.Kind == KindConstant:
		p.Exclude, p.Reason = true, "it has one value"
	case p.Kind == KindIdentifier:
		p.Exclude, p.Reason = true, "it looks like an id or free text"
	case 2*p.Missing > rows:
		p.Exclude, p.Reason = true, fmt.Sprintf("it is missing in %d of %d rows", p.Missing, rows)
	case p.Kind == KindMeasurement && doubt != nil:
		p.Exclude, p.Reason = true, doubt.Error()
	case p.Kind == KindMeasurement:
		p.Quantiles, p.Reason = suggestedQuantiles, "it holds many distinct numbers"
	default:
		if p.Recode = in.commonestSpellings(p.Labels); p.Recode != nil {
			p.Reason = "some labels differ only in case or spelling"
		}
	}
	return p
}

func (in *intake) commonestSpellings(labels []string) (recode map[string]string) {
	for _, twins := range spellings(labels, foldLabel) {
		commonest := slices.MaxFunc(twins, func(a, b string) int {
			return cmp.Compare(in.labels[in.index[a]].rows, in.labels[in.index[b]].rows)
		})
		if recode == nil {
			recode = map[string]string{}
		}
		for _, label := range twins {
			if label != commonest {
				recode[label] = commonest
			}
		}
	}
	return recode
}

func (in *intake) serial() bool {
	values, _ := parseAll(in.labels, in.decimal)
	return isSerial(in.masses(values, nil, nil))
}
