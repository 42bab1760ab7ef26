package estimand

import (
	"iter"

	"github.com/dopag/dopag/dataset"
)

// Intervention is what is done to each unit's treatments. At most one field is set, and with none they stay as they were.
type Intervention struct {
	Do     []dataset.Level // sets them to these levels, in node order
	Policy *Policy         // sets the one treatment by the first rule that the unit meets
	Dose   *Dose           // sets or shifts the one treatment, which is a number
	Slope  bool            // adds a little to that number, and counts the change for each unit added
}

// Natural reports whether the treatments stay as they were.
func (i Intervention) Natural() bool {
	return i.Do == nil && i.Policy == nil && i.Dose == nil && !i.Slope
}

// Choices yields the levels that it sets for a unit that meets some rule, with their chances. Without a policy, any rule will do.
func (i Intervention) Choices(rule int32) iter.Seq2[[]dataset.Level, float64] {
	return func(yield func([]dataset.Level, float64) bool) {
		if i.Do != nil {
			yield(i.Do, 1)
		} else if i.Policy != nil && int(rule) < len(i.Policy.Rules) {
			for action, chance := range i.Policy.Rules[rule].Chances() {
				if chance > 0 && !yield([]dataset.Level{dataset.Level(action)}, chance) {
					return
				}
			}
		}
	}
}
