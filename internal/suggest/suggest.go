// Package suggest words the remedy for a mistyped name.
package suggest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

const mostListed = 12

// Hint returns a clause to append to an "unknown name" message: the known name
// nearest to typed, or else the first few known names.
func Hint(typed string, known []string) string {
	if len(known) == 0 {
		return ""
	}
	nearest, least := "", 2+len(typed)/4
	for _, name := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name))
		if stem := len(typed) - 1; stem > 3 && strings.HasPrefix(name, typed[:stem]) {
			distance = min(distance, 2) // another ending, as in "query" for "queries"
		}
		if distance < least && distance < max(len(typed), len(name)) {
			nearest, least = name, distance
		}
	}
	if nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	var listed []string
	for _, name := range known[:min(len(known), mostListed)] {
		listed = append(listed, strconv.Quote(name))
	}
	if len(known) > mostListed {
		listed = append(listed, fmt.Sprintf("and %d more", len(known)-mostListed))
	}
	return "; choose from " + strings.Join(listed, ", ")
}
