package plan

import (
	"maps"
	"math"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/config"
)

// addRule settles the conditions on columns of `by` at once, since they hold in all of a segment or in none of it.
func (b *binder) addRule(p *Policy, r rule) error {
	if applies, err := b.inSegment(r); err != nil || !applies {
		return err
	}
	action := pag.Node(p.Policy.Action)
	bound, when := estimate.Rule{Choose: make([]float64, len(b.labels(action)))}, map[string]dataset.Condition{}
	for _, name := range slices.Sorted(maps.Keys(r.When)) {
		if _, settled := b.job.Segment[name]; settled {
			continue
		}
		at, written := r.at("when", name), r.When[name]
		n, err := b.use(p, at, name)
		if err != nil {
			return err
		}
		written = b.wholeDay(n, written)
		condition, err := b.condition(at, n, written)
		if err != nil {
			return err
		}
		if !written.IsRange() {
			written = Worded(b.table, condition)
		}
		bound.When, when[b.name(n)] = append(bound.When, condition), written
	}
	var err error
	if bound.Dose, err = b.dose(r, action); err != nil {
		return err
	} else if bound.Dose != nil {
		bound.Choose, r.Choose = nil, nil
	}
	for _, label := range slices.Sorted(maps.Keys(r.Choose)) {
		level, err := b.level(r.at("choose", label), action, label)
		if err != nil {
			return err
		}
		bound.Choose[level] += r.Choose[label]
	}
	p.Policy.Rules, p.When = append(p.Policy.Rules, bound), append(p.When, when)
	return nil
}

// inSegment reports whether the job's segment meets a rule's conditions on the columns of `by`.
func (b *binder) inSegment(r rule) (meets bool, err error) {
	meets = true
	for _, name := range slices.Sorted(maps.Keys(b.job.Segment)) {
		written, ok := r.When[name]
		if !ok {
			continue
		}
		at := r.at("when", name)
		n, err := b.node(at, name)
		if err != nil {
			return false, err
		}
		c, err := b.condition(at, n, b.wholeDay(n, written))
		if err != nil {
			return false, err
		}
		if c.Range != nil {
			return false, at("the bins of %s split the job, so name them here, as in [%s]", name, b.labels(n)[0])
		}
		meets = meets && slices.Contains(Worded(b.table, c).Levels, b.job.Segment[name])
	}
	return meets, nil
}

// condition turns a range on a column without numbers into the levels that spell numbers within it.
func (b *binder) condition(at place, n pag.Node, written config.Condition) (estimate.Condition, error) {
	c := estimate.Condition{Var: dataset.Var(n)}
	if !written.IsRange() {
		if len(written.Levels) == 0 {
			return c, at("the list of levels of %s is empty, so nothing can match; name some, or remove the condition", b.name(n))
		}
		for _, label := range written.Levels {
			levels, err := b.levelsOf(at, n, label)
			if err != nil {
				return c, err
			}
			c.Levels = append(c.Levels, levels...)
		}
		return c, nil
	}
	r, err := written.Range()
	numbers, spelled := b.table.LevelNumbers(c.Var)
	switch nominal := b.table.Scale(c.Var) == dataset.Nominal; {
	case err != nil:
		return c, at("%v", err)
	case nominal && !spelled:
		return c, at("%s does not hold only numbers or only dates, so it cannot be %v; name its levels, as in [%s]", b.name(n), written, b.labels(n)[0])
	case r.Dates != b.table.Dates(c.Var):
		return c, at("%s cannot be %v; compare dates with dates, and numbers with numbers", b.name(n), written)
	case !nominal:
		c.Range = &r
	}
	for level, x := range numbers {
		if r.Contains(x) {
			c.Levels = append(c.Levels, dataset.Level(level))
		}
	}
	return c, nil
}

// Worded returns a condition on a column of t as a job would write it.
func Worded(t *dataset.Table, c estimate.Condition) (worded dataset.Condition) {
	for _, level := range c.Levels {
		worded.Levels = append(worded.Levels, t.Labels(c.Var)[level])
	}
	if c.Range != nil && !math.IsInf(c.Range.Low, 0) {
		worded.AtLeast = t.Bound(c.Var, c.Range.Low)
	}
	if c.Range != nil && !math.IsInf(c.Range.High, 0) {
		worded.Below = t.Bound(c.Var, c.Range.High)
	}
	return worded
}
