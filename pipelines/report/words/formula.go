package words

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dopag/dopag/pipelines/result"
)

// Abbreviated is a formula in which a letter stands for each long list of variables that always occur together.
type Abbreviated struct {
	result.Formula
	Groups []Group
}

// Group is some variables, as the formula's text spells them, and the letter that stands for them.
type Group struct {
	Symbol    string
	Variables []string
}

// Legend says what the group's letter stands for, by at most so many names.
func (g Group) Legend(most int) string { return g.Symbol + " is " + list(g.Variables, most) }

// smallestGroup is the number of variables from which a letter is easier to read than their list.
const smallestGroup = 5

// notation finds the variables of a formula, with their primes, and the lists of them.
type notation struct{ variable, list *regexp.Regexp }

func newNotation(variable string) notation {
	variable = "(?:" + variable + ")'*"
	return notation{regexp.MustCompile(variable), regexp.MustCompile(variable + "(?:, ?" + variable + ")*")}
}

var notations = sync.OnceValues(func() (text, latex notation) {
	return newNotation(`"(?:[^"\\]|\\.)*"|[\pL\pN_.]+`), newNotation(`\\text\{(?:\\[a-z]+\{\}|\\.|[^\\{}])*\}|[a-z](?:_\{\d+\})?`)
})

// Abbreviate shortens a formula with many covariates.
func Abbreviate(f result.Formula) Abbreviated {
	if strings.Count(f.Text, ",") < smallestGroup-1 {
		return Abbreviated{Formula: f}
	}
	text, latex := notations()
	a := Abbreviated{Formula: f}
	taken, n := text.variable.FindAllString(f.Text, -1), 0
	for _, variables := range text.groups(f.Text) {
		symbol := "W"
		for slices.Contains(taken, symbol) {
			n++
			symbol = "W" + strconv.Itoa(n)
		}
		taken, a.Groups = append(taken, symbol), append(a.Groups, Group{symbol, variables})
	}
	a.Text = text.replace(f.Text, func(group int) string { return a.Groups[group].Symbol })
	if len(latex.groups(f.LaTeX)) == len(a.Groups) {
		a.LaTeX = latex.replace(f.LaTeX, func(group int) string { return `\text{` + a.Groups[group].Symbol + `}` })
	}
	return a
}

// groups returns the large sets of variables that are in just the same lists.
func (n notation) groups(formula string) (groups [][]string) {
	var variables []string
	lists := map[string]string{} // the numbers of those that each variable is in
	for i, list := range n.list.FindAllString(formula, -1) {
		for _, v := range n.variable.FindAllString(list, -1) {
			if lists[v] == "" {
				variables = append(variables, v)
			}
			lists[v] += strconv.Itoa(i) + " "
		}
	}
	place := map[string]int{}
	for _, v := range variables {
		g, seen := place[lists[v]]
		if !seen {
			g, place[lists[v]], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[g] = append(groups[g], v)
	}
	return slices.DeleteFunc(groups, func(g []string) bool { return len(g) < smallestGroup })
}

// replace puts each group's symbol at the end of the lists that have it.
func (n notation) replace(formula string, symbol func(group int) string) string {
	groupOf := map[string]int{}
	for g, variables := range n.groups(formula) {
		for _, v := range variables {
			groupOf[v] = g
		}
	}
	return n.list.ReplaceAllStringFunc(formula, func(list string) string {
		var kept, symbols []string
		for _, v := range n.variable.FindAllString(list, -1) {
			if g, grouped := groupOf[v]; !grouped {
				kept = append(kept, v)
			} else if !slices.Contains(symbols, symbol(g)) {
				symbols = append(symbols, symbol(g))
			}
		}
		if symbols == nil {
			return list
		}
		return strings.Join(append(kept, symbols...), ", ")
	})
}
