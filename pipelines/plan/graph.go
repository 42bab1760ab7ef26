package plan

import (
	"github.com/dopag/dopag/internal/suggest"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/graphfile"
	"github.com/dopag/dopag/pipelines/config"
)

// given is the PAG that a job names.
type given struct {
	*pag.Graph
	unnamed bool // a bare matrix, whose nodes are the columns in order
}

// givenGraph returns nil if the graph is to be learned.
func givenGraph(job config.Job) (*given, error) {
	if job.Graph.Path == "" {
		return nil, nil
	}
	var graph *pag.Graph
	file, err := graphfile.Load(job.Graph.Path, job.Graph.Format)
	if err == nil {
		graph, err = file.PAG(job.Graph.Kind)
	}
	if err != nil {
		return nil, job.Errorf(config.At("graph"), "%v", err)
	}
	return &given{graph, file.Unnamed}, nil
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
		return nil, b.job.Errorf(config.At("graph"), "%v", err)
	}
	return file.Graph, nil
}

// nodesOf returns the columns that are the graph's nodes.
func (b *binder) nodesOf(graph *pag.Graph) (pag.Set, error) {
	var nodes pag.Set
	for _, name := range graph.Names() {
		v, ok := lookup(b.table, name)
		if !ok {
			return pag.Set{}, b.job.Errorf(config.At("graph"), "the graph has a node %q, which is not among the job's columns%s", name, suggest.Hint(name, b.table.Names()))
		}
		if nodes.Has(pag.Node(v)) {
			return pag.Set{}, b.job.Errorf(config.At("graph"), "two of the graph's nodes are the column %q; keep one", name)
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
