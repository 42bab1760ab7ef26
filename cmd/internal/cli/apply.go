package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/batch"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/deploy"
)

func (a *App) applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply DIR DATA (--policy NAME | --query NAME) --out FILE",
		Short: "Write a policy's action, or a query's effect, for each row of a table",
		Long: `Copy the rows of DATA in their order, and add the action that a policy chooses for each, with
the probability of that choice. DIR is the folder of a finished job, or of all its segments.
DATA needs only the columns that the rules read. Memory does not grow with the rows, unless they read lags.

For a numeric action it writes the dose. A rule that shifts one reads it from DATA's own column.
With --query, it adds each row's estimated effect, for a query that has varies_by.

It refuses a policy that failed a gate, is not identified, or is left from before a failed run, unless --allow says so.

A missing value, or a level that the log never had, meets no condition, so its row goes on
to the next rule. A row that meets no rule gets an empty action.`,
		Example: `  dopag apply results customers.csv --policy learned --out offers.csv
  dopag apply results customers.parquet --policy learned --seed 20270102 --out offers.parquet
  dopag apply results customers.csv --query offer --out effects.csv`,
		Args: Arguments("DIR", "DATA"),
	}
	flags := cmd.Flags()
	name := flags.String("policy", "", "`NAME` of the policy, if the job has several")
	query := flags.String("query", "", "`NAME` of a query with varies_by, whose effects to write instead")
	out := flags.String("out", "", "`FILE` to write: .csv, .tsv, .xlsx, .arrow, .arrows, .feather or .parquet, which .gz or .zst may follow; - is CSV on standard output")
	probability := flags.String("probability", "", "`COLUMN` for the probabilities (default that of the job's log, or ACTION_probability)")
	seed := flags.Uint64("seed", 0, "`SEED` of the draws, where a rule randomises (default the job's)")
	allowed := flags.StringSlice("allow", nil, "deploy the policy in spite of this `GROUND`: failed_gate, failed_run, uncertain or not_identified; may repeat")
	verbatim := flags.Bool("verbatim", false, "copy a text such as =1+1 to CSV as it is, without the apostrophe that keeps a spreadsheet from running it")
	config.AddFlags(flags, "data.delimiter", "data.decimal", "data.skip_lines", "data.encoding", "data.sheet")
	require(cmd, "out")
	cmd.MarkFlagsMutuallyExclusive("policy", "query")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		format, formatErr := dataset.CSV, error(nil)
		if !toStandardOutput(*out) {
			format, formatErr = dataset.FormatOf(*out)
		}
		files, _ := dataset.Files(cmd.Context(), args[1]) // what cannot be found, opening will report
		var inputs []string
		for _, file := range files {
			inputs = append(inputs, file.Path)
		}
		if err := cmp.Or(flagError("out", formatErr), checkOutput(*out, inputs...)); err != nil {
			return err
		}
		p, err := a.storedPolicy(cmd, args[0], *name, *query)
		if err != nil {
			return err
		}
		if err := a.overrule(p, *allowed); err != nil {
			return err
		}
		if p.Probability = cmp.Or(*probability, p.Probability); flags.Changed("seed") {
			p.Seed = *seed
		}
		applied, err := a.apply(cmd.Context(), p, args[1], *out, format, *verbatim)
		if err != nil || toStandardOutput(*out) {
			return err
		}
		if a.JSON {
			return a.PrintJSON(applied)
		}
		return a.print(describeApplied(p, applied, *out))
	}
	return cmd
}

