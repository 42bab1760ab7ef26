// Package config reads job files.
//
// [Load] parses a file of YAML or JSON, substitutes its parameters, layers flags
// and DOPAG_* variables over it, and returns one [Job] for each entry. Names and
// labels stay exactly as typed. Whatever can be refused without the data is refused
// here, as an [Error] with its line; package plan checks the rest against the data.
package config

import (
	"slices"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pag/graphfile"
)

// Format is the version of the job file that this release reads.
const Format = 1

// StandardInput is the data path that stands for standard input.
const StandardInput = "-"

// Job is one analysis, with defaults applied, parameters substituted and paths
// absolute. Its JSON holds all of it but the line numbers, so a comment added to
// the file changes no byte. Start from [Default] to build one in Go.
type Job struct {
	// Name is the job's sub-folder in a batch, and empty for a lone job.
	Name string `json:"name,omitzero"`
	// Label is what Name stands for: the job's entry, file and segment as they are spelled. It is set by plan.Expand.
	Label string `json:"label,omitzero" job:"-"`
	// Parameters are the values that each ${name} of the file had.
	Parameters map[string]string `json:"parameters,omitzero" job:"-"`
	Data       Data              `json:"data"`
	// By names the columns whose levels split the table into segments, one job each.
	By []string `json:"by,omitzero"`
	// Segment is this job's level of each column of By. It is set by plan.Expand.
	Segment     map[string]string `json:"segment,omitzero" job:"-"`
	Graph       Graph             `json:"graph,omitzero"`
	Discovery   Discovery         `json:"discovery"`
	Knowledge   Knowledge         `json:"knowledge,omitzero"`
	Queries     []Query           `json:"queries,omitzero"`
	Policies    []Policy          `json:"policies,omitzero"`
	Estimator   Estimator         `json:"estimator,omitzero"` // of adjustment formulas
	Uncertainty Uncertainty       `json:"uncertainty"`
	Gates       Gates             `json:"gates,omitzero"`
	Output      Output            `json:"output"`
	Seed        uint64            `json:"seed" jsonschema:"minimum=0"` // of all randomness

	source *source
}

// Default returns the job of a file that sets nothing.
func Default() Job {
	o := discovery.DefaultOptions()
	return Job{
		Data: Data{Missing: dataset.DropMissing},
		Discovery: Discovery{
			Test: citest.ChiSquared, Alpha: 0.01, Colliders: o.Colliders, MaxDepth: o.MaxDepth, MaxPathLength: o.MaxPathLength,
			Budget: o.Budget, SelectionBias: o.SelectionBias, Refine: o.Refine,
		},
		Uncertainty: Uncertainty{Resamples: 200, Level: 0.95},
		Output:      Output{Report: true},
		Seed:        1,
	}
}

// Inputs lists the files that the job reads, its data first. The data may be a folder, or [StandardInput].
func (j Job) Inputs() []string {
	var paths []string
	for _, path := range j.paths() {
		if *path != "" {
			paths = append(paths, *path)
		}
	}
	return paths
}

// WithInputs returns the job with each of its [Job.Inputs] replaced.
func (j Job) WithInputs(replace func(path string) string) Job {
	j.Policies, j.Data.Paths = slices.Clone(j.Policies), slices.Clone(j.Data.Paths)
	for _, path := range j.paths() {
		if *path != "" {
			*path = replace(*path)
		}
	}
	return j
}

func (j *Job) paths() []*string {
	paths := []*string{&j.Data.Path}
	for i := range j.Data.Paths {
		paths = append(paths, &j.Data.Paths[i])
	}
	paths = append(paths, &j.Graph.Path, &j.Knowledge.File, &j.Knowledge.Diagram.Path)
	for i := range j.Policies {
		paths = append(paths, &j.Policies[i].Table)
	}
	return paths
}

// Graph is a graph to take as given. Without a Path, the graph is learned.
type Graph struct {
	Path   string           `json:"path,omitzero" job:"short,required"`
	Format graphfile.Format `json:"format,omitzero"`
	Kind   graphfile.Kind   `json:"kind,omitzero"`
}

