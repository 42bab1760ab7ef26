package plan_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

// table has A, B, X, Y and Z in every combination, a constant K, a column S that is mostly
// empty, and a column F that is "y" or empty.
func table() string {
	text := "A,B,X,Y,Z,K,S,F\n"
	for i := range 96 {
		sparse, flag := "", ""
		if i%5 == 0 {
			sparse = fmt.Sprint(i % 2)
		}
		if i%7 > 0 {
			flag = "y"
		}
		text += fmt.Sprintf("a%d,b%d,x%d,%d,z%d,k,%s,%s\n", i&1, i>>1&1, i>>2&1, i>>3&1*10, i>>4%3, sparse, flag)
	}
	return text
}

type files map[string]string

// expand writes the files and a job, which reads d.csv unless it has a data section.
func expand(t *testing.T, job string, more files) []config.Job {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "odd [name]")
	if !strings.Contains(job, "data:") {
		job += "\ndata: {path: d.csv}"
	}
	for _, set := range []files{{"d.csv": table(), "job.yaml": job}, more} {
		for name, text := range set {
			path := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
				t.Fatal(err)
			}
		}
	}
	file, err := config.Load(filepath.Join(dir, "job.yaml"), config.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	jobs, err := plan.Expand(t.Context(), file, &plan.Loader{})
	if err != nil {
		t.Fatal(err)
	}
	return jobs
}

