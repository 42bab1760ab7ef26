package words

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dopag/dopag/pipelines/result"
)

// Table is some numbers of one kind.
type Table struct {
	Title   string
	Columns []string // the headings of the rows' labels
	// Estimate, Range and Naive head the columns of numbers, and are empty for a column that has none.
	Estimate, Range, Naive string
	Rows                   []Row
	Omitted                int
	Notes                  []string
}

// Row is one number.
type Row struct {
	Labels []string
	result.Value
	Naive  *float64
	Unit   Unit
	Status result.Status
	Index  int // in the result's list
}

// Figure writes the row's numbers.
func (r Row) Figure() Figure { return r.Unit.Figure(r.Value) }

// Point writes the estimate, in brackets if it is provisional, and with a star if some of it rests on no rows.
func (r Row) Point() string {
	text := r.Figure().Point()
	if r.Status == result.Uncertain && r.Estimate != nil {
		text = "(" + text + ")"
	}
	if r.Unsupported > negligible {
		text += "*"
	}
	return text
}

// finish cuts the rows and heads the columns.
func (t Table) finish(status result.Status, level float64, most int) Table {
	t.Omitted = max(0, len(t.Rows)-most)
	t.Rows = slices.Clone(t.Rows[:len(t.Rows)-t.Omitted])
	unsupported := 0.0
	for i, r := range t.Rows {
		t.Rows[i].Status = cmp.Or(r.Status, status)
		if r.Estimate != nil || r.Unsupported > negligible {
			t.Estimate = "Estimate"
		}
		if Span(r.Value) != nil {
			// Among rows of several statuses, "interval" is the word that fits all.
			if heading := rangeHeading(r.Value, t.Rows[i].Status, level); !strings.HasSuffix(t.Range, "interval") {
				t.Range = heading
			}
		}
		if r.Naive != nil {
			t.Naive = "Naive"
		}
		unsupported = max(unsupported, r.Unsupported)
	}
	if status == result.Uncertain && t.Estimate != "" {
		t.Estimate = "Provisional"
	}
	if t.Range == "bounds" {
		t.Range = "Bounds"
	}
	if unsupported > negligible {
		t.Notes = append(t.Notes, "* Up to "+Share(unsupported)+" of the weight falls on combinations that no row shows. The range allows for any outcome there.")
	}
	return t
}

func rangeHeading(v result.Value, status result.Status, level float64) string {
	switch {
	case v.Interval == nil:
		return "bounds"
	case status == result.NotIdentified:
		return Level(level) + " bounds"
	}
	return Level(level) + " interval"
}

// redundantLevel returns a test for the reference level of a binary outcome, whose numbers mirror the other's.
func redundantLevel(q result.Query) func(outcome result.Levels) bool {
	var levels []string
	if len(q.Outcome) == 1 {
		for _, e := range q.Effects {
			if level := e.Outcome[q.Outcome[0]]; len(levels) <= 2 && !slices.Contains(levels, level) {
				levels = append(levels, level)
			}
		}
	}
	return func(outcome result.Levels) bool { return len(levels) == 2 && outcome[q.Outcome[0]] == levels[0] }
}

func queryTables(q result.Query, level float64, most int) (effects, contrasts Table) {
	hidden := redundantLevel(q)
	event, groups := "each level of "+List(q.Outcome), slices.Concat(q.Given, q.Outcome)
	if len(q.Effects) > 0 && hidden(q.Effects[0].Outcome) {
		other := q.Effects[slices.IndexFunc(q.Effects, func(e result.Effect) bool { return !hidden(e.Outcome) })]
		event, groups = q.Outcome[0]+" = "+quoted(other.Outcome[q.Outcome[0]]), q.Given
	}
	labels := func(given, outcome result.Levels, last ...string) []string {
		return append(append(pick(given, q.Given), pick(outcome, groups[len(q.Given):])...), last...)
	}
	setting := func(do result.Levels) string { return strings.Join(pick(do, q.Do), ", ") }
	set := "Set " + strings.Join(q.Do, ", ")

	effects = Table{Title: "Chance of " + event, Columns: append(slices.Clone(groups), set)}
	for i, e := range q.Effects {
		if !hidden(e.Outcome) {
			effects.Rows = append(effects.Rows, Row{Labels: labels(e.Given, e.Outcome, setting(e.Do)), Value: e.Value, Naive: e.Naive, Unit: Chance, Index: i})
		}
	}
	contrasts = Table{Title: "Change in that chance, in percentage points", Columns: effects.Columns}
	for i, c := range q.Contrasts {
		if !hidden(c.Outcome) {
			contrasts.Rows = append(contrasts.Rows, Row{Labels: labels(c.Given, c.Outcome, setting(c.Do)+" vs "+setting(c.Versus)), Value: c.Value, Naive: c.Naive, Unit: Points, Index: i})
		}
	}
	gather(effects.Rows, len(groups))
	gather(contrasts.Rows, len(groups))
	return effects.finish(q.Status, level, most), contrasts.finish(q.Status, level, most)
}

