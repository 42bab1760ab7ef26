package pipelines

import (
	"cmp"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/internal/robustness"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

// Only so many of an answer's doubts and rivals are listed. Its intervals allow for all.
const (
	maxReasons = 5
	maxRivals  = 5
)

// addVerdict writes down what all of an answer's targets share: the formula or the obstruction, the rows and the rivals.
// The status can differ between the policies of one answer, so it comes later, from judge.
func (a *analysis) addVerdict(found *answer) error {
	fit, err := found.fits.Of(a.ctx, found.estimators[0])
	if err != nil {
		return err
	}
	v := &found.verdict
	v.Reasons, v.Stability = []result.Reason{}, found.Stability
	v.RowsUsed, v.RowsLost = fit.Used()
	v.Split = a.splits[found.Do]
	if found.Answer.Basis == "" {
		err = a.obstructed(v, found.Assessment)
	} else {
		v.Formula, v.Basis = a.names.Formula(found.Answer.Formula), string(found.Answer.Basis)
		err = suggestAssignments(a.ctx, v, found.Assessment)
	}
	if err != nil {
		return err
	}
	a.reportInstrument(v, found.instrument)
	for _, w := range found.Witnesses {
		v.Witnesses = append(v.Witnesses, result.Witness{
			Treatment: a.names[w.Treatment], Effect: w.Effect.Names(a.names), Variables: w.Variables.Names(a.names), Given: w.Given.Names(a.names),
		})
	}
	for _, r := range listedRivals(found.Rivals) {
		v.Rivals = append(v.Rivals, result.Rival{
			Formula: a.names.Formula(r.Answer.Formula), Plausible: r.Plausible, Changes: a.namedChanges(found.KeyChanges(r)), Share: r.Share,
		})
		var values []estimate.Value
		if r.Estimator != nil {
			if values, err = found.fits.Estimate(a.ctx, r.Estimator, found.targets, estimate.Resampling{}); err != nil {
				return err
			}
		}
		found.rivals = append(found.rivals, values)
	}
	return nil
}

// verdictOn returns the answer's verdict, with each rival's estimates of the targets at some places.
func (found *answer) verdictOn(places ...int) result.Verdict {
	v := found.verdict
	v.Reasons, v.Suggestions, v.Rivals = slices.Clone(v.Reasons), slices.Clone(v.Suggestions), slices.Clone(v.Rivals)
	for i, values := range found.rivals {
		if values == nil {
			continue
		}
		for _, value := range pick(values, places) {
			v.Rivals[i].Estimates = append(v.Rivals[i].Estimates, roundedIfSet(value.Estimate))
		}
	}
	return v
}

// obstructed says why a question has no formula, and what knowledge would help.
func (a *analysis) obstructed(v *result.Verdict, s *robustness.Assessment) error {
	o := s.Answer.Obstruction
	if o == nil {
		v.Reasons = append(v.Reasons, a.names.Reason(robustness.SelectionBias, pag.Set{},
			"No effect is identified where selection bias is allowed for. The bounds are for units like those in the data."))
		return nil
	}
	if a.GraphIsDAG {
		v.Reasons = append(v.Reasons, a.names.Reason(plan.GraphIsAClass, pag.Set{},
			"To take the arrows of this DAG as given, name it under `knowledge.diagram`. Under `graph` it stands for every diagram with the same independencies."))
	}
	v.Reasons = append(v.Reasons, a.names.Reason(result.Code(o.Code), o.Nodes, "%s", o.Message))
	err := suggestKnowledge(a.ctx, v, s)
	v.Suggestions = append(a.suggestLags(s.Do), v.Suggestions...)
	return err
}

// judge gives the verdict on some treatments or a policy (the arms) its status, and puts the doubts before its other reasons.
func (a *analysis) judge(v *result.Verdict, s *robustness.Assessment, arms []estimate.Target) (robustness.Judgement, error) {
	j, err := s.Judge(a.ctx, arms)
	var reasons []result.Reason
	for _, d := range slices.Concat(s.Doubts[:min(len(s.Doubts), maxReasons)], j.Doubts[len(s.Doubts):]) {
		v.Reasons = slices.DeleteFunc(v.Reasons, func(r result.Reason) bool { return r.Code == d.Reason.Code })
		if reasons = append(reasons, d.Reason); !slices.ContainsFunc(v.Suggestions, func(s result.Reason) bool { return s.Message == d.Remedy.Message }) {
			v.Suggestions = append(v.Suggestions, d.Remedy)
		}
	}
	if s.Answer.Basis == identify.ByAssignment && j.Status == result.Identified {
		reasons = a.caveats(s.Do)
	}
	v.Status, v.Reasons = j.Status, slices.Insert(v.Reasons, 0, reasons...)
	return j, err
}

// caveats lists what an answer that follows from assignments takes on trust, though the data give cause to ask.
func (a *analysis) caveats(treatments pag.Set) []result.Reason {
	var caveats []result.Reason
	for x := range treatments.All() {
		inputs, _ := a.Discovery.Knowledge.Assigned(x)
		for n := range inputs.All() {
			if slices.Contains(a.Table.Labels(dataset.Var(n)), dataset.MissingLabel) {
				caveats = append(caveats, a.names.Reason(robustness.CoarseInput, pag.SetOf(n),
					"The gaps in %[1]s count as a level. That is right only if they were gaps when %[2]s was set; if not, use `missing: drop`.", a.names[n], a.names[x]))
			}
		}
	}
	return caveats
}

// listedRivals returns the rivals that put the answer in doubt, and then the most frequent.
func listedRivals(rivals []*robustness.Rival) []*robustness.Rival {
	weight := func(r *robustness.Rival) float64 {
		if r.Plausible {
			return 2 + r.Share
		}
		return r.Share
	}
	sorted := slices.SortedStableFunc(slices.Values(rivals), func(r, s *robustness.Rival) int { return cmp.Compare(weight(s), weight(r)) })
	return sorted[:min(len(sorted), maxRivals)]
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
