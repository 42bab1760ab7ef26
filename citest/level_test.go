package citest_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

var trials = flag.Int("trials", 1500, "samples for each design in the level simulation")

// design describes X and Y within equally likely strata.
type design struct {
	name         string
	rows, strata int
	x, y         []float64
}

var (
	even2 = []float64{0.5, 0.5}
	even4 = []float64{0.25, 0.25, 0.25, 0.25}
	rare  = []float64{0.998, 0.002}
	steep = []float64{0.9, 0.08, 0.015, 0.005}

	designs = []design{
		{"full", 5000, 3, even4, even2},
		{"small", 20, 1, even2, even2},
		{"thin strata", 400, 80, even2, even2},
		{"thin cells", 600, 20, even4, even4},
		{"rare levels", 5000, 1, rare, rare},
		{"rare in strata", 20000, 12, rare, rare},
		{"skewed", 2000, 6, steep, steep},
		{"rare, 60 strata", 3000, 60, steep, []float64{0.97, 0.03}},
		{"rare amounts", 2000, 2, steep, append(slices.Repeat([]float64{0.001}, 20), 0.98)},
	}
)

// effect is the relative excess of a cell over independence. Each variable's levels run from -1 to 1.
type effect func(x, y, z float64) float64

func noEffect(_, _, _ float64) float64 { return 0 }

// population returns the design's exact distribution, scaled to the given units.
func (d design) population(t testing.TB, units float64, e effect) *dataset.Table {
	columns := []dataset.Column{
		{Name: "X", Labels: make([]string, len(d.x))},
		{Name: "Y", Labels: make([]string, len(d.y))},
		{Name: "Z", Labels: make([]string, d.strata)},
	}
	var weights []int64
	for z := range d.strata {
		for x, px := range d.x {
			for y, py := range d.y {
				py *= 1 + e(centred(x, len(d.x)), centred(y, len(d.y)), centred(z, d.strata))
				for j, l := range []int{x, y, z} {
					columns[j].Codes = append(columns[j].Codes, dataset.Level(l))
				}
				weights = append(weights, int64(math.Round(units*px*py/float64(d.strata))))
			}
		}
	}
	return build(t, columns, weights)
}

func centred(level, levels int) float64 { return float64(2*level)/float64(max(levels-1, 1)) - 1 }

// sampler returns a source of independent samples of the design's size.
func (d design) sampler(t testing.TB, e effect) func() *dataset.Table {
	rng, population := rand.New(rand.NewPCG(1, 1)), d.population(t, 1e12, e)
	return func() *dataset.Table { return population.Sample(rng, int64(d.rows)) }
}

var z = []pag.Node{2}

func TestLevelHoldsOnSparseTables(t *testing.T) {
	alphas := [...]float64{0.05, 0.01, 1e-3, 1e-4, 1e-5}
	methods := [...]string{"chi2", "g2", "plain chi2", "plain g2"}
	var plainFails [len(methods)]bool
	t.Logf("rejections over nominal, at %v", alphas)
	for _, d := range designs {
		var rejected [len(methods)][len(alphas)]float64
		sample := d.sampler(t, noEffect)
		for range *trials {
			table := sample()
			for m, r := range []citest.Result{
				citest.New(table, citest.ChiSquared, 0.01).Test(0, 1, z), citest.New(table, citest.GSquared, 0.01).Test(0, 1, z),
				citest.Plain(table, citest.ChiSquared, 0, 1, z), citest.Plain(table, citest.GSquared, 0, 1, z),
			} {
				for a, alpha := range alphas {
					if r.P <= alpha {
						rejected[m][a]++
					}
				}
			}
		}
		for m, method := range methods {
			var ratios [len(alphas)]float64
			for a, alpha := range alphas {
				nominal := alpha * float64(*trials)
				ratios[a] = rejected[m][a] / nominal
				if rejected[m][a] > 1.25*nominal+3*math.Sqrt(nominal)+1 {
					if plainFails[m] = true; m < 2 {
						t.Errorf("%s, %s: %v rejections at %v, where %.1f are due", d.name, method, rejected[m][a], alpha, nominal)
					}
				}
			}
			t.Logf("%-15s %-10s %7.2f", d.name, method, ratios)
		}
	}
	if !plainFails[2] || !plainFails[3] {
		t.Error("the designs are too mild to make both plain statistics fail")
	}
}

func TestPowerBesideThePlainTest(t *testing.T) {
	amounts := slices.Repeat([]float64{0.01}, 100)
	for _, c := range []struct {
		design
		effect      effect
		least, most float64 // rejections at 0.01, over the plain test's
	}{
		{design{"one sign in 40 strata", 4000, 40, even2, even2}, func(x, y, _ float64) float64 { return 0.06 * x * y }, 3, 5},
		{design{"ordered levels", 2000, 6, even4, even4}, func(x, y, _ float64) float64 { return 0.16 * x * y }, 3, 5},
		{design{"unordered levels", 4000, 12, even4, even2}, func(x, y, _ float64) float64 { return 0.16 * (x*x - 5./9) * y }, 1.7, 2.5},
		{design{"100 amounts", 3000, 2, even2, amounts}, func(x, y, _ float64) float64 { return 0.12 * x * y }, 10, 25},
		{design{"opposite signs", 4000, 2, even2, even2}, func(x, y, z float64) float64 { return 0.05 * x * y * z }, 0.8, 1},
	} {
		sample := c.sampler(t, c.effect)
		var found, plain float64
		for range 500 {
			table := sample()
			if citest.New(table, citest.ChiSquared, 0.01).Test(0, 1, z).Verdict == citest.Dependent {
				found++
			}
			if citest.Plain(table, citest.ChiSquared, 0, 1, z).P <= 0.01 {
				plain++
			}
		}
		t.Logf("%s: found in %v of 500, and by plain χ² in %v", c.name, found, plain)
		if found < c.least*plain || found > c.most*plain {
			t.Errorf("%s: want %v to %v times the plain test's power", c.name, c.least, c.most)
		}
	}
}

func TestRoundedPopulationsAreJudgedExactly(t *testing.T) {
	for _, d := range designs {
		for _, units := range []float64{1e12, 1e17} {
			for link, want := range map[float64]citest.Verdict{0: citest.Independent, 1e-3: citest.Dependent} {
				for _, s := range statistics {
					table := d.population(t, units+12345678, func(x, y, _ float64) float64 { return link * x * y })
					if r := citest.New(table, s, 0.5).Test(0, 1, z); r.Verdict != want || (link == 0 && r.Statistic > 1e-3) {
						t.Errorf("%s, %g units, link %g, %s: %+v", d.name, units, link, s, r)
					}
					if r := citest.Plain(table, s, 0, 1, z); r.Verdict != want || (link == 0 && r.Statistic > 1e-3) {
						t.Errorf("%s, %g units, link %g, plain %s: %+v", d.name, units, link, s, r)
					}
				}
			}
		}
	}
}