// Discovery steers the search for the graph. See [discovery.Options].
type Discovery struct {
	Test          citest.Statistic       `json:"test"`                                                     // the statistic of the independence tests
	Alpha         float64                `json:"alpha" jsonschema:"exclusiveMinimum=0,exclusiveMaximum=1"` // their level
	Colliders     discovery.ColliderRule `json:"colliders"`                                                // which separating sets decide a collider
	MaxDepth      int                    `json:"max_depth" jsonschema:"minimum=-1"`                        // the size of the largest conditioning set; -1 for no limit
	MaxPathLength int                    `json:"max_path_length" jsonschema:"minimum=-1"`                  // the longest path for Possible-D-SEP; -1 for no limit
	Budget        int64                  `json:"budget" jsonschema:"minimum=0"`                            // the most work that the search may do, in units of its smallest test; 0 sets it by the size of the table
	SelectionBias bool                   `json:"selection_bias"`                                           // allow for selection bias
	Refine        bool                   `json:"refine"`                                                   // improve FCI's graph by its likelihood
}

// Options returns the settings as the search takes them, without knowledge.
func (d Discovery) Options() discovery.Options {
	o := discovery.DefaultOptions()
	o.Colliders, o.MaxDepth, o.MaxPathLength = d.Colliders, d.MaxDepth, d.MaxPathLength
	o.Budget, o.SelectionBias, o.Refine = d.Budget, d.SelectionBias, d.Refine
	return o
}

// Knowledge is what is known before seeing the data.
type Knowledge struct {
	Tiers           [][]string   `json:"tiers,omitzero"` // in order of time: a later tier never causes an earlier one
	Assignments     []Assignment `json:"assignments,omitzero"`
	NotCauses       []Link       `json:"not_causes,omitzero"`        // [A, B]: A does not cause B, directly or otherwise
	NotDirectCauses []Link       `json:"not_direct_causes,omitzero"` // [A, B]: A acts on B, if at all, only through other columns
	DirectCauses    []Link       `json:"direct_causes,omitzero"`     // [A, B]: A acts on B other than through other columns
	NotAdjacent     []Link       `json:"not_adjacent,omitzero"`      // [A, B]: the graph has no edge between them
	// File holds further statements, in Tetrad's format.
	File string `json:"file,omitzero"`
	// Diagram is the causal diagram, exactly as drawn.
	Diagram Diagram `json:"diagram,omitzero"`
	// Monotone lists instruments, each with a treatment that it pushes no unit away from.
	Monotone []Link `json:"monotone,omitzero"`
	// ParallelTrends lists the treatments of a rollout. A query about one needs `among`.
	ParallelTrends []Trend `json:"parallel_trends,omitzero"`
}

// Diagram is a causal diagram, in a file or as a list of edges.
type Diagram struct {
	Path   string           `json:"path,omitzero" job:"short"`
	Format graphfile.Format `json:"format,omitzero"`
	// Edges are written as in Tetrad's text, such as "Z --> X" and "X <-> Y".
	Edges []string `json:"edges,omitzero"`
}

// Given reports whether the job has a diagram.
func (d Diagram) Given() bool { return d.Path != "" || d.Edges != nil }

// Link is a statement's subject and its object.
type Link [2]string

// Assignment says that Variable was set from DependsOn and fresh randomness alone.
type Assignment struct {
	Variable  string   `json:"variable" job:"required"`
	DependsOn []string `json:"depends_on" job:"required"`
	// Probability names the column that logs the chance of the level that each row got.
	Probability string `json:"probability,omitzero"`
	// Shares gives the planned share of each level, against which the rows are checked.
	Shares Choice `json:"shares,omitzero"`
	// HiddenOdds is the largest factor by which hidden causes move the odds of a level. Unless set, there are none.
	HiddenOdds float64 `json:"hidden_odds,omitzero" jsonschema:"minimum=1"`
}

// HasPlan reports whether the assignment says how likely each level was.
func (a Assignment) HasPlan() bool { return a.Shares != nil || a.Probability != "" }

