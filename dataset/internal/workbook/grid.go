package workbook

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// The library's rows give neither a cell's type nor its formula, so this file reads the sheet's XML (ECMA-376, part 1, 18.3.1).

type storedRow struct {
	Number int          `xml:"r,attr"`
	Hidden bool         `xml:"hidden,attr"`
	Cells  []storedCell `xml:"c"`
}

type storedCell struct {
	Name    string   `xml:"r,attr"`
	Type    string   `xml:"t,attr"`
	Style   int      `xml:"s,attr"`
	Formula *string  `xml:"f"`
	Value   string   `xml:"v"`
	Inline  string   `xml:"is>t"`
	Runs    []string `xml:"is>r>t"`
}

// A place counts from 1.
type place struct{ row, column int }

// A grid has the cells of a sheet as CSV spells them.
type grid struct {
	rows         [][]string
	used         []bool // by column
	hidden       []int  // rows that are not empty
	uncalculated []place

	shared   []string
	meanings []meaning
	epoch    time.Time
	// A writer that cannot calculate leaves a formula's result out, or gives 0 for all and asks for a calculation.
	zeros     []place
	hasResult bool
}

func readGrid(book *excelize.File, sheet string) (*grid, error) {
	g := &grid{meanings: meanings(book), epoch: time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)}
	if properties := book.WorkBook.WorkbookPr; properties != nil && properties.Date1904 {
		g.epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	content, err := sheetXML(book, sheet)
	if err != nil {
		return nil, err
	}
	if g.shared, err = sharedStrings(book, sheet); err != nil {
		return nil, err
	}
	for decoder := xml.NewDecoder(bytes.NewReader(content)); err == nil; {
		var token xml.Token
		token, err = decoder.Token()
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "row" && start.Name.Space != drawingSpace {
			var row storedRow
			if err = decoder.DecodeElement(&row, &start); err == nil {
				err = g.add(row)
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if calculation := book.WorkBook.CalcPr; calculation != nil && calculation.FullCalcOnLoad != nil && *calculation.FullCalcOnLoad && !g.hasResult {
		g.uncalculated = append(g.uncalculated, g.zeros...)
	}
	return g, nil
}

// sharedStrings reads a row, which makes the library load them.
func sharedStrings(book *excelize.File, sheet string) (texts []string, _ error) {
	rows, err := book.Rows(sheet)
	if err != nil {
		return nil, err
	}
	rows.Next()
	if _, err := rows.Columns(); err != nil {
		return nil, err
	}
	for _, item := range book.SharedStrings.SI {
		texts = append(texts, item.String())
	}
	return texts, rows.Close()
}

// drawingSpace has rows too, where a control is anchored.
const drawingSpace = "http://schemas.openxmlformats.org/drawingml/2006/spreadsheetDrawing"

// sheetXML follows the workbook's relationships to a sheet.
func sheetXML(book *excelize.File, sheet string) ([]byte, error) {
	part := func(name string) []byte {
		stored, _ := book.Pkg.Load(name)
		content, _ := stored.([]byte)
		return content
	}
	var relationships struct {
		List []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	if err := xml.Unmarshal(part("xl/_rels/workbook.xml.rels"), &relationships); err != nil {
		return nil, err
	}
	for _, listed := range book.WorkBook.Sheets.Sheet {
		for _, r := range relationships.List {
			if listed.Name == sheet && listed.ID == r.ID {
				if absolute, ok := strings.CutPrefix(r.Target, "/"); ok {
					return part(absolute), nil
				}
				return part(path.Join("xl", r.Target)), nil
			}
		}
	}
	return nil, errors.New("the sheet is not in the archive")
}

func (g *grid) add(row storedRow) (err error) {
	at := place{max(row.Number, len(g.rows)+1), 0}
	if at.row > excelize.TotalRows {
		return excelize.ErrMaxRows
	}
	var texts []string
	for _, cell := range row.Cells {
		if at.column++; cell.Name != "" {
			if at.column, _, err = excelize.CellNameToCoordinates(cell.Name); err != nil {
				return err
			}
		}
		text := g.spell(cell)
		switch {
		case cell.Formula == nil:
		case cell.Value == "" && cell.Type != "str" && text == "":
			g.uncalculated, text = append(g.uncalculated, at), "0"
		case cell.Value == "0":
			g.zeros = append(g.zeros, at)
		default:
			g.hasResult = true
		}
		if text != "" {
			texts, g.used = grown(texts, at.column), grown(g.used, at.column)
			texts[at.column-1], g.used[at.column-1] = text, true
		}
	}
	g.rows = grown(g.rows, at.row)
	if g.rows[at.row-1] = texts; row.Hidden && texts != nil {
		g.hidden = append(g.hidden, at.row)
	}
	return nil
}

func grown[T any](list []T, length int) []T {
	return append(list, make([]T, max(0, length-len(list)))...)
}

func (g *grid) spell(cell storedCell) string {
	text := cell.Value
	switch cell.Type {
	case "", "n":
		if cell.Style < len(g.meanings) {
			return g.meanings[cell.Style].spell(text, g.epoch)
		}
		return quantity.spell(text, g.epoch)
	case "b":
		return map[string]string{"0": "FALSE", "1": "TRUE"}[text]
	case "d":
		return strings.TrimSuffix(strings.Replace(strings.TrimSuffix(text, "Z"), "T", " ", 1), " 00:00:00")
	case "s":
		if index, err := strconv.Atoi(text); err == nil {
			text = g.shared[index]
		}
	case "inlineStr":
		text = cell.Inline + strings.Join(cell.Runs, "")
	}
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}

// position returns the place of a column of the sheet among those that are not empty.
func (g *grid) position(column int) int {
	return len(slices.DeleteFunc(slices.Clone(g.used[:column-1]), func(used bool) bool { return !used }))
}

// csv leaves out empty columns, and fills each row to the width of the others.
func (g *grid) csv() io.Reader {
	var text []byte
	for _, row := range g.rows {
		start := len(text)
		for i, used := range g.used {
			if used && i < len(row) {
				text = append(text, row[i]...)
			}
			if used {
				text = append(text, ',')
			}
		}
		text = append(text[:max(start, len(text)-1)], '\n')
	}
	return bytes.NewReader(text)
}
