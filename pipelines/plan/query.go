package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/result"
)

// Query is a query with its name.
type Query struct {
	Name string
	identify.Query
	// Among has the level of each treatment that the units in fact got, or is nil for everyone.
	Among []dataset.Level
	Metric
	Shape
	// Rollout is set if parallel trends answer it.
	Rollout *estimate.Rollout
}

// AsksForDrivers reports whether q sets nothing, and so asks what drives its outcome.
func (q Query) AsksForDrivers() bool { return q.Do.Empty() }

func (q *Query) renumber(to []pag.Node) {
	q.Do, q.Outcome, q.Given = q.Do.Relabel(to), q.Outcome.Relabel(to), q.Given.Relabel(to)
	q.Per = q.Per.Relabel(to)
	q.VariesBy = q.VariesBy.Relabel(to)
}

func (b *binder) queries(known *knowledge.Knowledge) ([]Query, error) {
	var queries []Query
	for i, q := range b.job.Queries {
		key := config.At("queries").Item(i)
		do, doErr := b.nodes(key.At("do"), q.Do)
		outcome, outcomeErr := b.nodes(key.At("outcome"), q.Outcome)
		given, givenErr := b.nodes(key.At("given"), q.Given)
		if err := cmp.Or(doErr, outcomeErr, givenErr); err != nil {
			return nil, err
		}
		query := Query{Name: q.Name, Query: identify.Query{Do: do, Outcome: outcome, Given: given}}
		var amongErr, shapeErr error
		query.Shape, shapeErr = b.shape(key, q, query, known)
		query.Among, amongErr = b.among(key.At("among"), q.Among, do)
		if err := cmp.Or(shapeErr, amongErr, b.checkScales(key, query), b.checkSize(key, query.Variables())); err != nil {
			return nil, err
		}
		queries = append(queries, query)
	}
	return queries, nil
}

func (b *binder) among(key config.Key, got map[string]string, do pag.Set) ([]dataset.Level, error) {
	if len(got) == 0 {
		return nil, nil
	}
	levels := slices.Repeat([]dataset.Level{dataset.Missing}, do.Len())
	for _, name := range slices.Sorted(maps.Keys(got)) {
		at := b.at(key.At(name))
		n, err := b.node(at, name)
		if err != nil {
			return nil, err
		}
		if !do.Has(n) {
			return nil, at("%s is not under do; `among` takes the treatments that the units got, and `given` other columns", name)
		}
		if levels[slices.Index(do.Nodes(), n)], err = b.level(at, n, got[name]); err != nil {
			return nil, err
		}
	}
	if slices.Contains(levels, dataset.Missing) {
		return nil, b.job.Errorf(key, "give a level for each of %s", b.list(do))
	}
	return levels, nil
}

// checkScales refuses a measurement where levels are needed.
func (b *binder) checkScales(key config.Key, q Query) error {
	for _, v := range estimate.Columns(q.Outcome) {
		switch name := b.table.Name(v); {
		case b.table.Scale(v) != dataset.Numeric:
		case q.Outcome.Len() > 1:
			return b.job.Errorf(key.At("outcome"), "%s is a measurement, which gives a mean, so it must be the only outcome; ask a query for each, or bin it in data.bins", name)
		}
	}
	return nil
}

func (b *binder) checkSize(key config.Key, nodes pag.Set) error {
	rows := 1.0
	var sizes []string
	for _, v := range estimate.Columns(nodes) {
		rows *= float64(len(b.table.Labels(v)))
		sizes = append(sizes, fmt.Sprintf("%s has %d", b.table.Name(v), len(b.table.Labels(v))))
	}
	if rows > estimate.MaxRows {
		return b.job.Errorf(key, "the answer would have %.0f rows, one for each combination of levels (%s), and the limit is %d; name fewer columns, or merge levels with data.bins or data.recode",
			rows, strings.Join(sizes, ", "), estimate.MaxRows)
	}
	return nil
}

// keepGapsOfMeans exempts the outcomes whose mean is asked for, and the doses and numeric conditions, from `missing: level`, since that level has no number.
func (b *binder) keepGapsOfMeans() {
	var outcomes, paid []string
	for _, q := range b.job.Queries {
		outcomes = slices.Concat(outcomes, q.Outcome, q.Do, q.Given)
	}
	for _, p := range b.job.Policies {
		if outcomes = append(outcomes, p.Action); p.Utility.Numeric {
			outcomes, paid = append(outcomes, p.Outcome), append(paid, p.Outcome)
		}
	}
	for _, name := range outcomes {
		v, ok := lookup(b.table, name)
		if !ok {
			continue
		}
		if labels := b.table.Labels(v); len(labels) == 0 || labels[len(labels)-1] != dataset.MissingLabel {
			continue
		}
		if scale := b.table.Scale(v); scale == dataset.Nominal || scale == dataset.Binned && !slices.Contains(paid, name) {
			continue
		}
		b.table = b.table.WithGaps(v)
		for i, n := range b.notices {
			if n.Code == result.Code(dataset.MissingValues) && n.Variables[0] == b.table.Name(v) {
				b.notices[i].Message = fmt.Sprintf("column %q: missing in %d of the rows; they form no level, since the job needs its numbers", b.table.Name(v), b.table.MissingRows(v))
			}
		}
	}
}
