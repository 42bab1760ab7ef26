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
	Data Data   `json:"data"`
	// By names the columns whose levels split the table into segments, one job each.
	By []string `json:"by,omitzero"`
	// Segment is this job's level of each column of By. It is set by plan.Expand.
	Segment     map[string]string `json:"segment,omitzero" job:"-"`
	Graph       Graph             `json:"graph,omitzero"`
	Discovery   Discovery         `json:"discovery"`
	Knowledge   Knowledge         `json:"knowledge,omitzero"`
	Queries     []Query           `json:"queries,omitzero"`
	Policies    []Policy          `json:"policies,omitzero"`
	Uncertainty Uncertainty       `json:"uncertainty"`
	Gates       Gates             `json:"gates,omitzero"`
	Output      Output            `json:"output"`
	Seed        uint64            `json:"seed"`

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
		Uncertainty: Uncertainty{Resamples: 200, Level: 0.95, HalfSamples: 20},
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
	j.Policies = slices.Clone(j.Policies)
	for _, path := range j.paths() {
		if *path != "" {
			*path = replace(*path)
		}
	}
	return j
}

func (j *Job) paths() []*string {
	paths := []*string{&j.Data.Path, &j.Graph.Path, &j.Knowledge.File}
	for i := range j.Policies {
		paths = append(paths, &j.Policies[i].Table)
	}
	return paths
}

// Data says where the table is and how to read it. See [dataset.Options].
type Data struct {
	Path           string                       `json:"path"`
	Columns        []string                     `json:"columns,omitzero"`
	Exclude        []string                     `json:"exclude,omitzero"`
	Count          string                       `json:"count,omitzero"`
	Bins           map[string]Bins              `json:"bins,omitzero"`
	Levels         map[string][]string          `json:"levels,omitzero"`
	Recode         map[string]map[string]string `json:"recode,omitzero"`
	Missing        dataset.MissingPolicy        `json:"missing"`
	MissingMarkers []string                     `json:"missing_markers,omitzero"`
	Delimiter      string                       `json:"delimiter,omitzero"`
	Decimal        string                       `json:"decimal,omitzero"`
	SkipLines      *int                         `json:"skip_lines,omitzero"`
	Encoding       string                       `json:"encoding,omitzero"`
}

// DataOptions returns the settings for reading the job's whole table, with all its segments.
func (j Job) DataOptions() dataset.Options {
	d := j.Data
	o := dataset.Options{
		Columns: d.Columns, Exclude: d.Exclude, Segments: j.By, Count: d.Count, Levels: d.Levels, Recode: d.Recode,
		Missing: d.Missing, MissingMarkers: d.MissingMarkers, SkipLines: d.SkipLines, Encoding: d.Encoding,
		Delimiter: character(d.Delimiter), Decimal: character(d.Decimal), Bins: map[string]dataset.Bins{},
	}
	for name, bins := range d.Bins {
		o.Bins[name] = dataset.Bins(bins)
	}
	return o
}

// character returns the one character that text is or names, or else 0.
func character(text string) rune {
	if text == "tab" || text == `\t` {
		return '\t'
	}
	if chars := []rune(text); len(chars) == 1 {
		return chars[0]
	}
	return 0
}

// Bins turns a numeric column into levels, at cut points or at quantiles.
type Bins struct {
	Cuts      []float64 `json:"cuts,omitzero" job:"short"`
	Quantiles int       `json:"quantiles,omitzero"`
}

// Graph is a graph to take as given. Without a Path, the graph is learned.
type Graph struct {
	Path   string           `json:"path,omitzero" job:"short,required"`
	Format graphfile.Format `json:"format,omitzero"`
	Kind   graphfile.Kind   `json:"kind,omitzero"`
}

