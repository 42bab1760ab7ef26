package dataset_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/dataset"
)

type (
	byColumn = map[string][]string
	binsOf   = map[string]dataset.Bins
)

func numbered(format string, n int) []string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprintf(format, i)
	}
	return texts
}

// column is a file of the one column X.
func column(cells ...string) string { return "X\n\"" + strings.Join(cells, "\"\n\"") + "\"\n" }

func codesOf(notices []dataset.Notice) (codes []dataset.NoticeCode) {
	for _, n := range notices {
		codes = append(codes, n.Code)
	}
	return codes
}

func TestLevels(t *testing.T) {
	cuts := func(at ...float64) binsOf { return binsOf{"X": {Cuts: at}} }
	quartiles := binsOf{"X": {Quantiles: 4}}
	for name, c := range map[string]struct {
		text   string
		o      dataset.Options
		want   string
		notice dataset.NoticeCode
	}{
		"text order":      {text: column("b", "None", "a", "b"), want: "X: None=1 a=1 b=2"},
		"numeric order":   {text: column("10", "9", "-1"), want: "X: -1=1 9=1 10=1"},
		"kept as typed":   {text: column("01", "1", "1.0"), want: "X: 01=1 1=1 1.0=1", notice: dataset.SimilarLabels},
		"word in numbers": {text: column("1", "2", "refused"), want: "X: 1=1 2=1 refused=1", notice: dataset.StrayLabel},
		"declared": {column("lo", "hi"), dataset.Options{Levels: byColumn{"X": {"lo", "mid", "hi"}}},
			"X: lo=1 mid=0 hi=1", dataset.UnusedLevels},
		"declared twins": {column("a", "A"), dataset.Options{Levels: byColumn{"X": {"a", "A"}}}, "X: a=1 A=1", ""},
		"recoded": {column("a", "b", "c"), dataset.Options{Recode: map[string]map[string]string{"X": {"b": "a", "c": ""}}},
			"X: a=2 ?=1", dataset.MissingValues},
		"missing as a level": {column("b", "", "a"), dataset.Options{Missing: dataset.MissingAsLevel},
			"X: a=1 b=1 (missing)=1", dataset.MissingValues},
		"no markers": {column("NA", "EU"), dataset.Options{MissingMarkers: []string{}}, "X: EU=1 NA=1", dataset.SuspectedMarker},
		"marker here, level there": {"X,Y\nNA,NA\nEU,a\n", dataset.Options{MissingMarkers: []string{"NA"}, Levels: byColumn{"X": {"NA", "EU"}}},
			"X: NA=1 EU=1; Y: a=1 ?=1", dataset.MissingValues},
		"cut points": {column("29.9", "30", "4.99e1", "50", ""), dataset.Options{Bins: cuts(30, 50)},
			"X: below 30=1 30 up to 50=2 50 and above=1 ?=1", dataset.MissingValues},
		"named bins":     {column("1", "5"), dataset.Options{Bins: cuts(3), Levels: byColumn{"X": {"low", "high"}}}, "X: low=1 high=1", ""},
		"decimal commas": {"X;Y\n1,4;a\n1,500;a\n", dataset.Options{Bins: cuts(1.5)}, "X: below 1.5=1 1.5 and above=1; Y: a=2", ""},
		"thousands": {column("1.500", "999,5", "1 200,5"), dataset.Options{Bins: cuts(1000), Decimal: ','},
			"X: below 1000=1 1000 and above=2", ""},
		"quantiles": {column(numbered("%d", 100)...), dataset.Options{Bins: quartiles},
			"X: below 25=25 25 up to 50=25 50 up to 75=25 75 and above=25", ""},
		"tied quantiles": {column("0", "0", "0", "0", "0", "0", "0", "9"), dataset.Options{Bins: quartiles},
			"X: below 9=7 9 and above=1", dataset.FewerBins},
		"weighted quantiles": {"X,n\n1,1\n2,1\n3,1\n4,3\n", dataset.Options{Count: "n", Bins: binsOf{"X": {Quantiles: 2}}},
			"X: below 4=3 4 and above=3", ""},
		"counts": {"n,X\n1e12,a\n2.0,a\n0,b\n1,c\n", dataset.Options{Count: "n"}, "X: a=1000000000002 c=1", ""},
	} {
		t.Run(name, func(t *testing.T) {
			table, notices, err := read(c.text, c.o)
			check(t, err)
			if got := summary(table); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			if got := fmt.Sprint(codesOf(notices)); got != "["+string(c.notice)+"]" {
				t.Errorf("got the notices %v, want %q", notices, c.notice)
			}
		})
	}
}

