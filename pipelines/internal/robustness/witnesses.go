package robustness

import (
	"context"
	"slices"

	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// checkWitnesses takes the variables by which the graph rules out a hidden cause as instruments, so that the intervals hold
// the effect even if there is one. It doubts an answer whose witnesses are too weak for that, or may be effects of the treatment.
func checkWitnesses(_ context.Context, c *Case) (findings []finding, _ error) {
	read, class := formula.Variables(c.Answer.Formula), c.Main.Class()
	for x := range c.acting.All() {
		if c.Knowledge.FullyAssigned(x) {
			continue
		}
		treatment := pag.SetOf(x)
		earlier := c.PAG.All().Minus(class.Affected(treatment))
		all := class.Witnesses(c.Query, x, read, earlier.Minus(c.marks.mayCause(treatment)))
		// Witnesses of single edges cannot show a hidden cause that goes round those, which is likely among weak links.
		lacking := func(w identify.Witnesses) bool {
			return w.Variables.Empty() || !w.Effect.Meets(c.Outcome) && c.weakLinks.shown()
		}
		if len(all) == 0 || slices.ContainsFunc(all, lacking) {
			findings = append(findings, withoutWitnesses(c, x, class.Witnesses(c.Query, x, read, earlier))...)
			continue
		}
		for _, w := range all {
			if fit := estimate.FitWitnesses(c.Fits.Sample, c.Query, w, read); fit.Weak(c.Level) {
				findings = append(findings, certain(tooWeak(c.Names(), w))...)
			} else {
				findings = append(findings, finding{witnesses: fit})
			}
		}
	}
	return findings, nil
}

// withoutWitnesses lets the marks stand in for a treatment's witnesses only if they are beyond doubt.
// It is given those that the treatment would have if every mark were believed.
func withoutWitnesses(c *Case, x pag.Node, believed []identify.Witnesses) []finding {
	treatment := pag.SetOf(x)
	for _, w := range believed {
		if !w.Variables.Empty() && w.Variables.SubsetOf(c.marks.mayCause(treatment)) {
			return certain(unordered(c, x, w.Variables))
		}
	}
	if t, weak := c.proven().ambiguousAt(c.proven().mayCause(treatment).With(x).Intersect(c.Scope)); weak {
		return certain(weakTriple(c, t))
	}
	return nil
}

func tooWeak(names Names, w identify.Witnesses) Doubt {
	x, effect := names[w.Treatment], w.Effect.InWords(names)
	return Doubt{
		names.Reason(weakWitness, w.Variables.With(w.Treatment), "The evidence that no hidden cause drives both %s and %s comes from %s. That moves %[1]s too little to have shown one.",
			x, effect, w.Variables.InWords(names)),
		names.Reason(weakWitness, pag.SetOf(w.Treatment), "More rows would help, and so would a column that moves %s strongly and has no other link to %s.", x, effect),
	}
}

// checkCovariates looks for covariates that may be effects of a treatment. The intervals then hold
// the adjustment without them too. Any other formula is in doubt.
func checkCovariates(_ context.Context, c *Case) ([]finding, error) {
	var unbacked pag.Set
	for x := range c.acting.All() {
		treatment := pag.SetOf(x)
		own := formula.Variables(c.Answer.Formula).Minus(c.Variables()).Minus(c.Main.Model.Affected(treatment)).Intersect(c.marks.mayCause(treatment))
		if !own.Empty() && len(c.Answer.Adjustments) == 0 {
			return certain(unordered(c, x, own)), nil
		}
		unbacked = unbacked.Union(own)
	}
	if unbacked.Empty() {
		return nil, nil
	}
	rest := c.Answer.Adjustments[0].Minus(unbacked)
	return []finding{alsoHold(c.EstimatorFor(c.Query, identify.Answer{Formula: identify.AdjustmentFormula(c.Query, rest), Adjustments: []pag.Set{rest}}))}, nil
}

func unordered(c *Case, x pag.Node, others pag.Set) Doubt {
	names := c.Names()
	return Doubt{
		names.Reason(weakMarks, others.With(x), "This answer takes it that %s does not cause %s. The data show that only weakly, so the arrows may point the other way.", names[x], others.InWords(names)),
		names.Reason(weakMarks, others.With(x), "If %s came before %s, say so under `tiers`.", others.InWords(names), names[x]),
	}
}

func weakTriple(c *Case, t pag.Triple) Doubt {
	names, about := c.Names(), pag.SetOf(t.A, t.B, t.C)
	return Doubt{
		names.Reason(weakMarks, about, "The graph's arrows at %s rest on %s and %s, whose independence may be a coincidence. They may point the wrong way.", names[t.B], names[t.A], names[t.C]),
		names.Reason(weakMarks, about, "More rows would show which way they point, and so would an assignment of %s.", c.Do.InWords(names)),
	}
}
