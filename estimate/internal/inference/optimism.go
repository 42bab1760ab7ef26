package inference

// Optimism is what a value gains from having been chosen on the rows that give it.
type Optimism struct {
	Bias float64 // an estimate of that gain
	// Among is the number of actions from which it was chosen as the best, or minus that if a choice is subtracted.
	Among int
}

// Less takes the optimism off v. Its bias is only an estimate, so the interval also keeps all that it held.
// Luck that is strong enough passes for merit in every fold. So the flattered end also holds for each action at once (Bonferroni).
func (v Value) Less(o Optimism, level float64) Value {
	if o == (Optimism{}) {
		return v
	}
	before, shifted := v.Range, v.possible.Clip(v.Range.Minus(Interval{o.Bias, o.Bias}))
	if v.Range = shifted; before.Width() > 0 {
		v.Range = shifted.Hull(before)
	}
	if v.Estimate != nil {
		v.Estimate = new(v.Range.Clamp(*v.Estimate - o.Bias))
	}
	if v.error != nil {
		v.error = new(*v.error)
		v.error.Allowance.Low += max(v.Range.Low-before.Low, 0)
		v.error.Allowance.High += max(before.High-v.Range.High, 0)
		v.error.optimism = o
	}
	return v.At(level)
}

// margin widens the flattered end of some margins at a level, as far as the bias has not already moved it.
func (o Optimism) margin(at func(level float64) Interval, level float64) Interval {
	margin := at(level)
	if o.Among > 1 {
		margin.Low = max(margin.Low, at(1-(1-level)/float64(o.Among)).Low-max(o.Bias, 0))
	} else if o.Among < -1 {
		margin.High = max(margin.High, at(1+(1-level)/float64(o.Among)).High+min(o.Bias, 0))
	}
	return margin
}
