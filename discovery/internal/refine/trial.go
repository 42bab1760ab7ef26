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
	// MaxRepairs is the most moves that follow a forced one.
	MaxRepairs = 6.0
	// Promising is the least that a new edge must gain, beyond its parameters' penalty, to be followed up.
	Promising = 1.5
	// Spare is how much penalty a trial may add by moving edges. If larger tables
	// fitted that much better, a new edge would show it.
	Spare  = 100.0
	Extend = 1.0
	Firm   = 3.0
)

var unlimited = math.Inf(1)

// tolerance is the rounding error of a difference of costs.
func (d *diagram) tolerance() float64 { return 1e-6 + 1e-13*d.tables.Rows }

// change returns what a move would add to the price of the pair's districts.
// It is forbidden if it is not allowed, or adds more than the spare penalty.
func (d *diagram) change(m move, before price, spare float64) price {
	if !d.permits(m) {
		return forbidden
	}
	defer d.rewind(len(d.trail))
	if d.apply(m); !d.sound(m) {
		return forbidden
	}
	return d.price(before.penalty+spare, m.a, m.b).minus(before)
}

// try appends the variants that come of forcing each other link on a pair.
// A pair is firm if no set came near to separating it.
func (d *diagram) try(found []variant, a, b pag.Node, firm, deep bool) []variant {
	now, before := d.link(a, b), d.price(unlimited, a, b)
	dependent := false
	for _, l := range links {
		grows := l&now == now
		// A hidden cause would also show as a direct one, whose tables are smaller.
		if l == now || now == absent && (l > hidden || l == hidden && !dependent) {
			continue
		}
		spare := Spare
		if now == absent {
			spare = d.tables.misfit([]pag.Node{a})
		}
		forced := move{a, b, l}
		change := d.change(forced, before, spare)
		v := variant{[]move{forced}, change.total()}
		dependent = dependent || change.misfit < -(change.penalty-d.tables.perEdge)*0.5/PerParameter-Promising
		switch {
		case math.IsInf(v.delta, 1):
			continue
		case !deep:
		case grows && v.delta > d.tables.perEdge-Promising:
		case l == absent && firm && v.delta > Firm*d.tables.perEdge:
		default:
			v = d.repair(v, change.penalty, l == absent || now == absent && Extend >= 1 || Extend >= 2)
		}
		if v.delta < d.tables.perEdge {
			found = append(found, v)
		}
	}
	return found
}

// repair lets the diagram around a forced move make the best of it, with or without new edges.
func (d *diagram) repair(v variant, penalty float64, extend bool) variant {
	defer d.rewind(0)
	forced := v.moves[0]
	d.apply(forced)
	unsettled, spare := []pag.Node{forced.a, forced.b}, Spare+max(-penalty, 0)
	for len(v.moves) <= int(MaxRepairs) {
		next, change := d.bestRepair(unsettled, forced, spare, extend)
		if change.total() >= -d.tolerance() {
			break
		}
		d.apply(next)
		v.moves, v.delta, spare = append(v.moves, next), v.delta+change.total(), spare-change.penalty
		unsettled = appendNew(unsettled, next.a, next.b)
	}
	return v
}

// bestRepair returns the move at an unsettled node that lowers the cost most.
func (d *diagram) bestRepair(unsettled []pag.Node, forced move, spare float64, extend bool) (best move, least price) {
	var window, others []pag.Node
	if extend {
		window = slices.Clone(unsettled)
		for _, v := range unsettled {
			window = appendNew(appendNew(window, d.parents[v]...), d.siblings[v]...)
		}
	}
	for i, b := range unsettled {
		others = d.neighbours(append(others[:0], window...), b)
		for _, a := range others {
			if slices.Contains(unsettled[:i+1], a) || pag.PairOf(a, b) == pag.PairOf(forced.a, forced.b) {
				continue
			}
			now, before := d.link(a, b), d.price(unlimited, a, b)
			for _, l := range links {
				if l == now || now == absent && l > hidden {
					continue
				}
				if change := d.change(move{a, b, l}, before, spare); change.total() < least.total()-d.tolerance() {
					best, least = move{a, b, l}, change
				}
			}
		}
	}
	return best, least
}

// follow makes a variant's moves and returns their exact effect on the cost, which is
// +Inf if one is not allowed. The pair's own districts do not tell all: a directed
// edge can change who causes whom within another.
func (d *diagram) follow(moves []move) float64 {
	var touched []pag.Node
	for _, m := range moves {
		touched = appendNew(touched, m.a, m.b)
	}
	for v, siblings := range d.siblings {
		if len(siblings) > 0 && slices.ContainsFunc(moves, func(m move) bool {
			return d.lineage.has(pag.Node(v), m.a) || d.lineage.has(pag.Node(v), m.b)
		}) {
			touched = append(touched, pag.Node(v))
		}
	}
	before := d.price(unlimited, touched...)
	for _, m := range moves {
		if d.apply(m); !d.sound(m) {
			return unlimited
		}
	}
	return d.price(unlimited, touched...).minus(before).total()
}
