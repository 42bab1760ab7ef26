package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/pag/graphfile"
)

// graphOutput is where and how to write a graph.
type graphOutput struct{ path, format string }

func graphOutputFlags(cmd *cobra.Command, formatFlag string) *graphOutput {
	var g graphOutput
	cmd.Flags().StringVar(&g.path, "out", "", "write the graph to `FILE`, in the format that its extension names")
	choiceFlag(cmd, &g.format, formatFlag, "`FORMAT` to write", graphfile.Formats()...)
	return &g
}

// settle fills in the format, and refuses an output that cannot be written. It leaves
// the format empty if nothing asks for one.
func (g *graphOutput) settle(inputs ...string) error {
	if g.format == "" && !toStandardOutput(g.path) {
		format, err := graphfile.FormatOf(g.path)
		if err != nil {
			return flagError("out", err)
		}
		g.format = string(format)
	}
	return checkOutput(g.path, inputs...)
}

func (a *App) writeGraph(g *graphOutput, file graphfile.File) error {
	return a.writeOutput(g.path, func(w io.Writer) error { return graphfile.Write(w, file, graphfile.Format(g.format)) })
}

func (a *App) convertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert GRAPH",
		Short: "Write a graph in another format",
		Long: `Read a graph file, or the graph of a result.json, and write it in another format.
A matrix needs --from, since pcalg and causal-learn read one matrix as two different graphs.`,
		Example: `  dopag convert pag.txt --to dagitty
  dopag convert amat.csv --from pcalg --out pag.txt
  dopag convert results/result.json --out pag.svg
  dopag convert dag.txt --pag --to dot`,
		Args: Arguments("GRAPH"),
	}
	input, output := graphFlags(cmd), graphOutputFlags(cmd, "to")
	class := cmd.Flags().Bool("pag", false, "write the PAG of the graph's observed variables")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := output.settle(args[0]); err != nil {
			return err
		}
		switch {
		case output.format == "" && a.JSON:
			output.format = string(graphfile.JSON)
		case output.format == "":
			output.format = string(graphfile.Tetrad)
		}
		file, err := a.readGraph(args[0], input)
		if err != nil {
			return err
		}
		if *class {
			g, err := file.PAG(graphfile.Auto)
			if err != nil {
				return usage(err)
			}
			file = graphfile.File{Graph: g, Kind: graphfile.PAG}
		}
		return a.writeGraph(output, file)
	}
	return cmd
}