func prepare(t *testing.T, job config.Job) *plan.Plan {
	t.Helper()
	p, err := plan.Prepare(t.Context(), job, &plan.Loader{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func bound(t *testing.T, job string, more files) *plan.Plan {
	t.Helper()
	return prepare(t, expand(t, job, more)[0])
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func noticed(p *plan.Plan, code string) (variables []string) {
	for _, n := range p.Notices {
		if string(n.Code) == code {
			variables = append(variables, n.Variables...)
		}
	}
	return variables
}

func TestUnneededColumnsCostNoRows(t *testing.T) {
	p := bound(t, "queries: [{do: X, outcome: Y, given: Z}]", nil)
	equal(t, p.Table.Names(), []string{"A", "B", "X", "Y", "Z"})
	equal(t, p.Table.Complete().Total(), 96)
	equal(t, noticed(p, "constant_column"), []string{"K", "F"})
	equal(t, noticed(p, "sparse_column"), []string{"S"})
	equal(t, p.Queries[0].Given.Names(p.Table.Names()), []string{"Z"})

	for _, job := range []string{"queries: [{do: X, outcome: S}]", "knowledge: {assignments: [{variable: X, depends_on: S}]}"} {
		equal(t, slices.Contains(bound(t, job, nil).Table.Names(), "S"), true)
	}
}

func TestAFewGapsKeepTheirColumn(t *testing.T) {
	gaps := func(n int) files {
		return files{"d.csv": "A,B\n" + strings.Repeat("a,\n", n) + strings.Repeat("a,0\nb,1\nb,0\n", 30)}
	}
	equal(t, bound(t, "", gaps(30)).Table.Width(), 2)
	equal(t, bound(t, "", gaps(31)).Table.Width(), 1)
}

func TestARuleAfterOneForEveryoneIsNoticed(t *testing.T) {
	p := bound(t, "policies: [{name: p, action: X, outcome: Y, utility: numeric, rules: [{choose: x0}, {when: {A: a0}, choose: x1}]}]", nil)
	equal(t, slices.ContainsFunc(p.Notices, func(n result.Reason) bool { return n.Code == plan.UnreachableRule }), true)
}

func TestDeclaredLevelsKeepAConstant(t *testing.T) {
	p := bound(t, "data: {path: d.csv, levels: {K: [k, other]}}\nqueries: [{do: K, outcome: Y}]", nil)
	equal(t, p.Queries[0].Do.Names(p.Table.Names()), []string{"K"})
}

func TestKnowledgeOutlivesColumnsOnlyWhereSound(t *testing.T) {
	const a, b, x, y, z = 0, 1, 2, 3, 4
	const claims = "knowledge:\n  not_direct_causes: [[A, B]]\n  not_adjacent: [[X, Y]]\n"
	p := bound(t, claims+"  direct_causes: [[A, S], [S, Z], [A, X]]\n  assignments: [{variable: Y, depends_on: [K, B]}]", nil)
	k := p.Discovery.Knowledge
	equal(t, k.NotDirectCause(a, b), false) // A --> S --> B is possible
	equal(t, k.NotAdjacent(x, y), false)    // and so is X <-- S --> B --> Y
	equal(t, k.DirectCause(a, x), true)
	equal(t, k.NotCause(z, a), true) // it followed from A --> S --> Z
	inputs, _ := k.Assigned(y)
	equal(t, inputs.Names(p.Table.Names()), []string{"B"})
	equal(t, noticed(p, "dropped_knowledge"), []string{"S"})

	k = bound(t, claims+"  tiers: [[A, B, X, Y], [S, F]]", nil).Discovery.Knowledge
	equal(t, k.NotDirectCause(a, b) && k.NotAdjacent(x, y), true)
}

func TestKnowledgeFileJoinsTheJobs(t *testing.T) {
	const a, b, x, y = 0, 1, 2, 3
	k := bound(t, "knowledge: {file: k.txt, tiers: [X, Y]}", files{"k.txt": "addtemporal\n1 A\n2 B\n"}).Discovery.Knowledge
	equal(t, []bool{k.NotCause(b, a), k.NotCause(y, x), k.NotCause(y, a), k.NotCause(b, x)}, []bool{true, true, false, false})
}

const tetrad = "Graph Nodes:\nY;X;A;B\n\nGraph Edges:\n1. A o-> X\n2. B o-> X\n3. X --> Y\n"

func TestGivenGraphChoosesTheColumns(t *testing.T) {
	ids := "Id,A,B,X,Y\n"
	for i := range 2000 {
		ids += fmt.Sprintf("id%d,%d,%d,%d,%d\n", i, i&1, i>>1&1, i>>2&1, i>>3&1)
	}
	for _, data := range []string{"{path: d.csv}", "{path: d.csv, columns: [B, A, X, Y]}"} {
		p := bound(t, "graph: g.txt\ndata: "+data, files{"g.txt": tetrad, "d.csv": ids})
		equal(t, p.Graph.Names(), p.Table.Names())
		x, _ := p.Graph.Node("X")
		y, _ := p.Graph.Node("Y")
		equal(t, p.Graph.Describe(x, y), "X --> Y")
	}
	p := bound(t, "graph: {path: g.txt, format: causal-learn}\ndata: {path: d.csv, columns: [A, B, X]}", files{"g.txt": "0 0 2\n0 0 2\n1 1 0\n"})
	equal(t, p.Graph.String(), "A o-> X; B o-> X")
}

const policy = "policies:\n- name: p\n  action: X\n  outcome: Y\n  utility: numeric\n"

func TestRulesInlineAndInATable(t *testing.T) {
	const x, y, z = 2, 3, 4
	want := estimate.Policy{Action: x, Outcome: y, Context: []dataset.Var{z}, Utility: estimate.Utility{Worth: []float64{0, 10}}, Rules: []estimate.Rule{
		{When: []estimate.Condition{{Var: z, Levels: []dataset.Level{1}}}, Choose: []float64{0.25, 0.75}},
		{Choose: []float64{1, 0}},
	}}
	equal(t, bound(t, policy+"  rules: [{when: {Z: z1}, choose: {x1: 0.75, x0: 0.25}}, {choose: x0}]", nil).Policies[0].Policy, want)
	for _, text := range []string{
		"Z,X,probability\nz1,x1,0.75\n,x0,1\nz1,x0,0.25\n",
		"\ufeffX; Z ;Probability\r\nx1; z1 ;0,75\r\nx0;z1;0,25\r\n;;\r\nx0;;1\r\n",
		",Z,X,probability\n0,z1,x1,75%\n1,,x0,100 %\n2,z1,x0,25%\n",
		"sep=|\rOffers for May\r\rZ|X|probability|\rz1|x1|0.75|\r|x0|1|\rz1|x0|0.25|\r",
	} {
		equal(t, bound(t, policy+"  table: t.csv", files{"t.csv": text}).Policies[0].Policy, want)
	}
	best := bound(t, policy+"  best: {context: [Z, A]}", nil)
	equal(t, best.Policies[0].Query().Given.Names(best.Table.Names()), []string{"A", "Z"})
}

func TestFaultsHaveTheirLine(t *testing.T) {
	more := files{
		"g.txt": tetrad, "odd.txt": strings.ReplaceAll(tetrad, "B", "Q"),
		"cycle.txt": "Graph Nodes:\nA;B;X\n\nGraph Edges:\n1. A --> B\n2. B --> X\n3. X --> A\n",
		"k.txt":     "addtemporal\n1 A\n2 Bb\n", "level.csv": "Z,X\nz0,x0\nz9,x1\n", "twice.csv": "Z,X\nz0,x0\nz0,x1\n",
		"sum.csv": "Z,X,probability\n,x0,1\nz1,x0,0.5\n",
	}
	for _, c := range []struct{ job, want string }{
		{"queries:\n- {do: X, outcome: y}", `job.yaml:2:20: queries[1].outcome[1]: there is no column "y"; did you mean "Y"?`},
		{"data: {path: d.csv, columns: [X, Y]}\nqueries: [{do: X, outcome: Z}]", `"Z" is not among data.columns`},
		{"data:\n  path: d.csv\n  columns:\n  - X\n  - y", `job.yaml:5:5: data.columns[2]: there is no column "y" in d.csv; did you mean "Y"?`},
		{"data:\n  path: d.csv\n  bins: {Age: [1]}", `job.yaml:3:15: data.bins.Age: there is no column "Age"`},
		{"by: Region", `job.yaml:1:5: by: there is no column "Region"`},
		{"by: A\nqueries: [{do: X, outcome: Y, given: A}]", "A is in `by`"},
		{"by: A\nqueries: [{do: X, outcome: Y}]\nknowledge: {tiers: [X, A]}", "the tiers put A after X, so splitting by it would bias"},
		{"queries: [{do: K, outcome: Y}]", `K is "k" in every row`},
		{"knowledge: {assignments: [{variable: X, depends_on: F}]}", "do not show what the assignment depended on"},
		{"knowledge:\n  direct_causes:\n  - [A, B]\n  - [B, X]\n  - [X, A]\n  - [A, Y]", "job.yaml:5:5: knowledge.direct_causes[3]: the statements require the cycle"},
		{"knowledge:\n  tiers:\n  - [A, B]\n  - [X, A]", "job.yaml:4:9: knowledge.tiers[2][2]: A is in two tiers"},
		{"knowledge: {file: k.txt}", `k.txt:3: there is no column "Bb"`},
		{"graph: cycle.txt", "A --> B --> X --> A"},
		{"graph: odd.txt", `the graph has a node "Q", but d.csv has no such column`},
		{"graph: g.txt\nqueries: [{do: X, outcome: Z}]", `"Z" is not a node of the graph`},
		{policy + "  rules:\n  - {when: {Z: z0}, choose: x0}\n  - {choose: x2}", `job.yaml:8:14: policies[1].rules[2].choose.x2: rule 2 of policy "p": X has no level "x2"`},
		{policy + "  rules: [{when: {Z: [z0, z1]}, choose: x0}]", `job.yaml:6:10: policies[1].rules: policy "p": no rule matches the rows with Z = "z2"`},
		{policy + "  rules: [{when: {Y: 10}, choose: x0}]", "Y is the outcome"},
		{policy + "  rules: [{when: {A: a0}, choose: x0}, {when: {Z: z0}, choose: x0}]\nknowledge: {direct_causes: [[X, B], [B, Z]]}", `rule 2 of policy "p": the knowledge says that X causes Z`},
		{policy + "  rules: [{when: {A: a2}, choose: x0}, {choose: x1}]\nby: A", `A has no level "a2"`},
		{strings.Replace(policy, "Y", "Z", 1) + "  best: {context: []}", `the level "z0" of Z is not a number`},
		{policy + "  table: level.csv", `level.csv:3: policy "p": Z has no level "z9"`},
		{policy + "  table: twice.csv", "twice.csv:3: "},
		{policy + "  table: sum.csv", `sum.csv:3: policy "p": in this row's context, the probabilities sum to 0.5`},
	} {
		_, err := plan.Prepare(t.Context(), expand(t, c.job, more)[0], &plan.Loader{})
		if _, ok := errors.AsType[*config.Error](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\n got %v\nwant %s", c.job, err, c.want)
		}
	}
}

func TestDataThatCannotAnswer(t *testing.T) {
	wide := "A,B,C\n"
	for i := range 6000 {
		wide += fmt.Sprintf("a%d,b%d,c%d\n", i%60, i%61, i%59)
	}
	for text, want := range map[string]string{
		"A,B,C\na,,c\nb,,d\n,a,c\n,b,d\n": "no row is complete on A, B",
		wide:                              "the answer would have 215940 rows",
	} {
		_, err := plan.Prepare(t.Context(), expand(t, "queries: [{do: A, outcome: B, given: C}]", files{"d.csv": text})[0], &plan.Loader{})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func BenchmarkBindManyPairs(b *testing.B) {
	columns := make([]dataset.Column, 300)
	for i := range columns {
		columns[i] = dataset.Column{Name: fmt.Sprint("V", i), Labels: []string{"0", "1"}}
		for row := range 10 {
			columns[i].Codes = append(columns[i].Codes, dataset.Level(i>>row&1))
		}
	}
	t, err := dataset.New(columns, nil)
	if err != nil {
		b.Fatal(err)
	}
	job := config.Default()
	for i := range 40_000 {
		job.Knowledge.NotCauses = append(job.Knowledge.NotCauses, config.Link{columns[i/300].Name, columns[(i/300+1+i%299)%300].Name})
	}
	for b.Loop() {
		if _, err := plan.Bind(job, t); err != nil {
			b.Fatal(err)
		}
	}
}
