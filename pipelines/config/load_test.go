package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func parse(t *testing.T, text string, o Overrides) []Job {
	t.Helper()
	f, err := Parse([]byte(text), "job.yaml", o)
	if err != nil {
		t.Fatal(err)
	}
	return f.Jobs
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func TestTextStaysAsTyped(t *testing.T) {
	job := parse(t, `
data:
  path: d.csv
  columns: [Age, AGE, a.b, null, ~, 01, 010, no, true, 1.0, 1e3, 2026-12-31, "a,b"]
  levels: {Age: [1], AGE: [2], null: [null]}
policies:
  - {action: null, outcome: 01, utility: {~: 1, 1.10: 2}, rules: [{when: {no: null, Age: [1, 01]}, choose: null}]}
`, Overrides{})[0]
	equal(t, job.Data.Columns, strings.Fields("Age AGE a.b null ~ 01 010 no true 1.0 1e3 2026-12-31 a,b"))
	equal(t, job.Data.Levels, map[string][]string{"Age": {"1"}, "AGE": {"2"}, "null": {"null"}})
	equal(t, job.Policies[0], Policy{
		Name: "null-for-01", Action: "null", Outcome: "01", Utility: Utility{Values: map[string]float64{"~": 1, "1.10": 2}},
		Rules: []Rule{{When: map[string]Condition{"no": {Levels: []string{"null"}}, "Age": {Levels: []string{"1", "01"}}}, Choose: Choice{"null": 1}}},
	})
}

func TestJSONIsAJob(t *testing.T) {
	job := parse(t, "{\n\t\"data\": {\"path\": \"a\\/b.csv\", \"count\": null, \"columns\": [\"\\ud83d\\ude00\", \"\\\\ud83d\\\\ude00\", \"\\u00e9\"]},\n\t\"seed\": 1e3\n}", Overrides{})[0]
	equal(t, job.Data.Columns, []string{"😀", `\ud83d\ude00`, "é"})
	equal(t, job.Data.Count, "")
	equal(t, job.Seed, 1000)
	equal(t, filepath.Base(job.Data.Path), "b.csv")
}

const everything = `
format: 1
parameters: {date: 2026-12-31, alpha: 0.05}
data: {path: "exports/${date}.csv", missing_markers: [], skip_lines: 0, bins: {Age: [30, 50], Spend: {quantiles: 4}}}
discovery: {alpha: "${alpha}", test: g2}
knowledge: {assignments: [{variable: X, depends_on: []}], not_causes: [[A, "$${B}"]], file: k.txt}
queries:
  - &q {do: X, outcome: Y}
  - {<<: *q, given: [Z]}
  - *q
seed: 18446744073709551615
jobs:
  - name: north
    by: Region
    discovery: {test: chi2}
    uncertainty: {resamples: 5}
    graph: pag.txt
  - data: {path: "-"}
    queries: []
    policies: [{action: X, outcome: Y, utility: numeric, best: {context: []}}]
    gates: {lift_above: {X-for-Y: 0}}
`

func TestJobsShareTheTopLevel(t *testing.T) {
	jobs := parse(t, everything, Overrides{Parameters: map[string]string{"date": "x: [1"}})
	north, second := jobs[0], jobs[1]
	here, _ := filepath.Abs(".")
	equal(t, north.Inputs(), []string{filepath.Join(here, "exports", "x: [1.csv"), filepath.Join(here, "pag.txt"), filepath.Join(here, "k.txt")})
	equal(t, north.answerNames(), []string{"X-on-Y", "X-on-Y-given-Z", "X-on-Y-2"})
	equal(t, []string{north.Name, string(north.Discovery.Test), second.Name, string(second.Discovery.Test), second.Data.Path}, []string{"north", "chi2", "job-2", "g2", "-"})
	equal(t, []float64{north.Discovery.Alpha, second.Discovery.Alpha}, []float64{0.05, 0.05})
	equal(t, []int{north.Uncertainty.HalfSamples, second.Uncertainty.HalfSamples, len(second.Queries)}, []int{0, 0, 0})
	equal(t, north.Knowledge.NotCauses, []Link{{"A", "${B}"}})
	equal(t, second.Data.Bins, map[string]Bins{"Age": {Cuts: []float64{30, 50}}, "Spend": {Quantiles: 4}})
}

const logs = `
parameters: {from: 2026-12-01}
data:
  path: [a.csv, more/*.csv]
  weight: w
  unit: customer
  numeric: Rating
  one_hot: {Arm: [Arm_a, Arm_b]}
  where: {Country: [DE, 01], Day: {at_least: "${from}"}, Age: {above: 30, at_most: 5e1}}
knowledge:
  assignments: [{variable: X, depends_on: [], probability: p, hidden_odds: 1.5}]
  diagram: dag.txt
  monotone: [[Z, X]]
estimator: doubly_robust
queries: [{do: X, outcome: Y, among: {X: 1}}]
policies:
  - {action: X, outcome: Y, utility: numeric, cost: {"1": 4}, best: {context: [Age], budget: 0}}
  - {action: X, outcome: V, utility: {"1": 1}, rules: [{when: {Age: {below: 40}, Size: 3}, choose: 1}, {choose: 0}]}
jobs: [{}, {knowledge: {diagram: [Z --> X, X <-> Y]}}]
`

func TestKeysForLogsAndDiagrams(t *testing.T) {
	jobs := parse(t, logs, Overrides{})
	job := jobs[0].WithInputs(filepath.Base)
	equal(t, job.Inputs(), []string{"a.csv", "*.csv", "dag.txt"})
	equal(t, jobs[1].Knowledge.Diagram, Diagram{Edges: []string{"Z --> X", "X <-> Y"}})
	equal(t, job.Queries[0].Name, "X-on-Y-among-X=1")
	equal(t, job.DataOptions().ByLevel, []string{"Size", "V", "X"})
	equal(t, job.DataOptions().Probabilities, map[string]string{"X": "p"})
	where, err := json.Marshal(job.Data.Where)
	equal(t, fmt.Sprint(string(where), err), `{"Age":{"above":30,"at_most":5e1},"Country":["DE","01"],"Day":{"at_least":"2026-12-01"}}<nil>`)
	roundTrip(t, job)
}

func roundTrip(t *testing.T, job Job) {
	t.Helper()
	text, err := json.Marshal(job)
	var back Job
	if err := errors.Join(err, json.Unmarshal(text, &back)); err != nil {
		t.Fatal(err)
	}
	job.source = nil
	equal(t, back, job)
}

func TestJobSurvivesJSON(t *testing.T) {
	for _, job := range parse(t, everything, Overrides{}) {
		roundTrip(t, job)
	}
}

func TestFlagsBeatVariablesBeatTheFile(t *testing.T) {
	t.Setenv("DOPAG_DISCOVERY_ALPHA", "0.2")
	t.Setenv("DOPAG_RESAMPLES", "7")
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	AddFlags(flags)
	if err := flags.Parse([]string{"--alpha", "0.3", "--refine=false", "--seed", "18446744073709551615"}); err != nil {
		t.Fatal(err)
	}
	const text = "data: {path: d.csv}\ndiscovery: {alpha: 0.1, test: g2}\nuncertainty: {resamples: 50}"
	equal(t, parse(t, text, Overrides{})[0].Discovery.Alpha, 0.1)
	equal(t, parse(t, text, Overrides{Environment: true})[0].Discovery.Alpha, 0.2)
	job := parse(t, text, Overrides{Flags: flags, Environment: true})[0]
	want := Default().Discovery
	want.Alpha, want.Test, want.Refine = 0.3, "g2", false
	equal(t, job.Discovery, want)
	equal(t, job.Uncertainty, Uncertainty{Resamples: 7, Level: 0.95})
	equal(t, job.Seed, 1<<64-1)

	for value, want := range map[string]string{"1.7": "want a whole number", "-1": "want 0 to"} {
		t.Setenv("DOPAG_RESAMPLES", value)
		_, err := Parse([]byte(text), "job.yaml", Overrides{Environment: true})
		if !strings.Contains(fmt.Sprint(err), "DOPAG_RESAMPLES: "+want) {
			t.Errorf("DOPAG_RESAMPLES=%s: %v", value, err)
		}
	}
}

const data = "data: {path: d.csv}\n"

var faults = []struct{ text, want string }{
	{"", "job.yaml: the file is empty"},
	{"A,B\n1,2\n", "job.yaml:1:1: not a job"},
	{"seed: 1", "data.path: the job must name its data"},
	{"data:\n  path:\u00a0d.csv\n  count: n", "line 2 has a no-break space"},
	{"data:\n\tpath: d.csv", "job.yaml:2: not valid YAML"},
	{data + "---\n" + data, "job.yaml:2:1: a second document"},
	{data + "format: 2\nnew: 1", "upgrade dopag"},
	{data + "querys: []", `job.yaml:2:1: unknown key "querys"; did you mean "queries"?`},
	{data + "discovery: {alfa: }", `job.yaml:2:13: discovery: unknown key "alfa"; did you mean "alpha"?`},
	{data + "discovery: {alpha:0.1}", "put a space after the colon"},
	{data + "resamples: 5", "it belongs under `uncertainty:`"},
	{"data: {path: d.csv, by: A}", "it belongs at the top level"},
	{data + "segment: {A: b}", `unknown key "segment"`},
	{data + "seed: 1\nseed: 2", `job.yaml:3:1: "seed" is already set on line 2`},
	{data + "seed: 1.7", `job.yaml:2:7: seed: want a whole number, 0 or more, but this is "1.7"`},
	{data + "discovery: {alpha: .nan}", "want a number"},
	{data + "discovery:\n  alpha: 5", "job.yaml:3:10: discovery.alpha: want a level between 0 and 1"},
	{data + "discovery: {test: chisq}", "want one of chi2, g2"},
	{data + "uncertainty: {level: 95}", "such as 0.95"},
	{"data:\n  path: d.csv\n  bins:\n    Age: [50, 30]", "job.yaml:4:10: data.bins.Age: "},
	{"data: {path: d.csv, columns: [!a, b]}", "is a YAML tag"},
	{"data: {path: []}", "the job must name its data"},
	{"data: {path: [a.csv, '-']}", "standard input cannot be one of a list"},
	{"data: {path: d.csv, count: n, weight: n}", "named by data.count"},
	{"data:\n  path: d.csv\n  where:\n    Day: {below: 31.12.2026}", "job.yaml:4:10: data.where.Day: want a number such as 0.5 or a date"},
	{"data: {path: d.csv, where: {Age: {at_least: 50, below: 30}}}", "no value is at least 50 and below 30"},
	{"data: {path: d.csv, where: {Age: {atleast: 50}}}", `did you mean "at_least"?`},
	{"data: {path: d.csv, where: {Age: {}}}", "give either levels"},
	{"data: {path: d.csv, numeric: X}\nknowledge: {assignments: [{variable: X, depends_on: [], probability: p}]}", "the job needs its levels"},
	{data + "queries: [{do: X, outcome: Y, at: {Z: [1]}}]", `"Z" is in neither`},
	{data + "queries: [{do: X, outcome: Y, at: {X: [1, 1.0]}}]", "listed twice"},
	{data + "queries: [{do: X, outcome: Y, varies_by: [Y]}]", "the treatment or the outcome"},
	{data + "queries: [{do: X, outcome: Y, given: Z, varies_by: [W]}]", "move the columns of `given` here"},
	{data + "policies: [{action: X, outcome: Y, utility: numeric, rules: [{choose: 1, shift: {plus: 1}}]}]", "also has `choose`"},
	{data + "policies: [{action: X, outcome: Y, utility: numeric, rules: [{shift: {times: 0}}]}]", "a factor above 0"},
	{data + "knowledge: {assignments: [{variable: X, depends_on: [p], probability: p}]}", "it is not a variable"},
	{data + "knowledge: {assignments: [{variable: X, depends_on: [], hidden_odds: 0.5}]}", "a factor of 1 or more"},
	{data + "graph: a.txt\nknowledge: {diagram: b.txt}", "keep one of the two"},
	{data + "estimator: aipw", "want one of auto, plug_in, doubly_robust"},
	{data + "queries: [{do: X, outcome: Y, among: {Z: 1}}]", `"Z" is not in`},
	{data + "policies: [{action: X, outcome: Y, utility: numeric, best: {context: [], budget: 1}}]", "give the policy a `cost`"},
	{data + "by: &a [*a]", "inside its own anchor"},
	{data + "knowledge: {not_causes: [A, B]}", "want a pair of names"},
	{data + "knowledge: {assignments: [{variable: X}]}", "`depends_on: []` for a randomised trial"},
	{data + "knowledge:\n  assignments:\n  - variable: X\n    depends_on:", "want a list"},
	{data + "queries:\n- {do: X, outcome: Y}\n- {do: X, outcome: Y, given: [Z, X]}", `job.yaml:4:34: queries[2].given[2]: "X" is already in`},
	{data + "queries: [{do: [], outcome: Y}]", "name at least one column"},
	{data + "queries: [{name: a, do: X, outcome: Y}, {name: a, do: Y, outcome: X}]", "queries[2].name"},
	{data + "queries: [{name: offer, do: X, outcome: Y}]\ngates: {identified: [ofer]}", `job.yaml:3:22: gates.identified[1]: the job has no query or policy named "ofer"; did you mean "offer"?`},
	{data + "queries: [{name: offer, do: X, outcome: Y}]\ngates: {lift_above: {offer: 0}}", `no policy named "offer"`},
	{data + "policies: [{action: X, outcome: Y, utility: numeric}]", "exactly one of"},
	{data + "policies:\n- {name: p, action: X, outcome: Y, utility: {y: 1}, rules: [\n{choose: a},\n{choose: {a: 0.5, b: 0.4}}]}", `job.yaml:5:10: policies[1].rules[2].choose: rule 2 of policy "p": the probabilities sum to 0.9`},
	{data + "policies: [{action: X, outcome: Y, utility: {y: 1}, rules: [{choose: {a: 1.5, b: -0.5}}]}]", "between 0 and 1"},
	{"data:\n  path: ${date}.csv", "job.yaml:2:9: ${date} has no value"},
	{data + "parameters: {date: 1}", "never uses ${date}"},
	{data + "jobs: [{name: a}, {name: a}]", `two jobs are named "a"`},
	{data + "jobs: [{jobs: []}]", "it belongs at the top level"},
	{data + "jobs: [a]", "want a mapping"},
	{data + "seed: x\njobs: [{seed: 1}]", "job.yaml:2:7"},
}

func TestFaultsHaveTheirPlaceAndRemedy(t *testing.T) {
	for _, c := range faults {
		_, err := Parse([]byte(c.text), "job.yaml", Overrides{})
		if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\n got %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestMistypedParameter(t *testing.T) {
	_, err := Parse([]byte("data:\n  path: ${date}.csv"), "job.yaml", Overrides{Parameters: map[string]string{"dat": "1"}})
	equal(t, fmt.Sprint(err), `--set dat: the job never uses ${dat}; did you mean "date"?`)
}

func TestAliasesCannotFillTheMemory(t *testing.T) {
	text := "a0: &a0 [x, x]\n"
	for i := range 60 {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	if _, err := Parse([]byte(text), "job.yaml", Overrides{}); !strings.Contains(fmt.Sprint(err), "expands to more than") {
		t.Error(err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everything)
	for _, c := range faults {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse([]byte(text), "job.yaml", Overrides{})
		if err == nil {
			roundTrip(t, file.Jobs[0])
		} else if _, ok := errors.AsType[*Error](err); !ok {
			t.Errorf("%v is no config error", err)
		}
	})
}

func BenchmarkParseManyPairs(b *testing.B) {
	var text strings.Builder
	text.WriteString(data + "knowledge:\n  not_causes:\n")
	for i := range 40_000 {
		fmt.Fprintf(&text, "  - [V%d, V%d]\n", i%200, 200+i/400)
	}
	for b.Loop() {
		if _, err := Parse([]byte(text.String()), "job.yaml", Overrides{}); err != nil {
			b.Fatal(err)
		}
	}
}
