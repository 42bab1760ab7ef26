//go:build temporal

package cluster

import (
	"flag"
	"math"
	"testing"
	"time"

	"github.com/dopag/dopag/cmd/internal/cli"
)

var batchTime = flag.Duration("batch-time", time.Minute, "how long the batch of BenchmarkTwoWorkers takes on one core")

func (r *rig) timeLocal() float64 {
	began := time.Now()
	if _, log, status := r.dopag("--out", r.path("local"), "--force", "--workers", "1"); status != cli.OK {
		r.Fatal(log)
	}
	return time.Since(began).Seconds()
}

func (r *rig) timeCluster(jobs int) float64 {
	began := time.Now()
	r.expect(r.command("run", "job.yaml", "--out", "out", "--force"), cli.OK)
	took := time.Since(began).Seconds()
	r.sameResults("out", "local", jobs)
	return took
}

// BenchmarkTwoWorkers runs a batch locally on one core, on one single-core worker, and on two.
func BenchmarkTwoWorkers(b *testing.B) {
	const rows, columns, trial = 5000, 20, 2
	r := newRig(b, "by: Region\ndata: {path: log.csv}\nqueries: [{do: X2, outcome: X3}]\nuncertainty: {half_samples: 20}", true)
	r.write("log.csv", chain(trial, rows, columns))
	jobs := max(trial, int(math.Round(batchTime.Seconds()*trial/r.timeLocal())))
	r.write("log.csv", chain(jobs, rows, columns))
	r.hire()
	for b.Loop() {
		local, one := r.timeLocal(), r.timeCluster(jobs)
		second := r.hire()
		two := r.timeCluster(jobs)
		second.kill()
		b.ReportMetric(float64(jobs), "jobs")
		b.ReportMetric(local, "s-local")
		b.ReportMetric(one, "s-one-worker")
		b.ReportMetric(two, "s-two-workers")
		b.ReportMetric(one/two, "speed-up")
	}
}

// BenchmarkOverhead compares one worker with a local run, for a tiny job and for many.
func BenchmarkOverhead(b *testing.B) {
	const many = 201
	r := newRig(b, byRegion, true)
	r.hire()
	extra := func(jobs int) float64 {
		r.dir = r.path("next") // under the worker's root, and empty
		r.write("job.yaml", byRegion)
		r.write("log.csv", chain(jobs, 200, 4))
		local := r.timeLocal()
		return 1000 * (r.timeCluster(jobs) - local)
	}
	for b.Loop() {
		run := extra(1)
		b.ReportMetric(run, "ms/run")
		b.ReportMetric((extra(many)-run)/(many-1), "ms/unit")
	}
}