// storedPolicy reads a policy, and lays the command's flags over its job's way of reading data.
func (a *App) storedPolicy(cmd *cobra.Command, dir, name, query string) (*deploy.Policy, error) {
	runs, err := batch.Runs(dir)
	if err != nil {
		return nil, usage(err)
	}
	find := deploy.New
	if query != "" {
		find, name = deploy.NewEffects, query
	}
	p, err := find(name, runs...)
	if err != nil {
		return nil, Usagef("%s: %w", dir, err)
	}
	job := config.Default()
	job.Data.Path = config.StandardInput
	if job, err = config.Complete(job, "", config.Overrides{Flags: cmd.Flags()}); err != nil {
		return nil, asFlag(err)
	}
	o, flagged := &p.Options, job.DataOptions()
	o.Delimiter, o.Decimal, o.SkipLines = cmp.Or(flagged.Delimiter, o.Delimiter), cmp.Or(flagged.Decimal, o.Decimal), cmp.Or(flagged.SkipLines, o.SkipLines)
	o.Encoding, o.Sheet, o.Workers = cmp.Or(flagged.Encoding, o.Encoding), flagged.Sheet, a.Workers
	return p, nil
}

// overrule warns of the objections that --allow names, and refuses the policy for any other.
func (a *App) overrule(p *deploy.Policy, allowed []string) error {
	var grounds []deploy.Ground
	for _, name := range allowed {
		if grounds = append(grounds, deploy.Ground(name)); !slices.Contains(deploy.Grounds(), deploy.Ground(name)) {
			return Usagef("--allow: want one of %q, but this is %q", deploy.Grounds(), name)
		}
	}
	for _, o := range slices.CompactFunc(p.Allow(grounds...), func(a, b deploy.Objection) bool { return a.Ground == b.Ground }) {
		a.Log.Warn(o.Message)
	}
	if len(p.Objections) == 0 {
		return nil
	}
	first, status := p.Objections[0], Failed
	if first.Ground == deploy.FailedGate {
		status = GateFailed
	}
	return &ExitError{status, fmt.Errorf("nothing was written: %s; --allow %s deploys the policy all the same", printable(strings.TrimSuffix(first.Message, ".")), first.Ground)}
}

func (a *App) apply(ctx context.Context, p *deploy.Policy, data, out string, format dataset.Format, verbatim bool) (applied *deploy.Applied, err error) {
	var units *dataset.Stream
	if data == config.StandardInput {
		units, err = dataset.NewStream(ctx, a.In, "standard input", p.Options)
	} else {
		units, err = dataset.OpenStream(ctx, []string{data}, p.Options)
	}
	if err != nil {
		return nil, err
	}
	defer units.Close()
	units.Verbatim = verbatim
	err = a.writeOutput(out, func(w io.Writer) (err error) {
		applied, err = p.Apply(ctx, units, w, format)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, n := range applied.Notices {
		a.Log.Warn(n.Message)
	}
	for _, name := range slices.Sorted(maps.Keys(applied.Missing)) {
		a.Log.Warn(fmt.Sprintf("column %q: missing in %s", name, count(applied.Missing[name], "row", "rows")))
	}
	for _, u := range applied.Unseen {
		a.Log.Warn(fmt.Sprintf("column %q: in %s the level is one that the log never had, such as %q; it meets no condition", u.Column, count(u.Rows, "row", "rows"), u.Example))
	}
	if applied.Unmatched > 0 {
		a.Log.Warn(fmt.Sprintf("no rule matches %s, so the action is empty there; a last rule without `when` matches all", count(applied.Unmatched, "row", "rows")))
	}
	return applied, nil
}

func describeApplied(p *deploy.Policy, applied *deploy.Applied, out string) *page {
	var text page
	text.linef("Wrote %s to %s.", count(applied.Rows, "row", "rows"), out)
	for _, name := range slices.Sorted(maps.Keys(applied.Means)) {
		text.linef("The mean of %s is %.4g.", name, applied.Means[name])
	}
	if applied.Means != nil {
		return &text
	}
	var rows [][]string
	for _, action := range slices.Sorted(maps.Keys(applied.Actions)) {
		n := applied.Actions[action]
		rows = append(rows, []string{action, fmt.Sprint(n), fmt.Sprintf("%.1f%%", 100*float64(n)/float64(max(applied.Rows, 1)))})
	}
	text.table([]string{p.Action, "Rows", "Share"}, rows...)
	return &text
}
