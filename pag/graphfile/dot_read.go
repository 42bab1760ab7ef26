package graphfile

import (
	"cmp"
	"fmt"
	"html"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/graph/formats/dot/ast"

	"github.com/dopag/dopag/pag"
)

type dotAttributes map[string]string

func (a dotAttributes) with(list []*ast.Attr) dotAttributes {
	all := dotAttributes{}
	maps.Copy(all, a)
	for _, attribute := range list {
		all[strings.ToLower(dotText(attribute.Key))] = dotText(attribute.Val)
	}
	return all
}

var dotUnescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", "\\\n", "")

func dotText(id string) string {
	if quoted, ok := strings.CutPrefix(id, `"`); ok {
		return html.UnescapeString(dotUnescape.Replace(quoted[:len(quoted)-1]))
	}
	return id
}

// A dotGraph has the nodes by their ids, since a label may come after the edges.
type dotGraph struct {
	ids   []string
	nodes map[string]dotAttributes
	edges []dotEdge
}

type dotEdge struct {
	from, to string
	marks    pag.Marks
}

var (
	dotComplaint = regexp.MustCompile(`^(\d+):\d+: error: `)
	numberedID   = regexp.MustCompile(`^n?\d+$`)
)

// readDOT names the nodes by their ids, as DoWhy does, unless those only number them.
func (d *draft) readDOT() error {
	file, err := dot.ParseString(d.text.Content)
	if err != nil {
		return fmt.Errorf("%s:%s", d.text.Name, dotComplaint.ReplaceAllString(err.Error(), "$1: this is not DOT: "))
	}
	if len(file.Graphs) != 1 {
		return d.text.Errorf(1, "there are %d graphs; keep one in a file", len(file.Graphs))
	}
	g := &dotGraph{nodes: map[string]dotAttributes{}}
	if g.read(file.Graphs[0].Stmts, nil, nil); len(g.edges) > mostEdges {
		return d.text.Errorf(1, "the graph passes the limit of %d edges", mostEdges)
	}
	labelled := !slices.ContainsFunc(g.ids, func(id string) bool { return !numberedID.MatchString(id) || g.nodes[id]["label"] == "" })
	own := labelled && strings.HasPrefix(d.text.Content, dotHeader)
	nodes := map[string]pag.Node{}
	for _, id := range g.ids {
		attributes, name := g.nodes[id], id
		if labelled {
			name = attributes["label"]
		}
		if nodes[id], err = d.declare(0, name); err != nil {
			return err
		}
		switch {
		case attributes["observed"] == "no", strings.Contains(attributes["style"], "dashed"), saysUnobserved(name, attributes["label"]):
			d.Hidden = d.Hidden.With(nodes[id])
		case own && attributes["shape"] == "box":
			d.Selection = d.Selection.With(nodes[id])
		}
	}
	for _, e := range g.edges {
		d.add(0, nodes[e.from], e.marks, nodes[e.to])
	}
	if !own {
		d.asDoWhyDoes()
	}
	return nil
}

// read takes in statements under some defaults, and returns the nodes that they mention.
func (g *dotGraph) read(statements []ast.Stmt, ofNodes, ofEdges dotAttributes) (ids []string) {
	vertex := func(v ast.Vertex, attributes []*ast.Attr) (members []string) {
		if group, ok := v.(*ast.Subgraph); ok {
			members = g.read(group.Stmts, ofNodes, ofEdges)
		} else {
			id := dotText(v.(*ast.Node).ID)
			if g.nodes[id] == nil {
				g.ids, g.nodes[id] = append(g.ids, id), ofNodes
			}
			g.nodes[id], members = g.nodes[id].with(attributes), []string{id}
		}
		ids = append(ids, members...)
		return members
	}
	for _, statement := range statements {
		switch s := statement.(type) {
		case *ast.AttrStmt:
			switch s.Kind {
			case ast.NodeKind:
				ofNodes = ofNodes.with(s.Attrs)
			case ast.EdgeKind:
				ofEdges = ofEdges.with(s.Attrs)
			}
		case *ast.NodeStmt:
			vertex(s.Node, s.Attrs)
		case *ast.Subgraph:
			vertex(s, nil)
		case *ast.EdgeStmt:
			left, attributes := vertex(s.From, nil), ofEdges.with(s.Attrs)
			for e := s.To; e != nil; e = e.To {
				right := vertex(e.Vertex, nil)
				if !strings.Contains(attributes["style"], "invis") { // which only helps the layout
					g.join(left, attributes.marks(e.Directed), right)
				}
				left = right
			}
		}
	}
	return ids
}

func (g *dotGraph) join(left []string, marks pag.Marks, right []string) {
	for _, from := range left {
		for _, to := range right {
			if len(g.edges) > mostEdges {
				return
			}
			g.edges = append(g.edges, dotEdge{from, to, marks})
		}
	}
}

// marks returns those that Graphviz would draw.
func (a dotAttributes) marks(directed bool) pag.Marks {
	dir := cmp.Or(a["dir"], map[bool]string{true: "forward", false: "none"}[directed])
	end := func(side, shape string) pag.Mark {
		switch {
		case dir != "both" && dir != side, shape == dotMarks[pag.Tail]:
			return pag.Tail
		case shape == dotMarks[pag.Circle]:
			return pag.Circle
		}
		return pag.Arrow
	}
	return pag.MarksOf(end("back", a["arrowtail"]), end("forward", a["arrowhead"]))
}

// saysUnobserved knows the name that DoWhy's examples give to what is hidden.
func saysUnobserved(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(strings.ToLower(name), "unobserved confounder") })
}

// asDoWhyDoes takes a graph of arrows for a causal diagram, whose nodes need not all be columns.
func (d *draft) asDoWhyDoes() {
	d.AbsentIsHidden = true
	d.takeArrowsAsDrawn()
}

// takeArrowsAsDrawn is for the formats of causal diagrams, which do not say their kind.
func (d *draft) takeArrowsAsDrawn() {
	if !slices.ContainsFunc(d.edges, func(e draftEdge) bool { return e.Marks != "-->" && e.Marks != "<--" && e.Marks != "<->" }) {
		d.Kind = DAG
	}
}
