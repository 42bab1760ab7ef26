package workbook

import (
	"errors"
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"
)

// literals are the parts of a number format that say nothing of the value.
var literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general`)

// showWholeValues replaces the number formats, which round values and depend on the locale.
func showWholeValues(book *excelize.File) error {
	const none = -1 // the library leaves a value in an unknown format as it is
	formatID := func(code string) (*int, error) {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &code})
		if err != nil {
			return nil, err
		}
		return book.Styles.CellXfs.Xf[style].NumFmtID, nil
	}
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return nil
	}
	instant, instantErr := formatID("yyyy-mm-dd hh:mm:ss")
	clock, clockErr := formatID("hh:mm:ss")
	if err := errors.Join(instantErr, clockErr); err != nil {
		return err
	}
	codes := map[int]string{}
	for _, format := range book.Styles.NumFmts.NumFmt {
		codes[format.NumFmtID] = literals.ReplaceAllString(strings.ToLower(format.FormatCode), "")
	}
	for i := range book.Styles.CellXfs.Xf {
		style := &book.Styles.CellXfs.Xf[i]
		if style.NumFmtID == nil {
			continue
		}
		code, custom := codes[*style.NumFmtID]
		if !custom {
			code = builtIn(*style.NumFmtID)
		}
		switch {
		case strings.ContainsAny(code, "yd") || strings.Contains(code, "mmm"):
			style.NumFmtID = instant
		case strings.Contains(code, "h"):
			style.NumFmtID = clock
		default:
			style.NumFmtID = new(none)
		}
	}
	return nil
}

// builtIn returns a code of the same kind as a numbered format of ECMA-376, part 1, 18.8.30.
func builtIn(id int) string {
	switch {
	case 18 <= id && id <= 21, id == 32, id == 33:
		return "hh:mm"
	case 14 <= id && id <= 22, 27 <= id && id <= 36, 50 <= id && id <= 58:
		return "yyyy-mm-dd"
	}
	return "0"
}
