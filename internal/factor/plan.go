package factor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dopag/dopag/internal/coordinate"
)

// maxProducts is the most multiplications that one elimination may take.
const maxProducts = 1 << 24

// An elimination whose bound on the products passes this is not even started.
// Below it, sparse tables may do far better than their bound, so each join is
// counted before it is built.
const hopeless = 1 << 34

// ErrTooWide means that an elimination needs more than maxProducts.
var ErrTooWide = errors.New("too many variables are tied together to sum them out exactly")

// Eliminate multiplies factors and sums out every variable that is not in keep.
// The result's variables are keep, in that order; each must occur in a factor.
func Eliminate(factors []Factor, keep []coordinate.Var) (Factor, error) {
	p, err := NewPlan(factors, keep)
	if err != nil {
		return Factor{}, err
	}
	return p.Result(), nil
}

// Plan is an elimination that can be run again on other values in the same
// cells, with no searching and no allocation. It is not safe for concurrent use.
type Plan struct {
	inputs int
	steps  []step
	values [][]float64 // the inputs, the constant 1, then each step's output
	result Factor
}

// step adds left[l]·right[r] to output[out] for each of its products.
type step struct {
	left, right int
	products    []product
}

type product struct{ l, r, out int32 }

// NewPlan prepares [Eliminate].
func NewPlan(factors []Factor, keep []coordinate.Var) (*Plan, error) {
	for _, v := range keep {
		if !slices.ContainsFunc(factors, func(f Factor) bool { return slices.Contains(f.vars, v) }) {
			return nil, fmt.Errorf("variable %d is in no factor", v)
		}
	}
	joins, bound := bestSchedule(factors, keep)
	if bound > hopeless {
		return nil, fmt.Errorf("%w: up to %.2g products, and the limit is %d", ErrTooWide, bound, maxProducts)
	}
	tables := append(slices.Clone(factors), New(nil, nil, []float64{1}))
	p := &Plan{inputs: len(factors), values: make([][]float64, len(tables))}
	p.values[p.inputs] = tables[p.inputs].values
	budget := maxProducts
	for _, j := range joins {
		out, products, err := multiply(tables[j.left], tables[j.right], j.keep, budget)
		if err != nil {
			return nil, err
		}
		budget -= len(products)
		for _, used := range []int{j.left, j.right} {
			if used > p.inputs {
				tables[used] = Factor{}
			}
		}
		tables = append(tables, out)
		p.values = append(p.values, out.values)
		p.steps = append(p.steps, step{j.left, j.right, products})
	}
	inputs := make([][]float64, len(factors))
	for i, f := range factors {
		inputs[i] = f.values
	}
	p.result = tables[len(tables)-1]
	p.result.values = slices.Clone(p.Run(inputs))
	return p, nil
}

// Result returns the result for the factors that the plan was made from.
func (p *Plan) Result() Factor { return p.result }

// Run returns the values of Result's cells when the cells of the i-th factor
// hold inputs[i]. Every run returns the same slice.
func (p *Plan) Run(inputs [][]float64) []float64 {
	copy(p.values[:p.inputs], inputs)
	for i, s := range p.steps {
		left, right, out := p.values[s.left], p.values[s.right], p.values[p.inputs+1+i]
		clear(out)
		for _, t := range s.products {
			out[t.out] += float64(left[t.l] * right[t.r]) // unfused, for the same bits on every processor
		}
	}
	return p.values[len(p.values)-1]
}

// multiply lays out the product of a and b, summed down to keep.
func multiply(a, b Factor, keep []coordinate.Var, budget int) (Factor, []product, error) {
	shared := slices.DeleteFunc(slices.Clone(b.vars), func(v coordinate.Var) bool { return !slices.Contains(a.vars, v) })
	groups, groupOf := b.Marginal(shared)
	// The cells of b in group g are first[g]-1, next[first[g]-1]-1, and so on.
	first, next, size := make([]int32, groups.Len()), make([]int32, b.Len()), make([]int, groups.Len())
	for r, g := range slices.Backward(groupOf) {
		next[r], first[g] = first[g], int32(r+1)
		size[g]++
	}
	match, count := a.Match(groups), 0
	for _, g := range match {
		if g >= 0 {
			count += size[g]
		}
	}
	if count > budget {
		return Factor{}, nil, fmt.Errorf("%w: the limit is %d products", ErrTooWide, maxProducts)
	}

	out := Factor{vars: slices.Clone(keep), cells: newIndex(len(keep), 0)}
	products := make([]product, 0, count)
	fromA, fromB, cell := positions(a.vars, keep), positions(b.vars, keep), make([]coordinate.Level, len(keep))
	for l, g := range match {
		if g < 0 {
			continue
		}
		project(cell, a.Cell(l), fromA)
		for r := first[g] - 1; r >= 0; r = next[r] - 1 {
			products = append(products, product{int32(l), r, out.cells.add(project(cell, b.Cell(int(r)), fromB))})
		}
	}
	out.values = make([]float64, out.cells.size)
	return out, products, nil
}
