package refine

import (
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

// tables caches the negative log-likelihood of the full table over each set of nodes.
type tables struct {
	Data
	perEdge float64
	kept    map[pag.Pair]bool // these always have a link
	keys    []uint64          // a set's key is the XOR of its nodes' keys
	shards  [64]struct {
		sync.Mutex
		misfits map[uint64]float64
		_       [48]byte // a cache line each
	}
}

func newTables(d Data) *tables {
	t := &tables{Data: d, perEdge: edgePenalty(d), kept: map[pag.Pair]bool{}, keys: make([]uint64, len(d.Levels))}
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range t.keys {
		t.keys[i] = rng.Uint64()
	}
	for i := range t.shards {
		t.shards[i].misfits = map[uint64]float64{}
	}
	return t
}

func (t *tables) cells(nodes []pag.Node) float64 {
	cells := 1.0
	for _, n := range nodes {
		cells *= t.Levels[n]
	}
	return cells
}

func (t *tables) misfit(nodes []pag.Node) float64 {
	if len(nodes) == 0 {
		return 0
	}
	var key uint64
	for _, n := range nodes {
		key ^= t.keys[n]
	}
	shard := &t.shards[key%uint64(len(t.shards))]
	shard.Lock()
	misfit, ok := shard.misfits[key]
	shard.Unlock()
	if !ok {
		misfit = t.Rows * t.Entropy(slices.Clone(nodes))
		shard.Lock()
		shard.misfits[key] = misfit
		shard.Unlock()
	}
	return misfit
}
