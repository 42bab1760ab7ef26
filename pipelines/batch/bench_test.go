package batch

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// BenchmarkSegments runs the same number of rows a job. No result stays in memory: what a further
// job adds to the live heap is its rows of the table, its config and its outcome.
func BenchmarkSegments(b *testing.B) {
	for _, jobs := range []int{100, 1000} {
		b.Run(fmt.Sprint(jobs), func(b *testing.B) {
			s := newSite(b, strings.Replace(byRegion, "uncertainty", "#", 1))
			regions := make([]string, jobs)
			for i := range regions {
				regions[i] = fmt.Sprint("r", i)
			}
			s.write("log.csv", trial(0.1, 200, regions...))
			var mu sync.Mutex
			var done int
			var peak uint64
			s.request.Force, s.options.Observer = true, afterEach{do: func(Outcome) {
				mu.Lock()
				defer mu.Unlock()
				if done++; done%(jobs/10) == 0 {
					var m runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&m)
					peak = max(peak, m.HeapAlloc)
				}
			}}
			for b.Loop() {
				summary, err := s.try()
				if s.must(err); summary.Count(Ran) != jobs {
					b.Fatalf("%d jobs ran", summary.Count(Ran))
				}
			}
			b.ReportMetric(float64(peak)/1e6, "live-MB")
			b.ReportMetric(float64(done)/b.Elapsed().Seconds(), "jobs/s")
		})
	}
}

// A treatment and an outcome of 300 levels give 180,000 numbers.
func BenchmarkCompareALargeAnswer(b *testing.B) {
	var log strings.Builder
	log.WriteString("X,Y,n\n")
	for i := range 300 * 300 {
		fmt.Fprintf(&log, "x%d,y%d,%d\n", i/300, i%300, 20+i%41)
	}
	s := newSite(b, "data: {path: log.csv, count: n}\nknowledge: {assignments: [{variable: X, depends_on: []}]}\n"+
		"queries: [{do: X, outcome: Y}]\nuncertainty: {resamples: 20}")
	s.write("log.csv", log.String())
	s.run(Ran)
	b.ReportAllocs()
	for b.Loop() {
		_, err := Compare(s.path("out"), s.path("out"))
		s.must(err)
	}
}
