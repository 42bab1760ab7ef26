package graphfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dopag/dopag/internal/source"
	"github.com/dopag/dopag/pag"
)

var plainName = regexp.MustCompile(`^[\w.]+$`)

// quotedNames puts in quotes the names that are not plain ASCII words.
func quotedNames(g *pag.Graph) []string {
	names := slices.Clone(g.Names())
	for i, name := range names {
		if !plainName.MatchString(name) {
			names[i] = source.Quote(name)
		}
	}
	return names
}

// checkOneLine is for the formats that have no escape for a line break.
func checkOneLine(g *pag.Graph, format Format) error {
	for _, name := range g.Names() {
		if strings.ContainsAny(name, "\r\n\x00") {
			return fmt.Errorf("the %s format cannot hold the name %q; rename it, or write json", format, name)
		}
	}
	return nil
}
