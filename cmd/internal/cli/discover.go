package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/cmd/internal/terminal"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/graphfile"
	"github.com/dopag/dopag/pipelines"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

func (a *App) discoverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "discover {DATA | --oracle DAG.txt}",
		Short: "Learn the graph of a data file",
		Long: `Learn the PAG: what all causal diagrams that fit the data have in common, hidden
common causes included. It is the graph that "dopag run" would learn.

With --oracle, each test is answered from a known DAG, in which (L) is hidden and [S] is
a selection variable. The result is then the graph that unlimited data would give.`,
		Example: `  dopag discover renewals.csv --exclude CustomerId --bins Age=q4
  dopag discover renewals.csv --knowledge renewals.yaml --evidence
  dopag discover renewals.parquet --alpha 0.001 --out pag.txt
  dopag discover --oracle dag.txt --to dagitty`,
	}
	oracle := cmd.Flags().String("oracle", "", "answer the tests from the graph in `FILE`, without data")
	evidence := cmd.Flags().Bool("evidence", false, "also print the test behind each missing edge, and the rule behind each mark")
	cmd.MarkFlagsMutuallyExclusive("oracle", "evidence")
	h := dataFlags(cmd, "discovery.")
	h.columnFlags()
	h.knowledgeFlag()
	input, output := graphFlags(cmd), graphOutputFlags(cmd, "to")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case *oracle == "":
			return Arguments("DATA")(cmd, args)
		case len(args) > 0:
			return errors.New("--oracle takes the place of DATA; name one of the two")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := output.settle(append(args, *oracle, h.knowledge)...); err != nil {
			return err
		}
		graphOnly := output.format != "" && toStandardOutput(output.path)
		if graphOnly && *evidence {
			return Usagef("--evidence: a graph format has no room for it; write the graph to a file with --out")
		}
		var r *result.Result
		var err error
		if *oracle != "" {
			r, err = a.askOracle(cmd.Context(), *oracle, input, h)
		} else {
			r, err = a.learn(cmd.Context(), args[0], h, *evidence)
		}
		if err != nil {
			return err
		}
		if graphOnly && len(r.Evidence.Fit.Violations) > 0 {
			a.Log.Warn(words.Fit(r.Evidence.Fit))
		}
		if output.format != "" {
			if err := a.writeGraph(output, graphfile.File{Graph: graphOf(r.Graph), Kind: graphfile.PAG}); err != nil || graphOnly {
				return err
			}
		}
		return a.printDiscovery(r, *evidence)
	}
	return cmd
}

func (a *App) learn(ctx context.Context, data string, h *adHoc, evidence bool) (*result.Result, error) {
	job, err := h.job(data)
	if err != nil {
		return nil, err
	}
	meter := a.Meter()
	defer meter.Close()
	p, err := plan.Prepare(ctx, job, a.Loader())
	if err != nil {
		return nil, asFlag(err)
	}
	a.logNotices(p.Notices)
	r, err := pipelines.Discover(ctx, p, evidence, pipelines.Options{Workers: a.Workers, Progress: meter.Update})
	if err != nil {
		return nil, err
	}
	a.logConflicts(r.Evidence.Conflicts)
	a.logUnfinished(len(r.Evidence.Unfinished) > 0)
	return r, nil
}

func (a *App) logUnfinished(cutShort bool) {
	if cutShort {
		a.Log.Warn("the budget ran out before the search was through with every pair, so the graph may have wrong edges; raise --budget")
	}
}

func (a *App) askOracle(ctx context.Context, path string, input *graphInput, h *adHoc) (*result.Result, error) {
	file, err := a.readGraph(path, input)
	if err != nil {
		return nil, err
	}
	mag, err := file.MAG(graphfile.Auto)
	if err != nil {
		return nil, usage(err)
	}
	job, err := h.job(config.StandardInput)
	if err != nil {
		return nil, err
	}
	job.Graph.Path = path
	o := job.Discovery.Options()
	if o.Knowledge, err = plan.Knowledge(job, mag.Names()); err != nil {
		return nil, asFlag(err)
	}
	meter := a.Meter()
	defer meter.Close()
	o.SelectionBias, o.Workers, o.Progress = o.SelectionBias || mag.HasSelection(), a.Workers, meter.Update
	found, err := discovery.FCI(ctx, citest.NewOracle(mag, pag.Set{}, pag.Set{}), o)
	if err != nil {
		return nil, err
	}
	a.logUnfinished(len(found.Unfinished) > 0)
	for _, c := range found.Conflicts {
		a.Log.Warn(fmt.Sprintf("the knowledge contradicts the oracle about %s and %s, and wins", mag.Name(c.A), mag.Name(c.B)))
	}
	return &result.Result{Graph: result.GraphOf(found.Graph)}, nil
}

func graphOf(listed result.Graph) *pag.Graph {
	g := pag.New(listed.Nodes)
	node := func(name string) pag.Node { return pag.Node(slices.Index(listed.Nodes, name)) }
	for _, e := range listed.Edges {
		g.Add(node(e.From), e.Marks, node(e.To))
	}
	return g
}

func (a *App) printDiscovery(r *result.Result, evidence bool) error {
	if a.JSON {
		out := struct {
			result.Graph
			Violations []result.Test    `json:"violations,omitempty"` // of the independencies that it implies
			Evidence   *result.Evidence `json:"evidence,omitempty"`
		}{Graph: r.Graph, Violations: r.Evidence.Fit.Violations}
		if evidence {
			out.Evidence = &r.Evidence
		}
		return a.PrintJSON(out)
	}
	o := terminal.Options{Colour: a.Colour()}
	err := terminal.Graph(a.Out, r.Graph, o)
	if err == nil && len(r.Evidence.Fit.Violations) > 0 {
		fmt.Fprintln(a.Out)
		err = terminal.Fit(a.Out, r.Evidence.Fit, o)
	}
	if err != nil || !evidence {
		return err
	}
	return a.print(evidencePage(r))
}

func evidencePage(r *result.Result) *page {
	var out page
	var edges [][2]string
	for _, e := range r.Graph.Edges {
		edges = append(edges, [2]string{e.From, e.To})
	}
	for _, pair := range words.Pairs(r, edges...) {
		if reasons := pair.Reasons(); reasons != nil {
			out.heading(printable(words.Edge(pair.A, pair.Marks, pair.B)))
			for _, reason := range reasons {
				out.linef("  - %s", reason)
			}
		}
	}
	var rows [][]string
	for _, t := range r.Evidence.Separations {
		test := words.Statistic(t)
		switch {
		case t.Known:
			test = "declared"
		case t.Untested:
			test = "could not be tested"
		}
		rows = append(rows, []string{t.A + " and " + t.B, strings.Join(t.Given, ", "), test})
	}
	if rows != nil {
		out.table([]string{"No edge between", "Separated by", "Test"}, rows...)
	}
	return &out
}
