package formula

import (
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

// notation is what differs between text and LaTeX.
type notation struct {
	symbol, name     func(string) string
	bar, times, sum  string
	open, close      string
	over             [3]string // before, between and after the parts of a quotient
	stackedQuotients bool
}

var plain = notation{
	symbol: strings.ToLower, name: quoteIfOdd,
	bar: " | ", times: " ", sum: "Σ", open: "[", close: "]", over: [3]string{"", " / ", ""},
}

var latex = notation{
	symbol: subscripted, name: func(name string) string { return `\text{` + escapeLaTeX.Replace(quoteIfConfusing(name)) + `}` },
	bar: ` \mid `, times: `\, `, sum: `\sum`, open: `\left[`, close: `\right]`, over: [3]string{`\frac{`, `}{`, `}`},
	stackedQuotients: true,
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

func subscripted(symbol string) string {
	if len(symbol) == 1 {
		return strings.ToLower(symbol)
	}
	return strings.ToLower(symbol[:1]) + "_{" + symbol[1:] + "}"
}

type printer struct {
	*notation
	strings.Builder
	names   []string
	symbols bool
	scopes  []pag.Set // the free variables, then those of each enclosing sum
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
		p.WriteString("P(" + p.list(f.Of, ","))
		if !f.Given.Empty() {
			p.WriteString(p.bar + p.list(f.Given, ", "))
		}
		p.WriteString(")")
	case Product:
		p.product(f)
	case Quotient:
		for i, part := range []Formula{f.Numerator, f.Denominator} {
			_, simple := part.(Prob)
			p.WriteString(p.over[i])
			p.bracketed(part, !simple && !p.stackedQuotients)
		}
		p.WriteString(p.over[2])
	case Sum:
		p.scopes = append(p.scopes, f.Over)
		p.WriteString(p.sum + "_{" + p.list(f.Over, ",") + "} ")
		_, quotient := f.Body.(Quotient)
		p.bracketed(f.Body, quotient && !p.stackedQuotients)
		p.scopes = p.scopes[:len(p.scopes)-1]
	}
}

// product brackets what would otherwise seem to take in the factors after it.
func (p *printer) product(factors Product) {
	if len(factors) == 0 {
		p.WriteString("1")
	}
	for i, factor := range factors {
		if i > 0 {
			p.WriteString(p.times)
		}
		switch factor.(type) {
		case Prob:
			p.formula(factor)
		case Quotient:
			p.bracketed(factor, !p.stackedQuotients)
		default:
			p.bracketed(factor, i < len(factors)-1)
		}
	}
}

func (p *printer) bracketed(f Formula, brackets bool) {
	if brackets {
		p.WriteString(p.open)
		defer p.WriteString(p.close)
	}
	p.formula(f)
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
		items[i] = spell(p.names[n]) + strings.Repeat("'", primes)
	}
	return strings.Join(items, comma)
}
