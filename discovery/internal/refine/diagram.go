package refine

import (
	"slices"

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
	tables                      *tables
	knowledge                   *knowledge.Knowledge
	parents, children, siblings [][]pag.Node // each in order, so that sums do not depend on history
	trail                       []move       // undoes the moves made since the last commit
	lineage                     lineage      // as of the last commit
	asked                       int64        // how often a cost was worked out

	bill   bill
	walked []pag.Node
	stamps []uint64
	stamp  uint64
}

func newDiagram(t *tables, k *knowledge.Knowledge) *diagram {
	n := len(t.Levels)
	d := &diagram{
		tables: t, knowledge: k, stamps: make([]uint64, n), lineage: newLineage(n),
		parents: make([][]pag.Node, n), children: make([][]pag.Node, n), siblings: make([][]pag.Node, n),
	}
	d.commit()
	return d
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
	if m.link == absent && d.tables.kept[pag.PairOf(m.a, m.b)] {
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

func (d *diagram) export() pag.Diagram {
	out := pag.NewDiagram(len(d.parents))
	for v := range d.parents {
		out.Parents[v], out.Siblings[v] = pag.SetOf(d.parents[v]...), pag.SetOf(d.siblings[v]...)
	}
	return out
}
