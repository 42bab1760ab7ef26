package words

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pipelines/result"
)

// query is a query on its way into words. It may have 100,000 rows, of which only those shown are worded.
type query struct {
	*result.Query
	level float64
	most  int // rows in a table
	mean  bool
	unit  Unit
	event result.Levels // the one level shown of a binary outcome, whose other mirrors it
	// effects and contrasts index the rows to show, with those that are compared side by side.
	effects, contrasts []int
}

func newQuery(r *result.Query, level float64, most int) *query {
	q := &query{Query: r, level: level, most: most, unit: Chance()}
	if metric, ok := r.Metric(); metric == result.Mean {
		q.mean = true
	} else if ok {
		q.event = result.Levels{r.Outcome[0]: metric}
	}
	if q.mean {
		size := 0.0
		for _, e := range r.Effects {
			size = max(size, magnitude(e.Value))
		}
		q.unit = Amount(size)
	}
	q.effects = q.arrange(len(r.Effects), func(i int) (_, _ result.Levels) { return r.Effects[i].Given, r.Effects[i].Outcome })
	q.contrasts = q.arrange(len(r.Contrasts), func(i int) (_, _ result.Levels) { return r.Contrasts[i].Given, r.Contrasts[i].Outcome })
	return q
}

func magnitude(v result.Value) (size float64) {
	if v.Estimate != nil {
		return math.Abs(*v.Estimate)
	}
	if span := Span(v); span != nil {
		size = max(math.Abs(span[0]), math.Abs(span[1]))
	}
	return size
}

