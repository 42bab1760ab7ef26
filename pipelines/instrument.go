package pipelines

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/result"
)

// maxInstruments is the most that are fitted for one question.
const maxInstruments = 4

// instrumentChoice is the instrument for the bounds or the compliers of a question, if it has one, with the reasons against others.
type instrumentChoice struct {
	estimator *estimate.Instrumental
	reasons   []result.Reason
}

// chooseInstrument returns the instrument that is declared monotone or, failing that, the one with the narrowest intervals.
func chooseInstrument(ctx context.Context, s *robustness.Assessment) (choice instrumentChoice, err error) {
	monotone := func(l knowledge.Link) bool { return s.Do == pag.SetOf(l.To) }
	if !s.NeedsBounds && !slices.ContainsFunc(s.Knowledge.Statements().Monotone, monotone) {
		return choice, nil
	}
	backed, reasons, err := s.BackedInstruments(ctx)
	if choice.reasons = reasons; err != nil || backed == nil {
		return choice, err
	}
	if declared := slices.DeleteFunc(slices.Clone(backed), func(z identify.Instrument) bool { return !hasCompliers(s, z) }); len(declared) > 0 {
		backed = declared
	}
	narrowest := math.Inf(1)
	for _, z := range backed[:min(len(backed), maxInstruments)] {
		e, width := estimate.Instrumental{Of: s.Query, Instrument: z}, 0.0
		fault, err := instrumentFault(ctx, s, e)
		if fault != nil && !slices.ContainsFunc(choice.reasons, func(r result.Reason) bool { return r.Message == fault.Message }) {
			choice.reasons = append(choice.reasons, *fault)
		}
		if fault == nil && err == nil && len(backed) > 1 {
			width, err = intervalWidth(ctx, e, s.Fits)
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
func hasCompliers(s *robustness.Assessment, z identify.Instrument) bool {
	return z.Unconfounded && s.Do.Len() == 1 && s.Knowledge.Monotone(z.Variable, s.Do.Nodes()[0])
}

func instrumentalFit(ctx context.Context, e estimate.Instrumental, fits *estimate.Fits) (*estimate.InstrumentalFit, error) {
	fit, err := fits.Of(ctx, e)
	if err != nil {
		return nil, err
	}
	return fit.Instrument, nil
}

// instrumentFault says why the data do not let an instrument be used, or returns nil.
func instrumentFault(ctx context.Context, s *robustness.Assessment, e estimate.Instrumental) (*result.Reason, error) {
	about, z, x := e.Of.Do.With(e.Variable), s.Names()[e.Variable], e.Of.Do.InWords(s.Names())
	if slices.ContainsFunc(estimate.Columns(e.Of.Do), func(v dataset.Var) bool { return s.Table.Scale(v) != dataset.Nominal }) {
		return new(s.Names().Reason(robustness.InstrumentUnused, about, "%s is not used as an instrument, since it could also move %s within a bin.", z, x)), nil
	}
	switch fit, err := instrumentalFit(ctx, e, s.Fits); {
	case errors.Is(err, estimate.ErrTooManyTypes):
		return new(s.Names().Reason(robustness.InstrumentUnused, about, "%s is not used as an instrument, since it and %s have too many levels. Merge some with data.recode.", z, x)), nil
	case err != nil:
		return nil, err
	case fit.Violated(false, robustness.KnowledgeLevel):
		return new(s.Names().Reason(robustness.InstrumentRejected, about.Union(e.Of.Outcome),
			"The data break the instrumental inequalities (p < %g), so %s is linked to %s other than through %s. The bounds do without it.",
			robustness.KnowledgeLevel, z, e.Of.Outcome.InWords(s.Names()), x)), nil
	}
	return nil, nil
}

// intervalWidth returns the total width of an estimator's intervals for the effects and contrasts.
func intervalWidth(ctx context.Context, e estimate.Estimator, fits *estimate.Fits) (total float64, err error) {
	targets, err := estimate.OccurringEffectTargets(fits.Table, e.Query())
	if err != nil {
		return 0, err
	}
	values, err := fits.Estimate(ctx, e, targets, estimate.Resampling{Resamples: 1, Level: 0.95})
	for _, v := range values {
		total += v.Interval.Width()
	}
	return total, err
}
