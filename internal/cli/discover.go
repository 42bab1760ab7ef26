package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/internal/terminal"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/graphfile"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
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
		g, err := a.askOracle(cmd.Context(), *oracle, input, h)
		if err != nil {
			return err
		}
		if output.format != "" {
			if err := a.writeGraph(output, graphfile.File{Graph: g, Kind: graphfile.PAG}); err != nil || toStandardOutput(output.path) {
				return err
			}
		}
		if a.JSON {
			return a.PrintJSON(result.GraphOf(g))
		}
		return terminal.Graph(a.Out, result.GraphOf(g), terminal.Options{Colour: a.Colour()})
	}
	return cmd
}

func (a *App) askOracle(ctx context.Context, path string, input *graphInput, h *adHoc) (*pag.Graph, error) {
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
	return found.Graph, nil
}
