package refine

import (
	"math"
	"slices"

	"github.com/dopag/dopag/pag"
)

// variant is a diagram near the current one: the moves that lead there, and what they add to the cost.
type variant struct {
	moves []move
	delta float64
}

var (
	MaxRepairs = 6
	// A new edge that costs more than this at once is not followed up.
	Promising = 8.0
)

// tolerance is the rounding error of a difference of costs.
func (d *diagram) tolerance() float64 { return 1e-6 + 1e-13*d.tables.Rows }

// costAfter returns the cost of the pair's districts after a move, or +Inf if it is not allowed.
func (d *diagram) costAfter(m move) float64 {
	if !d.permits(m) {
		return math.Inf(1)
	}
	undo := d.apply(m)
	defer d.apply(undo)
	if m.link&^undo.link&^hidden != 0 && !d.sound(m) {
		return math.Inf(1)
	}
	return d.cost(m.a, m.b)
}

// trial forces one move, and then lets the diagram around it make the best of
// that. It leaves the diagram as it was.
func (d *diagram) trial(forced move) variant {
	delta := d.costAfter(forced) - d.cost(forced.a, forced.b)
	if math.IsInf(delta, 1) || d.link(forced.a, forced.b) == absent && delta > Promising {
		return variant{delta: math.Inf(1)}
	}
	moves, undos := []move{forced}, []move{d.apply(forced)}
	unsettled := []pag.Node{forced.a, forced.b}
	for len(moves) <= MaxRepairs {
		repair, gain := d.bestRepair(unsettled, forced)
		if gain <= d.tolerance() {
			break
		}
		moves, undos, delta = append(moves, repair), append(undos, d.apply(repair)), delta-gain
		unsettled = appendNew(unsettled, repair.a, repair.b)
	}
	d.undo(undos)
	return variant{moves, delta}
}

// bestRepair returns the move at an unsettled node that lowers the cost most.
func (d *diagram) bestRepair(unsettled []pag.Node, forced move) (best move, gain float64) {
	window := slices.Clone(unsettled)
	for _, v := range unsettled {
		window = appendNew(appendNew(window, d.parents[v]...), d.siblings[v]...)
	}
	var others []pag.Node
	for i, b := range unsettled {
		others = d.neighbours(append(others[:0], window...), b)
		for _, a := range others {
			if slices.Contains(unsettled[:i+1], a) || pag.PairOf(a, b) == pag.PairOf(forced.a, forced.b) {
				continue
			}
			now, before := d.link(a, b), d.cost(a, b)
			for _, l := range links {
				if l == now || now == absent && l > hidden {
					continue
				}
				if g := before - d.costAfter(move{a, b, l}); g > gain+d.tolerance() {
					best, gain = move{a, b, l}, g
				}
			}
		}
	}
	return best, gain
}

// follow makes a variant's moves and returns their exact effect on the cost, which is
// +Inf if one is not allowed. The pair's own districts do not tell all: a directed
// edge can change who causes whom within another.
func (d *diagram) follow(moves []move) (delta float64, undos []move) {
	var touched []pag.Node
	for _, m := range moves {
		touched = appendNew(touched, m.a, m.b)
	}
	for v, siblings := range d.siblings {
		if len(siblings) > 0 {
			touched = append(touched, pag.Node(v))
		}
	}
	before := d.cost(touched...)
	for _, m := range moves {
		if undos = append(undos, d.apply(m)); !d.sound(m) {
			return math.Inf(1), undos
		}
	}
	return d.cost(touched...) - before, undos
}
