package graphfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/dopag/dopag/pag"
)

// jsonGraph is the graph of a result file, with room for unobserved nodes.
type jsonGraph[Edge any] struct {
	Nodes     []string `json:"nodes"`
	Hidden    []string `json:"hidden,omitempty"`
	Selection []string `json:"selection,omitempty"`
	Edges     []Edge   `json:"edges"`
}

type jsonEdge struct {
	From  string `json:"from"`
	Marks string `json:"marks"`
	To    string `json:"to"`
}

func (d *draft) readJSON() error {
	var top struct {
		jsonGraph[json.RawMessage]
		Graph *jsonGraph[json.RawMessage] `json:"graph"`
	}
	if err := json.Unmarshal([]byte(d.text.Content), &top); err != nil {
		return d.jsonError(err)
	}
	g := top.jsonGraph
	if top.Graph != nil {
		if g = *top.Graph; d.Kind == DAG { // a result's graph is no diagram, whatever the caller hopes
			d.Kind = PAG
		}
	}
	if g.Nodes == nil || g.Edges == nil {
		return d.text.Errorf(1, `expected the lists "nodes" and "edges", at the top or under "graph"`)
	}
	line := d.text.LineAt(strings.Index(d.text.Content, `"nodes"`))
	for _, name := range g.Nodes {
		if _, err := d.declare(line, name); err != nil {
			return err
		}
	}
	var err error
	if d.Hidden, err = d.lookupAll(line, g.Hidden); err != nil {
		return err
	}
	if d.Selection, err = d.lookupAll(line, g.Selection); err != nil {
		return err
	}
	return d.readJSONEdges(g.Edges)
}

func (d *draft) lookupAll(line int, names []string) (pag.Set, error) {
	var found pag.Set
	for _, name := range names {
		node, err := d.lookup(line, name)
		if err != nil {
			return pag.Set{}, err
		}
		found = found.With(node)
	}
	return found, nil
}

// readJSONEdges finds each edge's line by looking for its text.
func (d *draft) readJSONEdges(edges []json.RawMessage) error {
	line, rest := 1, d.text.Content
	for _, raw := range edges {
		before, _, _ := strings.Cut(rest, string(raw))
		line, rest = line+strings.Count(before, "\n"), rest[len(before):]
		var e jsonEdge
		if json.Unmarshal(raw, &e) != nil {
			return d.text.Errorf(line, `expected an edge such as {"from": "A", "marks": "o->", "to": "B"}`)
		}
		if err := d.join(line, e.From, e.Marks, e.To); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) jsonError(err error) error {
	if fault, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return d.text.Errorf(d.text.LineAt(int(fault.Offset)), `a JSON %s does not belong here; a graph is {"nodes": ["A", ...], "edges": [...]}`, fault.Value)
	}
	line := 1
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		line = d.text.LineAt(int(fault.Offset) - 1)
	}
	return d.text.Errorf(line, "%w", err)
}

func writeJSON(out *bytes.Buffer, f File) error {
	names := f.Graph.Names()
	g := jsonGraph[jsonEdge]{names, f.Hidden.Names(names), f.Selection.Names(names), []jsonEdge{}}
	for _, e := range f.Graph.Edges() {
		g.Edges = append(g.Edges, jsonEdge{names[e.From], string(e.Marks), names[e.To]})
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(g)
}
