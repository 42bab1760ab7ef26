package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/storage"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
)

func (a *App) initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init DATA",
		Short: "Look at a data file and write a job for it",
		Long: `Profile the columns and write a commented job that runs: a count column, a repeating id and
one-hot columns are recognised, numbers stay numbers, ids and mostly empty
columns are left out, and markers such as NA are declared. No file is overwritten.`,
		Example: `  dopag init renewals.csv
  dopag init renewals.csv --outcome Renewed
  dopag init renewals.csv --do Offer --outcome Renewed --out offer.yaml`,
		Args: Arguments("DATA"),
	}
	var q config.Query
	flags := cmd.Flags()
	out := flags.String("out", "", "`FILE` to write, or - for standard output (default: the data's name with .yaml, here)")
	flags.StringArrayVar(&q.Do, "do", nil, "add a query that sets this `COLUMN`; may repeat")
	flags.StringArrayVar(&q.Outcome, "outcome", nil, "the query's outcome `COLUMN`; without --do, ask what drives it; may repeat")
	flags.StringArrayVar(&q.Given, "given", nil, "the query's condition `COLUMN`; may repeat")
	h := dataFlags(cmd)
	h.columnFlags()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		data := args[0]
		name := strings.TrimSuffix(filepath.Base(data), ".gz")
		path := cmp.Or(*out, strings.TrimSuffix(name, filepath.Ext(name))+".yaml")
		switch _, err := os.Lstat(path); {
		case data == config.StandardInput:
			return Usagef("init needs a file for the job to name; save standard input first")
		case err == nil && !toStandardOutput(path):
			return Usagef("%s exists and stays as it is; name another file with --out", path)
		case len(q.Do) > 0 && len(q.Outcome) == 0:
			return Usagef("--do needs --outcome")
		case len(q.Given) > 0 && len(q.Do) == 0:
			return Usagef("--given needs --do and --outcome")
		}
		job, err := h.job(data)
		if err := cmp.Or(err, checkOutput(path)); err != nil {
			return err
		}
		o := job.DataOptions()
		o.Workers, o.ByLevel = a.Workers, q.Do
		survey, err := dataset.Profile(cmd.Context(), data, o)
		if err != nil {
			return err
		}
		if len(survey.Columns) == len(survey.Options.Exclude)-len(o.Exclude) {
			first := survey.Columns[0]
			return fmt.Errorf("%s has no column to analyse; %s, for one, is left out as %s", data, first.Name, first.Reason)
		}
		job.Data.Path = relativeTo(filepath.Dir(path), data)
		text := config.Starter(job.Data, survey, adapt(survey, q))
		// Only a job that is known to bind to its data is written.
		file, err := config.Parse(text, path, config.Overrides{})
		if err == nil {
			_, err = plan.Prepare(cmd.Context(), file.Jobs[0], a.Loader())
		}
		if fault, ok := errors.AsType[*config.Error](err); ok {
			return Usagef("%s", fault.Message)
		}
		if err != nil {
			return err
		}
		if toStandardOutput(path) {
			_, err := a.Out.Write(text)
			return err
		}
		if err := createFile(path, text); err != nil {
			return err
		}
		return a.printSurvey(path, survey, len(q.Outcome) > 0)
	}
	return cmd
}

// adapt returns the query with joined variables in place of their columns.
func adapt(survey *dataset.Survey, q config.Query) config.Query {
	o := &survey.Options
	joined := func(columns []string) (names []string) {
		for _, name := range columns {
			for variable, indicators := range o.OneHot {
				if slices.Contains(indicators, name) {
					name = variable
				}
			}
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		return names
	}
	return config.Query{Do: joined(q.Do), Outcome: joined(q.Outcome), Given: joined(q.Given)}
}

// relativeTo keeps a job and its data movable together, unless the data were named absolutely.
func relativeTo(dir, path string) string {
	if storage.IsAbs(path) {
		return path
	}
	dir, dirErr := filepath.Abs(dir)
	path, pathErr := filepath.Abs(path)
	if relative, err := filepath.Rel(dir, path); errors.Join(dirErr, pathErr, err) == nil {
		return filepath.ToSlash(relative)
	}
	return path
}

// createFile fails if the file exists, and leaves nothing behind if it cannot be written.
func createFile(path string, text []byte) error {
	err := writeFile(path, os.O_CREATE|os.O_EXCL, 0o666, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrExist) {
		_ = os.Remove(path) // the first error is the one to report
	}
	return err
}

type columnOutput struct {
	Name      string       `json:"name"`
	Kind      dataset.Kind `json:"kind"`
	Distinct  int          `json:"distinct"`
	Missing   int64        `json:"missing"`
	Treatment string       `json:"treatment"`
}

func treatmentOf(c dataset.ColumnProfile, o dataset.Options) string {
	switch _, binned := o.Bins[c.Name]; {
	case c.Name == o.Count:
		return "the count: each row stands for this many"
	case c.Name == o.Unit:
		return "the unit: rows that share it are not independent"
	case c.Name == o.Time:
		return "the time: it orders the rows"
	case c.Exclude:
		return "left out: " + c.Reason
	case binned:
		return "binned"
	case o.OneHot[c.Name] != nil:
		return "joined from " + strings.Join(o.OneHot[c.Name], ", ")
	case c.Kind == dataset.KindMeasurement:
		return "kept as numbers"
	}
	return "kept"
}

func (a *App) printSurvey(path string, survey *dataset.Survey, asked bool) error {
	var columns []columnOutput
	var rows [][]string
	for _, c := range survey.Columns {
		treatment := treatmentOf(c, survey.Options)
		distinct := fmt.Sprint(c.Distinct)
		if c.Distinct > dataset.MaxFoundLevels {
			distinct = fmt.Sprint("over ", dataset.MaxFoundLevels)
		}
		columns = append(columns, columnOutput{c.Name, c.Kind, c.Distinct, c.Missing, treatment})
		rows = append(rows, []string{c.Name, distinct, fmt.Sprint(c.Missing), treatment})
	}
	if a.JSON {
		return a.PrintJSON(struct {
			Job     string         `json:"job"`
			Rows    int64          `json:"rows"`
			Columns []columnOutput `json:"columns"`
		}{path, survey.Rows, columns})
	}
	var out page
	out.linef("%s, %s", count(survey.Rows, "row", "rows"), count(len(columns), "column", "columns"))
	for _, name := range []string{survey.Options.Count, survey.Options.Unit, survey.Options.Time} {
		if name != "" && !slices.ContainsFunc(rows, func(row []string) bool { return row[0] == name }) {
			rows = append(rows, []string{name, "", "", treatmentOf(dataset.ColumnProfile{Name: name}, survey.Options)})
		}
	}
	out.table([]string{"column", "values", "missing", "in the job"}, rows...)
	next := "Add your question under `queries:`, and what you know under `knowledge:`."
	if asked {
		next = "Add what you know under `knowledge:`."
	}
	out.linef("")
	out.linef("Wrote %s. %s Then:", path, next)
	out.linef("  dopag run %s --out results", path)
	return a.print(&out)
}
