package plan_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/plan"
)

func prepareOn(t *testing.T, data, job string) (*plan.Plan, error) {
	t.Helper()
	return plan.Prepare(t.Context(), expand(t, job, files{"d.csv": data})[0], &plan.Loader{})
}

func TestPitfallsAreRefused(t *testing.T) {
	const ask = "queries: [{do: X, outcome: Y}]\n"
	arms := "X,X_b,X_c,Y\n" + strings.Repeat("1,0,0,0\n0,1,0,1\n0,0,1,0\n1,0,0,1\n", 20)
	const tally = "X,Y,Freq\na,0,5\na,1,7\nb,0,9\nb,1,2\n"
	const log = "X,Y,Z,p\na,0,u,0.5\na,1,v,0.5\nb,0,v,0.5\nb,1,u,0.5\nc,1,u,0.5\n"
	const logged = "knowledge: {assignments: [{variable: X, depends_on: [], probability: p}]}\n"
	numbered := "Row,X,Y\n"
	for i := range 30 {
		numbered += fmt.Sprintf("%d,%d,%d\n", i+1, i%2, i%3)
	}
	for _, c := range []struct{ data, job, want string }{
		{arms, ask, "job.yaml:1:11: queries[1]: X, X_b, X_c are one variable"},
		{arms, ask + "data: {path: d.csv, exclude: [X_b, X_c]}", ""},
		{arms, "queries: [{do: Arm, outcome: Y}]\ndata: {path: d.csv, one_hot: {Arm: [X, X_b, X_c]}}", ""},
		{numbered, ask, ""},
		{numbered, "queries: [{do: X, outcome: Row}]", `column "Row": it numbers the rows`},
		{numbered, ask + "data: {path: d.csv, columns: [Row, X, Y]}", "look like an id"},
		{tally, ask, "set `count: Freq`"},
		{tally, "queries: [{do: X, outcome: Freq}]", ""},
		{tally, ask + "data: {path: d.csv, columns: [X, Y, Freq]}", ""},
		{log, ask + "data: {path: d.csv, where: {Z: u}}\nknowledge: {tiers: [[X], [Z]]}", "job.yaml:2:32: data.where.Z: the tiers put Z after X"},
		{log, ask + "data: {path: d.csv, where: {Y: {at_least: 0}}}", "Y is the outcome"},
		{log, ask + "data: {path: d.csv, where: {X: [a, b]}}", ""},
		{log, ask + logged + "data: {path: d.csv, where: {X: [a, b]}}", "chosen by the action taken"},
		{log, ask + logged + "data: {path: d.csv, where: {p: {above: 0.1}}}", "chosen by the action taken"},
		{log, ask + logged + "data: {path: d.csv, where: {p: {above: 0}}}", ""},
		{log, "queries: [{do: X, outcome: p}]\n" + logged, `"p" is named by probability`},
		{tally, ask + logged, `job.yaml:2:70: knowledge.assignments[1].probability: there is no column "p"`},
	} {
		if _, err := prepareOn(t, c.data, c.job); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s\n got %v\nwant %s", c.job, err, c.want)
		}
	}
}

func TestAWindowOfDatesIsNoVariable(t *testing.T) {
	const data = "Day,Land,X,Y\n2026-12-01,DE,a,0\n2026-12-30,DE,a,1\n2026-12-31,DE,b,0\n2026-12-31,FR,b,1\n"
	const job = "data: {path: d.csv, where: {Day: {above: 2026-12-01}, Land: DE}}\n"
	for more, want := range map[string][]string{"": {"X", "Y"}, "knowledge: {tiers: [[Day], [X]]}": {"Day", "X", "Y"}} {
		p, err := prepareOn(t, data, job+more)
		if err != nil {
			t.Fatal(err)
		}
		aside := func(i int) bool { return i < len(p.Notices) && strings.Contains(p.Notices[i].Message, "set aside") }
		if !slices.Equal(p.Table.Names(), want) || p.Table.Total() != 2 || aside(0) {
			t.Errorf("got %v in %d rows, and the notices %v", p.Table.Names(), p.Table.Total(), p.Notices)
		}
	}
}

func TestOnlyTheChanceOfTheActionTakenIsRefusedAsAnInput(t *testing.T) {
	for seed := range uint64(24) {
		rng, actions, strength := rand.New(rand.NewPCG(seed, 1)), []int{2, 2, 3, 10}[seed%4], []float64{0.3, 0.6, 1}[seed%3]
		data := []byte("X,taken,pscore,first,share\n")
		for range 3000 {
			z, odds, sum := rng.NormFloat64(), make([]float64, actions), 0.0
			for a := range odds {
				odds[a] = math.Exp(strength * math.Tanh(z) * float64(1-a%3))
				sum += odds[a]
			}
			x := 0
			for u := rng.Float64() * sum; u > odds[x] && x < actions-1; x++ {
				u -= odds[x]
			}
			data = fmt.Appendf(data, "a%d,%.3f,%.3f,%.3f,%.3f\n", x, odds[x]/sum, odds[x]/sum, odds[0]/sum, 0.3+0.45*rng.Float64())
		}
		for _, input := range []string{"taken", "pscore", "first", "share"} {
			if input == "taken" && strength < 0.5 {
				continue // so near to even chances, only the name can tell
			}
			_, err := prepareOn(t, string(data), "knowledge: {assignments: [{variable: X, depends_on: "+input+"}]}")
			if refused := strings.Contains(fmt.Sprint(err), "`probability: "+input); refused != (input == "taken" || input == "pscore") || refused != (err != nil) {
				t.Errorf("%d actions, strength %v, the input %s: got %v", actions, strength, input, err)
			}
		}
	}
}

func TestJobsShareATableUnlessTheyNeedOtherLevels(t *testing.T) {
	data := "A,B,Age\n"
	for i := range 200 {
		data += fmt.Sprintf("a%d,b%d,%d\n", i%2, i%3, i%40)
	}
	const jobs = "jobs: [{queries: [{do: A, outcome: Age}]}, {queries: [{do: B, outcome: A}]}, {policies: [{action: A, outcome: B, utility: {b0: 1}, table: t.csv}]}]"
	l, last := &plan.Loader{}, (*dataset.Table)(nil)
	for i, job := range expand(t, jobs, files{"d.csv": data, "t.csv": "Age,A\n7,a0\n,a1\n"}) {
		table, _, err := l.Load(t.Context(), job)
		if err != nil || (table == last) != (i == 1) || table.Plain() != (i == 2) {
			t.Errorf("job %d: %v", i+1, err)
		}
		last = table
	}
}