// Discovery steers the search for the graph. See [discovery.Options].
type Discovery struct {
	Test          citest.Statistic       `json:"test"`
	Alpha         float64                `json:"alpha"`
	Colliders     discovery.ColliderRule `json:"colliders"`
	MaxDepth      int                    `json:"max_depth"`
	MaxPathLength int                    `json:"max_path_length"`
	Budget        int64                  `json:"budget"`
	SelectionBias bool                   `json:"selection_bias"`
	Refine        bool                   `json:"refine"`
}

// Options returns the settings as the search takes them, without knowledge.
func (d Discovery) Options() discovery.Options {
	o := discovery.DefaultOptions()
	o.Colliders, o.MaxDepth, o.MaxPathLength = d.Colliders, d.MaxDepth, d.MaxPathLength
	o.Budget, o.SelectionBias, o.Refine = d.Budget, d.SelectionBias, d.Refine
	return o
}

// Knowledge is knowledge.Statements by name.
type Knowledge struct {
	Tiers           [][]string   `json:"tiers,omitzero"`
	Assignments     []Assignment `json:"assignments,omitzero"`
	NotCauses       []Link       `json:"not_causes,omitzero"`
	NotDirectCauses []Link       `json:"not_direct_causes,omitzero"`
	DirectCauses    []Link       `json:"direct_causes,omitzero"`
	NotAdjacent     []Link       `json:"not_adjacent,omitzero"`
	// File holds further statements, in Tetrad's format.
	File string `json:"file,omitzero"`
}

// Link is a statement's subject and its object.
type Link [2]string

// Assignment says that Variable was set from DependsOn and fresh randomness alone.
type Assignment struct {
	Variable  string   `json:"variable" job:"required"`
	DependsOn []string `json:"depends_on" job:"required"`
}

// Query asks for P(Outcome | do(Do), Given).
type Query struct {
	Name    string   `json:"name"`
	Do      []string `json:"do" job:"required"`
	Outcome []string `json:"outcome" job:"required"`
	Given   []string `json:"given,omitzero"`
}

// Policy is a way of choosing Action. It has exactly one of Rules, Table and Best.
type Policy struct {
	Name    string  `json:"name"`
	Action  string  `json:"action" job:"required"`
	Outcome string  `json:"outcome" job:"required"`
	Utility Utility `json:"utility" job:"required"`
	Rules   []Rule  `json:"rules,omitzero"`
	Table   string  `json:"table,omitzero"` // a CSV file of rules
	Best    *Best   `json:"best,omitzero"`
}

// Utility says what each level of the outcome is worth.
type Utility struct {
	Numeric bool               `json:"numeric,omitzero"` // each level is worth the number that it spells
	Values  map[string]float64 `json:"values,omitzero"`  // levels left out are worth 0
}

// Rule chooses the action where each column of When has one of its levels. The first match wins.
type Rule struct {
	When   map[string][]string `json:"when,omitzero"`
	Choose Choice              `json:"choose" job:"required"`
}

// Choice gives the probability of each level of the action. Levels left out have none.
type Choice map[string]float64

// Best asks for the best deterministic policy on a context.
type Best struct {
	Context []string `json:"context" job:"required"`
}

// Uncertainty says how intervals are made.
type Uncertainty struct {
	Resamples   int     `json:"resamples"`
	Level       float64 `json:"level"`
	HalfSamples int     `json:"half_samples"` // how often the graph is learned again, on half of the rows
}

// Gates are conditions on the result. Their names are those of the job's queries and policies.
type Gates struct {
	// Identified lists the answers whose status must be "identified".
	Identified []string `json:"identified,omitzero"`
	// LiftAbove gives, by policy, what the lower end of its lift's interval must exceed.
	LiftAbove map[string]float64 `json:"lift_above,omitzero"`
	// DriftWithin gives, by query or policy, how far an estimate may lie from the previous result's.
	DriftWithin map[string]float64 `json:"drift_within,omitzero"`
}

// Output chooses the files that are written beside result.json.
type Output struct {
	Parquet bool `json:"parquet"`
	Report  bool `json:"report"`
}
