package estimate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

// Candidate is a policy with an estimand of its [Policy.Query].
type Candidate struct {
	Policy   *Policy
	Estimand Estimand
}

// PolicyValues has a value for each candidate, and a difference for each pair of
// candidates with the same outcome, ordered by Of and then Versus.
type PolicyValues struct {
	Policies    []PolicyValue
	Differences []Difference
}

// PolicyValue is what a policy is worth.
type PolicyValue struct {
	// Value is the mean utility under the policy. Its Unsupported is the share of the
	// population given an action that the log never tried in their context, or in
	// their stratum of the formula.
	Value Value
	// Lift is Value minus Logged, the mean utility of the rows used.
	Lift   Value
	Logged float64
	// Contexts has those that occur in the table, in lexicographic order, whatever the estimand.
	Contexts []ContextValue
	// Used counts the rows that have the variables of all candidates with this outcome.
	Used, Lost int64
}

// ContextValue is a policy's value among the units of one context.
type ContextValue struct {
	Context []dataset.Level // in node order
	Share   float64         // of the rows used
	Choose  []float64       // the probability of each action
	Value
}

// Difference is the value of candidate Of minus that of the earlier candidate Versus.
type Difference struct {
	Of, Versus int
	Value
}

// CandidateError says which candidate could not be evaluated.
type CandidateError struct {
	Candidate int
	Err       error
}

func (e *CandidateError) Error() string { return fmt.Sprintf("policy %d: %v", e.Candidate+1, e.Err) }

func (e *CandidateError) Unwrap() error { return e.Err }

// ErrNoRows means that every row misses a variable that a policy's value needs.
var ErrNoRows = errors.New("no row is complete")

