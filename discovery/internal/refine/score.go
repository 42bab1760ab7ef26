package refine

import (
	"math"
	"math/bits"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

// A diagram's score, in nats, is its negative log-likelihood plus penalties for its tables and its edges. Lower is better.

// hiddenPenalty makes a hidden cause the explanation only where direct ones do worse.
const hiddenPenalty = 2

// maxDistrict bounds the time that a district's score takes, which is exponential in its size.
const maxDistrict = 6

// cost is a score with its two parts apart.
type cost struct{ misfit, penalty float64 }

var forbidden = cost{0, math.Inf(1)}

func (s cost) total() float64    { return s.misfit + s.penalty }
func (s cost) minus(t cost) cost { return cost{s.misfit - t.misfit, s.penalty - t.penalty} }

// expansion lists the tables whose signed sum is a misfit. The penalty needs no counting, so it comes first.
type expansion struct {
	penalty float64
	terms   []term
	nodes   []pag.Node // of all terms, end to end

	counted, head, tail []pag.Node
}

type term struct {
	key      uint64
	end      int
	negative bool
}

// expand lists the terms of the districts that hold the given nodes, and returns their penalty.
func (d *diagram) expand(nodes ...pag.Node) (penalty float64) {
	e := &d.expansion
	e.penalty, e.terms, e.nodes, e.counted = 0, e.terms[:0], e.nodes[:0], e.counted[:0]
	for _, v := range nodes {
		if slices.Contains(e.counted, v) {
			continue
		}
		start := len(e.counted)
		e.counted = append(e.counted, v)
		for i := start; i < len(e.counted); i++ {
			w := e.counted[i]
			e.penalty += float64(len(d.siblings[w]) * hiddenPenalty / 2)
			e.counted = appendNew(e.counted, d.siblings[w]...)
		}
		d.expandDistrict(e.counted[start:])
	}
	return e.penalty
}

// score returns that of the districts that hold the given nodes. It is forbidden if its
// penalty exceeds a limit, or the allowance is exhausted.
func (d *diagram) score(limit float64, nodes ...pag.Node) cost {
	d.expand(nodes...)
	e := &d.expansion
	const perScore, perTerm, perStep = 100, 30, 10
	work := dataset.Work(perScore + perTerm*len(e.terms) + perStep*d.steps)
	if d.steps = 0; !d.allowance.Spend(work) || !(e.penalty < limit) {
		return forbidden
	}
	s, start := cost{penalty: e.penalty}, 0
	for _, t := range e.terms {
		if misfit := d.misfit(t.key, e.nodes[start:t.end]); t.negative {
			s.misfit -= misfit
		} else {
			s.misfit += misfit
		}
		start = t.end
	}
	if d.allowance.Exhausted() {
		return forbidden
	}
	return s
}

// members is a subset of a district, by position.
type members uint

func (m members) all(yield func(int) bool) {
	for ; m != 0 && yield(bits.TrailingZeros(uint(m))); m &= m - 1 {
	}
}

// expandDistrict sums over the district's heads (Hu and Evans 2023). A head is a
// set of which none causes another, joined by hidden causes among their
// ancestors. Equivalent diagrams get the same sum.
func (d *diagram) expandDistrict(district []pag.Node) {
	e := &d.expansion
	if len(district) == 1 {
		if v := district[0]; !d.unscored[v] || len(d.parents[v]) > d.declared[v] {
			d.expandHead(district, d.parents[v])
		}
		return
	}
	if len(district) > maxDistrict {
		e.penalty = math.Inf(1)
		return
	}
	var ancestors, siblings [maxDistrict]members
	for i, v := range district {
		for j, w := range district {
			if i != j && ancestors[j]&(1<<i) == 0 && d.causes(w, v) {
				ancestors[i] |= 1 << j
			}
			if slices.Contains(d.siblings[v], w) {
				siblings[i] |= 1 << j
			}
		}
	}
	for head := members(1); head < 1<<len(district); head++ {
		var above members
		for i := range head.all {
			above |= ancestors[i]
		}
		if above&head != 0 {
			continue
		}
		joined := head & -head
		for before := members(0); joined != before; {
			before = joined
			for i := range before.all {
				joined |= siblings[i] & (above | head)
			}
		}
		if head&^joined != 0 {
			continue
		}
		e.head, e.tail = e.head[:0], e.tail[:0]
		for i := range joined.all {
			if head&(1<<i) != 0 {
				e.head = append(e.head, district[i])
			} else {
				e.tail = appendNew(e.tail, district[i])
			}
			e.tail = appendNew(e.tail, d.parents[district[i]]...)
		}
		d.expandHead(e.head, e.tail)
	}
}

// expandHead adds the alternating sum of the tables over the tail and each subset of the head.
func (d *diagram) expandHead(head, tail []pag.Node) {
	e := &d.expansion
	if d.knowledge != nil && d.joinsNonAdjacent(head, tail) {
		e.penalty = math.Inf(1)
		return
	}
	// The MAG joins a lone head to its tail, and the two nodes of a head to each other.
	switch len(head) {
	case 1:
		for _, v := range tail {
			e.penalty += d.Edge(v, head[0])
		}
	case 2:
		e.penalty += d.Edge(head[0], head[1])
	}
	var tailKey uint64
	for _, v := range tail {
		tailKey ^= d.keys[v]
	}
	for subset := range members(1) << len(head) {
		start, key := len(e.nodes), tailKey
		e.nodes = append(e.nodes, tail...)
		for i := range subset.all {
			e.nodes, key = append(e.nodes, head[i]), key^d.keys[head[i]]
		}
		negative := (len(head)-bits.OnesCount(uint(subset)))%2 == 1
		if e.terms = append(e.terms, term{key, len(e.nodes), negative}); negative {
			e.penalty -= d.Size(e.nodes[start:])
		} else {
			e.penalty += d.Size(e.nodes[start:])
		}
	}
}

// joinsNonAdjacent reports whether a head puts an edge in the MAG that knowledge rules out.
func (d *diagram) joinsNonAdjacent(head, tail []pag.Node) bool {
	if len(head) == 1 {
		return slices.ContainsFunc(tail, func(n pag.Node) bool { return d.knowledge.NotAdjacent(n, head[0]) })
	}
	return len(head) == 2 && d.knowledge.NotAdjacent(head[0], head[1])
}

func appendNew(list []pag.Node, nodes ...pag.Node) []pag.Node {
	for _, n := range nodes {
		if !slices.Contains(list, n) {
			list = append(list, n)
		}
	}
	return list
}
