package robustness

import (
	"context"
	"errors"
	"slices"

	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// check looks for reasons to doubt one answer.
type check func(ctx context.Context, a *Assessment) ([]finding, error)

var (
	// answerChecks apply to every formula.
	answerChecks = []check{checkLoggedProbabilities, checkInexactAssignments, checkAssignments}
	// graphChecks apply to whatever a wrong graph could make wrong.
	graphChecks = []check{checkCopies, checkBudget, checkMissingEdges, checkVisibility, checkRivals}
	// diagramChecks take their place where the job has a diagram.
	diagramChecks = []check{checkDiagram}
	// zeroChecks follow either, and apply where the model rules an effect out.
	zeroChecks = []check{checkNoEffect}
)

// finding is a possible fault of the model.
type finding struct {
	// candidates are the graphs that it leaves standing. The intervals hold their answers, and there
	// is a doubt if one disagrees. Without any, the doubt is certain, and the intervals hold the bounds.
	candidates []*Candidate
	// doubt words it, given the first rival that disagrees, or nil without candidates.
	doubt func(*Rival) Doubt
}

// certain returns a doubt that no rival can allow for.
func certain(d Doubt) []finding { return []finding{{doubt: func(*Rival) Doubt { return d }}} }

// Doubt is a reason not to rely on an answer, with what would remove it.
type Doubt struct{ Reason, Remedy result.Reason }

// Question is a query with the means to put numbers to its answers.
type Question struct {
	identify.Query
	Targets []estimate.Target
	// Pooled says that no target is about one combination of the conditions, so there may be any number of those.
	Pooled bool
	Fits   *estimate.Fits
	// EstimatorFor picks the way to compute an answer that has a formula.
	EstimatorFor func(identify.Query, identify.Answer) estimate.Estimator
}

// Assessment is what the checks find about one question.
type Assessment struct {
	*Evidence
	Question
	Scope  pag.Set
	Answer identify.Answer
	// Estimator is nil if there is no formula, or none that can be evaluated.
	Estimator estimate.Estimator
	// Rivals are the other answers that came up, one for each formula.
	Rivals []*Rival
	Doubts []Doubt
	// NeedsBounds says that some model that cannot be ruled out gives no formula.
	NeedsBounds bool
	// Stability is the share of the half-samples that give the same formula, if there are any.
	Stability *float64

	comparison *comparison
	// needed has the covariates that the main model cannot do without.
	needed pag.Set
	// rulesOutEffect says that the graph, and not knowledge, has some treatment do nothing.
	rulesOutEffect bool
}

// Rival is another formula, or the lack of one, with the first graph that gave it.
type Rival struct {
	Candidate *Candidate
	Answer    identify.Answer
	// Estimator is nil if there is no formula, or none that can be evaluated.
	Estimator estimate.Estimator
	// Agrees says that its values are the answer's, within the tolerance.
	Agrees bool
	// Plausible says that the data do not rule it out, so the intervals must hold it.
	Plausible bool
	// Share is the part of the half-samples that gave it.
	Share float64
}

// Assess identifies a question, and asks whether the answer survives every model that the data leave standing.
func (e *Evidence) Assess(ctx context.Context, q Question) (a *Assessment, err error) {
	a = &Assessment{Evidence: e, Question: q, Scope: e.Scope(q.Query)}
	if a.Answer, err = a.answerIn(e.Main); err != nil {
		return nil, err
	}
	if a.Answer.Formula == nil {
		a.NeedsBounds = true
		_, err := a.pollHalfSamples(ctx)
		return a, err
	}
	if err = a.chooseEstimator(ctx); isTooLarge(err) {
		a.Estimator, a.Doubts, a.NeedsBounds = nil, []Doubt{tooWide(err)}, true
		return a, nil
	} else if err != nil {
		return nil, err
	}
	checks := answerChecks
	if a.Answer.Basis.RestsOnGraph() || a.Answer.Basis == identify.ByDiagram {
		checks = slices.Concat(checks, a.modelChecks(), zeroChecks)
	}
	for i, check := range checks {
		if i >= len(answerChecks) && a.isSettled() {
			break
		}
		findings, err := check(ctx, a)
		if err != nil {
			return nil, err
		}
		for _, f := range findings {
			if err := a.weigh(ctx, f); err != nil {
				return nil, err
			}
		}
	}
	if a.Answer.Basis.RestsOnGraph() {
		err = a.checkHalfSamples(ctx)
	}
	return a, err
}

func (e *Evidence) modelChecks() []check {
	if e.Diagram != nil {
		return diagramChecks
	}
	return graphChecks
}

// weigh admits the answers of a finding's candidates, and raises its doubt if a new one disagrees.
func (a *Assessment) weigh(ctx context.Context, f finding) error {
	if f.candidates == nil {
		a.Doubts, a.NeedsBounds = append(a.Doubts, f.doubt(nil)), true
	}
	var dissent *Rival
	for _, c := range f.candidates {
		if a.isSettled() {
			break
		}
		r, err := a.rivalFrom(ctx, c)
		if err != nil {
			return err
		}
		if r == nil || r.Plausible {
			continue
		}
		// A diagram claims to be exact, so any other formula counts against it, however near its values are.
		if a.admit(r); (!r.Agrees || a.Diagram != nil) && dissent == nil {
			dissent = r
		}
	}
	if dissent != nil {
		// Where a learned graph has one rival that disagrees, it is apt to have others that the search did not find.
		a.Doubts, a.NeedsBounds = append(a.Doubts, f.doubt(dissent)), a.NeedsBounds || a.restsOnLearnedGraph()
	}
	return nil
}

// isSettled reports whether no further rival could change the status, or say anything that the bounds do not hold.
func (a *Assessment) isSettled() bool { return a.NeedsBounds && len(a.Doubts) > 0 }

func (a *Assessment) admit(r *Rival) {
	r.Plausible, a.NeedsBounds = true, a.NeedsBounds || r.Estimator == nil
}

// rivalFrom returns what c answers, or nil if that is the answer's own formula.
func (a *Assessment) rivalFrom(ctx context.Context, c *Candidate) (*Rival, error) {
	answer, err := a.answerIn(c)
	if err != nil {
		return nil, err
	}
	return a.rivalWith(ctx, c, answer)
}

func (a *Assessment) rivalWith(ctx context.Context, c *Candidate, answer identify.Answer) (_ *Rival, err error) {
	if formula.Equal(answer.Formula, a.Answer.Formula) {
		return nil, nil
	}
	if i := slices.IndexFunc(a.Rivals, func(r *Rival) bool { return formula.Equal(r.Answer.Formula, answer.Formula) }); i >= 0 {
		return a.Rivals[i], nil
	}
	r := &Rival{Candidate: c, Answer: answer}
	a.Rivals = append(a.Rivals, r)
	if answer.Formula == nil {
		return r, nil
	}
	estimator := a.EstimatorFor(a.Query, answer)
	if a.Estimator != nil {
		r.Agrees, err = a.agrees(ctx, estimator)
	} else {
		_, err = a.Fits.Estimate(ctx, estimator, a.Targets, estimate.Resampling{})
	}
	if isTooLarge(err) {
		return r, nil
	}
	r.Estimator = estimator
	return r, err
}

func isTooLarge(err error) bool {
	return errors.Is(err, estimate.ErrTooWide) || errors.Is(err, estimate.ErrTooManyRows)
}
