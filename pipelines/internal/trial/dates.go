package trial

import (
	"fmt"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/internal/robustness"
)

// mostPeriods is the number of periods whose splits are compared.
const mostPeriods = 32

// periods groups the rows of a frame by a column of dates.
type periods struct {
	of     []int32 // each row
	count  int
	labels []string // of each period's first date
}

// periodsOf groups by the last column, or by the frame's own time if that has the name.
func periodsOf(f *dataset.Frame, name string) (p periods) {
	ticks, label := f.Times, f.Calendar.Label
	if f.Calendar == nil || f.Calendar.Name != name {
		c := f.Columns[len(f.Columns)-1]
		ticks, label = make([]int32, f.Len()), func(tick int32) string { return c.Labels[tick] }
		for row, code := range c.Codes {
			ticks[row] = int32(code)
		}
	}
	occurs := make([]bool, slices.Max(ticks)+1)
	distinct := 0
	for _, tick := range ticks {
		distinct, occurs[tick] = distinct+indicator(!occurs[tick]), true
	}
	byTick, width, seen := make([]int32, len(occurs)), (distinct-1)/mostPeriods+1, 0
	for tick := range occurs {
		if occurs[tick] && seen%width == 0 {
			p.labels = append(p.labels, label(int32(tick)))
		}
		byTick[tick], seen = int32(seen/width), seen+indicator(occurs[tick])
	}
	p.of, p.count = make([]int32, len(ticks)), len(p.labels)
	for row, tick := range ticks {
		p.of[row] = byTick[tick]
	}
	return p
}

// checkDates doubts a split that changed with the date, as when a trial is ramped up. The date then confounds.
// Each period, and the periods before each, are compared with the rest. The frame has the treatment alone.
func (e examination) checkDates(own *dataset.Frame) (*robustness.Doubt, error) {
	for _, name := range e.Dates {
		f := own
		if _, isVariable := e.Table.Var(name); f.Calendar == nil || f.Calendar.Name != name {
			if f = e.frameOf(e.Table, false, name); !isVariable {
				continue
			}
		}
		p := periodsOf(f, name)
		d := drawsOf(f, p.of)
		all, each := d.total(), d.tallies(p.count, func(row int) int { return int(p.of[row]) })
		var worst discrepancy
		var inside tally
		var from, to int
		for last, before := 0, all.plus(-1, all); last < p.count; last++ {
			before = before.plus(1, each[last])
			for _, span := range []struct {
				first int
				tally
			}{{0, before}, {last, each[last]}} {
				if found := span.versus(all.plus(-1, span.tally)); found.statistic > worst.statistic && last-span.first < p.count-1 {
					worst, inside, from, to = found, span.tally, span.first, last
				}
			}
		}
		tests := 2 * float64(p.count*len(e.Dates))
		if worst.statistic == 0 || worst.p >= level/tests {
			continue
		}
		if len(e.Inputs) > 0 {
			f = e.frameOf(e.Table, true, name)
			_, isVariable := e.Table.Var(name)
			of := periodsOf(f, name).of
			within := func(row int) bool { return from <= int(of[row]) && int(of[row]) <= to }
			if explained, err := e.explainedByInputs(f, len(f.Columns)-indicator(isVariable), within, level/tests); err != nil {
				return nil, err
			} else if explained {
				continue
			}
		}
		return e.doubt(SplitChanged, []string{name},
			fmt.Sprintf("The split changed with %s: %s = %s has %s of the rows %s, and %s of the others (%s). Whatever else changed over time is then mixed up with its effect.",
				name, e.Treatment, d.labels[worst.arm], percent(inside.share(worst.arm)), p.word(from, to), percent(all.plus(-1, inside).share(worst.arm)), robustness.PValue(worst.p*tests)),
			fmt.Sprintf("If the split was changed on purpose, add %[1]s to the assignment's depends_on, so that the arms are compared date by date. If %[1]s is an outcome, put it in a tier after %[2]s.", name, e.Treatment)), nil
	}
	return nil, nil
}

// word names a span of periods, which is not all of them.
func (p periods) word(from, to int) string {
	switch {
	case from == 0:
		return "before " + p.labels[to+1]
	case to == p.count-1:
		return "from " + p.labels[from] + " on"
	}
	return "from " + p.labels[from] + " until before " + p.labels[to+1]
}

// isSwitchback reports whether the treatment was set for stretches of time: in the order of time, it changes clearly
// less often than the shares within each period would make it (after the runs test of Wald and Wolfowitz 1940).
func isSwitchback(f *dataset.Frame) bool {
	if f.Calendar == nil || f.Len() == 0 {
		return false
	}
	rows := *f
	rows.Units, rows.Weights = nil, nil
	d, p := drawsOf(&rows, nil), periodsOf(f, f.Calendar.Name)
	// changes returns how often the treatment would change along some rows in a random order.
	changes := func(t tally) (n float64) {
		for _, mass := range t.mass {
			n += mass * (t.size() - mass) / max(t.size(), 1)
		}
		return n
	}
	var expected, found float64
	for _, t := range d.tallies(p.count, func(row int) int { return int(p.of[row]) }) {
		expected += changes(t)
	}
	periodOf := make([]int32, f.Calendar.Len())
	for row, time := range f.Times {
		periodOf[time] = p.of[row]
	}
	var previous tally
	period := int32(-1)
	for time, t := range d.tallies(len(periodOf), func(row int) int { return int(f.Times[row]) }) {
		if t.size() == 0 {
			continue
		}
		found += changes(t)
		for arm := range t.mass {
			if arm := dataset.Level(arm); period == periodOf[time] {
				found += float64(t.share(arm) * (1 - previous.share(arm)))
			}
		}
		previous, period = t, periodOf[time]
	}
	return p.count > 1 && found <= 0.75*expected
}
