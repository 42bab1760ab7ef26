package portable

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

// function is one of ours beside a reference. Both take two numbers in (0, 1], which they map to the arguments.
type function struct {
	name            string
	ours, reference func(u, v float64) float64
	relative, floor float64 // the error allowed is relative × max(|reference|, floor)
}

func between(low, high, u float64) float64 { return low + float64((high-low)*u) }
func spread(low, high, u float64) float64  { return Exp(between(Log(low), Log(high), u)) }

func unary(name string, ours, reference func(float64) float64, argument func(float64) float64, relative, floor float64) function {
	return function{
		name, func(u, _ float64) float64 { return ours(argument(u)) },
		func(u, _ float64) float64 { return reference(argument(u)) }, relative, floor,
	}
}

func functions() []function {
	linear := func(low, high float64) func(float64) float64 {
		return func(u float64) float64 { return between(low, high, u) }
	}
	logarithmic := func(low, high float64) func(float64) float64 {
		return func(u float64) float64 { return spread(low, high, u) }
	}
	lgamma := func(x float64) float64 { y, _ := math.Lgamma(x); return y }
	df := func(v float64) float64 { return math.Ceil(spread(0.5, 1e5, v)) }
	statistic := func(u, v float64) float64 { return max(0, df(v)+float64(between(-5, 20, u)*math.Sqrt(df(v)))) }
	return []function{
		unary("Exp", Exp, math.Exp, linear(-745, 709), 4*epsilon, 0x1p-1022),
		unary("Exp near 0", Exp, math.Exp, linear(-1, 1), 3*epsilon, 0),
		unary("Log", Log, math.Log, logarithmic(1e-300, 1e300), 2*epsilon, 0),
		unary("Log near 1", Log, math.Log, linear(0.5, 2), 4*epsilon, 0),
		unary("Log1p", Log1p, math.Log1p, linear(-1, 3), 4*epsilon, 0),
		unary("Log1p near 0", Log1p, math.Log1p, logarithmic(1e-30, 1), 4*epsilon, 0),
		unary("Lgamma", Lgamma, lgamma, logarithmic(1e-5, 1e12), 3e-14, 1),
		unary("Erfc", Erfc, math.Erfc, linear(-3, 3), 1e-14, 0),
		unary("Erfc's tail", Erfc, math.Erfc, linear(3, 26), 1e-13, 0),
		unary("NormalCDF", NormalCDF, distuv.UnitNormal.CDF, linear(-10, 10), 1e-13, 0),
		unary("NormalQuantile", NormalQuantile, distuv.UnitNormal.Quantile, linear(0, 1), 1e-14, 1),
		unary("NormalQuantile's tail", NormalQuantile, distuv.UnitNormal.Quantile, logarithmic(1e-300, 0.1), 1e-14, 0),
		{
			"Pow", func(u, v float64) float64 { return Pow(spread(1e-3, 1e3, u), between(-9, 9, v)) },
			func(u, v float64) float64 { return math.Pow(spread(1e-3, 1e3, u), between(-9, 9, v)) }, 5e-14, 0,
		},
		{
			"ChiSquaredSurvival", func(u, v float64) float64 { return ChiSquaredSurvival(statistic(u, v), df(v)) },
			func(u, v float64) float64 { return distuv.ChiSquared{K: df(v)}.Survival(statistic(u, v)) }, 1e-9, 0,
		},
		{
			"StudentQuantile", func(u, v float64) float64 { return StudentQuantile(spread(1e-9, 0.999, u), df(v)) },
			func(u, v float64) float64 {
				// gonum's own quantile is far off in the tails, so ours is corrected by its distribution function.
				p, student := spread(1e-9, 0.999, u), distuv.StudentsT{Sigma: 1, Nu: df(v)}
				t := StudentQuantile(p, df(v))
				return t - (student.CDF(t)-p)/student.Prob(t)
			}, 1e-8, 1,
		},
	}
}

