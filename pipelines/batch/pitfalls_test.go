package batch

import (
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/pipelines/result"
)

func (s *site) result() *result.Result {
	s.Helper()
	r, err := ReadResult(s.path("out"))
	s.must(err)
	return r
}

// column returns the cells of one column of effects.csv.
func (s *site) column(name string) (cells []string) {
	rows, err := csv.NewReader(strings.NewReader(s.read("out/effects.csv"))).ReadAll()
	s.must(err)
	for _, row := range rows[1:] {
		cells = append(cells, row[slices.Index(rows[0], name)])
	}
	return cells
}

func TestFaultsAreNamedBeforeAnythingIsWritten(t *testing.T) {
	ids := "Id,Offer\n"
	for i := range 3000 {
		ids += fmt.Sprintf("customer%d,%d\n", i, i%2)
	}
	for job, want := range map[string][]string{
		"data: {path: log.csv}\nknowledge: {direct_causes: [[Segment, Offer], [Offer, Renewed], [Renewed, Segment]]}": {"job.yaml:2", "Segment", "Offer", "Renewed"},
		"data: {path: log.csv}\nknowledge: {tiers: [[Segmentt], [Offer]]}":                                            {"job.yaml:2", `"Segment"`},
		"data: {path: log.csv}\ngraph: cycle.txt":                                                                     {"cycle", "Segment", "Offer", "Renewed"},
		"data: {path: ids.csv}":                                  {"Id", "exclude"},
		"data: {path: log.csv, levels: {Region: [north, east]}}": {"Region", "south"},
	} {
		s := newSite(t, job)
		s.write("ids.csv", ids)
		s.write("cycle.txt", "Graph Nodes:\nSegment;Offer;Renewed\n\nGraph Edges:\n1. Segment --> Offer\n2. Offer --> Renewed\n3. Renewed --> Segment\n")
		if s.contains(s.run(Failed).Jobs[0].Error, want...); exists(s.path("out")) {
			t.Errorf("%s: the folder was made", job)
		}
	}
}

func TestOneUnidentifiedQueryAmongAHundred(t *testing.T) {
	s := newSite(t, "data: {path: log.csv}\ngraph: pag.txt\nuncertainty: {resamples: 10}\nqueries:\n- {do: Offer, outcome: Renewed}\n"+
		strings.Repeat("- {do: Region, outcome: Renewed}\n", 99))
	s.write("pag.txt", "Graph Nodes:\nRegion;Offer;Renewed\n\nGraph Edges:\n1. Offer o-o Renewed\n")
	s.run(Ran)
	queries := s.result().Queries
	if q := queries[0]; len(queries) != 100 || q.Status != result.NotIdentified || len(q.Reasons) == 0 || q.Effects[0].Bounds == nil || q.Effects[0].Estimate != nil {
		t.Errorf("%d answers, the first of which is %+v", len(queries), q)
	}
	for _, q := range queries[1:] {
		if q.Formula == nil || q.Formula.Text != queries[1].Formula.Text {
			t.Fatalf("%s has the formula %v", q.Name, q.Formula)
		}
	}
}

func TestDeclaredLevelsFixTheTablesShape(t *testing.T) {
	s := newSite(t, "data: {path: log.csv, levels: {Offer: [none, discount, gift]}}"+questions)
	s.run(Ran)
	shape := s.column("do_level")
	for i, estimate := range s.column("estimate") {
		if (estimate == "") != (shape[i] == "gift") {
			t.Errorf("%s has the estimate %q", shape[i], estimate)
		}
	}
	s.write("log.csv", s.read("log.csv")+"north,new,gift,yes\n")
	if s.run(Ran); len(shape) != 6 || !slices.Equal(shape, s.column("do_level")) {
		t.Errorf("got %v, then %v", shape, s.column("do_level"))
	}
}

func TestTablesSayHowManyRowsWereUsed(t *testing.T) {
	s := newSite(t, "data: {path: log.csv, missing_markers: ['*']}"+questions)
	s.write("log.csv", trial(0.1, 184, "NA", "EU")+strings.Repeat("NA,new,*,yes\nEU,old,none,\n", 276))
	s.run(Ran)
	if used, lost := s.column("rows_used")[0], s.column("rows_lost")[0]; used != "368" || lost != "552" {
		t.Errorf("%s rows were used and %s lost", used, lost)
	}
}

func TestCopiedColumnsGiveOnlyRealNumbers(t *testing.T) {
	s := newSite(t, "data: {path: log.csv}\nqueries: [{do: A, outcome: C}]")
	s.write("log.csv", "A,B,C\n"+strings.Repeat("0,0,0\n1,1,1\n", 50))
	s.run(Ran)
	for name, text := range s.files("out") {
		if strings.Contains(text, "NaN") {
			t.Errorf("%s has a NaN", name)
		}
	}
	s.contains(s.read("out/result.json"), "copied_columns")
}

func TestAColliderPointsOneWayAndHasItsEvidence(t *testing.T) {
	s := newSite(t, "data: {path: log.csv, count: n}")
	s.write("log.csv", "Y,Z,A,n\n0,0,0,9000\n0,0,1,1000\n0,1,0,5000\n0,1,1,5000\n1,0,0,5000\n1,0,1,5000\n1,1,0,1000\n1,1,1,9000\n")
	s.run(Ran)
	r := s.result()
	for _, e := range r.Graph.Edges {
		if e.To != "A" || e.Marks != "o->" {
			t.Errorf("got %+v", e)
		}
	}
	if e := r.Evidence; len(r.Graph.Edges) != 2 || len(e.Separations) != 1 || e.Separations[0].DF != 1 || len(e.Marks) != 2 || e.Marks[0].Rule != "R0" {
		t.Errorf("got %+v and %+v", r.Graph, e)
	}
	for _, pair := range r.Evidence.Stability {
		sum := 0.0
		for _, share := range pair.Shares {
			sum += share.Share
		}
		if math.Abs(sum-1) > 1e-9 {
			t.Errorf("the shares of %+v sum to %v", pair, sum)
		}
	}
}
