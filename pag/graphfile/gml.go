package graphfile

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"regexp"
	"strings"
	"unicode"

	"github.com/dopag/dopag/internal/source"
	"github.com/dopag/dopag/pag"
)

// A gmlList is the keys and values between two brackets, in Himsolt's Graph Modelling Language.
type gmlList struct {
	line   int
	values map[string]string
	lists  map[string][]gmlList
}

var gmlComment = regexp.MustCompile(`(?m)^\s*#.*`)

func newGMLScanner(text source.Text) *source.Scanner {
	text.Content = gmlComment.ReplaceAllStringFunc(text.Content, func(comment string) string { return strings.Repeat("\n", strings.Count(comment, "\n")) })
	return source.NewScanner(text, "[", "]")
}

// readGMLList reads up to the closing bracket or, at depth 0, to the end.
func readGMLList(s *source.Scanner, depth int) gmlList {
	list := gmlList{s.Line, map[string]string{}, map[string][]gmlList{}}
	if depth > deepestGroup {
		s.Fail(s.Line, "lists are nested more than %d deep", deepestGroup)
	}
	for depth == 0 && s.Kind != source.End || depth > 0 && s.Until("]") {
		if key := strings.ToLower(s.Name("a key").Text); s.Accept("[") {
			list.lists[key] = append(list.lists[key], readGMLList(s, depth+1))
		} else {
			list.values[key] = html.UnescapeString(s.Name("a value").Text)
		}
	}
	return list
}

// readGML names the nodes by their labels, as NetworkX does.
func (d *draft) readGML() error {
	s := newGMLScanner(d.text)
	graphs := readGMLList(s, 0).lists["graph"]
	switch {
	case s.Err != nil:
		return s.Err
	case len(graphs) != 1:
		return d.text.Errorf(1, `expected one "graph [", but there are %d`, len(graphs))
	case graphs[0].values["directed"] != "1":
		return d.text.Errorf(graphs[0].line, `the graph lacks "directed 1", so its edges have no direction; add that if each runs from cause to effect`)
	}
	names := map[string]string{}
	for _, node := range graphs[0].lists["node"] {
		id, name := node.values["id"], cmp.Or(node.values["label"], node.values["id"])
		if _, twice := names[id]; twice {
			return d.text.Errorf(node.line, "two nodes have the id %q", id)
		}
		n, err := d.declare(node.line, name)
		if err != nil {
			return err
		}
		if names[id] = name; node.values["observed"] == "no" || saysUnobserved(name) {
			d.Hidden = d.Hidden.With(n)
		}
	}
	for _, edge := range graphs[0].lists["edge"] {
		from, to := edge.values["source"], edge.values["target"]
		if names[from] == "" || names[to] == "" {
			return d.text.Errorf(edge.line, "the edge from %q to %q needs a node with each id", from, to)
		}
		if err := d.join(edge.line, names[from], "-->", names[to]); err != nil {
			return err
		}
	}
	d.asDoWhyDoes()
	return nil
}

func writeGML(out *bytes.Buffer, f File) error {
	if f = f.withHiddenCauses(); f.Kind == MAG || f.Kind == PAG || pag.CheckDAG(f.Graph) != nil || !f.Selection.Empty() {
		return fmt.Errorf("the %s format holds only a causal diagram, without selection; write another format", GML)
	}
	out.WriteString("graph [\n  directed 1\n")
	for n := range f.Graph.Nodes() {
		fmt.Fprintf(out, "  node [ id %d label \"", n)
		for _, r := range f.Graph.Name(n) {
			if r > unicode.MaxASCII || unicode.IsControl(r) || strings.ContainsRune(`"&\`, r) {
				fmt.Fprintf(out, "&#%d;", r)
			} else {
				out.WriteRune(r)
			}
		}
		if out.WriteString(`"`); f.Hidden.Has(n) {
			out.WriteString(` observed "no"`)
		}
		out.WriteString(" ]\n")
	}
	for _, e := range f.Graph.Edges() {
		fmt.Fprintf(out, "  edge [ source %d target %d ]\n", e.From, e.To)
	}
	out.WriteString("]\n")
	return nil
}
