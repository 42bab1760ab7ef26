package workbook

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// A meaning is all that a number format may say of a value. Times are stored as days.
type meaning uint8

const (
	quantity meaning = iota
	moment           // a date or a time of day
	elapsed
)

var (
	literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general`)
	// Letters beside the digits of a number are a unit, as in 0.00 USD. Only seconds take zeros.
	timeCode    = regexp.MustCompile(`^[^0#?]*[ydhms][^0#?]*(\.0+[^0#?]*)?$`)
	elapsedCode = regexp.MustCompile(`\[(h+|m+|s+)\]`)
)

// meanings returns that of each cell style.
func meanings(book *excelize.File) (byStyle []meaning) {
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return nil
	}
	custom := map[int]meaning{}
	if book.Styles.NumFmts != nil {
		for _, format := range book.Styles.NumFmts.NumFmt {
			custom[format.NumFmtID] = meaningOf(strings.ToLower(format.FormatCode))
		}
	}
	byStyle = make([]meaning, len(book.Styles.CellXfs.Xf))
	for i, style := range book.Styles.CellXfs.Xf {
		if style.NumFmtID == nil {
			continue
		}
		var known bool
		if byStyle[i], known = custom[*style.NumFmtID]; !known {
			byStyle[i] = builtIn(*style.NumFmtID)
		}
	}
	return byStyle
}

func meaningOf(code string) meaning {
	switch first, _, _ := strings.Cut(literals.ReplaceAllString(code, ""), ";"); {
	case elapsedCode.MatchString(code):
		return elapsed
	case timeCode.MatchString(first):
		return moment
	}
	return quantity
}

// builtIn knows the numbered formats of ECMA-376, part 1, 18.8.30.
func builtIn(id int) meaning {
	switch {
	case id == 46:
		return elapsed
	case 14 <= id && id <= 22, 27 <= id && id <= 36, id == 45, id == 47, 50 <= id && id <= 58:
		return moment
	}
	return quantity
}

// spell returns the text of a stored number, given the day 0 of the workbook.
func (m meaning) spell(stored string, epoch time.Time) string {
	const year, lastDay = 366, 2958466 // the second is the year 10000
	x, err := strconv.ParseFloat(stored, 64)
	switch milliseconds := int64(math.Round(x * float64(cells.Day/time.Millisecond))); {
	case err != nil, m == quantity && !strings.ContainsAny(stored, ".eE"):
		return stored // with all the digits of an id
	case m == quantity || math.Abs(x) >= lastDay:
		if x != math.Trunc(x) { // so that 0.1 + 0.2 is 0.3, as Excel shows it
			x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 14, 64), 64)
		}
		return cells.Float(x, 64)
	case m == elapsed || -1 < x && x < year: // no table has dates of the first year
		sign, hour := "", time.Hour.Milliseconds()
		if milliseconds < 0 {
			sign, milliseconds = "-", -milliseconds
		}
		return fmt.Sprintf("%s%02d%s", sign, milliseconds/hour, cells.Clock(milliseconds%hour, time.Millisecond)[2:])
	default:
		return cells.Instant(epoch.UnixMilli()+milliseconds, time.Millisecond)
	}
}
