package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/bayesnet"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/pipelines/result"
)

type exactEffect struct {
	Do       result.Levels `json:"do"`
	Given    result.Levels `json:"given"`
	Outcome  result.Levels `json:"outcome"`
	Estimate float64       `json:"estimate"`
}

func (a *App) inferCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "infer NET.bif --outcome Y",
		Short: "Compute an exact probability in a Bayesian network",
		Long: `Compute P(outcome | do, given) exactly. The evidence is observed after the intervention.
Evidence of probability zero is an error, and so is a query too wide for memory.`,
		Example: `  dopag infer student.bif --outcome Intelligence --given Grade=g3 --given Difficulty=d1
  dopag infer student.bif --outcome Letter --do Grade=g1 --json`,
		Args: Arguments("NET.bif"),
	}
	outcome := cmd.Flags().StringArray("outcome", nil, "ask for the distribution of this `VARIABLE`; may repeat")
	given := cmd.Flags().StringArray("given", nil, "observe `VARIABLE=LEVEL`; may repeat")
	do := cmd.Flags().StringArray("do", nil, "set `VARIABLE=LEVEL`; may repeat")
	require(cmd, "outcome")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		net, err := readNetwork(args[0])
		if err != nil {
			return err
		}
		y, outcomeErr := net.Lookup(*outcome...)
		x, doErr := net.ParseAssignment(*do...)
		z, givenErr := net.ParseAssignment(*given...)
		if err := cmp.Or(flagError("outcome", outcomeErr), flagError("do", doErr), flagError("given", givenErr)); err != nil {
			return err
		}
		q := bayesnet.Query{Outcome: y, Do: x, Given: z}
		answer, err := net.Infer(q)
		switch {
		case errors.Is(err, bayesnet.ErrImpossible), errors.Is(err, bayesnet.ErrTooWide):
			return err
		case err != nil:
			return usage(err)
		case len(answer.P) > estimate.MaxRows:
			return Usagef("the answer has %d rows, and the limit is %d; name fewer outcomes", len(answer.P), estimate.MaxRows)
		case a.JSON:
			return a.PrintJSON(struct {
				Effects []exactEffect `json:"effects"`
			}{exactEffects(net, q, answer)})
		}
		return a.print(distributionPage(net, q, answer))
	}
	return cmd
}

func exactEffects(net *bayesnet.Network, q bayesnet.Query, answer bayesnet.Distribution) []exactEffect {
	named := func(levels bayesnet.Assignment) result.Levels {
		labels := result.Levels{}
		for n, level := range levels {
			labels[net.Names()[n]] = net.Labels(n)[level]
		}
		return labels
	}
	var effects []exactEffect
	do, given := named(q.Do), named(q.Given)
	for levels, p := range answer.All() {
		outcome := bayesnet.Assignment{}
		for i, n := range answer.Nodes {
			outcome[n] = levels[i]
		}
		effects = append(effects, exactEffect{do, given, named(outcome), p})
	}
	return effects
}

func distributionPage(net *bayesnet.Network, q bayesnet.Query, answer bayesnet.Distribution) *page {
	var conditions []string
	if len(q.Do) > 0 {
		conditions = append(conditions, "do("+net.Describe(q.Do)+")")
	}
	if len(q.Given) > 0 {
		conditions = append(conditions, net.Describe(q.Given))
	}
	names := q.Outcome.Names(net.Names())
	var out page
	out.linef("P(%s)", strings.TrimSuffix(strings.Join(names, ", ")+" | "+strings.Join(conditions, ", "), " | "))
	var rows [][]string
	for levels, p := range answer.All() {
		var row []string
		for i, n := range answer.Nodes {
			row = append(row, net.Labels(n)[levels[i]])
		}
		rows = append(rows, append(row, fmt.Sprintf("%.6g", p)))
	}
	out.table(append(names, "probability"), rows...)
	return &out
}
