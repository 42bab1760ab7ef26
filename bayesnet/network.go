// Package bayesnet holds discrete Bayesian networks: the ground truth on which
// to try a causal analysis before trusting it.
//
// A [Network] comes from [Load], [ReadBIF] or [New]. Its structure shows in
// [Network.Factorisation], [Network.LocalIndependencies] and
// [Network.Separated]. [Network.Infer] answers a query exactly, and
// [Network.Sample] and [Network.WriteSample] draw rows from it.
//
// Edges are read as causal: an intervention replaces a variable's table and
// leaves the others as they are.
package bayesnet

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

// maxCells is the most probabilities that a network's tables, or one answer, may hold.
const maxCells = 1 << 24

// Variable is a node with its conditional probability table.
type Variable struct {
	Name    string
	Labels  []string
	Parents []pag.Node
	// Table has a row of len(Labels) probabilities for each combination of the
	// parents' levels. The last parent changes fastest.
	Table []float64
}

// Network is an immutable Bayesian network. Node i is its i-th variable.
type Network struct {
	variables []Variable
	dag       *pag.Graph
	order     []pag.Node // parents first
}

// New checks the variables and joins them in a network. A row that misses 1
// only by rounding is scaled to sum to 1. A cycle gives a [pag.IllegalError].
func New(variables []Variable) (*Network, error) {
	if len(variables) == 0 {
		return nil, errors.New("the network has no variables")
	}
	n := &Network{variables: make([]Variable, len(variables))}
	names := make([]string, len(variables))
	for i, v := range variables {
		if err := checkLabels(v.Name, v.Labels); err != nil {
			return nil, err
		}
		names[i] = v.Name
		n.variables[i] = Variable{v.Name, slices.Clone(v.Labels), slices.Clone(v.Parents), slices.Clone(v.Table)}
	}
	if name, ok := repeated(names); ok {
		return nil, fmt.Errorf("two variables are named %q; rename one", name)
	}
	n.dag = pag.New(names)
	for node := range n.dag.Nodes() {
		if err := n.addParents(node); err != nil {
			return nil, err
		}
		if err := n.normaliseTable(node); err != nil {
			return nil, err
		}
	}
	var cycle []pag.Node
	if n.order, cycle = n.dag.CausalOrder(); cycle != nil {
		return nil, n.cycleError(cycle...)
	}
	return n, nil
}

func repeated[T comparable](items []T) (item T, ok bool) {
	seen := make(map[T]bool, len(items))
	for _, each := range items {
		if seen[each] {
			return each, true
		}
		seen[each] = true
	}
	return item, false
}

func checkLabels(name string, labels []string) error {
	if name == "" {
		return errors.New("a variable has no name")
	}
	if len(labels) == 0 || len(labels) > int(dataset.Missing) {
		return fmt.Errorf("%s has %d levels; it needs 1 to %d", name, len(labels), dataset.Missing)
	}
	if slices.Contains(labels, "") {
		return fmt.Errorf("a level of %s has no label", name)
	}
	if strings.ContainsAny(name+strings.Join(labels, ""), "\r\n") {
		return fmt.Errorf("the name or a label of %q holds a line break", name)
	}
	if label, ok := repeated(labels); ok {
		return fmt.Errorf("%s has the level %q twice; rename one", name, label)
	}
	return nil
}

func (n *Network) addParents(child pag.Node) error {
	v := n.variables[child]
	for _, parent := range v.Parents {
		switch {
		case parent < 0 || int(parent) >= n.Len():
			return fmt.Errorf("%s has the parent %d, but nodes run from 0 to %d", v.Name, parent, n.Len()-1)
		case parent == child:
			return n.cycleError(child, child)
		case n.dag.Is(child, "-->", parent):
			return n.cycleError(parent, child, parent)
		case n.dag.Adjacent(parent, child):
			return fmt.Errorf("%s has the parent %s twice", v.Name, n.dag.Name(parent))
		}
		n.dag.Add(parent, "-->", child)
	}
	return nil
}

func (n *Network) cycleError(cycle ...pag.Node) error {
	return &pag.IllegalError{Kind: "DAG", Why: "it has the cycle " + strings.Join(n.namesOf(cycle), " --> "), Nodes: cycle}
}

func (n *Network) normaliseTable(node pag.Node) error {
	v := n.variables[node]
	if want := cellCount(n.sizes(n.family(node))); len(v.Table) != want {
		return fmt.Errorf("the table of %s has %d probabilities, but its levels and parents need %d", v.Name, len(v.Table), want)
	}
	for row := range slices.Chunk(v.Table, len(v.Labels)) {
		if err := normalise(row); err != nil {
			return fmt.Errorf("a row of %s %w", v.Name, err)
		}
	}
	return nil
}

// normalise scales a row that is a distribution but for rounding. The error is a predicate.
func normalise(row []float64) error {
	var sum float64
	for _, p := range row {
		if p < 0 || math.IsNaN(p) {
			return fmt.Errorf("holds %v, which is no probability", p)
		}
		sum += p
	}
	miss := math.Abs(sum - 1)
	if miss < 1e-12 { // Scaling again would change a network each time that it is saved and loaded.
		return nil
	}
	if miss > roundingAllowance(row) {
		return fmt.Errorf("sums to %.10g; its probabilities must sum to 1", sum)
	}
	for i := range row {
		row[i] /= sum
	}
	return nil
}

// roundingAllowance is just under half a unit in the last decimal for each
// entry, kept between 0.001 and 0.02. So 0.33, 0.33, 0.33 passes and 0.6, 0.39 does not.
func roundingAllowance(row []float64) float64 {
	decimals := 2
	for _, p := range row {
		_, fraction, _ := strings.Cut(strconv.FormatFloat(p, 'f', -1, 64), ".")
		decimals = max(decimals, len(fraction))
	}
	return 1e-9 + min(max(0.49*float64(len(row))*math.Pow10(-decimals), 0.001), 0.02)
}

// Len returns the number of variables.
func (n *Network) Len() int { return len(n.variables) }

// Names returns the variables' names. The caller must not change them.
func (n *Network) Names() []string { return n.dag.Names() }

// Labels returns the labels of a node's levels. The caller must not change them.
func (n *Network) Labels(node pag.Node) []string { return n.variables[node].Labels }

// Variables returns a list that [New] accepts. The caller may replace its
// fields, but must not write into the slices that they hold.
func (n *Network) Variables() []Variable { return slices.Clone(n.variables) }

// DAG returns a copy of the network's graph.
func (n *Network) DAG() *pag.Graph { return n.dag.Clone() }

// Lookup returns the nodes with the given names. The error suggests a name.
func (n *Network) Lookup(names ...string) (pag.Set, error) { return n.dag.Lookup(names...) }

// family lists a node's parents and then the node: the axes of its table.
func (n *Network) family(node pag.Node) []pag.Node {
	return append(slices.Clone(n.variables[node].Parents), node)
}

func (n *Network) sizes(nodes []pag.Node) []int {
	sizes := make([]int, len(nodes))
	for i, node := range nodes {
		sizes[i] = len(n.Labels(node))
	}
	return sizes
}

func (n *Network) namesOf(nodes []pag.Node) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = n.variables[node].Name
	}
	return names
}
