package terminal

import (
	"io"
	"slices"
	"strconv"

	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

const mostEdges = 100

const misfit = "(in doubt)"

// Graph prints a PAG's edges, and what each kind of edge means.
func Graph(w io.Writer, g result.Graph, o Options) error {
	p := page{Options: o}
	p.graph(g)
	return p.flush(w)
}

func (p *page) graph(g result.Graph) {
	p.paragraph(bold, "", "A graph of "+words.Size(g))
	edges, rest := first(g.Links(), mostEdges)
	var kinds []result.Edge
	if len(edges) > 0 {
		p.gap()
	}
	for _, e := range edges {
		p.WriteString("  " + label(e) + "\n")
		if e.Misfit {
			e.Marks = "" // one line explains them all
		}
		if kind := (result.Edge{From: "A", Marks: e.Marks, To: "B", Visible: e.Visible, Misfit: e.Misfit}); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	p.more(rest, "edge")
	if earlier := len(g.Edges) - len(edges) - rest; earlier > 0 {
		p.paragraph(faint, "  ", "Among earlier values alone: "+words.Count(earlier, "edge")+", which repeat these or stand for what came before.")
	}
	linked := map[string]bool{}
	for _, e := range g.Edges {
		linked[e.From], linked[e.To] = true, true
	}
	if alone := slices.DeleteFunc(slices.Clone(g.Nodes), func(name string) bool { return linked[name] }); len(alone) > 0 {
		p.paragraph(plain, "  ", "Without edges: "+words.List(alone))
	}
	if len(kinds) > 0 {
		p.gap()
	}
	for _, kind := range kinds {
		if kind.Misfit {
			p.paragraph(faint, "  ", misfit+": The data contradict the graph at one end of the edge, so its marks prove nothing.")
		} else {
			p.paragraph(faint, "  ", label(kind)+": "+words.Meaning(kind))
		}
	}
}

func label(e result.Edge) string {
	text := words.Printable(words.Edge(e.From, e.Marks, e.To))
	if e.Visible {
		text += " (visible)"
	}
	if e.Misfit {
		text += " " + misfit
	}
	return text
}

// Fit prints how a graph fared against the data, and the tests that contradict it.
func Fit(w io.Writer, f result.Fit, o Options) error {
	p := page{Options: o}
	p.fit(f)
	return p.flush(w)
}

func (p *page) fit(f result.Fit) {
	p.paragraph(plain, "", words.Fit(f))
	violations, rest := first(f.Violations, mostRows)
	if len(violations) == 0 {
		return
	}
	rows := make([][]string, len(violations))
	for i, t := range violations {
		rows[i] = []string{t.A + " and " + t.B, words.List(t.Given), strconv.FormatFloat(t.Statistic, 'f', 1, 64), strconv.Itoa(t.DF), words.P(t.P)}
	}
	p.gap()
	p.table([]column{{"Dependent", false}, {"Given", false}, {"Statistic", true}, {"df", true}, {"p", true}}, rows)
	p.more(rest, "test")
}

// Pair prints the evidence for the edge between two variables, or for its absence.
func Pair(w io.Writer, pair words.Pair, o Options) error {
	p := page{Options: o}
	p.WriteString(p.paint(bold, label(result.Edge{From: pair.A, Marks: pair.Marks, To: pair.B, Visible: pair.Visible, Misfit: pair.Misfit})) + "\n")
	p.paragraph(plain, "  ", pair.Meaning())
	p.gap()
	for _, line := range append([]string{pair.Presence()}, pair.Reasons()...) {
		p.paragraph(plain, "  - ", line)
	}
	p.paragraph(plain, "  - ", pair.Shares())
	for _, line := range pair.Drawn() {
		p.paragraph(plain, "  - ", line)
	}
	return p.flush(w)
}
