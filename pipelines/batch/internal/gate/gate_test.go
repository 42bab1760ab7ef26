package gate

import (
	"testing"

	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/result"
)

func policy(status result.Status, lift result.Value) *result.Result {
	return &result.Result{Policies: []result.Policy{{Name: "p", Verdict: result.Verdict{Status: status}, Lift: lift}}}
}

func TestJudge(t *testing.T) {
	lift := func(x float64) *result.Result {
		return policy(result.Identified, result.Value{Estimate: &x, Interval: &result.Interval{x - 0.0625, x + 0.0625}, Anytime: &result.Interval{x - 0.125, x + 0.125}})
	}
	bounded := func(low, high float64) *result.Result {
		r := policy(result.NotIdentified, result.Value{Bounds: &result.Interval{low, high}, Anytime: &result.Interval{low - 0.01, high + 0.01}})
		sure := &result.Value{Estimate: new(0.3), Interval: &result.Interval{0.2, 0.4}, Anytime: &result.Interval{0.1, 0.5}}
		r.Policies[0].Adjustment = &result.Adjustment{HiddenOdds: 1.5}
		r.Policies[0].Companions = result.Companions{Adjusted: sure, Overlapping: sure, Compliers: sure}
		return r
	}
	onlyCompanions := bounded(0, 0)
	onlyCompanions.Policies[0].Lift = result.Value{}
	arms := func(labels ...string) *result.Result {
		q := result.Query{Name: "p"}
		for _, label := range labels {
			q.Effects = append(q.Effects, result.Effect{Do: result.Levels{"X": label}, Value: result.Value{Estimate: new(0.5)}})
		}
		return &result.Result{Queries: []result.Query{q}}
	}
	identified := config.Gates{Identified: []string{"p"}}
	positive := config.Gates{LiftAbove: map[string]float64{"p": 0}}
	steady := config.Gates{DriftWithin: map[string]float64{"p": 0.1}}
	for name, c := range map[string]struct {
		gates       config.Gates
		r, baseline *result.Result
		passes      bool
	}{
		"identified":                 {identified, lift(0), nil, true},
		"uncertain":                  {identified, policy(result.Uncertain, result.Value{}), nil, false},
		"surely above":               {positive, lift(0.2), nil, true},
		"only the estimate above":    {positive, lift(0.1), nil, false},
		"above at a single look":     {config.Gates{LiftAbove: positive.LiftAbove, ReadOnce: true}, lift(0.1), nil, true},
		"touching":                   {positive, lift(0.125), nil, false},
		"no interval":                {positive, policy(result.Identified, result.Value{Estimate: new(1.0)}), nil, false},
		"bounds surely above":        {positive, bounded(0.05, 0.5), nil, true},
		"only companions above":      {positive, bounded(-0.05, 0.5), nil, false},
		"bounds are not identified":  {identified, bounded(0.05, 0.5), nil, false},
		"a bound drifted":            {steady, bounded(0.05, 0.7), bounded(0.05, 0.5), false},
		"only companions are steady": {steady, onlyCompanions, onlyCompanions, false},
		"an arm was renamed":         {steady, arms("0", "2"), arms("0", "1"), false},
		"an arm is gone":             {steady, arms("0", "1"), arms("0", "1", "2"), false},
		"an arm is new":              {steady, arms("0", "1", "2"), arms("0", "1"), true},
		"first night":                {steady, lift(0.2), nil, true},
		"at the limit":               {steady, lift(0.8), lift(0.7), true},
		"drifted down":               {steady, lift(0.2), lift(0.35), false},
		"nothing left to compare":    {steady, policy(result.Identified, result.Value{}), lift(0.2), false},
		"an estimate became bounds":  {steady, policy(result.NotIdentified, result.Value{Bounds: &result.Interval{-0.5, 0.5}}), lift(0.2), false},
	} {
		if got := Judge(c.gates, c.r, c.baseline); len(got) != 1 || got[0].Passed != c.passes || len(Failed(got)) == 0 != c.passes {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

// effects returns a query q with an arm for each change in the last of the outcome's levels.
func effects(levels []string, changes ...float64) *result.Result {
	q := result.Query{Name: "q", Do: []string{"X"}, Outcome: []string{"Y"}}
	for i, level := range levels {
		q.Effects = append(q.Effects, result.Effect{Outcome: result.Levels{"Y": level}})
		for _, x := range changes {
			if i < len(levels)-1 {
				x = -x
			}
			q.Contrasts = append(q.Contrasts, result.Contrast{Outcome: result.Levels{"Y": level}, Value: result.Value{Anytime: &result.Interval{x - 1, x + 1}}})
		}
	}
	return &result.Result{Queries: []result.Query{q}}
}

func TestJudgeEffectsAndLeads(t *testing.T) {
	mean, two := []string{result.Mean}, []string{"no", "yes"}
	above := func(x float64) config.Gates { return config.Gates{EffectAbove: map[string]float64{"q": x}} }
	below := func(x float64) config.Gates { return config.Gates{EffectBelow: map[string]float64{"q": x}} }
	beats := func(policy, rival string, by float64) config.Gates {
		return config.Gates{Beats: map[string]map[string]float64{policy: {rival: by}}}
	}
	dose := func(moved ...string) *result.Result {
		r := effects(mean, -5)
		r.Queries[0].Slope, r.Queries[0].Moved = &result.Slope{Value: result.Value{Anytime: &result.Interval{1, 2}}}, moved
		return r
	}
	lead := &result.Result{Differences: []result.Difference{{Policy: "new", Versus: "live", Value: result.Value{Anytime: &result.Interval{1, 3}}}}}
	for name, c := range map[string]struct {
		gates  config.Gates
		r      *result.Result
		passes bool
	}{
		"a mean rises":                 {above(0), effects(mean, 2), true},
		"the second level rises":       {above(0), effects(two, 2), true},
		"one arm of two may not":       {above(0), effects(two, 2, 0.5), false},
		"a guardrail with room":        {below(2), effects(mean, 0.5), true},
		"a guardrail without":          {below(1), effects(mean, 0.5), false},
		"no worse than a margin":       {above(-2), effects(two, -0.5), true},
		"three levels are no metric":   {above(-9), effects([]string{"a", "b", "c"}, 2), false},
		"a slope":                      {above(0), dose(), true},
		"a slope at a moved condition": {above(0), dose("M"), false},
		"one arm":                      {above(-9), effects(mean), false},
		"a lead":                       {beats("new", "live", 0), lead, true},
		"too small a lead":             {beats("new", "live", 1.5), lead, false},
		"behind":                       {beats("live", "new", 0), lead, false},
		"not far behind":               {beats("live", "new", -4), lead, true},
		"not compared":                 {beats("new", "old", -9), lead, false},
	} {
		if got := Judge(c.gates, c.r, nil); len(got) != 1 || got[0].Passed != c.passes {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
