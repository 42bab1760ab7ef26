package pag

import (
	"iter"
	"math/bits"
	"slices"
)

// Node is a variable's position in its graph.
type Node int

// Set is an immutable set of nodes. The zero value is empty. Sets can be
// compared with == and used as map keys.
type Set struct {
	bits string // no trailing zero bytes
}

// SetOf returns the set of the given nodes.
func SetOf(nodes ...Node) Set { return Set{}.With(nodes...) }

// Sets of up to this many bytes are assembled on the stack.
const smallSet = 64

func trimmed(b []byte) Set {
	for len(b) > 0 && b[len(b)-1] == 0 {
		b = b[:len(b)-1]
	}
	return Set{string(b)}
}

// Has reports whether n is in s.
func (s Set) Has(n Node) bool {
	return int(n>>3) < len(s.bits) && s.bits[n>>3]&(1<<(n&7)) != 0
}

// With returns s and the given nodes.
func (s Set) With(nodes ...Node) Set {
	b := append(make([]byte, 0, smallSet), s.bits...)
	for _, n := range nodes {
		for int(n>>3) >= len(b) {
			b = append(b, 0)
		}
		b[n>>3] |= 1 << (n & 7)
	}
	return Set{string(b)}
}

// Without returns s less the given nodes.
func (s Set) Without(nodes ...Node) Set { return s.Minus(SetOf(nodes...)) }

// Union returns s ∪ t.
func (s Set) Union(t Set) Set {
	if len(s.bits) < len(t.bits) {
		s, t = t, s
	}
	b := append(make([]byte, 0, smallSet), s.bits...)
	for i := range len(t.bits) {
		b[i] |= t.bits[i]
	}
	return Set{string(b)}
}

// Intersect returns s ∩ t.
func (s Set) Intersect(t Set) Set {
	b := append(make([]byte, 0, smallSet), s.bits[:min(len(s.bits), len(t.bits))]...)
	for i := range b {
		b[i] &= t.bits[i]
	}
	return trimmed(b)
}

// Minus returns s \ t.
func (s Set) Minus(t Set) Set {
	b := append(make([]byte, 0, smallSet), s.bits...)
	for i := range min(len(b), len(t.bits)) {
		b[i] &^= t.bits[i]
	}
	return trimmed(b)
}

// Meets reports whether s and t share a node.
func (s Set) Meets(t Set) bool {
	for i := range min(len(s.bits), len(t.bits)) {
		if s.bits[i]&t.bits[i] != 0 {
			return true
		}
	}
	return false
}

// SubsetOf reports whether s ⊆ t.
func (s Set) SubsetOf(t Set) bool {
	if len(s.bits) > len(t.bits) {
		return false
	}
	for i := range len(s.bits) {
		if s.bits[i]&^t.bits[i] != 0 {
			return false
		}
	}
	return true
}

// Empty reports whether s has no nodes.
func (s Set) Empty() bool { return s.bits == "" }

// Len returns the number of nodes in s.
func (s Set) Len() int {
	n := 0
	for i := range len(s.bits) {
		n += bits.OnesCount8(s.bits[i])
	}
	return n
}

// All yields the nodes of s in order.
func (s Set) All() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i := range len(s.bits) {
			for b := s.bits[i]; b != 0; b &= b - 1 {
				if !yield(Node(i<<3 + bits.TrailingZeros8(b))) {
					return
				}
			}
		}
	}
}

// Nodes lists the nodes of s in order.
func (s Set) Nodes() []Node { return slices.AppendSeq(make([]Node, 0, s.Len()), s.All()) }

// Compare orders sets as their lists of nodes are ordered.
func (s Set) Compare(t Set) int { return slices.Compare(s.Nodes(), t.Nodes()) }

// Names lists the names of the nodes of s, in node order.
func (s Set) Names(names []string) []string {
	listed := make([]string, 0, s.Len())
	for n := range s.All() {
		listed = append(listed, names[n])
	}
	return listed
}

// Relabel returns the set of to[n] for every n in s.
func (s Set) Relabel(to []Node) Set {
	nodes := s.Nodes()
	for i, n := range nodes {
		nodes[i] = to[n]
	}
	return SetOf(nodes...)
}

// closure returns from and all that it reaches by repeated steps.
func closure(size int, from Set, step func(a Node, visit func(Node))) Set {
	seen := make([]bool, size)
	found := from.Nodes()
	for _, n := range found {
		seen[n] = true
	}
	visit := func(n Node) {
		if !seen[n] {
			seen[n] = true
			found = append(found, n)
		}
	}
	for i := 0; i < len(found); i++ { //nolint:intrange // the list grows as it is walked
		step(found[i], visit)
	}
	return SetOf(found...)
}
