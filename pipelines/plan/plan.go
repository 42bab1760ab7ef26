// Package plan binds a job to its data, without searching.
//
// [Expand] turns a job file into single jobs. [Prepare] loads the data of one,
// chooses the variables of its graph, and turns its names into nodes and levels.
// A fault of the job is a [*config.Error] with its line; any other error is the data's.
package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/internal/trial"
	"github.com/dopag/dopag/pipelines/result"
)

// Plan is a job that is ready to run. Node i is column i of Table.
type Plan struct {
	Job     config.Job
	Table   *dataset.Table // the variables of the graph; it may have missing values
	Notices []result.Reason
	Graph   *pag.Graph // the given PAG, or nil
	// GraphIsDAG says that Graph is the class of a DAG, which its author may have meant as drawn.
	GraphIsDAG bool
	Diagram    *identify.Diagram // the diagram as drawn, or nil
	Copies     pag.Set           // the variables that another one copies
	Functions  pag.Set           // the derived variables whose inputs are all variables too
	// ActionTypes has the type of each policy's action in a typed file.
	ActionTypes map[string]dataset.StoredType
	// HiddenOdds has the variables whose odds the job lets hidden causes move, each with its factor.
	HiddenOdds map[pag.Node]float64
	// Trials has what the data can test of each assignment.
	Trials []trial.Design

	// Apart has plans for those questions that the gaps in other questions' columns would cost most of their graph's rows.
	Apart []*Plan

	Statistic citest.Statistic
	Alpha     float64
	Discovery discovery.Options // Knowledge is set; Workers and Progress are not

	Queries     []Query
	Policies    []Policy
	Resampling  estimate.Resampling
	HalfSamples int
}

// Questions returns what the job's queries and policies ask.
func (p *Plan) Questions() []identify.Query {
	var asked []identify.Query
	for _, q := range p.Queries {
		asked = append(asked, q.Query)
	}
	for _, policy := range p.Policies {
		asked = append(asked, policy.Query())
	}
	return asked
}

// Prepare loads the job's data and binds the job to it.
func Prepare(ctx context.Context, job config.Job, l *Loader) (*Plan, error) {
	if err := job.Check(); err != nil {
		return nil, err
	}
	graph, err := givenGraph(job)
	if err != nil {
		return nil, err
	}
	t, notices, err := l.load(ctx, job, graph)
	if err != nil {
		return nil, err
	}
	if job.Knowledge.Diagram.Given() && len(job.Data.Columns) == 0 {
		notices = slices.Concat(notices, unread(ctx, job, t))
	}
	p, err := bind(job, t, graph, notices)
	if err != nil {
		return nil, err
	}
	return p, l.loadUnchosen(ctx, p)
}

// Bind binds a job to a table that is already loaded, so the job's Data is not used.
func Bind(job config.Job, t *dataset.Table) (*Plan, error) {
	checked := job
	checked.Data = config.Default().Data
	checked.Data.Path = config.StandardInput
	if err := checked.Check(); err != nil {
		return nil, err
	}
	graph, err := givenGraph(job)
	if err != nil {
		return nil, err
	}
	return bind(job, t, graph, nil)
}

// binder is a job with a table in which to look its names up.
type binder struct {
	job     config.Job
	table   *dataset.Table
	notices []result.Reason
	diagram *pag.Diagram   // over all columns, or nil
	whole   *dataset.Table // with all segments
	groups  pag.Set        // the columns that turned out to group the rows, and so are no variables
	unit    string         // the coarsest of them
}

func bind(job config.Job, t *dataset.Table, g *given, notices []dataset.Notice) (*Plan, error) {
	b := &binder{job: job, table: t}
	b.adopt(notices)
	b.keepGapsOfMeans()
	if err := b.addUnitAsBlock(); err != nil {
		return nil, err
	}
	b.whole = b.table
	if err := b.keepSegment(); err != nil {
		return nil, err
	}
	segment := b.table
	p, err := b.plan(g)
	if err != nil {
		return nil, err
	}
	if err := p.checkMemory(t); err != nil {
		return nil, err
	}
	p.ActionTypes = map[string]dataset.StoredType{}
	for _, policy := range job.AllStages() {
		if stored := t.StoredType(policy.Action); stored != "" {
			p.ActionTypes[dataset.Clean(policy.Action)] = stored
		}
	}
	if g == nil {
		p.Apart, err = apart(p, b.whole, segment)
	}
	return p, err
}

