package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/pag"
)

type statistic struct {
	Statistic float64 `json:"statistic"`
	DF        int     `json:"df"`
	P         float64 `json:"p"`
}

type testOutput struct {
	statistic
	Search    statistic `json:"search"`    // the test that discovery uses
	Component string    `json:"component"` // its strongest
	Verdict   string    `json:"verdict"`
	RowsUsed  int64     `json:"rows_used"`
	RowsLost  int64     `json:"rows_lost"`
}

func (a *App) citestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "citest DATA X Y",
		Short: "Test whether two columns are independent given others",
		Long: `Test whether X is independent of Y given the --given columns.

"plain" is the textbook statistic, with degrees of freedom counted per stratum.
"search" is the test that discovery uses, which keeps its level on sparse tables and
also pools the strata. It shows the strongest of its components (saturated, pooled or
trend), with a p-value that allows for all of them. The verdict is this test's.`,
		Example: `  dopag citest renewals.csv Offer Renewed --given Segment --given Region
  dopag citest renewals.csv Age Renewed --bins Age=q4 --test g2 --json`,
		Args: Arguments("DATA", "X", "Y"),
	}
	given := cmd.Flags().StringArray("given", nil, "condition on this `COLUMN`; may repeat")
	h := dataFlags(cmd, "discovery.test", "discovery.alpha")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		h.columns = slices.Concat(args[1:], *given)
		job, err := h.job(args[0])
		if err != nil {
			return err
		}
		if job.Data.Count != "" && slices.Contains(h.columns, job.Data.Count) {
			return Usagef("%q is the count column, which is no variable", job.Data.Count)
		}
		t, notices, err := a.Loader().Load(cmd.Context(), job)
		if err != nil {
			return asFlag(err)
		}
		for _, n := range notices {
			a.Log.Warn(n.Message)
		}
		// The table has the columns in the order in which they were named.
		var z []pag.Node
		for n := 2; n < t.Width(); n++ {
			z = append(z, pag.Node(n))
		}
		d := job.Discovery
		plain, search := citest.Plain(t, d.Test, 0, 1, z), citest.New(t, d.Test, d.Alpha).Test(0, 1, z)
		used := t.Complete().Total()
		if a.JSON {
			return a.PrintJSON(testOutput{
				statistic{plain.Statistic, plain.DF, plain.P}, statistic{search.Statistic, search.DF, search.P},
				search.Component.String(), search.Verdict.String(), used, t.Total() - used,
			})
		}
		question := args[1] + " and " + args[2]
		if len(z) > 0 {
			question += " given " + strings.Join(*given, ", ")
		}
		var out page
		out.linef("%s: %s at level %g, on %d of %d rows", question, search.Verdict, d.Alpha, used, t.Total())
		row := func(name string, r citest.Result) []string {
			return []string{name, fmt.Sprintf("%.3f", r.Statistic), fmt.Sprint(r.DF), fmt.Sprintf("%.3g", r.P)}
		}
		out.table([]string{"test", string(d.Test), "df", "p"}, row("plain", plain), row("search, "+search.Component.String(), search))
		return a.print(&out)
	}
	return cmd
}
