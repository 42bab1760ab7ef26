package pipelines_test

import "testing"

func TestADoseThatTheGraphGivesNoEffectKeepsTheNaiveMargin(t *testing.T) {
	rng := seeded(1)
	table := numbers("ABYD", 5000, func(int) []float64 {
		a, b := rng.NormFloat64(), rng.NormFloat64()
		y := a + b + rng.NormFloat64()
		return []float64{a, b, y, y + rng.NormFloat64()}
	})
	q := runJob(t, table, "queries: [{do: D, outcome: Y}]").Queries[0]
	if s := q.Slope; *s.Estimate != 0 || *s.Naive < 0.7 || width(s.Interval) == 0 {
		t.Errorf("the slope is %v in %v, and the naive one %v", *s.Estimate, *s.Interval, *s.Naive)
	}
	if c := q.Contrasts[0]; width(c.Simultaneous) < width(c.Interval) {
		t.Errorf("the first contrast has %v among all, and %v alone", *c.Simultaneous, *c.Interval)
	}
}
