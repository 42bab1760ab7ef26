package tidy

import (
	"bytes"
	"encoding/csv"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/dopag/dopag/internal/flatparquet"
	"github.com/dopag/dopag/internal/spreadsheet"
)

// CSV returns the table with an empty cell for each null.
func (t Table) CSV() ([]byte, error) {
	var out bytes.Buffer
	w := csv.NewWriter(&out)
	record := each(t.columns, func(c column) string { return c.name })
	if err := w.Write(record); err != nil {
		return nil, err
	}
	for i := range t.rows {
		for j, c := range t.columns {
			record[j] = c.cell(i)
		}
		if err := w.Write(record); err != nil {
			return nil, err
		}
	}
	w.Flush()
	return out.Bytes(), w.Error()
}

func (c column) cell(i int) string {
	switch {
	case c.integers != nil:
		return strconv.FormatInt(c.integers[i], 10)
	case c.numbers != nil && c.numbers[i] == nil:
		return ""
	case c.numbers != nil:
		return strconv.FormatFloat(*c.numbers[i], 'g', -1, 64)
	}
	return spreadsheet.Escape(c.texts[i])
}

// Parquet returns the table with its texts exactly as they are.
func (t Table) Parquet() ([]byte, error) {
	var out bytes.Buffer
	w := flatparquet.NewWriter(&out, each(t.columns, column.field))
	values := make([]parquet.Value, t.rows)
	for j, writer := range w.ColumnWriters() {
		for i := range values {
			values[i] = t.columns[j].value(i)
		}
		if _, err := writer.WriteRowValues(values); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}

func (c column) field() flatparquet.Column {
	node := parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	switch {
	case c.integers != nil:
		node = parquet.Int(64)
	case c.numbers != nil:
		node = parquet.Optional(parquet.Leaf(parquet.DoubleType))
	}
	return flatparquet.Column{Name: c.name, Node: node}
}

func (c column) value(i int) parquet.Value {
	switch {
	case c.integers != nil:
		return parquet.Int64Value(c.integers[i])
	case c.numbers == nil:
		return parquet.ByteArrayValue([]byte(c.texts[i]))
	case c.numbers[i] == nil:
		return parquet.NullValue()
	}
	return parquet.DoubleValue(*c.numbers[i]).Level(0, 1, 0) // level 1 is a value in an optional column
}
