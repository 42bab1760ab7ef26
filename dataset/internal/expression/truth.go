package expression

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

type truthOf func(*Row) bool

var (
	orderings = map[string]func(x, y float64) bool{
		"<": func(x, y float64) bool { return x < y }, "<=": func(x, y float64) bool { return x <= y },
		">": func(x, y float64) bool { return x > y }, ">=": func(x, y float64) bool { return x >= y },
	}
	searches = map[string]func(text, part string) bool{"contains": strings.Contains, "startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix}
)

func not(holds truthOf) truthOf { return func(r *Row) bool { return !holds(r) } }

// truth compiles a condition. A number must be 1 or 0 to serve as one.
func (c *compiler) truth(node ast.Node) truthOf {
	switch node := node.(type) {
	case *ast.BoolNode:
		return func(*Row) bool { return node.Value }
	case *ast.UnaryNode:
		if c.kind(node) == Truth {
			return not(c.truth(node.Node))
		}
	case *ast.BinaryNode:
		if node.Operator != "??" && c.kind(node) == Truth {
			return c.relation(node)
		}
	}
	number := c.number(node)
	return func(r *Row) bool {
		x := number(r)
		if x != 0 && x != 1 && !r.missing {
			r.fail(fmt.Errorf("%s is %v, which is neither true nor false; compare it with something", node, x))
		}
		return x == 1
	}
}

func (c *compiler) relation(node *ast.BinaryNode) truthOf {
	if ordered := orderings[node.Operator]; ordered != nil {
		x, y := c.number(node.Left), c.number(node.Right)
		return func(r *Row) bool { return ordered(x(r), y(r)) }
	}
	if search := searches[node.Operator]; search != nil {
		text, part := c.text(node.Left, false), c.text(node.Right, false)
		return func(r *Row) bool { return search(text(r), part(r)) }
	}
	switch list, isList := node.Right.(*ast.ArrayNode); node.Operator {
	case "and", "&&":
		x, y := c.truth(node.Left), c.truth(node.Right)
		return func(r *Row) bool { return x(r) && y(r) }
	case "or", "||":
		x, y := c.truth(node.Left), c.truth(node.Right)
		return func(r *Row) bool { return x(r) || y(r) }
	case "==":
		return c.equal(node.Left, node.Right)
	case "!=":
		return not(c.equal(node.Left, node.Right))
	case "in":
		if isList {
			var each []truthOf
			for _, item := range list.Nodes {
				each = append(each, c.equal(node.Left, item))
			}
			return func(r *Row) bool { return slices.ContainsFunc(each, func(equal truthOf) bool { return equal(r) }) }
		}
	}
	c.unsupported(node)
	return nil
}

// equal compares values: as numbers if one side is computed as such, and otherwise as labels.
func (c *compiler) equal(left, right ast.Node) truthOf {
	if _, isNil := left.(*ast.NilNode); isNil {
		left, right = right, left
	}
	_, isNil := right.(*ast.NilNode)
	switch kind := max(c.kind(left), c.kind(right)); {
	case isNil:
		text := c.text(left, false)
		return func(r *Row) bool {
			_, present := attempt(r, text)
			return !present
		}
	case kind == Number, kind == Truth:
		x, y := c.number(left), c.number(right)
		return func(r *Row) bool { return x(r) == y(r) }
	}
	x, y := c.text(left, true), c.text(right, true)
	return func(r *Row) bool { return x(r) == y(r) }
}
