package estimand

import (
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// Measured returns those of some variables that are numbers without bins.
func Measured(t *dataset.Table, among pag.Set) (measured pag.Set) {
	for n := range among.All() {
		if t.Scale(dataset.Var(n)) == dataset.Numeric {
			measured = measured.With(n)
		}
	}
	return measured
}

// TargetsAt is [EffectTargets] at some doses of a numeric treatment, of which the first is the reference, and
// at some points of one numeric condition. Either list is ignored if the query has no such variable.
func TargetsAt(t *dataset.Table, q identify.Query, doses, points []float64) []Target {
	settings := settingsOf(t, q.Do)
	if !Measured(t, q.Do).Empty() {
		settings = nil
		for _, dose := range doses {
			settings = append(settings, Intervention{Dose: SetDose(dose)})
		}
	}
	return crossed(settings, subgroupsAt(t, q.Given, points), utilitiesOf(t, q.Outcome))
}

// SlopeTargets returns those of a numeric treatment, for each level of the conditions and of the outcomes.
func SlopeTargets(t *dataset.Table, q identify.Query, points []float64) []Target {
	return crossed([]Intervention{{Slope: true}}, subgroupsAt(t, q.Given, points), utilitiesOf(t, q.Outcome))
}

// subgroupsAt returns targets without terms. A numeric condition has the level 0 in each, and its number in At.
func subgroupsAt(t *dataset.Table, given pag.Set, points []float64) (subgroups []Target) {
	measured := Measured(t, given)
	if measured.Empty() {
		return subgroupsOf(EveryLevel(t, given), nil)
	}
	n := measured.Nodes()[0]
	for _, s := range subgroupsOf(EveryLevel(t, given.Without(n)), nil) {
		for _, x := range points {
			subgroups = append(subgroups, Target{Given: slices.Insert(slices.Clone(s.Given), slices.Index(given.Nodes(), n), 0), At: &Point{dataset.Var(n), x}})
		}
	}
	return subgroups
}

// RoundNumbers returns the multiples, from low to high, of the least round step that gives no more than so many.
// The step is whole if the numbers are to be.
func RoundNumbers(low, high float64, most int, whole bool) (numbers []float64) {
	if !(low < high) {
		return []float64{low}
	}
	power := 0
	for math.Pow10(power)*float64(most) > high-low && power > -300 && !whole {
		power--
	}
	for ; ; power++ {
		for _, tenths := range []float64{10, 20, 25, 50} {
			// Dividing by a power of ten gives the number that its decimal spelling has.
			multiple := func(k float64) float64 { return k*tenths*math.Pow10(max(power-1, 0))/math.Pow10(max(1-power, 0)) + 0 }
			first, last := math.Ceil(low/multiple(1)-1e-9), math.Floor(high/multiple(1)+1e-9)
			if last-first >= float64(most) || whole && multiple(1) != math.Trunc(multiple(1)) {
				continue
			}
			if last < first {
				return []float64{low}
			}
			for k := range int(last-first) + 1 {
				numbers = append(numbers, multiple(first+float64(k)))
			}
			return numbers
		}
	}
}
