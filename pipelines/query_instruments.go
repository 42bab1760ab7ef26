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
	return a.reportSlopeCompliers(r, fit.Dose, found.targets[l.rows:l.curves])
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
