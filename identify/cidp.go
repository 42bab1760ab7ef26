package identify

import "github.com/dopag/dopag/pag"

// cidp is algorithm 3 of Jaber, Zhang and Bareinboim (2019), with the bucket
// step of Jaber, Ribeiro, Zhang and Bareinboim (2022). It follows the sets
// that the paper's quantities Q[·] are about, and records each step.
type cidp struct {
	p     *pag.Graph
	steps []Step
}

// factor stands for Q[t | z].
type factor struct{ t, z pag.Set }

// impasse is where CIDP fails: within the given nodes, no step parts the stuck ones from the wanted ones.
type impasse struct{ stuck, wanted, within pag.Set }

func (c *cidp) record(kind StepKind, depth int, nodes, other pag.Set) {
	c.steps = append(c.steps, Step{kind, depth, nodes, other})
}

// run returns nil if the effect is identified.
func (c *cidp) run(q Query) *impasse {
	v := c.p.All()
	d := c.p.Within(v.Minus(q.Do)).PossibleAncestors(q.observed()).Minus(q.Given)
	c.record(StepExpand, 0, d, q.Given)
	for _, f := range c.decompose(d, q.Given) {
		if !f.t.Meets(q.Outcome) {
			c.record(StepDiscard, 0, f.t, f.z)
			continue
		}
		c.record(StepDecompose, 0, f.t, f.z)
		f, failure := c.doSee(f)
		if failure == nil {
			failure = c.identify(f.t.Union(f.z), v, 1)
		}
		if failure != nil {
			return failure
		}
	}
	return nil
}

// decompose is algorithm 2: it writes Q[t | z] as a product.
func (c *cidp) decompose(t, z pag.Set) []factor {
	if t.Empty() {
		return nil
	}
	p := c.p.Within(t.Union(z))
	for x := pag.SetOf(first(t)); ; {
		component := p.PCComponent(x)
		rest := p.Nodes().Minus(component)
		a := p.PaStar(component).Intersect(p.PaStar(p.PCComponent(rest)))
		if a.SubsetOf(z) {
			t1, t2 := t.Intersect(component), t.Minus(component)
			return append([]factor{{t1, p.Region(x).Minus(t1)}}, c.decompose(t2, p.Region(rest).Minus(t2))...)
		}
		x = x.Union(p.ChStar(a.Intersect(t)))
	}
}

// doSee completes each bucket that the factor splits, by conditioning on the rest of it (proposition 6).
func (c *cidp) doSee(f factor) (factor, *impasse) {
	whole := c.p.Within(c.p.All())
	for {
		held := f.t.Union(f.z)
		missing := whole.BucketsOf(held).Minus(held)
		if missing.Empty() {
			return f, nil
		}
		b := whole.BucketsOf(pag.SetOf(first(missing)))
		p, outside := c.p.Within(held.Union(b)), b.Minus(held)
		if met := p.PaStar(p.PCComponent(outside)).Intersect(f.t); !met.Empty() {
			c.record(StepFail, 1, outside, met)
			return f, &impasse{outside, b.Intersect(held), b}
		}
		c.record(StepDoSee, 1, outside, pag.Set{})
		f.z = f.z.Union(b.Minus(f.t))
	}
}

// identify is algorithm 1: it derives Q[want] from Q[t].
func (c *cidp) identify(want, t pag.Set, depth int) *impasse {
	if want.Empty() {
		return nil
	}
	c.record(StepIdentify, depth, want, pag.Set{})
	if t = c.removeBuckets(want, t, depth+1); t == want {
		c.record(StepFound, depth+1, want, pag.Set{})
		return nil
	}
	p := c.p.Within(want)
	for _, b := range p.Buckets() {
		r := p.Region(b)
		rest := p.Region(want.Minus(r))
		if r == want || rest == want {
			continue
		}
		c.record(StepRegions, depth+1, r, rest) // proposition 3
		for _, part := range []pag.Set{r, rest, r.Intersect(rest)} {
			if failure := c.identify(part, t, depth+1); failure != nil {
				return failure
			}
		}
		return nil
	}
	c.record(StepFail, depth+1, t.Minus(want), want)
	return &impasse{t.Minus(want), want, t}
}

// removeBuckets applies proposition 2 until no bucket outside want can leave t.
func (c *cidp) removeBuckets(want, t pag.Set, depth int) pag.Set {
	for before := (pag.Set{}); t != before; {
		before = t
		// What cannot cause want would leave bucket by bucket, childless ones first.
		if t = c.p.Within(t).PossibleAncestors(want); t != before {
			c.record(StepMarginal, depth, before.Minus(t), pag.Set{})
		}
		for _, b := range c.p.Within(t.Minus(want)).Buckets() {
			if confoundedEffects(c.p.Within(t), b).Empty() {
				c.record(StepRemove, depth, b, pag.Set{})
				t = t.Minus(b)
			}
		}
	}
	return t
}

// confoundedEffects returns C(b) ∩ PossDe(b), less b.
func confoundedEffects(p pag.Subgraph, b pag.Set) pag.Set {
	linked := p.PCComponent(b).Minus(b)
	if linked.Empty() {
		return linked
	}
	return linked.Intersect(p.PossibleDescendants(b))
}
