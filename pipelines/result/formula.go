package result

import (
	"slices"

	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

// Formula is an estimand in two notations, and as the tree that they were written from.
type Formula struct {
	Text  string `json:"text"`
	LaTeX string `json:"latex"`
	// Variables are those of the tree, in the order in which they print.
	Variables []string `json:"variables,omitempty"`
	// Tree is missing from the results of early releases.
	Tree *Term `json:"tree,omitempty"`
}

// Term is the probability P(Of | Given) or, without Of, the product of Factors, summed over Sum and divided by Divisor.
// Its numbers are places in the formula's Variables.
type Term struct {
	Of      []uint16 `json:"of,omitempty"`
	Given   []uint16 `json:"given,omitempty"`
	Sum     []uint16 `json:"sum,omitempty"`
	Factors []Term   `json:"factors,omitempty"`
	Divisor *Term    `json:"divisor,omitempty"`
}

// FormulaOf gives the variables of f their names, and keeps nil.
func FormulaOf(f formula.Formula, names []string) *Formula {
	if f == nil {
		return nil
	}
	used := formula.Variables(f)
	return &Formula{formula.Text(f, names), formula.LaTeX(f, names), used.Names(names), new(termOf(f, used.Nodes()))}
}

func termOf(f formula.Formula, used []pag.Node) (t Term) {
	places := func(s pag.Set) (places []uint16) {
		for n := range s.All() {
			place, _ := slices.BinarySearch(used, n)
			places = append(places, uint16(place))
		}
		return places
	}
	switch f := f.(type) {
	case formula.Prob:
		t.Of, t.Given = places(f.Of), places(f.Given)
	case formula.Product:
		for _, factor := range f {
			t.Factors = append(t.Factors, termOf(factor, used))
		}
	case formula.Quotient:
		t.Factors, t.Divisor = []Term{termOf(f.Numerator, used)}, new(termOf(f.Denominator, used))
	case formula.Sum:
		t.Sum, t.Factors = places(f.Over), []Term{termOf(f.Body, used)}
	}
	return t
}

// Estimand returns the tree, in which node i is Variables[i], or nil if there is no sound one.
func (f Formula) Estimand() formula.Formula {
	if f.Tree == nil {
		return nil
	}
	tree := f.Tree.estimand()
	if nodes := formula.Variables(tree).Nodes(); len(nodes) > 0 && int(slices.Max(nodes)) >= len(f.Variables) {
		return nil
	}
	return tree
}

func (t Term) estimand() formula.Formula {
	set := func(places []uint16) (s pag.Set) {
		for _, place := range places {
			s = s.With(pag.Node(place))
		}
		return s
	}
	if len(t.Of) > 0 {
		return formula.Prob{Of: set(t.Of), Given: set(t.Given)}
	}
	product := formula.Product{}
	for _, factor := range t.Factors {
		product = append(product, factor.estimand())
	}
	var f formula.Formula = product
	if len(product) == 1 {
		f = product[0]
	}
	if len(t.Sum) > 0 {
		f = formula.Sum{Over: set(t.Sum), Body: f}
	}
	if t.Divisor != nil {
		f = formula.Quotient{Numerator: f, Denominator: t.Divisor.estimand()}
	}
	return f
}
