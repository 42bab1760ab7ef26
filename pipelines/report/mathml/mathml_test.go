package mathml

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

var tag = regexp.MustCompile(`<[^>]*>`)

func shown(markup string) string {
	outline := strings.NewReplacer("<mfrac>", "frac:", "</mfrac>", ";", "</munder>", ";", "<msub>", "sub:").Replace(markup)
	return strings.TrimSpace(html.UnescapeString(tag.ReplaceAllString(outline, "")))
}

func TestEveryKindOfFormula(t *testing.T) {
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
		if markup, ok := FromLaTeX(formula.LaTeX(f, []string{"X", "Y", "Z12"})); !ok || shown(markup) != want {
			t.Errorf("got %q, %v; want %q", shown(markup), ok, want)
		}
	}
}

func TestNamesStayAsTyped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := "n" + rapid.StringOfN(rapid.RuneFrom([]rune(`<>&\{}_^~$#%()[]=/aé`)), 0, 8, -1).Draw(t, "name")
		markup, ok := FromLaTeX(formula.LaTeX(formula.Prob{Of: pag.SetOf(0)}, []string{name}))
		var math struct {
			Text string `xml:"mtext"`
		}
		if err := xml.Unmarshal([]byte(markup), &math); !ok || err != nil || math.Text != name {
			t.Fatalf("got %s, %v, %v", markup, ok, err)
		}
	})
}

func TestOtherLaTeXIsRefused(t *testing.T) {
	for _, latex := range []string{"", "P(", "P(<)", `P(\text{a`, `\frac{1}{`, `\alpha`, `P(\text{\x})`, "P(x_{1", "<b>"} {
		if markup, ok := FromLaTeX(latex); ok {
			t.Errorf("%q gave %s", latex, markup)
		}
	}
}
