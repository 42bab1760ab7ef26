package words

import (
	"html"
	"slices"
	"strconv"

	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// Abbreviated is a formula in which a letter stands for each long list of variables that always occur together.
type Abbreviated struct {
	Text, MathML string
	Groups       []Group
}

// Group is some variables, and the letter that stands for them.
type Group struct {
	Symbol    string
	Variables []string
}

// Legend says what the group's letter stands for, by at most so many names.
func (g Group) Legend(most int) string { return g.Symbol + " is " + list(g.Variables, most) }

// smallestGroup is the number of variables from which a letter is easier to read than their list.
const smallestGroup = 5

// Abbreviate shortens a formula with many covariates. One that was stored without its tree shows as its text.
func Abbreviate(f result.Formula) Abbreviated {
	a, tree, names := Abbreviated{Text: f.Text}, f.Estimand(), slices.Clone(f.Variables)
	if tree == nil {
		a.MathML = "<code>" + html.EscapeString(f.Text) + "</code>"
		return a
	}
	// A name that is no symbol keeps the others as they were typed, which is how a legend lists them.
	const asTyped = ""
	groups := inseparable(tree)
	if len(groups) > 0 || formula.Text(tree, names) != f.Text {
		names = append(names, asTyped)
	}
	for _, group := range groups {
		symbol, node := "W", pag.Node(len(names))
		for n := 1; slices.Contains(names, symbol); n++ {
			symbol = "W" + strconv.Itoa(n)
		}
		a.Groups, names = append(a.Groups, Group{symbol, group.Names(names)}), append(names, symbol)
		tree = formula.Map(tree, func(s pag.Set) pag.Set {
			if s.Meets(group) {
				return s.Minus(group).With(node)
			}
			return s
		})
	}
	a.Text, a.MathML = formula.Text(tree, names), formula.MathML(tree, names)
	return a
}

// inseparable returns the large sets of variables that are in just the same lists of a formula.
func inseparable(f formula.Formula) []pag.Set {
	groups := []pag.Set{formula.Variables(f)}
	formula.Map(f, func(list pag.Set) pag.Set {
		var split []pag.Set
		for _, g := range groups {
			split = append(split, g.Intersect(list), g.Minus(list))
		}
		groups = slices.DeleteFunc(split, func(g pag.Set) bool { return g.Len() < smallestGroup })
		return list
	})
	return groups
}
