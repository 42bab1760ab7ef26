package estimate

import (
	"slices"

	"github.com/dopag/dopag/dataset"
)

// otherArms is the arm of a row that stands for all those of a stratum whose arms a target does not name.
const otherArms = -1

// cohort is the scored rows that a target is about.
type cohort struct {
	rows, arms    []int32
	mass, squares []float64 // the sums of the weights of a row's copies, and of their squares

	// byArm has the places of each arm's rows, and strata one row for each stratum. They are made when first needed.
	byArm  map[int32][]int32
	strata *cohort
}

func (c *cohort) append(from *cohort, at int32) {
	c.rows, c.arms = append(c.rows, from.rows[at]), append(c.arms, from.arms[at])
	c.mass, c.squares = append(c.mass, from.mass[at]), append(c.squares, from.squares[at])
}

// cohortOf returns the rows with some levels of the conditions, or all rows for none.
func (r *scoredRows) cohortOf(given []dataset.Level) *cohort {
	if len(given) == 0 {
		return &r.all
	}
	if r.groups == nil {
		r.groups = newCombinations(r.conditions, r.index)
		r.members = r.groups.members()
		r.groups.partition = partition{} // members has it all
	}
	group := r.groups.find(given)
	if int(group) >= len(r.members) {
		return &cohort{}
	}
	c := r.byGroup[group]
	if rows := r.members[group]; c == nil {
		c = &cohort{rows: rows, arms: gathered(r.all.arms, rows), mass: gathered(r.all.mass, rows), squares: gathered(r.all.squares, rows)}
	}
	if len(r.index) < 1<<20 { // more would cost much memory, and save little time
		r.byGroup[group] = c
	}
	return c
}

// pooled returns c with one row in each stratum for all the arms but some. Those rows would have equal
// scores, so a target costs what its own arms hold, however many others there are.
func (s *saturated) pooled(c *cohort, arms []int32) *cohort {
	if c.strata == nil {
		c.byArm, c.strata = map[int32][]int32{}, &cohort{}
		places := map[int32]int{}
		for k, row := range c.rows {
			c.byArm[c.arms[k]] = append(c.byArm[c.arms[k]], int32(k))
			if at, seen := places[s.strata.of[row]]; seen {
				c.strata.mass[at] += c.mass[k]
				c.strata.squares[at] += c.squares[k]
				continue
			}
			places[s.strata.of[row]] = len(c.strata.rows)
			c.strata.append(c, int32(k))
			c.strata.arms[len(c.strata.arms)-1] = otherArms
		}
	}
	p := &cohort{rows: slices.Clone(c.strata.rows), arms: slices.Clone(c.strata.arms),
		mass: slices.Clone(c.strata.mass), squares: slices.Clone(c.strata.squares)}
	for at, row := range p.rows {
		s.places[s.strata.of[row]] = int32(at)
	}
	for _, arm := range arms {
		for _, k := range c.byArm[arm] {
			at := s.places[s.strata.of[c.rows[k]]]
			p.mass[at], p.squares[at] = max(p.mass[at]-c.mass[k], 0), max(p.squares[at]-c.squares[k], 0)
			p.append(c, k)
		}
	}
	return p
}
