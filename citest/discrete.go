package citest

import (
	"sync"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

// discrete tests independence among the levels of a table, whose column i is node i, using the
// rows that are complete on the variables of each test.
//
// It combines three statistics. The saturated one finds any dependence: its G² is taken with exact
// factorials and centred on its exact mean given each stratum's margins, which keeps the level on sparse
// tables, and its χ² is Pearson's, capped by that G². The other two pool the strata, and so need far
// fewer rows to find a dependence that is alike in all of them, or that follows the order of the levels.
//
// If the table has sampling weights or units, it tests the weighted counts, divided by each test's design effect.
type discrete struct {
	table     *dataset.Table // the design's population, if there is a design
	design    *dataset.Design
	statistic Statistic
	alpha     float64
	rank      []int
	codings   []coding
}

// workspace is the memory of one test.
type workspace struct {
	strata
	pooling pooling
	effect  designEffect
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func newDiscrete(t *dataset.Table, s Statistic, alpha float64) *discrete {
	d := &discrete{table: t, statistic: s, alpha: alpha, rank: ranks(t), design: t.Design()}
	if d.design != nil {
		d.table = d.design.Population
	}
	for v := range dataset.Var(t.Width()) {
		d.codings = append(d.codings, newCoding(d.table, v))
		if d.design != nil {
			d.codings[v].orthogonalise(d.table, v)
		}
	}
	return d
}

// Names returns the names of the table's columns.
func (d *discrete) Names() []string { return d.table.Names() }

// Order returns the table's canonical order.
func (d *discrete) Order() []pag.Node {
	order := make([]pag.Node, len(d.rank))
	for n, i := range d.rank {
		order[i] = pag.Node(n)
	}
	return order
}

// Test implements [Test].
func (d *discrete) Test(x, y pag.Node, given []pag.Node) Result {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.count(d.table, d.rank, x, y, given)
	if d.design != nil {
		w.deflate(w.effect.estimate(d.design, w.vars, d.codings))
	}
	return d.combine(w)
}

// Work implements [Metered].
func (d *discrete) Work(x, y pag.Node, given []pag.Node) dataset.Work {
	const perCell = 40
	vars := append(make([]dataset.Var, 0, 16), dataset.Var(x), dataset.Var(y))
	for _, z := range given {
		vars = append(vars, dataset.Var(z))
	}
	counting, cells := d.table.CountWork(vars...)
	if d.design != nil {
		products := d.codings[x].size * d.codings[y].size
		if counting += dataset.Work(len(d.design.Mass) * (40 + 3*len(given) + 2*products)); d.design.Clustered {
			counting += dataset.Work(len(d.design.Ends) * products * products / 2)
		}
	}
	return max(dataset.WorkUnit, dataset.WorkUnit/2+counting+dataset.Work(perCell*cells))
}

// Below this p-value, no use of a result turns on how much smaller it is.
const overwhelming = 1e-20

// combine tests the counts in w by the smallest p-value of the components, with Šidák's correction.
// That holds although they are correlated, since each accepts in a convex set symmetric about zero.
func (d *discrete) combine(w *workspace) Result {
	best, rows := w.saturated(d.statistic)
	df, tried := best.DF, 1
	switch {
	case df <= 1:
	case best.P < overwhelming:
		tried = 3
	default:
		x, y := w.pair()
		for w.pooling.reset(&d.codings[x], &d.codings[y]); w.nextInformative(); {
			w.pooling.add(&w.strata)
		}
		trend, general := w.pooling.results()
		wider := df
		for _, r := range [...]Result{general, trend} {
			// With as many degrees of freedom, a component is the one before it over again.
			if r.DF == 0 || r.DF >= wider {
				continue
			}
			wider, tried = r.DF, tried+1
			if r.P = survival(r.Statistic, r.DF); r.P < best.P {
				best = r
			}
		}
	}
	best.P, best.Thin = sidak(best.P, tried), thin(df, rows)
	best.Verdict = best.at(d.alpha)
	return best
}

// sidak returns 1 - (1-p)^tests, without losing a small p.
func sidak(p float64, tests int) (some float64) {
	for range tests {
		some += float64(p * (1 - some))
	}
	return some
}
