package formula_test

import (
	"encoding/xml"
	"html"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
)

func TestMathMLOfEveryKindOfFormula(t *testing.T) {
	shown := func(markup string) string {
		outline := strings.NewReplacer("<mfrac>", "frac:", "</mfrac>", ";", "</munder>", ";", "<msub>", "sub:").Replace(markup)
		return html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(outline, ""))
	}
	p := func(of pag.Node, given ...pag.Node) formula.Prob {
		return formula.Prob{Of: pag.SetOf(of), Given: pag.SetOf(given...)}
	}
	inner := formula.Sum{Over: pag.SetOf(0), Body: formula.Product{p(1, 0, 2), p(0)}}
	for want, f := range map[string]formula.Formula{
		"1":                   formula.Product{},
		"frac:P(y|x)P(x);":    formula.Quotient{Numerator: p(1, 0), Denominator: p(0)},
		"P(y|x) ×frac:1P(x);": formula.Product{p(1, 0), formula.Quotient{Numerator: formula.Product{}, Denominator: p(0)}},
		"∑sub:z12; [∑x′;P(y|x′,sub:z12)P(x′)] P(sub:z12|x)": formula.Sum{Over: pag.SetOf(2), Body: formula.Product{inner, p(2, 0)}},
	} {
		if got := shown(formula.MathML(f, []string{"X", "Y", "Z12"})); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNamesStayAsTypedInMathML(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := "n" + rapid.StringOfN(rapid.RuneFrom([]rune(`<>&\{}_^~$#%()[]=/aé`)), 0, 8, -1).Draw(t, "name")
		markup := formula.MathML(formula.Prob{Of: pag.SetOf(0)}, []string{name})
		var math struct {
			Text string `xml:"mtext"`
		}
		if err := xml.Unmarshal([]byte(markup), &math); err != nil || math.Text != name {
			t.Fatalf("got %s, %v", markup, err)
		}
	})
}
