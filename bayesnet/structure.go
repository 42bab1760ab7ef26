package bayesnet

import (
	"fmt"
	"strings"

	"github.com/dopag/dopag/pag"
)

// Factorisation writes the joint distribution as a product with parents before
// children, such as "P(A) P(B) P(C | A, B)".
func (n *Network) Factorisation() string {
	terms := make([]string, len(n.order))
	for i, node := range n.order {
		v := n.variables[node]
		terms[i] = fmt.Sprintf("P(%s%s)", v.Name, conditionedOn(n.namesOf(v.Parents)))
	}
	return strings.Join(terms, " ")
}

func conditionedOn(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return " | " + strings.Join(names, ", ")
}

// Parameters counts the free parameters: in each row, every probability but one.
func (n *Network) Parameters() int {
	count := 0
	for _, v := range n.variables {
		count += len(v.Table) - len(v.Table)/len(v.Labels)
	}
	return count
}

// Independence says that Node is independent of the nodes in Of, given those in Given.
type Independence struct {
	Node      pag.Node
	Of, Given pag.Set
}

// Text writes the independence as "A ⊥ B, C | D".
func (i Independence) Text(names []string) string {
	return fmt.Sprintf("%s ⊥ %s%s", names[i.Node], strings.Join(i.Of.Names(names), ", "), conditionedOn(i.Given.Names(names)))
}

// LocalIndependencies lists, in node order, that each variable is independent
// of its other non-descendants given its parents. A variable that has none is left out.
func (n *Network) LocalIndependencies() []Independence {
	var list []Independence
	all := n.dag.All()
	for node := range n.dag.Nodes() {
		parents := n.dag.Parents(node)
		if others := all.Minus(n.dag.Descendants(pag.SetOf(node))).Minus(parents); !others.Empty() {
			list = append(list, Independence{node, others, parents})
		}
	}
	return list
}

// Separated reports whether given d-separates x from y, which makes them
// independent whatever the tables hold. The three sets are disjoint.
func (n *Network) Separated(x, y, given pag.Set) bool { return n.dag.Separated(x, y, given) }
