package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/internal/storage"
	"github.com/dopag/dopag/pipelines/batch"
)

func (a *App) tablesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tables DIR --out FOLDER",
		Short: "Write a run's tidy tables as Parquet, with all jobs stacked",
		Long: `Write one Parquet file for each tidy table of the job or the batch in DIR, whichever release ran it.
Jobs that failed in the batch's latest run, and folders that earlier runs left, give no rows.`,
		Example: "  dopag tables results --out warehouse",
		Args:    Arguments("DIR"),
	}
	out := cmd.Flags().String("out", "", "`FOLDER` to write to")
	require(cmd, "out")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if toStandardOutput(*out) || storage.InBucket(*out) {
			return Usagef("--out: want a folder on a disk, but this is %q", *out)
		}
		tables, err := batch.Tables(args[0])
		if err != nil {
			return usage(err)
		}
		if stale := batch.Staleness(args[0]); stale != "" {
			a.Log.Warn(stale)
		}
		if err := os.MkdirAll(*out, 0o777); err != nil {
			return err
		}
		names := []string{}
		for _, table := range tables {
			if err := a.writeOutput(filepath.Join(*out, table.Name+".parquet"), func(w io.Writer) error {
				_, err := w.Write(table.Parquet)
				return err
			}); err != nil {
				return err
			}
			names = append(names, table.Name)
		}
		if a.JSON {
			return a.PrintJSON(map[string][]string{"tables": names})
		}
		_, err = fmt.Fprintf(a.Out, "Wrote %s to %s.\n", count(len(names), "table", "tables"), printable(*out))
		return err
	}
	return cmd
}
