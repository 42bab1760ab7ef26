package deploy_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/deploy"
	"github.com/dopag/dopag/pipelines/result"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// stored reads some fields of a policy in result.json.
func stored(fields string) *result.Policy {
	p := &result.Policy{Name: "p", Action: "Offer"}
	if err := json.Unmarshal([]byte("{"+fields+"}"), p); err != nil {
		panic(err)
	}
	return p
}

func runOf(job, fields string) deploy.Run {
	file := must(config.Parse([]byte(job), "job.yaml", config.Overrides{}))
	variables := []result.Variable{{Name: "Plan", Levels: []string{"basic", "plus"}}}
	return deploy.Run{Job: file.Jobs[0], Result: &result.Result{Policies: []result.Policy{*stored(fields)}, Data: result.Data{Variables: variables}}}
}

const (
	plainJob    = "data: {path: log.csv}"
	byPlanOrAge = `"rules": [
		{"when": {"Plan": ["plus"], "Age": {"below": 30}}, "choose": {"gift": 1}},
		{"when": {"Age": {"above": 60}}, "choose": {"call": 1}},
		{"choose": {"none": 1}}]`
)

func apply(tb testing.TB, p *deploy.Policy, table string) (string, *deploy.Applied) {
	tb.Helper()
	var out strings.Builder
	applied, err := p.Apply(tb.Context(), must(dataset.NewStream(tb.Context(), strings.NewReader(table), "units", p.Options)), &out, dataset.CSV)
	if err != nil {
		tb.Fatal(err)
	}
	return out.String(), applied
}

// actions returns the last column but one, without its header.
func actions(table string) string {
	var column []string
	for line := range strings.Lines(table) {
		cells := strings.Split(strings.ReplaceAll(line, ";", ","), ",")
		column = append(column, cells[len(cells)-2])
	}
	return strings.Join(column[1:], " ")
}

func TestRowsKeepTheirOrderAndGainTwoColumns(t *testing.T) {
	got, applied := apply(t, must(deploy.New("p", runOf(plainJob, byPlanOrAge))),
		"Id,Offer,Plan,Age\n007,old,plus,29.5\n2,,plus,30\n3,,basic,60\n4,,gold,61\n5,,gold,20\n6,,plus,\n7,,,20\n")
	want := "Id,Plan,Age,Offer,Offer_probability\n007,plus,29.5,gift,1\n2,plus,30,none,1\n3,basic,60,none,1\n4,gold,61,call,1\n5,gold,20,none,1\n6,plus,,none,1\n7,,20,none,1\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if got, want := fmt.Sprint(applied.Rows, applied.Actions, applied.Unseen, applied.Missing), "7 map[call:1 gift:1 none:5] [{Plan 2 gold}] map[Age:1 Plan:1]"; got != want {
		t.Errorf("the summary is %s, want %s", got, want)
	}
}

func TestColumnsAreReadAsTheJobReadThem(t *testing.T) {
	young := func(label string) string {
		return `"contexts": [{"when": {"Age": "` + label + `"}, "choose": {"gift": 1}}]`
	}
	for _, c := range []struct{ data, policy, table, want string }{
		{"recode: {Plan: {PLUS: plus}}, missing_markers: [NA]", byPlanOrAge, "Plan,Age\nPLUS,20\nplus,NA\n", "gift none"},
		{"decimal: ','", byPlanOrAge, "Plan;Age\nplus;29,5\nplus;60,5\n", "gift call"},
		{"one_hot: {Plan: [Plan_basic, Plan_plus]}", byPlanOrAge, "Plan_basic,Plan_plus,Age\n0,1,20\n1,0,20\n", "gift none"},
		{"missing: level", `"rules": [{"when": {"Plan": ["(missing)"]}, "choose": {"ask": 1}}]`, "Id,Plan\n1,\n2,plus\n", "ask "},
		{"", `"rules": [{"when": {"Day": {"at_most": "2026-12-31"}}, "choose": {"old": 1}}]`, "Day\n2026-12-31 23:00\n2027-01-01\n", "old "},
		{"bins: {Age: [30, 50]}", young("30 up to 50"), "Age\n29\n30\n50\n", " gift "},
		{"bins: {Age: [30]}, levels: {Age: [young, old]}", young("young"), "Age\n29\n30\n", "gift "},
		{"bins: {Age: {quantiles: 2}}", young("41.5 and above"), "Age\n41\n42\n", " gift"},
		{"bins: {Age: {quantiles: 2}}, levels: {Age: [young, old]}", young("old") + `, "bins": {"Age": {"cuts": [40], "levels": ["young", "old"]}}`, "Age\n39\n40\n", " gift"},
	} {
		got, _ := apply(t, must(deploy.New("", runOf("data: {path: log.csv, "+c.data+"}", c.policy))), c.table)
		if actions(got) != c.want {
			t.Errorf("%s: got %q, want %q", c.data, actions(got), c.want)
		}
	}
	p := must(deploy.New("", runOf("data: {path: log.csv, bins: {Age: {quantiles: 2}}, levels: {Age: [young, old]}}", young("old"))))
	_, err := p.Apply(t.Context(), must(dataset.NewStream(t.Context(), strings.NewReader("Age\n1\n"), "units", p.Options)), io.Discard, dataset.CSV)
	if err == nil || !strings.Contains(err.Error(), "cut points") {
		t.Errorf("bins whose cuts are lost gave %v", err)
	}
}

