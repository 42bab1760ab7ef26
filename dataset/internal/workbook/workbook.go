// Package workbook turns a sheet of an Excel workbook into CSV, so that its
// titles, blank rows and totals meet the same rules as those of a text file.
package workbook

import (
	"archive/zip"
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

// CSV returns the named sheet or, with no name, the only visible one that holds a table.
func CSV(input io.Reader, sheet string) (io.Reader, error) {
	content, err := io.ReadAll(input)
	if err != nil {
		return nil, err
	}
	if err := cells.Guard("Excel", func() error { return checkArchive(content) }); err != nil {
		return nil, err
	}
	book, err := excelize.OpenReader(bytes.NewReader(content), excelize.Options{UnzipSizeLimit: maxBytes, UnzipXMLSizeLimit: maxBytes})
	if err != nil {
		return nil, fmt.Errorf("the workbook cannot be read, so save it as CSV: %w", err)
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

// checkArchive tests the checksums. The library does not, and would read a damaged sheet as a shorter one.
func checkArchive(content []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return err
	}
	left := int64(maxBytes) // past which the library refuses the workbook
	for _, file := range archive.File {
		// No checksum covers a name, but it also stands in the header before the part.
		const longestHeader = 1 << 17
		if start, err := file.DataOffset(); err != nil || !bytes.Contains(content[max(0, start-longestHeader):start], []byte(file.Name)) {
			return zip.ErrFormat
		}
		part, err := file.Open()
		if err != nil {
			return err
		}
		n, err := io.Copy(io.Discard, io.LimitReader(part, left))
		if left -= n; err != nil {
			return err
		}
	}
	return nil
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
	tables := slices.DeleteFunc(slices.Clone(sheets), func(name string) bool { return !showsTable(book, name) })
	switch {
	case len(sheets) == 1:
		return sheets[0], nil
	case len(tables) == 1:
		return tables[0], nil
	}
	return "", fmt.Errorf("the workbook has the sheets %q; choose one with data.sheet", sheets)
}

// showsTable reports whether a sheet is visible and has two cells in some row, which one of notes has not.
func showsTable(book *excelize.File, sheet string) bool {
	rows, err := book.Rows(sheet)
	if visible, _ := book.GetSheetVisible(sheet); err != nil || !visible {
		return false
	}
	defer rows.Close()
	for rows.Next() {
		if row, err := rows.Columns(); err != nil || len(slices.DeleteFunc(row, func(cell string) bool { return cell == "" })) > 1 {
			return true
		}
	}
	return false
}

// readRows is the library's GetRows, which would stop at an error without returning it.
func readRows(book *excelize.File, sheet string) (all [][]string, _ error) {
	rows, err := book.Rows(sheet)
	if err != nil {
		return nil, err
	}
	for rows.Next() {
		row, err := rows.Columns()
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Close()
}

var midnight = regexp.MustCompile(`^\d{4}-\d\d-\d\d 00:00:00$`)

// writeSheet leaves out empty columns, and fills each row to the width of the others.
func writeSheet(book *excelize.File, sheet string, w *csv.Writer) error {
	rows, err := readRows(book, sheet)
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
