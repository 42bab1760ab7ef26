package rulelist

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func learn(t testing.TB, p Problem) *Learned {
	t.Helper()
	learned, err := Learn(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	return learned
}

// studies has each family with a number of rows, and the least share of the possible gain that rules should take.
var studies = []struct {
	name   string
	family func(*rand.Rand) family
	rows   int
	share  float64
}{
	{"clinic", clinic, 4000, 0.75}, {"budget", clinicOnBudget, 4000, 0.75}, {"hinges", hinges, 2000, 0.75}, {"checkers", checkers, 2000, 0.85},
	{"corner", corner, 2000, 0.7}, {"band", band, 2000, 0.9}, {"catalogue", catalogue, 5000, 0.8}, {"gaps", gaps, 2000, 0.9},
}

func TestRulesTakeMostOfThePossibleGain(t *testing.T) {
	for _, c := range studies {
		o, err := study(c.family, c.rows, 2)
		if err != nil || o.gain < c.share*o.possible {
			t.Errorf("%s: gained %.3f of %.3f (%v), want a share of %g", c.name, o.gain, o.possible, err, c.share)
		}
		if budget := c.family(rand.New(rand.NewPCG(1, 1))).budget; budget != nil && o.mostCost > 1.08**budget {
			t.Errorf("%s: new customers cost %.3f, and the budget is %g", c.name, o.mostCost, *budget)
		}
	}
}

func TestOneActionWhereTheDataShowNoMore(t *testing.T) {
	if o, err := study(uniform, 1000, 10); err != nil || o.rules > 1.35 || o.gain < -0.02 {
		t.Errorf("%.1f rules lose %.3f (%v)", o.rules, -o.gain, err)
	}
}

func TestABudgetRationsAnActionThatIsBestForAll(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	f := twoArms(func([]float64) float64 { return 5 })(rng)
	f.cost, f.budget = []float64{0, 2}, new(0.7)
	p := f.draw(rng, 500).problem(rng)
	if got, want := learn(t, p).Rules, []Rule{{Choose: []float64{0.65, 0.35}}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	p.Cost[0] = 1
	if _, err := Learn(t.Context(), p); !errors.Is(err, ErrBudget) {
		t.Errorf("a budget below every cost gave %v", err)
	}
}

func TestTheBudgetHoldsOnTheRowsThatChose(t *testing.T) {
	for _, budget := range []float64{0, 0.01, 0.4, 1.1} {
		rng := rand.New(rand.NewPCG(3, 4))
		f := clinic(rng)
		f.budget = &budget
		customers := f.draw(rng, 1000)
		if _, cost := customers.follow(learn(t, customers.problem(rng)).Rules); cost > budget+1e-9 || cost < 0.6*budget {
			t.Errorf("the rules cost %g of a budget of %g", cost, budget)
		}
	}
}

func TestAListNeverSeesTheFoldThatValuesIt(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	p := band(rng).draw(rng, 1000).problem(rng)
	p.CrossFit = true
	before, scores := learn(t, p), p.Scores
	p.Workers = 3
	if again := learn(t, p); !reflect.DeepEqual(before, again) {
		t.Error("the number of workers changed the rules")
	}
	p.Scores = func(row int, byAction []float64) {
		if scores(row, byAction); p.Rows[row].Fold == 2 {
			byAction[0], byAction[1] = 8*byAction[1], 8*byAction[0]
		}
	}
	after := learn(t, p)
	if !reflect.DeepEqual(before.Without[2], after.Without[2]) || reflect.DeepEqual(before.Rules, after.Rules) {
		t.Errorf("with fold 2 changed, its list went from %v to %v, and the whole list from %v to %v", before.Without[2], after.Without[2], before.Rules, after.Rules)
	}
}

// Thirty copies of each customer are no more evidence than one.
func TestRepeatedUnitsInventNoRules(t *testing.T) {
	rules := 0
	for seed := range uint64(8) {
		rng := rand.New(rand.NewPCG(seed, 7))
		p := uniform(rng).draw(rng, 200).problem(rng)
		scores, once := p.Scores, p.Rows
		for i := range once {
			once[i].Unit = int32(i)
		}
		p.Rows = slices.Repeat(once, 30)
		p.Scores = func(row int, byAction []float64) { scores(row%len(once), byAction) }
		rules += len(learn(t, p).Rules) - 1
	}
	if rules > 3 {
		t.Errorf("8 lists have %d rules for effects that do not exist", rules)
	}
}

func TestRulesKeepOutOfWhereAnActionHasNoScore(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	customers := twoArms(func([]float64) float64 { return 1 })(rng).draw(rng, 2000)
	p, untried := customers.problem(rng), func(row int) bool { return customers.columns[3].Numbers[row] < -0.43 }
	scores := p.Scores
	p.Penalty, p.Scores = 10, func(row int, byAction []float64) {
		if scores(row, byAction); untried(row) {
			byAction[1] = math.NaN()
		}
	}
	rules, wrong := learn(t, p).Rules, map[bool]int{}
	for row := range p.Rows {
		if treated := customers.choice(rules, row)[1] == 1; treated == untried(row) {
			wrong[treated]++
		}
	}
	if wrong[true] > 5 || wrong[false] > 60 {
		t.Errorf("%d are treated without a score, and %d with one are not", wrong[true], wrong[false])
	}
}

func TestTinyProblems(t *testing.T) {
	for rows := 1; rows < 12; rows++ {
		for _, actions := range []int{1, 3} {
			rng := rand.New(rand.NewPCG(8, uint64(rows)))
			p := clinic(rng).draw(rng, rows).problem(rng)
			p.Cost, p.CrossFit = p.Cost[:actions], true
			learned := learn(t, p)
			for _, rules := range append(learned.Without, learned.Rules) {
				if last := rules[len(rules)-1]; len(last.When) > 0 || slices.Max(last.Choose) != 1 {
					t.Errorf("%d rows: the last rule is %v", rows, last)
				}
			}
		}
	}
}

func TestThresholdsAreRound(t *testing.T) {
	for _, c := range [][3]float64{{187.3, 212.9, 200}, {41, 42, 42}, {0, 1, 1}, {0.1234, 0.1391, 0.13}, {-3.2, 0.4, 0}, {-27.5, -23.1, -25}, {1994, 2003, 2000}, {2e-7, 3.3e-7, 3e-7}} {
		if got := roundest(c[0], c[1]); got != c[2] {
			t.Errorf("above %g and up to %g: got %g, want %g", c[0], c[1], got, c[2])
		}
	}
	numbers := []float64{1e308, -1e308, 5e-324, 0, 1, math.Nextafter(1, 2), math.NaN()}
	if cuts := Cuts(numbers, slices.Repeat([]float64{1}, len(numbers))); len(cuts) != 5 || !slices.IsSorted(cuts) {
		t.Errorf("six extreme numbers are cut at %v", cuts)
	}
}

func BenchmarkGain(b *testing.B) {
	for _, c := range studies {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				o, err := study(c.family, c.rows, 30)
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(100*o.gain/o.possible, "%gain")
				b.ReportMetric(o.rules, "rules")
			}
		})
	}
}

func BenchmarkLearn(b *testing.B) {
	for _, rows := range []int{20_000, 200_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			rng := rand.New(rand.NewPCG(1, 1))
			p := clinic(rng).draw(rng, rows).problem(rng)
			p.CrossFit = true
			for b.Loop() {
				learn(b, p)
			}
		})
	}
}
