package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/cmd/internal/terminal"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/graphfile"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

type fitOutput struct {
	Fits *bool `json:"fits"` // nil: the graph implies independencies, and none could be tested
	result.Fit
	RowsUsed int64 `json:"rows_used"`
	RowsLost int64 `json:"rows_lost"` // always 0, since each test uses the rows that it has
}

func (a *App) fitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fit GRAPH DATA",
		Short: "Test a graph against data",
		Long: `Test the independencies that a DAG, MAG or PAG implies, and list those that the data
contradict, worst first, and those that could not be tested. --alpha is the chance of
rejecting a true graph, over all tests together. "Does not fit" is an answer: the exit status is 0.`,
		Example: `  dopag fit pag.txt renewals.csv
  dopag fit amat.csv renewals.csv --from pcalg --bins Age=30,50 --alpha 0.05 --json`,
		Args: Arguments("GRAPH", "DATA"),
	}
	input, h := graphFlags(cmd), dataFlags(cmd, "discovery.test", "discovery.alpha", "discovery.budget")
	h.columnFlags()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if args[0] == config.StandardInput {
			return Usagef("GRAPH must be a file; only DATA can be standard input here")
		}
		job, err := h.job(args[1])
		if err != nil {
			return err
		}
		job.Graph = config.Graph{Path: args[0], Format: graphfile.Format(input.format), Kind: graphfile.Kind(input.kind)}
		out, err := a.fit(cmd.Context(), job)
		if err != nil {
			return err
		}
		if a.JSON {
			return a.PrintJSON(out)
		}
		if err := terminal.Fit(a.Out, out.Fit, terminal.Options{Colour: a.Colour()}); err != nil {
			return err
		}
		return a.print(out.remainder())
	}
	return cmd
}

func (a *App) fit(ctx context.Context, job config.Job) (fitOutput, error) {
	meter := a.Meter()
	defer meter.Close()
	p, err := plan.Prepare(ctx, job, a.Loader())
	if err != nil {
		return fitOutput{}, asFlag(err)
	}
	a.logNotices(p.Notices)
	t := p.Table
	fit, err := discovery.CheckFit(ctx, pag.Member(p.Graph), citest.New(t, p.Statistic, p.Alpha),
		discovery.FitOptions{Level: p.Alpha, Budget: p.Discovery.Budget, Workers: a.Workers, Progress: meter.Update})
	if err != nil {
		return fitOutput{}, err
	}
	out := fitOutput{Fit: result.FitOf(fit, t.Names()), RowsUsed: t.Total()}
	if len(fit.Violations) > 0 || !out.Unfinished && (fit.Tests > 0 || len(fit.Untested) == 0) {
		out.Fits = new(len(fit.Violations) == 0)
	}
	return out, nil
}

// remainder is what the tests left out.
func (o fitOutput) remainder() *page {
	const most = 12
	var out page
	var rows [][]string
	for _, t := range o.Untested[:min(most, len(o.Untested))] {
		rows = append(rows, []string{t.A + " and " + t.B, strings.Join(t.Given, ", ")})
	}
	if rows != nil {
		out.table([]string{"Untested", "Given"}, rows...)
	}
	if rest := len(o.Untested) - most; rest > 0 {
		out.linef("  … and %d more in the output of --json", rest)
	}
	return &out
}
