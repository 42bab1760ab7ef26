package pipelines

import (
	"errors"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/result"
)

// addCompliers puts the compliers' effect beside each contrast, or says what that would take.
func (a *analysis) addCompliers(r *result.Query, found *answer) error {
	s, e := found.assessed, found.instrument.estimator
	if s.Do.Len() > 1 || r.Among != nil {
		return nil
	}
	x := s.Do.Nodes()[0]
	explain := func(code result.Code, z pag.Node, format string) {
		r.Reasons = append(r.Reasons, a.names.Reason(code, pag.SetOf(z, x), "No effect among compliers is given: "+format, a.names[z], a.names[x]))
	}
	for _, l := range a.Discovery.Knowledge.Statements().Monotone {
		if l.To == x && !s.Variables().Has(l.From) && s.instrument.reasons == nil && (e == nil || !hasCompliers(s.Assessment, e.Instrument)) {
			explain(robustness.InstrumentUnused, l.From, "the job does not say that %s is as good as randomised and reaches the outcome only through %s. Draw a diagram, or declare its assignment, not_direct_causes and tiers.")
		}
	}
	if e == nil || !e.Unconfounded {
		return nil
	}
	fit, err := instrumentalFit(a.ctx, *e, s.Fits)
	if err != nil {
		return err
	}
	compliers, err := fit.Compliers(a.ctx, a.Resampling)
	switch declared, defined := hasCompliers(s.Assessment, e.Instrument), !errors.Is(err, estimate.ErrNoCompliers); {
	case defined && err != nil:
		return err
	case !declared && defined && s.Answer.Formula == nil && !fit.Violated(true, robustness.FitLevel):
		r.Suggestions = slices.Insert(r.Suggestions, 0, a.suggestMonotone(e.Variable, x))
	case !declared:
	case !defined:
		explain(robustness.InstrumentUnused, e.Variable, "that takes two levels of %[2]s, and two or more of %[1]s.")
	case fit.Violated(true, robustness.KnowledgeLevel):
		explain(robustness.InstrumentRejected, e.Variable, "the data show that %s moves the %s of some units the other way, or is no instrument.")
	default:
		return a.reportCompliers(r, *e, compliers, found.targets[len(r.Effects):])
	}
	return nil
}

func (a *analysis) reportCompliers(r *result.Query, e estimate.Instrumental, compliers *estimate.Compliers, contrasts []estimate.Target) error {
	labels, weak := a.Table.Labels(dataset.Var(e.Variable)), 0
	r.Instrument.Compliers, r.Instrument.From, r.Instrument.To = new(valueOf(compliers.Share)), labels[compliers.From], labels[compliers.To]
	for i, target := range contrasts {
		v, err := compliers.Contrast(a.ctx, target)
		if err != nil {
			return err
		}
		if r.Contrasts[i].Compliers = new(valueOf(v)); v.Estimate == nil {
			weak++
		}
	}
	if weak > 0 {
		r.Reasons = append(r.Reasons, a.names.Reason(robustness.WeakInstrument, e.Of.Do.With(e.Variable),
			"%s moves %s too little, or too few rows show it, to bound the effect among compliers in %d of the %d contrasts.", a.names[e.Variable], e.Of.Do.InWords(a.names), weak, len(contrasts)))
	}
	return nil
}

func (a *analysis) suggestMonotone(z, x pag.Node) result.Reason {
	s := knowledge.Statements{Monotone: []knowledge.Link{{From: z, To: x}}}
	r := a.names.Reason(robustness.Monotone, pag.SetOf(z, x), "If you know that %s, declare it: there is then an effect among the units that it moves.", s.Describe(a.names)[0])
	r.Declare = config.Declare(s, a.names)
	return r
}
