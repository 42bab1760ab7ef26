package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/parallel"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

const queriesPerModel = 20

// score is one probability of one answer, beside the truth and the answer under the true PAG.
type score struct {
	identified, identifiable, covered bool
	miss, width, idealWidth           float64
}

func (s study) run(ctx context.Context, seed uint64) ([]score, error) {
	scores := make([][]score, s.models)
	err := parallel.For(ctx, 0, s.models, func(_, i int) (err error) {
		rng := rand.New(rand.NewPCG(seed, uint64(i)))
		model := s.draw(rng)
		job := config.Default()
		job.Queries = ask(rng, model)
		scores[i], err = try(ctx, model, job, model.Sample(rng, s.rows))
		return err
	})
	return slices.Concat(scores...), err
}

// ask draws questions about every true cause of each variable and about one other variable. A third have a condition.
func ask(rng *rand.Rand, m synth.Model) []config.Query {
	names, dag := m.Names(), m.DAG()
	var queries []config.Query
	for y := range m.Observed().All() {
		causes := dag.Ancestors(pag.SetOf(y)).Intersect(m.Observed())
		for x := range causes.With(pag.Node(rng.IntN(len(names)))).Without(y).All() {
			q := config.Query{Name: fmt.Sprint("q", len(queries)), Do: []string{names[x]}, Outcome: []string{names[y]}}
			if others := m.Observed().Without(x, y).Names(names); rng.IntN(3) == 0 {
				q.Given = []string{others[rng.IntN(len(others))]}
			}
			queries = append(queries, q)
		}
	}
	rng.Shuffle(len(queries), func(i, j int) { queries[i], queries[j] = queries[j], queries[i] })
	return queries[:min(len(queries), queriesPerModel)]
}

func try(ctx context.Context, m synth.Model, job config.Job, t *dataset.Table) ([]score, error) {
	p, err := plan.Bind(job, t)
	if err != nil {
		return nil, err
	}
	learned, err := pipelines.Analyse(ctx, p, pipelines.Options{Workers: 1})
	if err != nil {
		return nil, err
	}
	p.Graph = m.PAG()
	ideal, err := pipelines.Analyse(ctx, p, pipelines.Options{Workers: 1})
	if err != nil {
		return nil, err
	}
	var scores []score
	for i, q := range p.Queries {
		row, truth := probe(m, t, q)
		answer, best := learned.Queries[i], ideal.Queries[i]
		e := answer.Effects[row]
		s := score{
			identified: answer.Status == result.Identified && e.Estimate != nil, identifiable: best.Status != result.NotIdentified,
			covered: e.Interval[0]-1e-9 <= truth && truth <= e.Interval[1]+1e-9,
			width:   e.Interval[1] - e.Interval[0], idealWidth: best.Effects[row].Interval[1] - best.Effects[row].Interval[0],
		}
		if s.identified {
			s.miss = math.Abs(*e.Estimate - truth)
		}
		scores = append(scores, s)
	}
	return scores, nil
}

// probe picks the row of q to judge: the commonest treatment and condition, and the least predictable outcome.
func probe(m synth.Model, t *dataset.Table, q plan.Query) (row int, truth float64) {
	var vars []dataset.Var
	for _, n := range slices.Concat(q.Do.Nodes(), q.Given.Nodes()) {
		vars = append(vars, dataset.Var(n))
	}
	counts := t.Count(vars...)
	cell := counts.Cell(slices.Index(counts.N, slices.Max(counts.N)))
	for i, v := range vars {
		row = row*len(t.Labels(v)) + int(cell[i])
	}
	effect, outcomes := m.Effect(q.Do, q.Outcome, q.Given), len(t.Labels(dataset.Var(q.Outcome.Nodes()[0])))
	level, truth := 0, math.Inf(1)
	for y := range outcomes {
		if p := effect.At(cell[:1], cell[1:], []dataset.Level{dataset.Level(y)}); math.Abs(p-0.5) < math.Abs(truth-0.5) {
			level, truth = y, p
		}
	}
	return row*outcomes + level, truth
}

const heading = `| Models | Rows | Identified: off by over 0.05 | Their coverage | Their width over the true graph's | Identifiable effects found | Coverage of the others | Their width |
|---|--:|--:|--:|--:|--:|--:|--:|`

func summary(scores []score) string {
	where := func(all []score, test func(score) bool) []score {
		return slices.DeleteFunc(slices.Clone(all), func(s score) bool { return !test(s) })
	}
	percent := func(all []score, test func(score) bool) float64 {
		return 100 * float64(len(where(all, test))) / float64(len(all))
	}
	identified, covered := func(s score) bool { return s.identified }, func(s score) bool { return s.covered }
	claims, others := where(scores, identified), where(scores, func(s score) bool { return !s.identified })
	identifiable := where(scores, func(s score) bool { return s.identifiable })
	return fmt.Sprintf("%.1f%% | %.1f%% | %.2f | %.0f%% | %.1f%% | %.2f",
		percent(claims, func(s score) bool { return s.miss > 0.05 }), percent(claims, covered),
		median(where(identifiable, identified), func(s score) float64 { return s.width / s.idealWidth }),
		percent(identifiable, identified), percent(others, covered), median(others, func(s score) float64 { return s.width }))
}

func median(scores []score, of func(score) float64) float64 {
	if len(scores) == 0 {
		return math.NaN()
	}
	var values []float64
	for _, s := range scores {
		values = append(values, of(s))
	}
	slices.Sort(values)
	return values[len(values)/2]
}
