package pipelines

import (
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/plan"
)

// surely is the p-value below which a dependence may stop a job. One that runs every night must not be stopped by chance.
const surely = 1e-6

// checkContext refuses a context that the action causes, by knowledge or by marks that the data back.
func (a *analysis) checkContext(p plan.Policy) error {
	action := pag.Node(p.Policy.Action)
	for n := range p.Query().Given.All() {
		if a.Discovery.Knowledge.NotCause(action, n) {
			continue
		}
		// Misjudged arrowheads can line up into a path along which the data show nothing.
		inputs, _ := a.Discovery.Knowledge.Assigned(action)
		if path := a.evidence.Causes(action, n); path != "" && a.test.Test(action, n, inputs.Without(n).Nodes()).P < surely {
			return p.ContextError(n, "the graph has "+path+" (if that is wrong, knowledge.tiers can say so)")
		}
	}
	return nil
}
