package batch

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/dopag/dopag/pipelines/batch/internal/store"
	"github.com/dopag/dopag/pipelines/batch/manifest"
)

func TestVerifySaysWhatDiffers(t *testing.T) {
	replace := func(name, from, to string) func(*site) {
		return func(s *site) { s.write(name, strings.Replace(s.read(name), from, to, 1)) }
	}
	for name, c := range map[string]struct {
		change func(*site)
		want   []string
	}{
		"nothing":      {func(*site) {}, nil},
		"the job file": {replace("job.yaml", "40", "41"), nil},
		"the data": {
			func(s *site) { s.write("log.csv", trial(0.6, 600, "north", "south")) },
			[]string{"log.csv has changed", "another result", "offer: P(Renewed="},
		},
		"only the data's bytes": {replace("log.csv", "\n", "\r\n"), []string{"log.csv has changed"}},
		"lost data":             {func(s *site) { s.must(os.Remove(s.path("log.csv"))) }, []string{"cannot be loaded", "log.csv"}},
		"a table":               {replace("out/effects.csv", "offer", "other"), []string{"effects.csv has changed"}},
		"the stored config":     {replace("out/manifest.json", `"level": 0.95`, `"level": 0.9`), []string{"another result"}},
		"a result together with its hash": {
			func(s *site) {
				before := store.Hash([]byte(s.read("out/result.json")))
				replace("out/result.json", "1200", "1201")(s)
				replace("out/manifest.json", before, store.Hash([]byte(s.read("out/result.json"))))(s)
			},
			[]string{"another result", "first differs in line", "1201", "1200"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, oneJob)
			s.run(Ran)
			c.change(s)
			before := s.files("out")
			faults := s.faults("out")
			if s.contains(faults, c.want...); (faults == "") != (c.want == nil) || !maps.Equal(before, s.files("out")) {
				t.Errorf("got %q, or the files have changed", faults)
			}
		})
	}
}

func TestVerifyFollowsACopiedProject(t *testing.T) {
	s := newSite(t, byRegion)
	s.run(Ran, Ran)
	original := s.path("log.csv")
	copied := t.TempDir()
	s.must(os.CopyFS(copied, os.DirFS(s.dir)))
	s.must(os.Remove(original))
	s.dir = copied
	if faults := s.faults("out") + s.faults("out/Region=north"); faults != "" {
		t.Error(faults)
	}
	s.must(os.Remove(s.path("out/Region=south/" + manifest.Name)))
	s.contains(s.faults("out"), "Region=south: ", manifest.Name)
	if _, err := NewRunner(s.options).Verify(t.Context(), s.dir); !errors.Is(err, ErrNoRun) {
		t.Errorf("got %v", err)
	}
}

func TestCompareMatchesJobsByName(t *testing.T) {
	s := newSite(t, manyFiles)
	s.write("gone.csv", trial(0.1, 100, "west"))
	s.write("same.csv", trial(0.1, 100, "east"))
	s.run(Ran, Ran, Ran)
	s.must(os.CopyFS(s.path("monday"), os.DirFS(s.path("out"))))
	s.must(os.Rename(s.path("gone.csv"), s.path("new.csv")))
	s.write("log.csv", trial(0.6, 600, "north", "south"))
	s.run(Ran, Ran, Skipped)
	for _, c := range [][3]string{
		{s.path("monday"), s.path("out"), "gone only_old false, log both true, new only_new false, same both false"},
		{"", s.path("out"), "gone only_old false, log both true, new only_new false, same both false"},
		{s.path("monday/log/result.json"), s.path("out/log"), " both true"},
		{"", s.path("out/log"), " both true"},
	} {
		jobs, err := Compare(c[0], c[1])
		s.must(err)
		var got []string
		for _, job := range jobs {
			got = append(got, fmt.Sprint(job.Name, " ", job.In, " ", len(job.Changes) > 0))
		}
		if strings.Join(got, ", ") != c[2] {
			t.Errorf("%v: got %q", c, got)
		}
	}
	s.write("log.csv", "")
	s.run(Failed, Skipped, Skipped)
	if jobs, err := Compare("", s.path("out")); err != nil || jobs[1].Name != "log" || jobs[1].In != OnlyOld || jobs[1].Failure == "" {
		t.Errorf("a job that failed gives %v and %v", jobs, err)
	}
	if _, err := Compare(s.path("monday"), s.path("out/log")); err == nil {
		t.Error("a batch was compared with one job")
	}
}
