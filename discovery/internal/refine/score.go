package refine

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/dopag/dopag/pag"
)

// Data is a sample, as far as the score needs it. Entropy must be safe for concurrent use.
type Data struct {
	Rows    float64
	Levels  []float64
	Entropy func(nodes []pag.Node) float64
}

// A diagram's cost, in nats, is its negative log-likelihood plus these
// penalties. They keep an edge about when a test at the 0.5% level would,
// whatever its degrees of freedom. BIC would drop edges with p near 1e-7 from large tables.
var (
	PerParameter = 0.8
	PerEdge      = 3.5
	// PerHidden makes a hidden cause the explanation only where a direct one does worse.
	PerHidden = 1.0
)

// maxDistrict bounds the time that a district's cost takes, which is exponential in its size.
const maxDistrict = 6

// tables caches the cost of the full table over each set of nodes.
type tables struct {
	Data
	keys   []uint64 // a set's key is the XOR of its nodes' keys
	shards [64]struct {
		sync.Mutex
		costs map[uint64]float64
		_     [48]byte // a cache line each
	}
}

func newTables(d Data) *tables {
	t := &tables{Data: d, keys: make([]uint64, len(d.Levels))}
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range t.keys {
		t.keys[i] = rng.Uint64()
	}
	for i := range t.shards {
		t.shards[i].costs = map[uint64]float64{}
	}
	return t
}

func (t *tables) cost(nodes []pag.Node) float64 {
	var key uint64
	for _, n := range nodes {
		key ^= t.keys[n]
	}
	shard := &t.shards[key%uint64(len(t.shards))]
	shard.Lock()
	cost, ok := shard.costs[key]
	shard.Unlock()
	if ok {
		return cost
	}
	cells := 1.0
	for _, n := range nodes {
		cells *= t.Levels[n]
	}
	cost = PerParameter * cells
	if len(nodes) > 0 {
		cost += t.Rows * t.Entropy(slices.Sorted(slices.Values(nodes)))
	}
	shard.Lock()
	shard.costs[key] = cost
	shard.Unlock()
	return cost
}

// cost returns the cost of the districts that hold the given nodes.
func (d *diagram) cost(nodes ...pag.Node) float64 {
	total := 0.0
	d.counted = d.counted[:0]
	for _, v := range nodes {
		if slices.Contains(d.counted, v) {
			continue
		}
		start := len(d.counted)
		d.counted = append(d.counted, v)
		for i := start; i < len(d.counted); i++ {
			w := d.counted[i]
			total += PerEdge*float64(len(d.parents[w])) + (PerEdge+PerHidden)*float64(len(d.siblings[w]))/2
			for _, sibling := range d.siblings[w] {
				if !slices.Contains(d.counted[start:], sibling) {
					d.counted = append(d.counted, sibling)
				}
			}
		}
		total += d.districtCost(d.counted[start:])
	}
	return total
}

// members is a subset of a district, by position.
type members uint

func (m members) all(yield func(int) bool) {
	for ; m != 0 && yield(bits.TrailingZeros(uint(m))); m &= m - 1 {
	}
}

// districtCost sums over the district's heads (Hu and Evans 2023). A head is a
// set of which none causes another, joined by hidden causes among their
// ancestors. Equivalent diagrams get the same sum.
func (d *diagram) districtCost(district []pag.Node) float64 {
	if len(district) == 1 {
		return d.headCost(district, append(d.tail[:0], d.parents[district[0]]...))
	}
	if len(district) > maxDistrict {
		return math.Inf(1)
	}
	var ancestors, siblings [maxDistrict]members
	for i, v := range district {
		d.walk(v, d.parents)
		for j, w := range district {
			if d.reached(w) {
				ancestors[i] |= 1 << j
			}
			if slices.Contains(d.siblings[v], w) {
				siblings[i] |= 1 << j
			}
		}
	}
	total := 0.0
	for head := members(1); head < 1<<len(district); head++ {
		var above members
		for i := range head.all {
			above |= ancestors[i] &^ (1 << i)
		}
		joined := head & -head
		for range district {
			for i := range joined.all {
				joined |= siblings[i] & (above | head)
			}
		}
		if above&head != 0 || head&^joined != 0 {
			continue
		}
		nodes, tail := make([]pag.Node, 0, maxDistrict), d.tail[:0]
		for i := range joined.all {
			if head&(1<<i) != 0 {
				nodes = append(nodes, district[i])
			} else {
				tail = appendNew(tail, district[i])
			}
			tail = appendNew(tail, d.parents[district[i]]...)
		}
		total += d.headCost(nodes, tail)
	}
	return total
}

// headCost is the alternating sum of the tables over the tail and each subset of the head.
func (d *diagram) headCost(head, tail []pag.Node) float64 {
	if d.knowledge != nil && d.joinsNonAdjacent(head, tail) {
		return math.Inf(1)
	}
	total := 0.0
	for subset := range members(1) << len(head) {
		nodes := tail
		for i := range subset.all {
			nodes = append(nodes, head[i])
		}
		if left := len(head) + len(tail) - len(nodes); left%2 == 0 {
			total += d.tables.cost(nodes)
		} else {
			total -= d.tables.cost(nodes)
		}
	}
	return total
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
