package refine

import (
	"math"
	"math/bits"
	"slices"

	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pag"
)

// A diagram's cost, in nats, is its negative log-likelihood plus penalties for its tables and its edges.
//
// An idle edge with df degrees of freedom gains about df/2 ± sqrt(df/2) by chance.
// tablePenalty grows in the same way, so an edge is kept at about the same p-value
// whatever its size. BIC would drop edges with p near 1e-7 from large tables.
func tablePenalty(cells float64) float64 { return float64(0.55*cells) + float64(7.5*math.Sqrt(cells)) }

// edgePenalty is paid for each edge of the diagram's MAG. It grows with the nodes, as do a node's
// chances of a false edge, and like BIC with the rows, since more rows leave a weak edge less room to hide.
func edgePenalty(d Data) float64 {
	return 4 + portable.Log(float64(len(d.Levels))) + float64(portable.Log(min(max(d.Rows, 200), 1e6)/20_000)/2)
}

// lonePenalty is what an edge adds between two nodes of x and y levels that have no other.
func (t *tables) lonePenalty(x, y float64) float64 {
	return t.perEdge + tablePenalty(x*y) - tablePenalty(x) - tablePenalty(y) + tablePenalty(1)
}

// hiddenPenalty makes a hidden cause the explanation only where direct ones do worse.
const hiddenPenalty = 2

// maxDistrict bounds the time that a district's cost takes, which is exponential in its size.
const maxDistrict = 6

// price is a cost in its two parts.
type price struct{ misfit, penalty float64 }

var forbidden = price{0, math.Inf(1)}

func (p price) total() float64      { return p.misfit + p.penalty }
func (p price) minus(q price) price { return price{p.misfit - q.misfit, p.penalty - q.penalty} }

// bill lists the tables whose signed sum is a misfit. The penalty needs no counting, so it comes first.
type bill struct {
	penalty float64
	terms   []term
	nodes   []pag.Node // of all terms, end to end

	counted, head, tail []pag.Node
}

type term struct {
	end  int
	sign float64
}

// price returns the cost of the districts that hold the given nodes, unless its penalty exceeds a limit.
func (d *diagram) price(limit float64, nodes ...pag.Node) price {
	d.asked++
	b := &d.bill
	b.penalty, b.terms, b.nodes, b.counted = 0, b.terms[:0], b.nodes[:0], b.counted[:0]
	for _, v := range nodes {
		if slices.Contains(b.counted, v) {
			continue
		}
		start := len(b.counted)
		b.counted = append(b.counted, v)
		for i := start; i < len(b.counted); i++ {
			w := b.counted[i]
			b.penalty += hiddenPenalty * float64(len(d.siblings[w])) / 2
			b.counted = appendNew(b.counted, d.siblings[w]...)
		}
		d.billDistrict(b.counted[start:])
	}
	if !(b.penalty < limit) {
		return forbidden
	}
	p, start := price{penalty: b.penalty}, 0
	for _, t := range b.terms {
		p.misfit += t.sign * d.tables.misfit(b.nodes[start:t.end])
		start = t.end
	}
	return p
}

// members is a subset of a district, by position.
type members uint

func (m members) all(yield func(int) bool) {
	for ; m != 0 && yield(bits.TrailingZeros(uint(m))); m &= m - 1 {
	}
}

// billDistrict sums over the district's heads (Hu and Evans 2023). A head is a
// set of which none causes another, joined by hidden causes among their
// ancestors. Equivalent diagrams get the same sum.
func (d *diagram) billDistrict(district []pag.Node) {
	b := &d.bill
	if len(district) == 1 {
		d.billHead(district, d.parents[district[0]])
		return
	}
	if len(district) > maxDistrict {
		b.penalty = math.Inf(1)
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
		b.head, b.tail = b.head[:0], b.tail[:0]
		for i := range joined.all {
			if head&(1<<i) != 0 {
				b.head = append(b.head, district[i])
			} else {
				b.tail = appendNew(b.tail, district[i])
			}
			b.tail = appendNew(b.tail, d.parents[district[i]]...)
		}
		d.billHead(b.head, b.tail)
	}
}

// billHead adds the alternating sum of the tables over the tail and each subset of the head.
func (d *diagram) billHead(head, tail []pag.Node) {
	b := &d.bill
	if d.knowledge != nil && d.joinsNonAdjacent(head, tail) {
		b.penalty = math.Inf(1)
		return
	}
	// The MAG joins a lone head to its tail, and the two nodes of a head to each other.
	switch len(head) {
	case 1:
		b.penalty += d.tables.perEdge * float64(len(tail))
	case 2:
		b.penalty += d.tables.perEdge
	}
	for subset := range members(1) << len(head) {
		start := len(b.nodes)
		b.nodes = append(b.nodes, tail...)
		for i := range subset.all {
			b.nodes = append(b.nodes, head[i])
		}
		sign := float64(1 - (len(head)-bits.OnesCount(uint(subset)))%2*2)
		b.terms = append(b.terms, term{len(b.nodes), sign})
		b.penalty += sign * tablePenalty(d.tables.cells(b.nodes[start:]))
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
