package report

import (
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

func TestPageSaysWhatTheResultHolds(t *testing.T) {
	page := parse(t, written(t, Page{
		Title: "renewals", Result: sample(t), Gates: []Gate{{false, "usage is uncertain"}, {true, "offer is identified"}},
		Provenance: Provenance{"v1.2.3", 77, []Input{{Name: "renewals.csv", Bytes: 1234, SHA256: "c0ffee"}}},
	}))
	says(t, page, "#gates", "1 gate failed usage is uncertain")
	says(t, page, "#summary", "identified offer Setting Offer to", "uncertain usage The data do not show whether", "not identified segment The data cannot")
	says(t, page, "#answer-1", "discount 52.0% 49.0% to 55.0% 43.0%", "∑ Segment P ( Renewed | Segment , Offer )", "19,000 rows; 1,000 more had missing values", "Of 20 random halves of the rows, 19 gave this formula.")
	says(t, page, "#answer-2", "Rival 1. The data cannot rule it out", "40% of the random halves", "Usage <-> Renewed", "high (60.0%) 45.0%")
	says(t, page, "#answer-3", "95% bounds", "A hidden cause may drive", "If Segment was assigned at random", "No formula")
	says(t, page, "#answer-4", "new 50% discount 80%, none 20%", "For up to 4% of the units")
	says(t, page, "#policies", "never by-segment uncertain (−10.0)")
	says(t, page, "#graph", "1 of 5 tests", "rule R0", "with Segment and Usage held fixed (statistic 5.0, 4 df, p = 0.29)", "no edge in 70%", "1 repair")
	says(t, page, "#notices", "Usage is missing")
	says(t, page, "#assumptions", "Faithfulness")
	says(t, page, "#provenance", "renewals.csv, 1,234 bytes", "c0ffee", "Seed 77", "dopag v1.2.3", "Gate passed offer is identified")
	if pairs := len(find(find(page, "#graph")[0], ".pair")); pairs != 10 {
		t.Errorf("%d of the 10 pairs are explained", pairs)
	}
	for _, plot := range find(page, ".plot") {
		if text := textOf(plot); !strings.Contains(text, "identified") && !strings.Contains(text, "uncertain") {
			t.Errorf("numbers without a status: %s", text)
		}
	}
}

func TestPageShowsAdjustmentsAndDecisions(t *testing.T) {
	page := parse(t, written(t, Page{Result: adjusted(t)}))
	says(t, page, "header", "20,000 weighted rows of 4,000 units")
	says(t, page, "#answer-1", "+23.5 +14.9 to +32.1 1.13 [1.08, 1.18]", "∑ W P ( Spend | Offer , W )", "W is Age, Income, Tenure, Region, Visits and Segment.",
		"To explain it away 1.42 Income 3.90", "Offer = “discount” 6,000 3,900 65% 31.7", "Income 0.52 → 0.02")
	says(t, page, "pre", "knowledge: assignments: - {variable: App, depends_on: [Age, Income]}")
	says(t, page, "#answer-5", "Age is below 30, and Region is north or east 20% discount +31.5", "otherwise 80% none", "budget of 0.8")
	says(t, page, "#assumptions", "Independent units")
	for id, number := range map[string]string{"#answer-2": "41.2", "#answer-3": "10.6", "#answer-4": "7.5"} {
		section := find(page, id)[0]
		box := find(section, ".companion")[0]
		if text := textOf(box); !strings.Contains(text, "not the answer") || !strings.Contains(text, number) || find(box, ".status") != nil {
			t.Errorf("%s has the companion %s", id, text)
		}
		if box.Parent.RemoveChild(box); strings.Contains(textOf(section), number) {
			t.Errorf("%s shows %s outside its box", id, number)
		}
	}
}

func TestADiagramIsShownAsDrawn(t *testing.T) {
	page := parse(t, written(t, Page{Result: withDiagram(t)}))
	says(t, page, "#diagram", "contradict the diagram in 1 of 4 tests", "Region and Usage Offer statistic 40.0", "The diagram separates Region and Usage, but the learned graph has Region o-> Usage.")
	for _, id := range []string{"#diagram", "#answer-1"} {
		says(t, find(page, id)[0], ".edge", "Usage may be a direct cause of Renewed.", "A hidden cause may drive both Usage and Renewed.", "Region and Usage are dependent")
	}
	says(t, page, "#graph", "No answer here rests on it")
}

func TestAGraphThatNoAnswerNeedsRaisesNoAlarm(t *testing.T) {
	r := adjusted(t)
	r.Evidence.Unfinished = [][2]string{{"App", "Spend"}}
	says(t, parse(t, written(t, Page{Result: r})), "#graph", "ran out of its budget before it had settled 1 pair")
	r.Queries = r.Queries[:1]
	page := parse(t, written(t, Page{Result: r}))
	says(t, page, "#graph", "No answer here rests on it", "The search was kept short")
	if find(find(page, "#answer-1")[0], ".node") != nil {
		t.Error("an answer from an assignment is shown beside the learned graph")
	}
}

func TestTheBandReachesZeroAtTheTippingOdds(t *testing.T) {
	chart := find(find(parse(t, written(t, Page{Result: adjusted(t)})), ".sensitivity")[0], ".tall")[0]
	x, y := attribute(find(chart, ".threshold")[0], "x1"), attribute(find(chart, ".zero")[0], "y1")
	if corner, band := strings.ReplaceAll("L"+x+" "+y+"L", "%", ""), attribute(find(chart, ".band")[0], "d"); x != "42.0%" || !strings.Contains(band, corner) {
		t.Errorf("the band %s lacks the corner %s", band, corner)
	}
}

func TestACovariateThatStaysUnbalancedIsShown(t *testing.T) {
	r := adjusted(t)
	a := r.Queries[0].Adjustment
	a.Balance = append(slices.Repeat(a.Balance, 20), result.Balance{Covariate: "Stubborn", Before: 0.01, After: 0.3})
	says(t, find(parse(t, written(t, Page{Result: r})), "#answer-1")[0], ".balance", "Stubborn 0.01 → 0.30", "49 more")
}

func TestPlotsPutNumbersWhereTheAxisSays(t *testing.T) {
	plot := find(find(parse(t, written(t, Page{Result: sample(t)})), "#answer-1")[0], ".plot")[0]
	percent := func(text string) float64 {
		x, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
		if err != nil {
			t.Fatal(err)
		}
		return x
	}
	ticks := find(plot, "text")
	x0, x1 := percent(attribute(ticks[0], "x")), percent(attribute(ticks[1], "x"))
	v0, v1 := percent(textOf(ticks[0])), percent(textOf(ticks[1]))
	interval := find(plot, ".interval")[1]
	for want, at := range map[float64]string{
		52: attribute(find(plot, ".estimate")[1], "cx"), 43: attribute(find(plot, ".naive")[1].Parent, "x"),
		49: attribute(interval, "x1"), 55: attribute(interval, "x2"),
	} {
		if got := v0 + (percent(at)-x0)*(v1-v0)/(x1-x0); math.Abs(got-want) > 0.05 {
			t.Errorf("%v%% is drawn at %.2f%%", want, got)
		}
	}
}

func TestOnlyTheObstructionIsHighlighted(t *testing.T) {
	page := parse(t, written(t, Page{Result: sample(t)}))
	for id, want := range map[string]string{"#answer-1": "", "#answer-2": "Usage causes Renewed", "#answer-3": "Segment causes Offer, or"} {
		edges := find(find(page, id)[0], ".edge")
		marked := slices.DeleteFunc(edges, func(e *html.Node) bool { return attribute(e, "stroke") != "#c2410c" })
		if got := textOf(marked...); len(marked) != min(len(want), 1) || !strings.HasPrefix(got, want) {
			t.Errorf("%s highlights %q, want %q", id, got, want)
		}
	}
}

func TestLabelsStayTextAndNothingIsFetched(t *testing.T) {
	report := written(t, odd(t))
	if strings.ContainsAny(report, "\u202e\x1b") {
		t.Error("a control character got through")
	}
	says(t, parse(t, report), "main", oddLabels...)
	says(t, parse(t, report), "math", oddLabels[0], oddLabels[1])
	l := oddLabels
	other := written(t, Page{Result: adjusted(t, "Income", l[4], "App", l[5], "discount", l[0], "Invited", l[4], "north", l[5])})
	for _, source := range []string{report, other, written(t, Page{Result: withDiagram(t)}), writtenIndex(t, batch()), written(t, Page{Result: wide(t, 300)})} {
		page := parse(t, source)
		ids := map[string]bool{}
		for n := range page.Descendants() {
			ids["#"+attribute(n, "id")] = true
		}
		for n := range page.Descendants() {
			if n.Type == html.ElementNode && (n.Data == "script" || n.Data == "img" || n.Data == "i" && n.FirstChild != nil) {
				t.Errorf("a label became <%s>", n.Data)
			}
			if link := attribute(n, "href"); attribute(n, "src") != "" || strings.Contains(link, "//") || strings.HasPrefix(link, "#") && !ids[link] {
				t.Errorf("<%s %v> leads off the page", n.Data, n.Attr)
			}
		}
	}
}

func TestSameBytesEveryTime(t *testing.T) {
	want := written(t, Page{Result: wide(t, 70)})
	for range 5 {
		if written(t, Page{Result: wide(t, 70)}) != want {
			t.Fatal("the page differs")
		}
	}
}

func TestLargeResultsGiveSmallPages(t *testing.T) {
	source := written(t, Page{Result: wide(t, 1000)})
	if len(source) > 600_000 {
		t.Errorf("1,000 variables take %d bytes", len(source))
	}
	page := parse(t, source)
	says(t, page, "#answer-1", "the nearest 10 of 1,000 variables")
	says(t, find(page, "#answer-1")[0], ".node", "Offer", "Usage", "Renewed")
	says(t, page, "#graph", "dopag explain DIR A B", "statistic 5.0, 4 df")

	if source = written(t, Page{Result: manyLevels(300)}); len(source) > 200_000 {
		t.Errorf("300 levels by 300 take %d bytes", len(source))
	}
	says(t, parse(t, source), ".ratios", "y250 x200 vs x0 +5.0", "89,640 more")

	r := sample(t)
	r.Queries[0].Effects = slices.Repeat(r.Queries[0].Effects, 100)
	r.Queries = slices.Repeat(r.Queries, 400)
	source = written(t, Page{Result: r})
	if len(source) > 2_500_000 {
		t.Errorf("1,200 queries take %d bytes", len(source))
	}
	says(t, parse(t, source), "#summary", "202 more in result.json")
}

func TestSparseResults(t *testing.T) {
	for name, strip := range map[string]func(*result.Result){
		"empty":        func(r *result.Result) { *r = result.Result{} },
		"no questions": func(r *result.Result) { r.Queries, r.Policies = nil, nil },
		"no edges":     func(r *result.Result) { r.Graph.Edges = nil },
		"given graph":  func(r *result.Result) { r.Evidence = result.Evidence{} },
		"no rows":      func(r *result.Result) { r.Queries[0].Effects, r.Queries[0].Contrasts = nil, nil },
		"no numbers": func(r *result.Result) {
			r.Policies[0] = result.Policy{Verdict: result.Verdict{Status: result.NotIdentified}}
		},
		"one number": func(r *result.Result) {
			for i := range r.Queries[0].Contrasts {
				r.Queries[0].Contrasts[i].Value, r.Queries[0].Contrasts[i].Naive = result.Value{Estimate: new(0.0)}, nil
			}
		},
	} {
		r := sample(t)
		strip(r)
		if page := written(t, Page{Result: r}); strings.Contains(page, "NaN") || strings.Contains(page, "No picture") || strings.Contains(page, "%!") {
			t.Errorf("%s: the page is damaged", name)
		}
	}
}

func TestAxisHoldsEveryScale(t *testing.T) {
	for _, span := range []result.Interval{{0, 0}, {1, 1}, {1e-9, 3e-9}, {2e-20, 3e-20}, {0.99999, 1}, {-4e12, 7e12}, {1e9, 1e9 + 1}, {-3, -3}} {
		a := newAxis(words.Amount(span[1]), span[:])
		_, texts := a.labelled(1)
		if len(slices.Compact(texts)) != len(a.ticks) || len(a.ticks) < 2 || a.Map(span[0]) < -1e-6 || a.Map(span[1]) > 1+1e-6 {
			t.Errorf("%v has the ticks %v, written %q", span, a.ticks, texts)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	for name, r := range map[string]*result.Result{
		"adjusted": adjusted(b), "40 variables": wide(b, 40), "200 variables": wide(b, 200), "1000 variables": wide(b, 1000), "300 levels": manyLevels(300),
	} {
		b.Run(name, func(b *testing.B) {
			page := Page{Result: r}
			b.ReportAllocs()
			for b.Loop() {
				if err := Write(io.Discard, page); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(len(written(b, page))), "bytes")
		})
	}
}
