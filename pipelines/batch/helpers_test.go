package batch

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dopag/dopag/pipelines/config"
)

// trial is the log of a randomised offer that raises the chance of renewal by lift, in each region.
func trial(lift float64, rows int, regions ...string) string {
	rng := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	text.WriteString("Region,Segment,Offer,Renewed\n")
	for _, region := range regions {
		for range rows {
			segment, offer, renewed := rng.IntN(2), rng.IntN(2), "no"
			if rng.Float64() < 0.2+0.2*float64(segment)+lift*float64(offer) {
				renewed = "yes"
			}
			fmt.Fprintf(&text, "%s,%s,%s,%s\n", region, []string{"new", "old"}[segment], []string{"none", "discount"}[offer], renewed)
		}
	}
	return text.String()
}

const (
	questions = `
knowledge: {assignments: [{variable: Offer, depends_on: []}]}
queries: [{name: offer, do: Offer, outcome: Renewed}]
policies: [{name: always, action: Offer, outcome: Renewed, utility: {yes: 1}, rules: [{choose: discount}]}]
uncertainty: {resamples: 40, half_samples: 4}
`
	oneJob    = "data: {path: log.csv}" + questions
	byRegion  = "by: Region\n" + oneJob
	manyFiles = "data: {path: '*.csv'}" + questions
)

// A site is a folder with job.yaml and its data, whose runs go to out.
type site struct {
	testing.TB
	dir     string
	options Options
	request Request
}

func newSite(t testing.TB, job string) *site {
	s := &site{TB: t, dir: t.TempDir(), options: Options{Version: "v1"}}
	s.request.Out = s.path("out")
	s.write("job.yaml", job)
	s.write("log.csv", trial(0.1, 600, "north", "south"))
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.dir, filepath.FromSlash(name)) }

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

// files returns the text of every visible file under a folder.
func (s *site) files(dir string) map[string]string {
	texts := map[string]string{}
	s.must(fs.WalkDir(os.DirFS(s.path(dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.Contains(name, ".dopag") {
			texts[name] = s.read(dir + "/" + name)
		}
		return err
	}))
	return texts
}

func (s *site) expand() (*Runner, []config.Job) {
	s.Helper()
	file, err := config.Load(s.path("job.yaml"), config.Overrides{})
	s.must(err)
	s.request.File = file.Reference
	r := NewRunner(s.options)
	jobs, err := r.Expand(s.Context(), file)
	s.must(err)
	return r, jobs
}

func (s *site) try() (*Summary, error) {
	s.Helper()
	r, jobs := s.expand()
	return r.Run(s.Context(), s.request, jobs)
}

// run requires the jobs to end in the given states.
func (s *site) run(want ...State) *Summary {
	s.Helper()
	summary, err := s.try()
	s.must(err)
	var got []State
	for _, job := range summary.Jobs {
		got = append(got, job.State)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Fatalf("got %v, want %v: %+v", got, want, summary.Jobs)
	}
	return summary
}

// faults verifies a folder.
func (s *site) faults(dir string) (faults string) {
	s.Helper()
	checks, err := NewRunner(s.options).Verify(s.Context(), s.path(dir))
	s.must(err)
	for _, c := range checks {
		for _, fault := range c.Faults {
			faults += c.Name + ": " + fault + "\n"
		}
	}
	return faults
}

func (s *site) contains(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("%q is not in %q", part, text)
		}
	}
}

// afterEach is an observer that calls itself with each outcome.
type afterEach struct {
	unobserved
	do func(Outcome)
}

func (a afterEach) Done(o Outcome) { a.do(o) }
