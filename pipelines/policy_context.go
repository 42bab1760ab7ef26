package pipelines

import (
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/plan"
)

// checkContext refuses a context that the action causes in the graph and in all its rivals.
func (a *analysis) checkContext(p plan.Policy) error {
	q, action, class := p.Query(), pag.Node(p.Policy.Action), a.evidence.Main.Class()
	if class == nil {
		return nil
	}
	for n := range q.Given.All() {
		path := class.Graph().DirectedPath(action, n)
		if path == nil || a.Discovery.Knowledge.NotCause(action, n) {
			continue
		}
		// Misjudged arrowheads can line up into a path along which the data show nothing.
		if inputs, _ := a.Discovery.Knowledge.Assigned(action); a.test.Test(action, n, inputs.Without(n).Nodes()).Verdict != citest.Dependent {
			continue
		}
		rivals, err := a.evidence.RivalsWithin(a.ctx, a.evidence.Scope(q))
		if err != nil {
			return err
		}
		denies := func(c *robustness.Candidate) bool {
			return c.Class() == nil || c.Class().Graph().DirectedPath(action, n) == nil
		}
		if !slices.ContainsFunc(rivals, denies) {
			return p.ContextError(n, "the graph has "+class.Graph().DescribePath(path)+" (if that is wrong, knowledge.tiers can say so)")
		}
	}
	return nil
}
