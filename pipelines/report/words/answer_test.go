package words

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// answerOf words a query with the given contrasts.
func answerOf(v result.Verdict, contrasts ...result.Contrast) Answer {
	q := result.Query{Do: []string{"X"}, Outcome: []string{"Y"}, Verdict: v}
	for _, c := range contrasts {
		c.Do, c.Versus, c.Outcome = result.Levels{"X": "1"}, result.Levels{"X": "0"}, result.Levels{"Y": "y"}
		q.Contrasts = append(q.Contrasts, c)
	}
	return Answers(&result.Result{Level: 0.95, Queries: []result.Query{q}}, 10)[0]
}

func TestSentencesClaimNoMoreThanTheNumbers(t *testing.T) {
	type contrasts = []result.Contrast
	point := func(x, low, high float64) result.Contrast { return result.Contrast{Value: value(x, low, high)} }
	bounds := func(low, high float64) result.Contrast {
		return result.Contrast{Value: result.Value{Interval: &result.Interval{low, high}}}
	}
	chance := point(0.1, 0.05, 0.15)
	chance.Simultaneous = &result.Interval{-0.01, 0.21}
	identified, uncertain, open := result.Verdict{Status: result.Identified}, result.Verdict{Status: result.Uncertain}, result.Verdict{Status: result.NotIdentified}
	declared := result.Verdict{Status: result.Identified, Basis: string(identify.ByNotCause)}
	limited := result.Verdict{Status: result.NotIdentified, Adjustment: &result.Adjustment{HiddenOdds: 1.5}}
	for _, c := range []struct {
		result.Verdict
		contrasts
		want string
	}{
		{identified, contrasts{point(-0.12, -0.15, -0.09)}, "Setting X to “1” rather than “0” lowers the chance that Y is “y” by 12.0 percentage points (95% interval 9.0 to 15.0)."},
		{identified, contrasts{point(0.02, -0.01, 0.05)}, "raises or lowers the chance that Y is “y”: the estimate is +2.0 percentage points (95% interval −1.0 to +5.0)."},
		{identified, contrasts{{Value: result.Value{Estimate: new(0.2)}}}, "by +20.0 percentage points. It has no interval"},
		{identified, contrasts{point(0.3, -0.1, 0.7), point(0.1, 0.05, 0.15)}, "by 10.0 percentage points (95% interval 5.0 to 15.0). That is the clearer of 2 comparisons, and its direction holds"},
		{identified, contrasts{point(0.3, -0.1, 0.7), chance}, "(95% interval +5.0 to +15.0). That is the clearer of 2 comparisons, and may be chance: allowing for their number, the interval is −1.0 to +21.0."},
		{identified, contrasts{bounds(-1, 1)}, "No rows support a single estimate."},
		{identified, contrasts{point(0, -0.02, 0.03)}, "The data do not show whether"},
		{identified, contrasts{point(0, 0, 0), point(0, -0.02, 0.03)}, "(95% interval −2.0 to +3.0)"},
		{declared, contrasts{point(0, 0, 0)}, "By the job's knowledge, setting X has no effect on Y."},
		{identified, nil, "There is no second level of X"},
		{uncertain, contrasts{point(0.2, 0.1, 0.3)}, "Provisionally, setting X to “1” rather than “0” raises"},
		{uncertain, contrasts{point(0, -0.3, 0.3)}, "the provisional estimate is 0.0 percentage points (95% interval −30.0 to +30.0)"},
		{open, contrasts{bounds(-0.1, 0.1), bounds(-0.4, 0.6)}, "by anything from −40.0 to +60.0 percentage points (95% bounds). Each of the 2 comparisons leaves the direction open."},
		{open, contrasts{bounds(-0.4, -0.1)}, "The data give the direction, but not the size. Setting X to “1” rather than “0” lowers the chance that Y is “y” by anything from 10.0 to 40.0"},
		{limited, contrasts{bounds(0.1, 0.4)}, "With hidden causes as strong as the job allows (hidden_odds 1.5), setting X"},
	} {
		if got := answerOf(c.Verdict, c.contrasts...).Sentence; !strings.Contains(got, c.want) {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

// Of 20 effects that are all zero, one has an interval without zero 64% of the time.
func TestManyNullEffectsSeldomGetADirection(t *testing.T) {
	const trials = 1000
	random, claims := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	for range trials {
		contrasts := make([]result.Contrast, 20)
		for i := range contrasts {
			x := random.NormFloat64() / 100
			contrasts[i].Value = value(x, x-0.0196, x+0.0196)
			contrasts[i].Adjusted = &contrasts[i].Value
		}
		a := answerOf(result.Verdict{Status: result.Identified}, contrasts...)
		for name, sentence := range map[string]string{"answer": a.Sentence, "adjusted": a.Companions[0].Sentence} {
			if !strings.Contains(sentence, "raises or lowers") {
				claims[name]++
			}
		}
	}
	for _, name := range []string{"answer", "adjusted"} {
		if n := claims[name]; n < 30 || n > 70 {
			t.Errorf("the %s has a direction in %d of %d trials, want 5%%", name, n, trials)
		}
	}
}

func TestTablesKeepTheirPlaceInTheResult(t *testing.T) {
	r := sample(t)
	table := Answers(r, 1)[0].Tables[0]
	if row := table.Rows[0]; table.Title != "Chance that Renewed is “yes”" || table.Omitted != 1 || row.Estimate != r.Queries[0].Effects[row.Index].Estimate || row.Text.Estimate != "40.0%" {
		t.Errorf("got %+v", table)
	}
}

func TestWhatAPolicyIsMeasuredIn(t *testing.T) {
	type worth = map[string]float64
	for want, p := range map[string]result.Policy{
		"chance that Y is “1”":          {Utility: worth{"0": 0, "1": 1}},
		"mean of Y":                     {Utility: worth{"0": 0, "2.5": 2.5, "4": 4}},
		"mean of Y net of cost":         {Decision: result.Decision{Cost: worth{"mail": 1}}},
		"mean utility of Y":             {Utility: worth{"no": -1, "yes": 1}},
		"mean utility of Y net of cost": {Utility: worth{"no": 0, "yes": 1}, Decision: result.Decision{Cost: worth{"mail": 0.1}}},
	} {
		p.Outcome = "Y"
		if m := measureOf(&p); m.name != want || m.unit.percent != strings.HasPrefix(want, "chance") {
			t.Errorf("got %+v, want %s", m, want)
		}
	}
}

func TestPoliciesOfDifferentUnitsShareNoTable(t *testing.T) {
	r := sample(t)
	money := r.Policies[0]
	money.Name, money.Outcome, money.Utility = "money", "Spend", nil
	r.Policies = append(r.Policies, money)
	if tables := Comparisons(r, 10); len(tables) != 2 || len(tables[0].Rows) != 2 || !strings.HasSuffix(tables[0].Title, "percentage points") {
		t.Errorf("got %+v", tables)
	}
}

func TestALetterStandsForManyCovariates(t *testing.T) {
	names := []string{"W", "Y y", "Z", `a,"b}`, `c\`, "é"}
	for i := range 47 {
		names = append(names, fmt.Sprint("v", i))
	}
	x, y, z, w := pag.SetOf(0), pag.SetOf(1), pag.SetOf(2), pag.Set{}
	for n := 3; n < len(names); n++ {
		w = w.With(pag.Node(n))
	}
	f := formula.Sum{Over: w, Body: formula.Product{formula.Prob{Of: y, Given: w.Union(x).Union(z)}, formula.Prob{Of: w, Given: z}}}
	got := Abbreviate(*result.FormulaOf(f, names))
	if got.Text != `Σ_{W1} P("Y y" | W, Z, W1) P(W1 | Z)` || len(got.Groups) != 1 || len(got.Groups[0].Variables) != 50 {
		t.Errorf("got %+v", got)
	}
}
