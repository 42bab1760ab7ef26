package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/graphfile"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/result"
)

// OutsideDiagram is the code of the notice about the columns that a diagram does not name.
const OutsideDiagram result.Code = "outside_diagram"

func diagramKey() config.Key { return config.At("knowledge", "diagram") }

// givenDiagram reads the job's diagram.
func givenDiagram(job config.Job) (*given, error) {
	var file graphfile.File
	var err error
	if d := job.Knowledge.Diagram; d.Path != "" {
		file, err = graphfile.LoadDiagram(d.Path, d.Format)
	} else {
		file, err = graphfile.ParseDiagram(d.Edges)
	}
	if edge, ok := errors.AsType[*graphfile.EdgeError](err); ok {
		return nil, job.Errorf(diagramKey().Item(edge.Index), "%v", err)
	} else if err != nil {
		return nil, job.Errorf(diagramKey(), "%v", err)
	}
	return fromFile(job, file)
}

// draw sets the binder's diagram, in which node i is column i. A column that the drawing lacks has no edges.
func (b *binder) draw(nodes *pag.Graph, drawn pag.Diagram) error {
	if _, err := b.nodesOf(nodes); err != nil {
		return err
	}
	column := func(n pag.Node) pag.Node {
		v, _ := lookup(b.table, nodes.Name(n))
		return pag.Node(v)
	}
	b.diagram = new(pag.NewDiagram(b.table.Width()))
	for _, e := range drawn.Edges() {
		b.diagram.Add(pag.Edge{From: column(e.From), Marks: e.Marks, To: column(e.To)})
	}
	return nil
}

// bindDiagram returns the diagram of the job's rows, over the chosen variables.
func (b *binder) bindDiagram(p *Plan, known *knowledge.Knowledge, chosen selection) (*identify.Diagram, error) {
	if err := b.checkDiagram(known); err != nil {
		return nil, err
	}
	if p.Discovery.SelectionBias {
		return nil, b.job.Errorf(config.At("discovery", "selection_bias"), "a diagram is taken as drawn, which leaves no room for selection bias; keep one of the two")
	}
	selecting := b.segmentColumns()
	for name := range b.job.Data.Where {
		if v, ok := lookup(b.table, name); ok {
			selecting = selecting.With(pag.Node(v))
		}
	}
	to, kept := chosen.numbering(), pag.NewDiagram(chosen.kept.Len())
	for _, e := range b.diagram.SelectedBy(selecting).Edges() {
		kept.Add(pag.Edge{From: to[e.From], Marks: e.Marks, To: to[e.To]})
	}
	if outside := b.all().Minus(chosen.kept).Minus(b.segmentColumns()); !outside.Empty() {
		b.adopt(outsideDiagram(outside.Names(b.table.Names())))
	}
	return identify.NewDiagram(chosen.kept.Names(b.table.Names()), kept)
}

// checkDiagram refuses a diagram that the job's other statements contradict.
func (b *binder) checkDiagram(known *knowledge.Knowledge) error {
	at, d := b.at(diagramKey()), b.diagram
	for _, e := range d.Edges() {
		ruledOut := known.NotDirectCause(e.From, e.To)
		if e.Marks == "<->" {
			ruledOut = known.Unconfounded(e.From, e.To)
		}
		if ruledOut {
			return at("the diagram has %s %s %s, which another statement under knowledge rules out; change one of them", b.name(e.From), e.Marks, b.name(e.To))
		}
	}
	for effect := range b.all().All() {
		if causes := d.Ancestors(pag.SetOf(effect)).Intersect(known.NotCauses(effect)); !causes.Empty() {
			return at("the diagram says that %s causes %s, which another statement under knowledge rules out; change one of them", b.list(causes), b.name(effect))
		}
	}
	for _, l := range known.Statements().DirectCauses {
		if !d.Parents[l.To].Has(l.From) {
			return at("%s is declared a direct cause of %s, but the diagram lacks that edge; change one of them", b.name(l.From), b.name(l.To))
		}
	}
	return nil
}

// unread names the columns of the job's files that have no use in it, and were not loaded into t.
func unread(ctx context.Context, job config.Job, t *dataset.Table) []dataset.Notice {
	o := job.DataOptions()
	if job.Data.Path == config.StandardInput {
		return nil // its header is gone
	}
	stream, err := dataset.OpenStream(ctx, job.Data.Sources(), o)
	if err != nil {
		return nil // the table was read all the same
	}
	defer stream.Close()
	used := slices.Concat(t.Names(), o.Exclude, []string{"", o.Count, o.Weight, o.Unit, o.Time},
		slices.Concat(slices.Collect(maps.Values(o.DerivedFrom()))...), slices.Collect(maps.Values(o.Probabilities)), slices.Collect(maps.Keys(o.Where)), slices.Concat(slices.Collect(maps.Values(o.OneHot))...))
	return outsideDiagram(slices.DeleteFunc(stream.Names(), func(name string) bool {
		return slices.ContainsFunc(used, func(other string) bool { return dataset.Clean(other) == name })
	}))
}

func outsideDiagram(columns []string) []dataset.Notice {
	if len(columns) == 0 {
		return nil
	}
	slices.Sort(columns)
	message := fmt.Sprintf("left out, as the diagram does not name them: %s; if one causes two of the diagram's variables, draw it", pag.New(columns).All().InWords(columns))
	return []dataset.Notice{{Code: dataset.NoticeCode(OutsideDiagram), Columns: columns, Message: message}}
}
