package main

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/cmd/internal/cli"
	"github.com/dopag/dopag/cmd/internal/cluster"
	"github.com/dopag/dopag/internal/storage"
)

func (p *program) workerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Compute the cluster's jobs on this machine, until stopped",
		Long: `Take jobs, and blocks of large jobs' half-samples, from the task queue. A worker reads and writes
only under its roots. What it was doing when it stops or dies goes to another worker.`,
		Example: "  dopag-cluster worker --address temporal.example.com:7233 --root /mnt/shared",
		Args:    cli.Arguments(),
	}
	dirs := cmd.Flags().StringArray("root", nil, "read and write only under this `FOLDER`, or read under this s3:// path; may repeat (default the current folder)")
	units := cmd.Flags().Int("units", 0, "run at most `N` jobs or blocks at once; fewer need less memory (default one for each core)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if *units < 0 {
			return cli.Usagef("--units: want a positive number, but this is %d", *units)
		}
		w := &cluster.Worker{Cores: p.Workers, Units: *units, Log: p.Log}
		if w.Roots, err = roots(*dirs); err != nil {
			return err
		}
		if w.Version, err = version(); err != nil {
			return err
		}
		return p.connected(cmd, func(c *cluster.Cluster) error { return c.Work(cmd.Context(), w) })
	}
	return cmd
}

func roots(dirs []string) (cluster.Roots, error) {
	if !slices.ContainsFunc(dirs, func(dir string) bool { return !storage.InBucket(dir) }) {
		// A service starts in / or in its home, and must not offer all that by accident.
		here, err := os.Getwd()
		if home, _ := os.UserHomeDir(); err != nil || here == filepath.Dir(here) || here == filepath.Clean(home) {
			return cluster.Roots{}, cli.Usagef("name the shared folder with --root; the default is the current folder, and %s is too wide", here)
		}
		dirs = append(dirs, here)
	}
	r, err := cluster.NewRoots(dirs...)
	if err != nil {
		return r, cli.Usagef("--root: %w", err)
	}
	return r, nil
}
