//go:build linux

package pipelines_test

import (
	"bufio"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// BenchmarkLags asks what yesterday's mail does to 100,000 units over 100 days, with two lags from data.lags and with the same columns in the file.
// With -short it has a tenth of the units.
func BenchmarkLags(b *testing.B) {
	const days = 100
	units := 100_000
	if testing.Short() {
		units /= 10
	}
	for _, c := range []struct{ name, header, job string }{
		{"lags", "", `data: {path: data.csv, unit: id, time: Day, lags: 2}
knowledge: {assignments: [{variable: Mail, depends_on: ["Visits[-1]"]}]}
queries: [{do: "Mail[-1]", outcome: Visits}]`},
		{"by hand", ",Mail1,Visits1,Sales1,Mail2,Visits2,Sales2", `data: {path: data.csv, unit: id, exclude: [Day]}
knowledge:
  tiers: [[Mail2, Visits2, Sales2], [Mail1, Visits1, Sales1], [Mail, Visits, Sales]]
  assignments: [{variable: Mail, depends_on: [Visits1]}, {variable: Mail1, depends_on: [Visits2]}]
queries: [{do: Mail1, outcome: Visits}]`},
	} {
		b.Run(c.name, func(b *testing.B) {
			var row int
			var mail, visits float64
			var past [2]string
			r := benchmarkJob(b, c.job, "id,Day,Mail,Visits,Sales"+c.header, units*days, func(out *bufio.Writer, rng *rand.Rand) {
				if row%days == 0 {
					mail, visits, past = 0, rng.NormFloat64(), [2]string{",,", ",,"}
				}
				mail, visits = math.Floor(rng.Float64()+0.5-0.3*math.Tanh(visits)), 0.5*visits+mail+rng.NormFloat64()
				now := fmt.Sprintf("%g,%.2f,%.2f", mail, visits, visits+rng.NormFloat64())
				fmt.Fprintf(out, "u%d,%s,%s", row/days, time.Date(2026, 1, 1+row%days, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), now)
				if c.header != "" {
					fmt.Fprintf(out, ",%s,%s", past[0], past[1])
				}
				fmt.Fprintln(out)
				row, past = row+1, [2]string{now, past[0]}
			})
			if contrast := r.Queries[0].Contrasts[0]; math.Abs(*contrast.Estimate-1) > width(contrast.Interval) {
				b.Errorf("got %s in %v", r.Queries[0].Status, contrast.Interval)
			}
		})
	}
}
