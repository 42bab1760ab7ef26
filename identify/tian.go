package identify

import (
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// hedge shows that Q[wanted] is not identified: within is one district, and all of it is an ancestor of wanted.
type hedge struct{ wanted, within pag.Set }

// tian is the algorithm of Tian and Pearl (2002) for P(y, z | do(x)), followed by conditioning on z.
func (v deriver) tian(q Query) (formula.Formula, *hedge) {
	d := v.ancestors(q.observed(), v.relevant.Minus(q.Do))
	routes, h := v.routes(d)
	if h != nil {
		return nil, h
	}
	var joint term
	for _, route := range routes {
		joint = joint.times(v.kernel(route))
	}
	effect := v.sum(d.Minus(q.observed()), joint)
	if !q.Given.Empty() {
		effect = condition(effect, q.Outcome)
	}
	// The value does not depend on any other free variable, so any average over them will do.
	free := formula.Free(effect.formula())
	if stray := free.Minus(q.Variables()); !stray.Empty() {
		weights := v.prob(stray, free.Minus(stray).Minus(q.Outcome))
		if len(effect.below) > 0 {
			// Nothing can be summed out of a ratio, and it reads best whole.
			return formula.Sum{Over: stray, Body: formula.Product{weights, effect.formula()}}, nil
		}
		effect = v.sum(stray, effect.times(product(weights)))
	}
	return effect.formula(), nil
}

// routes returns the route to each district of d, up to the first that has a hedge.
func (v deriver) routes(d pag.Set) (routes [][]pag.Set, h *hedge) {
	for left := d; !left.Empty(); {
		c := v.District(pag.SetOf(first(left)), d)
		route, h := v.route(c)
		if h != nil {
			return routes, h
		}
		routes, left = append(routes, route), left.Minus(c)
	}
	return routes, nil
}

// route lists ever smaller districts that end with c. Each is the district of
// c among its ancestors in the one before, so its Q follows from that one's.
func (v deriver) route(c pag.Set) ([]pag.Set, *hedge) {
	route := []pag.Set{v.District(c, v.ancestors(c, v.relevant))}
	for t := route[0]; t != c; {
		next := v.District(c, v.ancestors(c, t))
		if next == t {
			return nil, &hedge{c, t}
		}
		route, t = append(route, next), next
	}
	return route, nil
}

// kernel returns Q of the last district on a route. Q of a district is the
// product, over its blocks, of each given all that comes before it.
func (v deriver) kernel(route []pag.Set) term {
	var q term
	var past pag.Set
	for _, block := range v.blocks(route[0], v.relevant) {
		past = past.Union(block)
		blanket := v.WithParents(v.District(block, past)).Minus(block)
		q = q.times(product(v.prob(block, blanket)))
	}
	for i, district := range route[1:] {
		t := route[i]
		if v.ancestors(district, t) == district {
			q = v.sum(t.Minus(district), q)
			continue
		}
		var next term
		past = pag.Set{}
		for _, block := range v.blocks(district, t) {
			past = v.ancestors(past.Union(block), t)
			next = next.times(condition(v.sum(t.Minus(past), q), block))
		}
		q = reduce(next)
	}
	return q
}
