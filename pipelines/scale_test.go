//go:build linux

package pipelines_test

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/dopag/dopag/pipelines"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

func usage() (seconds, megabytes float64) {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // it fails only on bad arguments
	return float64(u.Utime.Nano()+u.Stime.Nano()) / 1e9, float64(u.Maxrss) * 1024 / 1e6
}

// benchmarkJob times a whole job on a CSV file. It reports the most memory that the process has held, so run one at a time.
func benchmarkJob(b *testing.B, job, header string, rows int, row func(w *bufio.Writer, rng *rand.Rand)) (r *result.Result) {
	folder := b.TempDir()
	file := must(os.Create(filepath.Join(folder, "data.csv")))
	w, rng := bufio.NewWriter(file), seeded(1)
	fmt.Fprintln(w, header)
	for range rows {
		row(w, rng)
	}
	path := filepath.Join(folder, "job.yaml")
	if !strings.HasPrefix(job, "data:") {
		job = "data: {path: data.csv}\n" + job
	}
	if err := errors.Join(w.Flush(), file.Close(), os.WriteFile(path, []byte(job), 0o600)); err != nil {
		b.Fatal(err)
	}
	before, _ := usage()
	for b.Loop() {
		r = must(pipelines.Analyse(b.Context(), must(plan.Prepare(b.Context(), must(config.Load(path, config.Overrides{})).Jobs[0], &plan.Loader{})), pipelines.Options{}))
	}
	after, peak := usage()
	b.ReportMetric((after-before)/float64(b.N), "cpu-s/op")
	b.ReportMetric(peak, "peak-MB")
	return r
}

func BenchmarkThirtyCovariates(b *testing.B) {
	w, names := make([]float64, 30), make([]string, 30)
	for j := range names {
		names[j] = fmt.Sprint("W", j)
	}
	covariates := strings.Join(names, ",")
	job := "queries: [{do: X, outcome: Y}]\nknowledge: {assignments: [{variable: X, depends_on: [" + covariates + "]}]}"
	for _, rows := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			r := benchmarkJob(b, job, covariates+",X,Y", rows, func(out *bufio.Writer, rng *rand.Rand) {
				for j := range w {
					w[j] = rng.NormFloat64()
					fmt.Fprintf(out, "%.3f,", w[j])
				}
				index, x := 0.5*w[0]+0.5*math.Sin(2*w[1])+0.3*math.Tanh(w[2]*w[3]), 0.0
				if rng.Float64() < 1/(1+math.Exp(-index)) {
					x = 1
				}
				fmt.Fprintf(out, "%g,%.3f\n", x, index+x+rng.NormFloat64())
			})
			if q := r.Queries[0]; q.Status != result.Identified || math.Abs(*q.Contrasts[0].Estimate-1) > width(q.Contrasts[0].Interval) {
				b.Errorf("got %s in %v", q.Status, q.Contrasts[0].Interval)
			}
		})
	}
}

// Few of the log's rows are equal, since its probabilities follow a number that it lacks.
func BenchmarkTenMillionLogRows(b *testing.B) {
	const job = `knowledge: {assignments: [{variable: Action, depends_on: [Segment, Age], probability: p}]}
policies: [{name: p, action: Action, outcome: Click, utility: {1: 1}, rules: [{when: {Segment: s0}, choose: a0}, {choose: {a1: 0.5, a2: 0.5}}]}]`
	r := benchmarkJob(b, job, "Segment,Age,Action,p,Click", 10_000_000, func(out *bufio.Writer, rng *rand.Rand) {
		mood, action, click := 0.2+0.6*rng.Float64(), 2*rng.IntN(15), 0
		p := mood / 15
		if rng.Float64() > mood {
			action, p = action+1, (1-mood)/15
		}
		if rng.Float64() < 0.2*mood {
			click = 1
		}
		fmt.Fprintf(out, "s%d,%d,a%d,%.6f,%d\n", rng.IntN(3), 18+rng.IntN(60), action, p, click)
	})
	if p := r.Policies[0]; p.Status != result.Identified || math.Abs(*p.Value.Estimate-0.1) > width(p.Value.Interval) {
		b.Errorf("got %s in %v", p.Status, p.Value.Interval)
	}
}
