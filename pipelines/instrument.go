package pipelines

import (
	"errors"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/result"
	"github.com/dopag/dopag/pipelines/robustness"
)

// maxInstruments is the most that are fitted for one question.
const maxInstruments = 4

// instrumentChoice is the instrument for the bounds or the compliers of a question, if it has one, with the reasons against others.
type instrumentChoice struct {
	estimator *estimate.Instrumental
	reasons   []result.Reason
}

// chooseInstrument returns the instrument that is declared monotone or, failing that, the one with the narrowest intervals.
func (a *analysis) chooseInstrument(s *robustness.Assessment) (choice instrumentChoice, err error) {
	monotone := func(l knowledge.Link) bool { return s.Do == pag.SetOf(l.To) }
	if !s.NeedsBounds && !slices.ContainsFunc(a.Discovery.Knowledge.Statements().Monotone, monotone) {
		return choice, nil
	}
	backed, reasons, err := s.BackedInstruments(a.ctx)
	if choice.reasons = reasons; err != nil || backed == nil {
		return choice, err
	}
	if declared := slices.DeleteFunc(slices.Clone(backed), func(z identify.Instrument) bool { return !a.hasCompliers(s.Query, z) }); len(declared) > 0 {
		backed = declared
	}
	narrowest := math.Inf(1)
	for _, z := range backed[:min(len(backed), maxInstruments)] {
		e, width := estimate.Instrumental{Of: s.Query, Instrument: z}, 0.0
		fault, err := a.faultOf(e, s.Fits)
		if fault != nil && !slices.ContainsFunc(choice.reasons, func(r result.Reason) bool { return r.Message == fault.Message }) {
			choice.reasons = append(choice.reasons, *fault)
		}
		if fault == nil && err == nil && len(backed) > 1 {
			width, err = a.intervalWidth(e, s.Fits)
		}
		if err != nil {
			return choice, err
		}
		if fault == nil && width < narrowest {
			choice.estimator, narrowest = &e, width
		}
	}
	return choice, nil
}

// hasCompliers reports whether the job says enough of z to speak of its compliers.
func (a *analysis) hasCompliers(q identify.Query, z identify.Instrument) bool {
	return z.Unconfounded && q.Do.Len() == 1 && a.Discovery.Knowledge.Monotone(z.Variable, q.Do.Nodes()[0])
}

func (a *analysis) instrumentalFit(e estimate.Instrumental, fits *estimate.Fits) (*estimate.InstrumentalFit, error) {
	fit, err := fits.Of(a.ctx, e)
	if err != nil {
		return nil, err
	}
	return fit.(*estimate.InstrumentalFit), nil
}

// faultOf says why the data do not let an instrument be used, or returns nil.
func (a *analysis) faultOf(e estimate.Instrumental, fits *estimate.Fits) (*result.Reason, error) {
	about, z, x := e.Of.Do.With(e.Variable), a.names[e.Variable], e.Of.Do.InWords(a.names)
	if slices.ContainsFunc(estimate.Columns(e.Of.Do), func(v dataset.Var) bool { return a.Table.Scale(v) != dataset.Nominal }) {
		return new(a.names.Reason(robustness.InstrumentUnused, about, "%s is not used as an instrument, since it could also move %s within a bin.", z, x)), nil
	}
	switch fit, err := a.instrumentalFit(e, fits); {
	case errors.Is(err, estimate.ErrTooManyTypes):
		return new(a.names.Reason(robustness.InstrumentUnused, about, "%s is not used as an instrument, since it and %s have too many levels. Merge some with data.recode.", z, x)), nil
	case err != nil:
		return nil, err
	case fit.Violated(false, a.Thresholds.KnowledgeLevel):
		return new(a.names.Reason(robustness.InstrumentRejected, about.Union(e.Of.Outcome),
			"The data break the instrumental inequalities (p < %g), so %s is linked to %s other than through %s. The bounds do without it.",
			a.Thresholds.KnowledgeLevel, z, e.Of.Outcome.InWords(a.names), x)), nil
	}
	return nil, nil
}

// intervalWidth returns the total width of an estimator's intervals for the effects and contrasts.
func (a *analysis) intervalWidth(e estimate.Estimator, fits *estimate.Fits) (total float64, err error) {
	targets, err := estimate.OccurringEffectTargets(fits.Table, e.Query())
	if err != nil {
		return 0, err
	}
	values, err := fits.Estimate(a.ctx, e, targets, estimate.Resampling{Resamples: 1, Level: 0.95})
	for _, v := range values {
		total += v.Interval.Width()
	}
	return total, err
}

// reportInstrument adds the instrument to a verdict, or why there is none.
func (a *analysis) reportInstrument(v *result.Verdict, choice instrumentChoice) {
	v.Reasons = append(v.Reasons, choice.reasons...)
	if e := choice.estimator; e != nil {
		v.Instrument = &result.Instrument{Variable: a.names[e.Variable], Given: e.Given.Names(a.names)}
		if v.Formula == nil {
			v.Estimator = result.InstrumentalBounds
		}
	}
}

// addCompliers puts the compliers' effect beside each contrast, or says what that would take.
func (a *analysis) addCompliers(r *result.Query, s assessed, targets []estimate.Target) error {
	e := s.instrument.estimator
	if s.Do.Len() > 1 || r.Among != nil {
		return nil
	}
	x := s.Do.Nodes()[0]
	explain := func(code result.Code, z pag.Node, format string) {
		r.Reasons = append(r.Reasons, a.names.Reason(code, pag.SetOf(z, x), "No effect among compliers is given: "+format, a.names[z], a.names[x]))
	}
	for _, l := range a.Discovery.Knowledge.Statements().Monotone {
		if l.To == x && !s.Variables().Has(l.From) && s.instrument.reasons == nil && (e == nil || !a.hasCompliers(s.Query, e.Instrument)) {
			explain(robustness.InstrumentUnused, l.From, "the job does not say that %s is as good as randomised and reaches the outcome only through %s. Draw a diagram, or declare its assignment, not_direct_causes and tiers.")
		}
	}
	if e == nil || !e.Unconfounded {
		return nil
	}
	fit, err := a.instrumentalFit(*e, s.Fits)
	if err != nil {
		return err
	}
	compliers, err := fit.Compliers(a.ctx, a.Resampling)
	switch declared, defined := a.hasCompliers(s.Query, e.Instrument), !errors.Is(err, estimate.ErrNoCompliers); {
	case defined && err != nil:
		return err
	case !declared && defined && s.Answer.Formula == nil && !fit.Violated(true, a.Thresholds.FitLevel):
		r.Suggestions = slices.Insert(r.Suggestions, 0, a.suggestMonotone(e.Variable, x))
	case !declared:
	case !defined:
		explain(robustness.InstrumentUnused, e.Variable, "that takes two levels of %[2]s, and two or more of %[1]s.")
	case fit.Violated(true, a.Thresholds.KnowledgeLevel):
		explain(robustness.InstrumentRejected, e.Variable, "the data show that %s moves the %s of some units the other way, or is no instrument.")
	default:
		return a.reportCompliers(r, *e, compliers, targets[len(r.Effects):])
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
