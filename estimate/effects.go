package estimate

import (
	"context"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// Effects is P(outcome | do, given) at every level.
//
// Rows and Contrasts are in the lexicographic order of Do, Given and Outcome, so
// all estimands of one query on one table align by index.
type Effects struct {
	Rows      []Effect
	Contrasts []Contrast
	// Used counts the rows that have all the estimand's variables, and Lost the others.
	Used, Lost int64
}

// Effect is one probability. Levels are in node order, and are shared between
// rows: do not change them.
type Effect struct {
	Do, Given, Outcome []dataset.Level
	Value
}

// Contrast is the effect at Do minus that at Versus, the first level of each treatment.
type Contrast struct {
	Do, Versus, Given, Outcome []dataset.Level
	Value
}

// Evaluate computes e on the rows of t that have all its variables.
//
// A contrast that changes only treatments absent from a [PlugIn]'s formula is
// exactly 0, with an interval of width 0. Errors include [ErrTooManyRows] and [ErrTooWide].
func Evaluate(ctx context.Context, t *dataset.Table, e Estimand, r Resampling) (*Effects, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	if err := e.check(t); err != nil {
		return nil, err
	}
	if err := e.checkRows(t, combinations(t, e.query.Given)); err != nil {
		return nil, err
	}
	sample := newSample(t, e.Variables())
	s, err := e.surface(sample, everyLevel(t, e.query.Given))
	if err != nil {
		return nil, err
	}
	// The quantities are the rows, then their contrasts with the first perDo of them.
	rows, perDo, null := len(s.ranges), s.given.size*s.outcome.size, e.nullContrasts(s.do)
	m, err := gauge{sample, 2*rows - perDo, func(into []Interval) {
		s.update()
		copy(into, s.ranges)
		for x := 1; x < s.do.size; x++ {
			if !null[x] {
				for i, reference := range s.ranges[:perDo] {
					into[rows+(x-1)*perDo+i] = s.ranges[x*perDo+i].minus(reference)
				}
			}
		}
	}}.measure(ctx, r, s)
	if err != nil {
		return nil, err
	}

	effects := &Effects{Rows: e.effects(sample, s, m), Contrasts: make([]Contrast, rows-perDo), Used: sample.used, Lost: sample.lost}
	for i, row := range effects.Rows[perDo:] {
		reference := effects.Rows[i%perDo]
		value := m.difference(rows+i, anyContrast, row.Value, reference.Value)
		if null[1+i/perDo] {
			value.Estimate, value.Unsupported = new(0.0), 0
		}
		effects.Contrasts[i] = Contrast{row.Do, reference.Do, row.Given, row.Outcome, value}
	}
	return effects, nil
}

// nullContrasts reports which combinations of treatments differ from the first
// in nothing that the formula reads.
func (e Estimand) nullContrasts(do axis) []bool {
	null, free := make([]bool, do.size), formula.Free(e.formula)
	for x := range null {
		null[x] = e.method == byFormula
		for i, l := range do.at(x) {
			if l != 0 && free.Has(pag.Node(do.vars[i])) {
				null[x] = false
			}
		}
	}
	return null
}

// effects reads off the rows of s, which are the first quantities of m.
func (e Estimand) effects(sample *sample, s *surface, m measured) []Effect {
	var empty []bool
	if e.method != byFormula {
		empty = untried(sample, s.grid)
	}
	rows := make([]Effect, 0, len(s.ranges))
	for b := range s.do.size * s.given.size {
		block := m.ranges[len(rows):][:s.outcome.size]
		var supported, unsupported float64
		if e.method == byFormula {
			unsupported = lacking(total(block).Low)
			supported = 1 - unsupported
		} else if empty[b] {
			unsupported = 1
		}
		for y, r := range block {
			var estimate *float64
			if supported > 0 {
				estimate = new(r.Low / supported)
			}
			value := m.value(len(rows), anyProbability, estimate, unsupported)
			rows = append(rows, Effect{s.do.at(b / s.given.size), s.given.at(b % s.given.size), s.outcome.at(y), value})
		}
	}
	return rows
}

// Widen returns a copy of e in which each row and contrast is widened by its like in other,
// by [Value.Hull] or [Blur]. Both must answer the same query on a table with the same levels.
func (e *Effects) Widen(other *Effects, by func(v, like Value) Value) *Effects {
	wide := &Effects{slices.Clone(e.Rows), slices.Clone(e.Contrasts), e.Used, e.Lost}
	for i, row := range wide.Rows {
		wide.Rows[i].Value = by(row.Value, other.Rows[i].Value)
	}
	for i, contrast := range wide.Contrasts {
		wide.Contrasts[i].Value = by(contrast.Value, other.Contrasts[i].Value)
	}
	return wide
}
