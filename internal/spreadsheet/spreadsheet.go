// Package spreadsheet keeps the texts of a CSV file from being run as formulas.
package spreadsheet

import (
	"regexp"
	"strings"
)

var (
	// Leading apostrophes count too, so that taking one off always restores the text.
	formula = regexp.MustCompile(`^['\s]*[-=+@＝＋－＠]|^'*[\t\r]`)
	number  = regexp.MustCompile(`^[-+]([.,]?\d[\d.,]*([eE][-+]?\d+|%)?|[Ii]nf)$`)
)

// Escape puts an apostrophe before a text that a spreadsheet would run. A number needs none.
func Escape(text string) string {
	// Most cells are settled without a regular expression.
	if text == "" || 'A' <= text[0] && text[0] <= 'z' || '0' <= text[0] && text[0] <= '9' || text[0] == '-' && len(text) > 1 && !strings.ContainsFunc(text[1:], notDecimal) {
		return text
	}
	if formula.MatchString(text) && !number.MatchString(text) {
		return "'" + text
	}
	return text
}

func notDecimal(r rune) bool { return r != '.' && (r < '0' || r > '9') }