// Query asks for P(Outcome | do(Do), Given).
type Query struct {
	Name    string   `json:"name"`
	Do      []string `json:"do,omitzero"` // without it, the query asks what drives the outcome
	Outcome []string `json:"outcome" job:"required"`
	Given   []string `json:"given,omitzero"`
	// Among keeps the units that in fact got these levels of columns of Do.
	Among map[string]string `json:"among,omitzero"`
	// At picks the doses of a numeric treatment, of which the first is the reference, or the numbers of a numeric condition.
	At map[string][]float64 `json:"at,omitzero"`
	// VariesBy asks how the effect differs with these columns, which must come before the treatment.
	VariesBy []string `json:"varies_by,omitzero"`
	// Per names a column by whose mean that of the outcome is divided.
	Per string `json:"per,omitzero"`
	// Cap limits the outcome from above, before its mean is taken.
	Cap *Cap `json:"cap,omitzero"`
}

// Cap is a number, or a quantile of the outcome's values other than 0.
type Cap struct {
	At       *float64 `json:"at,omitzero" job:"short"`
	Quantile float64  `json:"quantile,omitzero" jsonschema:"exclusiveMinimum=0,exclusiveMaximum=1"`
}

// Policy is a way of choosing Action. It has exactly one of Rules, Table and Best.
type Policy struct {
	Name    string  `json:"name"`
	Action  string  `json:"action" job:"required"`
	Outcome string  `json:"outcome" job:"required"`
	Utility Utility `json:"utility" job:"required"`
	// Cost is taken off the utility, by level of the action. Levels left out cost 0.
	Cost map[string]float64 `json:"cost,omitzero"`
	// CostColumn has what each row's action in fact cost. A job names it as `cost`.
	CostColumn string `json:"cost_column,omitzero" job:"-"`
	Rules      []Rule `json:"rules,omitzero"`
	Table      string `json:"table,omitzero"` // a CSV file of rules
	Best       *Best  `json:"best,omitzero"`
	// Then has its later stages, in the order of time.
	Then []Stage `json:"then,omitzero"`
}

// Utility says what each level of the outcome is worth.
type Utility struct {
	Numeric bool               `json:"numeric,omitzero"` // each level is worth the number that it spells
	Values  map[string]float64 `json:"values,omitzero"`  // levels left out are worth 0
}

// Rule chooses the action where each column of When meets its condition. The first match wins.
type Rule struct {
	When   map[string]Condition `json:"when,omitzero"`
	Choose Choice               `json:"choose,omitzero" job:"label"`
	// Shift changes a numeric action, in place of Choose.
	Shift *Shift `json:"shift,omitzero"`
}

// Condition selects values of a column, in `where` and in a rule's `when`.
type Condition = dataset.Condition

// Choice gives the probability of each level of the action. Levels left out have none.
type Choice map[string]float64

// Best asks for the best deterministic policy on a context.
type Best struct {
	Context []string `json:"context" job:"required"`
	// Budget is the greatest mean cost allowed.
	Budget *float64 `json:"budget,omitzero"`
}

// Estimator says how an adjustment formula is estimated. The zero value means [AutoEstimator].
type Estimator string

// The estimators. The automatic choice is the plug-in wherever its cells are well filled.
const (
	AutoEstimator Estimator = "auto"
	PlugIn        Estimator = "plug_in"
	DoublyRobust  Estimator = "doubly_robust"
)

// Uncertainty says how intervals are made.
type Uncertainty struct {
	Resamples   int     `json:"resamples" jsonschema:"minimum=0"`                         // bootstrap resamples; 0 for no intervals
	Level       float64 `json:"level" jsonschema:"exclusiveMinimum=0,exclusiveMaximum=1"` // of the intervals
	HalfSamples int     `json:"half_samples" jsonschema:"minimum=0"`                      // how often the graph is learned again, on half of the rows
}

// Output chooses the files that are written beside result.json.
type Output struct {
	Parquet bool `json:"parquet"` // also write the tables as Parquet
	Report  bool `json:"report"`  // write report.html
	// By has the `by` columns of all the file's jobs, so that their tables have the same columns.
	By []string `json:"by,omitzero" job:"-"`
}
