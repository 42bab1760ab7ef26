package expression

import (
	"fmt"
	"math"

	"github.com/expr-lang/expr/ast"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// text compiles a node to its label or, to compare it, to the one spelling of its value.
func (c *compiler) text(node ast.Node, byValue bool) textOf {
	if f, ok := choose(c, node, func(branch ast.Node) textOf { return c.text(branch, byValue) }); ok {
		return f
	}
	if name, _, ok := c.column(node); ok {
		i := c.input(name, Text)
		return func(r *Row) string {
			column := &r.Columns[i]
			code := column.Codes[r.Index]
			if r.missing = r.missing || column.Labels[code] == ""; byValue {
				return column.Values[code]
			}
			return column.Labels[code]
		}
	}
	if literal, ok := node.(*ast.StringNode); ok {
		text := cells.Clean(literal.Value)
		if byValue {
			text = c.Value(text)
		}
		return func(*Row) string { return text }
	}
	number, truth := c.number(node), c.kind(node) == Truth && !byValue
	return func(r *Row) string { return Spell(number(r), truth) }
}

// Spell returns the label of a number, or of a truth value.
func Spell(x float64, truth bool) string {
	if truth && !math.IsNaN(x) {
		return fmt.Sprint(x != 0)
	}
	return cells.Float(x, 64)
}
