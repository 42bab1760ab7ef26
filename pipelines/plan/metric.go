package plan

import (
	"cmp"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/config"
)

// Metric is how a query's outcome is summed up, and what it is read beside.
type Metric struct {
	// Per is the column by whose mean that of the outcome is divided, or is empty.
	Per pag.Set
	// Cap, if set, limits the outcome from above.
	Cap *config.Cap
	// Scorecard is the number of comparisons on the scorecard that the query is part of, or 0.
	Scorecard int
}

// bindMetrics gives each query its [Metric].
func (b *binder) bindMetrics(queries []Query, known *knowledge.Knowledge) error {
	cards := map[pag.Set][]*Query{}
	for i := range queries {
		q, written, key := &queries[i], b.job.Queries[i], config.At("queries").Item(i)
		if q.Cap = written.Cap; q.Cap != nil {
			if err := b.requireNumbers(key.At("cap"), q.Outcome); err != nil {
				return err
			}
		}
		if written.Per != "" {
			if err := b.bindPer(key.At("per"), q, written.Per, known); err != nil {
				return err
			}
		}
		if b.isScored(q, known) {
			cards[q.Do] = append(cards[q.Do], q)
		}
	}
	for do, card := range cards {
		for _, q := range card {
			if len(card) > 1 {
				q.Scorecard = len(card) * (len(b.labels(do.Nodes()[0])) - 1)
			}
		}
	}
	return nil
}

func (b *binder) bindPer(key config.Key, q *Query, name string, known *knowledge.Knowledge) error {
	per, err := b.node(b.at(key), name)
	if err != nil {
		return err
	}
	if q.Per = pag.SetOf(per); q.Variables().Has(per) {
		return b.job.Errorf(key, "%q is already in the query; a query names each column once", name)
	}
	if err := cmp.Or(b.requireNumbers(key, q.Outcome), b.requireNumbers(key, q.Per)); err != nil {
		return err
	}
	// One adjustment must serve both means.
	answer, _ := identify.FromKnowledge(known, identify.Query{Do: q.Do, Outcome: q.Outcome.With(per), Given: q.Given})
	if answer.Stages != nil {
		return b.job.Errorf(key, "%s are set in stages, which give no ratio of means; ask about the two means in a query each", b.list(q.Do))
	}
	if answer.Basis != identify.ByAssignment || len(answer.Adjustments) == 0 || answer.Adjustments[0].Has(per) ||
		slices.ContainsFunc(q.Do.Nodes(), func(x pag.Node) bool { return b.table.Scale(dataset.Var(x)) == dataset.Numeric }) {
		return b.job.Errorf(key, "a ratio of means needs levels of %s, an assignment that does not depend on %s, and any `given` in an earlier tier; "+
			"declare those under knowledge, or ask about the two means in a query each", b.list(q.Do), name)
	}
	return nil
}

func (b *binder) requireNumbers(key config.Key, nodes pag.Set) error {
	if nodes.Len() > 1 {
		return b.job.Errorf(key, "this gives a mean, so the query needs a single outcome")
	}
	v := dataset.Var(nodes.Nodes()[0])
	if _, spelled := b.table.LevelNumbers(v); !spelled && b.table.Scale(v) == dataset.Nominal {
		return b.job.Errorf(key, "%s has labels such as %q, and this needs numbers; turn them into numbers with data.recode", b.table.Name(v), b.table.Labels(v)[0])
	}
	return nil
}

// isScored reports whether a query asks what one assigned treatment does to one number, among everyone.
func (b *binder) isScored(q *Query, known *knowledge.Knowledge) bool {
	if q.Do.Len() != 1 || q.Outcome.Len() != 1 || !q.Given.Empty() || q.Among != nil {
		return false
	}
	x, y := q.Do.Nodes()[0], q.Outcome.Nodes()[0]
	_, assigned := known.Assigned(x)
	isMean := b.table.Scale(dataset.Var(y)) == dataset.Numeric || q.Cap != nil || !q.Per.Empty()
	return assigned && b.table.Scale(dataset.Var(x)) != dataset.Numeric && (isMean || len(b.labels(y)) == 2)
}
