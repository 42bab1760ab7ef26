package words

import (
	"fmt"

	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

// Edge writes "A o-> B", or says that there is no edge.
func Edge(a string, m pag.Marks, b string) string {
	if m == "" {
		return "no edge between " + a + " and " + b
	}
	return a + " " + string(m) + " " + b
}

// forwards turns an edge such as "A <-o B" into "B o-> A".
func forwards(e result.Edge) result.Edge {
	if left, right := ends(e.Marks); left == pag.Arrow && right != pag.Arrow || left == pag.Circle && right == pag.Tail {
		e.From, e.Marks, e.To = e.To, reversed(e.Marks), e.From
	}
	return e
}

func edgeForwards(a string, m pag.Marks, b string) string {
	e := forwards(result.Edge{From: a, Marks: m, To: b})
	return Edge(e.From, e.Marks, e.To)
}

// Meaning says what an edge claims about causes.
func Meaning(e result.Edge) string {
	e = forwards(e)
	format := "%[1]s and %[2]s are linked by the way in which the rows were selected."
	switch {
	case e.Marks == "":
		format = "The graph has neither of %[1]s and %[2]s as a direct cause of the other."
	case e.Misfit:
		format = "%[1]s and %[2]s are linked, but the data contradict the graph here, so its marks prove nothing."
	case e.Visible:
		format = "%[1]s causes %[2]s, and no hidden cause drives both."
	case e.Marks == "-->":
		format = "%[1]s causes %[2]s. The graph alone does not rule out a hidden cause of both."
	case e.Marks == "o->":
		format = "%[1]s causes %[2]s, or a hidden cause drives both. %[2]s does not cause %[1]s."
	case e.Marks == "<->":
		format = "A hidden cause drives both %[1]s and %[2]s; neither causes the other."
	case e.Marks == "o-o":
		format = "%[1]s and %[2]s are linked: either may cause the other, or a hidden cause may drive both."
	case e.Marks == "--o":
		format = "%[1]s causes %[2]s, or bears on which rows were selected."
	}
	return fmt.Sprintf(format, e.From, e.To)
}

// Change says how an edge differs in a second graph.
func Change(c result.Change) string {
	edge := func(m pag.Marks) string { return edgeForwards(c.A, m, c.B) }
	switch {
	case c.Before == "":
		return "adds " + edge(c.After)
	case c.After == "":
		return "drops " + edge(c.Before)
	}
	return "has " + edge(c.After) + " in place of " + edge(c.Before)
}

// Changes says how a second graph differs, by the first few changes.
func Changes(changes []result.Change) string {
	const most = 3
	var items []string
	for _, c := range changes[:min(len(changes), most)] {
		items = append(items, Change(c))
	}
	if len(changes) > most {
		items = append(items, "differs in further edges")
	}
	return List(items)
}
