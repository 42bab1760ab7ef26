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
	products        []product
}

// effect is a function of one feature.
type effect struct {
	feature int
	values  []float64 // by bin
}

// term is an effect while it is being fitted, on the rows from start on.
type term struct {
	effect
	arm         int // or -1 for all
	start, bins int
	codes       []uint8 // of its rows
	parts       []*part
	jumps       []int   // the bins at which it has one
	gain        float64 // of its last update
}

// part is some coefficients of a term that have one variance.
type part struct {
	basis            basis // nil for the indicators of a nominal feature's levels
	coefficients     []float64
	changes, factors []float64 // of the update under way
	prior            *prior
	likelihoods      [scales]float64
}

// backfitter fits a regression by backfitting (Hastie and Tibshirani 1990), with one Newton step for each sweep.
type backfitter struct {
	*training
	*regression
	terms  []*term
	priors []*prior
}

// fitRegression returns a regression with its strongest features. The first features are covariates, and the rest stand for the arm.
//
// Terms join in stages, so that each takes only what the simpler ones leave. Each kind has a prior
// of its own, so the departures within arms vanish if the arms respond alike.
func (t *training) fitRegression(ctx context.Context, covariates int) (*regression, []*strong) {
	r, n := &regression{mean: t.mean(), byArm: make([][]effect, len(t.armEnds))}, len(t.link)
	r.intercept = r.mean
	for i := range t.link {
		t.link[i] = r.mean
	}
	if n == 0 {
		return r, nil
	}
	t.refresh()
	b := &backfitter{training: t, regression: r}
	lines, curves, arms := b.newPrior(), b.newPrior(), b.newPrior()
	for j, f := range t.features {
		if j == covariates {
			lines = arms
		}
		b.add(&term{effect: effect{feature: j}, arm: -1, codes: t.codes[j]}, f, lines, curves)
	}
	shared := b.terms
	b.converge(ctx)

	strongest := t.strongest(effectsOf(shared, -1))
	pairs := t.screen()
	screened := len(pairs)
	for i, s := range strongest {
		for _, other := range strongest[:i] {
			pairs = append(pairs, [2]*strong{s, other})
		}
	}
	var products []product
	interactions := b.newPrior()
	for i, pair := range pairs {
		p, f := newProduct(pair[0], pair[1])
		b.add(&term{arm: -1, codes: p.encode(make([]uint8, n), t.codes)}, f, interactions, nil)
		if products = append(products, p); i < screened {
			strongest = append(strongest, pair[:]...)
		}
	}
	lines, curves, start := b.newPrior(), b.newPrior(), 0
	for arm, end := range t.armEnds {
		for j := 0; j < covariates && start < end && end-start < n; j++ {
			b.add(&term{effect: effect{feature: j}, arm: arm, start: start, codes: t.codes[j][start:end]}, t.features[j], lines, curves)
		}
		start = end
	}
	b.converge(ctx)

	r.shared = effectsOf(shared, -1)
	for arm := range r.byArm {
		r.byArm[arm] = effectsOf(b.terms, arm)
	}
	for i, p := range products {
		if p.values = b.terms[len(shared)+i].values; p.values != nil {
			r.products = append(r.products, p)
		}
	}
	return r, strongest
}

func effectsOf(terms []*term, arm int) (effects []effect) {
	for _, term := range terms {
		if term.arm == arm && term.values != nil {
			effects = append(effects, term.effect)
		}
	}
	return effects
}

func (b *backfitter) newPrior() *prior {
	var information float64
	for _, m := range b.moments {
		information += m.h
	}
	b.priors = append(b.priors, newPrior(information/b.dispersion))
	return b.priors[len(b.priors)-1]
}

func (b *backfitter) add(t *term, f *feature, line, curve *prior) {
	t.bins, t.gain = f.bins, math.Inf(1)
	t.parts = []*part{{basis: f.line, coefficients: make([]float64, max(len(f.line), f.levels)), prior: line}}
	if len(f.curve) > 0 {
		t.parts = append(t.parts, &part{basis: f.curve, coefficients: make([]float64, len(f.curve)), prior: curve})
	}
	for _, p := range t.parts {
		p.changes, p.factors = make([]float64, len(p.coefficients)), make([]float64, len(p.coefficients))
		p.prior.likelihoods = append(p.prior.likelihoods, &p.likelihoods)
	}
	b.terms = append(b.terms, t)
}

func (b *backfitter) converge(ctx context.Context) {
	for sweep := 0; sweep < maxSweeps && ctx.Err() == nil; sweep++ {
		gain := b.sweep(b.regression, b.terms, sweep)
		for _, p := range b.priors {
			p.learn()
		}
		if sweep >= 2 && gain < b.negligible() {
			break
		}
	}
}

// sweep updates each term in turn, and returns the fall in deviance.
// A term that has stopped moving is visited every third time.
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
		if term.gain > still || number%3 == 2 {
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
	bins, codes, rows := term.bins, term.codes, t.moments[term.start:]
	var h histogram
	h.accumulate(bins, codes, rows)
	for bin, m := range h[:bins] {
		h[bin] = moments{m.g / t.dispersion, m.h / t.dispersion}
	}
	var step [maxBins]float64
	for _, p := range term.parts {
		p.propose(h[:bins], step[:bins])
	}
	if len(term.parts) > 1 && term.arm < 0 && term.values != nil {
		term.proposeJump(h[:bins], step[:bins])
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
	for _, p := range term.parts {
		addScaled(p.coefficients, share, p.changes)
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
func (p *part) propose(h []moments, step []float64) {
	var scores [maxBins]moments
	changes, factors := p.changes, p.factors
	for k := range changes {
		scores[k] = p.score(h, k)
	}
	p.prior.shrinkage(scores[:len(changes)], &p.likelihoods, factors)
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
func (r *regression) predict(link []float64, codes [][]uint8, arms []int32, scratch []uint8) {
	for i := range link {
		link[i] = r.intercept
	}
	for _, e := range r.shared {
		addLookup(link, codes[e.feature], e.values)
	}
	for i := range r.products {
		addLookup(link, r.products[i].encode(scratch, codes), r.products[i].values)
	}
	for i, arm := range arms {
		for _, e := range r.byArm[arm] {
			link[i] += e.values[codes[e.feature][i]]
		}
	}
}
