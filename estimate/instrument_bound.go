package estimate

import (
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
)

// bound is one target of an [InstrumentalFit]. Each of its ends is the mean of a score over the rows.
type bound struct {
	f *InstrumentalFit
	*scored
	utilities []*utilityTerms
	// blocks divide the cohort's strata by what the policies choose, and so by their linear program.
	blocks partition
	costs  []float64 // the part of each row's score that no outcome changes
	// spread is the most that one outcome can change the target by.
	spread float64
}

// utilityTerms is all that a target says of one utility: Σ_x coefficient[x]·u(Y(x)) + observed·u(Y).
type utilityTerms struct {
	grid         *outcomeGrid
	coefficients [][]float64 // by block and treatment; those past the program's treatments occur in no row
	observed     []float64   // by block
}

func (f *InstrumentalFit) newBound(t Target) (*bound, error) {
	c := f.arms.cohortOf(t.Given)
	b := &bound{f: f, scored: &scored{AdjustmentFit: f.arms, cohort: c, among: everyArm, inside: make([]bool, len(c.rows))}, costs: make([]float64, len(c.rows))}
	among := int32(everyArm)
	if t.Among != nil {
		among = f.taken.find(t.Among)
	}
	b.blocks = onePart(len(c.rows)).refine(f.strata.size(), func(k int) uint64 { return uint64(f.strata.of[c.rows[k]]) })
	within := t.Within.on(f.arms.frame)
	for k, row := range c.rows {
		b.inside[k] = (among == everyArm || f.taken.of[row] == among) && within(f.arms.index[row])
	}
	for _, term := range t.Terms {
		if term.Policy == nil {
			continue
		}
		choices, err := f.asked.choicesOf(term.Policy)
		if err != nil {
			return nil, err
		}
		b.blocks = b.blocks.refine(len(choices.chances), func(k int) uint64 { return uint64(choices.rule[c.rows[k]]) })
		for k, row := range c.rows {
			b.inside[k] = b.inside[k] && choices.chances[choices.rule[row]] != nil
		}
	}
	for _, term := range t.Terms {
		if err := b.addTerm(term, among); err != nil {
			return nil, err
		}
	}
	for k, mass := range c.mass {
		b.population += float64(mass * indicator(b.inside[k]))
	}
	return b, nil
}

func (b *bound) addTerm(term Term, among int32) error {
	f := b.f
	y, err := f.asked.outcomeOf(term.Utility)
	if err != nil {
		return err
	}
	if term.Do != nil && len(term.Do) != f.asked.Of.Do.Len() {
		return errors.New("a term needs a level of each treatment")
	}
	b.possible.add(term.Weight, y.possible())
	b.spread = max(b.spread, math.Abs(term.Weight)*y.gross.Width())
	grid := f.gridOf(y)
	i := slices.IndexFunc(b.utilities, func(u *utilityTerms) bool { return u.grid == grid })
	if i < 0 {
		i, b.utilities = len(b.utilities), append(b.utilities, &utilityTerms{grid, make([][]float64, b.blocks.size()), make([]float64, b.blocks.size())})
	}
	u, costs := b.utilities[i], make([]float64, b.blocks.size())
	for block, k := range b.blocks.first {
		if among == everyArm && !b.inside[k] {
			continue // its rule is not the target's
		}
		for x, chance := range f.chancesOf(term, b.rows[k]) {
			c := float64(term.Weight * chance)
			costs[block] += float64(c * y.costOf(f.taken.levels[x]))
			if x == among {
				u.observed[block] += c // those units show it
				continue
			}
			for len(u.coefficients[block]) < len(f.taken.levels) {
				u.coefficients[block] = append(u.coefficients[block], 0)
			}
			u.coefficients[block][x] += c
		}
		if term.Do == nil && term.Policy == nil {
			u.observed[block] += term.Weight
		}
	}
	for k, row := range b.rows {
		if b.costs[k] -= costs[b.blocks.of[k]]; term.Do == nil && term.Policy == nil {
			b.costs[k] -= float64(term.Weight * y.costOf(f.taken.levels[f.taken.of[row]]))
		}
	}
	return nil
}

// chancesOf yields the treatments that a term sets in a row, with their chances.
func (f *InstrumentalFit) chancesOf(term Term, row int32) iter.Seq2[int32, float64] {
	return func(yield func(int32, float64) bool) {
		if term.Do != nil {
			yield(f.taken.find(term.Do), 1)
		} else if c := f.asked.choices[term.Policy]; c != nil {
			for action, chance := range c.chances[c.rule[row]] {
				if !yield(f.taken.find([]dataset.Level{dataset.Level(action)}), chance) {
					return
				}
			}
		}
	}
}

// scores returns those of the lower bound on sign times the target.
func (b *bound) scores(sign float64, m method) []float64 {
	total := make([]float64, len(b.rows))
	for k, cost := range b.costs {
		total[k] = sign * cost * indicator(b.inside[k])
	}
	for _, u := range b.utilities {
		score := b.naturalScore(u, sign)
		if m != natural {
			score = b.dualScore(u, sign, m)
		}
		for k, v := range b.f.scoreRows(b.cohort, u.grid, score) {
			total[k] += v
		}
	}
	return total
}