func TestEachSegmentFollowsItsOwnRules(t *testing.T) {
	segment := func(region, action string) deploy.Run {
		run := runOf(plainJob+"\nby: [Region]", `"rules": [{"choose": {"`+action+`": 1}}]`)
		run.Job.Name, run.Job.Segment = "Region="+region, map[string]string{"Region": region}
		return run
	}
	north, south := segment("north", "call"), segment("south", "gift")
	const table = "Id,Region\n1,south\n2,west\n3,north\n"
	if got, applied := apply(t, must(deploy.New("p", north, south)), table); actions(got) != "gift  call" || applied.Unmatched != 1 {
		t.Errorf("both segments give %q", actions(got))
	}
	for table, want := range map[string]string{table: "  call", "Id\n1\n": "call"} {
		if got, _ := apply(t, must(deploy.New("p", north)), table); actions(got) != want {
			t.Errorf("one segment gives %q, want %q", actions(got), want)
		}
	}
	if _, err := deploy.New("p", north, north); err == nil {
		t.Error("two jobs for the same rows were joined")
	}
}

func TestDrawsHaveTheirStatedProbabilities(t *testing.T) {
	const rows, mixed = 20_000, `"rules": [{"choose": {"call": 0.1, "gift": 0.3, "none": 0.6, "never": 0}}]`
	p, table := must(deploy.New("p", runOf(plainJob, mixed))), "Id\n"+strings.Repeat("1\n", rows)
	got, applied := apply(t, p, table)
	for action, chance := range map[string]float64{"call": 0.1, "gift": 0.3, "none": 0.6, "never": 0} {
		n := strings.Count(got, fmt.Sprintf(",%s,%g\n", action, chance))
		if math.Abs(float64(n)/rows-chance) > 0.012 || int64(n) != applied.Actions[action] {
			t.Errorf("%s was written %d times with its probability, and counted %d times", action, n, applied.Actions[action])
		}
	}
	again, _ := apply(t, p, table)
	p.Seed++
	reseeded, _ := apply(t, p, table)
	nextNight, _ := apply(t, must(deploy.New("p", runOf(plainJob, mixed+`, "logged": 0.5`))), table)
	if again != got || reseeded == got || nextNight == got {
		t.Errorf("the draws repeat: %v; with another seed: %v; with another result: %v", again == got, reseeded == got, nextNight == got)
	}
}

func TestChanged(t *testing.T) {
	const ages = `"population": {"columns": [{"name": "Age", "numbers": [20, 40, 70]}, {"name": "Plan", "levels": ["basic", "plus"]}], "cells": [
		{"at": [0, 1], "share": 0.1}, {"at": [0, 0], "share": 0.2}, {"at": [1, 0], "share": 0.3}, {"at": [2, 1], "share": 0.25}, {"at": [-1, -1], "share": 0.15}]}`
	contexts := func(column string, cells ...string) string {
		return `"context": ["` + column + `"], "contexts": [` + strings.Join(cells, ",") + "]"
	}
	context := func(column, level, action string, share float64) string {
		return fmt.Sprintf(`{"when": {%q: %q}, "share": %g, "choose": {%q: 1}}`, column, level, share, action)
	}
	today := byPlanOrAge + "," + ages
	for _, c := range []struct {
		name, before, after string
		want                float64
	}{
		{"the same", byPlanOrAge, today, 0},
		{"one action", `"rules": [{"choose": {"none": 1}}]`, today, 0.35},
		{"chances", `"rules": [{"choose": {"none": 0.8, "call": 0.2}}]`, today, 0.1 + 0.65*0.2 + 0.25*0.8},
		{"the earlier population", today, `"rules": [{"choose": {"call": 1}}]` + "," + contexts("Town", context("Town", "a", "call", 1)), 0.75},
		{"old bins", contexts("Age", context("Age", "below 50", "none", 0.5), context("Age", "50 and above", "call", 0.5)), today, 0.1 + 0.15},
		{
			"contexts alone", contexts("Plan", context("Plan", "basic", "none", 0.5), context("Plan", "plus", "call", 0.5)),
			contexts("Plan", context("Plan", "basic", "call", 0.57), context("Plan", "plus", "call", 0.43)), 0.57,
		},
	} {
		if got, ok := deploy.Changed(stored(c.before), stored(c.after)); !ok || math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%s: got %g (%v), want %g", c.name, got, ok, c.want)
		}
	}
	if _, ok := deploy.Changed(stored(contexts("Town", context("Town", "a", "call", 1))), stored(today)); ok {
		t.Error("policies on different columns were compared")
	}
}

