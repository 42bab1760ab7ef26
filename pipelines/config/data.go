package config

import (
	"slices"

	"github.com/dopag/dopag/dataset"
)

// Data says where the table is and how to read it. See [dataset.Options].
type Data struct {
	// Path is a file, a folder, either of them in a bucket as s3://BUCKET/KEY, or "-". If it is a glob, each file that it matches is a job. A list is one table.
	Path string `json:"path"`
	// Paths is set instead of Path if `path` is a list. Its files, folders and globs are read as one table.
	Paths          []string                     `json:"paths,omitzero" job:"-"`
	Sheet          string                       `json:"sheet,omitzero"`                                  // of a workbook
	Columns        []string                     `json:"columns,omitzero"`                                // the columns to use; by default all
	Exclude        []string                     `json:"exclude,omitzero"`                                // columns to leave out
	Count          string                       `json:"count,omitzero"`                                  // the column that says how many rows a row stands for
	Weight         string                       `json:"weight,omitzero"`                                 // the column of sampling weights
	Unit           string                       `json:"unit,omitzero"`                                   // the column whose rows belong together, such as a customer's id
	Time           string                       `json:"time,omitzero"`                                   // the column of dates or numbers that orders the rows
	Lags           int                          `json:"lags,omitzero" jsonschema:"minimum=0,maximum=60"` // how many earlier values of each variable to add, as in Sales[-1]
	Where          map[string]Condition         `json:"where,omitzero"`                                  // by column, what a row must have to be kept
	Numeric        []string                     `json:"numeric,omitzero"`                                // quantities among the columns of few numbers
	Nominal        []string                     `json:"nominal,omitzero"`                                // categories among the columns of many whole numbers
	Derive         map[string]string            `json:"derive,omitzero"`                                 // by new column, its expression, such as Revenue - Cost
	OneHot         map[string][]string          `json:"one_hot,omitzero"`                                // by variable, its columns of 0 and 1
	Bins           map[string]Bins              `json:"bins,omitzero"`                                   // by column
	Levels         map[string][]string          `json:"levels,omitzero"`                                 // by column, with the reference level first
	Recode         map[string]map[string]string `json:"recode,omitzero"`                                 // by column, the label to use for a label in the file
	Missing        dataset.MissingPolicy        `json:"missing"`                                         // what becomes of missing cells
	MissingMarkers []string                     `json:"missing_markers,omitzero"`                        // texts that mean missing, beside the empty cell
	Delimiter      string                       `json:"delimiter,omitzero"`                              // one character, or tab; by default found from the file
	Decimal        string                       `json:"decimal,omitzero"`                                // the decimal mark, "." or ","
	SkipLines      *int                         `json:"skip_lines,omitzero" jsonschema:"minimum=0"`      // lines above the header; by default found from the file
	Encoding       string                       `json:"encoding,omitzero"`                               // of a text file, such as windows-1252; by default UTF-8
}

// Sources returns Paths, or else Path alone.
func (d Data) Sources() []string {
	if len(d.Paths) > 0 {
		return d.Paths
	}
	return []string{d.Path}
}

// DataOptions returns the settings for reading the job's whole table, with all its segments.
func (j Job) DataOptions() dataset.Options {
	d := j.Data
	o := dataset.Options{
		Columns: d.Columns, Exclude: d.Exclude, Segments: j.By, Count: d.Count, Levels: d.Levels, Recode: d.Recode,
		Missing: d.Missing, MissingMarkers: d.MissingMarkers, SkipLines: d.SkipLines, Encoding: d.Encoding,
		Delimiter: character(d.Delimiter), Decimal: character(d.Decimal), Bins: map[string]dataset.Bins{},
		Sheet: d.Sheet, Weight: d.Weight, Unit: d.Unit, Where: d.Where, Numeric: slices.Concat(d.Numeric, j.namedByNumber()),
		Nominal: d.Nominal, ByLevel: j.namedByLevel(), PreferLevels: j.likelyLevels(), OneHot: d.OneHot, Derive: d.Derive, Probabilities: map[string]string{},
	}
	for _, q := range j.Queries {
		o.ByRange = append(o.ByRange, q.VariesBy...)
	}
	for _, p := range j.Policies {
		if p.Best != nil {
			o.ByRange = append(o.ByRange, p.Best.Context...)
		}
	}
	for _, a := range j.Knowledge.Assignments {
		if a.Probability != "" {
			o.Probabilities[a.Variable] = a.Probability
		}
	}
	for name, bins := range d.Bins {
		o.Bins[name] = dataset.Bins(bins)
	}
	return j.withTime(o)
}

// namedByLevel lists the columns that the job uses level by level.
func (j Job) namedByLevel() []string {
	var names []string
	for _, a := range j.Knowledge.Assignments {
		if a.Probability != "" || a.Shares != nil {
			names = append(names, a.Variable)
		}
	}
	for _, p := range j.AllStages() {
		if !p.Utility.Numeric {
			names = append(names, p.Outcome)
		}
		for _, rule := range p.Rules {
			for name, c := range rule.When {
				if slices.ContainsFunc(c.Levels, func(level string) bool { return level != dataset.MissingLabel && !dataset.IsDay(level) }) {
					names = append(names, name)
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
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
	Quantiles int       `json:"quantiles,omitzero" jsonschema:"minimum=2"` // the number of bins of about equal rows
}
