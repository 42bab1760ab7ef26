package output

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// excelDigits is how many digits of a number Excel keeps.
const excelDigits = 15

type excelEncoder struct {
	w      io.Writer
	book   *excelize.File
	sheet  *excelize.StreamWriter
	fields []Field
	rows   int
	// fromSheet says that the cells come from a workbook, so that those without quotes are no text.
	fromSheet            bool
	date, instant, clock int // styles
}

// Excel starts a workbook of one sheet. The library holds it in memory when it is closed.
func Excel(w io.Writer, fields []Field, fromSheet bool) (_ Encoder, err error) {
	e := &excelEncoder{w: w, book: excelize.NewFile(), fields: fields, fromSheet: fromSheet}
	style := func(code string) int {
		id, fault := e.book.NewStyle(&excelize.Style{CustomNumFmt: &code})
		err = errors.Join(err, fault)
		return id
	}
	if e.date, e.instant, e.clock = style("yyyy-mm-dd"), style("yyyy-mm-dd hh:mm:ss"), style("[hh]:mm:ss"); err != nil {
		return nil, err
	}
	if e.sheet, err = e.book.NewStreamWriter(e.book.GetSheetName(0)); err != nil {
		return nil, err
	}
	header := make([]any, len(fields))
	for j, f := range fields {
		header[j] = f.Name
	}
	return e, e.add(header)
}

func (e *excelEncoder) add(row []any) error {
	if e.rows++; e.rows > excelize.TotalRows {
		return fmt.Errorf("a sheet holds at most %d rows; write CSV or Parquet instead", excelize.TotalRows)
	}
	return e.sheet.SetRow("A"+strconv.Itoa(e.rows), row)
}

func (e *excelEncoder) cell(f Field, entry cells.Entry) (excelize.Cell, error) {
	text := entry.Text
	switch kind := f.Type.Kind; {
	case text == "":
		return excelize.Cell{}, nil
	case kind == cells.Binary && !cells.IsText(text):
		text = hex.EncodeToString([]byte(text))
	case kind != cells.Binary && kind != cells.Text, e.fromSheet && entry.Raw != "" && !entry.Quoted():
		return e.value(text, e.fromSheet || kind == cells.Float64), nil
	}
	if utf8.RuneCountInString(text) > excelize.TotalCellChars {
		return excelize.Cell{}, fmt.Errorf("column %q: a cell of a sheet holds at most %d characters; write CSV or Parquet instead", f.Name, excelize.TotalCellChars)
	}
	return excelize.Cell{Value: text}, f.checkText(entry)
}

// value undoes the spelling of a typed value. A long number, such as an id, stays text unless it may be rounded.
func (e *excelEncoder) value(text string, mayRound bool) excelize.Cell {
	if x, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(x, 0) && (mayRound || len(strings.TrimLeft(text, "-0.")) <= excelDigits) {
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
			return excelize.Cell{Value: whole} // the library would round a float
		}
		return excelize.Cell{Value: x}
	}
	if at, err := parseInstant(text); err == nil {
		if len(text) == len(time.DateOnly) {
			return excelize.Cell{Value: at, StyleID: e.date}
		}
		return excelize.Cell{Value: at, StyleID: e.instant}
	}
	if parts := strings.Split(text, ":"); len(parts) == 3 {
		if span, err := time.ParseDuration(parts[0] + "h" + parts[1] + "m" + parts[2] + "s"); err == nil {
			return excelize.Cell{Value: float64(span) / float64(cells.Day), StyleID: e.clock}
		}
	}
	if truth := strings.EqualFold(text, "true"); truth || strings.EqualFold(text, "false") {
		return excelize.Cell{Value: truth}
	}
	return excelize.Cell{Value: text}
}

func (e *excelEncoder) Encode(block cells.Block) error {
	values := make([][]any, len(e.fields))
	for j, column := range block.Columns {
		for _, entry := range column.Entries {
			value, err := e.cell(e.fields[j], entry)
			if err != nil {
				return err
			}
			values[j] = append(values[j], value)
		}
	}
	row := make([]any, len(e.fields))
	for i := range block.Rows {
		for j, column := range block.Columns {
			row[j] = values[j][column.Codes[i]]
		}
		if err := e.add(row); err != nil {
			return err
		}
	}
	return nil
}

func (e *excelEncoder) Close() error {
	err := e.sheet.Flush()
	if err == nil {
		err = e.book.Write(e.w)
	}
	return errors.Join(err, e.book.Close())
}
