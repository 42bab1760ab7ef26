package estimate

import (
	"github.com/dopag/dopag/dataset"
)

// otherArms is the arm of a row that stands for all those of a stratum whose arms a target does not name.
const otherArms = -1

// cohort is the scored rows that a target is about.
type cohort struct {
	rows, arms    []int32
	sizes         []float64 // the number of a row's copies
	mass, squares []float64 // the sums of the weights of a row's copies, and of their squares

	// byArm has the places of each arm's rows, and strata one row for each stratum. They are made when first needed.
	byArm  map[int32][]int32
	strata *cohort
}

func (c *cohort) append(from *cohort, at int32) {
	c.rows, c.arms = append(c.rows, from.rows[at]), append(c.arms, from.arms[at])
	c.sizes = append(c.sizes, from.sizes[at])
	c.mass, c.squares = append(c.mass, from.mass[at]), append(c.squares, from.squares[at])
}

// merge adds some multiple of another cohort's row to the row at a place.
func (c *cohort) merge(place int32, times float64, from *cohort, at int32) {
	c.sizes[place] += float64(times * from.sizes[at])
	c.mass[place] = max(c.mass[place]+float64(times*from.mass[at]), 0)
	c.squares[place] = max(c.squares[place]+float64(times*from.squares[at]), 0)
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
		c = &cohort{rows: rows, arms: gathered(r.all.arms, rows), sizes: gathered(r.copies, rows),
			mass: gathered(r.all.mass, rows), squares: gathered(r.all.squares, rows)}
	}
	if len(r.index) < 1<<20 { // more would cost much memory, and save little time
		r.byGroup[group] = c
	}
	return c
}

// pooled returns c with rows of equal scores merged: in each stratum, those of all the arms but some, and those of
// each of these arms that are worthless. So a target costs little however many arms and outcomes there are.
func (s *saturated) pooled(c *cohort, arms []int32, worthless func(row int32) bool) *cohort {
	if c.strata == nil {
		c.byArm, c.strata = map[int32][]int32{}, &cohort{}
		places := map[int32]int32{}
		for k, row := range c.rows {
			c.byArm[c.arms[k]] = append(c.byArm[c.arms[k]], int32(k))
			if at, seen := places[s.strata.of[row]]; seen {
				c.strata.merge(at, 1, c, int32(k))
				continue
			}
			places[s.strata.of[row]] = int32(len(c.strata.rows))
			c.strata.append(c, int32(k))
			c.strata.arms[len(c.strata.arms)-1] = otherArms
		}
	}
	p := &cohort{}
	for at, row := range c.strata.rows {
		p.append(c.strata, int32(at))
		s.places[s.strata.of[row]] = int32(at)
	}
	zeros := make([]int32, len(p.rows)) // the place of the arm's worthless rows, by that of their stratum
	for _, arm := range arms {
		clear(zeros)
		for _, k := range c.byArm[arm] {
			at := s.places[s.strata.of[c.rows[k]]]
			if p.merge(at, -1, c, k); !worthless(c.rows[k]) {
				p.append(c, k)
			} else if zeros[at] == 0 {
				zeros[at] = int32(len(p.rows))
				p.append(c, k)
			} else {
				p.merge(zeros[at], 1, c, k)
			}
		}
	}
	return p
}