// EvaluatePolicies values the candidates. Those with the same outcome share
// their rows and resamples, so lifts and differences are paired. A fault of one
// candidate is a [*CandidateError].
func EvaluatePolicies(ctx context.Context, t *dataset.Table, candidates []Candidate, r Resampling) (*PolicyValues, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	var contests []*contest
	for i, c := range candidates {
		entry, err := newEntry(t, i, c)
		if err != nil {
			return nil, &CandidateError{i, err}
		}
		at := slices.IndexFunc(contests, func(k *contest) bool { return k.entries[0].Policy.Outcome == c.Policy.Outcome })
		if at < 0 {
			at, contests = len(contests), append(contests, &contest{})
		}
		contests[at].entries = append(contests[at].entries, entry)
	}
	values := &PolicyValues{Policies: make([]PolicyValue, len(candidates))}
	for _, k := range contests {
		if err := k.prepare(t); err != nil {
			return nil, err
		}
		if err := k.evaluate(ctx, r, values); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(values.Differences, func(a, b Difference) int { return cmp.Compare(a.Of, b.Of) })
	return values, nil
}

// contest is the candidates of one outcome.
type contest struct {
	entries    []*entry
	pairs      []pair
	payoffs    []*payoff
	sample     *sample
	quantities int
}

type entry struct {
	Candidate
	index    int
	contexts axis
	chances  []float64
	payoff   *payoff
	quantity int // that of its value; its lift and contexts follow
}

type pair struct {
	of, versus *entry
	// Two policies with one payoff cancel where they agree, however little is
	// known there. shift is then the difference of their chances.
	shift    []float64
	quantity int
}

func newEntry(t *dataset.Table, index int, c Candidate) (*entry, error) {
	contexts, chances, err := c.Policy.choices(t)
	if err != nil {
		return nil, err
	}
	if c.Estimand.query != c.Policy.Query() {
		return nil, errors.New("the estimand is not that of the policy's outcome, action and context")
	}
	if err := c.Estimand.check(t); err != nil {
		return nil, err
	}
	return &entry{Candidate: c, index: index, contexts: contexts, chances: chances}, c.Estimand.checkRows(t, float64(contexts.size))
}

func (k *contest) prepare(t *dataset.Table) error {
	var needed pag.Set
	for _, e := range k.entries {
		needed = needed.Union(e.Estimand.Variables())
	}
	if k.sample = newSample(t, needed); k.sample.used == 0 {
		return noRows(t, needed)
	}
	for i, e := range k.entries {
		at := slices.IndexFunc(k.payoffs, func(p *payoff) bool {
			return p.estimand.Equal(e.Estimand) && slices.Equal(p.utility, e.Policy.Utility)
		})
		if at < 0 {
			p, err := newPayoff(k.sample, e.Estimand, e.contexts, e.Policy.Utility)
			if err != nil {
				return &CandidateError{e.index, err}
			}
			at, k.payoffs = len(k.payoffs), append(k.payoffs, p)
		}
		e.payoff, e.quantity = k.payoffs[at], k.quantities
		k.quantities += 2 + e.contexts.size
		for _, earlier := range k.entries[:i] {
			p := pair{of: e, versus: earlier, quantity: k.quantities}
			if e.payoff == earlier.payoff {
				for b, chance := range e.chances {
					p.shift = append(p.shift, chance-earlier.chances[b])
				}
			}
			k.pairs = append(k.pairs, p)
			k.quantities++
		}
	}
	return nil
}

func noRows(t *dataset.Table, needed pag.Set) error {
	return fmt.Errorf("%w on %q", ErrNoRows, needed.Names(t.Names()))
}

func (k *contest) read(into []Interval) {
	for _, p := range k.payoffs {
		p.update()
	}
	for _, e := range k.entries {
		value := e.payoff.weigh(e.chances, into[e.quantity+2:])
		into[e.quantity], into[e.quantity+1] = value, value.minus(Interval{e.payoff.logged, e.payoff.logged})
	}
	for _, p := range k.pairs {
		if p.shift != nil {
			into[p.quantity] = p.of.payoff.weigh(p.shift, nil)
		} else {
			into[p.quantity] = into[p.of.quantity].minus(into[p.versus.quantity])
		}
	}
}

func (k *contest) evaluate(ctx context.Context, r Resampling, values *PolicyValues) error {
	var surfaces []*surface
	for _, p := range k.payoffs {
		surfaces = append(surfaces, p.surface)
	}
	m, err := gauge{k.sample, k.quantities, k.read}.measure(ctx, r, surfaces...)
	if err != nil {
		return err
	}
	for _, e := range k.entries {
		values.Policies[e.index] = e.value(k.sample, m)
	}
	for _, p := range k.pairs {
		of, versus := p.of.index, p.versus.index
		possible := p.of.payoff.possible.minus(p.versus.payoff.possible)
		values.Differences = append(values.Differences,
			Difference{of, versus, m.difference(p.quantity, possible, values.Policies[of].Value, values.Policies[versus].Value)})
	}
	return nil
}

func (e *entry) value(s *sample, m measured) PolicyValue {
	p := e.payoff
	v := PolicyValue{Logged: p.logged, Used: s.used, Lost: s.lost}
	var whole support
	for z, share := range p.shares {
		var within support
		var choose []float64
		for b := z; b < len(e.chances); b += len(p.shares) {
			within.add(e.chances[b], p.support(b))
			choose = append(choose, e.chances[b])
		}
		whole.add(share, within)
		value := m.value(e.quantity+2+z, p.possible, within.estimate(), min(1, within.unknown))
		v.Contexts = append(v.Contexts, ContextValue{e.contexts.at(z), share, choose, value})
	}
	v.Value = m.value(e.quantity, p.possible, whole.estimate(), min(1, whole.unknown))
	v.Lift = m.difference(e.quantity+1, p.possible.minus(p.possible), v.Value, Value{Estimate: &p.logged})
	return v
}

// Widen is like [Effects.Widen], for the value, the lift and the contexts of one policy on one table.
func (v PolicyValue) Widen(other PolicyValue, by func(v, like Value) Value) PolicyValue {
	v.Value, v.Lift, v.Contexts = by(v.Value, other.Value), by(v.Lift, other.Lift), slices.Clone(v.Contexts)
	for z, c := range v.Contexts {
		v.Contexts[z].Value = by(c.Value, other.Contexts[z].Value)
	}
	return v
}