func TestFunctionsAgreeWithMathAndGonum(t *testing.T) {
	for _, f := range functions() {
		src := rand.NewPCG(1, 2)
		for range 5000 {
			u, v := uniform(src), uniform(src)
			if got, want := f.ours(u, v), f.reference(u, v); !(math.Abs(got-want) <= f.relative*max(math.Abs(want), f.floor)) {
				t.Errorf("%s at (%v, %v) = %v, want %v", f.name, u, v, got, want)
				break
			}
		}
	}
}

func TestExactValues(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	for i, c := range [][2]float64{
		{Exp(0), 1}, {Exp(-inf), 0}, {Exp(709.9), inf}, {Exp(nan), nan}, {Exp(-745), 0x1p-1074},
		{Log(1), 0}, {Log(0), -inf}, {Log(inf), inf}, {Log(-1), nan}, {math.Round(Log(0x1p-1074) / math.Ln2), -1074},
		{Log1p(0), 0}, {Log1p(-1), -inf}, {Log1p(inf), inf}, {Log1p(-2), nan},
		{Pow(3, 4), 81}, {Pow(-2, -3), -0.125}, {Pow(0, 0), 1}, {Pow(0, 0.5), 0}, {Sum([]float64{1e16, 1, -1e16, 2}), 2},
		{Lgamma(1), 0}, {Lgamma(2), 0}, {Lgamma(0), nan}, {Erfc(0), 1}, {Erfc(inf), 0}, {Erfc(-inf), 2}, {Erfc(nan), nan},
		{ChiSquaredSurvival(0, 3), 1}, {ChiSquaredSurvival(inf, 3), 0}, {ChiSquaredSurvival(nan, 3), nan},
		{NormalQuantile(0), -inf}, {NormalQuantile(1), inf}, {NormalQuantile(0.5), 0}, {NormalQuantile(2), nan},
		{StudentQuantile(0.5, 3), 0}, {StudentQuantile(1, 3), inf}, {StudentQuantile(0.1, 0), nan},
		{StudentQuantile(0.1, inf), NormalQuantile(0.1)},
	} {
		if got, want := c[0], c[1]; got != want && (!math.IsNaN(got) || !math.IsNaN(want)) {
			t.Errorf("case %d = %v, want %v", i, got, want)
		}
	}
}

// Kolmogorov's test at the 0.1% level.
func TestDrawsFollowTheirDistributions(t *testing.T) {
	check := func(name string, draw func(rand.Source) float64, cdf func(float64) float64) {
		src, draws := rand.NewPCG(3, 4), make([]float64, 50_000)
		for i := range draws {
			draws[i] = draw(src)
		}
		slices.Sort(draws)
		n := float64(len(draws))
		for i, x := range draws {
			if math.Abs(cdf(x)-float64(i)/n) > 1.95/math.Sqrt(n) {
				t.Fatalf("%s: %v of the draws are below %v, want %v", name, float64(i)/n, x, cdf(x))
			}
		}
	}
	check("normal", Normal, distuv.UnitNormal.CDF)
}

// Stored results reproduce only while these bits stay as they are, on every processor.
func TestBitsAreFixed(t *testing.T) {
	src, bits := rand.NewPCG(5, 6), []byte(nil)
	for _, f := range functions() {
		for range 2000 {
			u, v := uniform(src), uniform(src)
			for _, y := range []float64{f.ours(u, v), Normal(src)} {
				bits = binary.LittleEndian.AppendUint64(bits, math.Float64bits(y))
			}
		}
	}
	if got, want := crc32.ChecksumIEEE(bits), uint32(0x0605a81e); got != want {
		t.Errorf("the checksum is %#x, want %#x", got, want)
	}
}

func BenchmarkFunctions(b *testing.B) {
	for name, f := range map[string]func(float64) float64{
		"Exp": Exp, "math.Exp": math.Exp, "Log": Log, "math.Log": math.Log, "Erfc": Erfc, "Lgamma": Lgamma,
		"ChiSquaredSurvival": func(x float64) float64 { return ChiSquaredSurvival(x, 6) },
		"StudentQuantile":    func(x float64) float64 { return StudentQuantile(0.975, 10*x) },
	} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				f(0.1 + float64(i%1024)/100)
			}
		})
	}
}
