package formula

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dopag/dopag/pag"
)

// Text writes f on one line, as in "Σ_{w} P(y | w, x) P(w)". Node i is called names[i].
//
// If every name is a capital letter, perhaps with digits, they print in lower
// case, as levels do in the papers. Otherwise all print as typed, quoted if they
// could be misread. A summed variable that shadows another is primed.
func Text(f Formula, names []string) string { return write(f, names, &plain) }

// LaTeX writes f for math mode, by the conventions of [Text].
func LaTeX(f Formula, names []string) string { return write(f, names, &latex) }

// MathML writes f for a browser, by the conventions of [Text]. Each outermost
// factor is a <math> element of its own, since browsers break no line within one.
func MathML(f Formula, names []string) string { return openMath + write(f, names, &mathML) + "</math>" }

const openMath = `<math displaystyle="true">`

// notation is what differs between text, LaTeX and MathML.
type notation struct {
	symbol, name           func(string) string
	one, prime, bar, times string
	comma                  [2]string // between what is asked for or summed over, and between conditions
	prob, sum, brackets    [2]string // before and after
	over                   [3]string // before, between and after the parts of a quotient
	stackedQuotients       bool
	// lineBreak follows each outermost factor or sum, and cross then precedes a quotient,
	// of whose numerator the factors on the line above would otherwise seem part.
	lineBreak, cross string
}

var plain = notation{
	symbol: strings.ToLower, name: quoteIfOdd, one: "1", prime: "'", bar: " | ", times: " ", comma: [2]string{",", ", "},
	prob: [2]string{"P(", ")"}, sum: [2]string{"Σ_{", "} "}, brackets: [2]string{"[", "]"}, over: [3]string{"", " / ", ""},
}

var latex = notation{
	symbol: subscripted("%s", "%s_{%s}"), name: func(name string) string { return `\text{` + escapeLaTeX.Replace(quoteIfConfusing(name)) + `}` },
	one: "1", prime: "'", bar: ` \mid `, times: `\, `, comma: [2]string{",", ", "},
	prob: [2]string{"P(", ")"}, sum: [2]string{`\sum_{`, "} "}, brackets: [2]string{`\left[`, `\right]`}, over: [3]string{`\frac{`, `}{`, `}`},
	stackedQuotients: true,
}

var mathML = notation{
	symbol: subscripted("<mi>%s</mi>", "<msub><mi>%s</mi><mn>%s</mn></msub>"),
	name:   func(name string) string { return "<mtext>" + html.EscapeString(quoteIfConfusing(name)) + "</mtext>" },
	one:    "<mn>1</mn>", prime: "<mtext>′</mtext>", comma: [2]string{"<mo>,</mo>", "<mo>,</mo>"},
	bar: `<mo stretchy="false" lspace="0.3em" rspace="0.3em">|</mo>`, times: `<mspace width="0.2em"></mspace>`,
	prob:     [2]string{`<mi>P</mi><mo stretchy="false">(</mo>`, `<mo stretchy="false">)</mo>`},
	sum:      [2]string{`<munder><mo movablelimits="false" largeop="false" mathsize="1.5em">∑</mo><mrow>`, "</mrow></munder>"},
	brackets: [2]string{"<mrow><mo>[</mo>", "<mo>]</mo></mrow>"},
	over:     [3]string{"<mfrac><mrow>", "</mrow><mrow>", "</mrow></mfrac>"}, stackedQuotients: true,
	lineBreak: "</math> " + openMath, cross: "<mo>×</mo>",
}

