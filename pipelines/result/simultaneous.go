package result

import "github.com/dopag/dopag/internal/portable"

// AmongMany returns an interval that holds together with those of some other comparisons, n in all (Bonferroni).
// It widens the value's own, which is at the given level. Without one, it returns the bounds.
func (v Value) AmongMany(n int, level float64) *Interval {
	core := v.Bounds
	if core == nil && v.Estimate != nil {
		core = &Interval{*v.Estimate, *v.Estimate}
	}
	switch {
	case v.Interval == nil:
		return v.Bounds
	case core == nil || n <= 1:
		return v.Interval
	}
	tail := (1 - level) / 2
	times := portable.NormalQuantile(tail/float64(n)) / portable.NormalQuantile(tail)
	return &Interval{core[0] - float64(times*(core[0]-v.Interval[0])), core[1] + float64(times*(v.Interval[1]-core[1]))}
}
