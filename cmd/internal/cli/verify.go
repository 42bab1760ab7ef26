package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/pipelines/batch"
)

func (a *App) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify DIR",
		Short: "Compute a run again, and compare it with what is stored",
		Long: `Check that a run's inputs and output files are as its manifests record them, and that computing each
job again gives the same bytes. Nothing is written. The exit status is 1 if anything differs, or the
latest run there failed or did not finish.`,
		Example: `  dopag verify results
  dopag verify results/Region=north --json`,
		Args: Arguments("DIR"),
		RunE: func(cmd *cobra.Command, args []string) error {
			meter := a.BatchMeter()
			meter.unlogged = true
			checks, err := a.runner(meter).Verify(cmd.Context(), args[0])
			meter.Close()
			if errors.Is(err, batch.ErrNoRun) {
				return usage(err)
			} else if err != nil {
				return err
			}
			out, verified := checksPage(args[0], checks)
			if a.JSON {
				err = a.PrintJSON(struct {
					Verified bool          `json:"verified"`
					Checks   []batch.Check `json:"checks"`
				}{verified, checks})
			} else {
				err = a.print(out)
			}
			if err == nil && !verified {
				err = fmt.Errorf("%s does not verify", args[0])
			}
			return err
		},
	}
}

func checksPage(dir string, checks []batch.Check) (out *page, verified bool) {
	out, verified = new(page), true
	for _, c := range checks {
		if len(c.Faults) > 0 {
			verified = false
			out.linef("%s differs:", cmp.Or(c.Label, c.Name, dir))
		}
		for _, fault := range c.Faults {
			out.linef("  - %s", fault)
		}
		for _, note := range c.Notes {
			out.linef("Note: %s.", note)
		}
	}
	if verified {
		out.linef("%s is verified: its inputs and files are unchanged, and %s gave the same bytes again.", dir, count(max(1, len(checks)-1), "job", "jobs"))
	}
	return out, verified
}
