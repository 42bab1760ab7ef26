package cellwise

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/estimand"
	"github.com/dopag/dopag/estimate/internal/inference"
	"github.com/dopag/dopag/pag"
)

// expectations computes targets from a distribution, as weighted sums of expected utilities over its blocks.
type expectations struct {
	*distribution
	counts                   *counts
	targets                  []expectation
	payoffs                  map[*estimand.Utility]*payoff
	contexts                 *dataset.Frame               // the combinations of the conditions, for rules to match
	rules                    map[*estimand.Policy][]int32 // the first that each of them meets
	doAt, givenAt, outcomeAt func([]dataset.Level) int
	xz, z, zy                column // the last only if some term is of the data as they are
	xyz                      column // only if outcomes are missing
	everyone                 *tally
}

// expectation is one target.
type expectation struct {
	terms    []weightedTerm
	summands []summand // of all terms, with like ones merged, so that what two terms share cancels
	possible inference.Interval
	subgroup bool
	within   []int // the combinations of the conditions that a subgroup has
}

type weightedTerm struct {
	weight   float64
	summands []summand
}

// summand is weight · E[utility | do(x), z].
type summand struct {
	payoff *payoff
	source source
	block  int // or, for the data as they are, the combination of conditions
	weight float64
	mixed  bool // it is further weighted by P(z)
}

// source says where an expected utility comes from.
type source uint8

const (
	fromDistribution source = iota
	fromData                // the treatments are as they were
	fromNothing             // a policy picks an action that the log never tried there, so no formula is believed
)

func newExpectations(c *counts, d *distribution, contexts *dataset.Frame, targets []estimand.Target) (*expectations, error) {
	blocks := d.blocks()
	e := &expectations{
		distribution: d, counts: c, payoffs: map[*estimand.Utility]*payoff{}, contexts: contexts, rules: map[*estimand.Policy][]int32{},
		doAt: d.do.Numbering(), givenAt: d.given.Numbering(), outcomeAt: d.outcome.Numbering(),
		xz: c.column(blocks, blocks.Set()), z: c.column(d.given, d.given.Set()), everyone: c.tally(pag.Set{}),
	}
	if c.rows.gaps != nil {
		rows := d.rows()
		e.xyz = c.column(rows, rows.Set())
	}
	for _, target := range targets {
		sum := expectation{subgroup: target.Within != nil}
		within := target.Within.On(contexts)
		for z := 0; sum.subgroup && z < e.given.Size; z++ {
			if within(int32(z)) {
				sum.within = append(sum.within, z)
			}
		}
		for _, term := range target.Terms {
			summands, err := e.expand(term, target.Given)
			if err != nil {
				return nil, err
			}
			summands = slices.DeleteFunc(summands, func(s summand) bool { return !within(int32(s.block % e.given.Size)) })
			sum.terms = append(sum.terms, weightedTerm{term.Weight, summands})
			sum.possible.Add(term.Weight, e.payoffs[term.Utility].possible)
		}
		sum.summands = merged(sum.terms)
		e.targets = append(e.targets, sum)
	}
	return e, nil
}

// expand writes a term, without its weight, as a sum over blocks.
func (e *expectations) expand(term estimand.Term, given []dataset.Level) (summands []summand, err error) {
	if e.payoffs[term.Utility] == nil {
		if e.payoffs[term.Utility], err = newPayoff(term.Utility, e.grid, e.outcomeAt, e.counts.knots); err != nil {
			return nil, err
		}
	}
	var rules []int32
	if term.Policy != nil {
		if rules, err = e.rulesOf(term.Policy); err != nil {
			return nil, err
		}
	}
	from, to := 0, e.given.Size
	mixed := given == nil && len(e.given.Vars) > 0
	if given != nil {
		from = e.givenAt(given)
		to = from + 1
	}
	for z := from; z < to; z++ {
		s := summand{payoff: e.payoffs[term.Utility], weight: 1, mixed: mixed}
		switch {
		case term.Policy != nil:
			for x, chance := range term.Policy.Rules[rules[z]].Chances() {
				if s.block, s.weight, s.source = x*e.given.Size+z, chance, fromDistribution; !e.tried(s.block) {
					s.source = fromNothing
				}
				if s.weight > 0 {
					summands = append(summands, s)
				}
			}
			continue
		case term.Do != nil:
			x := e.doAt(e.withoutIgnored(term.Do))
			if x < 0 {
				return nil, fmt.Errorf("the treatments have no levels %v", term.Do)
			}
			s.block = x*e.given.Size + z
		default:
			if zy := e.given.Times(e.outcome); e.zy.tally == nil {
				e.zy = e.counts.column(zy, zy.Set())
			}
			s.block, s.source = z, fromData
		}
		summands = append(summands, s)
	}
	return summands, nil
}

// rulesOf returns the first rule of p that each combination of the conditions meets.
func (e *expectations) rulesOf(p *estimand.Policy) ([]int32, error) {
	if rules, done := e.rules[p]; done {
		return rules, nil
	}
	if outside := p.Query().Given.Minus(e.given.Set()); !outside.Empty() {
		return nil, fmt.Errorf("the policy reads %q, outside the query", outside.Names(e.counts.table.Names()))
	}
	rules := p.Match(e.contexts)
	if z := slices.Index(rules, int32(len(p.Rules))); z >= 0 {
		return nil, estimand.Unmatched(e.counts.table, e.contexts, z)
	}
	e.rules[p] = rules
	return rules, nil
}

