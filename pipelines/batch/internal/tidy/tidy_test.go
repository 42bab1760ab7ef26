package tidy

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/config"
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
	return Tables(config.Job{}, &result.Result{Queries: []result.Query{q}})[0]
}

func TestLabelsStayTextInCSV(t *testing.T) {
	for label, want := range map[string]string{
		"=1+1": "'=1+1", "+A1": "'+A1", "-2+3": "'-2+3", "@SUM(A1)": "'@SUM(A1)", "\n=1": "'\n=1", "\tx": "'\tx", "'=1": "''=1",
		"-1": "-1", "+2.5": "+2.5", "01": "01", "a,\"b\"\nc": "a,\"b\"\nc", "it's": "it's", "<30": "<30",
	} {
		rows := parsed(t, effectsAt(label))
		if got := rows[1][slices.Index(rows[0], "do_level")]; got != want {
			t.Errorf("%q is written as %q, want %q", label, got, want)
		}
	}
}

func TestRowsOfEachTable(t *testing.T) {
	value := result.Value{Estimate: new(-0.25), Interval: &result.Interval{-0.5, 0}}
	bounded := result.Value{Bounds: &result.Interval{0.1, 0.9}, Unsupported: 0.5}
	other := &result.Value{Estimate: new(2.0), Interval: &result.Interval{1, 3}}
	verdict := result.Verdict{
		Rollout: &result.Rollout{Step: "week", P: new(0.5)},
		Status:  result.Uncertain, RowsUsed: 368, RowsLost: 552, Estimator: result.DoublyRobust,
		Adjustment: &result.Adjustment{HiddenOdds: 1.5, Weights: []result.Weights{{EffectiveRows: 70, Largest: 9}}},
	}
	do, given, outcome := result.Levels{"X": "a|b", "W": "c"}, result.Levels{"Z": "z"}, result.Levels{"Y": "y"}
	slope := result.Comparison{Outcome: outcome}
	r := &result.Result{
		Queries: []result.Query{{
			Name: "q", Do: []string{"X", "W"}, Given: []string{"Z"}, Outcome: []string{"Y"}, Among: result.Levels{"X": "d"}, Verdict: verdict,
			Effects: []result.Effect{{Do: do, Given: given, Outcome: outcome, Value: bounded, Naive: new(0.3)}},
			Contrasts: []result.Contrast{{
				Events: []result.Event{{From: -4, To: -3, Units: 7, Value: value}},
				Do:     do, Versus: result.Levels{"X": "d", "W": "e"}, Given: given, Outcome: outcome, Value: value,
				Ratio: other, Simultaneous: &result.Interval{-0.6, 0.1}, Companions: result.Companions{Compliers: &value, TippingOdds: new(1.2)},
			}},
			Shape: result.Shape{
				Slope:       &result.Slope{Outcome: outcome, Value: value, Companions: result.Companions{Compliers: other}},
				Curves:      []result.Curve{{Along: "X", Given: given, Comparison: slope, Points: []result.Point{{At: 9.5, Share: 0.2, Value: value}}}},
				Differences: &result.Differences{P: 0.04, Rows: []result.DifferenceRow{{Comparison: slope, Given: given, Reference: result.Levels{"Z": "a"}, Value: value}}},
				Variation: &result.Variation{Status: result.Uncertain, Effects: []result.VariedEffect{{
					Comparison: slope, P: 0.01, Uplift: []result.Uplift{{Share: 0.3, Effect: *other, Gain: value}},
					Ranking: []result.Modifier{{Column: "Age", Share: 0.9, P: 0.02, Groups: []result.Group{{When: &dataset.Condition{Below: "30"}, Share: 0.25, Value: value}}}},
				}}},
			},
		}},
		Policies: []result.Policy{{
			Name: "p", Action: "X", Outcome: "Y", Context: []string{"Z"}, Verdict: verdict, Value: bounded, Lift: value, Logged: 2,
			Companions: result.Companions{Adjusted: other, Overlapping: &value},
			Contexts:   []result.ContextValue{{When: given, Share: 0.4, Choose: map[string]float64{"d": 0.8, "c": 0.2, "e": 0}, Value: value}},
			Decision: result.Decision{MeanCost: new(0.7), Rules: []result.Rule{{
				When: map[string]dataset.Condition{"Z": {Levels: []string{"y", "z"}}, "Age": {Below: "30"}}, Choose: map[string]float64{"d": 1}, Share: 0.6, Lift: other,
			}}},
		}},
		Drivers: []result.Drivers{{Name: "d", Outcome: "Y", Columns: []result.Driver{
			{Variable: "X", Role: result.PossibleCause, Measure: result.AdjustedEffect, Do: "b", Versus: "a", Level: "y", Value: value},
		}}},
		Differences: []result.Difference{{Policy: "p", Versus: "o", Status: result.Identified, Value: value}},
	}
	job := config.Job{
		Name: "j", By: []string{"R"}, Segment: map[string]string{"R": "R&D"},
		Output: config.Output{By: []string{"R", "S"}}, Parameters: map[string]string{"date": "2026-12-31"},
	}
	const (
		query      = "job=j query=q status=uncertain do=X|W do_level=a\\|b|c "
		cell       = "given=Z given_level=z outcome=Y outcome_level=y "
		shaped     = "job=j query=q status=uncertain do=X|W "
		overall    = shaped + "given=Z outcome=Y outcome_level=y "
		rows       = "rows_used=368 rows_lost=552 "
		method     = "estimator=doubly_robust hidden_odds=1.5 "
		policy     = "job=j policy=p status=uncertain action=X "
		difference = "estimate=-0.25 low=-0.5 high=0 unsupported=0 "
	)
	want := []string{
		query + cell + "bound_low=0.1 bound_high=0.9 unsupported=0.5 naive=0.3 " + rows + "among=X among_level=d " + method,
		query + "versus_level=d|e " + cell + difference + rows + "among=X among_level=d " + method +
			"simultaneous_low=-0.6 simultaneous_high=0.1 ratio=2 ratio_low=1 ratio_high=3 tipping_odds=1.2 compliers=-0.25 compliers_low=-0.5 compliers_high=0 ",
		policy + "outcome=Y context=Z value_bound_low=0.1 value_bound_high=0.9 value_unsupported=0.5 lift=-0.25 lift_low=-0.5 lift_high=0 lift_unsupported=0 logged=2 " +
			rows + method + "mean_cost=0.7 effective_rows=70 largest_weight=9 adjusted=2 adjusted_low=1 adjusted_high=3 overlapping=-0.25 overlapping_low=-0.5 overlapping_high=0 ",
		"job=j policy=p versus=o status=identified " + difference,
		policy + "context=Z context_level=z choose=c|d choose_probability=0.2|0.8 share=0.4 value=-0.25 value_low=-0.5 value_high=0 value_unsupported=0 ",
		policy + "rule=1 when=Age is below 30; Z is y or z choose=d choose_probability=1 share=0.6 lift=2 lift_low=1 lift_high=3 ",
		"job=j query=q status=uncertain given=Z given_level=z outcome=Y outcome_level=y step=week from=-4 to=-3 units=7 estimate=-0.25 low=-0.5 high=0 earlier_trends_p=0.5 ",
		"job=j query=d outcome=Y outcome_level=y rank=1 do=X role=possible_cause measure=adjusted do_level=b versus_level=a " + difference,
		overall + difference + "compliers=2 compliers_low=1 compliers_high=3 " + method,
		shaped + cell + "along=X at=9.5 share=0.2 " + difference,
		shaped + cell + "reference_level=a " + difference + "query_p=0.04 ",
		overall + "varies_p=0.01 column=Age rank=1 explains=0.9 column_p=0.02 group=below 30 share=0.25 " + difference,
		overall + "share=0.3 effect=2 effect_low=1 effect_high=3 gain=-0.25 gain_low=-0.5 gain_high=0 ",
	}
	unsplit := Tables(config.Job{Output: job.Output, Parameters: job.Parameters}, &result.Result{})
	for i, table := range Tables(job, r) {
		records, got := parsed(t, table), ""
		for j, cell := range records[1] {
			if cell != "" {
				got += records[0][j] + "=" + cell + " "
			}
		}
		if got != want[i]+"by_R=R&D parameter_date=2026-12-31 " || len(records) != 2 {
			t.Errorf("%s: got %s", table.Name, got)
		}
		if !slices.Equal(records[0], parsed(t, unsplit[i])[0]) {
			t.Errorf("%s does not stack on that of a job without segments", table.Name)
		}
	}
}

func parsed(t *testing.T, table Table) [][]string {
	text, err := table.CSV()
	if err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func TestParquetKeepsLabelsAndNulls(t *testing.T) {
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	open := func(table Table) *parquet.File {
		content, err := table.Parquet()
		check(err)
		file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
		check(err)
		return file
	}
	file := open(effectsAt("=1+1", "01", "é"))
	rows := make([]struct {
		Level    string   `parquet:"do_level"`
		Estimate *float64 `parquet:"estimate"`
	}, 3)
	reader := parquet.NewReader(file)
	for i := range rows {
		check(reader.Read(&rows[i]))
	}
	if got := fmt.Sprintln(rows[0].Level, rows[1].Level, rows[2].Level, *rows[0].Estimate, rows[1].Estimate, *rows[2].Estimate); got != "=1+1 01 é 0 <nil> 0.2\n" {
		t.Errorf("got %s", got)
	}
	if empty := open(effectsAt()); empty.NumRows() != 0 || empty.Schema().String() != file.Schema().String() {
		t.Error("an empty table has rows, or other columns")
	}
}