// least returns the least that sign·Σ_x coefficient[x]·u(Y(x)) can be for the row at place k, over the treatments from one on.
func (b *bound) least(u *utilityTerms, sign float64, from, k, knot int) (sum float64) {
	coefficients, taken := u.coefficients[b.blocks.of[k]], int(b.f.taken.of[b.rows[k]])
	for x := from; x < len(coefficients); x++ {
		if c := sign * coefficients[x]; x == taken {
			sum += float64(c * u.grid.knots[knot])
		} else {
			sum += min(c*u.grid.ends.Low, c*u.grid.ends.High)
		}
	}
	return sum
}

func (b *bound) naturalScore(u *utilityTerms, sign float64) rowScore {
	return func(k, knot int) float64 {
		return indicator(b.inside[k]) * (float64(sign*u.observed[b.blocks.of[k]]*u.grid.knots[knot]) + b.least(u, sign, 0, k, knot))
	}
}

// dualScore bounds the target's sum over all units, and takes off the most that those outside the target can add.
func (b *bound) dualScore(u *utilityTerms, sign float64, m method) rowScore {
	treatments := b.f.taken.size()
	dual := b.f.dualScore(b.cohort, u.grid, b.blocks, m, nil, func(block int32) []float64 {
		if !isCounterfactual(u.coefficients[block]) {
			return nil
		}
		coefficients := make([]float64, treatments)
		for x := range min(treatments, len(u.coefficients[block])) {
			coefficients[x] = sign * u.coefficients[block][x]
		}
		return coefficients
	})
	return func(k, knot int) float64 {
		score := dual(k, knot) + b.least(u, sign, treatments, k, knot)
		if b.inside[k] {
			return score + float64(sign*u.observed[b.blocks.of[k]]*u.grid.knots[knot])
		}
		return score + b.least(u, -sign, 0, k, knot)
	}
}

// end is one end of a bound, on sign times the target.
type end struct{ mean, variance float64 }

func (b *bound) end(sign float64, m method) end {
	scores := b.scores(sign, m)
	mean := b.mean(scores)
	variance := b.variance(scores, mean)
	if m == heldOut {
		// Where bounds nearly tie, each fold's errors also choose for the others, which can double the variance.
		// A tie shows in that one fold alone picks another bound.
		shifts := b.scores(sign, ownFold)
		for k, score := range scores {
			shifts[k] -= score
		}
		variance += min(variance, b.variance(shifts, b.mean(shifts)))
	}
	return end{mean, variance}
}

// value returns the bounds. Where the strata are so thin that the natural ones are surer, the interval starts from those.
func (b *bound) value(r Resampling) Value {
	var e *samplingError
	if r.Resamples > 0 {
		e = &samplingError{df: b.f.df()}
	}
	if b.population == 0 {
		return newValue(nil, b.possible, b.possible, 1, e, r.Level)
	}
	var sample, sure [2]end
	for i, sign := range []float64{1, -1} {
		sure[i] = b.end(sign, natural)
		sample[i].mean = max(sure[i].mean, b.end(sign, sharp).mean)
		if e == nil {
			continue
		}
		if fitted := b.end(sign, heldOut); fitted.mean-sure[i].mean > float64(2*(math.Sqrt(fitted.variance)-math.Sqrt(sure[i].variance))) {
			sure[i] = fitted
		}
	}
	ends := b.possible.clip(Interval{sample[0].mean, -sample[1].mean})
	if e != nil {
		e.variance, e.leverage = Interval{sure[0].variance, sure[1].variance}, b.leverage()
		e.allowance = Interval{max(0, ends.Low-sure[0].mean), max(0, -sure[1].mean-ends.High)}
	}
	var estimate *float64
	if !slices.ContainsFunc(b.utilities, func(u *utilityTerms) bool { return slices.ContainsFunc(u.coefficients, isCounterfactual) }) {
		estimate = new(ends.Low) // the data show it
	}
	return newValue(estimate, ends, b.possible, 0, e, r.Level)
}

func isCounterfactual(coefficients []float64) bool {
	return slices.ContainsFunc(coefficients, func(c float64) bool { return c != 0 })
}

// leverage is that of one more row at each of two levels of the instrument, of the mean weight.
func (b *bound) leverage() float64 {
	var copies float64
	for k, row := range b.rows {
		copies += float64(b.copies[row] * indicator(b.inside[k]))
	}
	d := b.spread / (float64(copies/2) + 1)
	return 2 * d * d
}

// df returns the degrees of freedom that the units leave a variance.
func (f *InstrumentalFit) df() float64 {
	if f.arms.units == nil {
		return math.Inf(1)
	}
	return float64(max(len(f.arms.units)/2-1, 1))
}
