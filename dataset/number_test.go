package dataset

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/width"
)

// FuzzParseNumber requires that a number read without doubt is the one that its decimal mark gives.
func FuzzParseNumber(f *testing.F) {
	for _, text := range []string{"1", "-1,5", "1.500", "0.125", "1,234.5", "1 200,5", "1e-3", "Inf", "0x10", "NaN", "−1.5", "１．５"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, style, err := parseNumber(text, 0)
		if err != nil {
			return
		}
		if want, err := strconv.ParseFloat(strings.NewReplacer(",", ".", "−", "-").Replace(width.Narrow.String(text)), 64); err != nil || value != want || math.IsNaN(value) {
			t.Fatalf("%q gave %v, want %v, %v", text, value, want, err)
		}
		mark := '.'
		if style == sureComma || style == commaOrGroup {
			mark = ','
		}
		if declared, _, err := parseNumber(text, mark); err != nil || declared != value {
			t.Fatalf("%q gave %v, but %v, %v with the mark %q", text, value, declared, err, mark)
		}
	})
}
