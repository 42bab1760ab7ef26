package result

import (
	"encoding/json"
	"testing"

	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

func TestAStoredTreePrintsAsItsFormulaDid(t *testing.T) {
	p := func(of pag.Node, given ...pag.Node) formula.Prob {
		return formula.Prob{Of: pag.SetOf(of), Given: pag.SetOf(given...)}
	}
	inner := formula.Sum{Over: pag.SetOf(1), Body: formula.Product{p(2, 1, 4), p(1)}}
	for _, f := range []formula.Formula{formula.Product{}, inner, formula.Product{p(4), formula.Quotient{Numerator: inner, Denominator: p(4, 1)}}} {
		text, _ := json.Marshal(FormulaOf(f, []string{"unused", "Offer", "Spend", "other", "Age"}))
		var stored Formula
		if err := json.Unmarshal(text, &stored); err != nil || formula.Text(stored.Estimand(), stored.Variables) != stored.Text {
			t.Errorf("%s came back as %v, %v", text, stored.Estimand(), err)
		}
	}
	if damaged := (Formula{Variables: []string{"A"}, Tree: &Term{Of: []uint16{1}}}); damaged.Estimand() != nil {
		t.Error("a tree with an unnamed variable was accepted")
	}
}
