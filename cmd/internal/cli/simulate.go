package cli

import (
	"cmp"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/bayesnet"
	"github.com/dopag/dopag/dataset"
)

func (a *App) simulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate NET.bif --rows N --out FILE",
		Short: "Draw rows from a Bayesian network",
		Long: `Draw independent rows from a network. The same seed gives the same rows in every format,
and hiding a variable changes no other column. Memory does not grow with the rows.`,
		Example: `  dopag simulate student.bif --rows 20000 --hide Intelligence --out students.csv
  dopag simulate student.bif --rows 1e6 --do Grade=g1 --seed 7 --out forced.parquet`,
		Args: Arguments("NET.bif"),
	}
	flags := cmd.Flags()
	rows := flags.String("rows", "", "draw `N` rows")
	seed := flags.Uint64("seed", 1, "`SEED` of the draws")
	hide := flags.StringArray("hide", nil, "leave this `VARIABLE` out of the file; may repeat")
	do := flags.StringArray("do", nil, "set `VARIABLE=LEVEL` in every row; may repeat")
	out := flags.String("out", "", "`FILE` to write: .csv, .tsv, .arrow, .feather or .parquet; - is CSV on standard output")
	require(cmd, "rows", "out")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		net, err := readNetwork(args[0])
		if err != nil {
			return err
		}
		n, rowsErr := parseRows(*rows)
		hidden, hideErr := net.Lookup(*hide...)
		set, doErr := net.ParseAssignment(*do...)
		format, formatErr := dataset.CSV, error(nil)
		if !toStandardOutput(*out) {
			format, formatErr = dataset.FormatOf(*out)
		}
		if err := cmp.Or(rowsErr, flagError("hide", hideErr), flagError("do", doErr), flagError("out", formatErr), checkOutput(*out, args[0])); err != nil {
			return err
		}
		if hidden.Len() == net.Len() {
			return Usagef("--hide: every variable is hidden; leave at least one")
		}
		return a.writeOutput(*out, func(w io.Writer) error {
			return net.WriteSample(cmd.Context(), w, format, rand.New(rand.NewPCG(*seed, 0)), bayesnet.Sampling{Rows: n, Hidden: hidden, Do: set})
		})
	}
	return cmd
}

// parseRows also reads 1e6 and 1_000_000.
func parseRows(text string) (int64, error) {
	const most = 1e12
	n, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(text), "_", ""), 64)
	if err != nil || n != math.Trunc(n) || n < 1 || n > most {
		return 0, Usagef("--rows: want a whole number from 1 to %g, but this is %q", most, text)
	}
	return int64(n), nil
}
