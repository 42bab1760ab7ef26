package plan

import (
	"fmt"

	"github.com/dopag/dopag/internal/suggest"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/graphfile"
	"github.com/dopag/dopag/pipelines/config"
)

// given is the PAG or the diagram that a job names.
type given struct {
	*pag.Graph
	file    graphfile.File
	unnamed bool         // a bare matrix, whose nodes are the columns in order
	drawn   *pag.Diagram // the edges of a diagram
	dag     bool         // the PAG is the class of a DAG
}

// givenGraph returns nil if the job has neither a graph nor a diagram.
func givenGraph(job config.Job) (*given, error) {
	if job.Knowledge.Diagram.Given() {
		return givenDiagram(job)
	}
	if job.Graph.Path == "" {
		return nil, nil
	}
	file, err := graphfile.Load(job.Graph.Path, job.Graph.Format)
	if err != nil {
		return nil, job.Errorf(config.At("graph"), "%v", err)
	}
	return fromFile(job, file)
}

// fromFile takes a file as the job's diagram, of which the graph has only the nodes, or as its graph.
func fromFile(job config.Job, file graphfile.File) (*given, error) {
	if job.Knowledge.Diagram.Given() {
		names, drawn, err := file.Diagram()
		if err != nil {
			return nil, job.Errorf(diagramKey(), "%v", err)
		}
		return &given{Graph: pag.New(names), file: file, unnamed: file.Unnamed, drawn: &drawn}, nil
	}
	graph, err := file.PAG(job.Graph.Kind)
	if err != nil {
		return nil, job.Errorf(config.At("graph"), "%v", err)
	}
	return &given{Graph: graph, file: file, unnamed: file.Unnamed, dag: job.Graph.Kind != graphfile.PAG && file.IsDiagram()}, nil
}

// graphKey returns the key of the job's graph or diagram, and which of the two it is.
func graphKey(job config.Job) (key config.Key, kind string) {
	if job.Knowledge.Diagram.Given() {
		return diagramKey(), "diagram"
	}
	return config.At("graph"), "graph"
}

// nodeError is the fault of a node that has no column.
func nodeError(job config.Job, name, fault string) error {
	key, kind := graphKey(job)
	if job.Knowledge.Diagram.Given() {
		fault += fmt.Sprintf(" (if it is a hidden variable, mark it so: (%s), or [latent] in dagitty's format, or observed=no in DOT)", name)
	}
	return job.Errorf(key, "the %s has a node %q, %s", kind, name, fault)
}

// named returns the graph with the names of its columns, or nil.
func (b *binder) named(g *given) (*pag.Graph, error) {
	switch {
	case g == nil:
		return nil, nil
	case !g.unnamed:
		return g.Graph, nil
	}
	columns := b.all()
	if columns.Len() != g.Len() {
		columns = columns.Minus(b.segmentColumns())
	}
	file, err := graphfile.File{Graph: g.Graph, Unnamed: true}.WithNames(columns.Names(b.table.Names()))
	if err != nil {
		key, _ := graphKey(b.job)
		return nil, b.job.Errorf(key, "%v", err)
	}
	return file.Graph, nil
}

// nodesOf returns the columns that are the graph's nodes.
func (b *binder) nodesOf(graph *pag.Graph) (pag.Set, error) {
	var nodes pag.Set
	for _, name := range graph.Names() {
		v, ok := lookup(b.table, name)
		if !ok {
			return pag.Set{}, nodeError(b.job, name, "which is not among the job's columns"+suggest.Hint(name, b.table.Names()))
		}
		if nodes.Has(pag.Node(v)) {
			key, kind := graphKey(b.job)
			return pag.Set{}, b.job.Errorf(key, "two of the %s's nodes are the column %q; keep one", kind, name)
		}
		nodes = nodes.With(pag.Node(v))
	}
	return nodes, nil
}

// renumber puts the graph's nodes in the order of the table's columns.
func (b *binder) renumber(graph *pag.Graph) *pag.Graph {
	to := make([]pag.Node, graph.Len())
	for n, name := range graph.Names() {
		v, _ := lookup(b.table, name)
		to[n] = pag.Node(v)
	}
	return graph.Relabel(b.table.Names(), to)
}
