package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pipelines/calibrate"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/report/words"
)

func (a *App) calibrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "calibrate NET.bif JOB.yaml --rows N,N",
		Short: "Find out how many rows a job needs",
		Long: `Run a job on repeated samples of a network, and hold its answers against the exact ones.
For each query, policy and size, report how often it is identified, its error and its coverage.
The job's data are not read; its data.columns and data.exclude hide variables, as --hide does.`,
		Example: `  dopag calibrate student.bif job.yaml --rows 2000,20000
  dopag calibrate student.bif job.yaml --rows 500,5e3,5e4 --repeats 100 --hide SAT --json`,
		Args: Arguments("NET.bif", "JOB.yaml"),
	}
	flags := cmd.Flags()
	sizes := flags.StringSlice("rows", nil, "draw samples of these `SIZES`, as 2000,20000")
	repeats := flags.Int("repeats", 20, "draw `N` samples of each size")
	hide := flags.StringArray("hide", nil, "leave this `VARIABLE` out of the samples; may repeat")
	require(cmd, "rows")
	load := jobFlags(cmd, config.Overrides{OwnData: true}, "discovery.", "uncertainty.", "seed")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		net, err := readNetwork(args[0])
		if err != nil {
			return err
		}
		o := calibrate.Options{Repeats: *repeats, Workers: a.Workers}
		if o.Hidden, err = net.Lookup(*hide...); err != nil {
			return flagError("hide", err)
		}
		for _, size := range *sizes {
			rows, err := parseRows(size)
			if err != nil {
				return err
			}
			o.Rows = append(o.Rows, rows)
		}
		if err := o.Check(net); err != nil {
			return usage(err)
		}
		file, err := load(args[1])
		if err != nil {
			return err
		}
		if len(file.Jobs) > 1 {
			return Usagef("%s has %d jobs; calibrate a file with one", args[1], len(file.Jobs))
		}
		meter := a.Meter()
		o.Progress = func(rows int64, repeat int) {
			meter.Update(discovery.Progress{Phase: discovery.Phase(fmt.Sprintf("samples of %d rows", rows)), Done: repeat, Total: o.Repeats})
		}
		lines, err := calibrate.Run(cmd.Context(), net, file.Jobs[0], o)
		meter.Close()
		switch {
		case err != nil:
			return err
		case a.JSON:
			return a.PrintJSON(struct {
				Lines []calibrate.Line `json:"lines"`
			}{lines})
		}
		return a.print(calibrationPage(lines))
	}
	return cmd
}

func calibrationPage(lines []calibrate.Line) *page {
	figure := func(x *float64, write func(float64) string) string {
		if x == nil {
			return words.None
		}
		return write(*x)
	}
	distance := func(x float64) string { return fmt.Sprintf("%.3f", x) }
	var rows [][]string
	var hopeless []string
	for i, l := range lines {
		rows = append(rows, []string{
			l.Name, words.Whole(l.Rows), words.Share(l.Identified), words.Share(l.Uncertain),
			figure(l.Error, distance), figure(l.Worst, distance), figure(l.Coverage, words.Share), figure(l.Width, distance),
		})
		if !l.Identifiable && (i == 0 || lines[i-1].Name != l.Name) {
			hopeless = append(hopeless, l.Name)
		}
	}
	var out page
	out.linef("%s of each size:", count(lines[0].Samples, "sample", "samples"))
	out.table([]string{"answer", "rows", "identified", "uncertain", "error", "worst", "coverage", "width"}, rows...)
	out.heading("error, worst: the median and the largest miss of an identified answer (for a policy, of its lift).")
	out.linef("coverage, width: how often an interval of any status holds the exact value, and its median width.")
	if hopeless != nil {
		out.linef("No number of rows would identify %s. Declare knowledge, or measure more variables.", strings.Join(hopeless, ", "))
	}
	return &out
}
