package graphfile

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/dopag/dopag/pag"
)

// dotHeader tells the files that dopag wrote, in which a box is a selection node.
const dotHeader = "digraph {\n  edge [dir=both];\n"

var (
	dotMarks = [...]string{pag.Circle: "odot", pag.Arrow: "normal", pag.Tail: "none"}
	// Graphviz expands backslash sequences and HTML entities in a quoted label.
	dotEscape = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\r\n", `\n`, "\n", `\n`, "\r", `\n`)
)

func writeDOT(out *bytes.Buffer, f File) {
	out.WriteString(dotHeader)
	for n := range f.Graph.Nodes() {
		style := ""
		switch {
		case f.Hidden.Has(n):
			style = ", style=dashed"
		case f.Selection.Has(n):
			style = ", shape=box"
		}
		fmt.Fprintf(out, "  n%d [label=\"%s\"%s];\n", n, dotEscape.Replace(f.Graph.Name(n)), style)
	}
	for _, e := range f.Graph.Edges() {
		left, right := e.Marks.Ends()
		fmt.Fprintf(out, "  n%d -> n%d [arrowtail=%s, arrowhead=%s];\n", e.From, e.To, dotMarks[left], dotMarks[right])
	}
	out.WriteString("}\n")
}