// gather brings together the rows that agree on their first labels, so that what is compared sits side by side.
func gather(rows []Row, labels int) {
	first := map[string]int{}
	group := make(map[int]int, len(rows))
	for _, r := range rows {
		key := strings.Join(r.Labels[:labels], "\x00")
		if _, seen := first[key]; !seen {
			first[key] = r.Index
		}
		group[r.Index] = first[key]
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Or(group[a.Index]-group[b.Index], a.Index-b.Index) })
}

func policyTables(p result.Policy, level float64, most int) []Table {
	m := measureOf(p)
	value := Table{Title: strings.ToUpper(m.name[:1]) + m.name[1:], Columns: []string{""}, Rows: []Row{
		{Labels: []string{"Under the policy"}, Value: p.Value, Unit: m.value},
	}}
	if p.NaiveLift != nil {
		value.Rows[0].Naive = new(p.Logged + *p.NaiveLift)
	}
	lift := Table{Title: "Lift over the data's " + m.value.Figure(p.Value).Beside(&p.Logged) + m.lift.suffix(), Columns: []string{""}, Rows: []Row{
		{Labels: []string{"Lift"}, Value: p.Lift, Naive: p.NaiveLift, Unit: m.lift},
	}}
	tables := []Table{value.finish(p.Status, level, most), lift.finish(p.Status, level, most)}
	if len(p.Context) == 0 || len(p.Contexts) == 0 {
		return tables
	}
	contexts := Table{Title: "What the policy does, and its value there", Columns: append(slices.Clone(p.Context), "Share", "Set "+p.Action)}
	for i, c := range p.Contexts {
		contexts.Rows = append(contexts.Rows, Row{Labels: append(pick(c.When, p.Context), Share(c.Share), choice(c.Choose)), Value: c.Value, Unit: m.value, Index: i})
	}
	return append(tables, contexts.finish(p.Status, level, most))
}

func choice(chances map[string]float64) string {
	var items []string
	for _, level := range slices.Sorted(maps.Keys(chances)) {
		switch p := chances[level]; {
		case p >= 1-negligible:
			return level
		case p > 0:
			items = append(items, level+" "+Share(p))
		}
	}
	return strings.Join(items, ", ")
}

// Comparisons returns the tables that set policies side by side, or none for fewer than two.
func Comparisons(r *result.Result, most int) []Table {
	if len(r.Policies) < 2 {
		return nil
	}
	unit := Points
	if slices.ContainsFunc(r.Policies, func(p result.Policy) bool { return measureOf(p).lift != Points }) {
		unit = Gain
	}
	lifts := Table{Title: "Lift over the data" + unit.suffix(), Columns: []string{"Policy", "Outcome", "Status"}}
	for i, p := range r.Policies {
		lifts.Rows = append(lifts.Rows, Row{[]string{p.Name, p.Outcome, Status(p.Status)}, p.Lift, p.NaiveLift, unit, p.Status, i})
	}
	tables := []Table{lifts.finish("", r.Level, most)}
	if len(r.Differences) == 0 {
		return tables
	}
	differences := Table{Title: "One policy's value minus another's" + unit.suffix(), Columns: []string{"Policy", "Versus", "Status"}}
	for i, d := range r.Differences {
		differences.Rows = append(differences.Rows, Row{[]string{d.Policy, d.Versus, Status(d.Status)}, d.Value, nil, unit, d.Status, i})
	}
	differences = differences.finish("", r.Level, most)
	if slices.ContainsFunc(r.Policies, func(p result.Policy) bool { return p.Learned }) {
		differences.Notes = append(differences.Notes, "A learned policy is compared on the half of the rows that did not choose it, so its differences are not those of the values above.")
	}
	utility := map[string]map[string]float64{}
	for _, p := range r.Policies {
		utility[p.Name] = p.Utility
	}
	if slices.ContainsFunc(r.Differences, func(d result.Difference) bool { return !maps.Equal(utility[d.Policy], utility[d.Versus]) }) {
		differences.Notes = append(differences.Notes, "Some of these policies have different utilities, so they would differ even if they chose alike.")
	}
	return append(tables, differences)
}
