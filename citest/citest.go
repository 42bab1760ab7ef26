// Package citest asks whether X is independent of Y given Z.
//
// [Discrete] answers from a table and keeps its level where the table is sparse.
// [Oracle] answers from a graph. Both are a [Test], which is what a search takes.
// [Plain] gives the textbook statistic, for comparison with other tools.
package citest

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dopag/dopag/pag"
)

// Test answers questions of conditional independence. It is safe for concurrent use.
type Test interface {
	// Names returns the name of each node. The caller must not change them.
	Names() []string
	// Order lists the nodes in an order that owes nothing to their names, for breaking ties.
	Order() []pag.Node
	// Test asks whether x is independent of y given the other nodes, all distinct.
	// The result has the same bits for any order of x and y, and of given.
	Test(x, y pag.Node, given []pag.Node) Result
}

// Result is the outcome of one test.
type Result struct {
	Statistic float64
	DF        int
	P         float64
	Verdict   Verdict
}

// Verdict is what a test concludes.
type Verdict uint8

// The verdicts. Untestable is no evidence of independence.
const (
	Dependent Verdict = iota
	Independent
	Untestable
)

// String returns the verdict in words.
func (v Verdict) String() string {
	switch v {
	case Dependent:
		return "dependent"
	case Independent:
		return "independent"
	default:
		return "could not be tested"
	}
}

// Statistic names a measure of a table's distance from independence.
type Statistic string

// The statistics.
const (
	ChiSquared Statistic = "chi2" // Pearson's Σ (o-e)²/e
	GSquared   Statistic = "g2"   // the likelihood ratio 2 Σ o ln(o/e)
)

// Failing to reject means little with fewer informative rows than this for each degree of freedom.
const minRowsPerDF = 5

// judge gives the verdict on a p-value that rests on the given informative rows.
func judge(p, alpha float64, df int, rows int64) Verdict {
	switch {
	case df > 0 && p <= alpha:
		return Dependent
	case df == 0 || rows < minRowsPerDF*int64(df):
		return Untestable
	default:
		return Independent
	}
}

// survival returns the upper tail of the χ² distribution.
func survival(x float64, df int) float64 {
	switch df {
	case 0:
		return 1
	case 1:
		// The general routine takes microseconds here.
		return math.Erfc(math.Sqrt(x / 2))
	default:
		return distuv.ChiSquared{K: float64(df)}.Survival(x)
	}
}
