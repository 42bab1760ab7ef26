package graphfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/dopag/dopag/pag"
)

// ReadDiagram is [Read] for a causal diagram, in which a pair can have both --> and <->.
func ReadDiagram(r io.Reader, name string, format Format) (File, error) {
	return readAs(DAG, r, name, format)
}

// LoadDiagram is [ReadDiagram] from a path.
func LoadDiagram(path string, format Format) (File, error) { return load(path, format, ReadDiagram) }

// Diagram returns the file's causal diagram over its observed variables, with their names in order.
func (f File) Diagram() ([]string, pag.Diagram, error) {
	if err := f.checkDiagram(); err != nil {
		return nil, pag.Diagram{}, f.locate(err)
	}
	f = f.withHiddenCauses()
	if err := pag.CheckDAG(f.Graph); err != nil {
		return nil, pag.Diagram{}, f.locate(err)
	}
	return f.Graph.All().Minus(f.Hidden).Names(f.Graph.Names()), pag.LatentProjection(f.Graph, f.Hidden), nil
}

// IsDiagram reports whether the file looks like a causal diagram: it is a DAG, perhaps with hidden causes.
func (f File) IsDiagram() bool {
	_, _, err := f.Diagram()
	return err == nil && f.kind() != PAG && (f.kind() == DAG || pag.CheckDAG(f.Graph) == nil)
}

func (f File) checkDiagram() error {
	for _, e := range f.Graph.Edges() {
		if e.Marks != "-->" && e.Marks != "<->" {
			why := "it has the edge " + f.Graph.Describe(e.From, e.To) + "; draw that as --> or <->, or give the file as a graph, which stands for a class of diagrams"
			return &pag.IllegalError{Kind: "diagram", Why: why, Nodes: []pag.Node{e.From, e.To}}
		}
	}
	switch {
	case f.Kind == MAG || f.Kind == PAG:
		return fmt.Errorf("this is a %s, and its edges may be confounded; give it as `graph`, and not as a diagram", strings.ToUpper(string(f.Kind)))
	case !f.Selection.Empty():
		return fmt.Errorf("the rows are selected by %s, and effects cannot be identified under selection bias", f.Selection.InWords(f.Graph.Names()))
	case f.Hidden.Len() == f.Graph.Len():
		return errors.New("the diagram has no observed variable")
	}
	return nil
}

// EdgeError is a fault in one item of a list of edges.
type EdgeError struct {
	Index int
	Err   error
}

func (e *EdgeError) Error() string { return e.Err.Error() }
func (e *EdgeError) Unwrap() error { return e.Err }

// An arrow with a circle is found only to be refused. It needs its spaces, since a name can end in o.
var arrow = regexp.MustCompile(`<-+>|-+>|<-+|[→←↔]| (?:o-[o>-]|[<-]-o|---?) `)

// ParseDiagram reads a causal diagram from items such as "Z --> X", "X <-> Y", "A -> B <- C", or a lone name.
// A name in parentheses, wherever it stands, marks a hidden variable. A fault in an item is an [*EdgeError].
func ParseDiagram(items []string) (File, error) {
	d := &draft{File: File{Kind: DAG}}
	for i, item := range items {
		if err := d.readChain(item); err != nil {
			return File{}, &EdgeError{i, err}
		}
	}
	if len(d.names) == 0 {
		return File{}, errors.New("the diagram has no edges")
	}
	return d.file()
}

func (d *draft) readChain(item string) error {
	var nodes []pag.Node
	for _, name := range arrow.Split(item, -1) {
		name = strings.TrimSpace(name)
		hidden := strings.HasPrefix(name, "(") && strings.Index(name, ")") == len(name)-1
		if hidden {
			name = strings.TrimSpace(name[1 : len(name)-1])
		}
		if name == "" {
			return fmt.Errorf("%q lacks a name; write an edge as A --> B or A <-> B", item)
		}
		n, known := d.nodes[name]
		if !known {
			n, _ = d.declare(0, name) // it is new and has a name
		}
		if nodes = append(nodes, n); hidden {
			d.Hidden = d.Hidden.With(n)
		}
	}
	for i, drawn := range arrow.FindAllString(item, -1) {
		e := pag.Edge{From: nodes[i], Marks: "-->", To: nodes[i+1]}
		switch left, right := strings.ContainsAny(drawn, "<←↔"), strings.ContainsAny(drawn, ">→↔"); {
		case drawn[0] == ' ':
			return fmt.Errorf("%q is no edge of a diagram; write A --> B for a cause, or A <-> B for a hidden cause of both", item)
		case e.From == e.To:
			return fmt.Errorf("%q joins %s to itself", item, d.names[e.From])
		case left && right:
			e.Marks = "<->"
		case left:
			e.From, e.To = e.To, e.From
		}
		if e.Marks == "-->" && slices.Contains(d.edges, draftEdge{Edge: pag.Edge{From: e.To, Marks: "-->", To: e.From}}) {
			return fmt.Errorf("the diagram has the cycle %[1]s --> %[2]s --> %[1]s; keep one of the two edges, or write %[1]s <-> %[2]s for a hidden cause of both", d.names[e.To], d.names[e.From])
		}
		d.add(0, e.From, e.Marks, e.To)
	}
	return nil
}
