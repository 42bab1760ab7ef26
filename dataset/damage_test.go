package dataset_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/dopag/dopag/dataset"
)

// binaryFiles returns small files of each format that marks its own end.
func binaryFiles(t testing.TB) map[string][]byte {
	files := map[string][]byte{"gzip": gzipped(t, []byte(plansCSV)), "zstd": zstdCompressed(t, []byte(plansCSV))}
	for _, name := range plansFiles {
		if !strings.HasSuffix(name, ".csv") {
			files[name] = fixture(t, name)
		}
	}
	files["workbook"] = plansWorkbook(t)
	columns := randomColumns(rand.New(rand.NewPCG(5, 5)), 100, 0.1, 3, 4)
	for _, format := range []dataset.Format{dataset.Arrow, dataset.ArrowStream, dataset.Parquet} {
		files[string(format)] = encode(t, format, columns)
	}
	return files
}

// plansWorkbook has one table, beside a hidden sheet and one of notes.
func plansWorkbook(t testing.TB) []byte {
	book, err := excelize.OpenReader(bytes.NewReader(fixture(t, "book.xlsx")))
	check(t, err)
	check(t, book.SetSheetVisible("Types", false))
	_, err = book.NewSheet("Notes")
	check(t, errors.Join(err, book.SetCellStr("Notes", "B2", "Exported nightly")))
	file, err := book.WriteToBuffer()
	check(t, err)
	return file.Bytes()
}

func TestTruncationIsAnError(t *testing.T) {
	for name, content := range binaryFiles(t) {
		for size := len(content) - 1; size >= 0; size -= 1 + len(content)/500 {
			if _, _, err := read(content[:size], dataset.Options{}); err == nil {
				t.Errorf("%s: the first %d of %d bytes load", name, size, len(content))
			}
		}
	}
}

// A changed label or index cannot be noticed, but the process must live and no row may be lost.
func TestDamagedBytes(t *testing.T) {
	for name, content := range binaryFiles(t) {
		t.Run(name, func(t *testing.T) {
			rng, rows := rand.New(rand.NewPCG(6, 6)), mustRead(t, content, dataset.Options{}).Total()
			for range 200 {
				damaged, at := bytes.Clone(content), 8+rng.IntN(len(content)-8)
				damaged[at] ^= byte(1 + rng.IntN(255))
				if table, _, err := read(damaged, dataset.Options{}); err == nil && table.Total() != rows {
					t.Errorf("with %#x at byte %d, there are %d rows of %d", damaged[at], at, table.Total(), rows)
				}
				// A copy may keep the damage or report it, and must not end the process.
				if s, err := dataset.NewStream(t.Context(), bytes.NewReader(damaged), "input", dataset.Options{}); err == nil {
					format := map[bool]dataset.Format{true: dataset.Parquet, false: dataset.ArrowStream}[bytes.HasPrefix(content, []byte("PAR1"))]
					_, _ = s.Extend(t.Context(), io.Discard, format, nil, nil, func(dataset.Batch) ([]dataset.Cells, error) { return nil, nil })
				}
			}
		})
	}
}

func TestDamageThatWouldEndOrStallTheProcess(t *testing.T) {
	pages := fixture(t, "fallback.parquet")
	pages[79] = 0 // the last page of a chunk holds no values
	_, _, err := read(pages, dataset.Options{})
	requireError(t, err, "the Parquet data is damaged")

	// A run of 40 deltas, in blocks of 128 with 4 parts, comes to claim a million million.
	deltas := fixture(t, "delta.parquet")
	copy(deltas[bytes.LastIndex(deltas, []byte("\x80\x01\x04\x28"))+3:], "\xff\xff\xff\xff\xff\x1f")
	_, _, err = read(deltas, dataset.Options{})
	requireError(t, err, "its deltas are malformed")

	// Arrow's offsets and lengths are aligned words. Each in turn points a little further.
	stream := fixture(t, "polars.arrows")
	for at := 8; at < len(stream); at += 4 {
		stream[at] += 4
		if table, _, err := read(stream, dataset.Options{}); err == nil && table.Total() != 40 {
			t.Errorf("with byte %d changed, there are %d rows", at, table.Total())
		}
		stream[at] -= 4
	}
}

func TestPageChecksumsRevealAChangedLabel(t *testing.T) {
	_, _, err := read(bytes.Replace(fixture(t, "split.parquet"), []byte("basic"), []byte("basis"), 1), dataset.Options{})
	requireError(t, err, `column "Plan"`, "fails its checksum")
}

func TestStreamCutBetweenBatches(t *testing.T) {
	stream := fixture(t, "polars.arrows")
	_, _, err := read(stream[:len(stream)-8], dataset.Options{})
	requireError(t, err, "stops before its end marker")
}

// FuzzRead requires that a table that loads survives being written and read again.
func FuzzRead(f *testing.F) {
	for _, text := range []string{plansCSV, "Title\n\na;b\n1,5;\"x\"\"\"\r\n", "\"a\" \"b\"\n\"1\" 2 3\n\"2\" 4 5\n", "sep=|\na|b|\n1||\nTotal|2"} {
		f.Add([]byte(text))
	}
	f.Add(fixture(f, "polars.arrow"))
	f.Add(fixture(f, "polars.arrows"))
	f.Add(fixture(f, "fallback.parquet"))
	f.Fuzz(func(t *testing.T, content []byte) {
		table, _, err := read(content, dataset.Options{})
		if err != nil {
			return
		}
		columns, o := columnsOfTable(table), dataset.Options{Columns: table.Names(), Levels: byColumn{}}
		for _, c := range columns {
			if len(c.Labels) > 0 {
				o.Levels[c.Name] = c.Labels
			}
		}
		requireSame(t, mustRead(t, encode(t, dataset.Arrow, columns), o), buildTable(t, columns, nil))
	})
}
