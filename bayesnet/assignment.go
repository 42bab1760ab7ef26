package bayesnet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/suggest"
	"github.com/dopag/dopag/pag"
)

// Assignment gives levels to some nodes, as evidence or as an intervention.
type Assignment map[pag.Node]dataset.Level

// Nodes returns the nodes that have a level.
func (a Assignment) Nodes() pag.Set { return pag.SetOf(slices.Collect(maps.Keys(a))...) }

// ParseAssignment reads settings such as "Grade=g3", each split at its first '='.
func (n *Network) ParseAssignment(settings ...string) (Assignment, error) {
	a := Assignment{}
	for _, setting := range settings {
		name, label, hasLabel := strings.Cut(setting, "=")
		found, err := n.Lookup(name)
		if err != nil {
			return nil, err
		}
		node := found.Nodes()[0]
		if !hasLabel {
			return nil, fmt.Errorf("%s needs a level, as in %s=%s", name, name, n.Labels(node)[0])
		}
		level, err := n.variables[node].level(label)
		if err != nil {
			return nil, err
		}
		if earlier, ok := a[node]; ok && earlier != level {
			return nil, fmt.Errorf("%s is set to both %q and %q; keep one", name, n.Labels(node)[earlier], label)
		}
		a[node] = level
	}
	return a, nil
}

func (v Variable) level(label string) (dataset.Level, error) {
	i := slices.Index(v.Labels, label)
	if i < 0 {
		return 0, fmt.Errorf("%s has no level %q%s", v.Name, label, suggest.Hint(label, v.Labels))
	}
	return dataset.Level(i), nil
}

// Describe writes an assignment as "Grade=g3, SAT=s1", in node order.
func (n *Network) Describe(a Assignment) string {
	var settings []string
	for node := range a.Nodes().All() {
		settings = append(settings, n.dag.Name(node)+"="+n.Labels(node)[a[node]])
	}
	return strings.Join(settings, ", ")
}

func (n *Network) checkNodes(nodes []pag.Node) error {
	for _, node := range nodes {
		if node < 0 || int(node) >= n.Len() {
			return fmt.Errorf("there is no node %d in a network of %d variables", node, n.Len())
		}
	}
	return nil
}

func (n *Network) checkAssignment(a Assignment) error {
	nodes := slices.Sorted(maps.Keys(a))
	if err := n.checkNodes(nodes); err != nil {
		return err
	}
	for _, node := range nodes {
		if size := len(n.Labels(node)); int(a[node]) >= size {
			return fmt.Errorf("%s has %d levels, so none has the number %d", n.dag.Name(node), size, a[node])
		}
	}
	return nil
}

// intervene returns the network in which each node of do has lost its parents
// and always takes its given level.
func (n *Network) intervene(do Assignment) (*Network, error) {
	if err := n.checkAssignment(do); err != nil {
		return nil, err
	}
	// Removing edges keeps the causal order valid.
	cut := &Network{n.Variables(), n.DAG(), n.order}
	for node, level := range do {
		v := &cut.variables[node]
		for _, parent := range v.Parents {
			cut.dag.Remove(parent, node)
		}
		v.Parents, v.Table = nil, make([]float64, len(v.Labels))
		v.Table[level] = 1
	}
	return cut, nil
}
