package pipelines_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, seed)) }

// model draws binary tables, with levels a and b, on a DAG whose hidden nodes start with L.
func model(seed uint64, edges string) synth.Model {
	dag := must(pag.Parse(edges))
	var hidden pag.Set
	for n := range dag.Nodes() {
		if strings.HasPrefix(dag.Name(n), "L") {
			hidden = hidden.With(n)
		}
	}
	return synth.OnGraph(seeded(seed), dag, hidden, synth.Spec{Levels: []int{2}})
}

// counted builds a table from rows such as "a b 120": a label of a and b for each column, and a count.
func counted(names string, rows ...string) *dataset.Table {
	var columns []dataset.Column
	for _, name := range strings.Fields(names) {
		columns = append(columns, dataset.Column{Name: name, Labels: []string{"a", "b"}})
	}
	weights := make([]int64, len(rows))
	for i, row := range rows {
		fields := strings.Fields(row)
		for j := range columns {
			columns[j].Codes = append(columns[j].Codes, map[string]dataset.Level{"a": 0, "b": 1, "?": dataset.Missing}[fields[j]])
		}
		must(fmt.Sscan(fields[len(columns)], &weights[i]))
	}
	return must(dataset.New(columns, weights))
}

func bind(t *testing.T, table *dataset.Table, job string) *plan.Plan {
	t.Helper()
	file, err := config.Parse([]byte("data: {path: unused.csv}\n"+job), "job.yaml", config.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	p, err := plan.Bind(file.Jobs[0], table)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func analyse(t *testing.T, p *plan.Plan) *result.Result {
	t.Helper()
	r, err := pipelines.Analyse(t.Context(), p, pipelines.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func run(t *testing.T, table *dataset.Table, job string) *result.Result {
	t.Helper()
	return analyse(t, bind(t, table, job))
}

// given returns the graph with its nodes in the table's order.
func given(table *dataset.Table, edges string) *pag.Graph {
	return must(pag.Parse(strings.Join(table.Names(), "; ") + "; " + edges))
}

// randomQueries writes n questions about a model, a third of them with a condition.
func randomQueries(rng *rand.Rand, m synth.Model, n int) string {
	names, text := m.Names(), "queries:\n"
	for i := range n {
		v := rng.Perm(len(names))
		text += fmt.Sprintf("  - {name: q%d, do: %s, outcome: %s, given: [%s]}\n", i, names[v[0]], names[v[1]], []string{"", "", names[v[2]]}[i%3])
	}
	return text
}

// truths returns the exact value of each effect of an answer.
func truths(m synth.Model, p *plan.Plan, q plan.Query, answer result.Query) []float64 {
	levels := func(nodes pag.Set, named result.Levels) (levels []dataset.Level) {
		for n := range nodes.All() {
			v := dataset.Var(n)
			levels = append(levels, dataset.Level(slices.Index(p.Table.Labels(v), named[p.Table.Name(v)])))
		}
		return levels
	}
	exact := m.Effect(q.Do, q.Outcome, q.Given)
	var values []float64
	for _, e := range answer.Effects {
		values = append(values, exact.At(levels(q.Do, e.Do), levels(q.Given, e.Given), levels(q.Outcome, e.Outcome)))
	}
	return values
}

func holds(i *result.Interval, x float64) bool { return i[0]-1e-6 <= x && x <= i[1]+1e-6 }

func width(i *result.Interval) float64 { return i[1] - i[0] }

// expect checks a status, and that one reason has the code and says the words.
func expect(t *testing.T, v result.Verdict, status result.Status, code result.Code, words string) {
	t.Helper()
	said := slices.ContainsFunc(v.Reasons, func(r result.Reason) bool { return r.Code == code && strings.Contains(r.Message, words) })
	if v.Status != status || code != "" && !said {
		t.Errorf("got %s for %v, want %s for %s with %q", v.Status, v.Reasons, status, code, words)
	}
}

func edgeOf(r *result.Result, a, b string) string {
	for _, e := range r.Graph.Edges {
		if e.From == a && e.To == b || e.From == b && e.To == a {
			return fmt.Sprint(e.From, " ", e.Marks, " ", e.To)
		}
	}
	return ""
}
