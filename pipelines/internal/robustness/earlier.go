package robustness

import (
	"context"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// SupposedStages returns the adjustment that would be valid if no confounder were hidden. Each treatment is adjusted for
// all that comes before it, so there are several stages if a column comes between two treatments, and otherwise one.
func (c *Case) SupposedStages(ctx context.Context) (stages []identify.Stage, _ error) {
	instruments, _, err := c.BackedInstruments(ctx)
	if err != nil {
		return nil, err
	}
	var done pag.Set
	for _, z := range instruments {
		done = done.With(z.Variable) // it removes no bias, and amplifies what is left (Pearl 2010)
	}
	before := map[pag.Node]pag.Set{}
	for x := range c.Do.All() {
		if before[x], err = earlier(ctx, c, x); err != nil {
			return nil, err
		}
	}
	for left := c.Do; !left.Empty(); {
		stage := identify.Stage{Covariates: c.PAG.All().Minus(done)}
		for x := range left.All() {
			stage.Covariates = stage.Covariates.Intersect(before[x])
		}
		done = done.Union(stage.Covariates)
		for x := range left.All() {
			if before[x].SubsetOf(done) {
				stage.Treatments = stage.Treatments.With(x)
			}
		}
		if stage.Treatments.Empty() {
			stage.Treatments = left // nothing puts them in order
		}
		stages, left = append(stages, stage), left.Minus(stage.Treatments)
	}
	return stages, nil
}

// earlier returns the columns outside the question that a treatment does not cause, by knowledge, by the diagram or by backed marks.
// To adjust for an effect of the treatment would answer another question. It has nothing that the job puts after the treatment.
func earlier(ctx context.Context, c *Case, x pag.Node) (pag.Set, error) {
	among, known := c.PAG.All().Minus(c.Variables()).Minus(c.Knowledge.Later(x)), pag.Set{}
	for n := range among.All() {
		if c.Knowledge.Cause(x, n) {
			among = among.Without(n)
		} else if c.Knowledge.NotCause(x, n) {
			known = known.With(n)
		}
	}
	var doubted pag.Set
	if c.Diagram == nil && among != known {
		doubted = c.backed().mayCause(pag.SetOf(x))
	}
	found, err := notCaused(ctx, c, pag.SetOf(x), among, doubted)
	if found.Len()*c.Table.Distinct() > safeValues {
		found = known.Union(found.Intersect(c.Around(c.Do.Union(c.Outcome))))
	}
	return found, err
}
