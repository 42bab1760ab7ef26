package graphfile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dopag/dopag/pag"
)

// File is a graph as a file holds it, which need not be legal.
type File struct {
	Graph     *pag.Graph
	Hidden    pag.Set
	Selection pag.Set // variables by which the rows were selected
	Adjusted  pag.Set // what dagitty was told to adjust for, which says nothing of the graph
	// AbsentIsHidden says that a node without a column in the data is hidden, as DoWhy has it.
	AbsentIsHidden bool
	// Kind is what the file or its format says that it holds, if either does.
	Kind Kind
	// Unnamed is set for a matrix without names, whose nodes are called X1, X2, ...
	Unnamed bool

	name  string
	lines map[pag.Pair]int
}

// Kind is a way to read a graph's edges.
type Kind string

const (
	// Auto, like the empty Kind, goes by what the file says. Failing that, a graph
	// with circles is a PAG, one with hidden or selection nodes a DAG, and any other a MAG.
	Auto Kind = "auto"
	// PAG stands for a whole class of MAGs.
	PAG Kind = "pag"
	// MAG is a maximal ancestral graph, which every DAG is too.
	MAG Kind = "mag"
	// DAG is a causal diagram, in which <-> stands for a hidden common cause.
	DAG Kind = "dag"
)

// kinds lists the kinds.
func kinds() []Kind { return []Kind{Auto, PAG, MAG, DAG} }

// parseKind checks a kind's name.
func parseKind(name string) (Kind, error) { return parseChoice("graph kind", name, kinds()) }

// PAG returns the legal PAG of the observed variables, which keep their order.
// For a MAG or DAG that is the PAG of its class. An illegal graph gives a [pag.IllegalError].
func (f File) PAG(kind Kind) (*pag.Graph, error) {
	mag, err := f.MAG(kind)
	if err != nil {
		return nil, err
	}
	return pag.Class(mag), nil
}

// MAG returns a MAG with the independencies that the file implies among the
// observed variables, which keep their order. For a PAG that is one member of its class.
func (f File) MAG(kind Kind) (*pag.Graph, error) {
	kind, err := parseKind(string(kind))
	if err != nil {
		return nil, err
	}
	if kind == "" || kind == Auto {
		kind = f.kind()
	}
	switch kind {
	case PAG:
		if err := f.checkAllObserved("a PAG"); err != nil {
			return nil, f.locate(err)
		}
		if err := pag.CheckPAG(f.Graph); err != nil {
			return nil, f.locate(err)
		}
		return pag.Member(f.Graph), nil
	case DAG:
		f = f.withHiddenCauses()
		err = pag.CheckDAG(f.Graph)
	default:
		err = pag.CheckMAG(f.Graph)
	}
	switch {
	case err != nil:
		return nil, f.locate(err)
	case f.unobserved().Empty():
		return f.Graph.Clone(), nil
	case f.unobserved().Len() == f.Graph.Len():
		return nil, f.locate(errors.New("the graph has no observed variable"))
	}
	return pag.Project(f.Graph, f.Hidden, f.Selection), nil
}

// WithNames gives the nodes of an Unnamed file the names of the data's columns,
// in order. Any other file is returned as it is.
func (f File) WithNames(columns []string) (File, error) {
	if !f.Unnamed {
		return f, nil
	}
	if len(columns) != f.Graph.Len() {
		return File{}, f.locate(fmt.Errorf("the matrix has %d nodes and no names, but there are %d columns; add a header row of names", f.Graph.Len(), len(columns)))
	}
	f.Graph, f.Unnamed = f.Graph.Relabel(columns, f.Graph.All().Nodes()), false
	return f, nil
}

// Notice says what the file has that is not followed, or is empty.
func (f File) Notice() string {
	if f.Adjusted.Empty() {
		return ""
	}
	return fmt.Sprintf("the graph's file marks %s as adjusted, which is not followed: the formula decides what to adjust for; "+
		"to ask within the levels of a column, name it under `given`", f.Adjusted.InWords(f.Graph.Names()))
}

func (f File) unobserved() pag.Set { return f.Hidden.Union(f.Selection) }

func (f File) checkAllObserved(holder string) error {
	if names := f.unobserved().Names(f.Graph.Names()); len(names) > 0 {
		return fmt.Errorf("%s has only observed variables, but %s is a hidden or selection node", holder, names[0])
	}
	return nil
}

func (f File) kind() Kind {
	hasCircle := func(e pag.Edge) bool {
		left, right := e.Marks.Ends()
		return left == pag.Circle || right == pag.Circle
	}
	switch {
	case f.Kind != "" && f.Kind != Auto:
		return f.Kind
	case slices.ContainsFunc(f.Graph.Edges(), hasCircle):
		return PAG
	case !f.unobserved().Empty():
		return DAG
	}
	return MAG
}

// withHiddenCauses replaces each bidirected edge by a hidden parent of its two ends.
func (f File) withHiddenCauses() File {
	var pairs []pag.Pair
	plain := f.Graph.Clone()
	for _, e := range f.Graph.Edges() {
		if e.Marks == "<->" {
			pairs = append(pairs, pag.PairOf(e.From, e.To))
			plain.Remove(e.From, e.To)
		}
	}
	f.Graph = plain
	return f.confound(pairs)
}

// confound adds a hidden parent of each pair, named U1, U2, ... where those names are free.
func (f File) confound(pairs []pag.Pair) File {
	old := f.Graph.Names()
	names := slices.Clone(old)
	for number := 1; len(names) < len(old)+len(pairs); number++ {
		if name := fmt.Sprint("U", number); !slices.Contains(old, name) {
			names = append(names, name)
		}
	}
	f.Graph = f.Graph.Relabel(names, f.Graph.All().Nodes())
	for i, pair := range pairs {
		cause := pag.Node(len(old) + i)
		f.Graph.Add(cause, "-->", pair.A)
		f.Graph.Add(cause, "-->", pair.B)
		f.Hidden = f.Hidden.With(cause)
	}
	return f
}

// locate adds the file's name to an error, and the last line of the edges at fault.
func (f File) locate(err error) error {
	line := 0
	if illegal, ok := errors.AsType[*pag.IllegalError](err); ok {
		for i := 1; i < len(illegal.Nodes); i++ {
			line = max(line, f.lines[pag.PairOf(illegal.Nodes[i-1], illegal.Nodes[i])])
		}
	}
	switch {
	case f.name == "":
		return err
	case line == 0:
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return fmt.Errorf("%s:%d: %w", f.name, line, err)
}
