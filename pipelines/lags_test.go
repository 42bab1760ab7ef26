package pipelines_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

// series has three sticky ones and a coin, X. If linked, A acts on B a day later, and so does X, by 1.
func series(t *testing.T, seed uint64, linked float64, lags int, job string) *plan.Plan {
	rng, text := seeded(seed), new(strings.Builder)
	text.WriteString("Day,A,B,C,X\n")
	var a, b, c, x float64
	for day := range 1000 {
		a, b, c = 0.9*a+rng.NormFloat64(), 0.9*b+linked*(0.4*a+x)+rng.NormFloat64(), 0.9*c+rng.NormFloat64()
		x = float64(rng.IntN(2))
		fmt.Fprintf(text, "%d,%.2f,%.2f,%.2f,%v\n", day, a, b, c, x)
	}
	file := must(config.Parse(fmt.Appendf(nil, "data: {path: \"-\", time: Day, lags: %d}\n%s", lags, job), "job.yaml", config.Overrides{}))
	return must(plan.Prepare(t.Context(), file.Jobs[0], &plan.Loader{Stdin: strings.NewReader(text.String())}))
}

func TestIndependentSeriesGetFewEdges(t *testing.T) {
	edges := 0
	for seed := range uint64(20) {
		edges += len(analyse(t, series(t, seed, 0, 0, "")).Graph.Edges)
	}
	if edges > 4 {
		t.Errorf("20 graphs of independent series have %d edges", edges)
	}
}

func TestALinkIsTheSameAtEveryLag(t *testing.T) {
	for seed := range uint64(10) {
		r := analyse(t, series(t, seed, 1, 3, ""))
		for _, link := range [][2]string{{"A", "A"}, {"B", "B"}, {"C", "C"}, {"A", "B"}, {"X", "B"}} {
			for lag := range 3 {
				if got := edgeOf(r, dataset.LagName(link[0], lag+1), dataset.LagName(link[1], lag)); !strings.Contains(got, "-> ") {
					t.Errorf("seed %d: the link %v at lag %d is %q", seed, link, lag, got)
				}
			}
		}
		for _, e := range r.Graph.Links() {
			from, back := dataset.SplitLag(e.From)
			to, ahead := dataset.SplitLag(e.To)
			if max(back, ahead) < 3 && edgeOf(r, dataset.LagName(from, back+1), dataset.LagName(to, ahead+1)) == "" {
				t.Errorf("seed %d: %v is not repeated", seed, e)
			}
		}
	}
}

func TestKnowledgeHoldsAtEveryLag(t *testing.T) {
	const asked = "queries: [{do: \"X[-1]\", outcome: B}]\n"
	p := series(t, 1, 1, 2, asked+"knowledge: {tiers: [[C], [A]], assignments: [{variable: X, depends_on: [\"B[-1]\"]}]}")
	notCause := func(from, to string) bool {
		names := p.Table.Names()
		return p.Discovery.Knowledge.NotCause(pag.Node(slices.Index(names, from)), pag.Node(slices.Index(names, to)))
	}
	if !notCause("A[-2]", "C[-2]") || !notCause("C", "A[-1]") || notCause("A[-1]", "C") {
		t.Errorf("the knowledge is %v", p.Discovery.Knowledge.Statements().Describe(p.Table.Names()))
	}
	q := analyse(t, p).Queries[0]
	if expect(t, q.Verdict, result.Identified, "", ""); !holds(q.Contrasts[0].Interval, 1) || width(q.Contrasts[0].Interval) > 0.9 {
		t.Errorf("yesterday's X adds %v", q.Contrasts[0].Interval)
	}
	doubtful := analyse(t, series(t, 1, 1, 2, asked+"knowledge: {assignments: [{variable: X, depends_on: [], hidden_odds: 2}]}")).Queries[0]
	expect(t, doubtful.Verdict, result.NotIdentified, "", "")
}

func TestATreatmentAtTheEarliestLagAsksForAnother(t *testing.T) {
	q := analyse(t, series(t, 1, 1, 1, "queries: [{do: \"A[-1]\", outcome: B}]")).Queries[0]
	if q.Status == result.Identified || !strings.Contains(q.Suggestions[0].Message, "Set `lags: 2`") {
		t.Errorf("got %s with %v", q.Status, q.Suggestions)
	}
}

func TestATrialWithManyRowsADayCanHaveLags(t *testing.T) {
	rng, text := seeded(4), new(strings.Builder)
	text.WriteString("Day,X,Y\n")
	for i := range 2000 {
		x := rng.IntN(2)
		fmt.Fprintf(text, "%d,%d,%.2f\n", i/40, x, float64(x)+rng.NormFloat64())
	}
	const job = "data: {path: \"-\", time: Day, lags: 1}\nknowledge: {assignments: [{variable: X, depends_on: []}]}\nqueries: [{do: X, outcome: Y}]"
	file := must(config.Parse([]byte(job), "job.yaml", config.Overrides{}))
	q := analyse(t, must(plan.Prepare(t.Context(), file.Jobs[0], &plan.Loader{Stdin: strings.NewReader(text.String())}))).Queries[0]
	if expect(t, q.Verdict, result.Identified, "", ""); !holds(q.Contrasts[0].Interval, 1) || width(q.Contrasts[0].Interval) > 0.3 {
		t.Errorf("X adds %v", q.Contrasts[0].Interval)
	}
}
