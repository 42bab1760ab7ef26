package identify_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// complete is the CIDP of Jaber, Ribeiro, Zhang and Bareinboim (2022), which is
// proved complete. It is written for plainness, and gives only the verdict.
type complete struct{ p *pag.Graph }

func (c complete) cidp(x, y, z pag.Set) bool {
	v := c.p.All()
	buckets := c.p.Within(v).Buckets()
	for {
		d := c.p.Within(v.Minus(x)).PossibleAncestors(y.Union(z))
		i := slices.IndexFunc(buckets, func(b pag.Set) bool { return b.Meets(d) && !b.SubsetOf(d) })
		if i < 0 {
			break
		}
		seen := buckets[i].Intersect(x)
		if !c.rule2(seen, y, z, x.Minus(seen)) {
			return false
		}
		x, z = x.Minus(seen), z.Union(seen)
	}
	for {
		i := slices.IndexFunc(buckets, func(b pag.Set) bool { return b.Meets(z) && c.rule2(b.Intersect(z), y, z.Minus(b), x) })
		if i < 0 {
			break
		}
		x, z = x.Union(buckets[i].Intersect(z)), z.Minus(buckets[i])
	}
	return c.identify(c.p.Within(v.Minus(x)).PossibleAncestors(y.Union(z)), v)
}

func (c complete) identify(want, t pag.Set) bool {
	if want.Empty() || want == t {
		return true
	}
	p := c.p.Within(t)
	for _, b := range p.Buckets() {
		if !b.Meets(want) && p.PCComponent(b).Intersect(p.PossibleDescendants(b)).SubsetOf(b) {
			return c.identify(want, t.Minus(b))
		}
	}
	p = c.p.Within(want)
	for _, b := range p.Buckets() {
		if r, rest := p.Region(b), p.Region(want.Minus(p.Region(b))); r != want && rest != want {
			return c.identify(r, t) && c.identify(rest, t) && c.identify(r.Intersect(rest), t)
		}
	}
	return false
}

// rule2 reports whether P(y | do(w), do(x), z) = P(y | do(w), x, z): no path of definite status
// connects x to y given w and z, without the edges into w and the visible edges out of x.
func (c complete) rule2(x, y, z, w pag.Set) bool {
	cut := c.p.Clone()
	for _, e := range c.p.Edges() {
		into := w.Has(e.To) && c.p.Is(e.From, "*->", e.To) || w.Has(e.From) && c.p.Is(e.From, "<-*", e.To)
		if into || x.Has(e.From) && c.p.Visible(e.From, e.To) {
			cut.Remove(e.From, e.To)
		}
	}
	given := z.Union(w)
	opens := cut.Ancestors(given)
	var connects func(path []pag.Node) bool
	connects = func(path []pag.Node) bool {
		b := path[len(path)-1]
		return y.Has(b) || slices.ContainsFunc(cut.Neighbours(b), func(next pag.Node) bool {
			if slices.Contains(path, next) || x.Has(next) {
				return false
			}
			if len(path) > 1 {
				a := path[len(path)-2]
				nonCollider := cut.Mark(a, b) == pag.Tail || cut.Mark(next, b) == pag.Tail ||
					cut.Mark(a, b) == pag.Circle && cut.Mark(next, b) == pag.Circle && !c.p.Adjacent(a, next)
				if open := cut.IsCollider(a, b, next) && opens.Has(b) || nonCollider && !given.Has(b); !open {
					return false
				}
			}
			return connects(append(path, next))
		})
	}
	return !slices.ContainsFunc(x.Nodes(), func(from pag.Node) bool { return connects([]pag.Node{from}) })
}

func TestVerdictsAreThoseOfTheCompleteAlgorithm(t *testing.T) {
	verdicts := map[bool]int{}
	for seed := range *models {
		rng := rand.New(rand.NewPCG(seed, 3))
		w := randomWorld(rng)
		class := must(identify.NewClass(w.p, nil))
		for range 15 {
			q := w.randomQuery(rng)
			want := complete{w.p}.cidp(q.Do, q.Outcome, q.Given)
			if got := must(class.Identify(q)).Formula != nil; got != want {
				t.Fatalf("%s with the PAG %v: identified is %v, want %v", w.describe(q), w.p, got, want)
			}
			verdicts[want]++
		}
	}
	if t.Log(verdicts); min(verdicts[true], verdicts[false]) < 2000 {
		t.Errorf("the verdicts %v are too one-sided to show anything", verdicts)
	}
}
