package learner

import (
	"context"
	"math"
)

const maxSweeps = 25

// regression is an additive model: a function of each feature, and another of each feature within each arm.
type regression struct {
	mean, intercept float64
	shared          []effect
	byArm           [][]effect
}

// effect is a function of one feature.
type effect struct {
	feature int
	values  []float64 // by bin
}

// term is an effect while it is being fitted, on the rows from start to end.
type term struct {
	effect
	arm        int // or -1 for all
	start, end int
	parts      []*part
	gain       float64 // of its last update
}

// part is some coefficients of a term that have one variance.
type part struct {
	basis        basis // nil for the indicators of a nominal feature's levels
	coefficients []float64
	prior        *prior
	likelihoods  [scales]float64
}

// fitRegression fits by backfitting (Hastie and Tibshirani 1990), with one Newton step for each sweep.
// The first features are covariates, and the rest stand for the arm.
func (t *training) fitRegression(ctx context.Context, covariates int) (*regression, error) {
	r := &regression{mean: t.mean(), byArm: make([][]effect, len(t.armEnds))}
	r.intercept = r.mean
	for i := range t.link {
		t.link[i] = r.mean
	}
	if len(t.link) == 0 {
		return r, nil
	}
	t.refresh()
	terms, priors := t.newTerms(covariates)
	for sweep := range maxSweeps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		gain := t.sweep(r, terms, sweep)
		for _, p := range priors {
			p.learn()
		}
		if sweep >= 2 && gain < t.negligible() {
			break
		}
	}
	for _, term := range terms {
		switch {
		case term.values == nil:
		case term.arm < 0:
			r.shared = append(r.shared, term.effect)
		default:
			r.byArm[term.arm] = append(r.byArm[term.arm], term.effect)
		}
	}
	return r, nil
}

// newTerms returns the terms in the order of a sweep. Lines and curves have a prior each, and
// so have their departures within arms, which vanish if the arms respond alike.
func (t *training) newTerms(covariates int) (terms []*term, priors []*prior) {
	var information float64
	for _, m := range t.moments {
		information += m.h
	}
	for range 5 {
		priors = append(priors, newPrior(information))
	}
	add := func(j, arm, start, end int, line, curve *prior) {
		f, term := t.features[j], &term{effect: effect{feature: j}, arm: arm, start: start, end: end, gain: math.Inf(1)}
		term.parts = []*part{{basis: f.line, coefficients: make([]float64, max(len(f.line), f.levels)), prior: line}}
		if len(f.curve) > 0 {
			term.parts = append(term.parts, &part{basis: f.curve, coefficients: make([]float64, len(f.curve)), prior: curve})
		}
		for _, p := range term.parts {
			for s := range p.likelihoods {
				p.likelihoods[s] = 1
			}
			p.prior.likelihoods = append(p.prior.likelihoods, &p.likelihoods)
		}
		terms = append(terms, term)
	}
	for j := range covariates {
		add(j, -1, 0, len(t.link), priors[0], priors[1])
	}
	for j := covariates; j < len(t.features); j++ {
		add(j, -1, 0, len(t.link), priors[2], nil)
	}
	start := 0
	for arm, end := range t.armEnds {
		for j := 0; j < covariates && start < end && end-start < len(t.link); j++ {
			add(j, arm, start, end, priors[3], priors[4])
		}
		start = end
	}
	return terms, priors
}

// sweep updates each term in turn, and returns the fall in deviance. The terms of single arms wait
// for the shared ones to settle. A term that has stopped moving is visited every third time.
func (t *training) sweep(r *regression, terms []*term, number int) (gain float64) {
	var total moments
	for i, m := range t.moments {
		total = total.plus(m)
		t.link[i] += m.g / m.h // the working response, from which the new residual is taken below
	}
	step := clamp(total.g/(total.h+1), t.longestStep())
	for i, m := range t.moments {
		t.moments[i].g -= float64(m.h * step)
	}
	r.intercept += step
	still := t.negligible() / float64(4*len(terms))
	for _, term := range terms {
		if (term.arm < 0 || number > 0) && (term.gain > still || number%3 == 2) {
			term.gain = t.update(term, still)
			gain += term.gain
		}
	}
	for i, m := range t.moments {
		t.link[i] -= m.g / m.h
	}
	t.refresh()
	return gain
}

func clamp(x, limit float64) float64 { return min(max(x, -limit), limit) }

// update moves a term to its posterior mean given the others, unless that gains less than least.
func (t *training) update(term *term, least float64) (gain float64) {
	bins, codes, rows := t.features[term.feature].bins, t.codes[term.feature][term.start:term.end], t.moments[term.start:term.end]
	var h histogram
	h.accumulate(bins, codes, rows)
	for bin, m := range h[:bins] {
		h[bin] = moments{m.g / t.dispersion, m.h / t.dispersion}
	}
	var step [maxBins]float64
	var changes [2][maxBins]float64
	for i, p := range term.parts {
		p.propose(h[:bins], step[:bins], changes[i][:len(p.coefficients)])
	}
	var longest float64
	for bin, s := range step[:bins] {
		gain += float64(h[bin].h * s * s)
		longest = max(longest, math.Abs(s))
	}
	if !(gain > least) {
		return 0
	}
	share := min(1, t.longestStep()/longest)
	for i, p := range term.parts {
		addScaled(p.coefficients, share, changes[i][:len(p.coefficients)])
	}
	if term.values == nil {
		term.values = make([]float64, bins)
	}
	for bin := range term.values {
		step[bin] = float64(step[bin] * share)
		term.values[bin] += step[bin]
	}
	descend(rows, codes, &step)
	return gain
}

// propose finds the change of each coefficient in turn, adds what it does to step, and keeps the gradients in h current.
func (p *part) propose(h []moments, step, changes []float64) {
	var scores [maxBins]moments
	var factors [maxBins]float64
	for k := range changes {
		scores[k] = p.score(h, k)
	}
	p.prior.shrinkage(scores[:len(changes)], &p.likelihoods, factors[:len(changes)])
	for k := range changes {
		changes[k] = float64(factors[k]*p.score(h, k).g) - p.coefficients[k]
		if p.basis == nil {
			step[k] = changes[k]
			continue
		}
		for bin, x := range p.basis[k] {
			move := float64(changes[k] * x)
			step[bin] += move
			h[bin].g -= float64(h[bin].h * move)
		}
	}
}

// score returns the gradient that the k-th coefficient would have at zero, and its information.
func (p *part) score(h []moments, k int) (m moments) {
	if p.basis == nil {
		m = h[k]
	} else {
		for bin, x := range p.basis[k] {
			m = m.plus(moments{float64(h[bin].g * x), float64(h[bin].h * x * x)})
		}
	}
	return moments{m.g + float64(m.h*p.coefficients[k]), m.h}
}

// predict sets the link of some rows.
func (r *regression) predict(link []float64, codes [][]uint8, arms []int32) {
	for i := range link {
		link[i] = r.intercept
	}
	for _, e := range r.shared {
		addLookup(link, codes[e.feature], e.values)
	}
	for i, arm := range arms {
		for _, e := range r.byArm[arm] {
			link[i] += e.values[codes[e.feature][i]]
		}
	}
}
