// Package citest asks whether X is independent of Y given Z.
//
// [Sample] answers from a table: from the counts of labels, even where they are sparse, and from the values of numbers.
// [Oracle] answers from a graph. Both are a [Test], which is what a search takes.
// [Plain] gives the textbook statistic, for comparison with other tools.
package citest

import (
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/portable"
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

// Metered is a [Test] that knows its work in advance. A search counts any other's as one unit a test.
type Metered interface {
	Test
	Work(x, y pag.Node, given []pag.Node) dataset.Work
}

// Result is the outcome of one test.
type Result struct {
	// Statistic and DF are those of the component with the smallest p-value.
	Statistic float64
	DF        int
	// P allows for every component that was tried.
	P         float64
	Component Component
	Verdict   Verdict
	// Thin says that the table has too few rows for its size, so that the verdict could not have been Independent.
	Thin bool
}

// Component names the kind of dependence that a statistic looks for.
type Component uint8

// The components of a test of labels, and then those of a test with numbers.
const (
	Saturated Component = iota // any, by χ² or G² summed over the strata
	Pooled                     // the same in every stratum, by the Cochran–Mantel–Haenszel statistic
	Trend                      // also rising or falling with the levels, by Mantel's statistic

	Linear      // along a straight line
	Curved      // along any curve, or with any level
	Interaction // also of a sign that changes with a condition
)

// String returns the component's name.
func (c Component) String() string {
	return [...]string{"saturated", "pooled", "trend", "linear", "curved", "interaction"}[c]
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

// thin reports whether the informative rows are too few for a failure to reject to mean much.
func thin(df int, rows int64) bool {
	const minRowsPerDF = 5
	return df == 0 || rows < minRowsPerDF*int64(df)
}

// at gives the verdict at a level.
func (r Result) at(alpha float64) Verdict {
	switch {
	case r.DF > 0 && r.P <= alpha:
		return Dependent
	case r.Thin:
		return Untestable
	default:
		return Independent
	}
}

// survival returns the upper tail of the χ² distribution.
func survival(x float64, df int) float64 {
	if df == 0 {
		return 1
	}
	return portable.ChiSquaredSurvival(x, float64(df))
}
