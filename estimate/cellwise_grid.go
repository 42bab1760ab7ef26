package estimate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/factor"
	"github.com/dopag/dopag/pag"
)

// MaxRows is the most combinations of levels at which an estimator is evaluated:
// those of its treatments, conditions and outcomes, and of what it bounds through.
const MaxRows = 200_000

// ErrTooManyRows means that a question has more than [MaxRows] combinations of levels.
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

// numbering returns a function that finds a combination on a, or gives -1.
func (a axis) numbering() func([]dataset.Level) int {
	numbers := factor.New(a.vars, a.cells, make([]float64, a.size))
	return numbers.Index
}

// find returns the cell of f that agrees with each combination, or -1.
func (a axis) find(f factor.Factor) []int32 { return f.Find(a.vars, a.cells, a.size) }

// levelsUpTo lists the first n levels of v.
func levelsUpTo(v dataset.Var, n int) axis {
	one := axis{vars: []dataset.Var{v}, size: n}
	for l := range n {
		one.cells = append(one.cells, dataset.Level(l))
	}
	return one
}

// everyLevel lists all combinations of the levels of s, in lexicographic order.
func everyLevel(t *dataset.Table, s pag.Set) axis {
	all := axis{size: 1}
	for _, v := range Columns(s) {
		all = all.times(levelsUpTo(v, len(t.Labels(v))))
	}
	return all
}

// occurring lists the combinations of the levels of s that some row has.
func occurring(t *dataset.Table, s pag.Set) axis {
	counts := t.Count(Columns(s)...)
	return axis{counts.Vars, len(counts.N), counts.Cells}
}

// checkRows refuses a grid with too many rows: every level of some variables, in so many combinations of the conditions.
func checkRows(t *dataset.Table, every, given pag.Set, conditions float64) error {
	all := every.Union(given)
	if rows := conditions * Combinations(t, every); rows > MaxRows {
		return fmt.Errorf("%w: %q have %.6g, and the limit is %d; ask about fewer variables or merge levels",
			ErrTooManyRows, all.Names(t.Names()), rows, MaxRows)
	}
	for _, v := range Columns(all) {
		if len(t.Labels(v)) == 0 {
			return fmt.Errorf("column %q has no values", t.Name(v))
		}
	}
	return nil
}

// Combinations returns the product of the numbers of levels.
func Combinations(t *dataset.Table, s pag.Set) float64 {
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

// Columns lists the columns of the nodes of s, in node order.
func Columns(s pag.Set) []dataset.Var {
	vars := make([]dataset.Var, 0, s.Len())
	for n := range s.All() {
		vars = append(vars, dataset.Var(n))
	}
	return vars
}

func nodes(vars ...dataset.Var) pag.Set {
	var s pag.Set
	for _, v := range vars {
		s = s.With(pag.Node(v))
	}
	return s
}
