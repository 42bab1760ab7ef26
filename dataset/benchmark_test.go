package dataset_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/dataset"
)

func benchmarkColumns() []dataset.Column {
	columns := randomColumns(rand.New(rand.NewPCG(7, 7)), 100_000, 0, slices.Repeat([]int{3}, 76)...)
	for j := range columns {
		columns[j].Labels = []string{"Correct", "No", "Too_Long_To_Wait"}
	}
	return columns
}

func BenchmarkLoad(b *testing.B) {
	columns := benchmarkColumns()
	for _, format := range []dataset.Format{dataset.CSV, dataset.Arrow, dataset.Parquet} {
		b.Run(string(format), func(b *testing.B) {
			path := save(b, b.TempDir(), "table", encode(b, format, columns))
			b.ReportAllocs()
			for b.Loop() {
				mustLoad(b, path, dataset.Options{})
			}
		})
	}
}

// BenchmarkEncodingCSV builds the same table with the standard reader, and checks nothing.
func BenchmarkEncodingCSV(b *testing.B) {
	content := encode(b, dataset.CSV, benchmarkColumns())
	for b.Loop() {
		reader := csv.NewReader(bytes.NewReader(content))
		reader.ReuseRecord = true
		record, err := reader.Read()
		check(b, err)
		columns, levels := make([]dataset.Column, len(record)), make([]map[string]dataset.Level, len(record))
		for j, name := range record {
			columns[j].Name, levels[j] = name, map[string]dataset.Level{}
		}
		for record, err = reader.Read(); err == nil; record, err = reader.Read() {
			for j, cell := range record {
				level, known := levels[j][cell]
				if !known {
					level = dataset.Level(len(levels[j]))
					levels[j][cell], columns[j].Labels = level, append(columns[j].Labels, strings.Clone(cell))
				}
				columns[j].Codes = append(columns[j].Codes, level)
			}
		}
		if !errors.Is(err, io.EOF) {
			b.Fatal(err)
		}
		buildTable(b, columns, nil)
	}
}
