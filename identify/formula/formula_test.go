package formula_test

import (
	"fmt"
	"testing"

	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

const x, m, y pag.Node = 0, 1, 2

func prob(of pag.Node, given ...pag.Node) formula.Formula {
	return formula.Prob{Of: pag.SetOf(of), Given: pag.SetOf(given...)}
}

func sum(over pag.Node, factors ...formula.Formula) formula.Formula {
	return formula.Sum{Over: pag.SetOf(over), Body: formula.Product(factors)}
}

func quotient(above, below formula.Formula) formula.Formula {
	return formula.Quotient{Numerator: above, Denominator: below}
}

var frontDoor = sum(m, prob(m, x), sum(x, prob(y, x, m), prob(x)))

func Example() {
	fmt.Println(formula.Text(frontDoor, []string{"X", "M", "Y"}))
	fmt.Println(formula.Text(frontDoor, []string{"Smoking", "Tar", "Lung cancer"}))
	fmt.Println(formula.LaTeX(frontDoor, []string{"X", "M1", "Y"}))
	// Output:
	// Σ_{m} P(m | x) Σ_{x'} P(y | x', m) P(x')
	// Σ_{Tar} P(Tar | Smoking) Σ_{Smoking'} P("Lung cancer" | Smoking', Tar) P(Smoking')
	// \sum_{m_{1}} P(m_{1} \mid x)\, \sum_{x'} P(y \mid x', m_{1})\, P(x')
}

var shapes = []struct {
	f           formula.Formula
	text, latex string
}{
	{formula.Product{}, "1", "1"},
	{formula.Prob{Of: pag.SetOf(m, y)}, "P(m,y)", "P(m,y)"},
	{prob(m, y), "P(m | y)", `P(m \mid y)`},
	{quotient(prob(x), prob(y)), "P(x) / P(y)", `\frac{P(x)}{P(y)}`},
	{quotient(prob(y), sum(y, prob(y))), "P(y) / [Σ_{y'} P(y')]", `\frac{P(y)}{\sum_{y'} P(y')}`},
	{formula.Product{sum(m, prob(m)), prob(y)}, "[Σ_{m} P(m)] P(y)", `\left[\sum_{m} P(m)\right]\, P(y)`},
	{sum(m, prob(m), prob(y)), "Σ_{m} P(m) P(y)", `\sum_{m} P(m)\, P(y)`},
	{formula.Product{quotient(prob(x), prob(m)), prob(y)}, "[P(x) / P(m)] P(y)", `\frac{P(x)}{P(m)}\, P(y)`},
	{formula.Product{prob(x), sum(x, prob(x), sum(x, prob(x)))}, "P(x) Σ_{x'} P(x') Σ_{x''} P(x'')", `P(x)\, \sum_{x'} P(x')\, \sum_{x''} P(x'')`},
}

func TestShapesPrintUnambiguously(t *testing.T) {
	names := []string{"X", "M", "Y"}
	for _, s := range shapes {
		if text, latex := formula.Text(s.f, names), formula.LaTeX(s.f, names); text != s.text || latex != s.latex {
			t.Errorf("got %s and %s, want %s and %s", text, latex, s.text, s.latex)
		}
	}
}

func TestKeyAndEqualTellShapesApart(t *testing.T) {
	for i, a := range shapes {
		for j, b := range shapes {
			if equal, sameKey := formula.Equal(a.f, b.f), formula.Key(a.f) == formula.Key(b.f); equal != (i == j) || sameKey != (i == j) {
				t.Errorf("%s and %s: Equal is %v, same Key is %v", a.text, b.text, equal, sameKey)
			}
		}
		if formula.Equal(a.f, nil) || formula.Equal(nil, a.f) {
			t.Errorf("%s equals nil", a.text)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	for _, c := range []struct{ of, given, text, latex string }{
		{"X", "x", "P(X | x)", `P(\text{X} \mid \text{x})`},
		{"Age", "AGE", "P(Age | AGE)", `P(\text{Age} \mid \text{AGE})`},
		{"a_b{", "=1+1", `P("a_b{" | "=1+1")`, `P(\text{a\_b\{} \mid \text{=1+1})`},
		{"a, b", "x'", `P("a, b" | "x'")`, `P(\text{"a, b"} \mid \text{"x'"})`},
		{`\end`, "<i>5%", `P("\\end" | "<i>5%")`, `P(\text{\textbackslash{}end} \mid \text{\textless{}i\textgreater{}5\%})`},
		{"größe", "a\nb", `P(größe | "a\nb")`, `P(\text{größe} \mid \text{"a\textbackslash{}nb"})`},
	} {
		f, names := prob(0, 1), []string{c.of, c.given}
		if text, latex := formula.Text(f, names), formula.LaTeX(f, names); text != c.text || latex != c.latex {
			t.Errorf("got %s and %s, want %s and %s", text, latex, c.text, c.latex)
		}
	}
}

func TestASumBindsItsVariablesOnlyWithin(t *testing.T) {
	if free, all := formula.Free(frontDoor), formula.Variables(frontDoor); free != pag.SetOf(x, y) || all != pag.SetOf(x, m, y) {
		t.Errorf("free variables %v of %v", free.Nodes(), all.Nodes())
	}
}
