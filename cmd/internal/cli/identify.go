package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/graphfile"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

type identifyOutput struct {
	Identified  bool                `json:"identified"`
	Formula     *result.Formula     `json:"formula,omitempty"`
	Basis       identify.Basis      `json:"basis,omitempty"`
	Reasons     []result.Reason     `json:"reasons,omitempty"`
	Suggestions []result.Reason     `json:"suggestions,omitempty"`
	Adjustment  *adjustmentSets     `json:"adjustment,omitempty"`
	Instruments []result.Instrument `json:"instruments,omitempty"`
	Steps       []derivation        `json:"steps,omitempty"`
}

// A diagram can have exponentially many minimal sets.
const mostMinimalSets = 100

type adjustmentSets struct {
	Minimal [][]string `json:"minimal"`
	More    bool       `json:"more,omitempty"` // there are further minimal sets
	Optimal []string   `json:"optimal"`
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
A DAG or MAG stands for its whole class, unless --diagram takes its arrows as given.
"Not identified" is an answer: the exit status is 0.`,
		Example: `  dopag identify pag.txt --do Offer --outcome Renewed --given Segment
  dopag identify pag.txt --do Offer --outcome Renewed --knowledge job.yaml --explain
  dopag identify --diagram dag.txt --do Offer --outcome Renewed`,
		Args: Arguments("GRAPH"),
	}
	flags := cmd.Flags()
	do := flags.StringArray("do", nil, "set this `VARIABLE`; may repeat")
	outcome := flags.StringArray("outcome", nil, "ask for the distribution of this `VARIABLE`; may repeat")
	given := flags.StringArray("given", nil, "condition on this `VARIABLE`; may repeat")
	explain := flags.Bool("explain", false, "show the derivation step by step")
	drawn := flags.Bool("diagram", false, "take GRAPH as the causal diagram, exactly as drawn, and list its adjustment sets and instruments")
	require(cmd, "do", "outcome")
	input, h := graphFlags(cmd), &adHoc{cmd: cmd}
	h.knowledgeFlag()
	cmd.MarkFlagsMutuallyExclusive("diagram", "knowledge")
	cmd.MarkFlagsMutuallyExclusive("diagram", "kind")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		read := a.readClass
		if *drawn {
			read = a.readDiagram
		}
		model, err := read(args[0], input, h)
		if err != nil {
			return err
		}
		g := pag.New(model.names)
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
		answer, err := model.answer(q, *explain)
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

// graphModel is a model read from a graph file.
type graphModel struct {
	identify.Model
	names []string
	// annotate adds what only this kind of model can say about an answer.
	annotate func(identify.Query, identify.Answer, *identifyOutput)
}

func (a *App) readClass(path string, input *graphInput, h *adHoc) (graphModel, error) {
	file, err := a.readGraph(path, input)
	if err != nil {
		return graphModel{}, err
	}
	g, err := file.PAG(graphfile.Auto)
	if err != nil {
		return graphModel{}, usage(err)
	}
	job, err := h.job(config.StandardInput)
	if err != nil {
		return graphModel{}, err
	}
	if job.Knowledge.Diagram.Given() {
		return graphModel{}, Usagef("--knowledge: %s has a diagram, which takes the place of a graph; give it as GRAPH, with --diagram", h.knowledge)
	}
	job.Graph.Path = path
	known, err := plan.Knowledge(job, g.Names())
	if err != nil {
		return graphModel{}, asFlag(err)
	}
	class, err := identify.NewClass(g, known)
	return graphModel{class, g.Names(), func(q identify.Query, answer identify.Answer, out *identifyOutput) {
		if answer.Formula == nil && file.IsDiagram() {
			out.Reasons = slices.Insert(out.Reasons, 0, result.Reason{Code: plan.GraphIsAClass,
				Message: "This DAG stands for every diagram with the same independencies. To take its arrows as given, add --diagram."})
		}
		for _, s := range class.Suggest(q) {
			out.Suggestions = append(out.Suggestions, plan.Suggestion(s))
		}
		out.addInstruments(answer.Instruments, g.Names())
	}}, usage(err)
}

func (a *App) readDiagram(path string, input *graphInput, _ *adHoc) (graphModel, error) {
	file, err := a.readGraph(path, &graphInput{format: input.format, drawn: true})
	if err != nil {
		return graphModel{}, err
	}
	names, drawn, err := file.Diagram()
	if err != nil {
		return graphModel{}, usage(err)
	}
	d, err := identify.NewDiagram(names, drawn)
	return graphModel{d, names, func(q identify.Query, answer identify.Answer, out *identifyOutput) {
		out.addInstruments(d.Instruments(q), names)
		if answer.Adjustments == nil {
			return
		}
		sets := &adjustmentSets{Optimal: answer.Adjustments[0].Names(names)}
		for w := range d.MinimalAdjustments(q) {
			if sets.More = len(sets.Minimal) == mostMinimalSets; sets.More {
				break
			}
			sets.Minimal = append(sets.Minimal, w.Names(names))
		}
		slices.SortStableFunc(sets.Minimal, func(v, w []string) int { return cmp.Compare(len(v), len(w)) })
		out.Adjustment = sets
	}}, usage(err)
}

func (m graphModel) answer(q identify.Query, explain bool) (identifyOutput, error) {
	answer, err := m.Identify(q)
	if err != nil {
		return identifyOutput{}, err
	}
	out := identifyOutput{Identified: answer.Formula != nil, Basis: answer.Basis}
	if o := answer.Obstruction; o != nil {
		out.Reasons = []result.Reason{{Code: result.Code(o.Code), Message: o.Message, Variables: o.Nodes.Names(m.names)}}
	} else {
		out.Formula = &result.Formula{Text: formula.Text(answer.Formula, m.names), LaTeX: formula.LaTeX(answer.Formula, m.names)}
	}
	m.annotate(q, answer, &out)
	if explain {
		for _, s := range answer.Steps {
			out.Steps = append(out.Steps, derivation{s.Kind, s.Depth, s.Describe(m.names)})
		}
	}
	return out, nil
}

// addInstruments lists each variable once, with its fewest covariates.
func (o *identifyOutput) addInstruments(instruments []identify.Instrument, names []string) {
	var listed pag.Set
	for _, z := range instruments {
		if !listed.Has(z.Variable) {
			listed = listed.With(z.Variable)
			o.Instruments = append(o.Instruments, result.Instrument{Variable: names[z.Variable], Given: z.Given.Names(names)})
		}
	}
}

func (o identifyOutput) page(question string) *page {
	var out page
	if o.Identified {
		out.linef("%s is identified:", question)
		out.linef("  %s", o.Formula.Text)
	} else {
		out.linef("%s is not identified:", question)
	}
	for _, r := range o.Reasons {
		out.linef("  %s", r.Message)
	}
	if o.Adjustment != nil {
		o.Adjustment.list(&out)
	}
	for i, z := range o.Instruments {
		if i == 0 {
			out.heading("Instruments:")
		}
		if len(z.Given) > 0 {
			z.Variable += ", given " + strings.Join(z.Given, ", ")
		}
		out.linef("  %s", z.Variable)
	}
	for i, s := range o.Suggestions {
		if i == 0 {
			out.heading("Any one of these would help:")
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

func (s *adjustmentSets) list(out *page) {
	set := func(names []string) { out.linef("  %s", cmp.Or(strings.Join(names, ", "), "(no covariates)")) }
	out.heading("Minimal adjustment sets:")
	for _, names := range s.Minimal {
		set(names)
	}
	if s.More {
		out.linef("  and more")
	}
	out.heading("Optimal adjustment set, for the most precise estimate:")
	set(s.Optimal)
}
