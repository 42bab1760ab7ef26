package diff

import (
	"cmp"
	"slices"

	"github.com/dopag/dopag/pipelines/result"
)

// picked reports whether a query has rows at numbers that the data picked, which can be others on another night.
func picked(q *result.Query) bool {
	return q != nil && (q.Slope != nil && q.At[q.Do[0]] == nil || slices.ContainsFunc(q.Curves, func(c result.Curve) bool { return q.At[c.Along] == nil }))
}

// varies says whether an effect was found to differ between units, and with which column most, or nothing if that was not asked.
func varies(q *result.Query, level float64) string {
	switch {
	case q == nil || q.Variation == nil:
		return ""
	case q.Variation.P >= 1-level:
		return "not shown"
	}
	clearest := slices.MinFunc(q.Variation.Effects, func(a, b result.VariedEffect) int { return cmp.Compare(a.P, b.P) })
	if len(clearest.Ranking) == 0 {
		return ""
	}
	return "greatest with " + clearest.Ranking[0].Column
}
