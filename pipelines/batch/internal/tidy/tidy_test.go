package tidy

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"

	"github.com/dopag/dopag/pipelines/result"
)

func effectsAt(labels ...string) Table {
	q := result.Query{Name: "q", Do: []string{"X"}, Outcome: []string{"Y"}}
	for i, label := range labels {
		e := result.Effect{Do: result.Levels{"X": label}, Outcome: result.Levels{"Y": "yes"}}
		if i%2 == 0 {
			e.Estimate = new(float64(i) / 10)
		}
		q.Effects = append(q.Effects, e)
	}
	return Tables("", &result.Result{Queries: []result.Query{q}})[0]
}

func TestLabelsStayTextInCSV(t *testing.T) {
	for label, want := range map[string]string{
		"=1+1": "'=1+1", "+A1": "'+A1", "-2+3": "'-2+3", "@SUM(A1)": "'@SUM(A1)", "\n=1": "'\n=1", "\tx": "'\tx", "'=1": "''=1",
		"-1": "-1", "+2.5": "+2.5", "01": "01", "a,\"b\"\nc": "a,\"b\"\nc", "it's": "it's", "<30": "<30",
	} {
		text, err := effectsAt(label).CSV()
		if err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		if got := rows[1][slices.Index(rows[0], "do_level")]; got != want {
			t.Errorf("%q is written as %q, want %q", label, got, want)
		}
	}
}

func TestRowsOfEachTable(t *testing.T) {
	value := result.Value{Estimate: new(-0.25), Interval: &result.Interval{-0.5, 0}}
	bounded := result.Value{Bounds: &result.Interval{0.1, 0.9}, Unsupported: 0.5}
	verdict := result.Verdict{Status: result.Uncertain, RowsUsed: 368, RowsLost: 552}
	do, given, outcome := result.Levels{"X": "a|b", "W": "c"}, result.Levels{"Z": "z"}, result.Levels{"Y": "y"}
	r := &result.Result{
		Queries: []result.Query{{
			Name: "q", Do: []string{"X", "W"}, Given: []string{"Z"}, Outcome: []string{"Y"}, Verdict: verdict,
			Effects:   []result.Effect{{Do: do, Given: given, Outcome: outcome, Value: bounded, Naive: new(0.3)}},
			Contrasts: []result.Contrast{{Do: do, Versus: result.Levels{"X": "d", "W": "e"}, Given: given, Outcome: outcome, Value: value}},
		}},
		Policies:    []result.Policy{{Name: "p", Action: "X", Outcome: "Y", Context: []string{"Z"}, Verdict: verdict, Value: bounded, Lift: value, Logged: 2}},
		Differences: []result.Difference{{Policy: "p", Versus: "o", Status: result.Identified, Value: value}},
	}
	want := []string{
		`job,query,status,do,do_level,given,given_level,outcome,outcome_level,estimate,low,high,bound_low,bound_high,unsupported,naive,rows_used,rows_lost
j,q,uncertain,X|W,a\|b|c,Z,z,Y,y,,,,0.1,0.9,0.5,0.3,368,552`,
		`job,query,status,do,do_level,versus_level,given,given_level,outcome,outcome_level,estimate,low,high,bound_low,bound_high,unsupported,naive,rows_used,rows_lost
j,q,uncertain,X|W,a\|b|c,d|e,Z,z,Y,y,-0.25,-0.5,0,,,0,,368,552`,
		`job,policy,status,action,outcome,context,value,value_low,value_high,value_bound_low,value_bound_high,value_unsupported,lift,lift_low,lift_high,lift_bound_low,lift_bound_high,lift_unsupported,logged,naive_lift,rows_used,rows_lost
j,p,uncertain,X,Y,Z,,,,0.1,0.9,0.5,-0.25,-0.5,0,,,0,2,,368,552`,
		`job,policy,versus,status,estimate,low,high,bound_low,bound_high,unsupported
j,p,o,identified,-0.25,-0.5,0,,,0`,
	}
	for i, table := range Tables("j", r) {
		if got, err := table.CSV(); err != nil || strings.TrimSpace(string(got)) != want[i] {
			t.Errorf("%s: got %v and\n%s", table.Name, err, got)
		}
	}
}

func TestParquetKeepsLabelsAndNulls(t *testing.T) {
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	open := func(table Table) *file.Reader {
		content, err := table.Parquet()
		check(err)
		r, err := file.NewParquetReader(bytes.NewReader(content))
		check(err)
		return r
	}
	r := open(effectsAt("=1+1", "01", "é"))
	column := func(name string) file.ColumnChunkReader {
		c, err := r.RowGroup(0).Column(r.MetaData().Schema.ColumnIndexByName(name))
		check(err)
		return c
	}
	labels, estimates, present := make([]parquet.ByteArray, 3), make([]float64, 3), make([]int16, 3)
	_, _, err := column("do_level").(*file.ByteArrayColumnChunkReader).ReadBatch(3, labels, nil, nil)
	check(err)
	_, n, err := column("estimate").(*file.Float64ColumnChunkReader).ReadBatch(3, estimates, present, nil)
	check(err)
	if got := fmt.Sprint(labels, estimates[:n], present); got != "[=1+1 01 é] [0 0.2] [1 0 1]" {
		t.Errorf("got %s", got)
	}
	if empty := open(effectsAt()); empty.NumRows() != 0 || !empty.MetaData().Schema.Equals(r.MetaData().Schema) {
		t.Error("an empty table has rows, or other columns")
	}
}