func BenchmarkApplyToParquet(b *testing.B) {
	const rows = 1_000_000
	var table strings.Builder
	table.WriteString("Id,Plan,Age,Spend,Region\n")
	for i := range rows {
		fmt.Fprintf(&table, "%d,%s,%d,%.2f,r%d\n", i, []string{"basic", "plus"}[i%7%2], 18+i*31%60, float64(i*7919%100_003)/100, i%11)
	}
	// A pass that adds nothing turns the text into Parquet.
	var file bytes.Buffer
	must(must(dataset.NewStream(b.Context(), strings.NewReader(table.String()), "units", dataset.Options{})).
		Extend(b.Context(), &file, dataset.Parquet, nil, nil, func(dataset.Batch) ([]dataset.Cells, error) { return nil, nil }))
	path := filepath.Join(b.TempDir(), "units.parquet")
	if err := os.WriteFile(path, file.Bytes(), 0o600); err != nil {
		b.Fatal(err)
	}
	p := must(deploy.New("p", runOf(plainJob, strings.Replace(byPlanOrAge, `{"none": 1}`, `{"none": 0.9, "call": 0.1}`, 1))))
	for b.Loop() {
		units := must(dataset.OpenStream(b.Context(), []string{path}, p.Options))
		must(p.Apply(b.Context(), units, io.Discard, dataset.Parquet))
		units.Close()
	}
	b.ReportMetric(rows*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
}

func TestRulesMatchValuesAndNotSpellings(t *testing.T) {
	const rules = `"rules": [{"when": {"Plan": ["plus"], "Vip": ["1"]}, "choose": {"gift": 1}}, {"when": {"Day": ["2026-12-02"]}, "choose": {"call": 1}}, {"choose": {"none": 1}}]`
	got, _ := apply(t, must(deploy.New("p", runOf(plainJob, rules))), "PLAN,Vip,Day\nplus,1.0,\nPLUS,True,\nplus,01,\nbasic,1,2026-12-02T09:30:00\nbasic,1,2026-12-03 00:00:00\n")
	if want := "gift gift none call none"; actions(got) != want {
		t.Errorf("got %q, want %q", actions(got), want)
	}
	p := must(deploy.New("p", runOf(plainJob, rules)))
	_, err := p.Apply(t.Context(), must(dataset.NewStream(t.Context(), strings.NewReader("Plan,Vip,Day\nplus,1,02.12.2026\n"), "units", p.Options)), io.Discard, dataset.CSV)
	if err == nil || !strings.Contains(err.Error(), "is not a date") {
		t.Errorf("a date in another form gave %v", err)
	}
}

func TestObjections(t *testing.T) {
	run := runOf(plainJob, byPlanOrAge+`, "status": "uncertain"`)
	run.Result.Policies = append(run.Result.Policies, result.Policy{Name: "rival"})
	run.FailedGates, run.Stale = map[string]string{"p": "its own", "rival": "another's", "guardrail": "a query's"}, "last night failed"
	p := must(deploy.New("p", run))
	for _, step := range []struct {
		ground deploy.Ground
		count  int
	}{{deploy.FailedRun, 1}, {deploy.FailedGate, 2}, {deploy.Uncertain, 1}} {
		_, err := p.Apply(t.Context(), must(dataset.NewStream(t.Context(), strings.NewReader("Plan,Age\nplus,1\n"), "units", p.Options)), io.Discard, dataset.CSV)
		if o, _ := errors.AsType[deploy.Objection](err); o.Ground != step.ground || len(p.Allow(step.ground)) != step.count {
			t.Fatalf("got %v, want %d objections of %s", err, step.count, step.ground)
		}
	}
	apply(t, p, "Plan,Age\nplus,1\n")
}
