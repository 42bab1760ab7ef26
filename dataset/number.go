package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// A notation is what is known of how a source writes numbers.
type notation struct {
	decimal    rune // as the job says, or 0
	typed      bool // they have a point, whatever text files use
	semicolons bool // which suggest a locale that writes 1500 as 1.500
}

// A numberStyle is what the spelling of a number tells of its column, above all of its decimal mark.
type numberStyle uint8

const (
	unmarked     numberStyle = iota
	surePoint                // 1.5
	sureComma                // 1,5
	pointOrGroup             // 1.500
	commaOrGroup             // 1,500
	// These two come beside a style, and are signs that a point groups thousands.
	lastZero // 1.140
	hundreds // 958
	padded   // 007
	infinite // or too large for a mean
	dated    // 2026-12-31
	numberStyles
)

var (
	groupedByCommas = regexp.MustCompile(`^[-+]?\d{1,3}([, '\x{a0}\x{202f}]\d{3})+(\.\d*)?$`)
	groupedByPoints = regexp.MustCompile(`^[-+]?\d{1,3}([. '\x{a0}\x{202f}]\d{3})+(,\d*)?$`)

	errNotNumber = errors.New("is not a number; list it in data.missing_markers if it means missing, or replace it with data.recode")
	errGrouped   = errors.New(`has thousands separators; set data.decimal to the decimal mark, "." or ","`)
)

// plainNumber parses a decimal number with an optional exponent, or an infinity.
func plainNumber(text string) (float64, bool) {
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && !math.IsNaN(value) && !strings.ContainsAny(text, "xX_")
}

// parseNumber reads a cell as a number, which may have a true minus sign or wide digits. With no decimal mark
// given it accepts either, and styleEvidence must then judge the column.
func parseNumber(text string, decimal rune) (float64, numberStyle, error) {
	if strings.ContainsFunc(text, func(r rune) bool { return r >= '−' }) {
		text = strings.Replace(width.Narrow.String(text), "−", "-", 1)
	}
	style := unmarked
	plain, grouped := ungrouped(text, decimal)
	switch {
	case decimal == 0:
		style = styleOf(text)
	case grouped:
	case strings.ContainsRune(text, '.'+','-decimal):
		return 0, style, fmt.Errorf("is not a number with the mark %q of data.decimal", decimal)
	}
	if value, ok := plainNumber(strings.Replace(plain, ",", ".", 1)); ok {
		return value, style, nil
	}
	if groupedByCommas.MatchString(text) || groupedByPoints.MatchString(text) {
		return 0, style, errGrouped
	}
	return 0, style, errNotNumber
}

// ungrouped takes out the thousands separators that go with a decimal mark.
func ungrouped(text string, decimal rune) (plain string, grouped bool) {
	if grouped = decimal == '.' && groupedByCommas.MatchString(text) || decimal == ',' && groupedByPoints.MatchString(text); !grouped {
		return text, false
	}
	return strings.Map(func(r rune) rune {
		if r == decimal || r == '-' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, text), true
}

// parseQuantity is parseNumber for a cell that may also be a date.
func parseQuantity(text string, decimal rune) (float64, numberStyle, error) {
	if days, ok := parseDate(text); ok {
		return days, dated, nil
	}
	value, style, err := parseNumber(text, decimal)
	switch {
	case math.Abs(value) > cells.Largest:
		value, style = math.Copysign(math.Inf(1), value), infinite
	case len(text) > 1 && text[0] == '0' && strings.Trim(text, "0123456789") == "":
		style = padded
	}
	return value, style, err
}

// labelNumbers returns what the labels of one column spell, with NaN for [MissingLabel].
func labelNumbers(labels []string) ([]float64, bool) {
	seen := make([]sighting, len(labels))
	for i, label := range labels {
		if label != MissingLabel {
			seen[i] = sighting{text: label, origin: new(cells.Origin)}
		}
	}
	numbers, found := parseAll(seen, 0)
	for i, x := range numbers {
		if math.IsInf(x, 0) || math.IsNaN(x) && labels[i] != MissingLabel {
			return nil, false
		}
	}
	return numbers, notation{typed: true}.doubt(&found.styles) == nil
}

func styleOf(text string) numberStyle {
	digits := strings.TrimLeft(text, "+-")
	mark := strings.IndexAny(digits, ".,")
	if mark < 0 {
		return unmarked
	}
	mayGroup := 1 <= mark && mark <= 3 && digits[0] != '0' && len(digits) == mark+4 && !strings.ContainsAny(digits, "eE")
	switch point := digits[mark] == '.'; {
	case point && mayGroup:
		return pointOrGroup
	case point:
		return surePoint
	case mayGroup:
		return commaOrGroup
	}
	return sureComma
}

// styleEvidence holds the first cell of each style in a column.
type styleEvidence [numberStyles]*sighting

// note takes in a cell of some style.
func (e *styleEvidence) note(style numberStyle, s *sighting) {
	sign := style
	switch {
	case style == pointOrGroup && strings.HasSuffix(s.text, "0"):
		sign = lastZero
	case style == unmarked && len(strings.TrimLeft(s.text, "+-")) == 3:
		sign = hundreds
	}
	if e[style] == nil || e[sign] == nil {
		first := new(*s)
		e[style], e[sign] = cmp.Or(e[style], first), cmp.Or(e[sign], first)
	}
}

// doubt returns an error if the column's numbers can be read in two ways.
// A point before three digits is in doubt beside semicolons, or beside a whole number in the hundreds. So is 1.140
// beside any whole number, since a program that writes 1 for 1.000 would write 1.14.
func (n notation) doubt(e *styleEvidence) error {
	const remedy = `set data.decimal to the decimal mark, "." or ","`
	if number := cmp.Or(e[:dated]...); number != nil && e[dated] != nil {
		return fmt.Errorf("%v is a date but %v is a number; mend one, or replace it with data.recode", e[dated], number)
	}
	for _, point := range []*sighting{e[surePoint], e[pointOrGroup]} {
		for _, comma := range []*sighting{e[sureComma], e[commaOrGroup]} {
			if point != nil && comma != nil {
				return fmt.Errorf("%v has a point but %v has a comma; %s", point, comma, remedy)
			}
		}
	}
	if e[commaOrGroup] != nil && e[sureComma] == nil {
		return fmt.Errorf("the comma in %v may mark decimals or thousands; %s", e[commaOrGroup], remedy)
	}
	if !n.typed && (n.semicolons || e[hundreds] != nil || e[lastZero] != nil && e[unmarked] != nil) && e[pointOrGroup] != nil && e[surePoint] == nil {
		return fmt.Errorf("the point in %v may mark decimals or thousands; %s", e[pointOrGroup], remedy)
	}
	return nil
}

func (in *intake) checkStyles(e *styleEvidence) error {
	if err := in.doubt(e); err != nil {
		return in.errorf("%w", err)
	}
	return nil
}

func formatNumber(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
