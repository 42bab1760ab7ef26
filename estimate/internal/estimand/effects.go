package estimand

import (
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// EffectTargets returns the targets of a query: one of a single term for each effect, and then one of two for each contrast.
// With among, they are about the units that got those levels of the treatments.
func EffectTargets(t *dataset.Table, q identify.Query, among []dataset.Level) ([]Target, error) {
	if err := CheckRows(t, q.Do.Union(q.Outcome), q.Given, Combinations(t, q.Given)); err != nil {
		return nil, err
	}
	return effectTargets(t, q, EveryLevel(t, q.Given), among), nil
}

// OccurringEffectTargets is [EffectTargets] at only those combinations of the conditions that some row has.
func OccurringEffectTargets(t *dataset.Table, q identify.Query) ([]Target, error) {
	given := Occurring(t, q.Given)
	if err := CheckRows(t, q.Do.Union(q.Outcome), q.Given, float64(given.Size)); err != nil {
		return nil, err
	}
	return effectTargets(t, q, given, nil), nil
}

func effectTargets(t *dataset.Table, q identify.Query, given Axis, among []dataset.Level) []Target {
	do, utilities := EveryLevel(t, q.Do), utilitiesOf(t, q.Outcome)
	var rows, contrasts []Target
	for x := range do.Size {
		for z := range given.Size {
			for _, u := range utilities {
				target := Target{Terms: []Term{{Weight: 1, Intervention: Intervention{Do: do.At(x)}, Utility: u}}, Given: given.At(z), Among: among}
				if rows = append(rows, target); x > 0 {
					target.Terms = []Term{target.Terms[0], {Weight: -1, Intervention: Intervention{Do: do.At(0)}, Utility: u}}
					contrasts = append(contrasts, target)
				}
			}
		}
	}
	return append(rows, contrasts...)
}

// utilitiesOf returns a numeric outcome's own number, or else each event.
func utilitiesOf(t *dataset.Table, outcome pag.Set) []*Utility {
	if vars := Columns(outcome); len(vars) == 1 && t.Scale(vars[0]) == dataset.Numeric {
		return []*Utility{{}}
	}
	events := EveryLevel(t, outcome)
	utilities := make([]*Utility, events.Size)
	for y := range utilities {
		utilities[y] = &Utility{Event: events.At(y)}
	}
	return utilities
}
