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
	return crossed(settingsOf(t, q.Do), subgroupsOf(given, among), utilitiesOf(t, q.Outcome))
}

func settingsOf(t *dataset.Table, treatments pag.Set) (settings []Intervention) {
	do := EveryLevel(t, treatments)
	for x := range do.Size {
		settings = append(settings, Intervention{Do: do.At(x)})
	}
	return settings
}

func subgroupsOf(given Axis, among []dataset.Level) (subgroups []Target) {
	for z := range given.Size {
		subgroups = append(subgroups, Target{Given: given.At(z), Among: among})
	}
	return subgroups
}

// crossed returns a target for each setting, subgroup and utility, and then the contrasts with the first setting.
func crossed(settings []Intervention, subgroups []Target, utilities []*Utility) []Target {
	var rows, contrasts []Target
	for x, setting := range settings {
		for _, target := range subgroups {
			for _, u := range utilities {
				target.Terms = []Term{{Weight: 1, Intervention: setting, Utility: u}}
				if rows = append(rows, target); x > 0 {
					target.Terms = []Term{target.Terms[0], {Weight: -1, Intervention: settings[0], Utility: u}}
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
