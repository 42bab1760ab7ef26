package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/pipelines/batch"
)

func (a *App) diffCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "diff [OLD] NEW",
		Short: "Show what moved between two runs",
		Long: `List the statuses, formulas, levels and edges that differ, and the numbers that moved beyond their
sampling error. OLD and NEW are result files, jobs' folders or batches' folders. Without OLD, each result
is compared with the one that it replaced. Jobs that failed or are gone are listed too.
Differences do not change the exit status: gates do that.`,
		Example: `  dopag diff results
  dopag diff results/2026-12-30 results/2026-12-31 --json`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return nil
			}
			return Arguments("OLD", "NEW")(cmd, args)
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 {
				args = []string{"", args[0]}
			}
			jobs, err := batch.Compare(args[0], args[1])
			stale := batch.Staleness(args[1])
			switch {
			case err != nil:
				return usage(err)
			case a.JSON:
				return a.PrintJSON(struct {
					Changed bool               `json:"changed"`
					Stale   string             `json:"stale,omitempty"`
					Jobs    []batch.Comparison `json:"jobs"`
				}{stale != "" || slices.ContainsFunc(jobs, moved), stale, jobs})
			}
			return a.print(comparisonPage(jobs, stale))
		},
	}
}

func moved(job batch.Comparison) bool { return job.In != batch.InBoth || len(job.Changes) > 0 }

func comparisonPage(jobs []batch.Comparison, stale string) *page {
	const mostChanges = 40 // of one job
	var out page
	if stale != "" {
		out.linef("%s", stale)
	}
	steady := 0
	for _, job := range jobs {
		indent := ""
		switch {
		case !moved(job):
			steady++
		case job.Name == "" && job.Failure != "": // said above
		case job.Failure != "":
			out.linef("%s failed: %s", job.Title(), job.Failure)
		case job.Name == "" && job.In == batch.OnlyNew:
			out.linef("There is no earlier result to compare this one with.")
		case job.In == batch.OnlyNew:
			out.linef("%s has no earlier result", job.Title())
		case job.In == batch.OnlyOld:
			out.linef("%s is gone: the run has no such job", job.Title())
		case job.Name != "":
			out.linef("%s:", job.Title())
			indent = "  "
		}
		for _, change := range job.Changes[:min(mostChanges, len(job.Changes))] {
			out.linef("%s%s", indent, change)
		}
		if more := len(job.Changes) - mostChanges; more > 0 {
			out.linef("%s… and %d more, which --json lists", indent, more)
		}
	}
	switch {
	case steady == len(jobs) && stale != "": // that nothing moved before this run is no news
	case steady == len(jobs):
		out.linef("Nothing moved beyond its sampling error.")
	case steady > 0:
		out.linef("In %s, nothing moved beyond its sampling error.", count(steady, "other job", "other jobs"))
	}
	return &out
}
