package cluster

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/testsuite"

	"github.com/dopag/dopag/pipelines/batch"
	"github.com/dopag/dopag/pipelines/config"
)

// secret is in every label of the data, and so in the name of every segment.
const secret = "zq7secret"

// chain returns rows for each region, in which a column copies one of the two before it more often than not.
func chain(regions, rows, columns int) string {
	rng := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	text.WriteString("Region")
	for c := range columns {
		fmt.Fprintf(&text, ",X%d", c)
	}
	for i := range regions * rows {
		fmt.Fprintf(&text, "\n%s%d", secret, i/rows)
		values := []int{0, 1}
		for c := range columns {
			value := rng.IntN(2)
			if c > 1 && rng.IntN(10) < 7 {
				value = values[len(values)-1-rng.IntN(2)]
			}
			values = append(values, value)
			fmt.Fprintf(&text, ",%s%d", secret, value)
		}
	}
	return text.String() + "\n"
}

const (
	question = "\nqueries: [{name: effect, do: X2, outcome: X3}]\nuncertainty: {resamples: 20, half_samples: 6}\n"
	oneJob   = "data: {path: log.csv, exclude: [Region]}" + question
	byRegion = "by: Region\ndata: {path: log.csv}" + question
)

var (
	silent = slog.New(slog.DiscardHandler)
	whole  = Pace{Block: time.Hour, Heartbeat: time.Minute}
	minced = Pace{Block: time.Nanosecond, Heartbeat: time.Minute}
)

// A site is shared storage with job.yaml and its data.
type site struct {
	testing.TB
	dir string
}

func newSite(t testing.TB, job string) *site {
	s := &site{t, t.TempDir()}
	s.write("job.yaml", job)
	s.write("log.csv", chain(3, 317, 5))
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) must(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *site) write(name, text string) {
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o777))
	s.must(os.WriteFile(s.path(name), []byte(text), 0o666))
}

func (s *site) read(name string) string {
	s.Helper()
	text, err := os.ReadFile(s.path(name))
	s.must(err)
	return string(text)
}

func (s *site) contains(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("%q is not in %q", part, text)
		}
	}
}

// results returns the names of the results under a folder.
func (s *site) results(out string) (names []string) {
	for _, pattern := range []string{batch.ResultName, "*/" + batch.ResultName} {
		paths, _ := filepath.Glob(filepath.Join(s.path(out), pattern))
		for _, path := range paths {
			names = append(names, strings.TrimPrefix(path, s.path(out)))
		}
	}
	return names
}

// sameResults requires two folders to hold so many results, with the same bytes.
func (s *site) sameResults(got, want string, n int) {
	s.Helper()
	if len(s.results(got)) != n || len(s.results(want)) != n {
		s.Fatalf("got the results %v and %v, want %d of each", s.results(got), s.results(want), n)
	}
	for _, name := range s.results(want) {
		if s.read(got+name) != s.read(want+name) {
			s.Errorf("%s differs from the local run's", name)
		}
	}
}

func (s *site) order(p Pace) Order {
	s.Helper()
	file, err := config.Load(s.path("job.yaml"), config.Overrides{})
	s.must(err)
	return Order{Request: batch.Request{File: file.Reference, Out: s.path("out")}, Version: "v1", Pace: p}
}

func (s *site) local(out string) *batch.Summary {
	s.Helper()
	q, runner := s.order(whole).Request, batch.NewRunner(batch.Options{Version: "v1"})
	file, err := q.File.Load()
	s.must(err)
	jobs, err := runner.Expand(s.Context(), file)
	s.must(err)
	q.Out = s.path(out)
	summary, err := runner.Run(s.Context(), q, jobs)
	s.must(err)
	return summary
}

func (s *site) worker() *Worker {
	roots, err := NewRoots(s.dir)
	s.must(err)
	return &Worker{Version: "v1", Roots: roots, Cores: 1, Log: silent}
}

func suite() *testsuite.WorkflowTestSuite {
	var s testsuite.WorkflowTestSuite
	s.SetLogger(silent)
	return &s
}

// A counter is safe for concurrent use.
type counter struct {
	sync.Mutex
	n map[string]int
}

func (c *counter) add(key string) {
	c.Lock()
	defer c.Unlock()
	if c.n == nil {
		c.n = map[string]int{}
	}
	c.n[key]++
}

func (c *counter) of(key string) int {
	c.Lock()
	defer c.Unlock()
	return c.n[key]
}
