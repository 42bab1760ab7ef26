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

	counted, tail, walked []pag.Node
	stamps                []uint64
	stamp                 uint64
}

func newDiagram(t *tables, k *knowledge.Knowledge) *diagram {
	n := len(t.Levels)
	return &diagram{
		tables: t, knowledge: k, stamps: make([]uint64, n), tail: make([]pag.Node, 0, n),
		parents: make([][]pag.Node, n), children: make([][]pag.Node, n), siblings: make([][]pag.Node, n),
	}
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

// apply makes a move and returns the move that undoes it.
func (d *diagram) apply(m move) move {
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

func (d *diagram) undo(undos []move) {
	for _, m := range slices.Backward(undos) {
		d.apply(m)
	}
}

func toggle(list []pag.Node, n pag.Node) []pag.Node {
	i, found := slices.BinarySearch(list, n)
	if found {
		return slices.Delete(list, i, i+1)
	}
	return slices.Insert(list, i, n)
}

// walk lists v and all that it reaches by steps. Until the next walk, reached tells the same.
func (d *diagram) walk(v pag.Node, steps [][]pag.Node) []pag.Node {
	d.stamp++
	d.stamps[v], d.walked = d.stamp, append(d.walked[:0], v)
	for i := 0; i < len(d.walked); i++ {
		for _, w := range steps[d.walked[i]] {
			if d.stamps[w] != d.stamp {
				d.stamps[w], d.walked = d.stamp, append(d.walked, w)
			}
		}
	}
	return d.walked
}

func (d *diagram) reached(v pag.Node) bool { return d.stamps[v] == d.stamp }

// permits reports whether knowledge allows the pair this link, taken alone.
func (d *diagram) permits(m move) bool {
	k := d.knowledge
	direct := func(bit link, from, to pag.Node) bool {
		if m.link&bit != 0 {
			return !k.NotDirectCause(from, to)
		}
		return !k.DirectCause(from, to)
	}
	return k == nil || direct(forward, m.a, m.b) && direct(backward, m.b, m.a) && (m.link&hidden == 0 || !k.Unconfounded(m.a, m.b))
}

// sound reports whether a move, now made, left no cycle and no path that knowledge rules out.
func (d *diagram) sound(m move) bool {
	from, to := m.a, m.b
	switch m.link &^ hidden {
	case absent:
		return true
	case backward:
		from, to = to, from
	}
	above := d.walk(from, d.parents)
	if d.reached(to) || d.knowledge == nil {
		return !d.reached(to)
	}
	causes := pag.SetOf(above...)
	return !slices.ContainsFunc(d.walk(to, d.children), func(v pag.Node) bool { return d.knowledge.NotCauses(v).Meets(causes) })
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
