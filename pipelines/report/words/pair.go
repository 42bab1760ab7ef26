package words

import (
	"slices"

	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// Pair is all that a result holds about two variables. Marks read from A to B, and are empty for no edge.
type Pair struct {
	A            string               `json:"a"`
	B            string               `json:"b"`
	Marks        pag.Marks            `json:"marks"`
	Visible      bool                 `json:"visible"`
	Misfit       bool                 `json:"misfit,omitempty"`
	Learned      bool                 `json:"learned"`
	Separation   *result.Test         `json:"separation,omitempty"`
	Orientations []result.Orientation `json:"orientations,omitempty"`
	Stability    []result.Share       `json:"stability,omitempty"`
	Repair       *result.Change       `json:"repair,omitempty"`
	Unfinished   bool                 `json:"unfinished,omitempty"`
	Violations   []result.Test        `json:"violations,omitempty"`
	Untested     []result.Test        `json:"untested,omitempty"`
	Conflicts    []result.Reason      `json:"conflicts,omitempty"`
	Diagram      *DrawnPair           `json:"diagram,omitempty"` // if the job has one, and it names both

	alpha       float64
	halfSamples int
}

// Pairs gathers the evidence for some distinct pairs, in one pass over the result.
func Pairs(r *result.Result, names ...[2]string) []Pair {
	e := &r.Evidence
	pairs := make([]Pair, len(names))
	wanted := make(map[[2]string]*Pair, 2*len(names))
	for i, n := range names {
		pairs[i] = Pair{A: n[0], B: n[1], Learned: e.Learned, alpha: e.Alpha, halfSamples: e.HalfSamples}
		wanted[n], wanted[[2]string{n[1], n[0]}] = &pairs[i], &pairs[i]
	}
	with := func(a, b string, add func(p *Pair)) {
		if p := wanted[[2]string{a, b}]; p != nil {
			add(p)
		}
	}
	for _, edge := range r.Graph.Edges {
		with(edge.From, edge.To, func(p *Pair) { p.Marks, p.Visible, p.Misfit = p.turn(edge.From, edge.Marks), edge.Visible, edge.Misfit })
	}
	for i, t := range e.Separations {
		with(t.A, t.B, func(p *Pair) { p.Separation = &e.Separations[i] })
	}
	for _, o := range e.Marks {
		with(o.Other, o.At, func(p *Pair) { p.Orientations = append(p.Orientations, o) })
	}
	for _, s := range e.Stability {
		with(s.A, s.B, func(p *Pair) {
			for _, share := range s.Shares {
				p.Stability = append(p.Stability, result.Share{Marks: p.turn(s.A, share.Marks), Share: share.Share})
			}
		})
	}
	for _, c := range e.Repairs {
		with(c.A, c.B, func(p *Pair) {
			p.Repair = &result.Change{A: p.A, B: p.B, Before: p.turn(c.A, c.Before), After: p.turn(c.A, c.After)}
		})
	}
	for _, u := range e.Unfinished {
		with(u[0], u[1], func(p *Pair) { p.Unfinished = true })
	}
	for _, t := range e.Fit.Violations {
		with(t.A, t.B, func(p *Pair) { p.Violations = append(p.Violations, t) })
	}
	for _, t := range e.Fit.Untested {
		with(t.A, t.B, func(p *Pair) { p.Untested = append(p.Untested, t) })
	}
	for _, c := range e.Conflicts {
		if len(c.Variables) >= 2 {
			with(c.Variables[0], c.Variables[1], func(p *Pair) { p.Conflicts = append(p.Conflicts, c) })
		}
	}
	if r.Diagram != nil {
		addDiagram(r.Diagram, pairs, with)
	}
	for i := range pairs {
		// Stability lists only the pairs that were ever adjacent.
		if p := &pairs[i]; p.Stability == nil && e.HalfSamples > 0 && e.Learned {
			p.Stability = []result.Share{{Share: 1}}
		}
	}
	return pairs
}

// turn makes marks that read from the given variable read from A.
func (p *Pair) turn(from string, m pag.Marks) pag.Marks {
	if from == p.A {
		return m
	}
	return reversed(m)
}

// StableShare returns the share of half-samples in which the pair was as it is in the graph, if there were any.
func (p Pair) StableShare() (share float64, known bool) {
	if i := slices.IndexFunc(p.Stability, func(s result.Share) bool { return s.Marks == p.Marks }); i >= 0 {
		share = p.Stability[i].Share
	}
	return share, p.Stability != nil
}

func ends(m pag.Marks) (left, right pag.Mark) {
	if _, err := pag.ParseMarks(string(m)); err != nil {
		return pag.None, pag.None
	}
	return m.Ends()
}

func reversed(m pag.Marks) pag.Marks {
	left, right := ends(m)
	if left == pag.None {
		return m
	}
	return pag.MarksOf(right, left)
}