func TestColumnsThatStopTheJob(t *testing.T) {
	binned, counted := dataset.Options{Bins: binsOf{"X": {Cuts: []float64{2}}}}, dataset.Options{Count: "n"}
	for name, c := range map[string]struct {
		text string
		o    dataset.Options
		want []string
	}{
		"row id":          {text: column(numbered("%d", 50)...), want: []string{`column "X"`, "an id", "data.exclude"}},
		"text id":         {text: column(numbered("user-%d", 50)...), want: []string{`column "X"`, "an id", "data.exclude"}},
		"real-valued":     {text: column(slices.Repeat(numbered("%d.5", 30), 9)...), o: dataset.Options{ByLevel: []string{"X"}}, want: []string{`column "X"`, "needs its levels", "data.bins"}},
		"new level":       {column("north", "suoth"), dataset.Options{Levels: byColumn{"X": {"north", "south"}}}, []string{`"suoth" (line 3)`, "data.levels", `"south"`}},
		"refused gap":     {column("a", ""), dataset.Options{Missing: dataset.RefuseMissing}, []string{`column "X"`, "line 3", "data.missing"}},
		"misspelled name": {"Age,B\n1,2\n", dataset.Options{Columns: []string{"Agee"}}, []string{"data.columns", `"Age"`}},
		"word in bins":    {column("1", "n.k."), binned, []string{`"n.k." (line 3) is not a number`, "data.missing_markers"}},
		"1,500":           {column("1,500", "2"), binned, []string{"decimals or thousands", "data.decimal"}},
		"1.500":           {"X;Y\n1.500;a\n", binned, []string{"decimals or thousands", "data.decimal"}},
		"mixed marks":     {column("1,5", "2.5"), binned, []string{"has a point but", "data.decimal"}},
		"grouped":         {column("1,234.5"), binned, []string{"thousands separators", "data.decimal"}},
		"negative count":  {"X,n\na,-1\n", counted, []string{`"-1" (line 2) is not a count`}},
		"fraction count":  {"X,n\na,1.5\n", counted, []string{"is not a count"}},
		"missing count":   {"X,n\na,\n", counted, []string{"line 2", "the count is missing"}},
		"zero counts":     {"X,n\na,0\n", counted, []string{"every count is 0"}},
		"huge counts":     {"X,n\na,9e15\nb,9e15\n", counted, []string{"more than the limit"}},
		"unsorted cuts":   {column("1"), dataset.Options{Bins: binsOf{"X": {Cuts: []float64{2, 1}}}}, []string{"data.bins", "increasing"}},
		"level twice":     {column("a"), dataset.Options{Levels: byColumn{"X": {"a", "a"}}}, []string{"data.levels", "twice"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := read(c.text, c.o)
			requireError(t, err, c.want...)
		})
	}
}

func TestAGapCostsOnlyTheCountsThatNeedIt(t *testing.T) {
	text := "Region,Test,Scan\n" + strings.Repeat("NA,pos,clear\n", 368) + strings.Repeat("EU,neg,*\n", 300) + strings.Repeat("NA,,clear\n", 252)
	_, _, err := read(text, dataset.Options{})
	requireError(t, err, `"NA" (line 2) may mean missing`, `"*" (line 370) may mean missing`)

	table := mustRead(t, text, dataset.Options{MissingMarkers: []string{"*"}})
	got := []int64{table.Complete(0).Total(), table.Complete(0, 1).Total(), table.Complete(2).Total(), table.Complete().Total()}
	if want := []int64{920, 668, 620, 368}; !slices.Equal(got, want) {
		t.Errorf("got %v complete rows, want %v", got, want)
	}
}

func TestScreenNamesConstantsAndCopies(t *testing.T) {
	text := "A,B,C,Near,Same,Void\n" + strings.Repeat("0,0,y,0,k,\n1,1,x,1,k,\n", 50) + "0,0,y,1,k,\n"
	constant, notices := dataset.Screen(mustRead(t, text, dataset.Options{}))
	var got []string
	for _, n := range notices {
		got = append(got, fmt.Sprint(n.Code, n.Columns))
	}
	want := []string{"constant_column[Same]", "constant_column[Void]", "copied_columns[A B C]"}
	if !slices.Equal(constant, []dataset.Var{4, 5}) || !slices.Equal(got, want) {
		t.Errorf("got %v and %v", constant, got)
	}
}

func TestProfileFindsOptionsThatLoad(t *testing.T) {
	rng, text := rand.New(rand.NewPCG(4, 4)), []byte("Id;Weight;Smoker;Site;Note\n")
	for i := range 3000 {
		text = fmt.Appendf(text, "%d;%d,%d;%s;one;%s\n", i, 50+rng.IntN(50), rng.IntN(100),
			[]string{"yes", "yes", "Yes", "no", "NA"}[i%5], []string{"a", "b", "", "", ""}[i%5])
	}
	path := save(t, t.TempDir(), "untidy.csv", text)
	survey, err := dataset.Profile(t.Context(), path, dataset.Options{})
	check(t, err)
	var kinds []dataset.Kind
	for _, c := range survey.Columns {
		kinds = append(kinds, c.Kind)
	}
	if got := fmt.Sprint(survey.Rows, kinds); got != "3000 [identifier measurement categorical constant categorical]" {
		t.Error(got)
	}
	table := mustLoad(t, path, survey.Options)
	if got := summary(table); table.Width() != 2 || table.Scale(0) != dataset.Numeric || !strings.HasSuffix(got, "Smoker: no=600 yes=1800 ?=600") {
		t.Error(got)
	}
}