// arrange brings together the rows of one condition and outcome, and leaves out those that mirror others.
func (q *query) arrange(n int, row func(i int) (given, outcome result.Levels)) []int {
	var groups [][]int
	place := map[string]int{}
	for i := range n {
		given, outcome := row(i)
		if q.event != nil && outcome[q.Outcome[0]] != q.event[q.Outcome[0]] {
			continue
		}
		key := strings.Join(append(pick(given, q.Given), pick(outcome, q.Outcome)...), "\x00")
		g, seen := place[key]
		if !seen {
			g, place[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[g] = append(groups[g], i)
	}
	return slices.Concat(groups...)
}

func (q *query) answer() Answer {
	a := Answer{
		Name: q.Name, Question: q.question(), Verdict: q.Verdict, Do: q.Do, Outcome: q.Outcome, Given: q.Given,
		Tables: []Table{q.effectTable()}, Charts: q.charts(false), Findings: q.findings(), AdjustedCharts: q.charts(true),
	}
	if len(q.Moved) > 0 {
		a.Charts, a.Findings, a.AdjustedCharts = nil, nil, nil // they speak of effects
	} else if q.Slope != nil {
		return q.doseAnswer(a)
	}
	own := func(c *result.Contrast) *result.Value { return &c.Value }
	clearest, c := q.clearest(own, q.Status)
	if clearest < 0 && len(q.Moved) > 0 {
		a.Sentence = fmt.Sprintf("Setting %s may change %s, so no effect is given within its levels.", List(q.Do), List(q.Moved))
		return a
	} else if clearest < 0 {
		a.Sentence = fmt.Sprintf("There is no second level of %s to compare with.", List(q.Do))
		return a
	}
	contrasts := q.contrastTable(own, q.Status, clearest)
	c.figure = contrasts.figureAt(clearest)
	if a.Sentence = q.sentence(c); len(q.Moved) > 0 {
		contrasts.Title = "Difference between groups in the " + q.measure() + c.unit.suffix()
		a.Sentence, a.Tables = q.betweenGroups(&q.Contrasts[clearest], c.figure), append(a.Tables, contrasts)
		return a
	}
	if q.mean && (c.Estimate == nil || c.Unsupported > negligible) && (q.Adjustment == nil || q.Adjustment.HiddenOdds == 0) {
		contrasts.note("The range takes " + q.Outcome[0] + " to stay between its least and greatest recorded values.")
	}
	a.Tables, a.Events = append(a.Tables, contrasts), q.eventStudy(clearest)
	for _, kind := range companionKinds {
		of := func(c *result.Contrast) *result.Value { return kind.of(c.Companions) }
		if i, c := q.clearest(of, ""); i >= 0 && kind.adds(c.Value, q.Contrasts[i].Value) {
			t := q.contrastTable(of, "", i)
			c.figure = t.figureAt(i)
			a.Companions = append(a.Companions, a.companion(kind, c, t))
			if kind == Adjusted {
				clearest = i
			}
		}
	}
	if q.Adjustment != nil && len(q.Adjustment.Sensitivity) > 0 && slices.Contains(q.contrasts, q.Adjustment.SensitivityOf) {
		clearest = q.Adjustment.SensitivityOf
	}
	tipped := &q.Contrasts[clearest]
	subject := ""
	if len(q.contrasts) > 1 {
		subject = strings.Join(q.labels(tipped.Given, tipped.Outcome, q.versus(tipped)), ", ")
	}
	a.Sensitivity = a.sensitivity(tipped.Companions, "effect", subject, q.unit.Difference(), q.level)
	return a
}

func (q *query) question() string {
	format := "P(%s | %s)"
	if q.mean {
		format = "E[%s | %s]"
	}
	text := fmt.Sprintf(format, strings.Join(q.Outcome, ", "), strings.Join(append([]string{"do(" + strings.Join(q.Do, ", ") + ")"}, q.Given...), ", "))
	if q.Per != "" {
		text += " per " + q.Per
	}
	if len(q.Among) > 0 {
		text += " " + q.among()
	}
	return text
}

func (q *query) among() string {
	return "among those whose " + each(q.Among, slices.Sorted(maps.Keys(q.Among)), " was in fact ")
}

// clearest returns the contrast whose value is most surely not zero, or −1 if none has such a value.
func (q *query) clearest(of func(*result.Contrast) *result.Value, status result.Status) (int, change) {
	c := change{unit: q.unit.Difference(), status: status, level: q.level}
	for _, i := range q.contrasts {
		if of(&q.Contrasts[i]) != nil {
			c.comparisons++
		}
	}
	best, most := -1, clarity{}
	for _, i := range q.contrasts {
		row := &q.Contrasts[i]
		v := of(row)
		if v == nil {
			continue
		}
		span := v.AmongMany(c.comparisons, q.level)
		if v == &row.Value && c.comparisons > 1 {
			span = cmp.Or(row.Simultaneous, span)
		}
		if own := clarityOf(*v, span); best < 0 || own.exceeds(most) {
			best, most, c.Value, c.simultaneous = i, own, *v, span
		}
	}
	if best >= 0 {
		row := &q.Contrasts[best]
		c.scope, c.cause, c.object = q.phrases(row)
		if of(row) == &row.Value {
			c.from, c.to = q.estimateAt(row, row.Versus), q.estimateAt(row, row.Do)
		}
	}
	return best, c
}

func (q *query) phrases(c *result.Contrast) (scope, cause, object string) {
	if len(q.Among) > 0 {
		scope = q.among() + ", "
	}
	if len(q.Given) > 0 {
		scope += "where " + each(c.Given, q.Given, " is ") + ", "
	}
	versus := pick(c.Versus, q.Do)
	for i, label := range versus {
		versus[i] = quoted(label)
	}
	return scope, fmt.Sprintf("setting %s rather than %s", each(c.Do, q.Do, " to "), List(versus)), q.object(c.Outcome)
}

func (q *query) estimateAt(c *result.Contrast, do result.Levels) *float64 {
	for i := range q.Effects {
		if e := &q.Effects[i]; maps.Equal(e.Do, do) && maps.Equal(e.Given, c.Given) && maps.Equal(e.Outcome, c.Outcome) {
			return e.Estimate
		}
	}
	return nil
}

func (q *query) sentence(c change) string {
	do, outcome := List(q.Do), List(q.Outcome)
	if q.noEffect() {
		if len(q.Given) > 0 {
			outcome += " at any level of " + List(q.Given)
		}
		return fmt.Sprintf("By %s, setting %s has no effect on %s.", grounds(q.Verdict), do, outcome)
	}
	return c.headline(q.Verdict, fmt.Sprintf("what setting %s does to %s", do, outcome))
}

// noEffect reports whether the answer leaves no room for any contrast but zero.
func (q *query) noEffect() bool {
	return !slices.ContainsFunc(q.contrasts, func(i int) bool {
		span := Span(q.Contrasts[i].Value)
		if span == nil {
			return identify.Basis(q.Basis) != identify.ByNotCause
		}
		return !q.unit.Zero(span[0]) || !q.unit.Zero(span[1])
	})
}

// groups returns the variables whose levels tell the rows of one setting apart.
func (q *query) groups() []string {
	if q.mean || q.event != nil {
		return q.Given
	}
	return slices.Concat(q.Given, q.Outcome)
}

func (q *query) labels(given, outcome result.Levels, setting string) []string {
	return append(append(pick(given, q.Given), pick(outcome, q.groups()[len(q.Given):])...), setting)
}

func (q *query) setting(do result.Levels) string { return strings.Join(pick(do, q.Do), ", ") }

func (q *query) versus(c *result.Contrast) string {
	return q.setting(c.Do) + " vs " + q.setting(c.Versus)
}

// measure names the numbers of the query's effects.
func (q *query) measure() string {
	switch {
	case q.mean:
		return q.meanName()
	case q.event != nil:
		return "chance that " + each(q.event, q.Outcome, " is ")
	}
	return "chance of each level of " + List(q.Outcome)
}

func (q *query) table(title string, rows []int, row func(i int) Row) Table {
	t := Table{Title: title, Columns: append(slices.Clone(q.groups()), "Set "+strings.Join(q.Do, ", ")), Omitted: max(0, len(rows)-q.most)}
	for _, i := range rows[:len(rows)-t.Omitted] {
		t.Rows = append(t.Rows, row(i))
	}
	return t
}

func (q *query) effectTable() Table {
	return q.table(capitalised(q.measure()), q.effects, func(i int) Row {
		e := q.Effects[i]
		return Row{Labels: q.labels(e.Given, e.Outcome, q.setting(e.Do)), Value: e.Value, Naive: e.Naive, Unit: q.unit, Index: i}
	}).finish(q.Status, q.level, q.most)
}

// contrastTable keeps the row that the sentence is about, however far down it is.
func (q *query) contrastTable(of func(*result.Contrast) *result.Value, status result.Status, clearest int) Table {
	rows := slices.DeleteFunc(slices.Clone(q.contrasts), func(i int) bool { return of(&q.Contrasts[i]) == nil })
	if slices.Index(rows, clearest) >= q.most {
		rows[q.most-1] = clearest
	}
	unit := q.unit.Difference()
	return q.table("Change in the "+q.measure()+unit.suffix(), rows, func(i int) Row {
		c := &q.Contrasts[i]
		row := Row{Labels: q.labels(c.Given, c.Outcome, q.versus(c)), Value: *of(c), Unit: unit, Index: i}
		if of(c) == &c.Value {
			row.Naive, row.Ratio = c.Naive, c.Ratio
		}
		return row
	}).finish(status, q.level, q.most)
}
