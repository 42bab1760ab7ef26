package plan

import (
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/result"
)

// noteGuessedTime says that the time was guessed, if that changes some question's intervals.
func (b *binder) noteGuessedTime(questions []identify.Query) {
	c := b.table.Calendar()
	if c == nil || !c.Guessed || slices.ContainsFunc(b.notices, func(n result.Reason) bool { return n.Code == result.Code(dataset.GuessedTime) }) {
		return
	}
	for _, q := range questions {
		f := b.table.UnloggedFrame(estimate.Columns(q.Do)...)
		for i := range f.Columns {
			if f.TimeClustering(&f.Columns[i]).InSpells() {
				b.adopt([]dataset.Notice{c.Notice()})
				return
			}
		}
	}
}

// overTime returns the statements that follow from data.lags: nothing causes what came before
// it, and whatever the job says holds at every time, as far as the table has its columns.
func (b *binder) overTime(declared []statement) []statement {
	if b.job.Data.Lags == 0 {
		return nil
	}
	var said knowledge.Statements
	for _, s := range declared {
		s.add(&said)
	}
	times := b.tiersOfTime()
	return []statement{{b.at(config.At("data", "lags")).about("in the order of time"), func(s *knowledge.Statements) {
		if len(s.Tiers) == 0 {
			s.Tiers = times
		} else {
			s.NotCauses = append(s.NotCauses, spellTiers(times)...)
		}
		for steps := -b.job.Data.Lags; steps <= b.job.Data.Lags; steps++ {
			if steps != 0 {
				b.repeat(s, said, steps)
			}
		}
	}}}
}

// tiersOfTime sorts the columns that have lags by their time, the earliest first.
func (b *binder) tiersOfTime() []pag.Set {
	tiers := make([]pag.Set, b.job.Data.Lags+1)
	for n := range b.all().All() {
		if _, lag := dataset.SplitLag(b.name(n)); !b.isFixed(n) && lag < len(tiers) {
			tiers[len(tiers)-1-lag] = tiers[len(tiers)-1-lag].With(n)
		}
	}
	return tiers
}

// atAllTimes returns a column with its values at the other lags.
func (b *binder) atAllTimes(n pag.Node) pag.Set {
	all := pag.SetOf(n)
	name, _ := dataset.SplitLag(b.name(n))
	for lag := 0; b.job.Data.Lags > 0 && lag <= b.job.Data.Lags; lag++ {
		if v, ok := b.table.Var(dataset.LagName(name, lag)); ok {
			all = all.With(pag.Node(v))
		}
	}
	return all
}

// isFixed reports whether a column has no lags, being the same at every time.
func (b *binder) isFixed(n pag.Node) bool {
	name, _ := dataset.SplitLag(b.name(n))
	_, lagged := b.table.Var(dataset.LagName(name, 1))
	return !lagged
}

// spellTiers says pair by pair that a later tier never causes an earlier one.
func spellTiers(tiers []pag.Set) (notCauses []knowledge.Link) {
	var earlier pag.Set
	for _, tier := range tiers {
		for from := range tier.All() {
			for to := range earlier.All() {
				notCauses = append(notCauses, knowledge.Link{From: from, To: to})
			}
		}
		earlier = earlier.Union(tier)
	}
	return notCauses
}

// repeat adds what was said, so many steps earlier. That two columns are not adjacent is not repeated, since what separates them may be out of reach.
func (b *binder) repeat(s *knowledge.Statements, said knowledge.Statements, steps int) {
	shift := func(nodes ...pag.Node) (shifted []pag.Node) {
		for _, n := range nodes {
			name, lag := dataset.SplitLag(b.name(n))
			v, ok := b.table.Var(dataset.LagName(name, lag+steps))
			if b.isFixed(n) {
				v, ok = dataset.Var(n), true
			}
			if shifted = append(shifted, pag.Node(v)); !ok {
				return nil
			}
		}
		return shifted
	}
	said.NotCauses = slices.Concat(said.NotCauses, spellTiers(said.Tiers))
	for _, links := range []relation{notCauses, notDirectCauses, directCauses} {
		for _, l := range *links(&said) {
			if ends := shift(l.From, l.To); ends != nil {
				*links(s) = append(*links(s), knowledge.Link{From: ends[0], To: ends[1]})
			}
		}
	}
	for _, a := range said.Assignments {
		nodes := shift(append([]pag.Node{a.Variable}, a.DependsOn.Nodes()...)...)
		// The lag of a label is empty where the rows of one date differ in it, and nothing was assigned that.
		empty := !incomplete(b.table, constantIn(b.table, pag.SetOf(nodes...))).Empty()
		if nodes != nil && !empty && !slices.ContainsFunc(s.Assignments, func(other knowledge.Assignment) bool { return other.Variable == nodes[0] }) {
			s.Assignments = append(s.Assignments, knowledge.Assignment{Variable: nodes[0], DependsOn: pag.SetOf(nodes[1:]...), Partial: a.Partial})
		}
	}
}