var (
	symbolic  = regexp.MustCompile(`^[A-Z][0-9]*$`)
	word      = regexp.MustCompile(`^[\pL\pN_.]+$`)
	confusing = regexp.MustCompile(`^$|^\pZ|\pZ$|\pZ\pZ|[,|'"\pC]`)

	escapeLaTeX = strings.NewReplacer(
		`\`, `\textbackslash{}`, `~`, `\textasciitilde{}`, `^`, `\textasciicircum{}`,
		`<`, `\textless{}`, `>`, `\textgreater{}`, `|`, `\textbar{}`,
		`{`, `\{`, `}`, `\}`, `_`, `\_`, `$`, `\$`, `&`, `\&`, `#`, `\#`, `%`, `\%`)
)

func quoteIfOdd(name string) string {
	if word.MatchString(name) {
		return name
	}
	return strconv.Quote(name)
}

func quoteIfConfusing(name string) string {
	if confusing.MatchString(name) {
		return strconv.Quote(name)
	}
	return name
}

// subscripted returns a function that writes a symbol by one format if it is a letter, and by another if digits follow.
func subscripted(letter, withDigits string) func(string) string {
	return func(symbol string) string {
		if symbol = strings.ToLower(symbol); len(symbol) == 1 {
			return fmt.Sprintf(letter, symbol)
		}
		return fmt.Sprintf(withDigits, symbol[:1], symbol[1:])
	}
}

type printer struct {
	*notation
	strings.Builder
	names   []string
	symbols bool
	scopes  []pag.Set // the free variables, then those of each enclosing sum
	depth   int       // in brackets and quotients
}

func write(f Formula, names []string, n *notation) string {
	symbols := !slices.ContainsFunc(names, func(name string) bool { return !symbolic.MatchString(name) })
	p := printer{notation: n, names: names, symbols: symbols, scopes: []pag.Set{Free(f)}}
	p.formula(f)
	return p.String()
}

func (p *printer) formula(f Formula) {
	switch f := f.(type) {
	case Prob:
		p.WriteString(p.prob[0] + p.list(f.Of, p.comma[0]))
		if !f.Given.Empty() {
			p.WriteString(p.bar + p.list(f.Given, p.comma[1]))
		}
		p.WriteString(p.prob[1])
	case Product:
		p.product(f)
	case Quotient:
		p.depth++
		for i, part := range []Formula{f.Numerator, f.Denominator} {
			_, simple := part.(Prob)
			p.WriteString(p.over[i])
			p.bracketed(part, !simple && !p.stackedQuotients)
		}
		p.WriteString(p.over[2])
		p.depth--
	case Sum:
		p.scopes = append(p.scopes, f.Over)
		p.WriteString(p.sum[0] + p.list(f.Over, p.comma[0]) + p.sum[1] + p.ifOutermost(p.lineBreak))
		_, quotient := f.Body.(Quotient)
		p.bracketed(f.Body, quotient && !p.stackedQuotients)
		p.scopes = p.scopes[:len(p.scopes)-1]
	}
}

// product brackets what would otherwise seem to take in the factors after it.
func (p *printer) product(factors Product) {
	if len(factors) == 0 {
		p.WriteString(p.one)
	}
	for i, factor := range factors {
		if i > 0 {
			p.WriteString(p.times + p.ifOutermost(p.lineBreak))
		}
		switch factor.(type) {
		case Prob:
			p.formula(factor)
		case Quotient:
			if i > 0 {
				p.WriteString(p.ifOutermost(p.cross))
			}
			p.bracketed(factor, !p.stackedQuotients)
		default:
			p.bracketed(factor, i < len(factors)-1)
		}
	}
}

func (p *printer) ifOutermost(text string) string {
	if p.depth > 0 {
		return ""
	}
	return text
}

func (p *printer) bracketed(f Formula, brackets bool) {
	if !brackets {
		p.formula(f)
		return
	}
	p.depth++
	p.WriteString(p.brackets[0])
	p.formula(f)
	p.WriteString(p.brackets[1])
	p.depth--
}

func (p *printer) list(s pag.Set, comma string) string {
	nodes := s.Nodes()
	items := make([]string, len(nodes))
	for i, n := range nodes {
		spell := p.name
		if p.symbols {
			spell = p.symbol
		}
		primes := -1
		for _, scope := range p.scopes {
			if scope.Has(n) {
				primes++
			}
		}
		items[i] = spell(p.names[n]) + strings.Repeat(p.prime, primes)
	}
	return strings.Join(items, comma)
}
