package graphfile

import (
	"fmt"
	"slices"

	"github.com/dopag/dopag/internal/source"
	"github.com/dopag/dopag/internal/suggest"
	"github.com/dopag/dopag/pag"
)

// draft gathers what a reader finds, and makes the checks that all formats share.
type draft struct {
	File  // without its graph
	text  source.Text
	names []string
	nodes map[string]pag.Node
	edges []draftEdge
	// aliases has the names that stand behind those of a Tetrad file.
	aliases map[string]string
}

type draftEdge struct {
	pag.Edge
	line int
}

// declare adds a node, which must be new.
func (d *draft) declare(line int, name string) (pag.Node, error) {
	if name == "" {
		return 0, d.text.Errorf(line, "a node has no name")
	}
	if _, twice := d.nodes[name]; twice {
		return 0, d.text.Errorf(line, "the node %q is listed twice", name)
	}
	if d.nodes == nil {
		d.nodes = map[string]pag.Node{}
	}
	d.nodes[name], d.names = pag.Node(len(d.names)), append(d.names, name)
	return d.nodes[name], nil
}

func (d *draft) lookup(line int, name string) (pag.Node, error) {
	node, ok := d.nodes[name]
	if !ok {
		return 0, d.text.Errorf(line, "%.80q is not among the graph's nodes%s", name, suggest.Hint(name, d.names))
	}
	return node, nil
}

// join adds an edge in arrow notation between two declared nodes.
func (d *draft) join(line int, from, arrow, to string) error {
	marks, err := pag.ParseMarks(arrow)
	if err != nil {
		return d.text.Errorf(line, "%w", err)
	}
	a, err := d.lookup(line, from)
	if err != nil {
		return err
	}
	b, err := d.lookup(line, to)
	if err != nil {
		return err
	}
	d.add(line, a, marks, b)
	return nil
}

func (d *draft) add(line int, from pag.Node, marks pag.Marks, to pag.Node) {
	d.edges = append(d.edges, draftEdge{pag.Edge{From: from, Marks: marks, To: to}, line})
}

func (d *draft) file() (File, error) {
	if len(d.names) == 0 {
		return File{}, d.text.Errorf(1, "the graph has no nodes")
	}
	f := d.File
	if both := f.Hidden.Intersect(f.Selection); !both.Empty() {
		return File{}, d.text.Errorf(1, "%s is both hidden and a selection node; keep one", both.Names(d.names)[0])
	}
	f.Graph, f.name, f.lines = pag.New(d.names), d.text.Name, map[pag.Pair]int{}
	// In a causal diagram a pair can have both --> and <->, which a graph holds only with a node for the hidden cause.
	diagram := f.Kind == DAG || f.Kind == "" && !f.unobserved().Empty()
	var confounded []pag.Pair
	for _, e := range d.edges {
		pair := pag.PairOf(e.From, e.To)
		switch {
		case e.From == e.To:
			return File{}, d.text.Errorf(e.line, "an edge joins %s to itself", d.names[e.From])
		case diagram && e.Marks == "<->":
			confounded = append(confounded, pair)
		case !f.Graph.Adjacent(e.From, e.To):
			f.Graph.Add(e.From, e.Marks, e.To)
			f.lines[pair] = e.line
		case !f.Graph.Is(e.From, e.Marks, e.To):
			return File{}, d.secondEdge(f, e)
		}
	}
	slices.SortFunc(confounded, func(p, q pag.Pair) int { return slices.Compare([]pag.Node{p.A, p.B}, []pag.Node{q.A, q.B}) })
	return f.confound(slices.Compact(confounded)), nil
}

func (d *draft) secondEdge(f File, e draftEdge) error {
	remedy := "keep one edge for the pair"
	if e.Marks == "<->" || f.Graph.Is(e.From, "<->", e.To) {
		remedy += ", or draw the common cause as a hidden node"
	}
	first := f.Graph.Describe(e.From, e.To)
	if line := f.lines[pag.PairOf(e.From, e.To)]; line > 0 {
		first += fmt.Sprint(" on line ", line)
	}
	return d.text.Errorf(e.line, "%s %s %s contradicts %s; %s", d.names[e.From], e.Marks, d.names[e.To], first, remedy)
}
