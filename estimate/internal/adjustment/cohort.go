package adjustment

import (
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/crossfit"
	"github.com/dopag/dopag/estimate/internal/estimand"
)

// otherArms is the arm of a row that stands for all those of a stratum whose arms a target does not name.
const otherArms = -1

// cohort is the scored rows that a target is about.
type cohort struct {
	*crossfit.Cohort
	arms []int32

	// byArm has the places of each arm's rows, and strata one row for each stratum. They are made when first needed.
	byArm  map[int32][]int32
	strata *cohort
}

func emptyCohort() *cohort { return &cohort{Cohort: &crossfit.Cohort{}} }

func (c *cohort) append(from *cohort, at int32) {
	c.At, c.arms = append(c.At, from.At[at]), append(c.arms, from.arms[at])
	c.Copies = append(c.Copies, from.Copies[at])
	c.Mass, c.Squares = append(c.Mass, from.Mass[at]), append(c.Squares, from.Squares[at])
}

// merge adds some multiple of another cohort's row to the row at a place.
func (c *cohort) merge(place int32, times float64, from *cohort, at int32) {
	c.Copies[place] += float64(times * from.Copies[at])
	c.Mass[place] = max(c.Mass[place]+float64(times*from.Mass[at]), 0)
	c.Squares[place] = max(c.Squares[place]+float64(times*from.Squares[at]), 0)
}

// cohortOf returns the rows with some levels of the conditions, or all rows for none.
func (r *weightedRows) cohortOf(given []dataset.Level) *cohort {
	if len(given) == 0 {
		return &r.all
	}
	rows := r.Having(r.conditions, given)
	if rows == nil {
		return emptyCohort()
	}
	c := r.byFirstRow[rows[0]]
	if c == nil {
		c = &cohort{Cohort: r.Subset(rows), arms: crossfit.Gather(r.all.arms, rows)}
	}
	if !crossfit.Many(r.Len()) {
		r.byFirstRow[rows[0]] = c
	}
	return c
}

// thinned returns a systematic sample of at most so many rows, which stand for all.
func (c *cohort) thinned(most int) *cohort {
	places := make([]int32, c.Len())
	for k := range places {
		places[k] = int32(k)
	}
	places, masses := crossfit.Thin(places, c.Mass, most)
	thin := emptyCohort()
	for i, k := range places {
		thin.append(c, k)
		thin.merge(int32(i), masses[i]/c.Mass[k]-1, c, k)
	}
	return thin
}

// subgroup returns the rows of c that follow one rule of a policy.
func (f *Fit) subgroup(c *cohort, g estimand.Subgroup) (*cohort, error) {
	last := &f.lastSubgroup
	if c == &f.all && last.Subgroup == g {
		return last.rows, nil
	}
	choices, err := f.Reader.Choices(g.Policy)
	if err != nil {
		return nil, err
	}
	rows := slices.DeleteFunc(slices.Clone(c.At), func(row int32) bool { return int(choices.Rule[row]) != g.Rule })
	within := &cohort{Cohort: f.Subset(rows), arms: crossfit.Gather(f.all.arms, rows)}
	if c == &f.all {
		last.Subgroup, last.rows = g, within
	}
	return within, nil
}

// pooled returns c with rows of equal scores merged: in each stratum, those of all the arms but some, and those of
// each of these arms that are worthless. So a target costs little however many arms and outcomes there are.
func (s *saturated) pooled(c *cohort, arms []int32, worthless func(row int32) bool) *cohort {
	if c.strata == nil {
		c.byArm, c.strata = map[int32][]int32{}, emptyCohort()
		places := map[int32]int32{}
		for k, row := range c.At {
			c.byArm[c.arms[k]] = append(c.byArm[c.arms[k]], int32(k))
			if at, seen := places[s.strata.Of[row]]; seen {
				c.strata.merge(at, 1, c, int32(k))
				continue
			}
			places[s.strata.Of[row]] = int32(len(c.strata.At))
			c.strata.append(c, int32(k))
			c.strata.arms[len(c.strata.arms)-1] = otherArms
		}
	}
	p := emptyCohort()
	for at, row := range c.strata.At {
		p.append(c.strata, int32(at))
		s.places[s.strata.Of[row]] = int32(at)
	}
	zeros := make([]int32, len(p.At)) // the place of the arm's worthless rows, by that of their stratum
	for _, arm := range arms {
		clear(zeros)
		for _, k := range c.byArm[arm] {
			at := s.places[s.strata.Of[c.At[k]]]
			if p.merge(at, -1, c, k); !worthless(c.At[k]) {
				p.append(c, k)
			} else if zeros[at] == 0 {
				zeros[at] = int32(len(p.At))
				p.append(c, k)
			} else {
				p.merge(zeros[at], 1, c, k)
			}
		}
	}
	return p
}
