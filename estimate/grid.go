package estimate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/factor"
	"github.com/dopag/dopag/pag"
)

// MaxRows is the most combinations of levels at which an estimand is evaluated:
// those of its treatments, conditions and outcomes, and of what it bounds through.
const MaxRows = 200_000

// ErrTooManyRows means that an estimand has more than [MaxRows] combinations of levels.
var ErrTooManyRows = errors.New("too many combinations of levels")

// axis lists some combinations of the levels of some variables.
type axis struct {
	vars  []dataset.Var
	size  int
	cells []dataset.Level
}

func (a axis) at(i int) []dataset.Level { return a.cells[i*len(a.vars):][:len(a.vars):len(a.vars)] }

func (a axis) set() pag.Set { return nodes(a.vars...) }

// times pairs each combination of a with each of b, which changes fastest.
func (a axis) times(b axis) axis {
	both := axis{vars: slices.Concat(a.vars, b.vars), size: a.size * b.size}
	both.cells = make([]dataset.Level, 0, both.size*len(both.vars))
	for i := range a.size {
		for j := range b.size {
			both.cells = append(append(both.cells, a.at(i)...), b.at(j)...)
		}
	}
	return both
}

// find returns the cell of f that agrees with each combination, or -1.
func (a axis) find(f factor.Factor) []int32 { return f.Find(a.vars, a.cells, a.size) }

// everyLevel lists all combinations of the levels of s, in lexicographic order.
func everyLevel(t *dataset.Table, s pag.Set) axis {
	all := axis{size: 1}
	for _, v := range columns(s) {
		one := axis{vars: []dataset.Var{v}, size: len(t.Labels(v))}
		for l := range one.size {
			one.cells = append(one.cells, dataset.Level(l))
		}
		all = all.times(one)
	}
	return all
}

// occurring lists the combinations of the levels of s that some row has.
func occurring(t *dataset.Table, s pag.Set) axis {
	counts := t.Count(columns(s)...)
	return axis{counts.Vars, len(counts.N), counts.Cells}
}

// checkRows refuses e if it has too many rows, with its conditions taking the
// given number of combinations.
func (e Estimand) checkRows(t *dataset.Table, conditions float64) error {
	if rows := conditions * combinations(t, e.asked().Minus(e.query.Given)); rows > MaxRows {
		return fmt.Errorf("%w: %q have %.6g, and the limit is %d; ask about fewer variables or merge levels",
			ErrTooManyRows, e.asked().Names(t.Names()), rows, MaxRows)
	}
	for _, v := range columns(e.asked()) {
		if len(t.Labels(v)) == 0 {
			return fmt.Errorf("column %q has no values", t.Name(v))
		}
	}
	return nil
}

func combinations(t *dataset.Table, s pag.Set) float64 {
	n := 1.0
	for v := range s.All() {
		n *= float64(len(t.Labels(dataset.Var(v))))
	}
	return n
}

// grid lays out the rows of an answer. A block is one combination of treatments
// and conditions, the latter changing faster, and has a row for each outcome.
type grid struct{ do, given, outcome axis }

func (g grid) blocks() axis { return g.do.times(g.given) }

func (g grid) rows() axis { return g.blocks().times(g.outcome) }
