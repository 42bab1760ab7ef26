package robustness

import (
	"slices"

	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/pag"
)

// weakLinks is what the independences of the unshielded triples near a question say together: Fisher's C, as in Shipley's (2000)
// test of a graph. It is a χ² if their missing edges are truly absent, and larger if those are only weak.
type weakLinks struct{ c, df float64 }

func findWeakLinks(c *Case) weakLinks {
	seen := map[pag.Pair]bool{}
	var terms []float64
	for t := range c.PAG.Unshielded() {
		if pair := pag.PairOf(t.A, t.C); !seen[pair] && c.Scope.Meets(pag.SetOf(t.A, t.B, t.C)) {
			if s := separation(c.Evidence, t.A, t.C); s.DF > 0 {
				// A link that is not weak is for the check of the fit, and counts only as far as its threshold.
				terms = append(terms, -2*portable.Log(max(s.P, c.Fit.Threshold)))
			}
			seen[pair] = true
		}
	}
	slices.Sort(terms) // so that the order of the columns changes no bit
	return weakLinks{portable.Sum(terms), float64(2 * len(terms))}
}

func (w weakLinks) shown() bool {
	return w.df > 0 && portable.ChiSquaredSurvival(w.c, w.df) < suspicion
}
