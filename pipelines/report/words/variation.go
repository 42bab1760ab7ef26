package words

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dopag/dopag/pipelines/result"
)

// Finding says how an effect differs between units.
type Finding struct {
	Label, Title, Sentence string
	Status                 result.Status
	Tables                 []Table
	Charts                 []Chart
}

func (q *query) findings() (findings []Finding) {
	if d := q.Differences; d != nil {
		findings = append(findings, q.differences(d))
	}
	for i := 0; q.Variation != nil && i < len(q.Variation.Effects); i++ {
		findings = append(findings, q.varied(q.Variation.Effects[i]))
	}
	return findings
}

func (q *query) differences(d *result.Differences) Finding {
	f := Finding{Label: "Differs?", Title: "Does the effect differ by " + List(q.Given) + "?", Status: q.Status}
	if f.Sentence = fmt.Sprintf("The effect differs between the levels of %s (%s).", List(q.Given), result.PValue(d.P)); d.P >= 1-q.level {
		f.Sentence = fmt.Sprintf("The data do not show that the effect differs between the levels of %s (%s).", List(q.Given), result.PValue(d.P))
	}
	unit := q.unit.Difference()
	t := Table{Title: "Difference between the effects on the " + q.measure() + unit.suffix(), Columns: append(slices.Clone(q.groups()), "Set "+strings.Join(q.Do, ", "))}
	for _, row := range d.Rows {
		labels := q.labels(row.Given, row.Outcome, "+ 1")
		if row.Do != nil {
			labels[len(labels)-1] = q.versus(&result.Contrast{Do: row.Do, Versus: row.Versus})
		}
		for j, name := range q.Given {
			if row.Given[name] != row.Reference[name] {
				labels[j] += " vs " + row.Reference[name]
			}
		}
		t.Rows = append(t.Rows, Row{Labels: labels, Value: row.Value, Unit: unit})
	}
	f.Tables = []Table{t.finish(q.Status, q.level, q.most)}
	return f
}

func (q *query) varied(e result.VariedEffect) Finding {
	v, unit, name := q.Variation, q.unit.Difference(), "the effect"
	if e.Do == nil {
		name = "the slope"
	}
	if len(v.Effects) > 1 {
		name = q.effectName(e.Comparison)
	}
	f, premise := Finding{Label: "Varies?", Title: "Who gains most: " + q.effectName(e.Comparison), Status: v.Status}, ""
	if q.Status == result.NotIdentified {
		f.Status, premise = result.Uncertain, Answer{Verdict: q.Verdict, Do: q.Do, Outcome: q.Outcome}.unconfounded()
	} else if v.Status != result.Identified {
		premise = "provisionally, "
	}
	p := min(1, e.P*float64(len(v.Effects)))
	if p >= 1-q.level {
		f.Sentence = capitalised(fmt.Sprintf("%sthe data do not show that %s varies with %s (%s).", premise, name, strings.Replace(few(v.By), " and ", " or ", 1), result.PValue(p)))
		return f
	}
	// A column is named if it holds much of what the model found, or some of that and shows a link of its own.
	named := slices.DeleteFunc(slices.Clone(e.Ranking), func(m result.Modifier) bool {
		return m.Groups == nil || m.Share < 0.05 || m.Share < 0.2 && m.P*float64(len(e.Ranking)) >= 1-q.level
	})
	if len(named) == 0 {
		named = e.Ranking[:1]
	}
	var columns []string
	groups := Table{Title: "The effect, by the columns with which it varies most" + unit.suffix(), Columns: []string{"Column", "Explains", "Where it is", "Units"}}
	for _, m := range named[:min(len(named), 3)] {
		columns = append(columns, m.Column)
		lead := []string{m.Column, Share(m.Share)}
		for _, g := range m.Groups {
			where := "other or missing"
			if g.When != nil {
				where = g.When.String()
			}
			groups.Rows, lead = append(groups.Rows, Row{Labels: append(lead, where, Share(g.Share)), Value: g.Value, Unit: unit}), []string{"", ""}
		}
	}
	f.Sentence = sentences(capitalised(fmt.Sprintf("%s%s varies between units (%s), most with %s.", premise, name, result.PValue(p), strings.Replace(List(columns), " and ", " and then ", 1))), q.targeting(e.Uplift))
	uplift := Chart{Title: "What targeting gains over treating as many at random, for each unit of the whole" + unit.suffix(), Along: "Share treated, from the highest predicted effect down",
		Unit: unit, Status: f.Status, Shares: true, Points: []result.Point{{Value: result.Value{Estimate: new(0.0)}}}}
	for _, u := range e.Uplift {
		uplift.Points = append(uplift.Points, result.Point{At: u.Share, Value: u.Gain})
	}
	f.Tables, f.Charts = []Table{groups.finish(f.Status, q.level, max(q.most, 24))}, []Chart{uplift}
	return f
}

// targeting compares the top three tenths, a share that is fixed so that luck does not pick it, with all units.
func (q *query) targeting(uplift []result.Uplift) string {
	at := slices.IndexFunc(uplift, func(u result.Uplift) bool { return u.Share >= 0.3 })
	if at < 0 {
		return ""
	}
	unit, suffix := q.unit.Difference(), ""
	if unit.points() {
		suffix = " percentage points"
	}
	top := unit.Figure(uplift[at].Effect)
	text := fmt.Sprintf("For the %s where it is predicted to be highest, it is %s%s", Share(uplift[at].Share), top.Point(), suffix)
	if top.Interval != nil {
		text += fmt.Sprintf(" (%s interval %s)", Level(q.level), top.Range())
	}
	return text + fmt.Sprintf(", against %s for all, on rows that did not rank them.", top.Beside(cmp.Or(uplift[len(uplift)-1].Effect.Estimate, top.Estimate)))
}
