package pipelines

import (
	"strings"

	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

// MovedCondition is the code of the note that the treatments may change a condition.
const MovedCondition result.Code = "moved_condition"

// completeReadout adds what it takes to read a query's contrasts rightly. None of it changes the status.
func (a *analysis) completeReadout(r *result.Query, q plan.Query, found *answer) error {
	if moved := a.movedConditions(q); !moved.Empty() && q.Rollout == nil { // a rollout reads its conditions before the start
		r.Moved = moved.Names(a.names)
		r.Reasons = append(r.Reasons, a.names.Reason(MovedCondition, moved,
			"%s may change %s, so each setting selects other units. The values stand, but their differences are no effects. If %[2]s came first, say so in the tiers; if not, ask without `given`.",
			strings.Join(r.Do, ", "), strings.Join(r.Moved, ", ")))
	}
	heavy, err := a.heavyRow(q, found)
	r.Reasons = append(r.Reasons, heavy...)
	return err
}

// movedConditions returns those that neither the knowledge nor the model keeps from being effects of the treatments.
func (a *analysis) movedConditions(q plan.Query) (moved pag.Set) {
	for z := range q.Given.All() {
		if !q.Do.SubsetOf(a.Discovery.Knowledge.NotCauses(z)) {
			moved = moved.With(z)
		}
	}
	if !moved.Empty() && a.evidence.Main.Model != nil {
		moved = moved.Intersect(a.evidence.Main.Model.Affected(q.Do))
	}
	return moved
}