// withoutIgnored sets the treatments that make no difference to their first level.
func (e *expectations) withoutIgnored(do []dataset.Level) []dataset.Level {
	do = slices.Clone(do)
	for i, v := range e.do.Vars {
		if e.ignored.Has(pag.Node(v)) {
			do[i] = 0
		}
	}
	return do
}

func merged(terms []weightedTerm) []summand {
	var all, distinct []summand
	for _, term := range terms {
		for _, s := range term.summands {
			s.weight *= term.weight
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b summand) int { return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.block, b.block)) })
	for _, s := range all {
		if last := len(distinct) - 1; last >= 0 && distinct[last].payoff == s.payoff && distinct[last].source == s.source && distinct[last].block == s.block {
			distinct[last].weight += s.weight
		} else {
			distinct = append(distinct, s)
		}
	}
	return slices.DeleteFunc(distinct, func(s summand) bool { return s.weight == 0 })
}

// compute gives each target's range under the present weights.
func (e *expectations) compute(into []inference.Interval) {
	e.update()
	for i, target := range e.targets {
		into[i] = inference.Interval{}
		share := e.share(target)
		if share == 0 {
			into[i] = target.possible
			continue
		}
		for _, s := range target.summands {
			into[i].Add(e.weight(s)/share, e.mean(s))
		}
	}
}

// share returns the part of the population that a target is about.
func (e *expectations) share(target expectation) (share float64) {
	if !target.subgroup {
		return 1
	}
	for _, z := range target.within {
		share += e.weight(summand{block: z, weight: 1, mixed: len(e.given.Vars) > 0})
	}
	return share
}

func (e *expectations) weight(s summand) float64 {
	switch {
	case !s.mixed:
		return s.weight
	case len(e.everyone.n) == 0:
		return s.weight / float64(e.given.Size)
	}
	return s.weight * e.z.at(s.block%e.given.Size) / e.everyone.n[0]
}

func (e *expectations) mean(s summand) inference.Interval {
	p, x := s.payoff, s.block/e.given.Size
	switch {
	case s.source == fromDistribution:
		return p.net(p.mean(e.block(s.block)), x)
	case s.source == fromNothing:
		return p.net(p.gross, x)
	case e.recorded(s.block) == 0:
		return p.possible
	}
	var sum float64
	for y := range e.outcome.Size {
		sum += float64(p.worth(y) * e.zy.at(s.block*e.outcome.Size+y))
	}
	sum = float64(sum * (e.z.at(s.block) / e.recorded(s.block)))
	for x, cost := range p.cost {
		sum -= float64(cost * e.xz.at(x*e.given.Size+s.block))
	}
	sum /= e.z.at(s.block)
	return inference.Interval{Low: sum, High: sum}
}

// tried reports whether some row of a block has an outcome.
func (e *expectations) tried(block int) bool {
	if e.xyz.tally == nil {
		return e.xz.cell[block] >= 0
	}
	return e.xyz.sum(block*e.outcome.Size, e.outcome.Size) > 0
}

// recorded returns the mass that has an outcome in one combination of the conditions.
func (e *expectations) recorded(z int) float64 { return e.zy.sum(z*e.outcome.Size, e.outcome.Size) }

// point returns a target's value among the mass that rows support, and the largest share that a term lacks.
// Terms that lack some mass are about different units, so they have no difference.
func (e *expectations) point(target expectation) (estimate *float64, unsupported float64) {
	estimate, share := new(0.0), e.share(target)
	if share == 0 {
		return nil, 1
	}
	if len(target.summands) == 0 && e.identified {
		return estimate, 0
	}
	for _, term := range target.terms {
		var known, unknown, utility float64
		for _, s := range term.summands {
			mass, lacks, earned := e.support(s)
			w := e.weight(s) / share
			known, unknown, utility = known+float64(w*mass), unknown+float64(w*lacks), utility+float64(w*earned)
		}
		if unsupported = max(unsupported, min(1, unknown)); known == 0 {
			estimate = nil
		} else if estimate != nil {
			*estimate += float64(term.weight * utility / known)
		}
	}
	if len(target.terms) > 1 && unsupported > 0 {
		return nil, unsupported
	}
	return estimate, unsupported
}

// support splits a block's mass by whether rows speak for it, with what the known part earns. Bounds have no known mass.
func (e *expectations) support(s summand) (known, unknown, earned float64) {
	switch {
	case s.source == fromData && e.recorded(s.block) > 0:
		return 1, 0, e.mean(s).Low
	case s.source != fromDistribution || !e.identified && !e.tried(s.block):
		return 0, 1, 0
	case !e.identified:
		return 0, 0, 0
	}
	for y, r := range e.block(s.block) {
		known += r.Low
		earned += float64(r.Low * s.payoff.worth(y))
	}
	if s.payoff.cost != nil {
		earned -= float64(known * s.payoff.cost[s.block/e.given.Size])
	}
	return known, lacking(known), earned
}
