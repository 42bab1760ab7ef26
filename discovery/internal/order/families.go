package order

import (
	"cmp"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery/internal/score"
	"github.com/dopag/dopag/discovery/internal/work"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

// family is a node with a set of parents. It remembers the better families next to it, which hold in every order.
type family struct {
	child   pag.Node
	parents []pag.Node
	key     uint64
	cost    float64

	grown     bool
	additions []addition // best first
	wanted    pag.Set    // their nodes
	shrunk    *family    // the best with a parent less, or the family itself
}

type addition struct {
	node   pag.Node
	gain   float64
	family *family
}

// families scores each family once, within a budget.
type families struct {
	score     *score.Covariance
	knowledge *knowledge.Knowledge
	later     []pag.Set // by node: those of later tiers
	budget    *work.Budget
	exhausted bool
	tolerance float64 // the rounding error of a difference of scores
	keys      []uint64
	known     []map[uint64]*family // by child
	gains     []float64
}

func newFamilies(s *score.Covariance, k *knowledge.Knowledge, budget *work.Budget) *families {
	fs := &families{score: s, knowledge: k, budget: budget, tolerance: score.Tolerance(s), keys: score.Keys(s.Len()), gains: make([]float64, s.Len())}
	for v := range pag.Node(s.Len()) {
		fs.known, fs.later = append(fs.known, map[uint64]*family{}), append(fs.later, k.Later(v))
	}
	return fs
}

// spend reports whether the budget has paid for all work so far.
func (fs *families) spend(work int) bool {
	fs.exhausted = fs.exhausted || !fs.budget.Spend(dataset.Work(work))
	return !fs.exhausted
}

// declared returns the family of a node's declared causes.
func (fs *families) declared(v pag.Node) *family {
	f := &family{child: v}
	for u := range pag.Node(fs.score.Len()) {
		if fs.knowledge.DirectCause(u, v) {
			f.parents, f.key = append(f.parents, u), f.key^fs.keys[u]
		}
	}
	return fs.scored(f)
}

// toggled returns the family without a node if that is a parent, and otherwise with it.
func (fs *families) toggled(f *family, u pag.Node) *family {
	if known, ok := fs.known[f.child][f.key^fs.keys[u]]; ok {
		return known
	}
	g := &family{child: f.child, parents: append(make([]pag.Node, 0, len(f.parents)+2), f.parents...), key: f.key ^ fs.keys[u]}
	if i, found := slices.BinarySearch(g.parents, u); found {
		g.parents = slices.Delete(g.parents, i, i+1)
	} else {
		g.parents = slices.Insert(g.parents, i, u)
	}
	return fs.scored(g)
}

func (fs *families) scored(f *family) *family {
	s, all := fs.score, append(f.parents, f.child)
	f.cost = s.Misfit(all) - s.Misfit(f.parents) + (s.Size(all) - s.Size(f.parents))
	for _, u := range f.parents {
		f.cost += s.Edge(u, f.child)
	}
	fs.spend(int(2 * s.Work(all)))
	fs.known[f.child][f.key] = f
	return f
}

// candidates returns the further parents that would lower a family's score by more than least, best first.
// One that knowledge rules out as a direct cause may still stand for a hidden one.
func (fs *families) candidates(f *family, least float64) (found []addition) {
	k, v := fs.knowledge, f.child
	if fs.exhausted || k.FullyAssigned(v) {
		return nil
	}
	fs.spend(int(fs.score.Gains(v, f.parents, fs.gains)))
	for i, gain := range fs.gains {
		if u := pag.Node(i); gain > least && u != v && !slices.Contains(f.parents, u) && !k.NotAdjacent(u, v) && !(k.NotDirectCause(u, v) && k.Unconfounded(u, v)) {
			found = append(found, addition{node: u, gain: gain})
		}
	}
	slices.SortFunc(found, func(a, b addition) int { return cmp.Or(cmp.Compare(b.gain, a.gain), cmp.Compare(a.node, b.node)) })
	return found
}

func (fs *families) additions(f *family) []addition {
	if !f.grown {
		f.grown, f.additions = true, fs.candidates(f, fs.tolerance)
		f.wanted = pag.SetOf(nodesOf(f.additions)...)
	}
	return f.additions
}

// near returns the nodes that would nearly pay for an edge into a family, or more than pay.
func (fs *families) near(f *family) []pag.Node {
	const margin = 2
	return nodesOf(fs.candidates(f, -margin))
}

func nodesOf(additions []addition) []pag.Node {
	nodes := make([]pag.Node, len(additions))
	for i, a := range additions {
		nodes[i] = a.node
	}
	return nodes
}

func (fs *families) shrunk(f *family) *family {
	if f.shrunk == nil {
		f.shrunk = f
		for _, u := range f.parents {
			if fs.knowledge.DirectCause(u, f.child) {
				continue
			}
			if g := fs.toggled(f, u); g.cost < f.shrunk.cost {
				f.shrunk = g
			}
		}
	}
	return f.shrunk
}
