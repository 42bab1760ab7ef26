package plan_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
)

func names(jobs []config.Job) (names []string) {
	for _, job := range jobs {
		names = append(names, job.Name)
	}
	return names
}

func TestExpandEntriesFilesAndSegments(t *testing.T) {
	equal(t, names(expand(t, "", nil)), []string{""})
	jobs := expand(t, `
data: {path: "in/*/*.csv"}
jobs:
  - {name: all}
  - {name: split, by: A}
  - {name: none, data: {path: "*.tsv"}}
`, files{"in/eu/web.csv": table(), "in/us/bad.csv": "A,B\n1\n", "in/us/.hidden.csv": ""})
	equal(t, names(jobs), []string{"all_eu_web", "all_us_bad", "split_eu_web_A=a0", "split_eu_web_A=a1", "split_us_bad", "none"})
	for i, want := range []string{"<nil>", "bad.csv", "<nil>", "<nil>", "bad.csv", "none matches"} {
		if _, err := plan.Prepare(t.Context(), jobs[i], &plan.Loader{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", jobs[i].Name, err, want)
		}
	}
}

func TestSegmentsKeepTheWholeTablesLevels(t *testing.T) {
	jobs := expand(t, "by: R\n"+policy+"  rules: [{when: {R: n}, choose: b}, {choose: a}]",
		files{"d.csv": "R,X,Y\nn,a,0\nn,b,1\nn,a,1\ns,a,0\ns,a,1\n,b,0\n"})
	north, south := prepare(t, jobs[0]), prepare(t, jobs[1])
	equal(t, south.Table.Names(), []string{"X", "Y"})
	equal(t, south.Table.Labels(0), []string{"a", "b"})
	equal(t, []int64{north.Table.Total(), south.Table.Total()}, []int64{3, 2})
	equal(t, north.Policies[0].Policy.Rules[0].Choose, []float64{0, 1})
	equal(t, south.Policies[0].Policy.Rules[0].Choose, []float64{1, 0})
	equal(t, noticed(south, "outside_segments"), []string{"R"})
}

func TestNamesAreSafeDistinctAndStable(t *testing.T) {
	labels := []string{"../../up", "a/b", "a b", `a\b`, "..", "é", strings.Repeat("é", 200), strings.Repeat("é", 201), "<30", ">30", "lt30", "a_b"}
	jobsFor := func(labels []string) []string {
		text := "R,X\n"
		for _, label := range labels {
			text += label + ",0\n" + label + ",1\n"
		}
		return names(expand(t, "data: {path: d.csv, levels: {R: ['"+strings.Join(labels, "', '")+"']}}\njobs: [{name: con}, {name: Job}, {name: job}, {name: s, by: R}]", files{"d.csv": text}))
	}
	all, seen := jobsFor(labels), map[string]bool{"con": true}
	equal(t, len(all), 3+len(labels))
	for _, name := range all {
		if seen[strings.ToLower(name)] || len(name) > 120 || !regexp.MustCompile(`^[\pL\d_=-]+$`).MatchString(name) {
			t.Errorf("%q is unsafe or taken", name)
		}
		seen[strings.ToLower(name)] = true
	}
	for i := range labels {
		equal(t, jobsFor(labels[i : i+1])[3], all[3+i])
	}
}

func TestLoaderSharesATableUntilItsFileChanges(t *testing.T) {
	job, l := expand(t, "", nil)[0], &plan.Loader{Stdin: strings.NewReader(table())}
	piped := job
	piped.Data.Path = config.StandardInput
	rows := func(job config.Job) int64 {
		table, _, err := l.Load(t.Context(), job)
		if err != nil {
			t.Fatal(err)
		}
		again, _, _ := l.Load(t.Context(), job)
		equal(t, again == table, true)
		return table.Total()
	}
	equal(t, []int64{rows(piped), rows(job), rows(piped)}, []int64{96, 96, 96})
	if err := os.WriteFile(job.Data.Path, []byte("A,B\n0,1\n1,0\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	equal(t, rows(job), 2)
	piped.Data.Columns = []string{"A"}
	if _, _, err := l.Load(t.Context(), piped); !strings.Contains(fmt.Sprint(err), "can be read once") {
		t.Error(err)
	}
}
