package words

import (
	"fmt"
	"slices"

	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// DrawnPair is what the job's diagram says of a [Pair].
type DrawnPair struct {
	Edges        []pag.Marks    `json:"edges"` // an arrow, a hidden cause, both or neither
	Violations   []result.Test  `json:"violations,omitempty"`
	Disagreement *result.Change `json:"disagreement,omitempty"`
}

func addDiagram(d *result.Diagram, pairs []Pair, with func(a, b string, add func(*Pair))) {
	for i, p := range pairs {
		if slices.Contains(d.Nodes, p.A) && slices.Contains(d.Nodes, p.B) {
			pairs[i].Diagram = &DrawnPair{Edges: []pag.Marks{}}
		}
	}
	drawn := func(a, b string, add func(*Pair)) {
		with(a, b, func(p *Pair) {
			if p.Diagram != nil {
				add(p)
			}
		})
	}
	for _, e := range d.Edges {
		drawn(e.From, e.To, func(p *Pair) { p.Diagram.Edges = append(p.Diagram.Edges, p.turn(e.From, e.Marks)) })
	}
	for _, t := range d.Fit.Violations {
		drawn(t.A, t.B, func(p *Pair) { p.Diagram.Violations = append(p.Diagram.Violations, t) })
	}
	for i, c := range d.Disagreements {
		drawn(c.A, c.B, func(p *Pair) { p.Diagram.Disagreement = &d.Disagreements[i] })
	}
}

// Drawn says what the job's diagram has for the pair, and what speaks against that.
func (p Pair) Drawn() []string {
	if p.Diagram == nil {
		return nil
	}
	edges := []string{"no edge between them"}
	for i, m := range p.Diagram.Edges {
		edges = append(edges[:i], edgeForwards(p.A, m, p.B))
	}
	lines := []string{"The job's diagram, which the answers follow, has " + List(edges) + "."}
	for _, t := range p.Diagram.Violations {
		lines = append(lines, fmt.Sprintf("Against the diagram, they are dependent%s (%s).", given(t.Given), Statistic(t)))
	}
	if c := p.Diagram.Disagreement; c != nil {
		lines = append(lines, Disagreement(*c))
	}
	return lines
}

// DrawnMeaning says what an edge of the job's diagram claims.
func DrawnMeaning(e result.Edge) string {
	if e = forwards(e); e.Marks == "<->" {
		return fmt.Sprintf("A hidden cause may drive both %s and %s.", e.From, e.To)
	}
	return fmt.Sprintf("%s may be a direct cause of %s.", e.From, e.To)
}

// DiagramFit says how the job's diagram stands to the data and to the learned graph.
func DiagramFit(d *result.Diagram) string {
	text := fit(d.Fit, "diagram")
	if len(d.Fit.Violations) > 0 {
		worst := d.Fit.Violations[0]
		text += fmt.Sprintf(" Most clearly, it lacks a link between %s and %s. Any answer that such a link could change is marked uncertain.", worst.A, worst.B)
	}
	if n := len(d.Disagreements); n > 0 {
		text += " The graph learned from the data disagrees with it on " + Count(n, "pair") + "."
	}
	return text
}

// Disagreement sets what the diagram implies for a pair against what was learned.
func Disagreement(c result.Change) string {
	switch {
	case c.Before == "":
		return fmt.Sprintf("The diagram separates %s and %s, but the learned graph has %s. The diagram may lack an edge.", c.A, c.B, edgeForwards(c.A, c.After, c.B))
	case c.After == "":
		return fmt.Sprintf("The diagram implies %s, but the learned graph has no such edge. The link may be weak or absent.", edgeForwards(c.A, c.Before, c.B))
	}
	return fmt.Sprintf("The diagram implies %s, but the learned graph has %s. One of them has the direction wrong.", edgeForwards(c.A, c.Before, c.B), edgeForwards(c.A, c.After, c.B))
}
