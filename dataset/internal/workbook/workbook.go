// Package workbook reads a sheet of an Excel workbook by way of CSV, so that its titles,
// blank rows and totals meet the same rules as those of a text file. Text stands in quotes there, and nothing else does.
package workbook

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/dopag/dopag/dataset/internal/cells"
	"github.com/dopag/dopag/dataset/internal/delimited"
	"github.com/dopag/dopag/internal/suggest"
)

// maxBytes bounds a workbook once it is unzipped, which happens in memory.
const maxBytes = 2 << 30

// A Sheet is a [cells.Source].
type Sheet struct {
	*delimited.Reader
	HiddenRows   int // of the table, by hand or by a filter
	uncalculated map[int]string
}

// Open opens the named sheet or, with no name, the only visible one that holds a table.
func Open(input io.Reader, name string, skipLines *int) (*Sheet, error) {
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
	if name, err = choose(book, name); err != nil {
		return nil, err
	}
	var g *grid
	if err := cells.Guard("Excel", func() (err error) { g, err = readGrid(book, name); return err }); err != nil {
		return nil, err
	}
	s := &Sheet{uncalculated: map[int]string{}}
	if s.Reader, err = delimited.Open(g.csv(), delimited.Layout{Delimiter: ',', SkipLines: skipLines}); err != nil {
		return nil, err
	}
	header := int(s.Dialect().HeaderLine)
	for _, row := range g.hidden {
		if row > header {
			s.HiddenRows++
		}
	}
	for _, at := range slices.Backward(g.uncalculated) {
		if at.row >= header {
			s.uncalculated[g.position(at.column)], _ = excelize.CoordinatesToCellName(at.column, at.row)
		}
	}
	return s, nil
}

// Tasks refuses the columns with formulas that have no result.
func (s *Sheet) Tasks(columns []int) iter.Seq2[cells.Task, error] {
	for _, column := range columns {
		if cell, ok := s.uncalculated[column]; ok {
			return cells.Refusal(fmt.Errorf("column %q: the formula in cell %s was never calculated, as when a script writes it; "+
				"open the workbook in a spreadsheet, recalculate it and save it", s.Names()[column], cell))
		}
	}
	return s.Reader.Tasks(columns)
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
