package cli

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/pag/graphfile"
	"github.com/dopag/dopag/pipelines/report/picture"
)

// svg is a picture, which package graphfile leaves to the report.
const svg graphfile.Format = "svg"

// graphOutput is where and how to write a graph.
type graphOutput struct{ path, format string }

func graphOutputFlags(cmd *cobra.Command, formatFlag string) *graphOutput {
	var g graphOutput
	cmd.Flags().StringVar(&g.path, "out", "", "write the graph to `FILE`, in the format that its extension names")
	choiceFlag(cmd, &g.format, formatFlag, "`FORMAT` to write", append(graphfile.Formats(), svg)...)
	return &g
}

// settle fills in the format, and refuses an output that cannot be written. It leaves
// the format empty if nothing asks for one.
func (g *graphOutput) settle(inputs ...string) error {
	if g.format == "" && !toStandardOutput(g.path) {
		format, err := graphfile.FormatOf(g.path)
		if strings.EqualFold(filepath.Ext(g.path), ".svg") {
			format = svg
		} else if err != nil {
			return Usagef("--out: %w, or .svg for a picture", err)
		}
		g.format = string(format)
	}
	return checkOutput(g.path, inputs...)
}

func (a *App) writeGraph(g *graphOutput, file graphfile.File) error {
	if g.format == string(svg) {
		drawn, err := picture.Draw(sketch(file))
		if err != nil {
			return Usagef("%w; write DOT instead", err)
		}
		return a.writeOutput(g.path, func(w io.Writer) error {
			_, err := io.WriteString(w, drawn.SVG)
			return err
		})
	}
	return a.writeOutput(g.path, func(w io.Writer) error { return graphfile.Write(w, file, graphfile.Format(g.format)) })
}

func sketch(file graphfile.File) (drawing picture.Graph) {
	g := file.Graph
	for n := range g.Nodes() {
		node := picture.Node{Name: g.Name(n)}
		switch {
		case file.Hidden.Has(n):
			node.Role = picture.Hidden
		case file.Selection.Has(n):
			node.Role = picture.Selection
		}
		drawing.Nodes = append(drawing.Nodes, node)
	}
	// A causal diagram shows its hidden causes, so visibility says nothing there.
	diagram := file.Kind == graphfile.DAG || !file.Hidden.Empty() || !file.Selection.Empty()
	for _, e := range g.Edges() {
		edge := picture.Edge{Edge: e}
		if !diagram && g.Visible(e.From, e.To) {
			edge.Visible, edge.Label = true, "v"
		}
		drawing.Edges = append(drawing.Edges, edge)
	}
	return drawing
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
