// Package formula holds expressions in the observed distribution: the answers
// of causal identification.
//
// A [Formula] is an immutable tree of [Prob], [Product], [Quotient] and [Sum].
// It is a function of the levels of its [Free] variables, and prints with [Text], [LaTeX] or [MathML].
package formula

import (
	"slices"
	"strconv"

	"github.com/dopag/dopag/pag"
)

// Formula is a [Prob], [Product], [Quotient] or [Sum]. Compare formulas with
// [Equal] or by their [Key], never with ==.
type Formula interface{ isFormula() }

// Prob is P(Of | Given) in the observed distribution. The two sets are disjoint.
type Prob struct{ Of, Given pag.Set }

// Product multiplies its factors. The empty product is 1. It must not be changed once it is built.
type Product []Formula

// Quotient is Numerator / Denominator.
type Quotient struct{ Numerator, Denominator Formula }

// Sum adds Body over all levels of the variables in Over. Within Body, these
// shadow any outer variables of the same nodes.
type Sum struct {
	Over pag.Set
	Body Formula
}

func (Prob) isFormula()     {}
func (Product) isFormula()  {}
func (Quotient) isFormula() {}
func (Sum) isFormula()      {}

// Free returns the variables on whose levels the value of f depends.
func Free(f Formula) pag.Set {
	if s, ok := f.(Sum); ok {
		return Free(s.Body).Minus(s.Over)
	}
	return collect(f, Free)
}

// Variables returns every variable in f, free or summed over.
func Variables(f Formula) pag.Set {
	if s, ok := f.(Sum); ok {
		return Variables(s.Body).Union(s.Over)
	}
	return collect(f, Variables)
}

func collect(f Formula, from func(Formula) pag.Set) pag.Set {
	var all pag.Set
	switch f := f.(type) {
	case Prob:
		all = f.Of.Union(f.Given)
	case Product:
		for _, factor := range f {
			all = all.Union(from(factor))
		}
	case Quotient:
		all = from(f.Numerator).Union(from(f.Denominator))
	}
	return all
}

// Map returns f with each of its sets of variables replaced.
func Map(f Formula, replace func(pag.Set) pag.Set) Formula {
	switch f := f.(type) {
	case Prob:
		return Prob{replace(f.Of), replace(f.Given)}
	case Product:
		factors := make(Product, len(f))
		for i, factor := range f {
			factors[i] = Map(factor, replace)
		}
		return factors
	case Quotient:
		return Quotient{Map(f.Numerator, replace), Map(f.Denominator, replace)}
	case Sum:
		return Sum{replace(f.Over), Map(f.Body, replace)}
	}
	return nil
}

// Equal reports whether f and g are the same tree. A nil formula equals only nil.
func Equal(f, g Formula) bool {
	switch f := f.(type) {
	case Product:
		g, ok := g.(Product)
		return ok && slices.EqualFunc(f, g, Equal)
	case Quotient:
		g, ok := g.(Quotient)
		return ok && Equal(f.Numerator, g.Numerator) && Equal(f.Denominator, g.Denominator)
	case Sum:
		g, ok := g.(Sum)
		return ok && f.Over == g.Over && Equal(f.Body, g.Body)
	}
	return f == g
}

// Key returns a short string that is the same exactly for [Equal] formulas, for use as a map key.
func Key(f Formula) string { return string(appendKey(nil, f)) }

func appendKey(key []byte, f Formula) []byte {
	switch f := f.(type) {
	case Prob:
		key = appendSet(appendSet(append(key, 'P'), f.Of), f.Given)
	case Product:
		key = append(key, '(')
		for _, factor := range f {
			key = appendKey(key, factor)
		}
		key = append(key, ')')
	case Quotient:
		key = appendKey(appendKey(append(key, '/'), f.Numerator), f.Denominator)
	case Sum:
		key = appendKey(appendSet(append(key, 'S'), f.Over), f.Body)
	}
	return key
}

func appendSet(key []byte, s pag.Set) []byte {
	for n := range s.All() {
		key = append(strconv.AppendInt(key, int64(n), 10), ',')
	}
	return append(key, ';')
}