// plan looks every name up among all columns, since what the job needs decides which of them stay.
func (b *binder) plan(g *given) (*Plan, error) {
	job := b.job
	p := &Plan{
		Job: job, Statistic: job.Discovery.Test, Alpha: job.Discovery.Alpha, Discovery: job.Discovery.Options(),
		Resampling:  estimate.Resampling{Resamples: job.Uncertainty.Resamples, Level: job.Uncertainty.Level, Seed: job.Seed},
		HalfSamples: job.Uncertainty.HalfSamples,
	}
	p.Discovery.Lagged = job.Data.Lags > 0
	graph, err := b.named(g)
	if err == nil && g != nil && g.drawn != nil {
		err = b.draw(graph, *g.drawn)
	}
	if err != nil {
		return nil, err
	}
	known, err := b.knowledge()
	if err != nil {
		return nil, err
	}
	if p.Queries, err = b.queries(known); err != nil {
		return nil, err
	}
	if err := b.bindMetrics(p.Queries, known); err != nil {
		return nil, err
	}
	if p.Policies, err = b.policies(known); err != nil {
		return nil, err
	}
	if err := b.checkPitfalls(p.Questions(), known); err != nil {
		return nil, err
	}
	b.findUnits(p, known)
	b.readLoggedChances()
	if p.Trials, err = b.trials(p, known); err != nil {
		return nil, err
	}
	if err := b.narrow(p, known, graph); err != nil {
		return nil, err
	}
	p.GraphIsDAG = p.Graph != nil && g.dag
	p.Table, p.Copies, p.HiddenOdds = b.table, b.noteCopies(p.Questions()), b.hiddenOdds()
	b.noteGuessedTime(p.Questions())
	p.Notices, p.Functions = b.notices, b.functions()
	return p, nil
}

// narrow keeps only the columns that are to be variables, and numbers the questions, the knowledge and the graph by those.
func (b *binder) narrow(p *Plan, known *knowledge.Knowledge, graph *pag.Graph) error {
	needs, err := b.needs(p, known)
	if err != nil {
		return err
	}
	chosen, err := b.chooseVariables(needs, p.Questions(), known, graph)
	if err != nil {
		return err
	}
	if graph == nil {
		known = b.withFunctions(known, chosen.kept, p.Questions())
	}
	if p.Discovery.Knowledge, err = b.restrict(known, chosen); err != nil {
		return err
	}
	if b.diagram != nil {
		if p.Diagram, err = b.bindDiagram(p, known, chosen); err != nil {
			return err
		}
		p.HalfSamples = 0 // no answer rests on the learned graph
	}
	b.table = b.table.Select(estimate.Columns(chosen.kept)...)
	to := chosen.numbering()
	for i := range p.Queries {
		p.Queries[i].renumber(to)
		b.bindRollout(&p.Queries[i])
	}
	for i := range p.Policies {
		p.Policies[i].renumber(to, b.table.Names())
	}
	if graph != nil && b.diagram == nil {
		p.Graph = b.renumber(graph)
	}
	return nil
}

func (b *binder) adopt(notices []dataset.Notice) {
	for _, n := range notices {
		b.notices = append(b.notices, result.Reason{Code: result.Code(n.Code), Message: n.Message, Variables: slices.Clone(n.Columns)})
	}
}

// The codes of the notices that binding adds to the data's.
const (
	SparseColumn     result.Code = "sparse_column"
	OutsideSegments  result.Code = "outside_segments"
	UnreachableRule  result.Code = "unreachable_rule"
	DroppedKnowledge result.Code = "dropped_knowledge"
)

func (b *binder) notice(code result.Code, about pag.Set, format string, args ...any) {
	b.notices = append(b.notices, result.Reason{Code: code, Message: fmt.Sprintf(format, args...), Variables: about.Names(b.table.Names())})
}
