package main

import (
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/cmd/internal/cli"
	"github.com/dopag/dopag/cmd/internal/cluster"
)

func (p *program) scheduleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "schedule", Short: "Create, list, backfill and delete nightly runs", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(p.createCommand(), p.listCommand(), p.backfillCommand(), p.deleteCommand())
	return cmd
}

func (p *program) createCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create NAME JOB.yaml",
		Short: "Have the server start a run every night",
		Long: `Each run reads the job file as it is then. In --set, --out and --baseline, {date} stands for
the day on which the run is due, such as 2026-12-31, and {date-1} for the day before.`,
		Example: `  dopag-cluster schedule create renewals nightly.yaml --cron '30 2 * * *' --time-zone Europe/Paris \
    --set 'date={date-1}' --out results`,
		Args: cli.Arguments("NAME", "JOB.yaml"),
	}
	var s cluster.Schedule
	cmd.Flags().StringVar(&s.Cron, "cron", "0 2 * * *", "when to run, as a cron `EXPRESSION`")
	cmd.Flags().StringVar(&s.TimeZone, "time-zone", "UTC", "`ZONE` of that time and of {date}, such as Europe/Paris")
	cmd.Flags().DurationVar(&s.WorkerWait, "worker-wait", time.Hour, "end a night as timed out if no worker takes it up within this `DURATION`")
	cmd.Flags().DurationVar(&s.TimeLimit, "time-limit", 22*time.Hour, "end a night as timed out if it then lasts longer than this `DURATION`")
	order := orderFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if s.WorkerWait < time.Second || s.TimeLimit < time.Second {
			return cli.Usagef("--worker-wait and --time-limit: want a second or more, such as 30m or 48h")
		}
		o, _, err := order(args[1])
		if err != nil {
			return err
		}
		s.Name, s.Request, s.Pace = args[0], o.Request, o.Pace
		return p.connected(cmd, func(c *cluster.Cluster) error {
			if err := c.CreateSchedule(cmd.Context(), s); err != nil {
				return err
			}
			p.Log.Info("schedule created", "name", s.Name, "cron", s.Cron, "time_zone", s.TimeZone)
			return nil
		})
	}
	return cmd
}

func (p *program) listCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List dopag's schedules in the namespace", Args: cli.Arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return p.connected(cmd, func(c *cluster.Cluster) error {
				listed, err := c.Schedules(cmd.Context())
				if err != nil {
					return err
				}
				return p.printSchedules(listed)
			})
		},
	}
}

func (p *program) printSchedules(listed []cluster.Listing) error {
	if p.JSON {
		return p.PrintJSON(listed)
	}
	table := tabwriter.NewWriter(p.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "name\tcron\ttime zone\tnext run\tjob file\toutput")
	for _, l := range listed {
		next := l.Next.UTC().Format("2006-01-02 15:04 MST")
		switch {
		case l.Paused:
			next = "paused"
		case l.Next.IsZero():
			next = "-"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", l.Name, l.Cron, l.TimeZone, next, l.Request.File.Path, l.Request.Out)
	}
	return table.Flush()
}

func (p *program) backfillCommand() *cobra.Command {
	return &cobra.Command{
		Use: "backfill NAME FIRST LAST", Short: "Run the nights that were due from one day to another, one after another",
		Example: "  dopag-cluster schedule backfill renewals 2026-12-01 2026-12-31",
		Args:    cli.Arguments("NAME", "FIRST", "LAST"),
		RunE: func(cmd *cobra.Command, args []string) error {
			first, firstErr := time.Parse(time.DateOnly, args[1])
			last, lastErr := time.Parse(time.DateOnly, args[2])
			if firstErr != nil || lastErr != nil || last.Before(first) || last.After(first.AddDate(2, 0, 0)) {
				return cli.Usagef("want two dates such as 2026-12-01 2026-12-31, in order and at most two years apart, but these are %q and %q", args[1], args[2])
			}
			return p.connected(cmd, func(c *cluster.Cluster) error {
				if err := c.Backfill(cmd.Context(), args[0], first, last); err != nil {
					return err
				}
				p.Log.Info("nights queued", "name", args[0], "first", args[1], "last", args[2])
				return nil
			})
		},
	}
}

func (p *program) deleteCommand() *cobra.Command {
	return &cobra.Command{
		Use: "delete NAME", Short: "Delete a schedule; its results stay", Args: cli.Arguments("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.connected(cmd, func(c *cluster.Cluster) error {
				if err := c.DeleteSchedule(cmd.Context(), args[0]); err != nil {
					return err
				}
				p.Log.Info("schedule deleted", "name", args[0])
				return nil
			})
		},
	}
}
