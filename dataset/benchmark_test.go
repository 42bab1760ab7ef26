package dataset_test

import (
	"math/rand/v2"
	"slices"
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
