package config

import (
	"fmt"
	"strings"

	"github.com/dopag/dopag/pag/knowledge"
)

// Declare writes the assignments and links of s as lines to paste under `knowledge`. Variable i is called names[i].
func Declare(s knowledge.Statements, names []string) string {
	var lines []string
	for i, a := range s.Assignments {
		if i == 0 {
			lines = append(lines, "assignments:")
		}
		lines = append(lines, fmt.Sprintf("  - {variable: %s, depends_on: %s}", quote(names[a.Variable]), list(a.DependsOn.Names(names))))
	}
	declare := func(key string, links []knowledge.Link) {
		for i, l := range links {
			if i == 0 {
				lines = append(lines, key+":")
			}
			lines = append(lines, "  - "+list([]string{names[l.From], names[l.To]}))
		}
	}
	declare("not_causes", s.NotCauses)
	declare("not_direct_causes", s.NotDirectCauses)
	declare("direct_causes", s.DirectCauses)
	declare("not_adjacent", s.NotAdjacent)
	declare("monotone", s.Monotone)
	return strings.Join(lines, "\n")
}
