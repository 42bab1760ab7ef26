package graphfile

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dopag/dopag/internal/source"
	"github.com/dopag/dopag/pag"
)

// dagitty's older format has a line for each node, then a blank line, and then a line for each cause with its effects,
// or else a matrix with a 1 for each effect.

// listedNode is a name, a status and a position. The status is 1, or letters for exposure, outcome, adjusted, unobserved and selected.
var listedNode = regexp.MustCompile(`^(.+?)(?:\s+(\d+|[EOAUS]+))?(?:\s+@[-+\d.,eE]+)?$`)

type numberedLine struct {
	number int
	text   string
}

// dagittyLists returns the two parts of the older format, or nil for any other text.
func dagittyLists(text source.Text) (nodes, causes []numberedLine) {
	inNodes, statuses := true, false
	for number, line := range text.Lines() {
		switch parts := listedNode.FindStringSubmatch(line); {
		case line == "":
			inNodes = inNodes && nodes == nil
		case strings.ContainsAny(line, "{}<>"), inNodes && parts == nil:
			return nil, nil
		case inNodes:
			nodes, statuses = append(nodes, numberedLine{number, line}), statuses || parts[2] != "" && strings.ContainsFunc(line, unicode.IsLetter)
		default:
			causes = append(causes, numberedLine{number, line})
		}
	}
	if causes == nil || !statuses {
		return nil, nil
	}
	return nodes, causes
}

func unescapeName(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		return plain
	}
	return name
}

func (d *draft) readDagittyLists(nodes, causes []numberedLine) error {
	d.Kind = DAG
	for _, line := range nodes {
		parts := listedNode.FindStringSubmatch(line.text)
		n, err := d.declare(line.number, unescapeName(strings.Join(strings.Fields(parts[1]), " ")))
		if err != nil {
			return err
		}
		for _, status := range parts[2] {
			d.markDagitty(n, strings.ToLower(string(status)))
		}
	}
	drawn := map[pag.Edge]int{} // the place of each among the edges
	matrix := len(causes) == len(nodes) && !slices.ContainsFunc(causes, func(line numberedLine) bool {
		return strings.Trim(line.text, "01 \t") != "" || len(strings.Fields(line.text)) != len(nodes)
	})
	for row, line := range causes {
		listed, err := d.listedNodes(line)
		if matrix {
			listed, err = []pag.Node{pag.Node(row)}, nil
			for column, cell := range strings.Fields(line.text) {
				if cell != "0" {
					listed = append(listed, pag.Node(column))
				}
			}
		}
		if err != nil {
			return err
		}
		for _, effect := range listed[1:] {
			// An edge that is listed both ways stands for a hidden cause.
			if i, ok := drawn[pag.Edge{From: effect, To: listed[0]}]; ok {
				d.edges[i].Marks = "<->"
				continue
			}
			drawn[pag.Edge{From: listed[0], To: effect}] = len(d.edges)
			d.add(line.number, listed[0], "-->", effect)
		}
	}
	return nil
}

// listedNodes reads the names on a line, which may have spaces.
func (d *draft) listedNodes(line numberedLine) (nodes []pag.Node, _ error) {
	words := slices.DeleteFunc(strings.Fields(line.text), func(word string) bool { return word[0] == '@' })
	start := 0
	for end := range words {
		if n, ok := d.nodes[unescapeName(strings.Join(words[start:end+1], " "))]; ok {
			nodes, start = append(nodes, n), end+1
		}
	}
	if start < len(words) || nodes == nil {
		_, err := d.lookup(line.number, unescapeName(strings.Join(words[start:min(start+1, len(words))], "")))
		return nil, err
	}
	return nodes, nil
}
