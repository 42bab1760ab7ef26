package tidy

import (
	"bytes"
	"encoding/csv"
	"regexp"
	"strconv"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/schema"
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

var (
	// Leading apostrophes count too, so that taking one off always restores the text.
	formula     = regexp.MustCompile(`^['\s]*[-=+@＝＋－＠]|^'*[\t\r]`)
	plainNumber = regexp.MustCompile(`^[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
)

func (c column) cell(i int) string {
	switch {
	case c.integers != nil:
		return strconv.FormatInt(c.integers[i], 10)
	case c.numbers != nil && c.numbers[i] == nil:
		return ""
	case c.numbers != nil:
		return strconv.FormatFloat(*c.numbers[i], 'g', -1, 64)
	case formula.MatchString(c.texts[i]) && !plainNumber.MatchString(c.texts[i]):
		return "'" + c.texts[i] // or a spreadsheet would run it
	}
	return c.texts[i]
}

// Parquet returns the table with its texts exactly as they are.
func (t Table) Parquet() ([]byte, error) {
	fields := schema.FieldList(each(t.columns, column.field))
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, fields, -1)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	w := file.NewParquetWriter(&out, root, file.WithWriterProps(
		parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy), parquet.WithStats(false))))
	if t.rows > 0 {
		group := w.AppendRowGroup()
		for _, c := range t.columns {
			if err := c.write(group); err != nil {
				return nil, err
			}
		}
	}
	err = w.Close()
	return out.Bytes(), err
}

func (c column) field() schema.Node {
	switch {
	case c.integers != nil:
		return schema.NewInt64Node(c.name, parquet.Repetitions.Required, -1)
	case c.numbers != nil:
		return schema.NewFloat64Node(c.name, parquet.Repetitions.Optional, -1)
	}
	return schema.MustPrimitive(schema.NewPrimitiveNodeLogical(c.name, parquet.Repetitions.Required, schema.StringLogicalType{}, parquet.Types.ByteArray, 0, -1))
}

func (c column) write(group file.SerialRowGroupWriter) error {
	chunk, err := group.NextColumn()
	switch chunk := chunk.(type) {
	case *file.Int64ColumnChunkWriter:
		_, err = chunk.WriteBatch(c.integers, nil, nil)
	case *file.ByteArrayColumnChunkWriter:
		_, err = chunk.WriteBatch(each(c.texts, func(text string) parquet.ByteArray { return []byte(text) }), nil, nil)
	case *file.Float64ColumnChunkWriter:
		values, present := []float64{}, make([]int16, len(c.numbers))
		for i, number := range c.numbers {
			if number != nil {
				values, present[i] = append(values, *number), 1
			}
		}
		_, err = chunk.WriteBatch(values, present, nil)
	}
	return err
}
