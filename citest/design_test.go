package citest_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/dataset"
)

// survey collects rows of X, Y and Z.
type survey struct{ dataset.Frame }

func newSurvey() *survey {
	s := &survey{}
	for _, name := range []string{"X", "Y", "Z"} {
		s.Columns = append(s.Columns, dataset.FrameColumn{Column: dataset.Column{Name: name, Labels: make([]string, 40)}})
	}
	return s
}

func (s *survey) add(levels ...int) {
	for j, l := range levels {
		s.Columns[j].Codes = append(s.Columns[j].Codes, dataset.Level(l))
	}
}

func (s *survey) test(t *testing.T) citest.Result {
	table, err := dataset.FromFrame(s.Frame)
	if err != nil {
		t.Fatal(err)
	}
	return citest.New(table, citest.ChiSquared, 0.05).Test(0, 1, z)
}

func coin(rng *rand.Rand, p float64) int {
	if rng.Float64() < p {
		return 1
	}
	return 0
}

// visit returns a customer's next row.
type visit func() (x, y, z int)

func customers(units int, visits func() int, customer func() visit) *survey {
	s := newSurvey()
	for unit := range int32(units) {
		next := customer()
		for range visits() {
			s.add(next())
			s.Units = append(s.Units, unit)
		}
	}
	return s
}

func TestLevelHoldsUnderASamplingDesign(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	always25, skewed := func() int { return 25 }, func() int { return int(math.Pow(1-rng.Float64(), -0.7)) }
	// X is fixed for a customer, who has a taste for Y.
	tasting := func(z func(fixed int) int) func() visit {
		return func() visit {
			x, taste, fixed := rng.IntN(2), rng.Float64(), rng.IntN(40)
			return func() (int, int, int) { return x, coin(rng, taste), z(fixed) }
		}
	}
	for _, c := range []struct {
		name string
		draw func() *survey
	}{
		{"Z varies within units", func() *survey { return customers(200, always25, tasting(func(int) int { return rng.IntN(8) })) }},
		{"five units a stratum", func() *survey { return customers(200, always25, tasting(func(fixed int) int { return fixed })) }},
		{"a few huge units", func() *survey { return customers(1000, skewed, tasting(func(fixed int) int { return fixed % 2 })) }},
		{"unordered tastes", func() *survey {
			return customers(200, always25, func() visit {
				a, b := rng.Float64(), rng.Float64()
				middle := func(p float64) int { return []int{2 * rng.IntN(2), 1}[coin(rng, p)] }
				return func() (int, int, int) { return middle(a), middle(b), rng.IntN(3) }
			})
		}},
		{"weights undo selection", func() *survey {
			s := newSurvey()
			for len(s.Weights) < 2000 {
				x, y := rng.IntN(3), rng.IntN(2)
				if chance := []float64{0.1, 0.9}[(x+y)%2]; rng.Float64() < chance {
					s.add(x, y, rng.IntN(4))
					s.Weights = append(s.Weights, 3.7/chance)
				}
			}
			return s
		}},
	} {
		var at5, at1, ignored float64
		n := float64(*trials / 10)
		for i := range int(n) {
			s := c.draw()
			p := s.test(t).P
			at5, at1 = at5+float64(coin(rng, math.Floor(0.05/p))), at1+float64(coin(rng, math.Floor(0.01/p)))
			if s.Units, s.Weights = nil, nil; i < 50 && s.test(t).Verdict == citest.Dependent {
				ignored++
			}
		}
		t.Logf("%s: %.3f at 0.05 and %.3f at 0.01; %.2f at 0.05 without the design", c.name, at5/n, at1/n, ignored/50)
		if at5 > 0.06*n+3*math.Sqrt(0.05*n) || at1 > 0.015*n+3*math.Sqrt(0.01*n) || ignored < 4 {
			t.Errorf("%s: the level is off", c.name)
		}
	}
}

func TestUnitsCostNoPowerWhereXIsDrawnForEachRow(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, units := range []int{200, 2000} { // of the larger, only a sample gives the design effect
		var with, without float64
		for range 20 {
			s := customers(units, func() int { return 25 }, func() visit {
				taste := 0.8 * rng.Float64()
				return func() (int, int, int) {
					x := rng.IntN(2)
					return x, coin(rng, taste+0.8*float64(x)/math.Sqrt(float64(units))), rng.IntN(4)
				}
			})
			with += s.test(t).Statistic
			s.Units = nil
			without += s.test(t).Statistic
		}
		if with < 0.85*without || with > 1.01*without {
			t.Errorf("%d units: the statistics sum to %.0f, and to %.0f for independent rows", units, with, without)
		}
	}
}

func TestADesignAddsNoRows(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	once, weighted, repeated := newSurvey(), newSurvey(), newSurvey()
	for unit := range int32(3000) {
		x, z := rng.IntN(3), rng.IntN(2)
		y := coin(rng, 0.3+0.05*float64(x))
		once.add(x, y, z)
		weighted.add(x, y, z)
		repeated.add(x, y, z)
		repeated.Counts, repeated.Units = append(repeated.Counts, 25), append(repeated.Units, unit)
	}
	weighted.Weights = slices.Repeat([]float64{1234.5}, 3000)
	want := once.test(t)
	for name, s := range map[string]*survey{"weighted": weighted, "repeated": repeated} {
		if got := s.test(t); math.Abs(got.Statistic/want.Statistic-1) > 0.03 || got.DF != want.DF {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}
