package pipelines

import (
	"slices"

	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/result"
)

// addSlopeCompliers puts the compliers' slope beside a dose's own, or says what that would take.
// It uses together all the monotone instruments that need the same covariates as the first.
func (a *analysis) addSlopeCompliers(r *result.Query, l *layout, found *answer) error {
	if r.Slope == nil {
		return nil
	}
	s, x := found.Assessment, l.dose.Nodes()[0]
	var declared pag.Set
	for _, link := range a.Discovery.Knowledge.Statements().Monotone {
		if link.To == x && !s.Variables().Has(link.From) {
			declared = declared.With(link.From)
		}
	}
	if declared.Empty() && s.Answer.Formula != nil {
		return nil
	}
	backed, reasons, err := s.BackedInstruments(a.ctx)
	if err != nil {
		return err
	}
	backed = slices.DeleteFunc(backed, func(z identify.Instrument) bool { return !z.Unconfounded })
	e := estimate.DoseResponse{Of: s.Query}
	for _, z := range backed {
		if declared.Has(z.Variable) && (e.Instruments.Empty() || z.Given == e.Covariates) {
			e.Instruments, e.Covariates = e.Instruments.With(z.Variable), z.Given
		}
	}
	r.Reasons = append(r.Reasons, reasons...)
	if unused := declared.Minus(e.Instruments).Minus(e.Covariates); !unused.Empty() && reasons == nil {
		r.Reasons = append(r.Reasons, a.names.Reason(robustness.InstrumentUnused, unused.With(x),
			"%s is not used as an instrument: the job does not say that it is as good as randomised, like any others, and reaches the outcome only through %s. Draw a diagram, or declare its assignment, not_direct_causes and tiers.",
			unused.InWords(a.names), a.names[x]))
	}
	if declared.Empty() && len(backed) > 0 {
		r.Suggestions = slices.Insert(r.Suggestions, 0, a.suggestMonotone(backed[0].Variable, x))
	}
	if e.Instruments.Empty() {
		return nil
	}
	fit, err := found.fits.Of(a.ctx, e)
	if err != nil {
		return err
	}
	if err := a.reportSlopeCompliers(r, fit.Dose, found.targets[l.rows:l.curves]); err != nil {
		return err
	}
	return a.compareInstruments(r, found.fits, e, found.targets[l.rows])
}

// compareInstruments says so if two instruments, each taken alone, give slopes whose intervals do not meet.
func (a *analysis) compareInstruments(r *result.Query, fits *estimate.Fits, e estimate.DoseResponse, slope estimate.Target) error {
	all := e.Instruments.Nodes()
	if len(all) < 2 || len(all) > maxInstruments {
		return nil
	}
	var alone []estimate.Value
	for i, z := range all {
		e.Instruments = pag.SetOf(z)
		fit, err := fits.Of(a.ctx, e)
		if err != nil {
			return err
		}
		v, _, err := fit.Dose.Compliers(a.ctx, slope, estimate.Resampling{Resamples: 1, Level: 0.95})
		if alone = append(alone, v); err != nil {
			return err
		}
		for k, other := range alone[:i] {
			if v.Estimate != nil && other.Estimate != nil && (v.Interval.Low > other.Interval.High || other.Interval.Low > v.Interval.High) {
				r.Reasons = append(r.Reasons, a.names.Reason(robustness.InstrumentRejected, pag.SetOf(all[k], z),
					"Alone, %s gives a slope of %.3g and %s one of %.3g, which chance does not explain. Either their compliers differ, or one of them reaches the outcome in another way.",
					a.names[all[k]], *other.Estimate, a.names[z], *v.Estimate))
				return nil
			}
		}
	}
	return nil
}

// reportSlopeCompliers takes the target of the overall slope, and then those of the others.
func (a *analysis) reportSlopeCompliers(r *result.Query, fit *estimate.DoseFit, slopes []estimate.Target) error {
	overall, strength, err := fit.Compliers(a.ctx, slopes[0], a.Resampling)
	if err != nil {
		return err
	}
	names := fit.Instruments.Names(a.names)
	r.Instrument = &result.Instrument{Variable: names[0], Others: names[1:], Given: append([]string{}, fit.Options.Covariates.Names(a.names)...), Strength: new(short(strength))}
	if r.Slope.Compliers = new(valueOf(overall)); overall.Estimate == nil {
		r.Reasons = append(r.Reasons, a.names.Reason(robustness.WeakInstrument, fit.Of.Do.Union(fit.Instruments),
			"The data show too little of how %s follows %s (F = %.2g) to bound the slope among compliers.", fit.Of.Do.InWords(a.names), fit.Instruments.InWords(a.names), strength))
	}
	for i, t := range slopes[1:] {
		if t.At != nil {
			break
		}
		v, _, err := fit.Compliers(a.ctx, t, a.Resampling)
		if err != nil {
			return err
		}
		r.Slopes[i].Compliers = new(valueOf(v))
	}
	return nil
}
