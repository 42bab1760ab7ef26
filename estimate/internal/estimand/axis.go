package estimand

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

// Axis lists some combinations of the levels of some variables.
type Axis struct {
	Vars  []dataset.Var
	Size  int
	Cells []dataset.Level
}

// At returns the i-th combination.
func (a Axis) At(i int) []dataset.Level { return a.Cells[i*len(a.Vars):][:len(a.Vars):len(a.Vars)] }

// Set returns the variables.
func (a Axis) Set() pag.Set { return Nodes(a.Vars...) }

// Times pairs each combination of a with each of b, which changes fastest.
func (a Axis) Times(b Axis) Axis {
	both := Axis{Vars: slices.Concat(a.Vars, b.Vars), Size: a.Size * b.Size}
	both.Cells = make([]dataset.Level, 0, both.Size*len(both.Vars))
	for i := range a.Size {
		for j := range b.Size {
			both.Cells = append(append(both.Cells, a.At(i)...), b.At(j)...)
		}
	}
	return both
}

// Numbering returns a function that finds a combination on a, or gives -1.
func (a Axis) Numbering() func([]dataset.Level) int {
	numbers := factor.New(a.Vars, a.Cells, make([]float64, a.Size))
	return numbers.Index
}

// Find returns the cell of f that agrees with each combination, or -1.
func (a Axis) Find(f factor.Factor) []int32 { return f.Find(a.Vars, a.Cells, a.Size) }

// LevelsUpTo lists the first n levels of v.
func LevelsUpTo(v dataset.Var, n int) Axis {
	one := Axis{Vars: []dataset.Var{v}, Size: n}
	for l := range n {
		one.Cells = append(one.Cells, dataset.Level(l))
	}
	return one
}

// EveryLevel lists all combinations of the levels of s, in lexicographic order.
func EveryLevel(t *dataset.Table, s pag.Set) Axis {
	all := Axis{Size: 1}
	for _, v := range Columns(s) {
		all = all.Times(LevelsUpTo(v, len(t.Labels(v))))
	}
	return all
}

// Occurring lists the combinations of the levels of s that some row has.
func Occurring(t *dataset.Table, s pag.Set) Axis {
	counts := t.Count(Columns(s)...)
	return Axis{counts.Vars, len(counts.N), counts.Cells}
}

// CheckRows refuses a grid with too many rows: every level of some variables, in so many combinations of the conditions.
func CheckRows(t *dataset.Table, every, given pag.Set, conditions float64) error {
	all := every.Union(given)
	if rows := conditions * AnswerRows(t, every); rows > MaxRows {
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

// AnswerRows is [Combinations] with a measurement as one row, its mean. So it does not grow with the bins that more data bring.
func AnswerRows(t *dataset.Table, s pag.Set) float64 {
	for n := range s.All() {
		if t.Scale(dataset.Var(n)) == dataset.Numeric {
			s = s.Without(n)
		}
	}
	return Combinations(t, s)
}

// Combinations returns the product of the numbers of levels.
func Combinations(t *dataset.Table, s pag.Set) float64 {
	n := 1.0
	for v := range s.All() {
		n *= float64(len(t.Labels(dataset.Var(v))))
	}
	return n
}

// Columns lists the columns of the nodes of s, in node order.
func Columns(s pag.Set) []dataset.Var {
	vars := make([]dataset.Var, 0, s.Len())
	for n := range s.All() {
		vars = append(vars, dataset.Var(n))
	}
	return vars
}

// Nodes is the inverse of [Columns].
func Nodes(vars ...dataset.Var) pag.Set {
	var s pag.Set
	for _, v := range vars {
		s = s.With(pag.Node(v))
	}
	return s
}
