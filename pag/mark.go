package pag

import (
	"cmp"
	"fmt"
)

// Mark is one end of an edge.
type Mark uint8

// On an edge between A and B, an Arrow at B says that B is no cause of A, a
// Tail says that it is one, and a Circle leaves that open.
const (
	None Mark = iota // there is no edge
	Circle
	Arrow
	Tail
	wildcard
)

// String returns the mark's name.
func (m Mark) String() string { return [...]string{"none", "circle", "arrow", "tail", "any"}[m] }

// Marks is both ends of an edge in arrow notation, such as "o->" or "<->".
// In a pattern, '*' stands for any mark.
type Marks string

var markOf = [256]Mark{'o': Circle, '<': Arrow, '>': Arrow, '-': Tail, '*': wildcard}

// ParseMarks checks that text is an edge in arrow notation, without wildcards.
func ParseMarks(text string) (Marks, error) {
	if len(text) == 3 {
		if left, right := Marks(text).Ends(); MarksOf(left, right) == Marks(text) && left != None && right != None && left != wildcard && right != wildcard {
			return Marks(text), nil
		}
	}
	return "", fmt.Errorf("%q is no edge; write -->, o->, o-o, <->, --- or --o", text)
}

// MarksOf writes two ends in arrow notation.
func MarksOf(left, right Mark) Marks { return Marks([]byte{" o<-*"[left], '-', " o>-*"[right]}) }

// Ends returns the left and the right mark.
func (m Marks) Ends() (left, right Mark) { return markOf[m[0]], markOf[m[2]] }

// Edge is an edge with its marks, read from From to To.
type Edge struct {
	From  Node
	Marks Marks
	To    Node
}

// Pair is two nodes without a direction, the lower one first.
type Pair struct{ A, B Node }

// PairOf returns the pair of a and b.
func PairOf(a, b Node) Pair { return Pair{min(a, b), max(a, b)} }

// Compare orders pairs by their first node, and then by their second.
func (p Pair) Compare(q Pair) int { return cmp.Or(cmp.Compare(p.A, q.A), cmp.Compare(p.B, q.B)) }
