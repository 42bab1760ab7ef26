package plan

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/config"
)

// Query is a query with its name.
type Query struct {
	Name string
	identify.Query
}

func (q *Query) renumber(to []pag.Node) {
	q.Do, q.Outcome, q.Given = q.Do.Relabel(to), q.Outcome.Relabel(to), q.Given.Relabel(to)
}

func (b *binder) queries() ([]Query, error) {
	var queries []Query
	for i, q := range b.job.Queries {
		key := config.At("queries").Item(i)
		do, doErr := b.nodes(key.At("do"), q.Do)
		outcome, outcomeErr := b.nodes(key.At("outcome"), q.Outcome)
		given, givenErr := b.nodes(key.At("given"), q.Given)
		if err := cmp.Or(doErr, outcomeErr, givenErr); err != nil {
			return nil, err
		}
		query := Query{q.Name, identify.Query{Do: do, Outcome: outcome, Given: given}}
		if err := b.checkSize(key, query.Variables()); err != nil {
			return nil, err
		}
		queries = append(queries, query)
	}
	return queries, nil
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
