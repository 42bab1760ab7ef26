package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag/graphfile"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

type identifyOutput struct {
	Identified  bool            `json:"identified"`
	Formula     *result.Formula `json:"formula,omitempty"`
	Basis       identify.Basis  `json:"basis,omitempty"`
	Reasons     []result.Reason `json:"reasons,omitempty"`
	Suggestions []result.Reason `json:"suggestions,omitempty"`
	Steps       []derivation    `json:"steps,omitempty"`
}

type derivation struct {
	Kind    identify.StepKind `json:"kind"`
	Depth   int               `json:"depth"`
	Message string            `json:"message"`
}

func (a *App) identifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "identify GRAPH --do X --outcome Y",
		Short: "Derive the formula of an effect from a graph",
		Long: `Derive a formula for P(outcome | do, given) that holds in every causal diagram of the
graph's class, or say why there is none and what knowledge would settle it.
A DAG or MAG stands for its whole class. "Not identified" is an answer: the exit status is 0.`,
		Example: `  dopag identify pag.txt --do Offer --outcome Renewed --given Segment
  dopag identify pag.txt --do Offer --outcome Renewed --knowledge job.yaml --explain`,
		Args: Arguments("GRAPH"),
	}
	flags := cmd.Flags()
	do := flags.StringArray("do", nil, "set this `VARIABLE`; may repeat")
	outcome := flags.StringArray("outcome", nil, "ask for the distribution of this `VARIABLE`; may repeat")
	given := flags.StringArray("given", nil, "condition on this `VARIABLE`; may repeat")
	explain := flags.Bool("explain", false, "show the derivation step by step")
	require(cmd, "do", "outcome")
	input, h := graphFlags(cmd), &adHoc{cmd: cmd}
	h.knowledgeFlag()
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		class, err := a.readClass(args[0], input, h)
		if err != nil {
			return err
		}
		g := class.Graph()
		x, doErr := g.Lookup(*do...)
		y, outcomeErr := g.Lookup(*outcome...)
		z, givenErr := g.Lookup(*given...)
		if err := cmp.Or(flagError("do", doErr), flagError("outcome", outcomeErr), flagError("given", givenErr)); err != nil {
			return err
		}
		q := identify.Query{Do: x, Outcome: y, Given: z}
		if err := q.Check(g.Names()); err != nil {
			return usage(err)
		}
		answer, err := answerOf(class, q, *explain)
		if err != nil {
			return err
		}
		if a.JSON {
			return a.PrintJSON(answer)
		}
		question := "P(" + strings.Join(*outcome, ", ") + " | do(" + strings.Join(*do, ", ") + ")" + strings.Join(append([]string{""}, *given...), ", ") + ")"
		return a.print(answer.page(question))
	}
	return cmd
}

func (a *App) readClass(path string, input *graphInput, h *adHoc) (*identify.Class, error) {
	file, err := a.readGraph(path, input)
	if err != nil {
		return nil, err
	}
	g, err := file.PAG(graphfile.Auto)
	if err != nil {
		return nil, usage(err)
	}
	job, err := h.job(config.StandardInput)
	if err != nil {
		return nil, err
	}
	job.Graph.Path = path
	known, err := plan.Knowledge(job, g.Names())
	if err != nil {
		return nil, asFlag(err)
	}
	class, err := identify.NewClass(g, known)
	return class, usage(err)
}

func answerOf(class *identify.Class, q identify.Query, explain bool) (identifyOutput, error) {
	answer, err := class.Identify(q)
	if err != nil {
		return identifyOutput{}, err
	}
	names := class.Graph().Names()
	out := identifyOutput{Identified: answer.Formula != nil, Basis: answer.Basis}
	if out.Identified {
		out.Formula = &result.Formula{Text: formula.Text(answer.Formula, names), LaTeX: formula.LaTeX(answer.Formula, names)}
	} else {
		o := answer.Obstruction
		out.Reasons = []result.Reason{{Code: result.Code(o.Code), Message: o.Message, Variables: o.Nodes.Names(names)}}
		for _, s := range class.Suggest(q) {
			out.Suggestions = append(out.Suggestions, result.Reason{Code: result.Code(s.Kind), Message: s.Message})
		}
	}
	if explain {
		for _, s := range answer.Steps {
			out.Steps = append(out.Steps, derivation{s.Kind, s.Depth, s.Describe(names)})
		}
	}
	return out, nil
}

func (o identifyOutput) page(question string) *page {
	var out page
	if o.Identified {
		out.linef("%s is identified:", question)
		out.linef("  %s", o.Formula.Text)
	} else {
		out.linef("%s is not identified:", question)
		out.linef("  %s", o.Reasons[0].Message)
	}
	for i, s := range o.Suggestions {
		if i == 0 {
			out.heading("Any one of these would settle it:")
		}
		out.linef("  - %s", s.Message)
	}
	for i, s := range o.Steps {
		if i == 0 {
			out.heading("Derivation:")
		}
		out.linef("%3d. %s%s", i+1, strings.Repeat("  ", s.Depth), s.Message)
	}
	return &out
}
