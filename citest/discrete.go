package citest

import (
	"math"
	"sync"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

// Discrete tests independence in a table, whose column i is node i, using the
// rows that are complete on the variables of each test.
//
// Its G² is taken with exact factorials and centred on its exact mean given each
// stratum's margins, which keeps the level on sparse tables. Its χ² is Pearson's,
// capped by that G². On full tables both are close to the plain statistics.
type Discrete struct {
	table     *dataset.Table
	statistic Statistic
	alpha     float64
	rank      []int
}

var scratch = sync.Pool{New: func() any { return new(strata) }}

// New returns a test that finds dependence when p ≤ alpha.
func New(t *dataset.Table, s Statistic, alpha float64) *Discrete {
	return &Discrete{t, s, alpha, ranks(t)}
}

// Names returns the names of the table's columns.
func (d *Discrete) Names() []string { return d.table.Names() }

// Order returns the table's canonical order.
func (d *Discrete) Order() []pag.Node {
	order := make([]pag.Node, len(d.rank))
	for n, i := range d.rank {
		order[i] = pag.Node(n)
	}
	return order
}

// With more degrees of freedom than this, the χ² tail stays above the probability of a single table.
const fewDF = 6

// Test implements [Test].
func (d *Discrete) Test(x, y pag.Node, given []pag.Node) Result {
	s := scratch.Get().(*strata)
	var (
		r               Result
		rows            int64
		pearson, excess float64
		coarse          bool
	)
	for s.count(d.table, d.rank, x, y, given); s.next(); {
		if !s.informative() {
			continue
		}
		departure := s.departure()
		pearson += departure.pearson
		excess += departure.excess
		coarse = coarse || departure.coarse
		r.DF += s.df()
		rows += s.n
	}
	r.Statistic = max(0, float64(r.DF)+excess)
	if d.statistic != GSquared {
		r.Statistic = min(r.Statistic, pearson)
	}
	r.P = survival(r.Statistic, r.DF)
	if coarse && r.DF <= fewDF {
		// No exact test gives less than the probability of what was seen.
		r.P = max(r.P, s.probability())
	}
	r.Verdict = judge(r.P, d.alpha, r.DF, rows)
	scratch.Put(s)
	return r
}

// informative reports whether the stratum's margins leave room for evidence.
// If every unit has a level of its own, all tables are equally likely. If cells
// far outnumber units, visiting them would cost much and show little.
func (s *strata) informative() bool {
	const maxDFPerRow = 100
	return int64(max(len(s.rows), len(s.columns))) < s.n && int64(s.df()/maxDFPerRow) <= s.n
}

// probability returns the chance of the informative strata given their margins:
// the product of Π r! Π c! / (n! Π o!), taken as exp(-G²/2) and what Stirling's formula leaves.
func (s *strata) probability() float64 {
	var log float64
	for s.next() {
		if !s.informative() {
			continue
		}
		log -= s.gSquared()/2 + factorialRest(s.n)
		for _, r := range s.rows {
			log += factorialRest(r.total)
			for _, o := range s.counts.N[r.start:r.end] {
				log -= factorialRest(o)
			}
		}
		for _, y := range s.columns {
			log += factorialRest(s.totals[y])
		}
	}
	return min(1, math.Exp(log))
}
