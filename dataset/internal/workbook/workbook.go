// Package workbook turns a sheet of an Excel workbook into CSV, so that its
// titles, blank rows and totals meet the same rules as those of a text file.
package workbook

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/dopag/dopag/dataset/internal/cells"
	"github.com/dopag/dopag/internal/suggest"
)

// maxBytes bounds a workbook once it is unzipped, which happens in memory.
const maxBytes = 2 << 30

// CSV returns the named sheet or, with no name, the only visible one that has cells.
func CSV(input io.Reader, sheet string) (io.Reader, error) {
	book, err := excelize.OpenReader(input, excelize.Options{UnzipSizeLimit: maxBytes, UnzipXMLSizeLimit: maxBytes})
	if err != nil {
		return nil, fmt.Errorf("the workbook is damaged, cut short or over the limit of %d GiB unzipped: %w", maxBytes>>30, err)
	}
	defer book.Close()
	if sheet, err = choose(book, sheet); err != nil {
		return nil, err
	}
	var text bytes.Buffer
	return &text, cells.Guard("Excel", func() error {
		if err := showWholeValues(book); err != nil {
			return err
		}
		return writeSheet(book, sheet, csv.NewWriter(&text))
	})
}

func choose(book *excelize.File, sheet string) (string, error) {
	sheets := book.GetSheetList()
	if len(sheets) == 0 {
		return "", errors.New("this is a zip archive or a spreadsheet other than .xlsx; unpack it, or save it as .xlsx or CSV")
	}
	if sheet != "" {
		at := slices.IndexFunc(sheets, func(name string) bool { return strings.EqualFold(cells.Clean(name), cells.Clean(sheet)) })
		if at < 0 {
			return "", fmt.Errorf("data.sheet: there is no sheet %q%s", sheet, suggest.Hint(sheet, sheets))
		}
		return sheets[at], nil
	}
	sheets = slices.DeleteFunc(sheets, func(name string) bool { return !showsCells(book, name) })
	switch len(sheets) {
	case 0:
		return "", errors.New("no visible sheet has any cells")
	case 1:
		return sheets[0], nil
	}
	return "", fmt.Errorf("the workbook has the sheets %q; choose one with data.sheet", sheets)
}

func showsCells(book *excelize.File, sheet string) bool {
	rows, err := book.Rows(sheet)
	if visible, _ := book.GetSheetVisible(sheet); err != nil || !visible {
		return false
	}
	defer rows.Close()
	for rows.Next() {
		if row, err := rows.Columns(); err != nil || len(row) > 0 {
			return true
		}
	}
	return false
}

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

var midnight = regexp.MustCompile(`^\d{4}-\d\d-\d\d 00:00:00$`)

// writeSheet leaves out empty columns, and fills each row to the width of the others.
func writeSheet(book *excelize.File, sheet string, w *csv.Writer) error {
	rows, err := book.GetRows(sheet)
	if err != nil {
		return err
	}
	var used []bool
	for _, row := range rows {
		used = append(used, make([]bool, max(0, len(row)-len(used)))...)
		for i, cell := range row {
			used[i] = used[i] || cell != ""
		}
	}
	var record []string
	for _, row := range rows {
		record = record[:0]
		for i := range used {
			switch {
			case !used[i]:
			case i >= len(row):
				record = append(record, "")
			case midnight.MatchString(row[i]):
				record = append(record, row[i][:len("2006-01-02")])
			default:
				record = append(record, row[i])
			}
		}
		if err := w.Write(record); err != nil {
			return err
		}
	}
	w.Flush()
	return w.Error()
}
