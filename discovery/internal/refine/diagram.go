package refine

import (
	"slices"

	"github.com/dopag/dopag/discovery/internal/work"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

// link is what joins a pair (A, B) in a diagram.
type link uint8

const (
	absent   link = 0
	forward  link = 1 // A --> B
	backward link = 2 // A <-- B
	hidden   link = 4 // A <-> B, alone or beside one of the others
)

var links = []link{absent, forward, backward, hidden, forward | hidden, backward | hidden}

// move gives a pair a link.
type move struct {
	a, b pag.Node
	link link
}

// diagram is a causal diagram that can be changed and changed back cheaply. Each worker has its own.
type diagram struct {
	*model
	*constraints
	parents, children, siblings [][]pag.Node // each in order, so that sums do not depend on history
	trail                       []move       // undoes the moves made since the last commit
	ancestry                    ancestry     // as of the last commit

	shared    misfits // by all workers, who only read it while they run
	recent    map[uint64]recent
	task      int
	allowance *work.Allowance // of the task

	expansion expansion
	walked    []pag.Node
	stamps    []uint64
	stamp     uint64
	steps     int // along edges, since work was last paid for
}

// constraints are what no move may undo.
type constraints struct {
	knowledge *knowledge.Knowledge
	kept      map[pag.Pair]bool // these always have a link
	declared  []int             // how many of a node's parents the knowledge gives
	// A node is unscored if its declared parents alone make a table that the rows cannot fill.
	// Its penalty would never change, and would drown every other in rounding.
	unscored []bool
}

// newDiagram returns the diagram that has only the edges that knowledge requires.
func newDiagram(m *model, k *knowledge.Knowledge) *diagram {
	n := m.Len()
	d := &diagram{
		model: m, constraints: &constraints{k, map[pag.Pair]bool{}, make([]int, n), make([]bool, n)},
		parents: make([][]pag.Node, n), children: make([][]pag.Node, n), siblings: make([][]pag.Node, n),
		ancestry: newAncestry(n), shared: misfits{0: 0}, recent: map[uint64]recent{}, stamps: make([]uint64, n),
	}
	for _, l := range k.Statements().DirectCauses {
		d.apply(move{l.From, l.To, forward})
	}
	d.commit()
	for v, parents := range d.parents {
		d.declared[v], d.unscored[v] = len(parents), m.Size(parents) > m.Rows()
	}
	return d
}

func (d *diagram) clone() *diagram {
	return &diagram{
		model: d.model, constraints: d.constraints, shared: d.shared, recent: map[uint64]recent{},
		parents: cloneRows(d.parents), children: cloneRows(d.children), siblings: cloneRows(d.siblings),
		ancestry: ancestry{slices.Clone(d.ancestry.bits), d.ancestry.words}, stamps: make([]uint64, len(d.stamps)),
	}
}

func cloneRows[T any](rows [][]T) [][]T {
	rows = slices.Clone(rows)
	for i, row := range rows {
		rows[i] = slices.Clone(row)
	}
	return rows
}

func (d *diagram) link(a, b pag.Node) (l link) {
	if slices.Contains(d.parents[b], a) {
		l = forward
	} else if slices.Contains(d.parents[a], b) {
		l = backward
	}
	if slices.Contains(d.siblings[a], b) {
		l |= hidden
	}
	return l
}

// set gives a pair a link, and returns the move that undoes that.
func (d *diagram) set(m move) move {
	old := d.link(m.a, m.b)
	flip := func(bit link, ofA, ofB [][]pag.Node) {
		if (old^m.link)&bit != 0 {
			ofA[m.a], ofB[m.b] = toggle(ofA[m.a], m.b), toggle(ofB[m.b], m.a)
		}
	}
	flip(forward, d.children, d.parents)
	flip(backward, d.parents, d.children)
	flip(hidden, d.siblings, d.siblings)
	return move{m.a, m.b, old}
}

func (d *diagram) apply(m move) { d.trail = append(d.trail, d.set(m)) }

// rewind undoes moves until only so many are left.
func (d *diagram) rewind(left int) {
	for ; len(d.trail) > left; d.trail = d.trail[:len(d.trail)-1] {
		d.set(d.trail[len(d.trail)-1])
	}
}

func toggle(list []pag.Node, n pag.Node) []pag.Node {
	i, found := slices.BinarySearch(list, n)
	if found {
		return slices.Delete(list, i, i+1)
	}
	return slices.Insert(list, i, n)
}

// permits reports whether knowledge allows the pair this link, taken alone.
func (d *diagram) permits(m move) bool {
	if m.link == absent && d.kept[pag.PairOf(m.a, m.b)] {
		return false
	}
	k := d.knowledge
	direct := func(bit link, from, to pag.Node) bool {
		if m.link&bit != 0 {
			return !k.NotDirectCause(from, to)
		}
		return !k.DirectCause(from, to)
	}
	return k == nil || direct(forward, m.a, m.b) && direct(backward, m.b, m.a) && (m.link&hidden == 0 || !k.Unconfounded(m.a, m.b))
}

// neighbours appends the nodes that have a link with v and are not in list yet.
func (d *diagram) neighbours(list []pag.Node, v pag.Node) []pag.Node {
	return appendNew(appendNew(appendNew(list, d.parents[v]...), d.siblings[v]...), d.children[v]...)
}

// withinTwo lists the nodes at most two links from v, some of them more than once.
func (d *diagram) withinTwo(v pag.Node) (near []pag.Node) {
	for _, u := range d.neighbours(nil, v) {
		near = append(append(append(append(near, u), d.parents[u]...), d.siblings[u]...), d.children[u]...)
	}
	return near
}

func (d *diagram) export() pag.Diagram {
	out := pag.NewDiagram(len(d.parents))
	for v := range d.parents {
		out.Parents[v], out.Siblings[v] = pag.SetOf(d.parents[v]...), pag.SetOf(d.siblings[v]...)
	}
	return out
}
