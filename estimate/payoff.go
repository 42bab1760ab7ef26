package estimate

import (
	"cmp"
	"slices"
)

// payoff is the range of the mean utility of each action in each context.
type payoff struct {
	estimand  Estimand
	surface   *surface
	utility   []float64
	ascending []int    // the outcomes by utility
	possible  Interval // the least and greatest utility
	untried   []bool   // by block
	contexts  column
	outcomes  column
	everyone  *tally

	// Under the sample's weights at the last update:
	means  []Interval // by block
	shares []float64  // by context
	logged float64    // the mean utility of the rows
}

func newPayoff(s *sample, e Estimand, contexts axis, utility []float64) (*payoff, error) {
	surface, err := e.surface(s, contexts)
	if err != nil {
		return nil, err
	}
	p := &payoff{
		estimand: e, surface: surface, utility: utility,
		possible: Interval{slices.Min(utility), slices.Max(utility)},
		untried:  untried(s, surface.grid),
		contexts: s.column(contexts, e.query.Given),
		outcomes: s.column(surface.outcome, e.query.Outcome),
		everyone: s.tally(nodes()),
		means:    make([]Interval, surface.do.size*contexts.size),
		shares:   make([]float64, contexts.size),
	}
	for y := range utility {
		p.ascending = append(p.ascending, y)
	}
	slices.SortStableFunc(p.ascending, func(a, b int) int { return cmp.Compare(utility[a], utility[b]) })
	return p, nil
}

func (p *payoff) update() {
	p.surface.update()
	for b, untried := range p.untried {
		p.means[b] = p.possible
		if !untried {
			p.means[b] = p.mean(p.surface.block(b))
		}
	}
	p.logged = 0
	for y, u := range p.utility {
		p.logged += u * p.outcomes.at(y) / p.everyone.n[0]
	}
	for z := range p.shares {
		p.shares[z] = p.contexts.at(z) / p.everyone.n[0]
	}
}

// mean returns the range of the mean utility over all distributions within the
// block's ranges: what the lower limits leave of 1 fills the worst outcomes
// first, or the best.
func (p *payoff) mean(block []Interval) Interval {
	var m Interval
	down := lacking(total(block).Low)
	up := down
	for i, worse := range p.ascending {
		better := p.ascending[len(block)-1-i]
		toWorse, toBetter := min(down, max(0, block[worse].Width())), min(up, max(0, block[better].Width()))
		down, up = down-toWorse, up-toBetter
		m.add(1, Interval{
			(block[worse].Low + toWorse) * (p.utility[worse] - p.possible.Low),
			(block[better].Low + toBetter) * (p.utility[better] - p.possible.Low),
		})
	}
	if total(block).Width() == 0 {
		m.High = m.Low // the two sums differ by rounding alone
	}
	return Interval{p.possible.Low + m.Low, p.possible.Low + m.High}
}

// weigh returns the range of Σ_z P(z) Σ_x weights(x, z) E[utility | do(x), z],
// and puts the inner sums in byContext unless it is nil.
func (p *payoff) weigh(weights []float64, byContext []Interval) (whole Interval) {
	for z, share := range p.shares {
		var within Interval
		for b := z; b < len(weights); b += len(p.shares) {
			within.add(weights[b], p.means[b])
		}
		whole.add(share, within)
		if byContext != nil {
			byContext[z] = within
		}
	}
	return whole
}

// support is some probability mass, split by whether rows speak for it.
type support struct {
	known, unknown float64
	utility        float64 // earned by the known mass
}

func (s *support) add(weight float64, other support) {
	s.known += weight * other.known
	s.unknown += weight * other.unknown
	s.utility += weight * other.utility
}

// estimate returns the mean utility of the known mass, if there is any.
func (s support) estimate() *float64 {
	if s.known == 0 {
		return nil
	}
	return new(s.utility / s.known)
}

// support describes one block. Bounds have no known mass.
func (p *payoff) support(b int) (s support) {
	switch {
	case p.untried[b]:
		s.unknown = 1
	case p.estimand.method == byFormula:
		for y, r := range p.surface.block(b) {
			s.known += r.Low
			s.utility += r.Low * p.utility[y]
		}
		s.unknown = lacking(s.known)
	}
	return s
}
