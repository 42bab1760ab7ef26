// Package mathml typesets a result's formulas for a browser, which needs no script for MathML.
package mathml

import (
	"html"
	"strings"
	"unicode"
	"unicode/utf8"
)

// FromLaTeX translates what formula.LaTeX writes, and reports false for other LaTeX.
// Each outermost factor is a <math> element of its own, since browsers break no line within one.
func FromLaTeX(latex string) (markup string, ok bool) {
	p := parser{rest: latex}
	var out strings.Builder
	for p.rest != "" && !p.failed {
		out.WriteString(`<math displaystyle="true">`)
		if read := strings.TrimSuffix(latex, p.rest); strings.HasSuffix(read, `\, `) && strings.HasPrefix(p.rest, `\frac`) {
			// At the start of a line, the factors above would seem part of its numerator.
			out.WriteString("<mo>×</mo>")
		}
		out.WriteString(p.factor() + "</math> ")
	}
	return out.String(), !p.failed && latex != ""
}

type parser struct {
	rest   string
	failed bool
}

func (p *parser) take(token string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

// until reads items up to and including the closing token.
func (p *parser) until(closing string, item func() string) string {
	var out strings.Builder
	for !p.failed && !p.take(closing) {
		out.WriteString(item())
	}
	return out.String()
}

func (p *parser) factor() (markup string) {
	switch {
	case p.take("P("):
		markup = `<mi>P</mi><mo stretchy="false">(</mo>` + p.until(")", p.variable) + `<mo stretchy="false">)</mo>`
	case p.take(`\sum_{`):
		markup = `<munder><mo movablelimits="false" largeop="false" mathsize="1.5em">∑</mo><mrow>` + p.until("} ", p.variable) + "</mrow></munder>"
	case p.take(`\frac{`):
		markup = "<mfrac><mrow>" + p.until("}{", p.factor) + "</mrow><mrow>" + p.until("}", p.factor) + "</mrow></mfrac>"
	case p.take(`\left[`):
		markup = "<mrow><mo>[</mo>" + p.until(`\right]`, p.factor) + "<mo>]</mo></mrow>"
	case p.take("1"):
		markup = "<mn>1</mn>"
	default:
		p.failed = true
	}
	if p.take(`\, `) {
		markup += `<mspace width="0.2em"></mspace>`
	}
	return markup
}

// variable reads a variable with its primes, and the separator after it.
func (p *parser) variable() (markup string) {
	if p.take(`\text{`) {
		markup = "<mtext>" + html.EscapeString(p.until("}", p.character)) + "</mtext>"
	} else {
		symbol := p.character()
		p.failed = p.failed || strings.TrimFunc(symbol, unicode.IsLower) != ""
		markup = "<mi>" + symbol + "</mi>"
		if p.take("_{") {
			markup = "<msub>" + markup + "<mn>" + html.EscapeString(p.until("}", p.character)) + "</mn></msub>"
		}
	}
	for p.take("'") {
		markup += "<mtext>′</mtext>"
	}
	switch {
	case p.take(", "), p.take(","):
		markup += "<mo>,</mo>"
	case p.take(` \mid `):
		markup += `<mo stretchy="false" lspace="0.3em" rspace="0.3em">|</mo>`
	}
	return markup
}

var commands = [][2]string{
	{`textbackslash{}`, `\`}, {`textasciitilde{}`, "~"}, {`textasciicircum{}`, "^"},
	{`textless{}`, "<"}, {`textgreater{}`, ">"}, {`textbar{}`, "|"},
	{"{", "{"}, {"}", "}"}, {"_", "_"}, {"$", "$"}, {"&", "&"}, {"#", "#"}, {"%", "%"},
}

// character reads one character of a name.
func (p *parser) character() string {
	if p.take(`\`) {
		for _, c := range commands {
			if p.take(c[0]) {
				return c[1]
			}
		}
		p.failed = true
	}
	r, size := utf8.DecodeRuneInString(p.rest)
	p.rest, p.failed = p.rest[size:], p.failed || size == 0
	return string(r)
}
