package expression

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/dopag/dopag/internal/portable"
	"github.com/dopag/dopag/internal/suggest"
)

var errDivision = errors.New("there is a division by zero; guard it, as in `b == 0 ? nil : a / b`, or leave such rows out with data.where")

// Each operation is a call of its own, so that no processor fuses a product with a sum.
var arithmetic = map[string]func(r *Row, x, y float64) float64{
	"+":  func(_ *Row, x, y float64) float64 { return x + y },
	"-":  func(_ *Row, x, y float64) float64 { return x - y },
	"*":  func(_ *Row, x, y float64) float64 { return float64(x * y) },
	"/":  dividing(func(x, y float64) float64 { return x / y }),
	"%":  dividing(modulo),
	"**": power,
	"^":  power,
}

func dividing(f func(x, y float64) float64) func(r *Row, x, y float64) float64 {
	return func(r *Row, x, y float64) float64 {
		if y == 0 {
			return r.fail(errDivision)
		}
		return f(x, y)
	}
}

// modulo has the sign of the divisor, as in Python, R and spreadsheets.
func modulo(x, y float64) float64 {
	remainder := math.Mod(x, y)
	if remainder != 0 && (remainder < 0) != (y < 0) {
		return remainder + y
	}
	return remainder
}

// power multiplies for a small whole exponent, so that 3 ** 2 is exactly 9.
func power(r *Row, x, y float64) float64 {
	const mostFactors = 64
	switch whole := y == math.Trunc(y); {
	case x == 0 && y < 0:
		return r.fail(errDivision)
	case whole && math.Abs(y) <= mostFactors:
		product := 1.0
		for range int(math.Abs(y)) {
			product = float64(product * x)
		}
		if y < 0 {
			return 1 / product
		}
		return product
	case x < 0:
		return r.fail(undefined{"a power", x})
	case x == 0, y == 0.5:
		return math.Sqrt(x)
	}
	return portable.Pow(x, y)
}

// undefined is a function outside its domain.
type undefined struct {
	function string
	argument float64
}

func (u undefined) Error() string {
	return fmt.Sprintf("%s of %v is undefined; guard it, as in `x > 0 ? log(x) : nil`, or leave such rows out with data.where", u.function, u.argument)
}

// A function takes one number.
type function struct {
	compute func(x float64) float64
	defined func(x float64) bool // nil for any
}

var (
	positive  = func(x float64) bool { return x > 0 }
	functions = map[string]function{
		"abs": {compute: math.Abs}, "ceil": {compute: math.Ceil}, "floor": {compute: math.Floor}, "round": {compute: math.Round},
		"exp": {compute: portable.Exp}, "log": {portable.Log, positive}, "log10": {logarithm(10), positive}, "log2": {logarithm(2), positive},
		"log1p": {portable.Log1p, func(x float64) bool { return x > -1 }}, "sqrt": {math.Sqrt, func(x float64) bool { return x >= 0 }},
	}
	extremes = map[string]func(x, y float64) float64{"min": math.Min, "max": math.Max}
)

// logarithm is exact at the powers of its base, so that floor(log10(1000)) is 3.
func logarithm(base float64) func(x float64) float64 {
	return func(x float64) float64 {
		y := portable.Log(x) / portable.Log(base)
		if whole := math.Round(y); math.Abs(y-whole) < 1e-9 && power(new(Row), base, whole) == x {
			return whole
		}
		return y
	}
}

func functionNames() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(functions)), maps.Keys(extremes))))
}

func constant(x float64) numberOf { return func(*Row) float64 { return x } }

// number compiles a node to a number. A truth value is 1 or 0, and a date its days since 1970.
func (c *compiler) number(node ast.Node) numberOf {
	if f, ok := choose(c, node, c.number); ok {
		return f
	}
	if name, _, ok := c.column(node); ok {
		return c.cell(name)
	}
	if c.kind(node) == Truth {
		holds := c.truth(node)
		return func(r *Row) float64 {
			if holds(r) {
				return 1
			}
			return 0
		}
	}
	switch node := node.(type) {
	case *ast.IntegerNode:
		return constant(float64(node.Value))
	case *ast.FloatNode:
		return constant(node.Value)
	case *ast.StringNode:
		days, ok := c.Date(node.Value)
		if !ok {
			c.failf("%s is text, where a number or a date is needed; a name with spaces stands in `backticks`", node)
		}
		return constant(days)
	case *ast.UnaryNode:
		x := c.number(node.Node)
		if node.Operator == "+" {
			return x
		}
		return func(r *Row) float64 { return -x(r) }
	case *ast.BinaryNode:
		operate, x, y := arithmetic[node.Operator], c.number(node.Left), c.number(node.Right)
		return func(r *Row) float64 { return operate(r, x(r), y(r)) }
	case *ast.BuiltinNode:
		return c.call(node.Name, node.Arguments)
	case *ast.CallNode:
		return c.call(node.Callee.String(), node.Arguments)
	}
	c.unsupported(node)
	return nil
}

func (c *compiler) cell(name string) numberOf {
	i := c.input(name, Number)
	return func(r *Row) float64 {
		column := &r.Columns[i]
		x := column.Numbers[r.Index]
		if !math.IsNaN(x) {
			return x
		}
		if label := column.Labels[column.Codes[r.Index]]; label != "" {
			return r.fail(fmt.Errorf("%s is %.60q, which is not a number; list it in data.missing_markers, replace it with data.recode, or set data.decimal", name, label))
		}
		r.missing = true
		return x
	}
}

func (c *compiler) call(name string, nodes []ast.Node) numberOf {
	f, known := functions[name]
	pick := extremes[name]
	switch {
	case !known && pick == nil:
		c.failf("there is no function %q%s", name, suggest.Hint(name, functionNames()))
		return nil
	case known && len(nodes) != 1:
		c.failf("%s takes one number", name)
		return nil
	case !known && len(nodes) < 2:
		c.failf("%s takes two or more numbers of one row", name)
		return nil
	}
	first := c.number(nodes[0])
	for _, node := range nodes[1:] {
		x, y := first, c.number(node)
		first = func(r *Row) float64 { return pick(x(r), y(r)) }
	}
	if !known {
		return first
	}
	return func(r *Row) float64 {
		x := first(r)
		if math.IsNaN(x) || f.defined != nil && !f.defined(x) {
			return r.fail(undefined{name, x})
		}
		return f.compute(x)
	}
}
