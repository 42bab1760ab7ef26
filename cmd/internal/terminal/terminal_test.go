package terminal

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rivo/uniseg"

	"github.com/dopag/dopag/pipelines/result"
)

var update = flag.Bool("update", false, "rewrite the golden output in testdata")

// sample is the report's result, with some of its JSON replaced.
func sample(t *testing.T, replacements ...string) *result.Result {
	return fixture(t, "result.json", replacements...)
}

func fixture(t *testing.T, name string, replacements ...string) *result.Result {
	t.Helper()
	data, err := os.ReadFile("../../../pipelines/report/testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	r, err := result.Decode([]byte(strings.NewReplacer(replacements...).Replace(string(data))))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func printed(t *testing.T, r *result.Result, o Options) string {
	t.Helper()
	var out strings.Builder
	if err := Answers(&out, r, o); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestGoldenOutput(t *testing.T) {
	unasked := sample(t)
	unasked.Queries, unasked.Policies = nil, nil
	for path, r := range map[string]*result.Result{
		"testdata/answers.txt": sample(t), "testdata/adjusted.txt": fixture(t, "adjusted.json"), "testdata/graph.txt": unasked,
	} {
		got := printed(t, r, Options{})
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || got != string(want) {
			t.Errorf("%s differs (%v); got:\n%s", path, err, got)
		}
	}
}

func TestOneAnswerInFull(t *testing.T) {
	var out strings.Builder
	if err := Answer(&out, fixture(t, "adjusted.json"), 1, Options{}); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{"yes 70 to 1,470 240", "If nothing else confounds it. Change in", "Visits and Segment", "“yes” 6,000 3,900 31.7", "Income 0.52 0.02 1.80"} {
		if !strings.Contains(got, want) || strings.Contains(got, "Offer") {
			t.Errorf("want %q alone in:\n%s", want, out.String())
		}
	}
}

func TestColourChangesNothingElse(t *testing.T) {
	coloured, plain := printed(t, sample(t), Options{Colour: true}), printed(t, sample(t), Options{})
	if coloured == plain || regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(coloured, "") != plain {
		t.Errorf("got:\n%s", coloured)
	}
}

func TestLabelsCannotMoveTheCursor(t *testing.T) {
	r := sample(t, "Offer", `O\u001b[2J`, "discount", `d\r\u202e`, "usage", `u\u0007`, "Region", `R\u009b`)
	got := printed(t, r, Options{})
	got += printed(t, fixture(t, "adjusted.json", "App", `A\u001b[2J`, "Income", `I\r`, "north", `n\u0007`), Options{})
	r.Queries, r.Policies = nil, nil
	if got += printed(t, r, Options{}); strings.ContainsAny(got, "\x1b\r\u202e\a\u009b") {
		t.Errorf("got %q", got)
	}
}

func TestWideLabelsKeepColumnsAligned(t *testing.T) {
	lines := strings.Split(printed(t, sample(t, "discount", "割引クーポン"), Options{}), "\n")
	i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "  割引") })
	if uniseg.StringWidth(lines[i]) != uniseg.StringWidth(lines[i-1]) {
		t.Errorf("got:\n%s\n%s", lines[i-1], lines[i])
	}
}

func TestManyAnswersAreCutShort(t *testing.T) {
	r := sample(t)
	r.Queries, r.Policies = slices.Repeat(r.Queries[1:2], 100), nil
	got := printed(t, r, Options{Rest: "out/result.json"})
	if strings.Count(got, "usage: uncertain") != mostAnswers || strings.Contains(got, "Naive") || !strings.Contains(got, "60 more answers in out/result.json") {
		t.Errorf("got:\n%s", got)
	}
}
